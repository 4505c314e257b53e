/* Clamps each index of each access chain to what it indexes:
 *     OpAccessChain %array %i   =>   OpAccessChain %array UMin(%i, length - 1)
 * An unsigned minimum takes negative indices to the last element too. An array of descriptors
 * without a size, and one behind a physical pointer, have no length to clamp to. */
#include "declarations.h"

static assay_id emit_glsl(assay_module *m, assay_inst *before, uint32_t op, assay_id type,
                          assay_id a, assay_id b) {
    assay_id set = assay_import(m, "GLSL.std.450");
    return assay_emit(m, before, SpvOpExtInst, type, ASSAY_WORDS(set, op, a, b))->id;
}

static assay_id widen(assay_module *m, assay_inst *before, assay_id value, uint32_t width) {
    if (assay_bit_width(m, assay_type_of(m, value)) >= width) return value;
    return assay_emit(m, before, SpvOpUConvert, assay_int_type(m, width, false), &value, 1)->id;
}

static assay_id clamp_to_count(assay_module *m, assay_inst *chain, assay_id index, uint64_t count) {
    assay_id type = assay_type_of(m, index);
    uint64_t largest_index = UINT64_MAX >> (65 - assay_bit_width(m, type));
    uint64_t last = ASSAY_MIN(count - 1, largest_index), value = 0;
    if (assay_const_bits(m, index, &value))
        return value > last ? assay_const(m, type, last) : index;
    return emit_glsl(m, chain, GLSLstd450UMin, type, index, assay_const(m, type, last));
}

static assay_id clamp_to_length(assay_module *m, assay_inst *chain, assay_id index,
                                assay_id length) {
    index = widen(m, chain, index, assay_bit_width(m, assay_type_of(m, length)));
    assay_id type = assay_type_of(m, index), one = assay_const(m, type, 1);
    length = widen(m, chain, length, assay_bit_width(m, type));
    length = emit_glsl(m, chain, GLSLstd450UMax, type, length, one);
    assay_id last = assay_emit(m, chain, SpvOpISub, type, ASSAY_WORDS(length, one))->id;
    return emit_glsl(m, chain, GLSLstd450UMin, type, index, last);
}

/* The length of the runtime array that the operands of `chain` before `end` lead to. */
static assay_id runtime_length(assay_run *run, assay_inst *chain, uint32_t end) {
    assay_module *m = run->module;
    uint32_t storage = assay_storage_class_of(m, chain->id);
    if (storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer)
        return ASSAY_NO_ID;
    const assay_inst *path = chain;
    while (end == 1) {
        path = assay_operand_def(m, path, 0);
        if (!assay_is_access_chain(path) && path->opcode != SpvOpCopyObject) return ASSAY_NO_ID;
        end = path->count;
    }
    assay_id block = assay_word(path, 0), type = assay_pointee_of(m, block);
    for (uint32_t i = 1; i + 1 < end; i++) type = assay_indexed_type(m, type, assay_word(path, i));
    if (assay_opcode_of(m, type) != SpvOpTypeStruct) return ASSAY_NO_ID;
    if (end > 2) {
        block = assay_emit(m, chain, SpvOpAccessChain, assay_pointer_type(m, storage, type),
                           assay_operand_words(run->scratch, path), end - 1)
                    ->id;
        assay_keep_protections(m, path->id, block);
        assay_keep_protections(m, chain->id, block);
    }
    return assay_emit(m, chain, SpvOpArrayLength, assay_int_type(m, 32, false),
                      ASSAY_WORDS(block, assay_def(m, type)->count - 1u))
        ->id;
}

static assay_id clamped_index(assay_run *run, assay_inst *chain, uint32_t place, assay_id type) {
    assay_module *m = run->module;
    const assay_inst *def = assay_def(m, type);
    assay_id index = assay_word(chain, place), length = ASSAY_NO_ID;
    uint64_t count = assay_element_count(m, type);
    if (def->opcode == SpvOpTypeStruct) return index;
    if (count) return clamp_to_count(m, chain, index, count);
    uint64_t value = 0;
    if (assay_const_bits(m, index, &value) && value == 0) return index;
    if (def->opcode == SpvOpTypeArray) length = assay_word(def, 1);
    if (def->opcode == SpvOpTypeRuntimeArray) length = runtime_length(run, chain, place);
    return length ? clamp_to_length(m, chain, index, length) : index;
}

