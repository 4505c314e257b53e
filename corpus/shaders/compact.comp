#version 450
// Subgroup operations under divergent control flow.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Items { int items[32]; };
layout(binding = 1) writeonly buffer Kept { ivec2 kept[32]; };

void main() {
    uint first = gl_SubgroupID * gl_SubgroupSize;
    int item = items[first + gl_SubgroupInvocationID];
    uint slot = subgroupBallotExclusiveBitCount(subgroupBallot(item > 0));
    if (item > 0) kept[first + slot] = ivec2(item - subgroupMin(item), subgroupAdd(item));
}
