#version 450
// Workgroup memory and barriers in a loop.
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
shared uint partial[16];

void main() {
    uint lane = gl_LocalInvocationIndex;
    partial[lane] = source[gl_GlobalInvocationID.x];
    for (uint stride = 1; stride < 16; stride *= 2) {
        barrier();
        uint left = lane >= stride ? partial[lane - stride] : 0;
        barrier();
        partial[lane] += left;
    }
    sums[gl_GlobalInvocationID.x] = partial[lane];
}
