#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
layout(binding = 0) buffer Brains { bfloat16_t brains[]; };
layout(binding = 1) buffer Bytes { floate4m3_t bytes[]; };
layout(binding = 4) buffer Floats { float floats[]; };

void main() {
    if (gl_SubgroupID == 0) {
        coopmat<bfloat16_t, gl_ScopeSubgroup, 8, 8, A> a;
        coopmat<floate4m3_t, gl_ScopeSubgroup, 8, 8, B> b;
        coopMatLoad(a, brains, 0, 8, BY_ROWS);
        coopMatLoad(b, bytes, 0, 8, BY_ROWS);
        coopmat<float, gl_ScopeSubgroup, 8, 8, SUM> c = coopmat<float, gl_ScopeSubgroup, 8, 8, SUM>(0);
        coopMatStore(coopMatMulAdd(a, coopmat<bfloat16_t, gl_ScopeSubgroup, 8, 8, B>(b), c), got, 0, 8, BY_ROWS);
    }
    EACH(i, 64) {
        float sum = 0, x = floats[i];
        for (uint k = 0; k < 8; k++) sum += float(brains[i / 8 * 8 + k]) * float(bytes[k * 8 + i % 8]);
        wanted[i] = sum;
        got[64 + i] = float(dot(bf16vec2(brains[i], bfloat16_t(x)), bf16vec2(bfloat16_t(2), bfloat16_t(int(i % 4)))));
        wanted[64 + i] = 2 * float(brains[i]) + x * (i % 4);
        floate5m2_t saturated;
        saturatedConvertEXT(saturated, (abs(x) + 1) * -1e6);
        got[128 + i] = float(saturated) + int(floate5m2_t(float(i % 8)));
        wanted[128 + i] = -57344.0 + i % 8;
    }
}
