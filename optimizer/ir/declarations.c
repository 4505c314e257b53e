/* Capabilities, extensions, imports, names and decorations of a module. */
#include "ir/internal.h"

static assay_inst *emit_with_string(assay_module *m, assay_home section, uint32_t opcode,
                                    assay_id target, const char *text) {
    assay_words words = {0};
    if (target) assay_push(m->arena, &words, target);
    assay_string_encode(m->arena, &words, text, strlen(text));
    return assay_emit_global(m, section, opcode, ASSAY_NO_ID, words.items, words.count);
}

static assay_inst *find_by_string(const assay_module *m, assay_home section, const char *text) {
    assay_foreach_global (inst, m, section) {
        if (assay_operand_string_is(inst, 0, text)) return inst;
    }
    return NULL;
}

void assay_note_declaration(assay_module *m, const assay_inst *inst) {
    if (inst->home == ASSAY_GLOBALS && assay_is(inst, ASSAY_OP_COOPERATIVE_TYPE))
        m->contents |= ASSAY_HAS_COOPERATIVE_TYPES;
    if (inst->home != ASSAY_ANNOTATIONS || !inst->count) return;
    const assay_use *last = &inst->operands[inst->count - 1];
    if (last->kind == ASSAY_KIND_Decoration && last->word == SpvDecorationVolatile)
        m->contents |= ASSAY_HAS_VOLATILE;
}

void assay_decorate(assay_module *m, assay_id id, uint32_t decoration, const uint32_t *words,
                    uint32_t count) {
    uint32_t *all = ASSAY_RAW_ARRAY(m->arena, uint32_t, count + 2);
    all[0] = id;
    all[1] = decoration;
    for (uint32_t i = 0; i < count; i++) all[i + 2] = words[i];
    assay_emit_global(m, ASSAY_ANNOTATIONS, SpvOpDecorate, ASSAY_NO_ID, all, count + 2);
}

void assay_set_name(assay_module *m, assay_id id, const char *name) {
    assay_foreach_note (use, m, id) {
        if (use->user->opcode == SpvOpName) assay_kill(m, use->user);
    }
    emit_with_string(m, ASSAY_DEBUG_NAMES, SpvOpName, id, name);
}

bool assay_has_capability(const assay_module *m, uint32_t capability) {
    assay_foreach_global (inst, m, ASSAY_CAPABILITIES) {
        if (assay_word(inst, 0) == capability) return true;
    }
    return false;
}

void assay_add_capability(assay_module *m, uint32_t capability) {
    if (!assay_has_capability(m, capability))
        assay_emit_global(m, ASSAY_CAPABILITIES, SpvOpCapability, ASSAY_NO_ID, &capability, 1);
}

bool assay_has_extension(const assay_module *m, const char *name) {
    return find_by_string(m, ASSAY_EXTENSIONS, name) != NULL;
}

void assay_add_extension(assay_module *m, const char *name) {
    if (!assay_has_extension(m, name))
        emit_with_string(m, ASSAY_EXTENSIONS, SpvOpExtension, ASSAY_NO_ID, name);
}

assay_id assay_import(assay_module *m, const char *name) {
    const assay_inst *import = find_by_string(m, ASSAY_IMPORTS, name);
    if (!import) import = emit_with_string(m, ASSAY_IMPORTS, SpvOpExtInstImport, ASSAY_NO_ID, name);
    return import->id;
}

enum { UNSEEN, OPEN, PLACED };

static assay_inst *forward_declaration(const assay_module *m, assay_id pointer) {
    assay_foreach_note (use, m, pointer) {
        if (use->user->opcode == SpvOpTypeForwardPointer) return use->user;
    }
    return NULL;
}

static void push_requirement(const assay_module *m, assay_arena *arena, assay_insts *stack,
                             const assay_inst *user, assay_id id) {
    assay_inst *def = assay_def(m, id);
    if (!def || def->home != ASSAY_GLOBALS) return;
    if (def->opcode == SpvOpTypePointer && !assay_type(user)) {
        assay_inst *declaration = forward_declaration(m, id);
        if (declaration) def = declaration;
    }
    if (def->scratch == UNSEEN) assay_push(arena, stack, def);
}

void assay_sort_globals(assay_module *m) {
    assay_arena *arena = assay_arena_create(m->arena->context);
    assay_insts stack = {0};
    assay_foreach_global (inst, m, ASSAY_GLOBALS) inst->scratch = UNSEEN;
    for (assay_inst *root = m->sections[ASSAY_GLOBALS].first; root; root = root->next) {
        assay_push(arena, &stack, root);
        while (stack.count) {
            assay_inst *inst = assay_last(&stack);
            if (inst->scratch != UNSEEN) {
                if (inst->scratch == OPEN) assay_insert_before(m, inst, root);
                inst->scratch = PLACED;
                stack.count--;
                continue;
            }
            inst->scratch = OPEN;
            if (assay_type(inst)) push_requirement(m, arena, &stack, inst, assay_type(inst));
            if (inst->opcode == SpvOpTypeForwardPointer) continue;
            assay_foreach_id_operand (use, inst) {
                bool may_come_later = inst->opcode == SpvOpExtInstWithForwardRefsKHR ||
                                      inst->set == ASSAY_KIND_SetOpenClDebugInfo;
                const assay_inst *def = assay_def(m, use->word);
                if (def && !(may_come_later && assay_is_debug_info(def)))
                    push_requirement(m, arena, &stack, inst, use->word);
            }
        }
    }
    assay_arena_destroy(arena);
}
