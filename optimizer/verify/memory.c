/* Variables, loads, stores, access chains and atomics. */
#include "verifier.h"

static const id_facts *pointer_operand(verifier *v, const assay_inst *inst, uint32_t i) {
    const id_facts *type = operand_type(v, inst, i);
    REQUIRE_TYPES(v, is_pointer(type), "%s is not a pointer", id_text(v, assay_word(inst, i)));
    if (v->addressing != SpvAddressingModelLogical || v->has_variable_pointers ||
        v->before_legalization)
        return type;
    uint32_t origin = v->facts[assay_word(inst, i)].opcode;
    REQUIRE(v,
            origin != SpvOpUndef && origin != SpvOpConstantNull && origin != SpvOpLoad &&
                origin != SpvOpFunctionCall && origin != SpvOpCompositeExtract,
            "pointers", "a logical pointer cannot come from an %s", assay_opcode_name(origin));
    return type;
}

static bool points_to(const verifier *v, const id_facts *pointer, const id_facts *type) {
    return pointer->opcode != SpvOpTypePointer || type_part(v, pointer, 1) == type;
}

static void check_variable(verifier *v, const assay_inst *inst) {
    const id_facts *type = result_type(v, inst);
    uint32_t storage = assay_word(inst, 0);
    REQUIRE_TYPES(v, type->opcode == SpvOpTypePointer && type_word(v, type, 0) == storage,
                  "the type is not a pointer of the variable's storage class");
    REQUIRE(v, (storage == SpvStorageClassFunction) == (inst->block != NULL), "layout",
            "the variables of the Function storage class, and no others, are inside functions");
    REQUIRE_TYPES(
        v, storage != SpvStorageClassGeneric && storage != SpvStorageClassPhysicalStorageBuffer,
        "no variable has this storage class");
    const id_facts *pointee = type_part(v, type, 1);
    REQUIRE_TYPES(v, pointee->opcode != SpvOpTypeFunction, "no value has the variable's type");
    if (inst->count > 1) {
        const assay_inst *value = assay_operand_def(v->m, inst, 1);
        REQUIRE_TYPES(
            v, is_constant_like(v, value->id) || (is_variable(value->opcode) && !value->block),
            "the initializer is neither a constant nor a global variable");
        REQUIRE_TYPES(v, assay_type(value) == pointee->type,
                      "the initializer does not have the variable's type");
    }
    if (v->before_legalization) return;
    REQUIRE(v,
            !(pointee->holds & HOLDS_LOGICAL_POINTER) || !is_pointer(pointee) ||
                v->has_variable_pointers,
            "pointers", "a variable that holds a logical pointer needs variable pointers");
    REQUIRE(v,
            !(pointee->holds & HOLDS_STORAGE_ONLY) ||
                (storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate),
            "small-types", "without its capability, an 8- or 16-bit type cannot be in %s memory",
            assay_name_of(ASSAY_KIND_StorageClass, storage));
}

static void check_moved_type(verifier *v, const id_facts *type) {
    REQUIRE_TYPES(v, type->opcode != SpvOpTypeVoid && type->opcode != SpvOpTypeFunction,
                  "no value has the type that is accessed");
    if (!type->holds || v->before_legalization) return;
    REQUIRE_TYPES(v, !(type->holds & HOLDS_RUNTIME_ARRAY),
                  "a runtime array cannot be loaded or stored whole");
    REQUIRE(v,
            !(type->holds & HOLDS_STORAGE_ONLY) || type->family || type->opcode == SpvOpTypeMatrix,
            "small-types", "without their capability, 8- and 16-bit types move only singly");
}

static void check_writable(verifier *v, const id_facts *pointer) {
    uint32_t storage = type_word(v, pointer, 0);
    REQUIRE(v,
            v->before_legalization ||
                (storage != SpvStorageClassUniformConstant && storage != SpvStorageClassInput &&
                 storage != SpvStorageClassPushConstant),
            "pointers", "%s memory is read-only", assay_name_of(ASSAY_KIND_StorageClass, storage));
}

