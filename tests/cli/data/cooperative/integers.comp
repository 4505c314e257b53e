#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(binding = 0) buffer Seeds { uint seeds[]; };
shared uvec4 packed[4];

uint byte_at(uint i) { return packed[i / 16][i / 4 % 4] >> i % 4 * 8 & 255; }

void main() {
    EACH(i, 16) packed[i / 4][i % 4] = (seeds[i] + i + 1) * 0x9e3779b9u;
    barrier();
    if (gl_SubgroupID == 0) {
        coopmat<int8_t, gl_ScopeSubgroup, 8, 8, A> a;
        coopmat<int8_t, gl_ScopeSubgroup, 8, 8, B> b;
        coopMatLoad(a, packed, 0, 0, BY_ROWS);
        coopMatLoad(b, packed, 1, 0, BY_COLUMNS);
        coopmat<int, gl_ScopeSubgroup, 8, 8, SUM> c = coopmat<int, gl_ScopeSubgroup, 8, 8, SUM>(-5);
        c = coopMatMulAdd(a, b, c) * 3;
        coopMatStore(coopmat<float, gl_ScopeSubgroup, 8, 8, SUM>(c), got, 0, 8, BY_ROWS);
    }
    EACH(i, 64) {
        int sum = -5;
        for (uint k = 0; k < 8; k++) sum += int(int8_t(byte_at(k))) * int(int8_t(byte_at(16 + k)));
        wanted[i] = sum * 3;
    }
}
