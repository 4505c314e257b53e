/* Passes that are wrong on purpose, to show that each check can fail. Loaded with --load. */
#include <assay/unstable/plugin.h>
#include <signal.h>

static assay_inst *find(assay_func *f, uint32_t opcode) {
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block)
            if (inst->opcode == opcode) return inst;
    return NULL;
}

/* Right for addition, and wrong for subtraction. */
static void swap_operands(assay_run *run, assay_func *f) {
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            bool adds = inst->opcode == SpvOpIAdd;
            if (!adds && inst->opcode != SpvOpISub) continue;
            if (!assay_allow(run->module, adds ? "swap_sum" : "swap_difference")) continue;
            uint32_t first = assay_word(inst, 0);
            assay_set_operand(run->module, inst, 0, assay_word(inst, 1));
            assay_set_operand(run->module, inst, 1, first);
        }
    }
}

static void swap_sums(assay_run *run, assay_func *f) {
    assay_inst *sum = find(f, SpvOpIAdd);
    if (sum)
        assay_rewrite(run->module, sum, SpvOpIAdd,
                      ASSAY_WORDS(assay_word(sum, 1), assay_word(sum, 0)));
}

static void drop_store(assay_run *run, assay_func *f) {
    assay_inst *store = find(f, SpvOpStore);
    if (store) assay_kill(run->module, store);
}

/* Harmless to the meaning, but behind the back of the edit API. */
static void stale_uses(assay_run *run, assay_func *f) {
    (void)run;
    assay_inst *sum = find(f, SpvOpIAdd);
    if (!sum) return;
    uint32_t first = sum->operands[0].word;
    sum->operands[0].word = sum->operands[1].word;
    sum->operands[1].word = first;
}

/* Keeps the CFG current, but not the dominators, which it claims to preserve. */
static void split_block(assay_run *run, assay_func *f) {
    assay_inst *store = find(f, SpvOpStore);
    if (!store) return;
    assay_block *head = store->block, *tail = assay_split_block(run->module, store);
    assay_emit_at_end(run->module, head, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(tail->id));
    assay_invalidate(f, ASSAY_CFG);
    assay_require(f, ASSAY_CFG);
    f->valid |= ASSAY_DOMINANCE;
}

static void kill_used_value(assay_run *run, assay_func *f) {
    assay_inst *sum = find(f, SpvOpIAdd);
    if (sum) assay_kill(run->module, sum);
}

/* Leaves all values as they are, so the step is proved. */
static void drop_offsets(assay_run *run, assay_func *f) {
    (void)f;
    assay_foreach_global (inst, run->module, ASSAY_ANNOTATIONS)
        if (inst->opcode == SpvOpMemberDecorate && assay_word(inst, 2) == SpvDecorationOffset &&
            assay_word(inst, 3) == 0)
            assay_kill(run->module, inst);
}

static void crash(assay_run *run, assay_func *f) {
    (void)run;
    if (find(f, SpvOpISub)) raise(SIGSEGV);
}

static void spin(assay_run *run, assay_func *f) {
    (void)run;
    for (volatile bool busy = find(f, SpvOpISub); busy;) continue;
}

#define PASS(function, flag)                                                                       \
    &(const assay_pass) {                                                                          \
        .name = (flag), .summary = "For tests", .needs = ASSAY_CFG | ASSAY_DOMINANCE,              \
        .preserves = ASSAY_CFG | ASSAY_DOMINANCE | ASSAY_TABLES, .run_on_function = (function)     \
    }

ASSAY_PLUGIN(PASS(swap_sums, "harmless"), PASS(swap_operands, "swap-operands"),
             PASS(drop_store, "drop-store"), PASS(stale_uses, "stale-uses"),
             PASS(split_block, "stale-dominators"), PASS(kill_used_value, "kill-used-value"),
             PASS(crash, "crash"), PASS(spin, "spin"), PASS(drop_offsets, "drop-offsets"));
