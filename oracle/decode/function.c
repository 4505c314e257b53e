/* Functions and control flow.
 *
 * Blocks are laid out so that a construct's body comes before its continue target, and that before
 * its merge block. The machine always runs the earliest block that has lanes waiting, which makes
 * them reconverge as early as the structure allows.
 *
 * A phi has shadow cells. Each predecessor fills them before it branches, whichever way it goes,
 * and the phi copies them, so the phis of a block read their operands all at once. */
#include "decoder.h"

typedef struct block {
    uint32_t first, last; /* the label and the terminator */
    uint32_t start, first_edge, edge_count, structural_edges, next_edge;
    uint32_t incoming; /* 1 + the last of its phi_moves */
    bool seen, reachable;
} block;

typedef struct phi_move {
    uint32_t shadow, cells, earlier;
    assay_id value;
} phi_move;

typedef struct body {
    ASSAY_VEC(block) blocks;
    ASSAY_VEC(phi_move) moves;
    assay_words edges, order;
    uint32_t result;
} body;

interp_function *interp_need_function(decoder *d, assay_id id) {
    interp_id *info = interp_info(d, id);
    const assay_raw_inst *def = assay_raw_def(d->binary, id);
    const assay_raw_inst *end = d->binary->insts + d->binary->inst_count, *next = def;
    interp_require(d, def->opcode == SpvOpFunction);
    if (!info->link) {
        while (next < end && next->opcode != SpvOpLabel && next->opcode != SpvOpFunctionEnd) next++;
        uint32_t result = interp_allocate_common(d, interp_type_of(d, def->type)->cells);
        assay_push(d->scratch, &d->functions,
                   (interp_function){def - d->binary->insts, 0, result,
                                     next < end && next->opcode == SpvOpLabel});
        info->link = d->functions.count;
    }
    return &d->functions.items[info->link - 1];
}

void interp_call(decoder *d, assay_id function, const interp_value *arguments, uint32_t count,
                 interp_value result) {
    interp_function callee = *interp_need_function(d, function);
    const assay_raw_inst *inst = &d->binary->insts[callee.inst];
    interp_require(d,
                   callee.has_body && interp_type_of(d, inst->type)->cells == result.type->cells);
    uint32_t next = 0;
    for (inst++; inst->opcode != SpvOpLabel; inst++) {
        if (inst->opcode != SpvOpFunctionParameter) continue;
        interp_value parameter = interp_value_of(d, inst->id);
        interp_require(d, next < count && arguments[next].type->cells >= parameter.type->cells);
        interp_move(d, parameter.cell, arguments[next++].cell, parameter.type->cells);
    }
    interp_emit(d, OP_CALL, d->program->labels.count - 1, 1)->b = d->ids[function].link - 1;
    interp_move(d, result.cell, callee.result, result.type->cells);
}

void interp_decode_call(decoder *d) {
    const interp_function *callee = interp_need_function(d, interp_word(d, 0));
    interp_require(d, d->binary->insts[callee->inst].type == d->inst->type);
    if (!callee->has_body) {
        interp_decode_import_call(d);
        return;
    }
    interp_value *arguments = ASSAY_RAW_ARRAY(d->scratch, interp_value, d->count);
    for (uint32_t i = 1; i < d->count; i++) arguments[i - 1] = interp_operand(d, i);
    interp_call(d, d->operands[0], arguments, d->count - 1,
                (interp_value){interp_result(d), d->type});
}

uint32_t interp_begin_skip(decoder *d, uint32_t condition) {
    interp_emit(d, OP_SKIP, 0, 0)->a = condition;
    return d->out->count - 1;
}

/* The others step on to where those wait. */
void interp_end_skip(decoder *d, uint32_t begun) {
    interp_emit(d, OP_SKIP, 0, 1)->a = CELL_ONE;
    d->out->items[begun].n = d->out->count - begun;
}

static uint32_t block_of(decoder *d, const body *f, assay_id label) {
    uint32_t index = interp_info(d, label)->link - 1;
    if (index >= f->blocks.count || d->binary->insts[f->blocks.items[index].first].id != label)
        interp_malformed(d, "it names no block of its function");
    return index;
}

static void find_blocks(decoder *d, body *f, uint32_t function) {
    bool open = false;
    for (uint32_t i = function + 1; i < d->binary->inst_count; i++) {
        const assay_raw_inst *inst = d->inst = &d->binary->insts[i];
        if (inst->opcode == SpvOpFunctionEnd) break;
        if (inst->opcode == SpvOpLabel) {
            if (open) break;
            assay_push(d->scratch, &f->blocks, (block){.first = i});
            d->ids[inst->id].link = f->blocks.count;
            open = true;
        } else if (open && assay_opcode_is_terminator(inst->opcode)) {
            assay_last(&f->blocks).last = i;
            open = false;
        }
    }
    if (open) interp_malformed(d, "the block before it has no terminator");
}

static uint32_t case_words(decoder *d) {
    const assay_raw_inst *selector = assay_raw_def(d->binary, interp_word(d, 0));
    return interp_cells_of(interp_type_of(d, selector->type)->bits);
}

