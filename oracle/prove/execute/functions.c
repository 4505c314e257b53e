/* Puts a function's blocks in structured order: a construct's blocks lie together, before its merge
 * block, and a loop's continue construct comes last in it. */
#include "executor.h"

typedef struct visit {
    uint32_t block, next;
    assay_words targets;
} visit;

static uint32_t index_of(executor *x, const function *f, assay_id label) {
    const assay_raw_inst *def = assay_raw_def(x->binary, label);
    uint32_t place = def && def->opcode == SpvOpLabel ? x->ids[label].place : 0;
    prove_require(x,
                  place && place <= f->blocks.count && f->blocks.items[place - 1].label == label);
    return place - 1;
}

static void read_blocks(executor *x, function *f) {
    const assay_binary *binary = x->binary;
    block *open = NULL;
    for (uint32_t i = f->first + 1; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->opcode == SpvOpFunctionEnd) break;
        if (inst->opcode == SpvOpLabel) {
            prove_require(x, !open);
            assay_push(x->arena, &f->blocks, (block){inst->id, i + 1});
            open = &assay_last(&f->blocks);
            x->ids[inst->id].place = f->blocks.count;
        } else if (open && inst->opcode == SpvOpPhi) {
            assay_push(x->arena, &open->phis, i);
        } else if (open && inst->opcode == SpvOpVariable) {
            prove_require(x, f->blocks.count == 1);
            assay_push(x->arena, &f->variables, x->ids[inst->id].place);
        } else if (open && assay_opcode_is_terminator(inst->opcode)) {
            open->last = i;
            open = NULL;
        }
    }
    prove_require(x, f->blocks.count && !open);
}

/* The merge instruction, which debug lines may part from the terminator. */
static const assay_raw_inst *merge_of(const executor *x, const block *b) {
    for (uint32_t i = b->last; i-- > b->first;) {
        const assay_raw_inst *inst = &x->binary->insts[i];
        if (inst->opcode == SpvOpLoopMerge || inst->opcode == SpvOpSelectionMerge) return inst;
        if (inst->opcode != SpvOpLine && inst->opcode != SpvOpNoLine) break;
    }
    return NULL;
}

/* What is visited first ends up last. */
static assay_words targets_of(executor *x, const function *f, block *b) {
    assay_words targets = {0};
    const assay_raw_inst *merge = merge_of(x, b), *last = &x->binary->insts[b->last];
    bool is_loop = merge && merge->opcode == SpvOpLoopMerge;
    for (uint32_t i = 0; merge && i < 1u + is_loop; i++) {
        uint32_t target = index_of(x, f, assay_raw_operands(x->binary, merge)[i]);
        assay_push(x->arena, &targets, target);
    }
    if (is_loop) b->merge = assay_raw_operands(x->binary, merge)[0];
    if (last->opcode != SpvOpBranch && last->opcode != SpvOpBranchConditional &&
        last->opcode != SpvOpSwitch)
        return targets;
    for (uint32_t i = last->count; i-- > (last->opcode != SpvOpBranch);) {
        if (!assay_kind_is_id(assay_raw_kinds(x->binary, last)[i])) continue;
        uint32_t target = index_of(x, f, assay_raw_operands(x->binary, last)[i]);
        assay_push(x->arena, &targets, target);
    }
    return targets;
}

static void order_blocks(executor *x, function *f) {
    ASSAY_VEC(visit) stack = {0};
    uint64_t *seen = assay_bits_create(x->arena, f->blocks.count);
    block *ordered = ASSAY_RAW_ARRAY(x->arena, block, f->blocks.count);
    uint32_t first = f->blocks.count;
    assay_bit_set(seen, 0);
    assay_push(x->arena, &stack, (visit){0, 0, targets_of(x, f, &f->blocks.items[0])});
    while (stack.count) {
        visit *top = &assay_last(&stack);
        if (top->next == top->targets.count) {
            ordered[--first] = f->blocks.items[assay_pop(&stack).block];
            continue;
        }
        uint32_t target = top->targets.items[top->next++];
        if (assay_bit(seen, target)) continue;
        assay_bit_set(seen, target);
        assay_push(x->arena, &stack,
                   (visit){target, 0, targets_of(x, f, &f->blocks.items[target])});
    }
    assay_foreach (block, b, &f->blocks) x->ids[b->label].place = 0;
    f->blocks.items = ordered + first;
    f->blocks.count -= first;
    for (uint32_t i = 0; i < f->blocks.count; i++) x->ids[f->blocks.items[i].label].place = i + 1;
    for (uint32_t i = 0; i < f->blocks.count; i++) {
        block *b = &f->blocks.items[i];
        if (b->merge) b->loop_end = index_of(x, f, b->merge);
        prove_require(x, !b->merge || b->loop_end > i);
    }
}

void prove_find_escapees(executor *x, function *f, uint32_t header) {
    const assay_binary *binary = x->binary;
    block *head = &f->blocks.items[header];
    assay_map defined = {0};
    head->knows_escapees = true;
    for (uint32_t position = header; position < f->blocks.count; position++) {
        const block *b = &f->blocks.items[position];
        term_spend(x->g, (b->last - b->first) / 4);
        for (const assay_raw_inst *inst = &binary->insts[b->first]; inst <= &binary->insts[b->last];
             inst++) {
            if (position < head->loop_end) {
                if (inst->type) *assay_map_at(x->arena, &defined, inst->id) = 1;
                continue;
            }
            const uint32_t *words = assay_raw_operands(binary, inst);
            for (uint32_t i = 0; i < inst->count; i++) {
                if (!assay_kind_is_id(assay_raw_kinds(binary, inst)[i]) ||
                    !assay_map_get(&defined, words[i]))
                    continue;
                /* A phi reads its operand on the way out of the loop. */
                if (inst->opcode == SpvOpPhi && i + 1 < inst->count &&
                    x->ids[words[i + 1]].place <= head->loop_end)
                    continue;
                *assay_map_at(x->arena, &defined, words[i]) = 0;
                assay_push(x->arena, &head->escapees, words[i]);
            }
        }
    }
}

function *prove_function(executor *x, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(x->binary, id);
    prove_require(x, def && def->opcode == SpvOpFunction);
    if (x->ids[id].function) return x->ids[id].function;
    function *f = ASSAY_NEW(x->arena, function);
    f->first = (uint32_t)(def - x->binary->insts);
    read_blocks(x, f);
    order_blocks(x, f);
    return x->ids[id].function = f;
}
