/* Finds the code that decodes an instruction. */
#include "decoder.h"

static void nothing(decoder *d) { (void)d; }

static void assume(decoder *d) {
    uint32_t skip = interp_begin_skip(d, interp_cells(d, 0, 1));
    interp_emit_note(d, NOTE_FALSE_ASSUMPTION);
    interp_end_skip(d, skip);
}

static void extended(decoder *d) {
    assay_kind set = assay_raw_set(d->binary, interp_word(d, 0));
    uint32_t instruction = interp_word(d, 1);
    if (set == ASSAY_KIND_SetGlsl) {
        d->operands += 2;
        d->count -= 2;
        interp_decode_glsl(d, instruction);
    } else if (set == ASSAY_KIND_SetAmdTrinaryMinmax && instruction >= 1 && instruction <= 9) {
        d->operands += 2;
        d->count -= 2;
        interp_decode_trinary(d, instruction);
    } else if (set == ASSAY_KIND_SetAmdGcnShader && instruction == AmdGcnShaderTimeAMD) {
        interp_decode_amd_time(d);
    } else if (set == ASSAY_KIND_SetAmdGcnShader || set == ASSAY_KIND_SetAmdShaderBallot) {
        d->operands += 2;
        d->count -= 2;
        if (set == ASSAY_KIND_SetAmdGcnShader)
            interp_decode_amd_cube(d, instruction);
        else
            interp_decode_amd_ballot(d, instruction);
    } else if (set == ASSAY_KIND_SetDebugPrintf) {
        interp_decode_print(d);
    } else if (!assay_set_is_non_semantic(set) && set != ASSAY_KIND_SetDebugInfo &&
               set != ASSAY_KIND_SetOpenClDebugInfo) {
        const assay_raw_inst *import = assay_raw_def(d->binary, d->operands[0]);
        interp_require(d, import->opcode == SpvOpExtInstImport);
        const char *name = assay_string_decode(d->scratch, assay_raw_operands(d->binary, import));
        interp_unsupported(d, assay_format(d->arena, "instruction %u of %s", instruction, name));
    }
}

interp_handler *interp_handler_of(uint32_t opcode) {
    switch (opcode) {
    case SpvOpNop:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge:
    /* Which invocations run side by side is the device's choice anyway. */
    case SpvOpReorderThreadWithHitObjectNV:
    case SpvOpReorderThreadWithHintNV:
    case SpvOpReorderThreadWithHitObjectEXT:
    case SpvOpReorderThreadWithHintEXT: return nothing;
    case SpvOpFDot2MixAcc32VALVE:
    case SpvOpFDot2MixAcc16VALVE:
    case SpvOpFDot4MixAcc32VALVE: return interp_decode_mixed_dot;
    case SpvOpAssumeTrueKHR: return assume;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: return extended;
    case SpvOpFunctionCall: return interp_decode_call;
    case SpvOpVariable:
    case SpvOpUntypedVariableKHR: return interp_decode_variable;
    default: break;
    }
    interp_handler *handler = interp_memory_handler(opcode);
    if (!handler) handler = interp_composite_handler(opcode);
    if (!handler) handler = interp_arithmetic_handler(opcode);
    if (!handler) handler = interp_image_handler(opcode);
    if (!handler) handler = interp_matrix_handler(opcode);
    return handler ? handler : interp_effect_handler(opcode);
}

static bool is_elementwise(uint32_t opcode) {
    unsigned class = assay_opcode_class(opcode);
    if (interp_matrix_handler(opcode)) return false;
    return class == ASSAY_CLASS_ARITHMETIC || class == ASSAY_CLASS_CONVERSION ||
           opcode == SpvOpCompositeConstruct || opcode == SpvOpCompositeConstructReplicateEXT;
}

void interp_decode_instruction(decoder *d) {
    interp_handler *handler = interp_handler_of(d->opcode);
    if (!handler)
        interp_unsupported(d, assay_opcode_name(d->opcode));
    else if (d->type && d->type->unsupported)
        interp_unsupported(d, assay_opcode_name(d->type->unsupported));
    else if (d->type && d->type->matrix && is_elementwise(d->opcode))
        interp_decode_elementwise(d, handler);
    else
        handler(d);
}

bool assay_interp_supports(uint32_t opcode) {
    unsigned class = assay_opcode_class(opcode);
    if (class == ASSAY_CLASS_DEBUG || class == ASSAY_CLASS_ANNOTATION ||
        class == ASSAY_CLASS_MODE_SETTING || class == ASSAY_CLASS_EXTENSION)
        return true;
    if ((opcode >= SpvOpTypeVoid && opcode <= SpvOpTypeFunction && opcode != SpvOpTypeOpaque) ||
        (opcode >= SpvOpConstantTrue && opcode <= SpvOpFunctionEnd &&
         opcode != SpvOpConstantSampler) ||
        (opcode >= SpvOpPhi && opcode <= SpvOpUnreachable))
        return true;
    switch (opcode) {
    case SpvOpTypeForwardPointer:
    case SpvOpTypeUntypedPointerKHR:
    case SpvOpTypeAccelerationStructureKHR:
    case SpvOpTypeRayQueryKHR:
    case SpvOpTypeHitObjectNV:
    case SpvOpTypeHitObjectEXT:
    case SpvOpTypeBufferEXT:
    case SpvOpTypeTensorARM:
    case SpvOpConstantSizeOfEXT:
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV:
    case SpvOpTypeTensorLayoutNV:
    case SpvOpTypeTensorViewNV:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
    case SpvOpTerminateInvocation: return true;
    default: return interp_handler_of(opcode) != NULL;
    }
}
