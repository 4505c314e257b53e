#version 450
// Per-vertex and per-patch outputs.
layout(vertices = 3) out;
layout(location = 0) in float height[];
layout(location = 0) out float scaledHeight[];
layout(push_constant) uniform View { vec3 eye; float detail; };

float level(int vertex) {
    return clamp(detail - distance(eye, gl_in[vertex].gl_Position.xyz), 1.0, 16.0);
}

void main() {
    scaledHeight[gl_InvocationID] = height[gl_InvocationID] * 0.5;
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelOuter[gl_InvocationID] = level((gl_InvocationID + 1) % 3);
    if (gl_InvocationID == 0) gl_TessLevelInner[0] = (level(0) + level(1) + level(2)) / 3.0;
}
