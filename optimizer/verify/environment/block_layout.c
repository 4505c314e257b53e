/* Offsets and strides of the types in buffers and push constants, by Vulkan's "Offset and Stride
 * Assignment". Each of its layouts is a rule of its own, so an output must keep to the strictest
 * that its input met: the device may offer no other. */
#include "environment.h"

#include <stdlib.h>

typedef enum layout { SCALAR, BASE, EXTENDED, LAYOUT_COUNT } layout;
enum { VEC4_BYTES = 16, POINTER_BYTES = 8 };

static const char *const rule_of_layout[LAYOUT_COUNT] = {"scalar-layout", "base-layout",
                                                         "extended-layout"};

typedef struct extent {
    uint64_t size, alignment;
} extent;

typedef struct placed_member {
    uint32_t offset, index;
    extent extent;
} placed_member;

typedef struct layouts {
    survey *s;
    uint8_t *wanted;   /* by type: a bit for each layout that it must meet */
    assay_map structs; /* by type and layout: its extent */
    layout layout;
} layouts;

static uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

static uint64_t aggregate_alignment(const layouts *l, uint64_t alignment) {
    return l->layout == EXTENDED ? round_up(alignment, VEC4_BYTES) : alignment;
}

static extent vector_extent(const layouts *l, uint32_t width, uint32_t lanes) {
    uint64_t bytes = ASSAY_MAX(width / 8, 1);
    return (extent){bytes * lanes, l->layout == SCALAR ? bytes : bytes * (lanes > 2 ? 4 : lanes)};
}

static extent repeated(layouts *l, extent element, uint64_t count, uint32_t stride,
                       uint32_t decoration) {
    uint64_t alignment = aggregate_alignment(l, element.alignment);
    EXPECT(l->s, stride && stride % alignment == 0 && stride >= element.size,
           rule_of_layout[l->layout], decoration,
           "%s %u does not fit elements of %u bytes aligned to %u", decoration_name(decoration),
           stride, (uint32_t)element.size, (uint32_t)alignment);
    /* A length that is not known counts as the least that it can be. */
    uint64_t size = (ASSAY_MIN(ASSAY_MAX(count, 1), UINT32_MAX) - 1) * stride + element.size;
    return (extent){ASSAY_MIN(size, UINT32_MAX), alignment};
}

static extent matrix_extent(layouts *l, const id_facts *type, const decorations *member) {
    const id_facts *column = type_part(l->s->v, type, 0);
    uint32_t rows = column->lanes, columns = type_word(l->s->v, type, 1);
    bool by_rows = has(member, SpvDecorationRowMajor);
    EXPECT(l->s, by_rows || has(member, SpvDecorationColMajor), "matrix-layout", 0,
           "a matrix in a block needs RowMajor or ColMajor");
    EXPECT(l->s, has(member, SpvDecorationMatrixStride), "matrix-layout", 1,
           "a matrix in a block needs a MatrixStride");
    return repeated(l, vector_extent(l, column->width, by_rows ? columns : rows),
                    by_rows ? rows : columns, member->matrix_stride, SpvDecorationMatrixStride);
}

static extent extent_of(layouts *l, const id_facts *type, const decorations *member) {
    survey *s = l->s;
    const id_facts *arrays[MAX_TYPE_DEPTH + 1];
    uint32_t depth = 0;
    for (; is_array(type); type = type_part(s->v, type, 0)) arrays[depth++] = type;
    extent result = {POINTER_BYTES, POINTER_BYTES};
    if (type->lanes) {
        result = vector_extent(l, type->width, type->lanes);
    } else if (type->opcode == SpvOpTypeMatrix) {
        result = matrix_extent(l, type, member);
    } else if (type->opcode == SpvOpTypeStruct) {
        uint64_t known = assay_map_get(&l->structs, assay_pair(type->type, l->layout));
        result = (extent){known >> 32, ASSAY_MAX((uint32_t)known, 1)};
    }
    while (depth--) {
        const decorations *all = own_decorations(s, arrays[depth]->type);
        EXPECT(s, has(all, SpvDecorationArrayStride), "array-stride", 0,
               "%s is in a block and has no ArrayStride", id_text(s->v, arrays[depth]->type));
        result = repeated(l, result, assay_element_count(s->m, arrays[depth]->type),
                          all->array_stride, SpvDecorationArrayStride);
    }
    return result;
}

/* Since Vulkan 1.1 a vector may start at any of its components' alignment, if it does not
 * straddle 16 bytes without need. */
