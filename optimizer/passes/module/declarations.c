#include "declarations.h"

#include <assay/unstable/text.h>

assay_arguments assay_argument_words(assay_arena *arena, const char *text, const char *usage) {
    static const char separators[] = " \t\r\n,";
    assay_arguments words = {0};
    while (text && *(text += strspn(text, separators))) {
        int length = (int)strcspn(text, separators);
        assay_push(arena, &words, assay_format(arena, "%.*s", length, text));
        text += length;
    }
    if (!words.count) assay_fail(arena->context, ASSAY_BAD_USAGE, "%s", usage);
    return words;
}

uint32_t assay_argument_number(assay_arena *arena, const char *text, const char *usage) {
    uint64_t number = 0;
    if (!assay_number_parse((assay_number_format){.width = 32}, text, strlen(text), &number))
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s; '%s' is not a number", usage, text);
    return (uint32_t)number;
}

char *assay_argument_split(assay_arena *arena, char *word, const char *usage) {
    char *colon = strrchr(word, ':');
    if (!colon || colon == word || !colon[1])
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s; '%s' is not a pair", usage, word);
    *colon = '\0';
    return colon + 1;
}

uint32_t assay_decoration_of(const assay_inst *annotation) {
    for (uint32_t i = 0; i < annotation->count; i++)
        if (annotation->operands[i].kind == ASSAY_KIND_Decoration) return assay_word(annotation, i);
    return UINT32_MAX;
}

uint32_t assay_decoration_value(const assay_module *m, assay_id id, uint32_t decoration,
                                uint32_t otherwise) {
    const assay_use *found = assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration);
    return found ? found[1].word : otherwise;
}

void assay_remove_decoration(assay_run *run, assay_id id, uint32_t decoration) {
    assay_insts annotations = assay_annotations(run->scratch, run->module, id);
    assay_foreach (assay_inst *, annotation, &annotations)
        if (assay_decoration_of(*annotation) == decoration) assay_kill(run->module, *annotation);
}

void assay_set_decoration(assay_run *run, assay_id id, uint32_t decoration, uint32_t value) {
    const assay_use *found = assay_find_decoration(run->module, id, ASSAY_NO_MEMBER, decoration);
    if (!found)
        assay_decorate(run->module, id, decoration, &value, 1);
    else if (found[1].word != value)
        assay_set_operand(run->module, found->user, found[1].index, value);
}

void assay_remove_extension(assay_module *m, const char *name) {
    assay_foreach_global (extension, m, ASSAY_EXTENSIONS)
        if (assay_operand_string_is(extension, 0, name)) assay_kill(m, extension);
}

assay_id assay_indexed_type(const assay_module *m, assay_id type, assay_id index) {
    if (assay_opcode_of(m, type) != SpvOpTypeStruct) return assay_word(assay_def(m, type), 0);
    uint64_t member = 0;
    assay_const_bits(m, index, &member);
    return assay_element_type(m, type, member);
}

bool assay_is_descriptor(const assay_module *m, const assay_inst *inst) {
    return inst->opcode == SpvOpVariable &&
           assay_find_decoration(m, inst->id, ASSAY_NO_MEMBER, SpvDecorationDescriptorSet) &&
           assay_find_decoration(m, inst->id, ASSAY_NO_MEMBER, SpvDecorationBinding);
}

uint64_t assay_set_and_binding(const assay_module *m, assay_id variable) {
    /* All ones is the one key that a map cannot hold, and no device has that many sets. */
    uint32_t set = assay_decoration_value(m, variable, SpvDecorationDescriptorSet, 0);
    return assay_pair(ASSAY_MIN(set, UINT32_MAX - 1),
                      assay_decoration_value(m, variable, SpvDecorationBinding, 0));
}

assay_inst *assay_add_variable_like(assay_run *run, const assay_inst *model, assay_id pointee) {
    assay_module *m = run->module;
    uint32_t storage = assay_word(model, 0);
    assay_id type = assay_pointer_type(m, storage, pointee);
    assay_inst *variable = assay_emit_global(m, ASSAY_GLOBALS, SpvOpVariable, type, &storage, 1);
    assay_copy_decorations(m, model->id, variable->id);
    assay_insts entry_points = {0};
    assay_foreach_note (note, m, model->id)
        if (note->user->opcode == SpvOpEntryPoint)
            assay_push(run->scratch, &entry_points, note->user);
    assay_foreach (assay_inst *, entry_point, &entry_points)
        assay_add_operand(m, *entry_point, ASSAY_KIND_IdRef, variable->id);
    return variable;
}

void assay_add_callees(assay_arena *arena, const assay_module *m, assay_funcs *funcs) {
    assay_map seen = {0};
    assay_funcs given = *funcs;
    *funcs = (assay_funcs){0};
    assay_foreach (assay_func *, f, &given)
        if (!(*assay_map_at(arena, &seen, (*f)->id))++) assay_push(arena, funcs, *f);
    for (uint32_t i = 0; i < funcs->count; i++) {
        assay_foreach_block (block, funcs->items[i]) {
            assay_foreach_inst (inst, block) {
                /* Not only calls name functions: cooperative matrix operations do too. */
                assay_foreach_id_operand (use, inst) {
                    if (assay_opcode_of(m, use->word) == SpvOpFunction &&
                        !(*assay_map_at(arena, &seen, use->word))++)
                        assay_push(arena, funcs, assay_func_of(m, use->word));
                }
            }
        }
    }
}

assay_funcs assay_entry_point_funcs(assay_arena *arena, const assay_module *m,
                                    const assay_inst *entry_point) {
    assay_funcs funcs = {0};
    assay_push(arena, &funcs, assay_func_of(m, assay_word(entry_point, 1)));
    assay_add_callees(arena, m, &funcs);
    return funcs;
}

void assay_rewrite_as_return(assay_module *m, assay_inst *terminator) {
    assay_id type = assay_type_of(m, terminator->block->func->id);
    if (assay_opcode_of(m, type) == SpvOpTypeVoid)
        assay_rewrite(m, terminator, SpvOpReturn, NULL, 0);
    else
        assay_rewrite(m, terminator, SpvOpReturnValue, ASSAY_WORDS(assay_undef(m, type)));
}

bool assay_holds_floats(const assay_module *m, assay_id type) {
    if (!type) return false;
    if (assay_opcode_of(m, type) == SpvOpTypeMatrix) type = assay_word(assay_def(m, type), 0);
    return assay_opcode_of(m, assay_scalar_type(m, type)) == SpvOpTypeFloat &&
           assay_bit_width(m, type) == 32;
}

void assay_require_opcode(const assay_run *run, uint32_t opcode, const char *pass) {
    if (!assay_opcode_entry(opcode))
        assay_fail(
            run->scratch->context, ASSAY_BAD_USAGE,
            "--%s needs opcode %u: build Assay with newer SPIRV-Headers (grammar: SPIR-V %s)", pass,
            opcode, ASSAY_GRAMMAR_VERSION);
}
