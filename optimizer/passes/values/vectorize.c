/* Regroups scalar lanes into vector operations, where that takes fewer instructions:
 *     vec2(a.x * 2.0, a.y * 3.0)        =>   a * vec2(2.0, 3.0)
 *     a.x * b.x + a.y * b.y             =>   dot(a, b)
 *     c0 * v.x + c1 * v.y + c2 * v.z    =>   mat3(c0, c1, c2) * v */
#include "rules/simplifier.h"

enum {
    MAX_WIDTH = 4, /* the widest vector that every module may declare */
    MAX_DEPTH = 6, /* with the next, bounds the search from one construct */
    MAX_PACKS = 48
};

typedef enum method { CONSTRUCT, CONSTANT, WHOLE, SHUFFLE, OPERATION, SCALAR } method;

/* Scalars side by side, and the cheapest way to have them as a vector. */
typedef struct pack {
    assay_id lanes[MAX_WIDTH];
    method method;
    int cost; /* instructions added, less those that die */
    assay_id sources[2];
    uint32_t code, arity;
    unsigned traits;
    struct pack *operands[3];
} pack;

typedef struct packer {
    simplifier *s;
    assay_inst *root;
    uint32_t width, count;
    pack packs[MAX_PACKS];
} packer;

static bool is_private(const packer *p, const assay_inst *inst) {
    return inst->block == p->root->block && inst->home == ASSAY_IN_BLOCK &&
           assay_sole_use(p->s->m, inst->id) &&
           !(assay_traits(p->s->m, inst->id) & ~(UNDERSTOOD_TRAITS ^ ASSAY_TRAIT_NON_UNIFORM));
}

/* The vector that the value is a lane of, if any. */
static assay_id vector_of(const assay_module *m, const assay_inst *def) {
    return def->opcode == SpvOpCompositeExtract && def->count == 2 &&
                   assay_lane_count(m, assay_type_of(m, assay_word(def, 0))) > 1
               ? assay_word(def, 0)
               : ASSAY_NO_ID;
}

/* Whether a lane is used only by the instructions being packed, as x is in x * x. */
static bool has_one_user(const packer *p, const assay_inst *def) {
    return assay_only_feeds(p->s->m, def, assay_first_use(p->s->m, def->id)->user);
}

static void plan_moves(const packer *p, pack *k) {
    const assay_module *m = p->s->m;
    uint32_t constants = 0, in_place = 0, extracts = 0;
    int dying = 0;
    for (uint32_t i = 0; i < p->width; i++) {
        const assay_inst *def = assay_def(m, k->lanes[i]);
        constants += assay_is_constant(def);
        assay_id vector = vector_of(m, def);
        uint32_t slot = k->sources[0] && k->sources[0] != vector;
        if (!vector || (k->sources[slot] && k->sources[slot] != vector)) continue;
        k->sources[slot] = vector;
        extracts++;
        in_place += !slot && assay_word(def, 1) == i;
        dying += has_one_user(p, def);
    }
    k->cost = 1;
    if (constants == p->width) {
        k->method = CONSTANT;
        k->cost = 0;
    } else if (extracts == p->width) {
        bool whole = in_place == p->width && assay_shape_of(m, k->sources[0]).lanes == p->width;
        k->method = whole ? WHOLE : SHUFFLE;
        k->cost = !whole - dying;
    }
}

static int likeness(const assay_module *m, assay_id a, assay_id b) {
    const assay_inst *x = assay_def(m, a), *y = assay_def(m, b);
    if (a == b || (vector_of(m, x) && vector_of(m, x) == vector_of(m, y))) return 2;
    return assay_operation(x) == assay_operation(y);
}

/* Puts a lane's two operands in the order that best resembles the first lane's. */
static void align(const assay_module *m, assay_id *left, assay_id *right, uint32_t lane) {
    assay_id a = left[lane], b = right[lane];
    if (likeness(m, left[0], b) + likeness(m, right[0], a) <=
        likeness(m, left[0], a) + likeness(m, right[0], b))
        return;
    left[lane] = b;
    right[lane] = a;
}

static bool are_all_same(const packer *p, const assay_id *lanes) {
    for (uint32_t i = 1; i < p->width; i++)
        if (lanes[i] != lanes[0]) return false;
    return true;
}

static pack *plan_pack(packer *p, const assay_id *lanes, uint32_t depth);

/* Adds what the operands cost. */
static bool plan_operands(packer *p, pack *k, assay_id columns[][MAX_WIDTH], uint32_t depth) {
    for (uint32_t i = 0; i < k->arity; i++) {
        if (i && !memcmp(columns[i], columns[i - 1], sizeof columns[i])) {
            k->operands[i] = k->operands[i - 1];
            continue;
        }
        pack *operand = k->operands[i] = plan_pack(p, columns[i], depth + 1);
        if (!operand) return false;
        if (k->code == SpvOpFMul && are_all_same(p, columns[i]) && !are_all_same(p, columns[!i])) {
            *operand = (pack){{columns[i][0]}, SCALAR};
            k->code = SpvOpVectorTimesScalar;
        }
        k->cost += operand->cost;
    }
    return true;
}

