#version 460
// The first of NVIDIA's extensions, which older compilers and grammars have too.
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_cooperative_matrix : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Halves { float16_t halves[]; };
layout(binding = 2) buffer Got { float got[]; };
layout(binding = 3) buffer Wanted { float wanted[]; };

void main() {
    if (gl_SubgroupID == 0) {
        fcoopmatNV<16, gl_ScopeSubgroup, 8, 8> a, b;
        coopMatLoadNV(a, halves, 0, 8, false);
        coopMatLoadNV(b, halves, 64, 8, true);
        coopMatStoreNV(coopMatMulAddNV(a, b, fcoopmatNV<32, gl_ScopeSubgroup, 8, 8>(2)), got, 0, 8, false);
    }
    uint i = gl_LocalInvocationIndex;
    wanted[i] = 2;
    for (uint k = 0; k < 8; k++)
        wanted[i] += float(halves[i / 8 * 8 + k]) * float(halves[64 + i % 8 * 8 + k]);
}
