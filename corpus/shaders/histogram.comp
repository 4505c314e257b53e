#version 450
// Atomics, bit fields, a push constant and a specialization constant.
layout(local_size_x = 8) in;
layout(constant_id = 0) const bool SKIP_DARK = true;
layout(push_constant) uniform Range { uint darkest; };
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) buffer Histogram { uint bins[16]; uint brightest; };

uint luminance(uint pixel) {
    return (bitfieldExtract(pixel, 0, 8) * 54 + bitfieldExtract(pixel, 8, 8) * 183 +
            bitfieldExtract(pixel, 16, 8) * 19) / 256;
}

void main() {
    if (gl_GlobalInvocationID.x >= pixels.length()) return;
    uint level = luminance(pixels[gl_GlobalInvocationID.x]);
    if (SKIP_DARK && level < darkest % 64) return;
    atomicAdd(bins[level / 16], 1);
    atomicMax(brightest, level);
}
