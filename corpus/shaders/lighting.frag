#version 450
// Sampling, derivatives, discard, structs and built-in functions.
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;
struct Light { vec3 position; float reach; vec3 tint; };
layout(binding = 0) uniform Lights { Light lights[3]; int lightCount; };
layout(binding = 1) uniform sampler2D albedo;
layout(binding = 2) uniform sampler2DShadow shadow;

vec3 shine(Light light, vec3 normal) {
    vec3 towards = light.position - position;
    if (length(towards) > light.reach) return vec3(0);
    float facing = max(dot(normal, normalize(towards)), 0.0);
    return light.tint * (facing + facing * facing * 0.5);
}

void main() {
    vec4 surface = texture(albedo, uv);
    float lit = texture(shadow, vec3(uv, position.z));
    vec3 normal = cross(dFdx(position), dFdy(position));
    if (surface.a < 0.125) discard;
    vec3 total = vec3(0.0625);
    for (int i = 0; i < min(lightCount, 3); i++) total += lit * shine(lights[i], normal);
    colour = vec4(mix(surface.rgb, total, 0.75), surface.a);
}
