/* Strategies that remove instructions and declarations. */
#include "edits.h"

#include <assay/unstable/fold.h>

/* Bounds the search through a value's operands, their operands, and so on. */
enum { MAX_ANCESTORS = 48 };

static bool is_ordinary(const assay_inst *inst) {
    return inst->home == ASSAY_IN_BLOCK && inst->opcode != SpvOpFunctionParameter &&
           !assay_opcode_is_terminator(inst->opcode);
}

static void kill_site(reduce_draft *draft, reduce_site site) { assay_kill(draft->m, site.inst); }

static void list_entry_point(reduce_draft *draft, assay_inst *inst) {
    if (inst->opcode == SpvOpEntryPoint && (inst->previous || inst->next))
        reduce_add_site(draft, inst, 0);
}

static void remove_entry_point(reduce_draft *draft, reduce_site site) {
    assay_module *m = draft->m;
    assay_id function = assay_word(site.inst, 1);
    assay_kill(m, site.inst);
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry, 1) == function) return;
    assay_foreach_global (mode, m, ASSAY_MODES)
        if (assay_word(mode, 0) == function) assay_kill(m, mode);
}

const reduce_strategy assay_reduce_entry_points = {list_entry_point, remove_entry_point};

static bool was_dead(const reduce_draft *draft, const assay_inst *inst) {
    return assay_bit(draft->was_dead, inst->origin);
}

static void list_effect(reduce_draft *draft, assay_inst *inst) {
    if (!is_ordinary(inst) || was_dead(draft, inst)) return;
    if (!inst->id || !assay_is_used(draft->m, inst->id)) reduce_add_site(draft, inst, 0);
}

const reduce_strategy assay_reduce_effects = {list_effect, kill_site};

static void list_dead(reduce_draft *draft, assay_inst *inst) {
    if (!was_dead(draft, inst) || (inst->id && assay_is_used(draft->m, inst->id))) return;
    bool in_dead_function = inst->block && was_dead(draft, inst->block->func->signature.label);
    if (!in_dead_function || inst->opcode == SpvOpFunction || is_ordinary(inst))
        reduce_add_site(draft, inst, 0);
}

const reduce_strategy assay_reduce_dead_code = {list_dead, kill_site};

static bool is_used_value(const reduce_draft *draft, const assay_inst *inst) {
    return is_ordinary(inst) && inst->id && assay_is_used(draft->m, inst->id);
}

static void list_zero(reduce_draft *draft, assay_inst *inst) {
    if (is_used_value(draft, inst) && assay_is_plain_data(draft->m, assay_type(inst)))
        reduce_add_site(draft, inst, 0);
}

static void list_one(reduce_draft *draft, assay_inst *inst) {
    if (is_used_value(draft, inst) && assay_bit_width(draft->m, assay_type(inst)))
        reduce_add_site(draft, inst, 1);
}

static void replace_by_constant(reduce_draft *draft, reduce_site site) {
    assay_id constant = assay_reduce_constant(draft->m, assay_type(site.inst), site.choice);
    if (constant) assay_replace(draft->m, site.inst, constant);
}

const reduce_strategy assay_reduce_to_zero = {list_zero, replace_by_constant};
const reduce_strategy assay_reduce_to_one = {list_one, replace_by_constant};

static void list_foldable(reduce_draft *draft, assay_inst *inst) {
    if (!is_used_value(draft, inst) || !assay_is_foldable(inst)) return;
    assay_foreach_id_operand (use, inst)
        if (assay_def(draft->m, use->word)->block) return;
    reduce_add_site(draft, inst, 0);
}

static void fold(reduce_draft *draft, reduce_site site) {
    assay_run run = {draft->m, draft->arena, &(assay_options){0}};
    assay_floats floats = assay_floats_of(&run, site.inst->block->func);
    assay_id constant = assay_fold(&floats, site.inst, NULL, NULL);
    if (constant) assay_replace(draft->m, site.inst, constant);
}

const reduce_strategy assay_reduce_to_value = {list_foldable, fold, true};

/* An optimizer may fold a value to OpConstantNull, and then go wrong on that. */
static void replace_by_null(reduce_draft *draft, reduce_site site) {
    assay_replace(draft->m, site.inst,
                  assay_intern(draft->m, SpvOpConstantNull, assay_type(site.inst), NULL, 0));
}

const reduce_strategy assay_reduce_to_null = {list_one, replace_by_null, true};

static void list_null(reduce_draft *draft, assay_inst *inst) {
    if (inst->opcode == SpvOpConstantNull && assay_bit_width(draft->m, assay_type(inst)))
        reduce_add_site(draft, inst, 0);
}

