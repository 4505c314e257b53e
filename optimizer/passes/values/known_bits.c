/* Follows the known bits and the range of each integer, and what the branches taken so far say:
 *     (x & 7) < 8   =>   true          if (i >= 0) i % 4   =>   if (i >= 0) i & 3
 * One walk down the dominator tree; what a branch says is forgotten on the way back up. */
#include "analysis/known_bits.h"
#include "rules/simplifier.h"

enum {
    MAX_CONDITION_DEPTH = 3, /* of && and ||; each level doubles the work */
    MAX_EXIT_DISTANCE = 32   /* dominators searched for a counter's test, for each phi */
};

typedef struct saved_facts {
    const assay_block *scope;
    uint32_t index;
    facts before;
} saved_facts;

/* An instruction's scratch is the index of its facts; 0 if it has none. */
typedef struct walk {
    simplifier s;
    ASSAY_VEC(facts) known;
    ASSAY_VEC(saved_facts) saved;
} walk;

/* 0 unless it is an integer or a boolean, or a vector of them. */
static uint32_t width_of(const assay_module *m, const assay_inst *def) {
    if (!assay_type(def)) return 0;
    value_shape shape = assay_shape_of_type(m, assay_type(def));
    return shape.class == ASSAY_SCALAR_FLOAT ? 0 : shape.width;
}

static facts facts_of(const walk *w, assay_id id) {
    const assay_inst *def = assay_def(w->s.m, id);
    if (def->home == ASSAY_IN_BLOCK && def->scratch) return w->known.items[def->scratch];
    uint32_t width = width_of(w->s.m, def);
    constant value;
    if (!width || !assay_read_constant(w->s.m, id, &value))
        return assay_no_facts(width ? width : 1);
    facts all = assay_facts_of_bits(width, value.lanes[0]);
    for (uint32_t i = 1; i < value.shape.lanes; i++)
        all = assay_either_facts(all, assay_facts_of_bits(width, value.lanes[i]));
    return all;
}

static void record(walk *w, assay_inst *inst, facts f) {
    inst->scratch = w->known.count;
    assay_push(w->s.arena, &w->known, f);
}

/* ---- What branches say ---- */

static void narrow(walk *w, const assay_block *scope, assay_id id, int64_t low, int64_t high) {
    const assay_inst *def = assay_def(w->s.m, id);
    if (def->home != ASSAY_IN_BLOCK || !def->scratch) return;
    facts *known = &w->known.items[def->scratch];
    assay_push(w->s.arena, &w->saved, (saved_facts){scope, def->scratch, *known});
    *known = assay_bound_facts(*known, low, high);
}

static void assume_ordered(walk *w, const assay_block *scope, const assay_inst *test, ordering o) {
    assay_id lesser = assay_word(test, o.swapped), greater = assay_word(test, !o.swapped);
    facts a = facts_of(w, lesser), b = facts_of(w, greater);
    if ((!o.is_signed && b.low < 0) || b.high == INT64_MIN || a.low == INT64_MAX) return;
    narrow(w, scope, lesser, o.is_signed ? INT64_MIN : 0, b.high - !o.or_equal);
    narrow(w, scope, greater, a.low + !o.or_equal, INT64_MAX);
}

static void assume(walk *w, const assay_block *scope, assay_id condition, bool truth,
                   uint32_t depth) {
    const assay_inst *test = assay_def(w->s.m, condition);
    narrow(w, scope, condition, -truth, -truth);
    if (is_ordering(test->opcode)) {
        ordering o = ordering_of(test->opcode);
        assume_ordered(w, scope, test, truth ? o : opposite_of(o));
    } else if (test->opcode == (truth ? SpvOpIEqual : SpvOpINotEqual)) {
        for (uint32_t i = 0; i < 2; i++) {
            facts other = facts_of(w, assay_word(test, !i));
            narrow(w, scope, assay_word(test, i), other.low, other.high);
        }
    } else if (depth < MAX_CONDITION_DEPTH &&
               (test->opcode == SpvOpLogicalNot ||
                test->opcode == (truth ? SpvOpLogicalAnd : SpvOpLogicalOr))) {
        for (uint32_t i = 0; i < test->count; i++)
            assume(w, scope, assay_word(test, i), truth != (test->count == 1), depth + 1);
    }
}

/* The two-way branch that is the only way into the block. */
static const assay_inst *guard_of(const assay_block *block) {
    if (block->preds.count != 1) return NULL;
    const assay_inst *branch = assay_terminator(block->preds.items[0]);
    return branch->opcode == SpvOpBranchConditional &&
                   assay_word(branch, 1) != assay_word(branch, 2)
               ? branch
               : NULL;
}

/* ---- Phis ---- */

