/* Shapes of several instructions that optimizers like to rewrite, and that chance alone seldom
 * builds. Unlike rules.c, they do not depend on what our own optimizer knows. */
#include "gen.h"

static assay_id edge_constant(gen *g, assay_id type) {
    uint32_t width = gen_info(g, type)->width;
    return gen_int(g, type, gen_chance(g, 30) ? 1ull << (width - 1) : gen_edge_bits(g, width));
}

static assay_id perhaps_negated(gen *g, assay_id value) {
    return gen_chance(g, 50) ? OP(g, SpvOpSNegate, gen_type_of(g, value), value) : value;
}

/* Neither it nor its negation is 0 or -1. */
static assay_id safe_divisor(gen *g, assay_id type) {
    if (gen_chance(g, 40)) return gen_int(g, type, 2 + gen_below(g, 7));
    assay_id small =
        OP(g, SpvOpBitwiseAnd, type, gen_converted_input(g, type), gen_int(g, type, 7));
    return OP(g, SpvOpIAdd, type, small, gen_int(g, type, 2));
}

void gen_signed_quotient(gen *g) {
    assay_id type = gen_chance(g, 70) ? gen_int_type(g, 32, true) : gen_random_int_type(g);
    assay_id dividend = gen_chance(g, 40) ? edge_constant(g, type) : gen_converted_input(g, type);
    /* An edge value that the optimizer cannot see. */
    if (gen_chance(g, 40))
        dividend = OP(g, SpvOpSelect, type, gen_converted_input(g, g->bool_type),
                      edge_constant(g, type), dividend);
    dividend = perhaps_negated(g, dividend);
    assay_id divisor = perhaps_negated(g, safe_divisor(g, type));
    gen_observe(g, perhaps_negated(g, OP(g, SpvOpSDiv, type, dividend, divisor)));
}

/* Inserts of whole vectors and of their lanes, which partly overwrite each other. */
void gen_overlapping_inserts(gen *g) {
    assay_id uint = g->uint_type, pair = gen_vector_type(g, uint, 2);
    assay_id type = INTERN(g, SpvOpTypeStruct, 0, pair, pair), value = gen_constant(g, type);
    for (uint32_t n = 3 + gen_below(g, 3); n > 0; n--) {
        uint32_t member = gen_below(g, 2);
        value = gen_chance(g, 50)
                    ? OP(g, SpvOpCompositeInsert, type, gen_value(g, pair), value, member)
                    : OP(g, SpvOpCompositeInsert, type, gen_value(g, uint), value, member,
                         gen_below(g, 2));
    }
    if (g->minor_version >= 4)
        value = OP(g, SpvOpSelect, type, gen_converted_input(g, g->bool_type), value,
                   gen_constant(g, type));
    for (uint32_t i = 0; i < 4; i++)
        gen_observe(g, OP(g, SpvOpCompositeExtract, uint, value, i / 2, i % 2));
}

static assay_id scratch_word(gen *g, assay_id counter) {
    assay_id type = gen_pointer_type(g, g->io.buffer_class, g->uint_type);
    assay_id index = gen_chance(g, 75) ? counter : gen_uint(g, gen_below(g, GEN_SCRATCH));
    /* At most four trips, so that these stay in range. */
    assay_id int_type = gen_type_of(g, counter);
    if (index == counter && gen_chance(g, 15))
        index = OP(g, SpvOpIMul, int_type, counter, gen_int(g, int_type, 2));
    else if (index == counter && gen_chance(g, 60))
        index = OP(g, SpvOpIAdd, int_type, counter, gen_int(g, int_type, ONE_OF(g, 1, 1, 2, 4, 4)));
    return OP(g, SpvOpAccessChain, type, g->scratch, index);
}

static void begin_block(gen *g, assay_id label) {
    EMIT(g, code, SpvOpLabel, label);
    g->at.block = label;
}

static void go_on_in(gen *g, assay_id label) {
    EMIT(g, code, SpvOpBranch, label);
    begin_block(g, label);
}

/* The loop that a front end makes of `for (i = 0; i < trips; i++) a[x] = a[y] + i`, with up
 * to two such statements. */
static void copying_loop(gen *g, uint32_t trips) {
    assay_id uint = g->uint_type, before = g->at.block, header = gen_new_id(g),
             body = gen_new_id(g);
    assay_id latch = gen_new_id(g), merge = gen_new_id(g);
    go_on_in(g, header);
    assay_id type = gen_int_type(g, 32, true), zero = gen_int(g, type, 0);
    assay_id counter = OP(g, SpvOpPhi, type, zero, before, zero, latch);
    uint32_t back_edge = g->code.count - 2;
    EMIT(g, code, SpvOpLoopMerge, merge, latch, 0);
    go_on_in(g, gen_new_id(g));
    assay_id goes_on = OP(g, SpvOpSLessThan, g->bool_type, counter, gen_int(g, type, trips));
    EMIT(g, code, SpvOpBranchConditional, goes_on, body, merge);
    begin_block(g, body);
    for (uint32_t statements = ONE_OF(g, 1, 1, 1, 2); statements > 0; statements--) {
        assay_id word = OP(g, SpvOpLoad, uint, scratch_word(g, counter));
        word = OP(g, SpvOpIAdd, uint, word, counter);
        assay_id target = scratch_word(g, counter);
        EMIT(g, code, SpvOpStore, target, word);
    }
    go_on_in(g, latch);
    assay_id next = OP(g, SpvOpIAdd, type, counter, gen_int(g, type, 1));
    g->code.items[back_edge] = next;
    EMIT(g, code, SpvOpBranch, header);
    begin_block(g, merge);
}

/* Two loops with one range, of which the second may depend on all of the first. */
void gen_twin_loops(gen *g) {
    if (!g->scratch) return;
    uint32_t trips = 2 + gen_below(g, 3);
    copying_loop(g, trips);
    copying_loop(g, trips);
    gen_debug_scope(g);
}

void gen_dot_product(gen *g) {
    gen_core_capability(g, SpvCapabilityDotProduct, 6, "SPV_KHR_integer_dot_product");
    gen_capability(g, SpvCapabilityDotProductInput4x8BitPacked);
    assay_id uint = g->uint_type, a = gen_value(g, uint), b = gen_value(g, uint);
    uint32_t packed = SpvPackedVectorFormatPackedVectorFormat4x8Bit;
    if (gen_chance(g, 60))
        gen_offer(g, OP(g, ONE_OF(g, SpvOpSDot, SpvOpUDot, SpvOpSUDot), uint, a, b, packed));
    else
        gen_offer(g, OP(g, ONE_OF(g, SpvOpSDotAccSat, SpvOpUDotAccSat, SpvOpSUDotAccSat), uint, a,
                        b, gen_value(g, uint), packed));
}