static void check_alignment(verifier *v, const assay_inst *inst, const id_facts *pointer,
                            uint32_t mask_at) {
    bool is_aligned =
        inst->count > mask_at && assay_word(inst, mask_at) & SpvMemoryAccessAlignedMask;
    uint32_t alignment = is_aligned ? assay_word(inst, mask_at + 1) : 1;
    REQUIRE(v, alignment && !(alignment & (alignment - 1)), "pointers",
            "the alignment is no power of two");
    REQUIRE_IN_FULL(v,
                    is_aligned || type_word(v, pointer, 0) != SpvStorageClassPhysicalStorageBuffer,
                    "pointers", "an access through a physical pointer must state its alignment");
}

static const id_facts *step_into(verifier *v, const id_facts *type, assay_id index) {
    if (is_vector(type, FAMILY_NUMBER | FAMILY_BOOL)) return &v->facts[type->scalar];
    if (type->opcode == SpvOpTypeStruct) {
        uint64_t member;
        REQUIRE_TYPES(v, assay_const_bits(v->m, index, &member),
                      "%s, an index into a struct, is not a constant", id_text(v, index));
        REQUIRE_TYPES(v, member < assay_def(v->m, type->type)->count, "%s is no member of %s",
                      id_text(v, index), id_text(v, type->type));
        return type_part(v, type, (uint32_t)member);
    }
    REQUIRE_TYPES(v,
                  assay_op_is(type->opcode, ASSAY_OP_ARRAY_TYPE) ||
                      type->opcode == SpvOpTypeMatrix ||
                      type->opcode == SpvOpTypeNodePayloadArrayAMDX,
                  "%s has no elements for the index %s", id_text(v, type->type), id_text(v, index));
    return type_part(v, type, 0);
}

static void check_access_chain(verifier *v, const assay_inst *inst, uint32_t first_index) {
    const id_facts *result = result_type(v, inst), *base = operand_type(v, inst, 0);
    REQUIRE_TYPES(v, result->opcode == SpvOpTypePointer && base->opcode == SpvOpTypePointer,
                  "the base or the result is not a pointer");
    REQUIRE_TYPES(v, type_word(v, result, 0) == type_word(v, base, 0) || v->before_legalization,
                  "the base and the result differ in storage class");
    const id_facts *type = type_part(v, base, 1);
    for (uint32_t i = 1; i < inst->count; i++) {
        REQUIRE_TYPES(v, is_scalar(operand_type(v, inst, i), FAMILY_INT),
                      "the index %s is not an integer", id_text(v, assay_word(inst, i)));
        if (i >= first_index) type = step_into(v, type, assay_word(inst, i));
    }
    REQUIRE_TYPES(v, type_part(v, result, 1) == type,
                  "the indices lead to %s, which the result does not point to",
                  id_text(v, type->type));
}

static void check_array_length(verifier *v, const assay_inst *inst) {
    const id_facts *pointer = operand_type(v, inst, 0);
    REQUIRE_TYPES(v, is_scalar(result_type(v, inst), FAMILY_UNSIGNED),
                  "the result is not an unsigned integer");
    REQUIRE_TYPES(v, pointer->opcode == SpvOpTypePointer, "the operand is not a pointer");
    const assay_inst *block = assay_def(v->m, type_word(v, pointer, 1));
    REQUIRE_TYPES(v,
                  block->opcode == SpvOpTypeStruct && block->count &&
                      assay_word(inst, 1) == block->count - 1u &&
                      v->facts[assay_word(block, block->count - 1u)].opcode ==
                          SpvOpTypeRuntimeArray,
                  "the member is not a runtime array at the end of a struct");
}

