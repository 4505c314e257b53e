/* Folds what involves only integers and booleans, and moves of bits. */
#include "value.h"

static uint64_t count_ones(uint64_t bits) {
    uint64_t count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}

/* All ones for zero. */
static uint64_t highest_one(uint64_t bits) {
    uint64_t index = UINT64_MAX;
    for (; bits; bits >>= 1) index++;
    return index;
}

static uint64_t reverse_bits(uint64_t bits, uint32_t width) {
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < width; i++) reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

static bool divide(uint32_t operation, uint32_t width, uint64_t a, uint64_t b, uint64_t *result) {
    if (!b) return false;
    if (operation == SpvOpUDiv || operation == SpvOpUMod) {
        *result = operation == SpvOpUDiv ? a / b : a % b;
        return true;
    }
    int64_t x = assay_sign_extend(a, width), y = assay_sign_extend(b, width);
    if (y == -1 && a == 1ull << (width - 1)) return false;
    int64_t rest = x % y;
    if (operation == SpvOpSMod && rest && (rest < 0) != (y < 0)) rest += y;
    *result = (uint64_t)(operation == SpvOpSDiv ? x / y : rest);
    return true;
}

bool assay_fold_integer(uint32_t operation, uint32_t width, uint64_t a, uint64_t b,
                        uint64_t *result) {
    int64_t x = assay_sign_extend(a, width), y = assay_sign_extend(b, width);
    uint64_t r;
    switch (operation) {
    case SpvOpSNegate: r = 0 - a; break;
    case SpvOpIAdd: r = a + b; break;
    case SpvOpISub: r = a - b; break;
    case SpvOpIMul: r = a * b; break;
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        if (!divide(operation, width, a, b, &r)) return false;
        break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        if (b >= width) return false;
        r = operation == SpvOpShiftLeftLogical ? a << b : a >> b;
        if (operation == SpvOpShiftRightArithmetic && x < 0) r = ~(~(uint64_t)x >> b);
        break;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr: r = a | b; break;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd: r = a & b; break;
    case SpvOpBitwiseXor: r = a ^ b; break;
    case SpvOpNot: r = ~a; break;
    case SpvOpLogicalNot: r = !a; break;
    case SpvOpBitReverse: r = reverse_bits(a, width); break;
    case SpvOpBitCount: r = count_ones(a); break;
    case SpvOpIEqual:
    case SpvOpLogicalEqual: r = a == b; break;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual: r = a != b; break;
    case SpvOpUGreaterThan: r = a > b; break;
    case SpvOpSGreaterThan: r = x > y; break;
    case SpvOpUGreaterThanEqual: r = a >= b; break;
    case SpvOpSGreaterThanEqual: r = x >= y; break;
    case SpvOpULessThan: r = a < b; break;
    case SpvOpSLessThan: r = x < y; break;
    case SpvOpULessThanEqual: r = a <= b; break;
    case SpvOpSLessThanEqual: r = x <= y; break;
    case GLSL(SAbs): r = x < 0 ? 0 - a : a; break;
    case GLSL(SSign): r = x < 0 ? UINT64_MAX : x > 0; break;
    case GLSL(UMin): r = ASSAY_MIN(a, b); break;
    case GLSL(UMax): r = ASSAY_MAX(a, b); break;
    case GLSL(SMin): r = x < y ? a : b; break;
    case GLSL(SMax): r = x > y ? a : b; break;
    case GLSL(FindILsb): r = highest_one(a & (0 - a)); break;
    case GLSL(FindUMsb): r = highest_one(a); break;
    case GLSL(FindSMsb): r = highest_one(x < 0 ? ~(uint64_t)x : a); break;
    default: return false;
    }
    *result = r & assay_width_mask(width);
    return true;
}

static bool bit_field(const evaluation *e, const uint64_t *in, uint64_t *result) {
    uint32_t width = e->result.shape.width;
    uint64_t offset = in[e->count - 2], count = in[e->count - 1];
    if (offset > width || count > width - offset) return false;
    bool inserts = e->operation == SpvOpBitFieldInsert;
    if (!count) {
        *result = inserts ? in[0] : 0;
        return true;
    }
    uint64_t mask = assay_width_mask((uint32_t)count), field = in[0] >> offset & mask;
    if (inserts)
        *result = (in[0] & ~(mask << offset)) | (in[1] & mask) << offset;
    else if (e->operation == SpvOpBitFieldSExtract)
        *result = (uint64_t)assay_sign_extend(field, (uint32_t)count);
    else
        *result = field;
    return true;
}

