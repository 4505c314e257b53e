/* Blocks, branches, joins and calls. */
#include "executor.h"

static const cells **copy_groups(executor *x, const cells **groups) {
    term_spend(x->g, 1 + x->group_count / 32);
    return assay_copy(x->arena, (const void *)groups, x->group_count * sizeof *groups);
}

arrival *prove_copy_arrival(executor *x, const arrival *a) {
    arrival *copy = assay_copy(x->arena, a, sizeof *a);
    copy->groups = copy_groups(x, a->groups);
    if (a->phi_count) copy->phis = assay_copy(x->arena, a->phis, a->phi_count * sizeof *a->phis);
    return copy;
}

static const cells *choose_cells(executor *x, term condition, const cells *a, const cells *b) {
    if (a == b || !a || !b) return a == b ? a : NULL;
    cells *joined = prove_new_cells(x, a->count);
    for (uint32_t i = 0; i < a->count; i++)
        joined->parts[i] = prove_choose(x->g, condition, a->parts[i], b->parts[i]);
    return joined;
}

arrival *prove_join(executor *x, arrival *a, arrival *b) {
    if (!a || !b) return a ? a : b;
    arrival *joined = prove_copy_arrival(x, a);
    joined->path = term_either(x->g, a->path, b->path);
    term first = term_given(x->g, a->path, joined->path);
    for (uint32_t i = 0; i < x->group_count; i++)
        joined->groups[i] = choose_cells(x, first, a->groups[i], b->groups[i]);
    for (uint32_t i = 0; i < ASSAY_MIN(a->phi_count, b->phi_count); i++)
        joined->phis[i] = prove_choose_value(x, first, a->phis[i], b->phis[i]);
    return joined;
}

static arrival *leave(executor *x, term path, uint32_t phi_count) {
    arrival *a = ASSAY_NEW(x->arena, arrival);
    *a = (arrival){path, x->groups, ASSAY_RAW_ARRAY(x->arena, value, phi_count), phi_count};
    return a;
}

static value phi_input(executor *x, uint32_t index, assay_id from) {
    const assay_raw_inst *phi = &x->binary->insts[index];
    const uint32_t *words = assay_raw_operands(x->binary, phi);
    term_spend(x->g, 1 + phi->count / 16);
    for (uint32_t i = 0; i + 1 < phi->count; i += 2) {
        if (words[i + 1] != from) continue;
        const value *v = prove_value(x, words[i]);
        prove_require(x, v->type->description == prove_type(x, phi->type)->description);
        return *v;
    }
    prove_unsupported(x);
}

static void branch(executor *x, assay_id label, term path, bool is_only_way) {
    frame *f = x->frame;
    uint32_t position = x->ids[label].place - 1;
    if (path == TERM_FALSE) return;
    const block *target = &f->function->blocks.items[position];
    arrival *a = leave(x, path, target->phis.count);
    if (!is_only_way) a->groups = copy_groups(x, x->groups);
    for (uint32_t i = 0; i < a->phi_count; i++)
        a->phis[i] =
            phi_input(x, target->phis.items[i], f->function->blocks.items[f->position].label);
    bool goes_back = position <= f->position;
    if (goes_back && position + 1 != f->header)
        term_give_up(x->g, "its control flow is not structured");
    arrival **slot = goes_back ? &f->back : &f->arrivals[position];
    *slot = prove_join(x, *slot, a);
}

static void branch_on_condition(executor *x) {
    scalar condition = *prove_parts(x, 0, 1, WIDTH_BOOL);
    prove_fault(x, condition.undefined);
    term taken = term_both(x->g, x->path, condition.bits);
    term other = term_unless(x->g, x->path, condition.bits);
    x->frame->was_counted |= condition.bits <= TERM_TRUE;
    branch(x, x->operands[1], taken, other == TERM_FALSE);
    branch(x, x->operands[2], other, true);
}

static void branch_on_cases(executor *x) {
    graph *g = x->g;
    scalar selector = prove_integer(x, 0);
    unsigned width = term_width(g, selector.bits);
    uint32_t words = width > 32 ? 2 : 1;
    term rest = x->path;
    prove_fault(x, selector.undefined);
    for (uint32_t i = 2; i + words < x->count; i += words + 1) {
        uint64_t bits = assay_pair(words > 1 ? x->operands[i + 1] : 0, x->operands[i]);
        term matches = term_binary(g, TERM_EQUAL, selector.bits, term_constant(g, width, bits));
        branch(x, x->operands[i + words], term_both(g, rest, matches), false);
        rest = term_unless(g, rest, matches);
    }
    branch(x, x->operands[1], rest, true);
}

static void terminate(executor *x) {
    arrival **returned = &x->frame->arrivals[x->frame->function->blocks.count], *a;
    switch (x->opcode) {
    case SpvOpBranch: branch(x, x->operands[0], x->path, true); break;
    case SpvOpBranchConditional: branch_on_condition(x); break;
    case SpvOpSwitch: branch_on_cases(x); break;
    case SpvOpUnreachable: prove_fault(x, TERM_TRUE); break;
    case SpvOpReturn:
    case SpvOpReturnValue:
        a = leave(x, x->path, x->opcode == SpvOpReturnValue);
        if (a->phi_count) a->phis[0] = *prove_operand(x, 0);
        *returned = prove_join(x, *returned, a);
        break;
    default:
        prove_opaque_instruction(x);
        a = leave(x, x->path, 0);
        memset((void *)(a->groups + CELLS_EPOCH), 0,
               (x->group_count - CELLS_EPOCH) * sizeof *a->groups);
        x->discarded = prove_join(x, x->discarded, a);
    }
}

