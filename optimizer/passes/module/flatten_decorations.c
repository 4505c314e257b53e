/* Replaces decoration groups by plain decorations:
 *     OpDecorate %g Flat;  OpGroupDecorate %g %a %b   =>   OpDecorate %a Flat;  OpDecorate %b Flat
 */
#include "declarations.h"

static bool is_given_directly(const assay_module *m, const assay_use *target, bool is_member,
                              uint32_t decoration) {
    assay_foreach_note (note, m, target->word) {
        const assay_inst *given = note->user;
        if (assay_decoration_of(given) != decoration) continue;
        bool of_member = given->operands[1].kind != ASSAY_KIND_Decoration;
        if (of_member == is_member && (!is_member || assay_word(given, 1) == target[1].word))
            return true;
    }
    return false;
}

static void copy_to_target(assay_arena *arena, assay_module *m, const assay_inst *decoration,
                           const assay_use *target, bool is_member) {
    /* Two groups may say the same, but two plain decorations may not. */
    if (assay_word(decoration, 1) != SpvDecorationUserSemantic &&
        assay_word(decoration, 1) != SpvDecorationFuncParamAttr &&
        is_given_directly(m, target, is_member, assay_word(decoration, 1)))
        return;
    assay_words words = {0};
    assay_push(arena, &words, target->word);
    uint32_t opcode = decoration->opcode;
    if (is_member) {
        assay_push(arena, &words, target[1].word);
        opcode = opcode == SpvOpDecorateString ? SpvOpMemberDecorateString : SpvOpMemberDecorate;
    }
    for (uint32_t i = 1; i < decoration->count; i++)
        assay_push(arena, &words, assay_word(decoration, i));
    assay_emit_global(m, ASSAY_ANNOTATIONS, opcode, ASSAY_NO_ID, words.items, words.count);
}

void assay_flatten_decoration_groups(assay_module *m) {
    assay_arena *arena = assay_arena_create(m->arena->context);
    assay_foreach_global (inst, m, ASSAY_ANNOTATIONS) {
        bool of_members = inst->opcode == SpvOpGroupMemberDecorate;
        if (!of_members && inst->opcode != SpvOpGroupDecorate) continue;
        assay_insts decorations = assay_annotations(arena, m, assay_word(inst, 0));
        assay_foreach (assay_inst *, decoration, &decorations) {
            if (assay_decoration_of(*decoration) == UINT32_MAX) continue;
            for (uint32_t i = 1; i < inst->count; i += of_members ? 2 : 1)
                copy_to_target(arena, m, *decoration, &inst->operands[i], of_members);
        }
        assay_kill(m, inst);
    }
    assay_foreach_global (inst, m, ASSAY_ANNOTATIONS)
        if (inst->opcode == SpvOpDecorationGroup) assay_kill(m, inst);
    assay_arena_destroy(arena);
}

static void flatten_decorations(assay_run *run) { assay_flatten_decoration_groups(run->module); }

const assay_pass assay_pass_flatten_decorations = {
    .name = "flatten-decorations",
    .summary = "Replace decoration groups by plain decorations",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = flatten_decorations,
};
