/* An instruction that repeats one which dominates it is that one:
 *     %x = OpIAdd %t %a %b ... %y = OpIAdd %t %b %a   =>   %x
 * That covers loads of read-only memory.  A condition is also known in the
 * blocks that only one of its outcomes leads to. */
#include "ir/queries.h"

#include <assay/unstable/motion.h>

typedef struct numbering {
    assay_module *m;
    assay_arena *scratch;
    /* Open addressing. Blocks come in dominator-tree order, so an entry that does not dominate
     * the current block never will again, and gives way. */
    assay_inst **table;
    uint32_t mask;
    assay_motion motion;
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
    return assay_can_merge(m, a, b);
}

static void number(numbering *n, assay_inst *inst) {
    if (!inst->id || (!assay_is(inst, ASSAY_OP_COMPUTES | ASSAY_OP_CHAIN) &&
                      !assay_may(&n->motion, ASSAY_REUSE, inst, inst)))
        return;
    uint32_t i = hash_of(n->m, inst) & n->mask;
    while (n->table[i] && !computes_same(n->m, n->table[i], inst)) i = (i + 1) & n->mask;
    assay_inst *earlier = n->table[i];
    if (!earlier || !assay_dominates(earlier->block, inst->block) ||
        !assay_may(&n->motion, ASSAY_REUSE, inst, earlier) || !assay_allow(n->m, "reuse a value")) {
        n->table[i] = inst;
        return;
    }
    assay_merge_promises(n->m, earlier, inst);
    assay_replace(n->m, inst, earlier->id);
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
    numbering n = {
        .m = run->module, .scratch = run->scratch, .mask = 15, .motion = assay_motion_of(run, f)};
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
