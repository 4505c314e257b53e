/* Folds instructions: composites here, arithmetic through assay_evaluate. */
#include "value.h"

#include <math.h>

/* A larger aggregate is not worth a second copy among the constants. */
enum { MAX_COPIED_ELEMENTS = 64, MAX_COPIED_IN_ALL = 4 * MAX_COPIED_ELEMENTS };
/* Looked at within one type, whose tree shared members can make exponential. */
enum { MOST_TYPES = 256 };

typedef struct request {
    assay_module *m;
    uint32_t operation;
    assay_id type;
    const uint32_t *words; /* the arguments, after an extended instruction's set and number */
    uint32_t count;
    unsigned assumed;
} request;

bool assay_evaluate(evaluation *e) {
    bool moves_bits = e->operation == SpvOpBitcast || e->operation == SpvOpSelect ||
                      e->operation == GLSL(PackDouble2x32) ||
                      e->operation == GLSL(UnpackDouble2x32);
    bool has_floats = e->result.shape.class == ASSAY_SCALAR_FLOAT ||
                      e->arguments[0]->shape.class == ASSAY_SCALAR_FLOAT;
    return has_floats && !moves_bits ? assay_evaluate_floats(e) : assay_evaluate_integers(e);
}

bool assay_is_foldable(const assay_inst *inst) { return assay_is(inst, ASSAY_OP_FOLDS); }

static bool is_constant(const assay_module *m, assay_id id) {
    return id && assay_is_constant(assay_def(m, id));
}

/* The 8- and 16-bit storage capabilities allow the types, but no constant of them. */
static bool may_be_constant(const assay_module *m, assay_id type, uint32_t *budget) {
    const assay_inst *def = assay_def(m, type);
    if (!*budget) return false;
    --*budget;
    switch (def->opcode) {
    case SpvOpTypeBool: return true;
    case SpvOpTypeInt:
        return assay_word(def, 0) >= 32 ||
               assay_has_capability(m, assay_word(def, 0) == 8 ? SpvCapabilityInt8
                                                               : SpvCapabilityInt16);
    case SpvOpTypeFloat:
        return assay_word(def, 0) >= 32 ||
               (def->count == 1 && assay_has_capability(m, SpvCapabilityFloat16));
    case SpvOpTypeArray:
        return assay_element_count(m, type) && may_be_constant(m, assay_word(def, 0), budget);
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: return may_be_constant(m, assay_word(def, 0), budget);
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < def->count; i++)
            if (!may_be_constant(m, assay_word(def, i), budget)) return false;
        return true;
    default: return false;
    }
}

bool assay_may_be_constant(const assay_module *m, assay_id type) {
    uint32_t budget = MOST_TYPES;
    return may_be_constant(m, type, &budget);
}

/* ---- Composites ---- */

static assay_id composite(assay_module *m, assay_id type, const uint32_t *parts, uint32_t count) {
    if (count != assay_element_count(m, type)) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < count; i++)
        if (!is_constant(m, parts[i])) return ASSAY_NO_ID;
    return assay_intern(m, SpvOpConstantComposite, type, parts, count);
}

static assay_id extract(assay_module *m, assay_id from, const uint32_t *path, uint32_t depth) {
    for (uint32_t i = 0; i < depth && from; i++) from = assay_const_element(m, from, path[i]);
    return is_constant(m, from) ? from : ASSAY_NO_ID;
}

static assay_id insert(assay_module *m, assay_id part, assay_id into, const uint32_t *path,
                       uint32_t depth) {
    if (!depth) return part;
    assay_id type = assay_type_of(m, into), parts[MAX_COPIED_ELEMENTS];
    uint64_t count = assay_element_count(m, type);
    if (count > MAX_COPIED_ELEMENTS || path[0] >= count) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < count; i++)
        if (!(parts[i] = assay_const_element(m, into, i))) return ASSAY_NO_ID;
    parts[path[0]] = insert(m, part, parts[path[0]], path + 1, depth - 1);
    return composite(m, type, parts, (uint32_t)count);
}

static assay_id construct(const request *r) {
    assay_module *m = r->m;
    if (assay_opcode_of(m, r->type) != SpvOpTypeVector)
        return composite(m, r->type, r->words, r->count);
    uint32_t lanes[MAX_LANES], count = 0;
    for (uint32_t i = 0; i < r->count; i++) {
        uint32_t each = assay_lane_count(m, assay_type_of(m, r->words[i]));
        if (each > MAX_LANES - count) return ASSAY_NO_ID;
        for (uint32_t k = 0; k < each; k++)
            lanes[count++] = each == 1 ? r->words[i] : assay_const_element(m, r->words[i], k);
    }
    return composite(m, r->type, lanes, count);
}

