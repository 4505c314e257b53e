/* Decorations, types and their layouts. */
#include "cooperative.h"
#include "decoder.h"

/* No descriptor has the range for more words; such a length is a difference that wrapped. */
enum { LONGEST_ARRAY = 1 << 30 };
enum { FLAGS_KEY = 0xFFFF, DEEPEST_TYPE = 256 };

static uint64_t key_of(assay_id id, uint32_t member, uint32_t decoration) {
    return assay_pair(id, member << 16 | (decoration & 0xFFFF));
}

static uint32_t flag_of(uint32_t decoration) {
    switch (decoration) {
    case SpvDecorationFlat: return IS_FLAT;
    case SpvDecorationNoPerspective: return IS_NO_PERSPECTIVE;
    case SpvDecorationCentroid: return IS_CENTROID;
    case SpvDecorationSample: return IS_SAMPLE;
    case SpvDecorationPatch: return IS_PATCH;
    case SpvDecorationPerPrimitiveEXT: return IS_PER_PRIMITIVE;
    case SpvDecorationPerVertexKHR: return IS_PER_VERTEX;
    case SpvDecorationInvariant: return IS_INVARIANT;
    case SpvDecorationCoherent: return IS_COHERENT;
    case SpvDecorationVolatile: return IS_VOLATILE;
    case SpvDecorationAliased: return IS_ALIASED;
    case SpvDecorationNonUniform: return IS_NON_UNIFORM;
    case SpvDecorationNoContraction: return IS_NO_CONTRACTION;
    case SpvDecorationRelaxedPrecision: return IS_RELAXED;
    case SpvDecorationNoSignedWrap: return IS_NO_SIGNED_WRAP;
    case SpvDecorationNoUnsignedWrap: return IS_NO_UNSIGNED_WRAP;
    case SpvDecorationBlock: return IS_BLOCK;
    case SpvDecorationBufferBlock: return IS_BUFFER_BLOCK;
    case SpvDecorationRowMajor: return IS_ROW_MAJOR;
    case SpvDecorationSaturatedToLargestFloat8NormalConversionEXT: return IS_SATURATED;
    case SpvDecorationNonWritable: return IS_NON_WRITABLE;
    case SpvDecorationNonReadable: return IS_NON_READABLE;
    case SpvDecorationRestrict:
    case SpvDecorationRestrictPointer: return IS_RESTRICT;
    case SpvDecorationPassthroughNV: return IS_PASSTHROUGH;
    default: return 0;
    }
}

/* `words` are a decoration and its operands. */
static void decorate(decoder *d, assay_id id, uint32_t member, const uint32_t *words,
                     uint32_t count) {
    if (member > WHOLE) return;
    uint32_t flag = flag_of(words[0]);
    if (count > 1) {
        d->ids[id].flags |= HAS_OPERANDS;
        *assay_map_at(d->scratch, &d->decorations, key_of(id, member, words[0])) =
            words + 1 - d->binary->words;
    } else if (member == WHOLE) {
        d->ids[id].flags |= flag;
    } else if (flag) {
        *assay_map_at(d->scratch, &d->decorations, key_of(id, member, FLAGS_KEY)) |= flag;
    }
}

/* A group's `link` and `earlier` chain the instructions that decorate it. */
static void apply_group(decoder *d, const assay_raw_inst *inst, const assay_map *earlier) {
    const uint32_t *words = assay_raw_operands(d->binary, inst);
    uint32_t step = inst->opcode == SpvOpGroupDecorate ? 1 : 2;
    if (assay_raw_def(d->binary, words[0])->opcode != SpvOpDecorationGroup) return;
    for (uint32_t at = d->ids[words[0]].link; at; at = assay_map_get(earlier, at)) {
        const assay_raw_inst *note = &d->binary->insts[at - 1];
        for (uint32_t i = 1; i + step <= inst->count; i += step)
            decorate(d, words[i], step == 1 ? WHOLE : words[i + 1],
                     assay_raw_operands(d->binary, note) + 1, note->count - 1);
    }
}

