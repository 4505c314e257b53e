/* The rarer float operations of GLSL.std.450, each on operands inside its domain. */
#include "gen.h"

assay_id gen_positive_float(gen *g, assay_id type) {
    if (gen_chance(g, 40)) return gen_float(g, type, ONE_OF(g, 1, 2, 2, 3, 4, 6, 8) * 0.5);
    assay_id magnitude = GLSL(g, type, GLSLstd450FAbs, gen_bounded(g, gen_value(g, type), 16));
    return OP(g, SpvOpFAdd, type, magnitude, gen_float(g, type, 0.5));
}

static assay_id small(gen *g, assay_id type) { return gen_bounded(g, gen_value(g, type), 3); }

static assay_id fraction(gen *g, assay_id type) {
    return OP(g, SpvOpFMul, type, small(g, type), gen_float(g, type, 0.25));
}

static assay_id geometric(gen *g, assay_id type) {
    switch (gen_below(g, 4)) {
    case 0: return GLSL(g, type, GLSLstd450Normalize, gen_positive_float(g, type));
    case 1: return GLSL(g, type, GLSLstd450Reflect, small(g, type), small(g, type));
    case 2:
        return GLSL(g, type, GLSLstd450FaceForward, gen_value(g, type), small(g, type),
                    small(g, type));
    default:
        return GLSL(g, type, GLSLstd450Refract, fraction(g, type), fraction(g, type),
                    gen_float(g, gen_info(g, type)->scalar, ONE_OF(g, 1, 2, 3) * 0.5));
    }
}

static assay_id by_exponent(gen *g, assay_id type) {
    assay_id exponent = gen_vector_type(g, gen_int_type(g, 32, true), gen_lanes(g, type));
    if (gen_chance(g, 40))
        return GLSL(g, type, GLSLstd450Ldexp, small(g, type),
                    gen_int(g, exponent, gen_below(g, 7) - 3ull));
    bool is_modf = gen_chance(g, 50);
    assay_id pair = INTERN(g, SpvOpTypeStruct, 0, type, is_modf ? type : exponent);
    pair = GLSL(g, pair, is_modf ? GLSLstd450ModfStruct : GLSLstd450FrexpStruct, small(g, type));
    return OP(g, SpvOpCompositeExtract, type, pair, is_modf ? gen_below(g, 2) : 0);
}

/* Through a packed word, and back. */
static assay_id repacked(gen *g, assay_id type) {
    static const uint32_t packs[][2] = {{GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8},
                                        {GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8},
                                        {GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16},
                                        {GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16},
                                        {GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16}};
    uint32_t lanes = gen_lanes(g, type);
    if (lanes % 2) return OP(g, SpvOpQuantizeToF16, type, small(g, type));
    const uint32_t *pack = packs[lanes == 4 ? gen_below(g, 2) : 2 + gen_below(g, 3)];
    return GLSL(g, type, pack[1], GLSL(g, g->uint_type, pack[0], small(g, type)));
}

assay_id gen_elementary(gen *g, assay_id type) {
    uint32_t width = gen_info(g, type)->width;
    /* The first four exist for 64 bits. */
    switch (gen_below(g, width == 64 ? 4 : width == 16 ? 12 : 13)) {
    case 0:
        return GLSL(g, type, ONE_OF(g, GLSLstd450Sqrt, GLSLstd450InverseSqrt),
                    gen_positive_float(g, type));
    case 1: return geometric(g, type);
    case 2: return by_exponent(g, type);
    case 3:
        return GLSL(g, type, GLSLstd450SmoothStep, gen_float(g, type, 0.0 - gen_below(g, 2)),
                    gen_positive_float(g, type), gen_value(g, type));
    case 4:
        return GLSL(g, type, ONE_OF(g, GLSLstd450Log, GLSLstd450Log2), gen_positive_float(g, type));
    case 5:
    case 6:
        return GLSL(g, type, GLSLstd450Pow, gen_positive_float(g, type),
                    gen_float(g, type, (double)gen_below(g, 9) / 2 - 1));
    case 7:
        return GLSL(g, type,
                    ONE_OF(g, GLSLstd450Tan, GLSLstd450Asin, GLSLstd450Acos, GLSLstd450Atanh),
                    fraction(g, type));
    case 8:
        if (gen_chance(g, 50))
            return GLSL(g, type, GLSLstd450Atan2, gen_positive_float(g, type), small(g, type));
        return GLSL(g, type, GLSLstd450Acosh,
                    OP(g, SpvOpFAdd, type, gen_positive_float(g, type), gen_float(g, type, 1)));
    case 12: return repacked(g, type);
    default:
        return GLSL(g, type,
                    ONE_OF(g, GLSLstd450Sin, GLSLstd450Cos, GLSLstd450Exp, GLSLstd450Exp2,
                           GLSLstd450Atan, GLSLstd450Tanh, GLSLstd450Sinh, GLSLstd450Cosh,
                           GLSLstd450Asinh, GLSLstd450Radians, GLSLstd450Degrees),
                    small(g, type));
    }
}
