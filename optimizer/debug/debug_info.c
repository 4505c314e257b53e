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

void assay_debug_settle(assay_func *f) {
    assay_module *m = f->module;
    assay_require(f, ASSAY_DOMINANCE);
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
