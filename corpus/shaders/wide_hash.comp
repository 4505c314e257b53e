#version 450
// 64-bit integers, doubles and carries.
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 4) in;
struct Entry { uint64_t key; double weight; uvec2 sum; };
layout(binding = 0) buffer Table { Entry entries[]; };

uint64_t scramble(uint64_t key) {
    for (int turn = 0; turn < 3; turn++) key = (key ^ key >> 29) * 0x2545f4914f6cdd1dUL;
    return key;
}

void main() {
    Entry entry = entries[gl_GlobalInvocationID.x];
    entry.key = scramble(entry.key);
    entry.weight = double(uint(entry.key >> 40)) * 0.25LF;
    uint carry;
    entry.sum.x = uaddCarry(entry.sum.x, uint(entry.key), carry);
    entry.sum.y += carry;
    entries[gl_GlobalInvocationID.x] = entry;
}
