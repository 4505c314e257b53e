#version 450
// Storage images and a table of constants.
layout(local_size_x = 2, local_size_y = 2) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba16f) writeonly uniform image2D blurred;
const float weights[3] = float[](0.25, 0.5, 0.25);

void main() {
    ivec2 centre = ivec2(gl_GlobalInvocationID.xy), last = imageSize(source) - 1;
    vec4 sum = vec4(0);
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += weights[x + 1] * weights[y + 1] *
                   imageLoad(source, clamp(centre + ivec2(x, y), ivec2(0), last));
    imageStore(blurred, centre, sum);
}