/* A counter that steps up from its start cannot wrap if a test on the way round bounds it. */
static facts counter_facts(const walk *w, const assay_inst *phi, facts start, assay_id next_id) {
    const assay_module *m = w->s.m;
    const assay_inst *next = assay_def(m, next_id);
    facts all = assay_no_facts(start.width);
    if (next->opcode != SpvOpIAdd || assay_word(next, 0) != phi->id) return all;
    facts step = facts_of(w, assay_word(next, 1));
    const assay_block *block = phi->block->loop->latch;
    for (uint32_t i = 0; i < MAX_EXIT_DISTANCE && block != phi->block; i++, block = block->idom) {
        const assay_inst *guard = guard_of(block);
        const assay_inst *test = guard ? assay_operand_def(m, guard, 0) : NULL;
        if (!test || !is_ordering(test->opcode)) continue;
        ordering o = ordering_of(test->opcode);
        if (assay_word(guard, 1) != block->id) o = opposite_of(o);
        facts limit = facts_of(w, assay_word(test, !o.swapped));
        if (assay_word(test, o.swapped) != phi->id || step.low < 0 ||
            (!o.is_signed && limit.low < 0) || limit.high == INT64_MIN)
            continue;
        int64_t last = limit.high - !o.or_equal;
        if (last <= all.high - step.high)
            return assay_bound_facts(all, start.low, ASSAY_MAX(start.high, last + step.high));
    }
    return all;
}

static facts phi_facts(const walk *w, const assay_inst *phi, uint32_t width) {
    const assay_block *block = phi->block;
    if (assay_is_loop_header(block) && block->loop && block->loop->latch && phi->count == 4) {
        uint32_t back = assay_word(phi, 1) == block->loop->latch->id ? 0 : 2;
        return counter_facts(w, phi, facts_of(w, assay_word(phi, 2 - back)), assay_word(phi, back));
    }
    /* A value from a back edge may carry what is known in this turn only. */
    facts all = assay_no_facts(width);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const assay_block *from = assay_block_of(w->s.m, assay_word(phi, i + 1));
        if (!from->reachable || from->order >= block->order) return assay_no_facts(width);
        facts own = facts_of(w, assay_word(phi, i));
        all = i ? assay_either_facts(all, own) : own;
    }
    return all;
}

/* ---- Rewrites ---- */

static bool at_most(bool is_signed, facts a, facts b) {
    return assay_always_ordered((ordering){is_signed, true, false}, a, b);
}

/* The index of the argument that the result always equals, or -1. */
static int unchanged_argument(uint32_t code, const facts *in) {
    uint64_t mask = assay_width_mask(in[0].width);
    bool is_signed = assay_op_is(code, ASSAY_OP_SIGNED);
    switch (code) {
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd:
        return (in[0].zeros | in[1].ones) == mask ? 0 : (in[1].zeros | in[0].ones) == mask ? 1 : -1;
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr:
        return (in[0].ones | in[1].zeros) == mask ? 0 : (in[1].ones | in[0].zeros) == mask ? 1 : -1;
    case SpvOpSelect: return is_single_value(in[0]) ? 2 - (int)in[0].ones : -1;
    case SpvOpUMod: return unsigned_high(in[0]) < unsigned_low(in[1]) ? 0 : -1;
    case SpvOpSRem:
    case SpvOpSMod: return in[0].low >= 0 && in[0].high < in[1].low ? 0 : -1;
    case GLSL(SAbs): return in[0].low >= 0 ? 0 : -1;
    case GLSL(SMin):
    case GLSL(UMin):
        return at_most(is_signed, in[0], in[1]) ? 0 : at_most(is_signed, in[1], in[0]) ? 1 : -1;
    case GLSL(SMax):
    case GLSL(UMax):
        return at_most(is_signed, in[1], in[0]) ? 0 : at_most(is_signed, in[0], in[1]) ? 1 : -1;
    case GLSL(SClamp):
    case GLSL(UClamp):
        return at_most(is_signed, in[1], in[0]) && at_most(is_signed, in[0], in[2]) ? 0 : -1;
    default: return -1;
    }
}

static void divide_by_shifting(walk *w, assay_inst *inst, const facts *in) {
    assay_module *m = w->s.m;
    uint64_t divisor = in[1].ones, count = 0;
    if ((inst->opcode != SpvOpSDiv && inst->opcode != SpvOpSRem) || in[0].low < 0 ||
        !is_single_value(in[1]) || in[1].low <= 0 || (divisor & (divisor - 1)) ||
        !assay_allow(m, "divide_natural_by_pow2"))
        return;
    assay_fold_integer(GLSL(FindILsb), 64, divisor, 0, &count);
    bool divides = inst->opcode == SpvOpSDiv;
    assay_id operand = assay_const(m, assay_type(inst), divides ? count : divisor - 1);
    assay_rewrite_value(&w->s, inst, divides ? SpvOpShiftRightLogical : SpvOpBitwiseAnd,
                        ASSAY_WORDS(assay_word(inst, 0), operand));
}

