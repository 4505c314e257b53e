/* Pointers to buffers and push constants become untyped, and each instruction states the type that
 * it took from its pointer:
 *     %p = OpAccessChain %ptr_float %buffer %i  =>  OpUntypedAccessChainKHR %ptr %Block %buffer %i
 * A storage class stays typed if some user has no such form, as a cooperative load, whose stride
 * counts the pointee, has not. */
#include "declarations.h"

#include <assay/unstable/alias.h>

typedef struct conversion {
    assay_run *run;
    unsigned classes; /* a bit for each that is converted; see bit_of */
    bool has_row_major;
} conversion;

static unsigned bit_of(uint32_t storage) {
    static const uint16_t laid_out[] = {SpvStorageClassStorageBuffer, SpvStorageClassUniform,
                                        SpvStorageClassPushConstant,
                                        SpvStorageClassPhysicalStorageBuffer};
    for (unsigned i = 0; i < ASSAY_COUNT(laid_out); i++)
        if (laid_out[i] == storage) return 1u << i;
    return 0;
}

static unsigned class_of_type(const assay_module *m, assay_id type) {
    return type && assay_pointee(m, type) ? bit_of(assay_word(assay_def(m, type), 0)) : 0;
}

static bool can_do_without_pointee(const assay_inst *user) {
    switch (user->opcode) {
    case SpvOpLoad:
    case SpvOpStore:
    case SpvOpArrayLength:
    case SpvOpPhi:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpFunctionCall:
    case SpvOpReturnValue: return true;
    default:
        return assay_is(user, ASSAY_OP_CHAIN | ASSAY_OP_COMPUTES) ||
               assay_opcode_class(user->opcode) == ASSAY_CLASS_ATOMIC;
    }
}

/* A matrix has its layout from the struct around it. An untyped instruction cannot state that of a
 * matrix alone, or of a column whose numbers may lie apart. */
static bool is_within_matrix(const conversion *c, assay_id pointer) {
    const assay_module *m = c->run->module;
    assay_id type = assay_type_of(m, pointer);
    if (!(class_of_type(m, type) & c->classes)) return false;
    if (assay_opcode_of(m, assay_without_arrays(m, assay_pointee(m, type))) == SpvOpTypeMatrix)
        return true;
    const assay_inst *chain = assay_def(m, pointer);
    if (!c->has_row_major || !assay_is_access_chain(chain) || chain->count < 2) return false;
    assay_id outer = assay_pointee_of(m, assay_word(chain, 0));
    for (uint32_t i = 1; outer && i + 1 < chain->count; i++)
        outer = assay_indexed_type(m, outer, assay_word(chain, i));
    return outer && assay_opcode_of(m, outer) == SpvOpTypeMatrix;
}

static bool is_access(const assay_inst *inst) {
    return inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore;
}

static bool can_start_outside_matrix(const assay_module *m, const assay_use *pointer) {
    enum { MOST_SCALARS = 16 };
    return pointer->index == 0 && assay_is_access_chain(assay_def(m, pointer->word)) &&
           (assay_is_access_chain(pointer->user) ||
            (is_access(pointer->user) &&
             !assay_is_array_type(m, assay_pointee_of(m, pointer->word)) &&
             assay_computable_scalars(m, assay_pointee_of(m, pointer->word), MOST_SCALARS)));
}

static void join_base(conversion *c, assay_inst *chain) {
    assay_module *m = c->run->module;
    const assay_inst *base = assay_operand_def(m, chain, 0);
    assay_words words = {0};
    for (uint32_t i = 0; i < base->count; i++)
        assay_push(c->run->scratch, &words, assay_word(base, i));
    for (uint32_t i = 1; i < chain->count; i++)
        assay_push(c->run->scratch, &words, assay_word(chain, i));
    assay_rewrite(m, chain, SpvOpAccessChain, words.items, words.count);
    assay_keep_protections(m, base->id, chain->id);
}

/* One access for each column, or for each number of a column. Returns the first new instruction. */
static assay_inst *split_access(assay_module *m, assay_inst *access) {
    enum { MOST_PARTS = 4 };
    bool loads = access->opcode == SpvOpLoad;
    assay_id pointer = assay_word(access, 0), whole = assay_pointee_of(m, pointer);
    assay_id part = assay_element_type(m, whole, 0), parts[MOST_PARTS];
    assay_id to_part = assay_pointer_type(m, assay_storage_class_of(m, pointer), part);
    uint32_t count = (uint32_t)assay_element_count(m, whole), mask_at = loads ? 1 : 2;
    assay_inst *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
        assay_inst *chain = assay_emit(m, access, SpvOpAccessChain, to_part,
                                       ASSAY_WORDS(pointer, assay_const_uint(m, i)));
        assay_keep_protections(m, pointer, chain->id);
        if (!first) first = chain;
        assay_inst *copy = assay_clone(m, access);
        assay_insert_before(m, copy, access);
        assay_set_operand(m, copy, 0, chain->id);
        if (loads)
            assay_set_type(m, copy, part);
        else
            assay_set_operand(m, copy, 1,
                              assay_emit(m, copy, SpvOpCompositeExtract, part,
                                         ASSAY_WORDS(assay_word(access, 1), i))
                                  ->id);
        if (mask_at < copy->count && assay_word(copy, mask_at) & SpvMemoryAccessAlignedMask)
            assay_set_operand(m, copy, mask_at + 1, assay_bit_width(m, part) / 8);
        parts[i] = copy->id;
    }
    if (loads)
        assay_rewrite(m, access, SpvOpCompositeConstruct, parts, count);
    else
        assay_kill(m, access);
    return first;
}

