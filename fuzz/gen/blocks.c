/* Blocks, the edges between them, and constructs whose bodies the caller writes. */
#include "gen.h"

enum { LOOP_PHI_WORDS = 7, ESTIMATED_TRIPS = 5 };

gen_join gen_new_join(gen *g) { return (gen_join){.label = gen_new_id(g)}; }

assay_id gen_edge_to(gen *g, gen_join *join) {
    if (!join->edges.count || assay_last(&join->edges).block != g->at.block)
        assay_push(g->arena, &join->edges, g->at);
    return join->label;
}

void gen_jump(gen *g, gen_join *join) {
    if (!g->at.block) return;
    EMIT(g, code, SpvOpBranch, gen_edge_to(g, join));
    g->at.block = ASSAY_NO_ID;
}

void gen_branch(gen *g, assay_id condition, gen_join *if_true, gen_join *if_false) {
    EMIT(g, code, SpvOpBranchConditional, condition, gen_edge_to(g, if_true),
         gen_edge_to(g, if_false));
    g->at.block = ASSAY_NO_ID;
}

static gen_id *common_ancestor(gen_id *a, gen_id *b) {
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->older;
        else
            b = b->older;
    }
    return a;
}

bool gen_enter(gen *g, const gen_join *join) {
    EMIT(g, code, SpvOpLabel, join->label);
    if (!join->edges.count) return false;
    g->at = join->edges.items[0];
    g->at.block = join->label;
    assay_foreach (const gen_state, edge, &join->edges)
        g->at.newest = common_ancestor(g->at.newest, edge->newest);
    for (uint32_t i = 0; i < g->register_count; i++) {
        bool differs = HAS(g, PHIS) && gen_chance(g, 3);
        assay_foreach (const gen_state, edge, &join->edges)
            differs |= edge->registers[i] != g->at.registers[i];
        if (!differs) continue;
        uint32_t start = g->code.count;
        g->at.registers[i] = OP(g, SpvOpPhi, g->register_types[i]);
        assay_foreach (const gen_state, edge, &join->edges) {
            gen_extend(g, &g->code, start, edge->registers[i]);
            gen_extend(g, &g->code, start, edge->block);
        }
    }
    gen_debug_scope(g);
    return true;
}

void gen_enter_merge(gen *g, const gen_join *join) {
    if (!gen_enter(g, join)) EMIT(g, code, SpvOpUnreachable);
}

gen_cell gen_open_cell(gen *g, assay_id value) {
    assay_id type = gen_type_of(g, value);
    gen_cell cell = {.index = g->register_count};
    if (HAS(g, PHIS) && g->register_count < GEN_MAX_REGISTERS)
        g->register_types[g->register_count++] = type;
    else
        cell.variable = gen_variable(g, type, ASSAY_NO_ID);
    if (cell.variable && gen_info(g, type)->storage == SpvStorageClassPhysicalStorageBuffer)
        DECORATE(g, cell.variable, SpvDecorationAliasedPointer);
    gen_set_cell(g, cell, value);
    return cell;
}

void gen_set_cell(gen *g, gen_cell cell, assay_id value) {
    if (cell.variable)
        EMIT(g, code, SpvOpStore, cell.variable, value);
    else
        g->at.registers[cell.index] = value;
}

assay_id gen_read_cell(gen *g, gen_cell cell) {
    return cell.variable ? gen_load(g, cell.variable) : g->at.registers[cell.index];
}

assay_id gen_close_cell(gen *g, gen_cell cell) {
    g->register_count = cell.index;
    return gen_read_cell(g, cell);
}

gen_if gen_begin_if(gen *g, assay_id condition, bool has_else) {
    gen_join then = gen_new_join(g);
    gen_if selection = {.merge = gen_new_join(g), .was_uniform = g->uniform};
    if (has_else) selection.otherwise = gen_new_join(g);
    EMIT(g, code, SpvOpSelectionMerge, selection.merge.label, 0);
    gen_branch(g, condition, &then, has_else ? &selection.otherwise : &selection.merge);
    gen_enter(g, &then);
    g->uniform = false;
    return selection;
}

