/* Decorations that hold for one instruction or parameter, beside a twin for which they do not. */
#include "gen.h"

enum { SMALL = 1 << 12 };

static assay_id square_or_double(gen *g, const gen_bait *bait) {
    assay_id result = OP(g, bait->opcode, g->uint_type, bait->operands[0], bait->operands[0]);
    DECORATE(g, result, bait->operands[1]);
    return result;
}

static void wrap_promise(gen *g) {
    assay_id uint = g->uint_type;
    assay_id x =
        OP(g, SpvOpIMul, uint, gen_masked(g, gen_load_input(g, false), 3), gen_uint(g, 0x50000001));
    gen_bait bait = {square_or_double,
                     ONE_OF(g, SpvOpIAdd, SpvOpIMul),
                     {x, ONE_OF(g, SpvDecorationNoSignedWrap, SpvDecorationNoUnsignedWrap)},
                     .guard = OP(g, SpvOpULessThan, g->bool_type, x, gen_uint(g, SMALL))};
    if (gen_chance(g, 40)) {
        gen_tempt(g, &bait);
        return;
    }
    gen_if selection = gen_begin_if(g, bait.guard, true);
    gen_observe(g, square_or_double(g, &bait));
    gen_begin_else(g, &selection);
    gen_observe(g, OP(g, bait.opcode, uint, x, x));
    gen_end_if(g, &selection);
}

/* Fusing or regrouping changes this much, where the decoration does not forbid it. */
static assay_id rounding_error(gen *g, assay_id x, assay_id y, bool is_protected) {
    assay_id product = OP(g, SpvOpFMul, g->float_type, x, y);
    assay_id sum = OP(g, SpvOpFAdd, g->float_type, product, x);
    assay_id error = OP(g, SpvOpFSub, g->float_type, sum, product);
    assay_id steps[] = {product, sum, error};
    for (size_t i = 0; is_protected && i < ASSAY_COUNT(steps); i++)
        DECORATE(g, steps[i], SpvDecorationNoContraction);
    return error;
}

static assay_id relaxed_product(gen *g, assay_id x, assay_id y) {
    assay_id product = OP(g, SpvOpFMul, g->float_type, x, y);
    DECORATE(g, product, SpvDecorationRelaxedPrecision);
    return product;
}

static assay_id relaxed_through_parameter(gen *g, const assay_id *parameters) {
    DECORATE(g, parameters[0], SpvDecorationRelaxedPrecision);
    return relaxed_product(g, parameters[0], parameters[1]);
}

static void precision_promise(gen *g) {
    assay_id x = gen_bounded(g, gen_load_input(g, true), 16),
             y = gen_bounded(g, gen_load_input(g, true), 16);
    if (gen_chance(g, 50)) {
        if (gen_chance(g, 50)) gen_observe(g, rounding_error(g, x, y, false));
        gen_observe(g, rounding_error(g, x, y, true));
        return;
    }
    if (HAS(g, CALLS) && gen_chance(g, 60))
        gen_observe(g,
                    gen_call_helper(g, g->float_type, relaxed_through_parameter, GEN_WORDS(x, y)));
    else
        gen_observe(g, relaxed_product(g, x, y));
    gen_observe(g, OP(g, SpvOpFMul, g->float_type, x, y));
}

void gen_promise(gen *g) {
    if (HAS(g, FLOATS) && gen_chance(g, 60))
        precision_promise(g);
    else
        wrap_promise(g);
}