void interp_scan_decorations(decoder *d) {
    assay_map earlier = {0};
    for (uint32_t i = 0; i < d->binary->inst_count; i++) {
        const assay_raw_inst *inst = &d->binary->insts[i];
        const uint32_t *words = assay_raw_operands(d->binary, inst);
        switch (inst->opcode) {
        case SpvOpFunction: return;
        case SpvOpDecorate:
        case SpvOpDecorateId:
            decorate(d, words[0], WHOLE, words + 1, inst->count - 1);
            if (assay_raw_def(d->binary, words[0])->opcode == SpvOpDecorationGroup) {
                *assay_map_at(d->scratch, &earlier, i + 1) = d->ids[words[0]].link;
                d->ids[words[0]].link = i + 1;
            }
            break;
        case SpvOpMemberDecorate:
            decorate(d, words[0], words[1], words + 2, inst->count - 2);
            break;
        case SpvOpGroupDecorate:
        case SpvOpGroupMemberDecorate: apply_group(d, inst, &earlier); break;
        default: break;
        }
    }
}

uint32_t interp_member_flags(decoder *d, assay_id id, uint32_t member) {
    return assay_map_get(&d->decorations, key_of(id, member, FLAGS_KEY));
}

const uint32_t *interp_decoration(decoder *d, assay_id id, uint32_t member, uint32_t decoration) {
    if (!(d->ids[id].flags & HAS_OPERANDS)) return NULL;
    uint64_t at = assay_map_get(&d->decorations, key_of(id, member, decoration));
    return at ? d->binary->words + at : NULL;
}

static interp_type *new_type(decoder *d, const assay_raw_inst *inst) {
    interp_type *type = ASSAY_NEW(d->arena, interp_type);
    *type = (interp_type){.id = inst->id,
                          .opcode = inst->opcode,
                          .flags = d->ids[inst->id].flags,
                          .cells = 1,
                          .size = 4,
                          .descriptors = 1,
                          .operands = assay_raw_operands(d->binary, inst)};
    const uint32_t *stride = interp_decoration(d, inst->id, WHOLE, SpvDecorationArrayStride);
    if (stride) type->stride = *stride;
    if (inst->opcode == SpvOpTypePointer || inst->opcode == SpvOpTypeUntypedPointerKHR) {
        type->cells = 2;
        type->size = 8;
    }
    return d->ids[inst->id].type = type;
}

interp_type *interp_type_of(decoder *d, assay_id type) {
    interp_id *info = interp_info(d, type);
    const assay_raw_inst *def = assay_raw_def(d->binary, type);
    if (info->type && !def->type) return info->type;
    if (def->opcode != SpvOpTypePointer && def->opcode != SpvOpTypeUntypedPointerKHR)
        interp_malformed(d, "it needs a type that is not declared before it");
    return new_type(d, def);
}

static uint32_t capped(uint64_t value, uint32_t cap) { return value < cap ? value : cap; }

static void encoded_float_type(decoder *d, interp_type *type) {
    uint32_t bits = d->operands[0], encoding = d->operands[1];
    type->is_float = true;
    type->bits = encoding == SpvFPEncodingBFloat16KHR ? 16 : 8;
    type->size = type->bits / 8;
    type->word = encoding == SpvFPEncodingBFloat16KHR     ? ASSAY_WORD_BFLOATS
                 : encoding == SpvFPEncodingFloat8E4M3EXT ? ASSAY_WORD_E4M3S
                                                          : ASSAY_WORD_E5M2S;
    bool is_known = type->word != ASSAY_WORD_E5M2S || encoding == SpvFPEncodingFloat8E5M2EXT;
    if (!is_known || bits != type->bits) type->unsupported = type->opcode;
}