static void clamp_chain(assay_run *run, assay_inst *chain) {
    assay_module *m = run->module;
    assay_id type = assay_pointee_of(m, assay_word(chain, 0));
    for (uint32_t i = 1; i < chain->count; i++) {
        assay_id index = assay_word(chain, i), clamped = clamped_index(run, chain, i, type);
        if (clamped != index) {
            assay_keep_protections(m, index, clamped);
            assay_set_operand(m, chain, i, clamped);
        }
        type = assay_indexed_type(m, type, index);
    }
}

static bool steps_or_copies(const assay_inst *inst) {
    return inst->opcode == SpvOpPtrAccessChain || inst->opcode == SpvOpCopyObject;
}

static bool passes_runtime_array(const assay_module *m, const assay_inst *chain) {
    for (; assay_is_access_chain(chain) || steps_or_copies(chain);
         chain = assay_operand_def(m, chain, 0)) {
        if (steps_or_copies(chain)) continue;
        assay_id type = assay_pointee_of(m, assay_word(chain, 0));
        for (uint32_t i = 1; i < chain->count; i++) {
            if (assay_opcode_of(m, type) == SpvOpTypeRuntimeArray) return true;
            type = assay_indexed_type(m, type, assay_word(chain, i));
        }
    }
    return false;
}

/* Code that runs all or not at all gets one number: a call may end the invocation. */
static void number_stretches(assay_func *f) {
    uint32_t stretch = 0;
    assay_foreach_block (block, f) {
        stretch++;
        assay_foreach_inst (inst, block) {
            inst->scratch = stretch;
            stretch += inst->opcode == SpvOpFunctionCall;
        }
    }
}

/* Whether the pointer is accessed there, or another is derived from it. */
static bool stays_in_sight(const assay_use *use) {
    uint32_t opcode = use->user->opcode;
    if (opcode == SpvOpStore) return use->index == 0;
    if (opcode == SpvOpPtrEqual || opcode == SpvOpPtrNotEqual || opcode == SpvOpPtrDiff)
        return false;
    return opcode == SpvOpCopyObject || assay_opcode_class(opcode) == ASSAY_CLASS_MEMORY ||
           assay_opcode_class(opcode) == ASSAY_CLASS_ATOMIC;
}

/* Asking for a length accesses the descriptor, which may be unbound where the chain stands. A
 * variable pointer has no length where it is accessed, so its buffer must be bound earlier. */
static void move_to_users(assay_run *run, assay_inst *chain) {
    assay_module *m = run->module;
    assay_foreach_use (use, m, chain->id) {
        assay_inst *user = use->user;
        if (user->home != ASSAY_IN_BLOCK) continue;
        if (!stays_in_sight(use)) run->changed |= ASSAY_CHANGED_BUFFERS_NEEDED;
        if (user->scratch == chain->scratch) continue;
        assay_inst *copy = assay_clone(m, chain),
                   *place =
                       user->opcode == SpvOpPhi ? assay_terminator(assay_use_block(m, use)) : user;
        copy->scratch = place->scratch;
        assay_insert_before(m, copy, place);
        assay_set_operand(m, user, use->index, copy->id);
    }
    if (!assay_is_used(m, chain->id)) assay_kill(m, chain);
}

static void clamp_indices(assay_run *run, assay_func *f) {
    /* A kernel cannot use GLSL.std.450. */
    if (assay_has_capability(run->module, SpvCapabilityKernel)) return;
    number_stretches(f);
    for (uint32_t i = f->reachable.count; i-- > 0;)
        assay_foreach_inst_reverse (inst, f->reachable.items[i])
            if (passes_runtime_array(run->module, inst)) move_to_users(run, inst);
    assay_foreach_reachable_block (block, f)
        assay_foreach_inst (inst, block)
            if (assay_is_access_chain(inst)) clamp_chain(run, inst);
}

const assay_pass assay_pass_graphics_robust_access = {
    .name = "graphics-robust-access",
    .summary = "Clamp every index of an access chain to its array, matrix or vector",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_KEEPS_CODE,
    .may_change = ASSAY_CHANGED_BUFFERS_NEEDED,
    .run_on_function = clamp_indices,
};
