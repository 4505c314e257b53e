/* A step that moves bindings or offsets makes the module read other memory, so running both sides
 * would show nothing. It is held instead to changing those numbers alone. */
#include "internal.h"

static bool has_groups(const assay_binary *binary) {
    for (uint32_t i = 0; i < binary->inst_count; i++)
        if (binary->insts[i].opcode == SpvOpDecorationGroup) return true;
    return false;
}

/* Groups may have had to be flattened, so with them every annotation may differ. */
static bool may_differ(const assay_binary *binary, const assay_raw_inst *inst, bool had_groups) {
    const uint32_t *operands = assay_raw_operands(binary, inst);
    if (had_groups &&
        (assay_opcode_class(inst->opcode) == ASSAY_CLASS_ANNOTATION || inst->opcode == SpvOpName))
        return true;
    switch (inst->opcode) {
    case SpvOpDecorate:
        return operands[1] == SpvDecorationBinding || operands[1] == SpvDecorationDescriptorSet;
    case SpvOpMemberDecorate: return operands[2] == SpvDecorationOffset;
    case SpvOpExecutionMode: return operands[1] == SpvExecutionModeMaximallyReconvergesKHR;
    /* The writer places lines anew, and gives ids to those of debug information. */
    case SpvOpExtension:
    case SpvOpLine:
    case SpvOpNoLine: return true;
    case SpvOpExtInst: {
        assay_kind set = assay_raw_set(binary, operands[0]);
        return set >= ASSAY_KIND_SetDebugInfo && set <= ASSAY_KIND_SetShaderDebugInfo;
    }
    default: return false;
    }
}

static assay_words fixed_words(assay_arena *arena, const assay_binary *binary, bool had_groups) {
    assay_words words = {0};
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (may_differ(binary, inst, had_groups)) continue;
        for (uint32_t k = inst->offset; k < assay_raw_first_operand(inst) + inst->count; k++)
            assay_push(arena, &words, binary->words[k]);
    }
    return words;
}

bool assay_only_layout_differs(assay_arena *arena, const assay_binary *before,
                               const assay_binary *after) {
    bool had_groups = has_groups(before);
    assay_words a = fixed_words(arena, before, had_groups),
                b = fixed_words(arena, after, had_groups);
    return a.count == b.count && (!a.count || !memcmp(a.items, b.items, a.count * sizeof *a.items));
}