static void add_edge(decoder *d, body *f, uint32_t operand) {
    uint32_t target = block_of(d, f, interp_word(d, operand));
    assay_push(d->scratch, &f->edges, target);
}

/* What is visited first comes last in reverse post-order: so the merge block is. */
static void find_edges(decoder *d, body *f, block *b) {
    b->first_edge = f->edges.count;
    const assay_raw_inst *merge = &d->binary->insts[b->last - 1];
    while (merge->opcode == SpvOpLine || merge->opcode == SpvOpNoLine) merge--;
    if (merge->opcode == SpvOpSelectionMerge || merge->opcode == SpvOpLoopMerge) {
        interp_take(d, merge);
        add_edge(d, f, 0);
        if (merge->opcode == SpvOpLoopMerge) add_edge(d, f, 1);
    }
    b->structural_edges = f->edges.count - b->first_edge;
    interp_take(d, &d->binary->insts[b->last]);
    if (d->opcode == SpvOpBranch) add_edge(d, f, 0);
    if (d->opcode == SpvOpBranchConditional) add_edge(d, f, 2);
    if (d->opcode == SpvOpBranchConditional || d->opcode == SpvOpSwitch) add_edge(d, f, 1);
    if (d->opcode == SpvOpSwitch)
        for (uint32_t step = case_words(d) + 1, i = 1 + step; i < d->count; i += step)
            add_edge(d, f, i);
    b->edge_count = f->edges.count - b->first_edge;
}

/* Leaves the post-order in f->order. */
static void order_blocks(decoder *d, body *f) {
    block *blocks = f->blocks.items;
    assay_words stack = {0};
    assay_push(d->scratch, &stack, 0);
    blocks[0].seen = true;
    while (stack.count) {
        block *b = &blocks[assay_last(&stack)];
        if (b->next_edge == b->edge_count) {
            assay_push(d->scratch, &f->order, assay_pop(&stack));
            continue;
        }
        uint32_t next = f->edges.items[b->first_edge + b->next_edge++];
        if (!blocks[next].seen) assay_push(d->scratch, &stack, next);
        blocks[next].seen = true;
    }
    assay_push(d->scratch, &stack, 0);
    blocks[0].reachable = true;
    while (stack.count) {
        const block *b = &blocks[assay_pop(&stack)];
        for (uint32_t i = b->structural_edges; i < b->edge_count; i++) {
            uint32_t next = f->edges.items[b->first_edge + i];
            if (!blocks[next].reachable) assay_push(d->scratch, &stack, next);
            blocks[next].reachable = true;
        }
    }
}

static void share_cells(decoder *d, const body *f) {
    if (!d->has_large_types) return;
    interp_span *spans = ASSAY_RAW_ARRAY(d->scratch, interp_span, f->order.count);
    uint32_t count = 0;
    for (uint32_t i = f->order.count; i--;) {
        const block *b = &f->blocks.items[f->order.items[i]];
        if (b->reachable) spans[count++] = (interp_span){b->first, b->last};
    }
    interp_share_cells(d, spans, count);
}

static void plan_phis(decoder *d, body *f, const block *b) {
    for (uint32_t i = b->first + 1; i < b->last; i++) {
        if (d->binary->insts[i].opcode != SpvOpPhi) continue;
        interp_take(d, &d->binary->insts[i]);
        interp_id *phi = &d->ids[d->inst->id];
        if (!phi->shares_cells) phi->link = interp_allocate(d, d->type->cells);
        uint32_t shadow = phi->link;
        for (uint32_t k = 0; k + 1 < d->count; k += 2) {
            block *from = &f->blocks.items[block_of(d, f, d->operands[k + 1])];
            assay_push(d->scratch, &f->moves,
                       (phi_move){shadow, d->type->cells, from->incoming, d->operands[k]});
            from->incoming = f->moves.count;
        }
    }
}

static void decode_switch(decoder *d, const body *f, interp_op *op) {
    uint32_t words = case_words(d);
    op->extra = (d->count - 2) / (words + 1);
    interp_case *cases = ASSAY_RAW_ARRAY(d->arena, interp_case, op->extra);
    for (uint32_t i = 0; i < op->extra; i++) {
        const uint32_t *at = d->operands + 2 + i * (words + 1);
        uint64_t value = words == 2 ? assay_pair(at[1], at[0]) : at[0];
        cases[i] = (interp_case){value & interp_ones(op->a_bits), block_of(d, f, at[words])};
        if (d->program->integers.count < 512) assay_push(d->arena, &d->program->integers, at[0]);
    }
    op->data = cases;
}

