/* Scalar, vector and matrix constants as plain bits, and the arithmetic on them. */
#ifndef ASSAY_FOLD_VALUE_H
#define ASSAY_FOLD_VALUE_H

#include "../ir/queries.h"

#include <assay/unstable/fold.h>

enum { MAX_LANES = 16, MAX_ARGUMENTS = 4 };

/* A type without its signedness. */
typedef struct value_shape {
    uint8_t class, width;
    uint8_t lanes;   /* in all columns together */
    uint8_t columns; /* 1 unless it is a matrix */
} value_shape;

/* Lanes are zero-extended; a matrix is column-major. */
typedef struct constant {
    value_shape shape;
    uint64_t lanes[MAX_LANES];
} constant;

static inline bool same_shape(value_shape a, value_shape b) {
    return a.class == b.class && a.width == b.width && a.lanes == b.lanes && a.columns == b.columns;
}
static inline value_shape with_lanes(value_shape shape, uint32_t lanes) {
    return (value_shape){shape.class, shape.width, (uint8_t)lanes, 1};
}
static inline value_shape bool_shape(uint32_t lanes) {
    return (value_shape){ASSAY_SCALAR_BOOL, 1, (uint8_t)lanes, 1};
}
/* A scalar stands for itself in every lane. */
static inline uint64_t lane_of(const constant *value, uint32_t lane) {
    return value->lanes[value->shape.lanes == 1 ? 0 : lane];
}

/* Of ASSAY_SCALAR_NONE for an aggregate, and for a number in a format that the folder does not
 * know. */
value_shape assay_shape_of_type(const assay_module *m, assay_id type);
static inline value_shape assay_shape_of(const assay_module *m, assay_id value) {
    assay_id type = assay_type_of(m, value);
    return type ? assay_shape_of_type(m, type) : (value_shape){ASSAY_SCALAR_NONE};
}
assay_id assay_type_of_shape(assay_module *m, value_shape shape, bool is_signed);
bool assay_is_signed_type(const assay_module *m, assay_id type);
bool assay_may_be_constant(const assay_module *m, assay_id type);
/* False unless every lane is a constant. */
bool assay_read_constant(const assay_module *m, assay_id id, constant *value);
assay_id assay_intern_constant(assay_module *m, assay_id type, const constant *value);

typedef struct evaluation {
    uint32_t operation, count;
    const constant *arguments[MAX_ARGUMENTS];
    constant result;  /* the caller sets its shape */
    unsigned assumed; /* ASSAY_FP_..., added to */
} evaluation;

/* The shapes must suit the operation. False if it is unknown, or undefined on these arguments. */
bool assay_evaluate(evaluation *e);
/* Regrouping must not make a constant that overflows or underflows where the original might not. */
bool assay_is_tame(const evaluation *e);
bool assay_evaluate_integers(evaluation *e);
bool assay_evaluate_floats(evaluation *e);
/* Of a vector or matrix as a whole; `in` holds the arguments' lanes. */
bool assay_evaluate_geometry(const evaluation *e, double in[][MAX_LANES], double *out);

double assay_float_from_bits(uint64_t bits, uint32_t width);
/* Rounds to nearest even. */
uint64_t assay_float_to_bits(double value, uint32_t width);
bool assay_float_is_denormal(uint64_t bits, uint32_t width);
/* A GLSL.std.450 trigonometric or exponential function, to far better than single precision. NaN
 * where it is undefined, and for any other operation. */
double assay_elementary(uint32_t operation, double x, double y);

#endif
