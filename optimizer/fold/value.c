#include "value.h"

#include <math.h>

static value_shape scalar_shape(const assay_inst *type) {
    if (type->opcode == SpvOpTypeBool) return bool_shape(1);
    /* A float's second operand names an encoding other than IEEE's. */
    bool is_float = type->opcode == SpvOpTypeFloat && type->count == 1;
    if (!is_float && type->opcode != SpvOpTypeInt) return (value_shape){ASSAY_SCALAR_NONE};
    uint32_t width = assay_word(type, 0);
    if (width != 32 && width != 64 && width != 16 && (width != 8 || is_float))
        return (value_shape){ASSAY_SCALAR_NONE};
    return (value_shape){is_float ? ASSAY_SCALAR_FLOAT : ASSAY_SCALAR_INT, (uint8_t)width, 1, 1};
}

value_shape assay_shape_of_type(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    uint64_t columns = 1, rows = 1;
    if (def->opcode == SpvOpTypeMatrix) {
        columns = assay_word(def, 1);
        def = assay_operand_def(m, def, 0);
    }
    if (def->opcode == SpvOpTypeVector) {
        rows = assay_word(def, 1);
        def = assay_operand_def(m, def, 0);
    }
    value_shape shape = scalar_shape(def);
    if (!shape.class || rows * columns - 1 >= MAX_LANES) return (value_shape){ASSAY_SCALAR_NONE};
    shape.lanes = (uint8_t)(rows * columns);
    shape.columns = (uint8_t)columns;
    return shape;
}

assay_id assay_type_of_shape(assay_module *m, value_shape shape, bool is_signed) {
    assay_id scalar = shape.class == ASSAY_SCALAR_BOOL  ? assay_bool_type(m)
                      : shape.class == ASSAY_SCALAR_INT ? assay_int_type(m, shape.width, is_signed)
                                                        : assay_float_type(m, shape.width);
    return assay_vector_type(m, scalar, shape.lanes);
}

bool assay_is_signed_type(const assay_module *m, assay_id type) {
    const assay_inst *scalar = assay_def(m, assay_scalar_type(m, type));
    return scalar->opcode == SpvOpTypeInt && assay_word(scalar, 1);
}

static bool read_lanes(const assay_module *m, const assay_inst *def, uint64_t *lanes,
                       uint32_t count) {
    if (def->opcode == SpvOpConstantNull) {
        memset(lanes, 0, count * sizeof *lanes);
        return true;
    }
    if (def->opcode != SpvOpConstantComposite)
        return count == 1 && assay_const_bits(m, def->id, lanes);
    if (!def->count || count % def->count) return false;
    uint32_t each = count / def->count;
    for (uint32_t i = 0; i < def->count; i++)
        if (!read_lanes(m, assay_operand_def(m, def, i), lanes + i * each, each)) return false;
    return true;
}

bool assay_read_constant(const assay_module *m, assay_id id, constant *value) {
    const assay_inst *def = assay_def(m, id);
    if (!assay_is_constant(def)) return false;
    value->shape = assay_shape_of_type(m, assay_type(def));
    return value->shape.class && read_lanes(m, def, value->lanes, value->shape.lanes);
}

static assay_id intern_lanes(assay_module *m, assay_id type, const uint64_t *lanes,
                             uint32_t count) {
    if (count == 1) return assay_const(m, type, lanes[0]);
    const assay_inst *def = assay_def(m, type);
    uint32_t parts[MAX_LANES], part_count = assay_word(def, 1), each = count / part_count;
    for (uint32_t i = 0; i < part_count; i++)
        parts[i] = intern_lanes(m, assay_word(def, 0), lanes + i * each, each);
    return assay_intern(m, SpvOpConstantComposite, type, parts, part_count);
}

assay_id assay_intern_constant(assay_module *m, assay_id type, const constant *value) {
    return intern_lanes(m, type, value->lanes, value->shape.lanes);
}

/* ---- IEEE formats ---- */

static int fraction_bits(uint32_t width) { return width == 16 ? 10 : width == 32 ? 23 : 52; }

double assay_float_from_bits(uint64_t bits, uint32_t width) {
    if (width == 64) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    int fraction = fraction_bits(width), bias = width == 16 ? 15 : 127;
    int exponent = (int)(bits >> fraction) & (2 * bias + 1);
    uint64_t significand = bits & assay_width_mask((uint32_t)fraction);
    double size;
    if (exponent == 2 * bias + 1)
        size = significand ? NAN : INFINITY;
    else if (exponent)
        size = ldexp((double)(significand | 1ull << fraction), exponent - bias - fraction);
    else
        size = ldexp((double)significand, 1 - bias - fraction);
    return bits >> (width - 1) & 1 ? -size : size;
}

uint64_t assay_float_to_bits(double value, uint32_t width) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (width == 64) return bits;
    int fraction = fraction_bits(width), bias = width == 16 ? 15 : 127;
    uint64_t sign = bits >> 63 << (width - 1), infinity = (uint64_t)(2 * bias + 1) << fraction;
    if (isnan(value)) return infinity | 1ull << (fraction - 1);
    int exponent = (int)(bits >> 52 & 0x7FF) - 1023 + bias;
    unsigned dropped = (unsigned)(52 - fraction + (exponent < 1 ? 1 - exponent : 0));
    if (dropped > 54) return sign;
    uint64_t significand = (bits & assay_width_mask(52)) | 1ull << 52;
    uint64_t kept = significand >> dropped, half = 1ull << dropped >> 1;
    uint64_t rest = significand & (2 * half - 1);
    kept += rest > half || (rest == half && (kept & 1));
    /* The leading bit, and a carry out of the fraction, add to the exponent. */
    if (exponent > 1) kept += (uint64_t)(exponent - 1) << fraction;
    return sign | ASSAY_MIN(kept, infinity);
}

bool assay_float_is_denormal(uint64_t bits, uint32_t width) {
    uint64_t size = bits & assay_width_mask(width - 1);
    return size && !(size >> fraction_bits(width));
}
