/* An instruction that repeats one which dominates it is that one:
 *     %x = OpIAdd %t %a %b ... %y = OpIAdd %t %b %a   =>   %x
 * That covers loads of read-only memory. What depends on the active lanes is merged only within a
 * block, and with no barrier, demotion or the like between. A condition is also known in the
 * blocks that only one of its outcomes leads to. */
#include "ir/queries.h"

#include <assay/unstable/pass.h>

typedef struct numbering {
    assay_module *m;
    assay_arena *scratch;
    /* Open addressing. Blocks come in dominator-tree order, so an entry that does not dominate
     * the current block never will again, and gives way. */
    assay_inst **table;
    uint32_t mask;
    uint32_t epoch;     /* changes wherever the active lanes may; an entry's scratch has its own */
    assay_map known_in; /* by condition: the block's id, and whether it is true there */
} numbering;

/* An instruction with its first two operands in a standard order. */
typedef struct key {
    uint32_t opcode, first, second;
} key;

static inline key key_of(const assay_inst *inst) {
    key k = {inst->opcode, inst->count > 0 ? assay_word(inst, 0) : 0,
             inst->count > 1 ? assay_word(inst, 1) : 0};
    const assay_op_info *op = assay_op(k.opcode);
    bool swaps = op->mirror == k.opcode ? k.first > k.second : op->properties & ASSAY_OP_GREATER;
    if (op->mirror && swaps) k = (key){op->mirror, k.second, k.first};
    return k;
}

/* Front ends spell one constant index with integers of either signedness. */
static inline uint64_t operand_key(const assay_module *m, const assay_inst *inst, uint32_t i) {
    uint64_t index;
    bool is_small_index = assay_is_access_chain(inst) &&
                          assay_const_bits(m, assay_word(inst, i), &index) && index < INT8_MAX;
    return is_small_index ? assay_pair(1, (uint32_t)index) : assay_word(inst, i);
}

static uint32_t first_plain_operand(const assay_inst *inst, key *k) {
    if (!assay_is_access_chain(inst)) return 2;
    k->second = 0;
    return 1;
}

static uint32_t hash_of(const assay_module *m, const assay_inst *inst) {
    key k = key_of(inst);
    uint32_t i = first_plain_operand(inst, &k);
    uint64_t hash =
        assay_hash(assay_pair(k.opcode, assay_type(inst)), assay_pair(k.first, k.second));
    for (; i < inst->count; i++) hash = assay_hash(hash, operand_key(m, inst, i));
    return (uint32_t)(assay_hash(hash, 0) >> 32);
}

static bool computes_same(const assay_module *m, const assay_inst *a, const assay_inst *b) {
    if (assay_type(a) != assay_type(b) || a->count != b->count) return false;
    key of_a = key_of(a), of_b = key_of(b);
    uint32_t i = first_plain_operand(a, &of_a);
    first_plain_operand(b, &of_b);
    if (of_a.opcode != of_b.opcode || of_a.first != of_b.first || of_a.second != of_b.second)
        return false;
    for (; i < a->count; i++)
        if (operand_key(m, a, i) != operand_key(m, b, i)) return false;
    return assay_same_decorations(m, a->id, b->id);
}

static void number(numbering *n, assay_inst *inst) {
    unsigned effects = assay_effects(n->m, inst);
    if (effects & ASSAY_ORDERED) n->epoch++;
    if (!inst->id || (effects & (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED)) ||
        inst->opcode == SpvOpVariable)
        return;
    inst->scratch = n->epoch;
    uint32_t i = hash_of(n->m, inst) & n->mask;
    while (n->table[i] && !computes_same(n->m, n->table[i], inst)) i = (i + 1) & n->mask;
    const assay_inst *earlier = n->table[i];
    bool is_available =
        earlier && (effects & ASSAY_CONVERGENT ? earlier->scratch == n->epoch
                    : effects & ASSAY_PINNED   ? earlier->block == inst->block
                                               : assay_dominates(earlier->block, inst->block));
    if (is_available && assay_allow(n->m, "reuse a value"))
        assay_replace(n->m, inst, earlier->id);
    else
        n->table[i] = inst;
}

static void learn_condition(numbering *n, const assay_block *block) {
    if (block->preds.count != 1) return;
    const assay_inst *branch = assay_terminator(block->preds.items[0]);
    if (branch->opcode != SpvOpBranchConditional ||
        assay_word(branch, 1) == assay_word(branch, 2) ||
        assay_sole_use(n->m, assay_word(branch, 0)))
        return;
    *assay_map_at(n->scratch, &n->known_in, assay_word(branch, 0)) =
        assay_pair(block->id, assay_word(branch, 1) == block->id);
}

static void use_known_condition(numbering *n, assay_inst *inst) {
    uint64_t known = assay_map_get(&n->known_in, assay_word(inst, 0));
    if (known && assay_dominates(assay_block_of(n->m, (assay_id)(known >> 32)), inst->block) &&
        !assay_is_constant(assay_operand_def(n->m, inst, 0)) &&
        assay_allow(n->m, "use a known condition"))
        assay_set_operand(n->m, inst, 0, assay_const_bool(n->m, known & 1));
}

static void run_on_function(assay_run *run, assay_func *f) {
    numbering n = {.m = run->module, .scratch = run->scratch, .mask = 15};
    assay_block **preorder = ASSAY_RAW_ARRAY(n.scratch, assay_block *, f->reachable.count);
    uint32_t count = 0;
    assay_foreach_reachable_block (block, f) {
        preorder[block->dom_enter - 1] = block;
        for (const assay_inst *inst = block->insts.first; inst; inst = inst->next) count++;
    }
    while (n.mask < 2 * count) n.mask = 2 * n.mask + 1;
    n.table = ASSAY_NEW_ARRAY(n.scratch, assay_inst *, n.mask + 1);
    for (uint32_t i = 0; i < f->reachable.count; i++) {
        learn_condition(&n, preorder[i]);
        assay_foreach_inst (inst, preorder[i]) {
            if (inst->opcode == SpvOpBranchConditional || inst->opcode == SpvOpSelect)
                use_known_condition(&n, inst);
            number(&n, inst);
        }
    }
}

const assay_pass assay_pass_value_numbering = {
    .name = "value-numbering",
    .summary = "Reuse values that were already computed, loads of read-only memory included",
    .needs = ASSAY_DOMINANCE,
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .run_on_function = run_on_function,
};
