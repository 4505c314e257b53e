#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 0) buffer Halves { float16_t halves[]; };
shared f16vec4 quads[16];
shared float16_t pieces[128];

void main() {
    EACH(i, 64) quads[i / 4][i % 4] = halves[i];
    barrier();
    if (gl_SubgroupID == 0) {
        coopmat<float16_t, gl_ScopeSubgroup, 8, 8, SUM> narrow;
        coopMatLoad(narrow, quads, 0, 2, BY_COLUMNS);
        coopMatStore(coopmat<float, gl_ScopeSubgroup, 8, 8, SUM>(narrow), pieces, 0, 16, BY_ROWS);
    }
    barrier();
    EACH(i, 64) {
        got[i] = uintBitsToFloat(packFloat2x16(f16vec2(pieces[2 * i], pieces[2 * i + 1])));
        wanted[i] = float(halves[i % 8 * 8 + i / 8]);
    }
}
