/* An operation that may not be moved shows a faulty pass only where that pass would like to move
 * it. Each shape here invites one kind of motion, and holds any such operation. */
#include "gen.h"

assay_id gen_masked(gen *g, assay_id word, uint32_t mask) {
    return OP(g, SpvOpBitwiseAnd, g->uint_type, word, gen_uint(g, mask));
}

assay_id gen_uniform_word(gen *g) {
    uint32_t storage = gen_info(g, gen_type_of(g, g->io.inputs))->storage;
    return gen_load(g, OP(g, SpvOpAccessChain, gen_pointer_type(g, storage, g->uint_type),
                          g->io.inputs, gen_uint(g, 0), gen_uint(g, gen_below(g, 2)),
                          gen_uint(g, gen_below(g, 4))));
}

assay_id gen_divergent_condition(gen *g) {
    return OP(g, ONE_OF(g, SpvOpIEqual, SpvOpINotEqual), g->bool_type,
              gen_masked(g, g->invocation, 1), gen_uint(g, 0));
}

static assay_id condition_for(gen *g, const gen_bait *bait) {
    if (bait->guard || bait->divider) return bait->guard | bait->divider;
    return gen_chance(g, 75) ? gen_divergent_condition(g) : gen_value(g, g->bool_type);
}

void gen_use_in_branch(gen *g, assay_id value) {
    gen_if selection = gen_begin_if(g, gen_divergent_condition(g), false);
    gen_observe(g, value);
    gen_end_if(g, &selection);
}

/* Sinking: v = op; if (c) use(v) */
static void before_branch(gen *g, const gen_bait *bait) {
    assay_id value = bait->emit(g, bait);
    gen_if selection = gen_begin_if(g, condition_for(g, bait), false);
    gen_observe(g, value);
    gen_end_if(g, &selection);
}

/* Merging: use(op); if (c) use(op) */
static void again_in_branch(gen *g, const gen_bait *bait) {
    gen_observe(g, bait->emit(g, bait));
    gen_if selection = gen_begin_if(g, condition_for(g, bait), false);
    gen_observe(g, bait->emit(g, bait));
    gen_end_if(g, &selection);
}

static void guarded_use(gen *g, const gen_bait *bait) {
    gen_if selection = gen_begin_if(g, bait->guard, false);
    gen_observe(g, bait->emit(g, bait));
    gen_end_if(g, &selection);
}

/* Hoisting, or sinking into the join: if (c) use(op) else use(op) */
static void in_both_arms(gen *g, const gen_bait *bait) {
    gen_if selection =
        gen_begin_if(g, bait->guard ? gen_value(g, g->bool_type) : condition_for(g, bait), true);
    for (uint32_t arm = 0; arm < 2; arm++) {
        if (arm) gen_begin_else(g, &selection);
        if (bait->guard)
            guarded_use(g, bait);
        else
            gen_observe(g, bait->emit(g, bait));
    }
    gen_end_if(g, &selection);
}

/* Speculation: use(c ? op : 0) */
static void in_cheap_arm(gen *g, const gen_bait *bait) {
    assay_id condition = condition_for(g, bait);
    gen_cell result = gen_open_cell(g, gen_uint(g, 0));
    gen_if selection = gen_begin_if(g, condition, gen_chance(g, 30));
    assay_id value = bait->emit(g, bait);
    bool is_word = gen_type_of(g, value) == g->uint_type;
    gen_set_cell(g, result,
                 is_word ? value
                         : gen_convert(g, g->uint_type, gen_convert(g, g->bool_type, value)));
    if (selection.otherwise.label) gen_begin_else(g, &selection);
    gen_end_if(g, &selection);
    gen_observe(g, gen_close_cell(g, result));
}

/* Invariant motion: for (i < (c ? n : 0)) use(op) */
static void in_optional_loop(gen *g, const gen_bait *bait) {
    assay_id bound = gen_uint(g, ONE_OF(g, 2, 3));
    if (!bait->needs_company)
        bound = OP(g, SpvOpSelect, g->uint_type, condition_for(g, bait), bound, gen_uint(g, 0));
    gen_loop loop = gen_begin_loop(g);
    gen_count_to(g, &loop, bound);
    gen_observe(g, bait->emit(g, bait));
    gen_end_loop(g, &loop);
}

void gen_tempt(gen *g, const gen_bait *bait) {
    bool is_confined = bait->guard || bait->divider;
    if (HAS(g, LOOPS) && gen_chance(g, 25))
        in_optional_loop(g, bait);
    else if (bait->needs_company || (!is_confined && gen_chance(g, 35)))
        before_branch(g, bait);
    else if (!is_confined && gen_chance(g, 40))
        again_in_branch(g, bait);
    else if (gen_chance(g, 50))
        in_both_arms(g, bait);
    else
        in_cheap_arm(g, bait);
}
