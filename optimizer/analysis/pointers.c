/* Questions about single pointers, and about what may run where the shader did not put it. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/alias.h>
#include <assay/unstable/edit.h>

bool assay_is_plain_access(const assay_inst *inst) {
    if (inst->opcode != SpvOpLoad && inst->opcode != SpvOpStore) return false;
    uint32_t mask_at = inst->opcode == SpvOpLoad ? 1 : 2;
    uint32_t harmless = SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask;
    return inst->count == mask_at || !(assay_word(inst, mask_at) & ~harmless);
}

bool assay_find_pointer_uses(assay_arena *arena, const assay_module *m, assay_id pointer,
                             assay_pointer_uses *uses) {
    *uses = (assay_pointer_uses){0};
    for (uint32_t next = 0;; pointer = uses->chains.items[next++]->id) {
        assay_foreach_use (use, m, pointer) {
            assay_inst *user = use->user;
            if (use->index != 0) return false;
            if (assay_is_access_chain(user))
                assay_push(arena, &uses->chains, user);
            else if (!assay_is_plain_access(user))
                return false;
            else if (user->opcode == SpvOpLoad)
                assay_push(arena, &uses->loads, user);
            else
                assay_push(arena, &uses->stores, user);
        }
        if (next == uses->chains.count) return true;
    }
}

assay_words assay_flatten_pointer(assay_arena *arena, const assay_module *m, assay_id pointer) {
    assay_words path = {0};
    const assay_inst *def = assay_def(m, pointer);
    for (; assay_is_access_chain(def) || def->opcode == SpvOpCopyObject;
         def = assay_operand_def(m, def, 0))
        for (uint32_t i = def->count - 1u; i > 0; i--) assay_push(arena, &path, assay_word(def, i));
    assay_push(arena, &path, def->id);
    for (uint32_t low = 0, high = path.count - 1; low < high; low++, high--) {
        assay_id id = path.items[low];
        path.items[low] = path.items[high];
        path.items[high] = id;
    }
    return path;
}

assay_id assay_path_type(const assay_module *m, const assay_id *path, uint32_t count) {
    assay_id type = assay_pointee(m, assay_type_of(m, path[0]));
    for (uint32_t i = 1; i < count && type; i++) {
        uint64_t member = 0;
        if (assay_opcode_of(m, type) == SpvOpTypeStruct && !assay_const_bits(m, path[i], &member))
            return ASSAY_NO_ID;
        type = assay_element_type(m, type, member);
    }
    return type;
}

assay_id assay_emit_pointer(assay_module *m, assay_inst *before, const assay_id *path,
                            uint32_t count) {
    if (count == 1) return path[0];
    assay_id type =
        assay_pointer_type(m, assay_storage_class_of(m, path[0]), assay_path_type(m, path, count));
    return assay_emit(m, before, SpvOpAccessChain, type, path, count)->id;
}

void assay_keep_pointer_protections(assay_module *m, assay_id from, assay_id to) {
    for (const assay_inst *def = assay_def(m, from);
         assay_is_access_chain(def) || def->opcode == SpvOpCopyObject;
         def = assay_operand_def(m, def, 0))
        assay_keep_protections(m, def->id, to);
}

static bool is_computable_scalar(const assay_module *m, const assay_inst *type) {
    uint32_t width = assay_word(type, 0);
    if (width >= 32) return true;
    if (type->opcode == SpvOpTypeFloat)
        return type->count == 1 && assay_has_capability(m, SpvCapabilityFloat16);
    return assay_has_capability(m, width == 16 ? SpvCapabilityInt16 : SpvCapabilityInt8);
}

uint32_t assay_computable_scalars(const assay_module *m, assay_id type, uint32_t limit) {
    const assay_inst *def = assay_def(m, type);
    if (!limit) return 0;
    switch (def->opcode) {
    case SpvOpTypeBool: return 1;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return is_computable_scalar(m, def);
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray: {
        uint64_t count = assay_element_count(m, type);
        if (!count || count > limit) return 0;
        return (uint32_t)count *
               assay_computable_scalars(m, assay_word(def, 0), limit / (uint32_t)count);
    }
    case SpvOpTypeStruct: {
        uint32_t total = 0;
        for (uint32_t i = 0; i < def->count; i++) {
            uint32_t scalars = assay_computable_scalars(m, assay_word(def, i), limit - total);
            if (!scalars) return 0;
            total += scalars;
        }
        return total;
    }
    default: return 0;
    }
}

const assay_inst *assay_variable_in_bounds(const assay_module *m, assay_id pointer) {
    enum { MAX_CHAINS = 16 }; /* unreachable code may have a cycle of them */
    const assay_inst *def = assay_def(m, pointer);
    for (unsigned chains = 0; assay_is_access_chain(def); def = assay_operand_def(m, def, 0))
        if (++chains > MAX_CHAINS || !assay_stays_in_bounds(m, def)) return NULL;
    return def->opcode == SpvOpVariable ? def : NULL;
}

bool assay_is_safe_to_load(const assay_module *m, assay_id pointer) {
    const assay_inst *variable = assay_variable_in_bounds(m, pointer);
    if (!variable) return false;
    switch (assay_word(variable, 0)) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassPushConstant: return true;
    /* A patch may have fewer vertices than declared. */
    case SpvStorageClassInput:
        return !assay_is_array_type(m, assay_pointee(m, assay_type(variable)));
    /* A descriptor may be unbound, and where others may write, an added load could race with them.
     */
    default: return false;
    }
}

bool assay_can_speculate(assay_module *m, const assay_inst *inst) {
    if (!inst->id) return false;
    unsigned effects = assay_effects(m, inst);
    if (inst->opcode == SpvOpLoad)
        return !(effects & ~(unsigned)ASSAY_MAY_TRAP) && assay_is_plain_access(inst) &&
               assay_is_safe_to_load(m, assay_word(inst, 0));
    return !effects && inst->opcode != SpvOpFunctionCall;
}
