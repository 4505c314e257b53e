// Valid for Vulkan only after legalization: the texture passes through a struct and a parameter.
struct Material { Texture2D albedo; SamplerState filter; };
[[vk::binding(0)]] Texture2D albedo;
[[vk::binding(1)]] SamplerState filter;

float4 shade(Material material, float2 uv) { return material.albedo.Sample(material.filter, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Material material;
    material.albedo = albedo;
    material.filter = filter;
    return shade(material, uv) * 0.5;
}
