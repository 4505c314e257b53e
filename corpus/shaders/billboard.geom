#version 450
// Emitted vertices are events.
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in float radius[];
layout(location = 0) out vec2 corner;

void main() {
    if (radius[0] <= 0.0) return;
    for (int i = 0; i < 4; i++) {
        vec2 side = vec2(i & 1, i >> 1) * 2.0 - 1.0;
        corner = side;
        gl_Position = gl_in[0].gl_Position + vec4(side * radius[0], 0, 0);
        EmitVertex();
    }
    EndPrimitive();
}
