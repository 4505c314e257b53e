#version 450
#extension GL_GOOGLE_include_directive : require
#include "colour.glsl"
layout(location = 0) in vec3 radiance;
layout(location = 0) out vec4 shown;

void main() { shown = vec4(radiance / (1.0 + abs(luminance(radiance))), 1.0); }
