// Each shader here computes the same numbers twice: `got` with the feature, and `wanted` without.
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

layout(local_size_x = 128) in;
layout(binding = 2) buffer Got { float got[]; };
layout(binding = 3) buffer Wanted { float wanted[]; };

#define EACH(i, count) for (uint i = gl_LocalInvocationIndex; i < (count); i += 128)
const int BY_ROWS = gl_CooperativeMatrixLayoutRowMajor;
const int BY_COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;
const int A = gl_MatrixUseA, B = gl_MatrixUseB, SUM = gl_MatrixUseAccumulator;
