/* Common types and constants, and questions about them. */

#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

enum { MOST_LANES = 16 };
/* Far more structs than one real type holds, counting each time that one is a member. */
enum { MOST_STRUCTS = 1024 };

assay_id assay_void_type(assay_module *m) { return assay_intern(m, SpvOpTypeVoid, 0, NULL, 0); }
assay_id assay_bool_type(assay_module *m) { return assay_intern(m, SpvOpTypeBool, 0, NULL, 0); }

assay_id assay_int_type(assay_module *m, uint32_t width, bool is_signed) {
    return assay_intern(m, SpvOpTypeInt, 0, ASSAY_WORDS(width, is_signed));
}

assay_id assay_float_type(assay_module *m, uint32_t width) {
    return assay_intern(m, SpvOpTypeFloat, 0, &width, 1);
}

assay_id assay_vector_type(assay_module *m, assay_id scalar, uint32_t lanes) {
    return lanes == 1 ? scalar : assay_intern(m, SpvOpTypeVector, 0, ASSAY_WORDS(scalar, lanes));
}

assay_id assay_pointer_type(assay_module *m, uint32_t storage_class, assay_id pointee) {
    return assay_intern(m, SpvOpTypePointer, 0, ASSAY_WORDS(storage_class, pointee));
}

assay_id assay_const(assay_module *m, assay_id type, uint64_t bits) {
    const assay_inst *def = assay_def(m, type);
    if (def->opcode == SpvOpTypeVector) {
        uint32_t count = assay_word(def, 1), room[MOST_LANES];
        uint32_t *lanes = count <= MOST_LANES ? room : ASSAY_RAW_ARRAY(m->arena, uint32_t, count);
        assay_id lane = assay_const(m, assay_word(def, 0), bits);
        for (uint32_t i = 0; i < count; i++) lanes[i] = lane;
        return assay_intern(m, SpvOpConstantComposite, type, lanes, count);
    }
    if (def->opcode == SpvOpTypeBool)
        return assay_intern(m, bits & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    uint32_t width = assay_word(def, 0);
    if (width < 32) {
        uint64_t mask = (1ull << width) - 1;
        bool is_negative =
            def->opcode == SpvOpTypeInt && assay_word(def, 1) && (bits & (mask ^ mask >> 1));
        bits = is_negative ? bits | ~mask : bits & mask;
    }
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return assay_intern(m, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

assay_id assay_const_uint(assay_module *m, uint32_t value) {
    return assay_const(m, assay_int_type(m, 32, false), value);
}

assay_id assay_const_bool(assay_module *m, bool value) {
    return assay_const(m, assay_bool_type(m), value);
}

assay_id assay_null(assay_module *m, assay_id type) {
    return assay_intern(m, SpvOpConstantNull, type, NULL, 0);
}

assay_id assay_undef(assay_module *m, assay_id type) {
    return assay_intern(m, SpvOpUndef, type, NULL, 0);
}

uint32_t assay_bit_width(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, assay_scalar_type(m, type));
    if (def->opcode == SpvOpTypeInt || def->opcode == SpvOpTypeFloat) return assay_word(def, 0);
    return def->opcode == SpvOpTypeBool;
}

uint64_t assay_element_count(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    uint64_t length;
    switch (def->opcode) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: return assay_word(def, 1);
    case SpvOpTypeStruct: return def->count;
    case SpvOpTypeArray: return assay_const_bits(m, assay_word(def, 1), &length) ? length : 0;
    default: return 0;
    }
}

assay_id assay_element_type(const assay_module *m, assay_id type, uint64_t index) {
    const assay_inst *def = assay_def(m, type);
    switch (def->opcode) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: return assay_word(def, 0);
    case SpvOpTypeStruct:
        return index < def->count ? assay_word(def, (uint32_t)index) : ASSAY_NO_ID;
    default: return ASSAY_NO_ID;
    }
}

/* `budget` bounds the walk, since shared members can make a type's tree exponentially large. */
static bool is_plain_within(const assay_module *m, assay_id type, uint32_t *budget) {
    const assay_inst *def = assay_def(m, type);
    switch (def->opcode) {
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV: return true;
    case SpvOpTypePointer: return assay_word(def, 0) == SpvStorageClassPhysicalStorageBuffer;
    case SpvOpTypeArray: return is_plain_within(m, assay_word(def, 0), budget);
    case SpvOpTypeStruct:
        if (*budget == 0) return false;
        --*budget;
        for (uint32_t i = 0; i < def->count; i++)
            if (!is_plain_within(m, assay_word(def, i), budget)) return false;
        return true;
    default: return false;
    }
}

bool assay_is_plain_data(const assay_module *m, assay_id type) {
    uint32_t budget = MOST_STRUCTS;
    return is_plain_within(m, type, &budget);
}

bool assay_const_bits(const assay_module *m, assay_id id, uint64_t *bits) {
    const assay_inst *def = assay_def(m, id);
    switch (def->opcode) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: *bits = def->opcode == SpvOpConstantTrue; return true;
    case SpvOpConstantNull: {
        uint32_t type = assay_opcode_of(m, assay_type(def));
        *bits = 0;
        return type == SpvOpTypeBool || type == SpvOpTypeInt || type == SpvOpTypeFloat;
    }
    case SpvOpConstant: {
        uint32_t width = assay_word(assay_def(m, assay_type(def)), 0);
        *bits = assay_pair(def->count > 1 ? assay_word(def, 1) : 0, assay_word(def, 0));
        if (width < 32) *bits &= (1ull << width) - 1;
        return width <= 64;
    }
    default: return false;
    }
}

assay_id assay_const_element(assay_module *m, assay_id id, uint32_t index) {
    const assay_inst *def = assay_def(m, id);
    if (def->opcode == SpvOpConstantComposite)
        return index < def->count ? assay_word(def, index) : ASSAY_NO_ID;
    if (def->opcode != SpvOpConstantNull && def->opcode != SpvOpUndef) return ASSAY_NO_ID;
    assay_id type = assay_element_type(m, assay_type(def), index);
    if (!type) return ASSAY_NO_ID;
    if (def->opcode == SpvOpUndef) return assay_undef(m, type);
    bool is_scalar = assay_scalar_type(m, type) == type && assay_bit_width(m, type);
    return is_scalar ? assay_const(m, type, 0) : assay_null(m, type);
}
