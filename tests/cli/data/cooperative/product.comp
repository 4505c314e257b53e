#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(constant_id = 0) const uint M = 8;
layout(constant_id = 1) const uint K = 8;
layout(binding = 0) buffer Halves { float16_t halves[]; };
layout(binding = 1) buffer Floats { float floats[]; };

void main() {
    if (gl_SubgroupID == 0) {
        coopmat<float16_t, gl_ScopeSubgroup, M, K, A> a;
        coopmat<float16_t, gl_ScopeSubgroup, K, 8, B> b;
        coopmat<float, gl_ScopeSubgroup, M, 8, SUM> c;
        coopMatLoad(a, halves, 0, 24, BY_ROWS);
        coopMatLoad(b, halves, 16, 32, BY_COLUMNS);
        coopMatLoad(c, floats, 0, 0, BY_ROWS);
        c = coopMatMulAdd(a, b, -c) * 2.0 + coopmat<float, gl_ScopeSubgroup, M, 8, SUM>(1.0);
        for (int i = 0; i < c.length(); i++) c[i] = max(c[i], -4.0);
        coopMatStore(c, got, 0, 8, BY_ROWS);
    }
    EACH(i, M * 8) {
        float sum = -floats[i % 8];
        for (uint k = 0; k < K; k++)
            sum += float(halves[i / 8 * 24 + k]) * float(halves[16 + i % 8 * 32 + k]);
        wanted[i] = max(sum * 2 + 1, -4.0);
    }
}
