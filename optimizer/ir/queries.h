/* Small questions about instructions and types that the optimizer's own files share. */
#ifndef ASSAY_IR_QUERIES_H
#define ASSAY_IR_QUERIES_H

#include <assay/internal/opcodes.h>
#include <assay/unstable/types.h>

#define GLSL(name) ASSAY_GLSL_OP(name)

/* Versions as in a module's header. */
enum { SPIRV_1_3 = 0x10300, SPIRV_1_4 = 0x10400, SPIRV_1_5 = 0x10500, SPIRV_1_6 = 0x10600 };

static inline const assay_op_info *assay_op_of(const assay_inst *inst) {
    return assay_op(assay_operation(inst));
}
/* Whether the instruction has any of these ASSAY_OP_... properties. */
static inline bool assay_is(const assay_inst *inst, uint64_t properties) {
    return assay_op_of(inst)->properties & properties;
}
/* An extended instruction's arguments follow its set and number. */
static inline uint32_t first_argument(const assay_inst *inst) {
    return inst->set == ASSAY_KIND_SetGlsl ? 2 : 0;
}

static inline assay_id assay_pointee_of(const assay_module *m, assay_id pointer) {
    return assay_pointee(m, assay_type_of(m, pointer));
}
static inline bool assay_is_array_type(const assay_module *m, assay_id type) {
    return assay_op_is(assay_opcode_of(m, type), ASSAY_OP_ARRAY_TYPE);
}
/* What remains of a type without the arrays around it. */
static inline assay_id assay_without_arrays(const assay_module *m, assay_id type) {
    while (assay_is_array_type(m, type)) type = assay_word(assay_def(m, type), 0);
    return type;
}
/* An access chain on a typed pointer, whether or not it steps. */
static inline bool assay_is_typed_chain(const assay_inst *inst) {
    return (assay_op(inst->opcode)->properties & (ASSAY_OP_CHAIN | ASSAY_OP_UNTYPED)) ==
           ASSAY_OP_CHAIN;
}

/* Its share of the module's `code_size`: the opcode, the type and the result count as three. */
static inline uint32_t assay_size_of(const assay_inst *inst) { return 3u + inst->count; }
/* An image, a sampler or both. */
static inline bool assay_is_handle(const assay_module *m, const assay_inst *value) {
    return assay_type(value) &&
           assay_op_is(assay_opcode_of(m, assay_type(value)), ASSAY_OP_HANDLE_TYPE);
}
static inline bool assay_is_descriptor_class(uint32_t storage) {
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassUniformConstant;
}

#endif