static assay_id shuffle(const request *r) {
    assay_module *m = r->m;
    uint32_t lanes[MAX_LANES], count = r->count - 2;
    uint32_t split = assay_lane_count(m, assay_type_of(m, r->words[0]));
    if (count > MAX_LANES) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = r->words[2 + i];
        lanes[i] = from == UINT32_MAX ? assay_const(m, assay_scalar_type(m, r->type), 0)
                   : from < split     ? assay_const_element(m, r->words[0], from)
                                      : assay_const_element(m, r->words[1], from - split);
    }
    return composite(m, r->type, lanes, count);
}

static assay_id copy_logically(assay_module *m, assay_id from, assay_id type, uint32_t *budget) {
    if (!from || assay_type_of(m, from) == type) return from;
    if (assay_opcode_of(m, from) == SpvOpConstantNull) return assay_null(m, type);
    assay_id parts[MAX_COPIED_ELEMENTS];
    uint64_t count = assay_element_count(m, type);
    if (count > MAX_COPIED_ELEMENTS || count > *budget) return ASSAY_NO_ID;
    *budget -= (uint32_t)count;
    for (uint32_t i = 0; i < count; i++)
        parts[i] = copy_logically(m, assay_const_element(m, from, i),
                                  assay_element_type(m, type, i), budget);
    return composite(m, type, parts, (uint32_t)count);
}

static assay_id access_lane(const request *r) {
    uint64_t index;
    if (!assay_const_bits(r->m, r->words[r->count - 1], &index) ||
        index >= assay_lane_count(r->m, assay_type_of(r->m, r->words[0])))
        return ASSAY_NO_ID;
    uint32_t lane = (uint32_t)index;
    return r->operation == SpvOpVectorExtractDynamic
               ? extract(r->m, r->words[0], &lane, 1)
               : insert(r->m, r->words[1], r->words[0], &lane, 1);
}

/* ---- Instructions with two results ---- */

static uint64_t high_product(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
    uint64_t high = a * b >> width % 64;
    if (width == 64) {
        uint64_t a0 = a & UINT32_MAX, a1 = a >> 32, b0 = b & UINT32_MAX, b1 = b >> 32;
        uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
        high = a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & UINT32_MAX)) >> 32);
    }
    if (is_signed) high -= (a >> (width - 1) ? b : 0) + (b >> (width - 1) ? a : 0);
    return high;
}

static bool split_float(const request *r, uint64_t bits, uint32_t width, uint64_t out[2]) {
    double value = assay_float_from_bits(bits, width);
    if (!isfinite(value) || assay_float_is_denormal(bits, width)) return false;
    int exponent = 0;
    if (r->operation == GLSL(FrexpStruct)) {
        out[0] = assay_float_to_bits(frexp(value, &exponent), width);
        out[1] = (uint64_t)(int64_t)exponent;
    } else {
        out[0] = assay_float_to_bits(copysign(value - trunc(value), value), width);
        out[1] = assay_float_to_bits(trunc(value), width);
    }
    return true;
}

static assay_id fold_pair(const request *r, const constant *arguments) {
    assay_module *m = r->m;
    constant parts[2];
    assay_id types[2], ids[2];
    for (uint32_t i = 0; i < 2; i++) {
        if (!(types[i] = assay_element_type(m, r->type, i))) return ASSAY_NO_ID;
        parts[i].shape = assay_shape_of_type(m, types[i]);
        if (parts[i].shape.lanes != arguments[0].shape.lanes) return ASSAY_NO_ID;
    }
    uint32_t width = arguments[0].shape.width;
    for (uint32_t lane = 0; lane < arguments[0].shape.lanes; lane++) {
        uint64_t a = arguments[0].lanes[lane], b = arguments[r->count - 1].lanes[lane], out[2];
        if (r->operation >= ASSAY_GLSL) {
            if (!split_float(r, a, width, out)) return ASSAY_NO_ID;
        } else if (r->operation == SpvOpIAddCarry) {
            out[0] = (a + b) & assay_width_mask(width);
            out[1] = out[0] < a;
        } else if (r->operation == SpvOpISubBorrow) {
            out[0] = a - b;
            out[1] = a < b;
        } else {
            out[0] = a * b;
            out[1] = high_product(a, b, width, r->operation == SpvOpSMulExtended);
        }
        for (uint32_t i = 0; i < 2; i++)
            parts[i].lanes[lane] = out[i] & assay_width_mask(parts[i].shape.width);
    }
    for (uint32_t i = 0; i < 2; i++) ids[i] = assay_intern_constant(m, types[i], &parts[i]);
    return composite(m, r->type, ids, 2);
}

/* ---- Dispatch ---- */