/* In place, so that the zero stands above all that uses it. */
static void spell_out_null(reduce_draft *draft, reduce_site site) {
    assay_module *m = draft->m;
    assay_id type = assay_type(site.inst);
    uint32_t lanes = assay_lane_count(m, type), width = assay_bit_width(m, type);
    if (lanes == 1) {
        assay_rewrite(m, site.inst, width == 1 ? SpvOpConstantFalse : SpvOpConstant,
                      (const uint32_t[]){0, 0}, width == 1 ? 0 : (width + 31) / 32);
        return;
    }
    assay_inst *zero = assay_create(m, SpvOpConstantNull, assay_scalar_type(m, type), NULL, 0);
    assay_insert_before(m, zero, site.inst);
    spell_out_null(draft, (reduce_site){zero});
    assay_words parts = {0};
    while (parts.count < lanes) assay_push(draft->arena, &parts, zero->id);
    assay_rewrite(m, site.inst, SpvOpConstantComposite, parts.items, lanes);
}

const reduce_strategy assay_reduce_nulls = {list_null, spell_out_null};

static void list_operands(reduce_draft *draft, assay_inst *inst) {
    if (!is_used_value(draft, inst)) return;
    assay_foreach_id_operand (use, inst)
        if (use->word != inst->id && assay_type_of(draft->m, use->word) == assay_type(inst) &&
            assay_opcode_of(draft->m, use->word) != SpvOpFunction &&
            assay_opcode_of(draft->m, use->word) != SpvOpUndef)
            reduce_add_site(draft, inst, use->index);
}

static void replace_by_operand(reduce_draft *draft, reduce_site site) {
    assay_id operand = assay_word(site.inst, site.choice);
    if (operand != site.inst->id) assay_replace(draft->m, site.inst, operand);
}

const reduce_strategy assay_reduce_to_operand = {list_operands, replace_by_operand};

static void add_ancestor(reduce_draft *draft, assay_insts *found, assay_inst *inst) {
    if (inst->home != ASSAY_IN_BLOCK || found->count == MAX_ANCESTORS) return;
    assay_foreach (assay_inst *, known, found)
        if (*known == inst) return;
    assay_push(draft->arena, found, inst);
}

/* The instruction, then what flows into it, nearest first: through local variables too. */
static assay_insts ancestors(reduce_draft *draft, assay_inst *inst) {
    assay_insts found = {0};
    add_ancestor(draft, &found, inst);
    for (uint32_t i = 0; i < found.count; i++) {
        assay_inst *current = found.items[i];
        assay_foreach_id_operand (use, current)
            add_ancestor(draft, &found, assay_def(draft->m, use->word));
        if (current->opcode != SpvOpVariable) continue;
        assay_foreach_use (use, draft->m, current->id)
            if (use->user->opcode == SpvOpStore) add_ancestor(draft, &found, use->user);
    }
    return found;
}

static bool comes_before(const assay_inst *a, const assay_inst *b) {
    return a->block == b->block ? a->origin < b->origin : assay_dominates(a->block, b->block);
}

static void list_ancestors(reduce_draft *draft, assay_inst *inst) {
    if (!is_used_value(draft, inst) || inst->opcode == SpvOpVariable) return;
    assay_insts found = ancestors(draft, inst);
    for (uint32_t i = found.count; i-- > 1;)
        if (assay_type(found.items[i]) == assay_type(inst) && comes_before(found.items[i], inst))
            reduce_add_site(draft, inst, found.items[i]->id);
}

static void replace_by_ancestor(reduce_draft *draft, reduce_site site) {
    assay_replace(draft->m, site.inst, site.choice);
}

const reduce_strategy assay_reduce_to_ancestor = {list_ancestors, replace_by_ancestor, true};

static bool is_word_or_bool(const assay_module *m, assay_id type) {
    return type && (assay_bit_width(m, type) == 32 || assay_bit_width(m, type) == 1);
}

/* Something of `type`, which has 32-bit lanes, that shows as much of the value as it can. */
static assay_id convert(assay_module *m, assay_inst *before, assay_id value, assay_id type) {
    assay_id from = assay_type_of(m, value), scalar = assay_scalar_type(m, type);
    uint32_t have = assay_lane_count(m, from), want = assay_lane_count(m, type);
    assay_id same_lanes = assay_vector_type(m, scalar, have);
    if (assay_bit_width(m, from) == 1) {
        assay_id one = assay_reduce_constant(m, same_lanes, true),
                 zero = assay_const(m, same_lanes, 0);
        value = assay_emit(m, before, SpvOpSelect, same_lanes, ASSAY_WORDS(value, one, zero))->id;
    } else if (from != same_lanes) {
        bool to_float = assay_opcode_of(m, scalar) == SpvOpTypeFloat;
        value = assay_emit(m, before, to_float ? SpvOpConvertSToF : SpvOpBitcast, same_lanes,
                           ASSAY_WORDS(value))
                    ->id;
    }
    if (have == want) return value;
    if (want == 1)
        return assay_emit(m, before, SpvOpCompositeExtract, type, ASSAY_WORDS(value, 0))->id;
    uint32_t words[2 + 4] = {value, value, value, value};
    if (have == 1) return assay_emit(m, before, SpvOpCompositeConstruct, type, words, want)->id;
    for (uint32_t lane = 0; lane < want; lane++) words[2 + lane] = lane % have;
    return assay_emit(m, before, SpvOpVectorShuffle, type, words, 2 + want)->id;
}

