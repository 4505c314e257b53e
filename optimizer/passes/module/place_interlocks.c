/* An HLSL compiler brackets each ordered access, but an invocation must begin and end its interlock
 * exactly once:
 *     begin; A; end; if (c) { begin; B; end; }   =>   begin; A; if (c) B; end;
 * The one section runs between two places outside all constructs. A way out of the shader before
 * the second gets what it still lacks. */
#include "declarations.h"

/* The states in which a place may be reached, as a set. */
enum { BEFORE = 1, INSIDE = 2, AFTER = 4, BROKEN = 8 };

/* A function's scratch says whether it, or a callee, has a begin or an end. */
static bool touches_interlock(const assay_module *m, const assay_inst *inst) {
    return assay_is(inst, ASSAY_OP_INTERLOCK) ||
           (inst->opcode == SpvOpFunctionCall && assay_func_of(m, assay_word(inst, 0))->scratch);
}

static bool is_exit(const assay_block *block) {
    return assay_is(assay_terminator(block), ASSAY_OP_RETURNS | ASSAY_OP_ABORTS);
}

static unsigned state_after(const assay_module *m, const assay_inst *inst, unsigned state) {
    if (!touches_interlock(m, inst)) return state;
    if (inst->opcode == SpvOpBeginInvocationInterlockEXT && state == BEFORE) return INSIDE;
    return inst->opcode == SpvOpEndInvocationInterlockEXT && state == INSIDE ? AFTER : BROKEN;
}

static bool is_well_placed(const assay_module *m, const assay_func *f) {
    assay_foreach_reachable_block (block, f) block->scratch = block == f->entry ? BEFORE : 0;
    assay_foreach_reachable_block (block, f) {
        unsigned state = block->scratch;
        assay_foreach_inst (inst, block) state = state_after(m, inst, state);
        if ((state & BROKEN) || (is_exit(block) && state != AFTER)) return false;
        assay_foreach_successor (target, block) {
            assay_block *next = assay_block_of(m, target->word);
            if (next->order <= block->order && state != next->scratch) return false;
            next->scratch |= state;
        }
    }
    return true;
}

static bool runs_once(const assay_block *block) {
    return !block->header && !assay_is_loop_header(block);
}

/* These give an instruction that every way passes once, before or after all runs of `inst`. */
static assay_inst *place_before(assay_inst *inst) {
    const assay_block *block = inst->block;
    if (runs_once(block)) return inst;
    while (!runs_once(block)) block = block->header ? block->header : block->idom;
    return assay_terminator(block);
}

static assay_inst *place_after(const assay_inst *inst) {
    const assay_block *block = inst->block;
    if (runs_once(block)) return inst->next;
    while (block->header) block = block->header;
    do block = assay_merge_block(block);
    while (assay_is_loop_header(block));
    return assay_first_ordinary(block);
}

static void emit(assay_module *m, assay_inst *before, uint32_t opcode) {
    assay_emit(m, before, opcode, ASSAY_NO_ID, NULL, 0);
}

static void place_section(assay_module *m, const assay_func *f, const assay_insts *touching) {
    assay_inst *begin = place_before(touching->items[0]), *end = place_after(assay_last(touching));
    emit(m, begin, SpvOpBeginInvocationInterlockEXT);
    if (end->block->reachable) emit(m, end, SpvOpEndInvocationInterlockEXT);
    assay_foreach_reachable_block (block, f) {
        if (block->order >= end->block->order || !is_exit(block)) continue;
        if (block->order < begin->block->order)
            emit(m, assay_terminator(block), SpvOpBeginInvocationInterlockEXT);
        emit(m, assay_terminator(block), SpvOpEndInvocationInterlockEXT);
    }
}

static bool is_called(const assay_module *m, const assay_func *f) {
    assay_foreach_use (use, m, f->id)
        if (use->user->block) return true;
    return false;
}

static void place_interlocks(assay_run *run) {
    assay_module *m = run->module;
    assay_foreach_func (f, m) f->scratch = false;
    assay_funcs order = assay_callees_first(run->scratch, m, NULL);
    assay_insts old = {0};
    assay_foreach (assay_func *, at, &order) {
        assay_func *f = *at;
        assay_insts touching = {0};
        assay_foreach_reachable_block (block, f)
            assay_foreach_inst (inst, block)
                if (touches_interlock(m, inst)) assay_push(run->scratch, &touching, inst);
        f->scratch = touching.count != 0;
        /* A library's callers are not here to take the section over. */
        if (!touching.count || (assay_traits(m, f->id) & ASSAY_TRAIT_LINKAGE) ||
            (!is_called(m, f) && is_well_placed(m, f)))
            continue;
        if (!is_called(m, f)) place_section(m, f, &touching);
        assay_foreach (assay_inst *, inst, &touching)
            if (assay_is(*inst, ASSAY_OP_INTERLOCK)) assay_push(run->scratch, &old, *inst);
    }
    while (old.count) assay_kill(m, assay_pop(&old));
}

const assay_pass assay_pass_place_interlocks = {
    .name = "place-interlocks",
    .summary = "Leave one begin and one end of the interlock on every path",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = place_interlocks,
};
