// A matrix of packed halves times a vector. It works only if its sizes agree, as real kernels do.
layout(constant_id = 1) const uint ROWS = 0;
layout(constant_id = 2) const uint TILE = 0;
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Matrix { uint pairs[]; };
layout(binding = 1) readonly buffer Vector { vec2 factors[]; };
layout(binding = 2) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Sizes { uint width, pitch, height; };
shared float parts[ROWS * TILE];

void main() {
    uint lane = gl_LocalInvocationIndex, first = gl_WorkGroupID.x * ROWS;
    if (TILE != gl_WorkGroupSize.x || TILE < 2 || width % TILE != 0 || pitch < width) return;
    if (first + ROWS > height) return;
    for (uint row = 0; row < ROWS; row++) {
        float sum = 0;
        for (uint k = lane; k < width; k += TILE)
            sum += dot(unpackHalf2x16(pairs[(first + row) * pitch + k]), factors[k]);
        parts[row * TILE + lane] = sum;
    }
    barrier();
    for (uint row = lane; row < ROWS; row += TILE) {
        float sum = 0;
        for (uint k = 0; k < TILE; k++) sum += parts[row * TILE + k];
        sums[first + row] = sum;
    }
}