/* Targets are block indices until all blocks have been placed. */
static void decode_terminator(decoder *d, const body *f, uint32_t length) {
    interp_code code = OP_STOP;
    interp_value value = {0};
    if (d->opcode == SpvOpBranchConditional || d->opcode == SpvOpSwitch) {
        code = d->opcode == SpvOpSwitch ? OP_SWITCH : OP_BRANCH;
        value = interp_operand(d, 0);
        interp_require(d, value.type->bits);
    } else if (d->opcode == SpvOpBranch) {
        code = OP_JUMP;
    } else if (d->opcode == SpvOpReturn || d->opcode == SpvOpReturnValue) {
        code = OP_RETURN;
    } else if (d->opcode != SpvOpUnreachable && d->opcode != SpvOpKill &&
               d->opcode != SpvOpTerminateInvocation) {
        interp_decode_instruction(d);
    }
    interp_op *op = interp_emit(d, code, d->program->labels.count - 1, length);
    op->a = value.cell;
    if (value.type) op->a_bits = value.type->bits;
    if (code <= OP_SWITCH) op->b = block_of(d, f, d->operands[code != OP_JUMP]);
    if (code == OP_BRANCH) op->c = block_of(d, f, d->operands[2]);
    if (code == OP_SWITCH) decode_switch(d, f, op);
}

static void after_instruction(decoder *d) {
    const assay_hooks *hooks = d->program->hooks;
    if (!hooks) return;
    interp_value value = {0};
    if (d->type && d->type->cells && d->type->cells < 4096 && !d->ids[d->inst->id].pointer)
        value = interp_value_of(d, d->inst->id);
    if (value.type && value.type->bits && value.type->opcode != SpvOpTypeMatrix &&
        hooks->dead_channels && hooks->dead_channels[d->inst->id]) {
        interp_op *op = interp_emit(d, OP_JUNK, value.cell, interp_components(value.type));
        op->bits = value.type->bits;
        op->a = hooks->dead_channels[d->inst->id];
        op->b = value.type->word == ASSAY_WORD_BOOL;
    }
    if (value.type && hooks->agreeing && hooks->agreeing[d->inst->id])
        interp_emit(d, OP_TRACE, value.cell, value.type->cells)->mode =
            hooks->agreeing[d->inst->id];
    if (!hooks->trace) return;
    if (d->inst->opcode == SpvOpStore)
        value = interp_value_of(d, assay_raw_operands(d->binary, d->inst)[1]);
    const interp_leaf *leaves = value.type ? interp_leaves(d, value.type, false) : NULL;
    interp_emit(d, OP_TRACE, value.cell, value.type ? value.type->cells : 0)->data = leaves;
}

static void decode_block(decoder *d, const body *f, block *b, uint32_t result_cells) {
    uint32_t length = 1;
    b->start = d->code.count;
    uint32_t first_cell = d->program->cell_count;
    d->in_block = true;
    assay_push(d->arena, &d->program->labels, d->binary->insts[b->first].id);
    for (uint32_t i = b->first + 1; i < b->last; i++) {
        const assay_raw_inst *inst = &d->binary->insts[i];
        if (inst->opcode == SpvOpLine || inst->opcode == SpvOpNoLine) continue;
        length++;
        interp_take(d, inst);
        if (inst->opcode == SpvOpPhi) {
            interp_move(d, interp_result(d), d->ids[inst->id].link, d->type->cells);
        } else {
            interp_decode_instruction(d);
        }
        after_instruction(d);
    }
    interp_take(d, &d->binary->insts[b->last]);
    for (uint32_t at = b->incoming; at; at = f->moves.items[at - 1].earlier) {
        const phi_move *move = &f->moves.items[at - 1];
        interp_value value = interp_value_of(d, move->value);
        interp_require(d, value.type->cells == move->cells);
        interp_move(d, move->shadow, value.cell, move->cells);
    }
    if (d->opcode == SpvOpReturnValue)
        interp_move(d, f->result, interp_cells(d, 0, result_cells), result_cells);
    after_instruction(d);
    decode_terminator(d, f, length);
    d->in_block = false;
    assay_push(d->arena, &d->program->block_cells,
               (interp_cell_range){first_cell, d->program->cell_count});
}

void interp_decode_function(decoder *d, uint32_t number) {
    interp_function function = d->functions.items[number];
    if (!function.has_body) return;
    uint32_t start = d->functions.items[number].start = d->code.count;
    uint32_t result_cells = interp_type_of(d, d->binary->insts[function.inst].type)->cells;
    body f = {.result = function.result};
    find_blocks(d, &f, function.inst);
    interp_require(d, f.blocks.count);
    assay_foreach (block, b, &f.blocks) find_edges(d, &f, b);
    order_blocks(d, &f);
    share_cells(d, &f);
    assay_foreach (block, b, &f.blocks) {
        if (b->reachable) plan_phis(d, &f, b);
    }
    for (uint32_t i = f.order.count; i--;) {
        block *b = &f.blocks.items[f.order.items[i]];
        if (b->reachable) decode_block(d, &f, b, result_cells);
    }
    for (interp_op *op = d->code.items + start; op < d->code.items + d->code.count; op++) {
        if (op->code >= OP_JUMP && op->code <= OP_SWITCH) op->b = f.blocks.items[op->b].start;
        if (op->code == OP_BRANCH) op->c = f.blocks.items[op->c].start;
        for (uint32_t k = 0; op->code == OP_SWITCH && k < op->extra; k++) {
            interp_case *c = (interp_case *)op->data + k;
            c->target = f.blocks.items[c->target].start;
        }
    }
}