static void call(executor *x) {
    const assay_raw_inst *inst = x->inst;
    const type *result_type = x->type;
    function *callee = prove_function(x, prove_literal(x, 0));
    value *arguments = ASSAY_RAW_ARRAY(x->arena, value, x->count);
    for (uint32_t i = 1; i < x->count; i++) arguments[i - 1] = *prove_operand(x, i);
    value result = prove_call(x, callee, arguments, x->count - 1);
    if (x->path == TERM_FALSE || result_type->opcode == SpvOpTypeVoid) return;
    prove_require(x, result.type && result.type->description == result_type->description);
    prove_define_value(x, inst->id, result);
}

static bool extended_instruction(executor *x) {
    assay_kind set = assay_raw_set(x->binary, x->operands[0]);
    if (assay_set_is_non_semantic(set)) {
        const uint32_t *name =
            assay_raw_operands(x->binary, assay_raw_def(x->binary, x->operands[0]));
        return strcmp(assay_string_decode(x->arena, name), "NonSemantic.DebugPrintf") != 0;
    }
    if (set != ASSAY_KIND_SetGlsl) return false;
    uint32_t number = x->operands[1];
    x->operands += 2;
    x->count -= 2;
    bool is_modelled = prove_float_function(x, number) || prove_integer_function(x, number);
    x->operands -= 2;
    x->count += 2;
    return is_modelled;
}

static void execute(executor *x) {
    switch (x->opcode) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpPhi:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge: return;
    case SpvOpFunctionCall: call(x); return;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        if (extended_instruction(x)) return;
        break;
    default:
        if (prove_memory_instruction(x) || prove_composite_instruction(x) ||
            prove_float_instruction(x) || prove_integer_instruction(x))
            return;
    }
    prove_opaque_instruction(x);
}

void prove_run_block(executor *x, uint32_t position, arrival *from) {
    const block *b = &x->frame->function->blocks.items[position];
    x->frame->position = position;
    x->path = from->path;
    x->groups = from->groups;
    prove_require(x, from->phi_count == b->phis.count);
    for (uint32_t i = 0; i < from->phi_count; i++)
        prove_define_value(x, x->binary->insts[b->phis.items[i]].id, from->phis[i]);
    for (uint32_t i = b->first; i <= b->last && x->path != TERM_FALSE; i++) {
        prove_begin_instruction(x, i);
        i < b->last ? execute(x) : terminate(x);
    }
}

void prove_run_blocks(executor *x, uint32_t first, uint32_t end) {
    frame *f = x->frame;
    term_descend(x->g);
    for (uint32_t position = first; position < end; position++) {
        arrival *from = f->arrivals[position];
        uint32_t loop_end = f->function->blocks.items[position].loop_end;
        if (!from) continue;
        f->arrivals[position] = NULL;
        if (!loop_end) {
            prove_run_block(x, position, from);
            continue;
        }
        if (loop_end > end) term_give_up(x->g, "its control flow is not structured");
        prove_run_loop(x, position, from);
        position = loop_end - 1;
    }
    term_ascend(x->g);
}

static void pass_arguments(executor *x, const function *f, const value *arguments, uint32_t count) {
    uint32_t passed = 0;
    for (const assay_raw_inst *inst = &x->binary->insts[f->first + 1]; inst->opcode != SpvOpLabel;
         inst++) {
        if (inst->opcode != SpvOpFunctionParameter) continue;
        prove_require(x, passed < count && arguments[passed].type->description ==
                                               prove_type(x, inst->type)->description);
        prove_define_value(x, inst->id, arguments[passed++]);
    }
}

value prove_call(executor *x, function *f, const value *arguments, uint32_t count) {
    frame *caller = x->frame,
          callee = {f, ASSAY_NEW_ARRAY(x->arena, arrival *, f->blocks.count + 1)};
    prove_require(x, !f->is_running);
    term_spend(x->g, 1 + f->blocks.count / 8);
    f->is_running = true;
    pass_arguments(x, f, arguments, count);
    callee.arrivals[0] = leave(x, x->path, 0);
    x->frame = &callee;
    prove_run_blocks(x, 0, f->blocks.count);
    x->frame = caller;
    f->is_running = false;
    const arrival *returned = callee.arrivals[f->blocks.count];
    x->path = returned ? returned->path : TERM_FALSE;
    if (!returned) return (value){0};
    x->groups = returned->groups;
    assay_foreach (uint32_t, group, &f->variables) x->groups[*group] = NULL;
    if (!returned->phi_count) return (value){0};
    value result = returned->phis[0];
    if (x->ids[x->binary->insts[f->first].id].marks & MARK_RELAXED && result.parts &&
        !result.pointer) {
        scalar *parts = prove_new_parts(x, result.type);
        for (uint32_t i = 0; i < result.type->parts; i++)
            parts[i] = prove_imprecise(x, result.parts[i]);
        result.parts = parts;
    }
    return result;
}
