/* Folds the float instructions that mix lanes: products, geometry and inverses. */
#include "value.h"

#include <math.h>

static double dot(const double *a, const double *b, uint32_t count) {
    double sum = a[0] * b[0];
    for (uint32_t i = 1; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static void multiply(const double *a, const double *b, uint32_t rows, uint32_t inner,
                     uint32_t columns, double *out) {
    for (uint32_t column = 0; column < columns; column++) {
        for (uint32_t row = 0; row < rows; row++) {
            double left[MAX_LANES] = {0};
            for (uint32_t k = 0; k < inner; k++) left[k] = a[k * rows + row];
            out[column * rows + row] = dot(left, b + column * inner, inner);
        }
    }
}

static double determinant(const double *matrix, uint32_t size);

static double cofactor(const double *matrix, uint32_t size, uint32_t column, uint32_t row) {
    double minor[MAX_LANES] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < size * size; i++)
        if (i / size != column && i % size != row) minor[count++] = matrix[i];
    double value = determinant(minor, size - 1);
    return (column + row) % 2 ? -value : value;
}

static double determinant(const double *matrix, uint32_t size) {
    double sum = !size;
    for (uint32_t row = 0; row < size; row++) sum += matrix[row] * cofactor(matrix, size, 0, row);
    return sum;
}

static void refract(const double *incident, const double *normal, double eta, uint32_t lanes,
                    double *out) {
    double cosine = dot(normal, incident, lanes), k = 1 - eta * eta * (1 - cosine * cosine);
    for (uint32_t i = 0; i < lanes; i++)
        out[i] = k < 0 ? 0 : eta * incident[i] - (eta * cosine + sqrt(k)) * normal[i];
}

bool assay_evaluate_geometry(const evaluation *e, double in[][MAX_LANES], double *out) {
    value_shape shape = e->arguments[0]->shape;
    uint32_t lanes = shape.lanes, size = shape.columns, results = e->result.shape.lanes;
    double *a = in[0], *b = in[1];
    switch (e->operation) {
    case SpvOpDot: out[0] = dot(a, b, lanes); break;
    case SpvOpVectorTimesMatrix: multiply(a, b, 1, lanes, results, out); break;
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct: multiply(a, b, lanes / size, size, e->result.shape.columns, out); break;
    case GLSL(Determinant): out[0] = determinant(a, size); break;
    case GLSL(MatrixInverse): {
        double whole = determinant(a, size);
        for (uint32_t i = 0; i < lanes; i++) out[i] = cofactor(a, size, i % size, i / size) / whole;
        break;
    }
    case GLSL(Distance):
    case GLSL(Length):
        for (uint32_t i = 0; i < lanes; i++) a[i] -= b[i];
        out[0] = sqrt(dot(a, a, lanes));
        break;
    case GLSL(Normalize):
        for (uint32_t i = 0; i < lanes; i++) out[i] = a[i] / sqrt(dot(a, a, lanes));
        break;
    case GLSL(Cross):
        for (uint32_t i = 0; i < 3; i++)
            out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - b[(i + 1) % 3] * a[(i + 2) % 3];
        break;
    case GLSL(FaceForward):
        for (uint32_t i = 0; i < lanes; i++) out[i] = dot(in[2], b, lanes) < 0 ? a[i] : -a[i];
        break;
    case GLSL(Reflect):
        for (uint32_t i = 0; i < lanes; i++) out[i] = a[i] - 2 * dot(b, a, lanes) * b[i];
        break;
    case GLSL(Refract): refract(a, b, in[2][0], lanes, out); break;
    default: return false;
    }
    return true;
}