static void scalar_type(decoder *d, interp_type *type) {
    uint32_t bits = interp_word(d, 0);
    type->is_float = type->opcode == SpvOpTypeFloat;
    if (type->is_float && d->count > 1) {
        encoded_float_type(d, type);
        return;
    }
    if (bits != 16 && bits != 32 && bits != 64 && (bits != 8 || type->is_float)) {
        type->unsupported = type->opcode;
        bits = 32;
    }
    type->bits = bits;
    type->cells = interp_cells_of(bits);
    type->size = bits / 8;
    if (type->is_float)
        type->word = bits == 16   ? ASSAY_WORD_HALVES
                     : bits == 32 ? ASSAY_WORD_FLOAT
                                  : ASSAY_WORD_DOUBLE_LOW;
    else if (bits == 32)
        type->word = interp_word(d, 1) ? ASSAY_WORD_INT : ASSAY_WORD_UINT;
    else
        type->word = bits == 8    ? ASSAY_WORD_BYTES
                     : bits == 16 ? ASSAY_WORD_SHORTS
                                  : ASSAY_WORD_LONG_LOW;
}

static void contain(decoder *d, interp_type *type, const interp_type *part) {
    type->depth = ASSAY_MAX(type->depth, part->depth + 1);
    if (type->depth > DEEPEST_TYPE) interp_malformed(d, "types nest too deeply");
    if (part->unsupported) type->unsupported = part->unsupported;
    type->unsized |= part->unsized;
    type->flags |= part->flags & IS_COHERENT;
}

static void sequence_type(decoder *d, interp_type *type, uint32_t length) {
    interp_type *element = type->element = interp_type_of(d, interp_word(d, 0));
    contain(d, type, element);
    type->length = length;
    type->cells = capped((uint64_t)element->cells * length, MOST_CELLS);
    type->descriptors = capped((uint64_t)element->descriptors * length, ELEMENT_MASK);
    if (!type->stride) type->stride = element->size;
    type->size = capped((uint64_t)type->stride * length, INT32_MAX);
    if (interp_is_array(type)) return;
    uint32_t most = type->opcode == SpvOpTypeMatrix ? 4 : 16;
    interp_require(d, element->bits && length && length <= most &&
                          (type->opcode == SpvOpTypeMatrix
                               ? element->opcode == SpvOpTypeVector && element->length <= 4
                               : !element->element));
    type->bits = element->bits;
    type->word = element->word;
    type->is_float = element->is_float;
}

/* A copy of a matrix, or of an array of them, whose strides are those that a member gives it. */
static interp_type *with_matrix_layout(decoder *d, interp_type *type, uint32_t stride,
                                       bool row_major) {
    if (interp_innermost(type)->opcode != SpvOpTypeMatrix) return type;
    interp_type *copy = assay_copy(d->arena, type, sizeof *type);
    copy->leaves[1] = NULL;
    if (interp_is_array(type)) {
        copy->element = with_matrix_layout(d, type->element, stride, row_major);
        return copy;
    }
    copy->element = assay_copy(d->arena, type->element, sizeof *type);
    copy->element->leaves[1] = NULL;
    copy->stride = row_major ? type->bits / 8 : stride;
    copy->element->stride = row_major ? stride : type->bits / 8;
    copy->size = stride * (row_major ? type->element->length : type->length);
    return copy;
}

static void struct_type(decoder *d, interp_type *type) {
    type->length = d->count;
    type->members = ASSAY_RAW_ARRAY(d->arena, interp_member, d->count);
    type->cells = type->size = type->descriptors = 0;
    for (uint32_t i = 0; i < d->count; i++) {
        interp_member member = {interp_type_of(d, d->operands[i]), type->cells, type->size,
                                type->descriptors, interp_member_flags(d, type->id, i)};
        const uint32_t *offset = interp_decoration(d, type->id, i, SpvDecorationOffset);
        const uint32_t *stride = interp_decoration(d, type->id, i, SpvDecorationMatrixStride);
        if (offset) member.offset = *offset;
        if (stride)
            member.type = with_matrix_layout(d, member.type, *stride, member.flags & IS_ROW_MAJOR);
        contain(d, type, member.type);
        type->flags |= member.flags & IS_COHERENT;
        type->cells = capped(type->cells + member.type->cells, MOST_CELLS);
        type->descriptors = capped(type->descriptors + member.type->descriptors, ELEMENT_MASK);
        uint32_t end = capped((uint64_t)member.offset + member.type->size, INT32_MAX);
        type->size = ASSAY_MAX(type->size, end);
        type->members[i] = member;
    }
}