static void check_copy(verifier *v, const assay_inst *inst) {
    const id_facts *target = pointer_operand(v, inst, 0), *source = pointer_operand(v, inst, 1);
    if (inst->opcode == SpvOpCopyMemorySized) {
        REQUIRE_TYPES(v, is_scalar(operand_type(v, inst, 2), FAMILY_INT),
                      "the size is not an integer");
    } else if (source->opcode == SpvOpTypePointer) {
        REQUIRE_TYPES(v, points_to(v, target, type_part(v, source, 1)),
                      "the source and the target point to different types");
    }
}

static void check_texel_pointer(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst), *pointer = operand_type(v, inst, 0);
    REQUIRE_TYPES(v,
                  result->opcode == SpvOpTypePointer &&
                      type_word(v, result, 0) == SpvStorageClassImage &&
                      type_part(v, result, 1)->family & FAMILY_NUMBER,
                  "the result is not a pointer to a number in an image");
    REQUIRE_TYPES(v,
                  pointer->opcode == SpvOpTypePointer &&
                      type_part(v, pointer, 1)->opcode == SpvOpTypeImage,
                  "the operand does not point to an image");
    REQUIRE_TYPES(v,
                  operand_type(v, inst, 1)->family & FAMILY_INT &&
                      is_scalar(operand_type(v, inst, 2), FAMILY_INT),
                  "the coordinate or the sample is not an integer");
}

void assay_verify_memory(verifier *v, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpLoad: {
        const id_facts *pointer = pointer_operand(v, inst, 0);
        REQUIRE_TYPES(v, points_to(v, pointer, result_type(v, inst)),
                      "the pointer does not point to the result type");
        check_moved_type(v, result_type(v, inst));
        check_alignment(v, inst, pointer, 1);
        break;
    }
    case SpvOpStore: {
        const id_facts *pointer = pointer_operand(v, inst, 0), *object = operand_type(v, inst, 1);
        REQUIRE_TYPES(v,
                      points_to(v, pointer, object) ||
                          (v->before_legalization &&
                           assay_types_match_logically(v, type_part(v, pointer, 1), object)),
                      "the pointer does not point to the object's type");
        check_moved_type(v, object);
        check_writable(v, pointer);
        check_alignment(v, inst, pointer, 2);
        break;
    }
    case SpvOpVariable: check_variable(v, inst); break;
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized: check_copy(v, inst); break;
    case SpvOpArrayLength: check_array_length(v, inst); break;
    case SpvOpImageTexelPointer: check_texel_pointer(v, inst); break;
    default:
        if (assay_op_is(inst->opcode, ASSAY_OP_CHAIN) &&
            !assay_op_is(inst->opcode, ASSAY_OP_UNTYPED))
            check_access_chain(v, inst, 1u + assay_op_is(inst->opcode, ASSAY_OP_STEPS));
    }
}

static unsigned family_of_atomic(uint32_t opcode) {
    if (opcode == SpvOpAtomicLoad || opcode == SpvOpAtomicStore || opcode == SpvOpAtomicExchange)
        return FAMILY_NUMBER;
    return is_vendor_opcode(opcode) ? FAMILY_FLOAT : FAMILY_INT;
}

void assay_verify_atomic(verifier *v, const assay_inst *inst) {
    const id_facts *pointer = pointer_operand(v, inst, 0);
    if (inst->opcode == SpvOpAtomicFlagTestAndSet || inst->opcode == SpvOpAtomicFlagClear) return;
    const id_facts *type = assay_type(inst) ? result_type(v, inst) : operand_type(v, inst, 3);
    bool is_half_vector = type->family == FAMILY_FLOAT && type->width == 16;
    REQUIRE_TYPES(
        v, type->family & family_of_atomic(inst->opcode) && (type->lanes == 1 || is_half_vector),
        "the operation does not work on %s", id_text(v, type->type));
    REQUIRE_TYPES(v, points_to(v, pointer, type), "the pointer does not point to the value's type");
    for (uint32_t i = 1; i < inst->count; i++)
        REQUIRE_TYPES(
            v, inst->operands[i].kind != ASSAY_KIND_IdRef || operand_type(v, inst, i) == type,
            "%s is not of the result type", id_text(v, assay_word(inst, i)));
}
