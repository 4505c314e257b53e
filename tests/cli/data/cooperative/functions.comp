#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#extension GL_NV_cooperative_matrix2 : require
layout(binding = 0) buffer Floats { float floats[]; };
#define Matrix(rows, columns, use) coopmat<float, gl_ScopeWorkgroup, rows, columns, use>

float add(const in float a, const in float b) { return a + b; }
float larger(const in float a, const in float b) { return max(a, b); }
float shade(const in uint row, const in uint column, const in float x, const in float y) {
    return row > column ? x - y : float(column);
}
float at(uint row, uint column) { return floats[row * 24 + column]; }

void main() {
    Matrix(16, 24, SUM) m, rows, shaded;
    Matrix(8, 24, SUM) columns;
    Matrix(8, 12, SUM) squares;
    Matrix(24, 16, B) turned;
    coopMatLoad(m, floats, 0, 24, BY_ROWS);
    coopMatReduceNV(rows, m, gl_CooperativeMatrixReduceRowNV, add);
    coopMatReduceNV(columns, m, gl_CooperativeMatrixReduceColumnNV, larger);
    coopMatReduceNV(squares, m, gl_CooperativeMatrixReduce2x2NV, add);
    coopMatPerElementNV(shaded, m, shade, rows);
    coopMatTransposeNV(turned, m);
    coopMatStore(shaded, got, 0, 24, BY_ROWS);
    coopMatStore(columns, got, 384, 24, BY_ROWS);
    coopMatStore(squares, got, 576, 12, BY_ROWS);
    coopMatStore(coopMatMulAdd(Matrix(16, 24, A)(m), turned, Matrix(16, 16, SUM)(0)), got, 672, 16, BY_ROWS);
    coopMatStore(coopmat<float, gl_ScopeWorkgroup, 16, 24, B>(coopmat<float16_t, gl_ScopeWorkgroup, 16, 24, B>(m)), got, 928, 24, BY_ROWS);

    EACH(i, 384) {
        float sum = 0;
        for (uint k = 0; k < 24; k++) sum += at(i / 24, k);
        wanted[i] = shade(i / 24, i % 24, floats[i], sum);
        wanted[928 + i] = floats[i];
    }
    EACH(i, 192) {
        float most = at(0, i % 24);
        for (uint k = 1; k < 16; k++) most = max(most, at(k, i % 24));
        wanted[384 + i] = most;
    }
    EACH(i, 96) {
        uint row = i / 12 * 2, column = i % 12 * 2;
        wanted[576 + i] = at(row, column) + at(row + 1, column) + at(row, column + 1) + at(row + 1, column + 1);
    }
    EACH(i, 256) {
        float sum = 0;
        for (uint k = 0; k < 24; k++) sum += at(i / 16, k) * at(i % 16, k);
        wanted[672 + i] = sum;
    }
}
