/* Keeps the first of each set of equal capabilities, extensions, imports, decorations, types and
 * constants. Types and constants are equal only if their decorations are. */
#include "declarations.h"

static uint64_t hash_operands(const assay_inst *inst, uint32_t first) {
    uint64_t hash = assay_hash(inst->opcode, assay_type(inst));
    for (uint32_t i = first; i < inst->count; i++) hash = assay_hash(hash, assay_word(inst, i));
    return hash;
}

/* A sum, so that their order does not matter. */
static uint64_t hash_decorations(const assay_module *m, assay_id id) {
    uint64_t sum = 0;
    assay_foreach_note (note, m, id)
        if (assay_decoration_of(note->user) != UINT32_MAX) sum += hash_operands(note->user, 1);
    return sum;
}

static bool are_equal(const assay_module *m, const assay_inst *a, const assay_inst *b) {
    if (a->opcode != b->opcode || a->count != b->count || assay_type(a) != assay_type(b))
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (assay_word(a, i) != assay_word(b, i)) return false;
    return !a->id || assay_same_decorations(m, a->id, b->id);
}

static bool is_declared_forward(const assay_module *m, assay_id id) {
    assay_foreach_note (note, m, id)
        if (note->user->opcode == SpvOpTypeForwardPointer) return true;
    return false;
}

static bool may_merge(const assay_module *m, const assay_inst *inst) {
    if (inst->home == ASSAY_ANNOTATIONS) return assay_decoration_of(inst) != UINT32_MAX;
    if (inst->home != ASSAY_GLOBALS) return true;
    if (!inst->id) return false;
    /* A long struct or composite goes on in the next instruction. */
    if (inst->next && !inst->next->id && inst->next->opcode != SpvOpTypeForwardPointer)
        return false;
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_TYPE_DECLARATION)
        return inst->opcode != SpvOpTypeOpaque && !is_declared_forward(m, inst->id);
    return assay_is_constant(inst) || inst->opcode == SpvOpUndef ||
           inst->opcode == SpvOpSpecConstantComposite || inst->opcode == SpvOpSpecConstantOp;
}

/* Operands are defined first, so one sweep also finds what becomes equal through them. */
static void merge_in_section(assay_run *run, assay_home section, bool only_constants) {
    assay_module *m = run->module;
    assay_insts kept = {0};
    assay_reserve(run->scratch, &kept, 1);
    assay_map place_by_hash = {0};
    assay_foreach_global (inst, m, section) {
        if ((only_constants && !assay_type(inst)) || !may_merge(m, inst)) continue;
        uint64_t hash = hash_operands(inst, 0) + (inst->id ? hash_decorations(m, inst->id) : 0);
        uint64_t *place = assay_map_at(run->scratch, &place_by_hash, hash >> 1);
        if (!*place) {
            assay_push(run->scratch, &kept, inst);
            *place = kept.count;
            continue;
        }
        const assay_inst *first = kept.items[*place - 1];
        if (!are_equal(m, first, inst) || !assay_allow(m, "remove-duplicate")) continue;
        if (inst->id) assay_replace_uses(m, inst->id, first->id);
        assay_kill(m, inst);
    }
}

/* OpCopyLogical requires two different types. */
static void repair_logical_copies(assay_module *m) {
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block)
                if (inst->opcode == SpvOpCopyLogical &&
                    assay_type(inst) == assay_type_of(m, assay_word(inst, 0)))
                    assay_rewrite(m, inst, SpvOpCopyObject, ASSAY_WORDS(assay_word(inst, 0)));
}

static void remove_duplicates(assay_run *run) {
    /* Decorations come twice: their operands may be constants that have since merged. */
    static const assay_home sections[] = {ASSAY_CAPABILITIES, ASSAY_EXTENSIONS, ASSAY_IMPORTS,
                                          ASSAY_ANNOTATIONS,  ASSAY_GLOBALS,    ASSAY_ANNOTATIONS};
    for (size_t i = 0; i < ASSAY_COUNT(sections); i++) merge_in_section(run, sections[i], false);
    repair_logical_copies(run->module);
}

const assay_pass assay_pass_remove_duplicates = {
    .name = "remove-duplicates",
    .summary = "Merge equal types, constants, decorations, capabilities, extensions and imports",
    .preserves = ASSAY_KEEPS_CODE,
    .run_on_module = remove_duplicates,
};

/* Structs that differ only in name stay apart, so reflection sees what it saw. */
static void unify_constants(assay_run *run) { merge_in_section(run, ASSAY_GLOBALS, true); }

const assay_pass assay_pass_unify_const = {
    .name = "unify-const",
    .summary = "Merge equal constants",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = unify_constants,
};