/* A variable outside the functions, or a chain of constant indices into one. */
static bool is_fixed_pointer(const assay_module *m, const assay_inst *pointer) {
    if (!assay_is_access_chain(pointer)) return !pointer->block;
    assay_foreach_id_operand (use, pointer)
        if (assay_def(m, use->word)->block) return false;
    return true;
}

static bool can_show_values(const assay_module *m, const assay_inst *store) {
    if (store->opcode != SpvOpStore) return false;
    assay_id type = assay_type_of(m, assay_word(store, 1));
    return assay_bit_width(m, type) == 32 && assay_lane_count(m, type) <= 4 &&
           !assay_pointer_root(m, assay_word(store, 0))->block;
}

static bool can_be_shown(const assay_module *m, const assay_inst *value) {
    return is_word_or_bool(m, assay_type(value)) && assay_lane_count(m, assay_type(value)) <= 4;
}

static void list_early_stores(reduce_draft *draft, assay_inst *inst) {
    assay_module *m = draft->m;
    if (!can_show_values(m, inst)) return;
    bool can_move = is_fixed_pointer(m, assay_operand_def(m, inst, 0));
    assay_insts found = ancestors(draft, inst);
    for (uint32_t i = found.count; i-- > 1;)
        if (can_be_shown(m, found.items[i]) && (can_move || comes_before(found.items[i], inst)))
            reduce_add_site(draft, inst, found.items[i]->id);
}

static void move_store(assay_module *m, assay_inst *store, assay_block *block) {
    assay_inst *last = assay_terminator(block), *pointer = assay_operand_def(m, store, 0);
    if (pointer->block) {
        pointer = assay_clone(m, pointer);
        assay_insert_before(m, pointer, last);
        assay_set_operand(m, store, 0, pointer->id);
    }
    assay_insert_before(m, store, last);
}

static void store_value(assay_module *m, assay_inst *store, assay_id value) {
    assay_set_operand(m, store, 1,
                      convert(m, store, value, assay_type_of(m, assay_word(store, 1))));
}

/* Stores an earlier value, so that all between it and the output goes. */
static void store_early(reduce_draft *draft, reduce_site site) {
    const assay_inst *value = assay_def(draft->m, site.choice);
    if (!comes_before(value, site.inst)) move_store(draft->m, site.inst, value->block);
    store_value(draft->m, site.inst, value->id);
}

const reduce_strategy assay_reduce_early_stores = {list_early_stores, store_early, true};

/* Each value of a small function, with the first store that could show it. */
static void list_paths(reduce_draft *draft, assay_inst *inst) {
    assay_module *m = draft->m;
    if (draft->sites.count || !can_show_values(m, inst) ||
        !is_fixed_pointer(m, assay_operand_def(m, inst, 0)))
        return;
    assay_func *f = inst->block->func;
    if (f->entry == f->last || assay_opcode_of(m, assay_type(f->signature.label)) != SpvOpTypeVoid)
        return;
    assay_foreach_reachable_block (block, f)
        assay_foreach_inst (value, block)
            if (can_be_shown(m, value)) reduce_add_site(draft, inst, value->id);
    if (draft->sites.count > MAX_ANCESTORS) draft->sites.count = 0;
}

/* Goes straight to the value, stores it and returns: for a fault that shows only through the
 * control flow that it steers. */
static void store_on_path(reduce_draft *draft, reduce_site site) {
    assay_module *m = draft->m;
    assay_block *end = assay_def(m, site.choice)->block;
    move_store(m, site.inst, end);
    store_value(m, site.inst, site.choice);
    assay_rewrite(m, assay_terminator(end), SpvOpReturn, NULL, 0);
    for (assay_block *block = end;; block = block->idom) {
        if (block->merge) assay_kill(m, block->merge);
        if (block == block->func->entry) return;
        assay_rewrite(m, assay_terminator(block->idom), SpvOpBranch, ASSAY_WORDS(block->id));
    }
}

const reduce_strategy assay_reduce_paths = {list_paths, store_on_path, true};

/* Only what Vulkan never requires: the audit does not know all of its rules. */
static void list_decoration(reduce_draft *draft, assay_inst *inst) {
    if (inst->home == ASSAY_DEBUG_NAMES || inst->home == ASSAY_PROCESSES)
        reduce_add_site(draft, inst, 0);
    /* --trim-capabilities leaves it, but the audit refuses a module that still needs it. */
    if (inst->opcode == SpvOpCapability &&
        assay_word(inst, 0) == SpvCapabilityVariablePointersStorageBuffer)
        reduce_add_site(draft, inst, 0);
    if (inst->opcode != SpvOpDecorate && inst->opcode != SpvOpMemberDecorate) return;
    switch (assay_word(inst, inst->opcode == SpvOpDecorate ? 1 : 2)) {
    case SpvDecorationRelaxedPrecision:
    case SpvDecorationNoContraction:
    case SpvDecorationInvariant:
    case SpvDecorationCoherent:
    case SpvDecorationNonWritable:
    case SpvDecorationNonReadable:
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap:
    case SpvDecorationCentroid:
    case SpvDecorationNoPerspective: reduce_add_site(draft, inst, 0); break;
    default: break;
    }
}

const reduce_strategy assay_reduce_decorations = {list_decoration, kill_site};
