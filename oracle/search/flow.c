/* Finds the graph of blocks in a program's code. */
#include "flow.h"

static uint32_t block_at(const flow *f, uint32_t pc) {
    uint32_t low = 0, high = f->count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(f->blocks[middle].start <= pc ? &low : &high) = middle;
    }
    return low;
}

static run_verdict effect_of(const assay_binary *binary, const interp_op *op) {
    const assay_raw_inst *inst = &binary->insts[op->inst];
    switch (op->code) {
    case OP_STORE:
    case OP_IMAGE: return interp_is_visible_store(binary, inst) ? RUN_STORED : RUN_IDLE;
    case OP_ATOMIC:
        return op->sub != SpvOpAtomicLoad &&
                       interp_is_visible(binary, *assay_raw_operands(binary, inst))
                   ? RUN_ACTED
                   : RUN_IDLE;
    case OP_EVENT: return RUN_ACTED;
    case OP_HELPER: return op->sub == SpvOpDemoteToHelperInvocation ? RUN_ACTED : RUN_IDLE;
    case OP_STOP:
        return op->sub == SpvOpKill || op->sub == SpvOpTerminateInvocation ? RUN_ACTED : RUN_IDLE;
    default: return RUN_IDLE;
    }
}

static bool is_work(const interp_op *op) {
    switch (op->code) {
    case OP_UNDEFINE:
    case OP_JUMP:
    case OP_RETURN:
    case OP_STOP:
    case OP_BARRIER:
    case OP_FENCE:
    case OP_CHARGE: return false;
    default: return true;
    }
}

/* Edges are positions in the code until all blocks are known. */
static void add_edges(assay_arena *arena, assay_words *edges, const interp_op *op) {
    if (op->code == OP_CALL || op->code == OP_JUMP || op->code == OP_BRANCH ||
        op->code == OP_SWITCH)
        assay_push(arena, edges, op->b);
    if (op->code == OP_BRANCH) assay_push(arena, edges, op->c);
    for (uint32_t i = 0; op->code == OP_SWITCH && i < op->extra; i++)
        assay_push(arena, edges, ((const interp_case *)op->data)[i].target);
}

static void find_blocks(assay_arena *arena, const assay_program *program, flow *f) {
    const assay_binary *binary = program->binary;
    assay_words edges = {0};
    flow_block next = {.effect = RUN_IDLE};
    for (uint32_t pc = 0; pc < program->ops.count; pc++) {
        const interp_op *op = &program->ops.items[pc];
        add_edges(arena, &edges, op);
        next.call_count += op->code == OP_CALL;
        next.has_work |= is_work(op);
        next.effect = ASSAY_MAX(next.effect, effect_of(binary, op));
        if (interp_ends_block(op)) {
            next.first_inst = binary->def_index[program->labels.items[op->dst]] - 1;
            next.last_inst = op->inst;
            next.edge_count = edges.count - next.first_edge;
            f->blocks[op->dst] = next;
            for (uint32_t i = next.first_inst; i <= next.last_inst; i++)
                f->block_of[i] = op->dst + 1;
        }
        if (interp_ends_block(op) || op->code == OP_END)
            next = (flow_block){pc + 1, .first_edge = edges.count, .effect = RUN_IDLE};
    }
    assay_foreach (uint32_t, edge, &edges) *edge = block_at(f, *edge);
    f->edges = edges.items;
}

static uint32_t loop_merge(const flow *f, const assay_binary *binary, uint32_t header) {
    for (uint32_t i = f->blocks[header].last_inst; i > f->blocks[header].first_inst; i--) {
        if (binary->insts[i].opcode != SpvOpLoopMerge) continue;
        assay_id label = *assay_raw_operands(binary, &binary->insts[i]);
        return f->block_of[binary->def_index[label] - 1] - 1;
    }
    return UINT32_MAX;
}

static uint32_t first_common(const flow *f, uint32_t a, uint32_t b) {
    while (a != b) {
        if (a < b)
            a = f->joins[a];
        else
            b = f->joins[b];
    }
    return a;
}

/* With each back edge taken to lead to its loop's merge block, one pass finds the post-dominators.
 */
static void find_joins(flow *f, const assay_binary *binary) {
    for (uint32_t b = f->count; b--;) {
        flow_block *block = &f->blocks[b];
        f->joins[b] = UINT32_MAX;
        for (uint32_t i = block->call_count; i < block->edge_count; i++) {
            uint32_t next = flow_edges(f, b)[i];
            if (next <= b) {
                block->header = next + 1;
                next = loop_merge(f, binary, next);
            }
            if (next <= b) next = UINT32_MAX;
            f->joins[b] = i == block->call_count ? next : first_common(f, f->joins[b], next);
        }
    }
}

const flow *judge_flow(const pair *p, unsigned which) {
    assay_subject *subject = p->sides[which].subject;
    if (subject->flow) return subject->flow;
    const assay_program *program = subject->program;
    uint32_t count = program->labels.count;
    flow *f = ASSAY_NEW(subject->arena, flow);
    *f = (flow){count, ASSAY_NEW_ARRAY(subject->arena, flow_block, count),
                .joins = ASSAY_RAW_ARRAY(subject->arena, uint32_t, count),
                .block_of = ASSAY_NEW_ARRAY(subject->arena, uint32_t, program->binary->inst_count)};
    find_blocks(subject->arena, program, f);
    find_joins(f, program->binary);
    return subject->flow = f;
}

uint64_t *judge_entry_blocks(const pair *p, unsigned which) {
    const flow *f = judge_flow(p, which);
    const interp_op *op = judge_program(p, which)->ops.items + judge_entry(p, which)->start;
    while (op->code != OP_CALL) op++;
    uint64_t *found = assay_bits_create(p->scratch, f->count);
    assay_words work = {0};
    assay_push(p->scratch, &work, block_at(f, op->b));
    while (work.count) {
        uint32_t block = assay_pop(&work);
        if (assay_bit(found, block)) continue;
        assay_bit_set(found, block);
        for (uint32_t i = 0; i < f->blocks[block].edge_count; i++)
            assay_push(p->scratch, &work, flow_edges(f, block)[i]);
    }
    return found;
}
