/* The values on offer at a point, and the ways in which results reach the outputs. */
#include "gen.h"

enum { SEARCH_LIMIT = 160, MAX_EXPRESSION_DEPTH = 3 };

assay_id gen_offer(gen *g, assay_id value) {
    gen_id *info = gen_info(g, value);
    /* Constants are shared, and a value has one place in the tree. */
    if (!value || info->depth || assay_op_is(info->opcode, ASSAY_OP_CONSTANT)) return value;
    info->older = g->at.newest;
    info->depth = g->at.newest->depth + 1;
    g->at.newest = info;
    gen_annotate(g, value);
    return value;
}

assay_id gen_find(gen *g, gen_filter *filter, uint32_t argument) {
    gen_id *found = NULL;
    uint32_t skip = ONE_OF(g, 0, 0, 0, 1, 1, 2, 3, 6), steps = 0;
    for (gen_id *value = g->at.newest; value->id; value = value->older) {
        /* In a long function, leave out the middle. */
        if (++steps == SEARCH_LIMIT && value->depth > g->newest_global->depth) {
            value = g->newest_global;
            if (!value->id) break;
        }
        if (!filter(g, value, argument)) continue;
        found = value;
        if (skip-- == 0 || (!value->used && skip < 2)) break;
    }
    if (!found) return ASSAY_NO_ID;
    found->used = true;
    return found->id;
}

static bool has_type(const gen *g, const gen_id *value, uint32_t type) {
    (void)g;
    return value->type == type;
}

assay_id gen_find_of_type(gen *g, assay_id type) { return gen_find(g, has_type, type); }

assay_id gen_value(gen *g, assay_id type) {
    if (gen_kind(g, type) == SpvOpTypePointer) return gen_scratch_pointer(g);
    if (gen_chance(g, type == g->bool_type && g->constant_percent < 100 ? 5 : g->constant_percent))
        return gen_constant(g, type);
    if (gen_chance(g, 20)) {
        uint32_t i = gen_below(g, g->register_count);
        if (i > 0 && g->register_types[i] == type && g->at.registers[i]) return g->at.registers[i];
    }
    bool may_nest = g->expression_depth < MAX_EXPRESSION_DEPTH && g->budget > 0;
    bool wants_new = may_nest && gen_chance(g, type == g->bool_type ? 55 : 22);
    assay_id value = wants_new ? ASSAY_NO_ID : gen_find_of_type(g, type);
    if (value) return value;

    g->expression_depth++;
    if (wants_new || (may_nest && type == g->bool_type))
        value = gen_expression(g, type);
    else if (gen_info(g, type)->scalar)
        value = gen_converted_input(g, type);
    else
        value = may_nest ? gen_construct(g, type) : gen_constant(g, type);
    g->expression_depth--;
    gen_info(g, value)->used = true;
    return gen_offer(g, value);
}

assay_id gen_any_type(gen *g) {
    const gen_id *newest = g->at.newest;
    if (newest->id && gen_kind(g, newest->type) != SpvOpTypePointer && gen_chance(g, 45))
        return newest->type;
    if (gen_chance(g, 10)) return ONE_OF(g, g->bool_type, g->uint_type);
    return gen_one_of(g, g->palette.items, g->palette.count);
}

assay_id gen_index_below(gen *g, uint32_t limit) {
    assay_id type = gen_chance(g, 75) ? g->uint_type : gen_random_int_type(g);
    if (gen_chance(g, 60)) return gen_int(g, type, gen_below(g, limit));
    assay_id x = gen_value(g, type);
    if ((limit & (limit - 1)) == 0)
        return OP(g, SpvOpBitwiseAnd, type, x, gen_int(g, type, limit - 1));
    if (gen_chance(g, 30)) return GLSL(g, type, GLSLstd450UMin, x, gen_int(g, type, limit - 1));
    type = gen_int_type(g, gen_info(g, type)->width, false);
    return OP(g, SpvOpUMod, type, gen_convert(g, type, x), gen_int(g, type, limit));
}

/* ---- Outputs. Floats are kept apart from integers, so that rounding cannot spoil a checksum. ----
 */

static void output(gen *g, assay_id sink, uint32_t *next_slot, assay_id value, uint32_t add) {
    assay_id type = gen_type_of(g, value);
    bool is_vector = gen_lanes(g, type) == 4;
    if (is_vector) *next_slot = (*next_slot + 3) / 4 * 4;
    uint32_t slot = *next_slot % g->io.slots;
    bool is_fresh = *next_slot < g->io.slots;
    *next_slot += is_vector ? 4 : 1;

    assay_id pointer_type = gen_pointer_type(g, gen_info(g, gen_type_of(g, sink))->storage, type);
    assay_id row = gen_uint(g, slot / 4);
    assay_id place = is_vector
                         ? OP(g, SpvOpAccessChain, pointer_type, sink, row)
                         : OP(g, SpvOpAccessChain, pointer_type, sink, row, gen_uint(g, slot % 4));
    bool runs_once = g->nesting.trips == 1 && g->function == &assay_last(&g->functions);
    if (!is_fresh || (!runs_once && gen_chance(g, 70)))
        value = OP(g, add, type, OP(g, SpvOpLoad, type, place), value);
    EMIT(g, code, SpvOpStore, place, value);
}

void gen_output_int(gen *g, assay_id value) {
    output(g, g->int_sink, &g->io.next_int_slot, value, SpvOpIAdd);
}

static void observe_word(gen *g, assay_id word) {
    assay_id uint = g->uint_type, *checksum = &g->at.registers[0];
    if (!HAS(g, PHIS) || gen_chance(g, 25))
        gen_output_int(g, word);
    else if (gen_chance(g, 50))
        *checksum = OP(g, SpvOpISub, uint, word, *checksum);
    else
        *checksum =
            OP(g, SpvOpIAdd, uint, OP(g, SpvOpIMul, uint, *checksum, gen_uint(g, 31)), word);
}

void gen_observe(gen *g, assay_id value) {
    assay_id type = gen_type_of(g, value);
    const gen_id *info = gen_info(g, type);
    gen_info(g, value)->used = true;
    if (info->opcode == SpvOpTypePointer) {
        gen_observe(g, OP(g, SpvOpLoad, info->element, value));
    } else if (info->opcode == SpvOpTypeFloat ||
               (info->scalar == g->float_type && info->count == 4 && gen_chance(g, 60))) {
        if (info->width != 32) value = OP(g, SpvOpFConvert, g->float_type, value);
        output(g, g->float_sink, &g->io.next_float_slot, value, SpvOpFAdd);
    } else if (info->scalar == type) {
        observe_word(g, gen_convert(g, g->uint_type, value));
        if (info->width == 64) {
            assay_id high = OP(g, SpvOpShiftRightLogical, type, value, gen_uint(g, 32));
            observe_word(g, gen_convert(g, g->uint_type, high));
        }
    } else {
        /* Not every element, so that some are dead. */
        uint32_t first = gen_below(g, info->count);
        uint32_t count = info->scalar ? ONE_OF(g, 1, 2, 2, 4) : ONE_OF(g, 1, 1, 2);
        for (uint32_t n = 0; n < count && n < info->count; n++) {
            uint32_t i = (first + n) % info->count;
            gen_observe(g, OP(g, SpvOpCompositeExtract, gen_element_type(g, type, i), value, i));
        }
    }
}

void gen_observe_unused(gen *g, const gen_id *since) {
    for (gen_id *value = g->at.newest; value->depth > since->depth; value = value->older)
        if (!value->used && gen_kind(g, value->type) != SpvOpTypePointer && gen_chance(g, 90))
            gen_observe(g, value->id);
}