static bool is_aligned(const layouts *l, const id_facts *type, const placed_member *member) {
    uint64_t offset = member->offset, size = member->extent.size;
    if (l->layout == SCALAR || type->lanes < 2) return offset % member->extent.alignment == 0;
    if (size > VEC4_BYTES) return offset % VEC4_BYTES == 0;
    return offset % (size / type->lanes) == 0 && offset % VEC4_BYTES + size <= VEC4_BYTES;
}

static int by_offset(const void *a, const void *b) {
    const placed_member *x = a, *y = b;
    uint64_t first = assay_pair(x->offset, x->index), second = assay_pair(y->offset, y->index);
    return (first > second) - (first < second);
}

static void check_struct(layouts *l, const id_facts *type) {
    survey *s = l->s;
    uint32_t count = member_count(s, type);
    placed_member *members = ASSAY_RAW_ARRAY(s->v->scratch, placed_member, count);
    for (uint32_t i = 0; i < count; i++) {
        const decorations *all = assay_decorations_of(s, type->type, (int32_t)i);
        EXPECT(s, has(all, SpvDecorationOffset), "offset", 0,
               "member %u is in a block and has no Offset", i);
        members[i] = (placed_member){all->offset, i, extent_of(l, type_part(s->v, type, i), all)};
    }
    qsort(members, count, sizeof *members, by_offset);
    uint64_t end = 0, free_from = 0, alignment = 1;
    for (const placed_member *member = members; member != members + count; member++) {
        const id_facts *part = type_part(s->v, type, member->index);
        EXPECT(s, is_aligned(l, part, member), rule_of_layout[l->layout], 0,
               "member %u is not aligned at offset %u", member->index, member->offset);
        EXPECT(s, member->offset >= free_from, rule_of_layout[l->layout], 1,
               "member %u at offset %u overlaps the one before it or its padding", member->index,
               member->offset);
        alignment = ASSAY_MAX(alignment, member->extent.alignment);
        free_from = end = member->offset + member->extent.size;
        if (l->layout != SCALAR && !part->family)
            free_from = round_up(end, member->extent.alignment);
    }
    *assay_map_at(s->v->scratch, &l->structs, assay_pair(type->type, l->layout)) = assay_pair(
        (uint32_t)ASSAY_MIN(end, UINT32_MAX), (uint32_t)aggregate_alignment(l, alignment));
}

static unsigned layouts_of(const survey *s, uint32_t storage, const id_facts *type) {
    const unsigned usual = 1 << SCALAR | 1 << BASE;
    switch (storage) {
    case SpvStorageClassUniform:
        return is_decorated(s, type->type, SpvDecorationBlock) ? usual | 1 << EXTENDED : usual;
    case SpvStorageClassWorkgroup:
        return has_capability(s->v, SpvCapabilityWorkgroupMemoryExplicitLayoutKHR) &&
                       is_block(s, type)
                   ? usual
                   : 0;
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer:
    case SpvStorageClassShaderRecordBufferKHR:
    case SpvStorageClassPushConstant: return usual;
    default: return 0;
    }
}

static void want(layouts *l, uint32_t storage, const id_facts *type) {
    if (!type) return;
    type = without_arrays(l->s, type);
    l->wanted[type->type] |= (uint8_t)layouts_of(l->s, storage, type);
}

void assay_survey_block_layouts(survey *s) {
    if (s->options->block_layout == ASSAY_ANY_LAYOUT) return;
    layouts l = {s, ASSAY_NEW_ARRAY(s->v->scratch, uint8_t, s->m->ids.count)};
    const assay_list *globals = &s->m->sections[ASSAY_GLOBALS];
    /* Backwards, so that each struct comes before those that it holds. */
    for (const assay_inst *inst = globals->last; inst; inst = inst->previous) {
        if (is_variable(inst->opcode)) want(&l, assay_word(inst, 0), data_type(s, inst));
        if (inst->opcode == SpvOpTypePointer &&
            assay_word(inst, 0) == SpvStorageClassPhysicalStorageBuffer)
            want(&l, assay_word(inst, 0), &s->v->facts[assay_word(inst, 1)]);
        for (uint32_t i = 0; inst->opcode == SpvOpTypeStruct && i < inst->count; i++)
            l.wanted[without_arrays(s, &s->v->facts[assay_word(inst, i)])->type] |=
                l.wanted[inst->id];
    }
    layout last = s->options->block_layout == ASSAY_SCALAR_LAYOUT ? SCALAR : EXTENDED;
    for (const assay_inst *inst = globals->first; inst; inst = inst->next) {
        if (inst->opcode != SpvOpTypeStruct) continue;
        s->inst = inst;
        for (l.layout = SCALAR; l.layout <= last; l.layout++)
            if (l.wanted[inst->id] >> l.layout & 1) check_struct(&l, &s->v->facts[inst->id]);
    }
}