void interp_decode_type(decoder *d) {
    if (!d->inst->id || d->ids[d->inst->id].type) return;
    interp_type *type = new_type(d, d->inst);
    d->ids[type->id].type = NULL; /* so that it cannot contain itself */
    switch (d->opcode) {
    case SpvOpTypeVoid: type->cells = 0; break;
    case SpvOpTypeBool:
        type->bits = 32;
        type->word = ASSAY_WORD_BOOL;
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: scalar_type(d, type); break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: sequence_type(d, type, interp_word(d, 1)); break;
    case SpvOpTypeArray: {
        uint32_t length = interp_size(d, interp_word(d, 1), 0, LONGEST_ARRAY);
        if (!length) interp_malformed(d, "its length is zero");
        sequence_type(d, type, length);
        break;
    }
    case SpvOpTypeRuntimeArray:
        sequence_type(d, type, 0);
        type->unsized = true;
        break;
    case SpvOpTypeStruct: struct_type(d, type); break;
    case SpvOpTypeSampledImage:
        type->element = interp_type_of(d, interp_word(d, 0));
        interp_require(d, type->element->opcode == SpvOpTypeImage);
        type->cells = 2;
        break;
    case SpvOpTypeAccelerationStructureKHR: type->cells = 2; break;
    case SpvOpTypeHitObjectNV:
    case SpvOpTypeHitObjectEXT:
    case SpvOpTypeRayQueryKHR: type->cells = 3; break;
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV: interp_decode_matrix_type(d, type); break;
    case SpvOpTypeTensorLayoutNV: type->cells = LAYOUT_CELLS; break;
    case SpvOpTypeTensorViewNV: type->cells = VIEW_CELLS; break;
    case SpvOpTypeBufferEXT:
    case SpvOpTypeTensorARM:
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR:
    case SpvOpTypeFunction: break;
    default: type->unsupported = d->opcode;
    }
    d->ids[type->id].type = type;
    d->has_large_types |= type->cells >= LARGE_VALUE;
}

static interp_leaf *add_leaves(const interp_type *type, uint32_t offset, interp_leaf *leaf) {
    if (!type->cells) return leaf;
    if (type->members) {
        for (uint32_t i = 0; i < type->length; i++)
            leaf = add_leaves(type->members[i].type, offset + type->members[i].offset, leaf);
    } else if (type->length) {
        for (uint32_t i = 0; i < type->length; i++)
            leaf = add_leaves(type->element, offset + i * type->stride, leaf);
    } else {
        bool is_address =
            (type->opcode == SpvOpTypePointer || type->opcode == SpvOpTypeUntypedPointerKHR) &&
            type->operands[0] == SpvStorageClassPhysicalStorageBuffer;
        uint8_t word = is_address ? ASSAY_WORD_ADDRESS_LOW : type->word;
        for (uint32_t i = 0; i < type->cells; i++)
            *leaf++ = (interp_leaf){offset + 4 * i, ASSAY_MIN(type->size, 4),
                                    type->bits || is_address ? word + i : ASSAY_WORD_HANDLE};
    }
    return leaf;
}

const interp_leaf *interp_leaves(decoder *d, interp_type *type, bool explicit_layout) {
    if (type->leaves[explicit_layout]) return type->leaves[explicit_layout];
    if (type->cells >= MOST_CELLS) interp_malformed(d, "its value is too large");
    interp_leaf *leaves = ASSAY_RAW_ARRAY(d->arena, interp_leaf, type->cells);
    add_leaves(type, 0, leaves);
    for (uint32_t i = 0; !explicit_layout && i < type->cells; i++) leaves[i].offset = 4 * i;
    return type->leaves[explicit_layout] = leaves;
}