static void plan_operation(packer *p, pack *k, uint32_t depth) {
    const assay_module *m = p->s->m;
    const assay_inst *first = assay_def(m, k->lanes[0]);
    const operation *op = assay_find_operation(assay_operation(first));
    if ((!is_lane_wise(op) && first->opcode != SpvOpBitcast) || depth == MAX_DEPTH) return;
    pack wide = *k;
    wide.method = OPERATION;
    wide.code = op->code;
    wide.arity = op->arity;
    wide.cost = 1 - (int)p->width;
    wide.traits = ASSAY_TRAIT_RELAXED;
    assay_id columns[3][MAX_WIDTH] = {{0}};
    for (uint32_t lane = 0; lane < p->width; lane++) {
        const assay_inst *inst = assay_def(m, k->lanes[lane]);
        if (assay_operation(inst) != op->code || !is_private(p, inst)) return;
        wide.traits = merge_traits(wide.traits, assay_traits(m, inst->id));
        for (uint32_t i = 0; i < op->arity; i++)
            columns[i][lane] = assay_word(inst, first_argument(inst) + i);
        if (op->mirror == op->code || (op->properties & ASSAY_OP_COMMUTES))
            align(m, columns[0], columns[1], lane);
    }
    if (plan_operands(p, &wide, columns, depth) && wide.cost < k->cost) *k = wide;
}

/* NULL if the lanes cannot form a vector. */
static pack *plan_pack(packer *p, const assay_id *lanes, uint32_t depth) {
    const assay_module *m = p->s->m;
    assay_id type = assay_type_of(m, lanes[0]);
    if (p->count == MAX_PACKS || assay_shape_of_type(m, type).lanes != 1 ||
        !assay_may_be_constant(m, type))
        return NULL;
    pack *k = &p->packs[p->count++];
    *k = (pack){{0}};
    for (uint32_t i = 0; i < p->width; i++) {
        if (assay_type_of(m, lanes[i]) != type ||
            (assay_traits(m, lanes[i]) & ASSAY_TRAIT_NON_UNIFORM))
            return NULL;
        k->lanes[i] = lanes[i];
    }
    plan_moves(p, k);
    if (k->method == CONSTRUCT) plan_operation(p, k, depth);
    return k;
}

static assay_id emit(packer *p, uint32_t code, assay_id type, const uint32_t *words, uint32_t count,
                     unsigned traits) {
    return assay_emit_value(p->s, p->root, code, type, words, count, traits);
}

static assay_id build(packer *p, const pack *k) {
    assay_module *m = p->s->m;
    assay_id type = assay_vector_type(m, assay_type_of(m, k->lanes[0]), p->width);
    uint32_t words[2 + MAX_WIDTH] = {k->sources[0], k->sources[k->sources[1] != ASSAY_NO_ID]};
    switch (k->method) {
    case SCALAR: return k->lanes[0];
    case WHOLE: return k->sources[0];
    case CONSTANT: return assay_intern(m, SpvOpConstantComposite, type, k->lanes, p->width);
    case CONSTRUCT: return emit(p, SpvOpCompositeConstruct, type, k->lanes, p->width, 0);
    case SHUFFLE:
        for (uint32_t i = 0; i < p->width; i++) {
            const assay_inst *extract = assay_def(m, k->lanes[i]);
            words[2 + i] = assay_word(extract, 1);
            if (assay_word(extract, 0) != words[0])
                words[2 + i] += assay_shape_of(m, words[0]).lanes;
        }
        return emit(p, SpvOpVectorShuffle, type, words, 2 + p->width, 0);
    default: break;
    }
    bool swaps = k->operands[0]->method == SCALAR;
    for (uint32_t i = 0; i < k->arity; i++)
        words[i ^ swaps] =
            i && k->operands[i] == k->operands[i - 1] ? words[i - 1] : build(p, k->operands[i]);
    return emit(p, k->code, type, words, k->arity, k->traits);
}

/* ---- Vectors built from lanes ---- */

static bool pack_run(packer *p, uint32_t first, uint32_t width) {
    assay_module *m = p->s->m;
    assay_inst *construct = p->root;
    uint32_t words[MAX_WIDTH], count = construct->count;
    for (uint32_t i = 0; i < count; i++) words[i] = assay_word(construct, i);
    p->count = 0;
    p->width = width;
    const pack *k = plan_pack(p, words + first, 0);
    if (!k || k->method != OPERATION || k->cost - (width == count) >= 0 ||
        !assay_allow(m, "pack_lanes"))
        return false;
    words[first] = build(p, k);
    memmove(words + first + 1, words + first + width, (count - first - width) * sizeof *words);
    if (width == count)
        assay_replace_value(p->s, construct, words[0]);
    else
        assay_rewrite_value(p->s, construct, SpvOpCompositeConstruct, words, count - width + 1);
    return true;
}

