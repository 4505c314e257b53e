#version 450
// Matrices in both layouts, and an invariant output.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec2 joints;
layout(location = 3) in float blend;
layout(location = 0) out vec3 worldNormal;
layout(location = 1) flat out int material;
layout(binding = 0) uniform Scene { mat4 projection; layout(row_major) mat4x3 bones[4]; };
invariant gl_Position;

void main() {
    mat4x3 skin = bones[joints.x & 3] * blend + bones[joints.y & 3] * (1.0 - blend);
    worldNormal = transpose(mat3(skin)) * normal;
    material = gl_InstanceIndex / 4;
    gl_Position = projection * vec4(skin * vec4(position, 1), 1);
}
