/* Questions about types and constants, and the tables that find or add them. */
#ifndef ASSAY_TYPES_H
#define ASSAY_TYPES_H

#include <assay/unstable/ir.h>

/* The undecorated type, constant or OpUndef with these operands, added to the end of the globals
 * if there is none. An OpTypeStruct or a specialization constant is always new. */
assay_id assay_intern(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                      uint32_t count);

assay_id assay_void_type(assay_module *m);
assay_id assay_bool_type(assay_module *m);
assay_id assay_int_type(assay_module *m, uint32_t width, bool is_signed);
assay_id assay_float_type(assay_module *m, uint32_t width);
/* The scalar itself for one lane. */
assay_id assay_vector_type(assay_module *m, assay_id scalar, uint32_t lanes);
assay_id assay_pointer_type(assay_module *m, uint32_t storage_class, assay_id pointee);

/* Of a bool, integer or float type, from the low bits; for a vector type, that in every lane. */
assay_id assay_const(assay_module *m, assay_id type, uint64_t bits);
assay_id assay_const_uint(assay_module *m, uint32_t value);
assay_id assay_const_bool(assay_module *m, bool value);
assay_id assay_null(assay_module *m, assay_id type);
assay_id assay_undef(assay_module *m, assay_id type);

static inline assay_id assay_type_of(const assay_module *m, assay_id value) {
    return assay_type(assay_def(m, value));
}
static inline uint32_t assay_opcode_of(const assay_module *m, assay_id id) {
    return assay_def(m, id)->opcode;
}
/* A vector's component type; any other type itself. */
static inline assay_id assay_scalar_type(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    return def->opcode == SpvOpTypeVector ? assay_word(def, 0) : type;
}
static inline uint32_t assay_lane_count(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    return def->opcode == SpvOpTypeVector ? assay_word(def, 1) : 1;
}
/* Of an integer or float, or a vector of them; 1 for bool; else 0. */
uint32_t assay_bit_width(const assay_module *m, assay_id type);
/* ASSAY_NO_ID unless the type is an OpTypePointer. */
static inline assay_id assay_pointee(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    return def->opcode == SpvOpTypePointer ? assay_word(def, 1) : ASSAY_NO_ID;
}
/* Of a pointer value, typed or not; UINT32_MAX for any other value. */
static inline uint32_t assay_storage_class_of(const assay_module *m, assay_id pointer) {
    const assay_inst *type = assay_def(m, assay_type_of(m, pointer));
    bool is_pointer =
        type && (type->opcode == SpvOpTypePointer || type->opcode == SpvOpTypeUntypedPointerKHR);
    return is_pointer ? assay_word(type, 0) : UINT32_MAX;
}
/* Of a vector, matrix, struct or array. 0 for any other type, and where it is not a constant. */
uint64_t assay_element_count(const assay_module *m, assay_id type);
/* The index matters only for a struct. ASSAY_NO_ID if there is no such element. */
assay_id assay_element_type(const assay_module *m, assay_id type, uint64_t index);
/* Whether a value may go through OpPhi and live in a Function variable: it holds no logical
 * pointer and no image, sampler or other handle. */
bool assay_is_plain_data(const assay_module *m, assay_id type);

/* Specialization constants and OpUndef are not. */
static inline bool assay_is_constant(const assay_inst *def) {
    return def->opcode == SpvOpConstant || def->opcode == SpvOpConstantComposite ||
           def->opcode == SpvOpConstantTrue || def->opcode == SpvOpConstantFalse ||
           def->opcode == SpvOpConstantNull;
}
static inline uint64_t assay_width_mask(uint32_t width) {
    return width < 64 ? (1ull << width) - 1 : UINT64_MAX;
}
static inline int64_t assay_sign_extend(uint64_t bits, uint32_t width) {
    uint64_t sign = assay_width_mask(width) ^ assay_width_mask(width) >> 1;
    return (int64_t)(((bits & assay_width_mask(width)) ^ sign) - sign);
}
/* The zero-extended bits of a scalar constant, OpConstantNull included. */
bool assay_const_bits(const assay_module *m, assay_id id, uint64_t *bits);
/* An element of an OpConstantComposite, OpConstantNull or OpUndef; else ASSAY_NO_ID. */
assay_id assay_const_element(assay_module *m, assay_id id, uint32_t index);

#endif
