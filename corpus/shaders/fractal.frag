#version 450
// A loop with two exits, swizzles and a depth output.
layout(location = 0) in vec2 point;
layout(location = 0) out vec4 colour;

vec2 square(vec2 z) { return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y); }

void main() {
    vec2 z = vec2(0);
    int turns = 0;
    do {
        z = square(z) + point;
        if (dot(z, z) > 4.0) break;
    } while (++turns < 12);
    colour.ra = vec2(float(turns) / 12.0, 1);
    colour.bg = gl_FrontFacing ? sin(colour.rr * vec2(1, 3)) : smoothstep(0.0, 2.0, abs(z));
    gl_FragDepth = 1.0 - colour.r;
}
