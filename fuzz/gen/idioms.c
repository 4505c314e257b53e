/* Shapes of several instructions that optimizers like to rewrite, and that chance alone seldom
 * builds. Unlike rules.c, they do not depend on what our own optimizer knows. */
#include "gen.h"

enum { NEST_LOCALS = 3, NEST_DEPTH = 2 };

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

static assay_id array_word(gen *g, assay_id array, assay_id counter, uint32_t percent_counted) {
    assay_id index = gen_chance(g, percent_counted)
                         ? counter
                         : gen_int(g, gen_type_of(g, counter), gen_below(g, 2));
    /* At most four trips, so that these stay in range. */
    assay_id int_type = gen_type_of(g, counter);
    if (index == counter && gen_chance(g, 15))
        index = OP(g, SpvOpIMul, int_type, counter, gen_int(g, int_type, 2));
    else if (index == counter && gen_chance(g, 60))
        index = OP(g, SpvOpIAdd, int_type, counter, gen_int(g, int_type, ONE_OF(g, 1, 1, 2, 4, 4)));
    return gen_element(g, array, index);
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
static void copying_loop(gen *g, assay_id array, uint32_t trips, uint32_t percent_counted) {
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
        assay_id word = OP(g, SpvOpLoad, uint, array_word(g, array, counter, percent_counted));
        word = OP(g, SpvOpIAdd, uint, word, counter);
        assay_id target = array_word(g, array, counter, percent_counted);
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
    assay_id array = g->scratch;
    if (!array || gen_chance(g, 60))
        array = gen_local(g, gen_array_type(g, g->uint_type, GEN_SCRATCH, 0));
    uint32_t trips = 2 + gen_below(g, 3), percent_counted = ONE_OF(g, 0, 75, 75);
    copying_loop(g, array, trips, percent_counted);
    copying_loop(g, array, trips, percent_counted);
    gen_observe(g, gen_member(g, array, gen_below(g, 2)));
    gen_debug_scope(g);
}

/* The first local is only read, so that copies of it make phis that turn out to be trivial. */
static void assign_local(gen *g, const assay_id *locals) {
    assay_id word = gen_load(g, locals[gen_below(g, NEST_LOCALS)]);
    if (gen_chance(g, 50))
        word =
            OP(g, SpvOpIAdd, g->uint_type, word,
               gen_chance(g, 50) ? gen_uint(g, 1) : gen_load(g, locals[gen_below(g, NEST_LOCALS)]));
    EMIT(g, code, SpvOpStore, locals[1 + gen_below(g, NEST_LOCALS - 1)], word);
}

/* if (a) { if (b) continue; break; } */
static void two_ways_out(gen *g, gen_loop *loop) {
    assay_id word = gen_uniform_word(g);
    gen_if outer = gen_begin_if(
        g, OP(g, SpvOpIEqual, g->bool_type, gen_masked(g, word, 3), gen_uint(g, 3)), false);
    gen_if inner =
        gen_begin_if(g, OP(g, SpvOpULessThan, g->bool_type, word, gen_uint(g, 4)), false);
    gen_jump(g, &loop->latch);
    gen_end_if(g, &inner);
    gen_jump(g, &loop->merge);
    gen_end_if(g, &outer);
}

static void nest(gen *g, const assay_id *locals, uint32_t depth) {
    gen_loop loop = gen_begin_loop(g);
    gen_count_to(g, &loop, gen_uint(g, 2));
    if (depth == 1 && HAS(g, JUMPS) && gen_chance(g, 75)) two_ways_out(g, &loop);
    assign_local(g, locals);
    if (depth < NEST_DEPTH) {
        nest(g, locals, depth + 1);
        assign_local(g, locals);
    }
    gen_end_loop(g, &loop);
}

/* A few locals that nested loops copy about, as a front end leaves them. */
void gen_locals_in_nest(gen *g) {
    assay_id locals[NEST_LOCALS];
    for (uint32_t i = 0; i < NEST_LOCALS; i++) {
        locals[i] = gen_variable(g, g->uint_type, ASSAY_NO_ID);
        EMIT(g, code, SpvOpStore, locals[i], i ? gen_uint(g, 0) : gen_uniform_word(g));
    }
    nest(g, locals, 1);
    for (uint32_t i = 1; i < NEST_LOCALS; i++) gen_observe(g, locals[i]);
}

/* A loop whose exit is a constant: it makes one trip, or would never end. */
static void constant_loop(gen *g, bool ends) {
    assay_id before = g->at.block, header = gen_new_id(g), latch = gen_new_id(g),
             merge = gen_new_id(g);
    go_on_in(g, header);
    if (HAS(g, PHIS)) {
        assay_id self = OP(g, SpvOpPhi, g->uint_type, gen_uint(g, 0), before, ASSAY_NO_ID, latch);
        g->code.items[g->code.count - 2] = self;
    }
    EMIT(g, code, SpvOpLoopMerge, merge, latch, 0);
    go_on_in(g, latch);
    EMIT(g, code, SpvOpBranchConditional, gen_int(g, g->bool_type, ends), merge, header);
    begin_block(g, merge);
}

/* The first is never entered, since no square is 2 modulo 4. */
void gen_idle_loops(gen *g) {
    assay_id x = gen_uniform_word(g), square = OP(g, SpvOpIMul, g->uint_type, x, x);
    gen_if selection = gen_begin_if(
        g, OP(g, SpvOpIEqual, g->bool_type, gen_masked(g, square, 3), gen_uint(g, 2)), true);
    constant_loop(g, gen_chance(g, 30));
    gen_begin_else(g, &selection);
    if (gen_chance(g, 60)) constant_loop(g, true);
    gen_end_if(g, &selection);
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