static void pack_construct(packer *p) {
    const assay_module *m = p->s->m;
    const assay_inst *construct = p->root;
    uint32_t lanes = assay_lane_count(m, assay_type(construct));
    if (lanes == 1 || lanes > MAX_WIDTH ||
        (assay_traits(m, construct->id) & ASSAY_TRAIT_NON_UNIFORM))
        return;
    for (uint32_t first = 0; !assay_is_dead(construct) && first + 1 < construct->count; first++) {
        uint32_t code = assay_operation(assay_operand_def(m, construct, first)), width = 1;
        if (!assay_find_operation(code)) continue;
        while (first + width < construct->count &&
               assay_operation(assay_operand_def(m, construct, first + width)) == code)
            width++;
        while (width > 1 && !pack_run(p, first, width)) width--;
    }
}

/* ---- Sums of products ---- */

typedef struct sum {
    assay_id factors[2][MAX_WIDTH];
    uint32_t count;
    unsigned traits;
} sum;

static bool may_regroup(packer *p, const assay_inst *inst) {
    return (inst == p->root ? !(assay_traits(p->s->m, inst->id) & ~ASSAY_TRAIT_RELAXED)
                            : is_private(p, inst)) &&
           !(REGROUPED & ~assay_float_permissions(&p->s->floats, inst));
}

static bool collect(packer *p, sum *terms, const assay_inst *inst, uint32_t product,
                    uint32_t depth) {
    const assay_module *m = p->s->m;
    if ((inst->opcode != SpvOpFAdd && inst->opcode != product) || depth == MAX_WIDTH ||
        terms->count == MAX_WIDTH || !may_regroup(p, inst))
        return false;
    terms->traits &= assay_traits(m, inst->id);
    if (inst->opcode == SpvOpFAdd)
        return collect(p, terms, assay_operand_def(m, inst, 0), product, depth + 1) &&
               collect(p, terms, assay_operand_def(m, inst, 1), product, depth + 1);
    for (uint32_t i = 0; i < 2; i++) terms->factors[i][terms->count] = assay_word(inst, i);
    if (product == SpvOpFMul) align(m, terms->factors[0], terms->factors[1], terms->count);
    terms->count++;
    return true;
}

static void pack_sum(packer *p) {
    assay_module *m = p->s->m;
    assay_id type = assay_type(p->root);
    bool is_vector = assay_lane_count(m, type) > 1;
    sum terms = {.traits = ASSAY_TRAIT_RELAXED};
    if (!collect(p, &terms, p->root, is_vector ? SpvOpVectorTimesScalar : SpvOpFMul, 0) ||
        assay_lane_count(m, type) > MAX_WIDTH || assay_has_capability(m, SpvCapabilityKernel))
        return;
    /* ESSL 1.00 has only square matrices. */
    if (is_vector && terms.count != assay_lane_count(m, type)) return;
    p->count = 0;
    p->width = terms.count;
    /* Fused, a scalar sum would take one instruction a term. */
    pack product = {.arity = 2 - is_vector, .cost = 1 - (int)terms.count};
    if (is_vector) product.cost += 2 - (int)terms.count;
    if (!plan_operands(p, &product, terms.factors + is_vector, 0) || product.cost >= 0 ||
        !assay_allow(m, is_vector ? "pack_matrix_product" : "pack_dot"))
        return;
    uint32_t words[2] = {0, build(p, product.operands[product.arity - 1])};
    if (is_vector)
        words[0] =
            emit(p, SpvOpCompositeConstruct,
                 assay_intern(m, SpvOpTypeMatrix, ASSAY_NO_ID, ASSAY_WORDS(type, terms.count)),
                 terms.factors[0], terms.count, 0);
    else
        words[0] =
            product.operands[0] == product.operands[1] ? words[1] : build(p, product.operands[0]);
    assay_use_permissions(&p->s->floats, REGROUPED);
    assay_recompute(p->s, p->root, is_vector ? SpvOpMatrixTimesVector : SpvOpDot, words, 2,
                    terms.traits);
}

static void vectorize(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    packer *p = ASSAY_RAW_ARRAY(run->scratch, packer, 1);
    p->s = &s;
    /* Backwards, so that the longest sum comes before its parts. */
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst_reverse (inst, block) {
            p->root = inst;
            if (inst->opcode == SpvOpCompositeConstruct)
                pack_construct(p);
            else if (inst->opcode == SpvOpFAdd)
                pack_sum(p);
        }
    }
}

const assay_pass assay_pass_vectorize_lanes = {
    .name = "vectorize-lanes",
    .summary = "Regroup scalar lanes into vector, dot and matrix operations where that is shorter",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = vectorize,
};