static assay_id fold_arithmetic(request *r, unsigned allowed) {
    constant arguments[MAX_ARGUMENTS] = {0};
    evaluation e = {.operation = r->operation, .count = r->count};
    if (!r->count || r->count > MAX_ARGUMENTS) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < r->count; i++) {
        if (!assay_read_constant(r->m, r->words[i], &arguments[i])) return ASSAY_NO_ID;
        e.arguments[i] = &arguments[i];
    }
    if (assay_op_is(r->operation, ASSAY_OP_PAIR)) return fold_pair(r, arguments);
    e.result.shape = assay_shape_of_type(r->m, r->type);
    if (!e.result.shape.class || !assay_evaluate(&e) || (e.assumed & ~allowed)) return ASSAY_NO_ID;
    r->assumed = e.assumed;
    return assay_intern_constant(r->m, r->type, &e.result);
}

/* How many of the arguments are ids. Literals follow them. */
static uint32_t id_count(uint32_t operation, uint32_t count) {
    if (operation == SpvOpCompositeExtract) return 1;
    if (operation == SpvOpCompositeInsert || operation == SpvOpVectorShuffle) return 2;
    if (assay_op_is(operation, ASSAY_OP_INTEGER_DOT)) return assay_op(operation)->arity;
    return count;
}

static bool has_constant_arguments(const request *r) {
    uint32_t ids = id_count(r->operation, r->count);
    if (!ids || ids > r->count) return false;
    /* A shuffle may ignore one of its vectors, which is then often undefined. */
    if (r->operation == SpvOpVectorShuffle)
        return is_constant(r->m, r->words[0]) || is_constant(r->m, r->words[1]);
    for (uint32_t i = 0; i < ids; i++)
        if (!is_constant(r->m, r->words[i])) return false;
    return true;
}

static assay_id fold(request *r, unsigned allowed) {
    assay_module *m = r->m;
    const uint32_t *words = r->words;
    if (!assay_may_be_constant(m, r->type)) return ASSAY_NO_ID;
    uint64_t bits;
    uint32_t budget = MAX_COPIED_IN_ALL;
    switch (r->operation) {
    case SpvOpCopyObject: return words[0];
    case SpvOpCopyLogical: return copy_logically(m, words[0], r->type, &budget);
    case SpvOpCompositeExtract: return extract(m, words[0], words + 1, r->count - 1);
    case SpvOpCompositeInsert: return insert(m, words[0], words[1], words + 2, r->count - 2);
    case SpvOpCompositeConstruct: return construct(r);
    case SpvOpVectorShuffle: return shuffle(r);
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic: return access_lane(r);
    case SpvOpSelect:
        if (r->count == 3 && assay_const_bits(m, words[0], &bits)) return words[bits ? 1 : 2];
        break;
    default: break;
    }
    r->count = id_count(r->operation, r->count);
    return fold_arithmetic(r, allowed);
}

assay_id assay_fold_op(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                       uint32_t count) {
    request r = {m, opcode, type, words, count};
    if (opcode >= ASSAY_GLSL || !assay_op_is(opcode, ASSAY_OP_FOLDS)) return ASSAY_NO_ID;
    return has_constant_arguments(&r) ? fold(&r, 0) : ASSAY_NO_ID;
}

assay_id assay_fold(assay_floats *floats, const assay_inst *inst, const uint32_t *words,
                    unsigned *assumed) {
    assay_module *m = floats->run->module;
    uint32_t operation = assay_operation(inst), first = operation >= ASSAY_GLSL ? 2 : 0;
    if (!assay_op_is(operation, ASSAY_OP_FOLDS) || inst->count <= first) return ASSAY_NO_ID;
    uint32_t own[2 + MAX_LANES];
    if (!words) {
        if (operation != SpvOpVectorShuffle && !is_constant(m, assay_word(inst, first)))
            return ASSAY_NO_ID;
        for (uint32_t i = 0; i < inst->count && i < ASSAY_COUNT(own); i++)
            own[i] = assay_word(inst, i);
        words =
            inst->count <= ASSAY_COUNT(own) ? own : assay_operand_words(floats->run->scratch, inst);
    }
    request r = {m, operation, assay_type(inst), words + first, inst->count - first};
    if (!has_constant_arguments(&r)) return ASSAY_NO_ID;
    /* SaturatedConversion, for one, changes the result. */
    if (assay_op_is(operation, ASSAY_OP_CONVERTS) &&
        (assay_traits(m, inst->id) & ASSAY_TRAIT_OTHER))
        return ASSAY_NO_ID;
    unsigned allowed = assay_float_permissions(floats, inst);
    assay_id result = fold(&r, assumed ? allowed : allowed & ASSAY_FP_EXACT);
    if (result && assumed) *assumed |= r.assumed;
    return result;
}