void gen_begin_else(gen *g, gen_if *selection) {
    gen_jump(g, &selection->merge);
    gen_enter(g, &selection->otherwise);
}

void gen_end_if(gen *g, gen_if *selection) {
    gen_jump(g, &selection->merge);
    gen_enter(g, &selection->merge);
    g->uniform = selection->was_uniform;
}

gen_loop gen_begin_loop(gen *g) {
    gen_loop loop = {.outer = g->nesting, .was_uniform = g->uniform};
    loop.counter = gen_open_cell(g, gen_uint(g, 0));
    loop.header = gen_new_join(g);
    loop.latch = gen_new_join(g);
    loop.merge = gen_new_join(g);
    gen_state before = g->at;
    gen_jump(g, &loop.header);
    EMIT(g, code, SpvOpLabel, loop.header.label);
    g->at.block = loop.header.label;
    loop.phis = g->code.count;
    for (uint32_t i = 0; HAS(g, PHIS) && i < g->register_count; i++)
        g->at.registers[i] = OP(g, SpvOpPhi, g->register_types[i], before.registers[i],
                                before.block, before.registers[i], loop.latch.label);
    gen_debug_scope(g);
    EMIT(g, code, SpvOpLoopMerge, loop.merge.label, loop.latch.label,
         ONE_OF(g, 0, 0, SpvLoopControlUnrollMask, SpvLoopControlDontUnrollMask));
    gen_join first = gen_new_join(g);
    gen_jump(g, &first);
    gen_enter(g, &first);
    g->nesting.trips *= ESTIMATED_TRIPS;
    g->uniform = false;
    return loop;
}

void gen_leave_unless(gen *g, assay_id condition, gen_join *target) {
    gen_join rest = gen_new_join(g);
    gen_branch(g, condition, &rest, target);
    gen_enter(g, &rest);
}

assay_id gen_count_to(gen *g, gen_loop *loop, assay_id bound) {
    assay_id counter = gen_read_cell(g, loop->counter);
    gen_leave_unless(g, OP(g, SpvOpULessThan, g->bool_type, counter, bound), &loop->merge);
    return counter;
}

void gen_end_loop(gen *g, gen_loop *loop) {
    gen_jump(g, &loop->latch);
    gen_enter(g, &loop->latch);
    gen_set_cell(g, loop->counter,
                 OP(g, SpvOpIAdd, g->uint_type, gen_read_cell(g, loop->counter), gen_uint(g, 1)));
    for (uint32_t i = 0; HAS(g, PHIS) && i < g->register_count; i++)
        g->code.items[loop->phis + (i + 1) * LOOP_PHI_WORDS - 2] = g->at.registers[i];
    gen_jump(g, &loop->header);
    g->register_count = loop->counter.index;
    gen_enter(g, &loop->merge);
    g->nesting = loop->outer;
    g->uniform = loop->was_uniform;
}

assay_id gen_call_helper(gen *g, assay_id type, gen_helper_body *body, const assay_id *arguments,
                         size_t count) {
    uint32_t signature[3 + GEN_MAX_PARAMETERS] = {SpvOpTypeFunction, 0, type};
    uint32_t call[3 + GEN_MAX_PARAMETERS] = {SpvOpFunctionCall, type};
    for (size_t i = 0; i < count; i++) {
        signature[3 + i] = gen_type_of(g, arguments[i]);
        call[3 + i] = arguments[i];
    }
    assay_words caller = g->code;
    g->code = g->helpers_code;
    call[2] = OP(g, SpvOpFunction, type, 0, gen_intern(g, signature, 3 + count));
    assay_id parameters[GEN_MAX_PARAMETERS] = {0};
    for (size_t i = 0; i < count; i++)
        parameters[i] = OP(g, SpvOpFunctionParameter, signature[3 + i]);
    OP(g, SpvOpLabel, 0);
    assay_id result = body(g, parameters);
    if (result)
        EMIT(g, code, SpvOpReturnValue, result);
    else
        EMIT(g, code, SpvOpReturn);
    EMIT(g, code, SpvOpFunctionEnd);
    g->helpers_code = g->code;
    g->code = caller;
    return gen_define(g, &g->code, call, 3 + count);
}