static bool integer_lane(const evaluation *e, const uint64_t *in, uint64_t *result) {
    uint32_t width = e->arguments[0]->shape.width;
    switch (e->operation) {
    case SpvOpSelect: *result = in[0] ? in[1] : in[2]; return true;
    case SpvOpUConvert: *result = in[0]; return true;
    case SpvOpSConvert: *result = (uint64_t)assay_sign_extend(in[0], width); return true;
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: return e->count >= 3 && bit_field(e, in, result);
    case GLSL(UClamp): *result = ASSAY_MIN(ASSAY_MAX(in[0], in[1]), in[2]); return in[1] <= in[2];
    case GLSL(SClamp): {
        int64_t x = assay_sign_extend(in[0], width), low = assay_sign_extend(in[1], width),
                high = assay_sign_extend(in[2], width);
        *result = (uint64_t)ASSAY_MIN(ASSAY_MAX(x, low), high);
        return low <= high;
    }
    default: return assay_fold_integer(e->operation, width, in[0], in[1], result);
    }
}

static bool reinterpret(evaluation *e) {
    const constant *from = e->arguments[0];
    uint32_t in = from->shape.width, out = e->result.shape.width, step = ASSAY_MIN(in, out);
    uint32_t total = in * from->shape.lanes;
    if (total != out * e->result.shape.lanes) return false;
    memset(e->result.lanes, 0, sizeof e->result.lanes);
    for (uint32_t at = 0; at < total; at += step)
        e->result.lanes[at / out] |= (from->lanes[at / in] >> at % in & assay_width_mask(step))
                                     << at % out;
    return true;
}

/* Scalar operands hold four packed bytes. */
static uint64_t dot_factor(const constant *value, uint32_t i, bool is_signed) {
    bool packed = value->shape.lanes == 1;
    uint64_t bits = packed ? value->lanes[0] >> 8 * i & 0xFF : value->lanes[i];
    return is_signed ? (uint64_t)assay_sign_extend(bits, packed ? 8 : value->shape.width) : bits;
}

static bool integer_dot(evaluation *e) {
    uint32_t width = e->result.shape.width;
    bool first_signed = assay_op_is(e->operation, ASSAY_OP_SIGNED);
    bool second_signed = first_signed && !assay_op_is(e->operation, ASSAY_OP_MIXED);
    bool saturates = assay_op_is(e->operation, ASSAY_OP_SATURATES);
    value_shape shape = e->arguments[0]->shape;
    if (e->count != 2u + saturates) return false;
    /* Only the last addition saturates; an overflow before it is undefined. */
    int64_t high = (int64_t)(assay_width_mask(width) >> (first_signed || width == 64));
    int64_t low = first_signed ? -high - 1 : 0, gains = 0, losses = 0;
    if (saturates && shape.lanes > 1 && shape.width > 16) return false;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < (shape.lanes == 1 ? 4u : shape.lanes); i++) {
        uint64_t product = dot_factor(e->arguments[0], i, first_signed) *
                           dot_factor(e->arguments[1], i, second_signed);
        sum += product;
        if (saturates) *((int64_t)product < 0 ? &losses : &gains) += (int64_t)product;
    }
    if (saturates) {
        uint64_t bits = e->arguments[2]->lanes[0];
        int64_t start = first_signed ? assay_sign_extend(bits, width) : (int64_t)bits;
        if (gains > high || losses < low || start > INT64_MAX / 2 || start < INT64_MIN / 2 ||
            start < low)
            return false;
        sum = (uint64_t)ASSAY_MIN(ASSAY_MAX(start + gains + losses, low), high);
    }
    e->result.lanes[0] = sum & assay_width_mask(width);
    return true;
}

bool assay_evaluate_integers(evaluation *e) {
    const constant *first = e->arguments[0];
    if (assay_op_is(e->operation, ASSAY_OP_INTEGER_DOT)) return integer_dot(e);
    switch (e->operation) {
    case SpvOpBitcast:
    case GLSL(PackDouble2x32):
    case GLSL(UnpackDouble2x32): return reinterpret(e);
    case SpvOpAny:
    case SpvOpAll: {
        uint64_t ones = 0;
        for (uint32_t i = 0; i < first->shape.lanes; i++) ones += first->lanes[i];
        e->result.lanes[0] = e->operation == SpvOpAny ? ones != 0 : ones == first->shape.lanes;
        return true;
    }
    default: break;
    }
    for (uint32_t lane = 0; lane < e->result.shape.lanes; lane++) {
        uint64_t in[MAX_ARGUMENTS] = {0}, out;
        for (uint32_t i = 0; i < e->count; i++) in[i] = lane_of(e->arguments[i], lane);
        if (!integer_lane(e, in, &out)) return false;
        e->result.lanes[lane] = out & assay_width_mask(e->result.shape.width);
    }
    return true;
}