static facts lane_facts(const walk *w, const assay_inst *inst, uint32_t sources, uint32_t width) {
    facts all = assay_no_facts(width);
    for (uint32_t i = 0; i < sources; i++) {
        if (width_of(w->s.m, assay_operand_def(w->s.m, inst, i)) != width)
            return assay_no_facts(width);
        facts own = facts_of(w, assay_word(inst, i));
        all = i ? assay_either_facts(all, own) : own;
    }
    return all;
}

static facts result_facts(const walk *w, const assay_inst *inst, uint32_t width, const facts *in) {
    switch (inst->opcode) {
    case SpvOpPhi: return phi_facts(w, inst, width);
    case SpvOpBitcast:
    case SpvOpCopyObject:
    case SpvOpCompositeExtract: return lane_facts(w, inst, 1, width);
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return lane_facts(w, inst, 2, width);
    case SpvOpCompositeConstruct: return lane_facts(w, inst, inst->count, width);
    default:
        return in ? assay_derive_facts(assay_operation(inst), width, in) : assay_no_facts(width);
    }
}

/* False unless it is an operation on integers or booleans. */
static bool read_arguments(const walk *w, const assay_inst *inst, facts *in) {
    uint32_t first = first_argument(inst), count = inst->count - first;
    if (count > 3 || !assay_is_foldable(inst)) return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!assay_is_id(inst, first + i) ||
            (inst->opcode != SpvOpSelect &&
             !width_of(w->s.m, assay_operand_def(w->s.m, inst, first + i))))
            return false;
        in[i] = facts_of(w, assay_word(inst, first + i));
    }
    return true;
}

static void visit(walk *w, assay_inst *inst) {
    assay_module *m = w->s.m;
    uint32_t width = width_of(m, inst);
    if (!width) {
        if (inst->opcode != SpvOpSelect && inst->opcode != SpvOpBranchConditional) return;
        const assay_inst *condition = assay_operand_def(m, inst, 0);
        facts f = facts_of(w, condition->id);
        if (is_single_value(f) && !assay_is_constant(condition) &&
            assay_allow(m, "known_condition"))
            assay_change_operand(&w->s, inst, 0, assay_const(m, assay_type(condition), f.ones));
        return;
    }
    facts in[3] = {{.width = 1}, {.width = 1}, {.width = 1}};
    bool is_operation = read_arguments(w, inst, in);
    facts f = result_facts(w, inst, width, is_operation ? in : NULL);
    record(w, inst, f);
    if (assay_traits(m, inst->id) & ~UNDERSTOOD_TRAITS) {
        w->known.items[inst->scratch] = assay_no_facts(width);
    } else if (is_single_value(f) && assay_may_be_constant(m, assay_type(inst))) {
        assay_try_replace(&w->s, inst, assay_const(m, assay_type(inst), f.ones), "known_value");
    } else if (is_operation) {
        int same = unchanged_argument(assay_operation(inst), in);
        if (same < 0)
            divide_by_shifting(w, inst, in);
        else
            assay_try_replace(&w->s, inst, assay_word(inst, first_argument(inst) + (uint32_t)same),
                              "no_effect");
    }
}

static void enter(walk *w, assay_block *block) {
    while (w->saved.count && !assay_dominates(assay_last(&w->saved).scope, block)) {
        saved_facts saved = assay_pop(&w->saved);
        w->known.items[saved.index] = saved.before;
    }
    const assay_inst *guard = guard_of(block);
    if (guard) assume(w, block, assay_word(guard, 0), assay_word(guard, 1) == block->id, 0);
    assay_foreach_inst (inst, block) visit(w, inst);
}

static void use_known_bits(assay_run *run, assay_func *f) {
    walk w = {assay_editor_of(run, f)};
    assay_push(run->scratch, &w.known, assay_no_facts(1));
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block) inst->scratch = 0;
    assay_foreach_param (param, f) {
        uint32_t width = width_of(run->module, param);
        param->scratch = 0;
        if (width) record(&w, param, assay_no_facts(width));
    }
    for (assay_block *block = f->entry; block;) {
        enter(&w, block);
        if (block->first_child) {
            block = block->first_child;
            continue;
        }
        while (block != f->entry && !block->next_sibling) block = block->idom;
        block = block == f->entry ? NULL : block->next_sibling;
    }
}

const assay_pass assay_pass_known_bits = {
    .name = "known-bits",
    .summary = "Decide comparisons, masks and clamps from the known bits and ranges of integers",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = use_known_bits,
};
