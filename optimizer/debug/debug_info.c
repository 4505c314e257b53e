#include "debug/debug_info.h"

/* A variable gains a declaration from each inlined call that it is passed to. Only this many follow
 * it, or records would grow as calls times stores. */
enum { MOST_DECLARATIONS = 32 };

static bool is_available(const assay_inst *def, const assay_inst *holder, uint32_t position) {
    if (!def->block || def->opcode == SpvOpFunction) return true;
    if (def->block->func != holder->block->func) return false;
    if (def->block != holder->block) return assay_dominates(def->block, holder->block);
    /* The writer puts records after the phis and variables. */
    return def->scratch < position || def->opcode == SpvOpPhi || def->opcode == SpvOpVariable;
}

/* Inlining may put any pointer in place of a parameter. */
static bool declares_no_variable(const assay_module *m, const assay_inst *record) {
    if (assay_word(record, 1) != ShaderDebugInfoDebugDeclare || record->count < 4) return false;
    const assay_inst *def = assay_operand_def(m, record, 3);
    return !def || (def->opcode != SpvOpVariable && def->opcode != SpvOpFunctionParameter);
}

/* Splitting the entry block takes its records along. */
static void keep_definition_in_entry(assay_func *f) {
    assay_foreach_use_of_class (use, f->module, f->id, ASSAY_USE_DEBUG) {
        assay_inst *record = use->user;
        if (record->home == ASSAY_AS_RECORD && record->block != f->entry &&
            record->block->func == f && record->set == ASSAY_KIND_SetShaderDebugInfo &&
            assay_word(record, 1) == ShaderDebugInfoDebugFunctionDefinition) {
            assay_add_record(f->module, assay_clone(f->module, record), assay_terminator(f->entry));
            assay_kill(f->module, record);
            return;
        }
    }
}

void assay_debug_settle(assay_func *f) {
    assay_module *m = f->module;
    assay_require(f, ASSAY_DOMINANCE);
    keep_definition_in_entry(f);
    assay_foreach_block (block, f) {
        uint32_t position = 0;
        assay_foreach_inst (inst, block) inst->scratch = position++;
        assay_foreach_inst (inst, block) {
            ASSAY_FOREACH_FROM(record, inst->records, true) {
                bool is_sound = !declares_no_variable(m, record);
                assay_foreach_id_operand (use, record) {
                    const assay_inst *def = assay_def(m, use->word);
                    is_sound = is_sound && def && is_available(def, inst, inst->scratch);
                }
                if (!is_sound) assay_kill(m, record);
            }
        }
    }
}

static bool is_declaration(const assay_use *use) {
    return assay_word(use->user, 1) == ShaderDebugInfoDebugDeclare && use->index == 3;
}

/* The scope stays the declaration's: it tells which inlined copy of the variable is meant. */
static void take_line(assay_module *m, assay_inst *record, const assay_inst *position) {
    if (!position->location || position->location == record->location) return;
    assay_location location = *position->location;
    location.scope = record->location->scope;
    assay_set_location(m, record, assay_copy(m->arena, &location, sizeof location));
}

void assay_debug_note_value(assay_module *m, const assay_inst *variable, assay_id value,
                            assay_inst *position) {
    unsigned seen = 0;
    assay_foreach_use_of_class (use, m, variable->id, ASSAY_USE_DEBUG) {
        if (seen++ == MOST_DECLARATIONS) break;
        if (!is_declaration(use)) continue;
        assay_inst *record = assay_clone(m, use->user);
        assay_set_operand(m, record, 1, ShaderDebugInfoDebugValue);
        assay_set_operand(m, record, 3, value);
        assay_add_record(m, record, position);
        take_line(m, record, position);
    }
}

void assay_debug_note_part(assay_module *m, const assay_inst *whole, uint32_t index,
                           const assay_inst *part) {
    unsigned seen = 0;
    assay_foreach_use_of_class (use, m, whole->id, ASSAY_USE_DEBUG) {
        if (seen++ == MOST_DECLARATIONS) break;
        /* Only this set lets a declaration have indexes. */
        if (!is_declaration(use) || use->user->set != ASSAY_KIND_SetShaderDebugInfo) continue;
        assay_inst *record = assay_clone(m, use->user);
        assay_set_operand(m, record, 3, part->id);
        assay_add_operand(m, record, ASSAY_KIND_IdRef, assay_const_uint(m, index));
        assay_add_record(m, record, part->next);
    }
}

/* The DebugFunction that describes the function, or ASSAY_NO_ID. */
static assay_id description_of(const assay_func *f) {
    assay_foreach_use_of_class (use, f->module, f->id, ASSAY_USE_DEBUG)
        if (use->user->set == ASSAY_KIND_SetShaderDebugInfo &&
            assay_word(use->user, 1) == ShaderDebugInfoDebugFunctionDefinition)
            return assay_word(use->user, 2);
    return ASSAY_NO_ID;
}

static assay_id emit_like(assay_module *m, const assay_inst *model, const uint32_t *words,
                          uint32_t count) {
    return assay_emit_global(m, ASSAY_GLOBALS, SpvOpExtInst, assay_type(model), words, count)->id;
}

void assay_debug_note_localized(assay_module *m, const assay_inst *global, assay_inst *local) {
    /* The two kinds of variable have their operands in common up to the parent. */
    enum { PARENT = 7, FLAGS = 8, GLOBAL_VARIABLE = 9, GLOBAL_FLAGS = 10 };
    const assay_use *use = m->ids.items[global->id].uses[ASSAY_USE_DEBUG];
    while (use && (use->index != GLOBAL_VARIABLE ||
                   assay_word(use->user, 1) != ShaderDebugInfoDebugGlobalVariable))
        use = use->next;
    assay_id function = use ? description_of(local->block->func) : ASSAY_NO_ID;
    if (!function || use->user->set != ASSAY_KIND_SetShaderDebugInfo) return;

    const assay_inst *described = use->user;
    assay_id set = assay_word(described, 0);
    uint32_t words[FLAGS + 1] = {set, ShaderDebugInfoDebugLocalVariable, [PARENT] = function,
                                 [FLAGS] = assay_word(described, GLOBAL_FLAGS)};
    for (uint32_t i = 2; i < PARENT; i++) words[i] = assay_word(described, i);
    assay_id variable = emit_like(m, described, words, ASSAY_COUNT(words));
    assay_id as_it_is = emit_like(m, described, ASSAY_WORDS(set, ShaderDebugInfoDebugExpression));
    assay_inst *declaration =
        assay_create(m, SpvOpExtInst, assay_type(described),
                     ASSAY_WORDS(set, ShaderDebugInfoDebugDeclare, variable, local->id, as_it_is));
    assay_inst *scope = assay_emit_global(m, ASSAY_MARKERS, SpvOpExtInst, assay_type(described),
                                          ASSAY_WORDS(set, ShaderDebugInfoDebugScope, function));
    assay_set_location(
        m, declaration,
        assay_copy(m->arena, &(assay_location){.scope = scope}, sizeof(assay_location)));
    assay_add_record(m, declaration, local->next);
}
