#version 450
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint TILE = 4;
layout(push_constant) uniform Sizes { uint rows, columns; };
layout(binding = 0) readonly buffer Matrix { int elements[]; };
layout(binding = 1) writeonly buffer Sums { int sums[]; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows) return;
    int sum = 0;
    for (uint start = 0; start + TILE <= columns; start += TILE)
        for (uint i = 0; i < TILE; i++) sum += elements[row * columns + start + i];
    sums[row] = sum;
}