static void start_outside_matrices(conversion *c, assay_block *block) {
    for (assay_inst *inst = block->insts.first; inst;) {
        bool is_inside = (is_access(inst) || assay_is_access_chain(inst)) &&
                         is_within_matrix(c, assay_word(inst, 0));
        if (is_inside && is_access(inst)) {
            inst = split_access(c->run->module, inst);
            continue;
        }
        if (is_inside) join_base(c, inst);
        inst = inst->next;
    }
}

static void rule_out_classes(void *user, assay_inst *inst) {
    conversion *c = user;
    const assay_module *m = c->run->module;
    if (!inst->block || assay_set_is_non_semantic(inst->set) || assay_is_debug_info(inst)) return;
    assay_foreach_id_operand (use, inst) {
        bool is_fine = is_within_matrix(c, use->word) ? can_start_outside_matrix(m, use)
                                                      : can_do_without_pointee(inst);
        if (!is_fine) c->classes &= ~class_of_type(m, assay_type_of(m, use->word));
    }
}

static uint32_t untyped_opcode(const assay_inst *inst) {
    if (inst->opcode == SpvOpArrayLength) return SpvOpUntypedArrayLengthKHR;
    bool in_bounds = assay_is(inst, ASSAY_OP_IN_BOUNDS);
    if (assay_is(inst, ASSAY_OP_STEPS))
        return in_bounds ? SpvOpUntypedInBoundsPtrAccessChainKHR : SpvOpUntypedPtrAccessChainKHR;
    return in_bounds ? SpvOpUntypedInBoundsAccessChainKHR : SpvOpUntypedAccessChainKHR;
}

static void state_type(conversion *c, assay_inst *inst, uint32_t opcode, uint32_t at,
                       assay_id pointer_type) {
    assay_module *m = c->run->module;
    if (!(class_of_type(m, pointer_type) & c->classes)) return;
    uint32_t *words = ASSAY_RAW_ARRAY(c->run->scratch, uint32_t, inst->count + 1u);
    for (uint32_t i = 0; i < inst->count; i++) words[i + (i >= at)] = assay_word(inst, i);
    words[at] = assay_pointee(m, pointer_type);
    assay_rewrite(m, inst, opcode, words, inst->count + 1u);
}

static void state_types(conversion *c) {
    assay_module *m = c->run->module;
    assay_foreach_func (f, m)
        assay_foreach_block (block, f) start_outside_matrices(c, block);
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (inst->opcode == SpvOpVariable)
            state_type(c, inst, SpvOpUntypedVariableKHR, 1, assay_type(inst));
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block)
                if (assay_is_typed_chain(inst) || inst->opcode == SpvOpArrayLength)
                    state_type(c, inst, untyped_opcode(inst), 0,
                               assay_type_of(m, assay_word(inst, 0)));
}

/* Each type keeps its id, since it may have an ArrayStride, or tell two function types apart. With
 * no pointee it needs no forward declaration. */
static void drop_pointees(conversion *c) {
    assay_module *m = c->run->module;
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        bool is_forward = inst->opcode == SpvOpTypeForwardPointer;
        assay_inst *type = is_forward ? assay_operand_def(m, inst, 0) : inst;
        if (!(class_of_type(m, type->id) & c->classes)) continue;
        assay_rewrite(m, type, SpvOpTypeUntypedPointerKHR, ASSAY_WORDS(assay_word(type, 0)));
        if (!is_forward) continue;
        assay_insert_before(m, type, inst);
        assay_kill(m, inst);
    }
}

static void convert_to_untyped(assay_run *run) {
    assay_module *m = run->module;
    conversion c = {run};
    assay_foreach_global (type, m, ASSAY_GLOBALS) c.classes |= class_of_type(m, type->id);
    assay_foreach_global (note, m, ASSAY_ANNOTATIONS)
        c.has_row_major |= assay_decoration_of(note) == SpvDecorationRowMajor;
    assay_walk_insts(m, rule_out_classes, &c);
    if (!c.classes) return;
    assay_require_opcode(run, SpvOpTypeUntypedPointerKHR, "convert-to-untyped");
    state_types(&c);
    drop_pointees(&c);
    assay_add_capability(m, SpvCapabilityUntypedPointersKHR);
    assay_add_extension(m, "SPV_KHR_untyped_pointers");
}

const assay_pass assay_pass_convert_to_untyped = {
    .name = "convert-to-untyped",
    .summary = "Make the pointers to buffers and push constants untyped",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = convert_to_untyped,
};
