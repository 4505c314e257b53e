/* Choices, words, types and constants. */
#include "gen.h"

uint32_t gen_below(gen *g, uint32_t limit) {
    if (limit <= 1) return 0;
    if (g->bytes == g->bytes_end) {
        if (g->bytes) g->budget = 0;
        return (uint32_t)((assay_random(&g->random) >> 32) * limit >> 32);
    }
    uint32_t value = *g->bytes++;
    if (limit > 256 && g->bytes != g->bytes_end) value = value << 8 | *g->bytes++;
    return value % limit;
}

bool gen_chance(gen *g, uint32_t percent) { return gen_below(g, 256) * 100 < percent * 256; }

uint32_t gen_one_of(gen *g, const uint32_t *options, size_t count) {
    return options[gen_below(g, (uint32_t)count)];
}

assay_id gen_new_id(gen *g) {
    gen_id *info = ASSAY_NEW(g->arena, gen_id);
    info->id = g->ids.count;
    assay_push(g->arena, &g->ids, info);
    return info->id;
}

void gen_emit(gen *g, assay_words *section, const uint32_t *words, size_t count) {
    assay_push(g->arena, section, (uint32_t)count << 16 | words[0]);
    for (size_t i = 1; i < count; i++) assay_push(g->arena, section, words[i]);
    g->instructions++;
    if (section == &g->code) {
        g->budget--;
        g->function->cost += g->nesting.trips;
    }
}

void gen_extend(gen *g, assay_words *section, uint32_t start, uint32_t word) {
    assay_push(g->arena, section, word);
    section->items[start] += 1 << 16;
}

void gen_extend_string(gen *g, assay_words *section, uint32_t start, const char *text) {
    uint32_t before = section->count;
    assay_string_encode(g->arena, section, text, strlen(text));
    section->items[start] += (section->count - before) << 16;
}

static void describe_type(gen *g, gen_id *type) {
    const uint32_t *operands = type->operands;
    switch (type->opcode) {
    case SpvOpTypeBool: type->scalar = type->id; break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        type->scalar = type->id;
        type->width = operands[0];
        break;
    case SpvOpTypeVector:
        type->scalar = type->element = operands[0];
        type->width = gen_info(g, operands[0])->width;
        type->count = operands[1];
        break;
    case SpvOpTypeMatrix:
        type->element = operands[0];
        type->count = operands[1];
        break;
    case SpvOpTypeStruct: type->count = type->operand_count; break;
    case SpvOpTypePointer:
        type->storage = operands[0];
        type->element = operands[1];
        break;
    default: break;
    }
}

assay_id gen_define(gen *g, assay_words *section, const uint32_t *words, size_t count) {
    assay_id id = gen_new_id(g);
    gen_id *info = gen_info(g, id);
    info->opcode = words[0];
    info->type = words[1];
    info->operand_count = (uint32_t)count - 2;
    info->operands = assay_copy(g->arena, words + 2, info->operand_count * sizeof *words);
    if (!info->type) describe_type(g, info);

    uint32_t start = section->count;
    gen_emit(g, section, words, info->type ? 2 : 1);
    gen_extend(g, section, start, id);
    for (size_t i = 2; i < count; i++) gen_extend(g, section, start, words[i]);
    return id;
}

assay_id gen_intern(gen *g, const uint32_t *words, size_t count) {
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) hash = assay_hash(hash, words[i]);
    uint64_t *known = assay_map_at(g->arena, &g->interned, hash >> 1);
    if (!*known) *known = gen_define(g, &g->globals, words, count);
    return (assay_id)*known;
}

void gen_capability(gen *g, uint32_t capability) {
    for (uint32_t i = 1; i < g->capabilities.count; i += 2)
        if (g->capabilities.items[i] == capability) return;
    EMIT(g, capabilities, SpvOpCapability, capability);
}

void gen_extension(gen *g, const char *name) {
    const uint32_t *words = g->extensions.items;
    for (uint32_t at = 0; at < g->extensions.count; at += words[at] >> 16)
        if (strcmp((const char *)&words[at + 1], name) == 0) return;
    uint32_t start = g->extensions.count;
    EMIT(g, extensions, SpvOpExtension);
    gen_extend_string(g, &g->extensions, start, name);
}

void gen_core_capability(gen *g, uint32_t capability, uint32_t minor_version,
                         const char *extension) {
    gen_capability(g, capability);
    if (g->minor_version < minor_version) gen_extension(g, extension);
}

/* ---- Types ---- */

assay_id gen_int_type(gen *g, uint32_t width, bool is_signed) {
    if (width == 8) gen_capability(g, SpvCapabilityInt8);
    if (width == 16) gen_capability(g, SpvCapabilityInt16);
    if (width == 64) gen_capability(g, SpvCapabilityInt64);
    return INTERN(g, SpvOpTypeInt, 0, width, is_signed);
}

assay_id gen_float_type(gen *g, uint32_t width) {
    if (width == 16) gen_capability(g, SpvCapabilityFloat16);
    if (width == 64) gen_capability(g, SpvCapabilityFloat64);
    return INTERN(g, SpvOpTypeFloat, 0, width);
}

assay_id gen_vector_type(gen *g, assay_id scalar, uint32_t lanes) {
    return lanes == 1 ? scalar : INTERN(g, SpvOpTypeVector, 0, scalar, lanes);
}

assay_id gen_pointer_type(gen *g, uint32_t storage, assay_id pointee) {
    return INTERN(g, SpvOpTypePointer, 0, storage, pointee);
}

assay_id gen_array_type(gen *g, assay_id element, uint32_t count, uint32_t stride) {
    assay_id type = count ? GLOBAL(g, SpvOpTypeArray, 0, element, gen_uint(g, count))
                          : GLOBAL(g, SpvOpTypeRuntimeArray, 0, element);
    gen_id *info = gen_info(g, type);
    info->element = element;
    info->count = count;
    info->laid_out = stride != 0;
    if (stride) EMIT(g, annotations, SpvOpDecorate, type, SpvDecorationArrayStride, stride);
    return type;
}

assay_id gen_element_type(const gen *g, assay_id type, uint32_t index) {
    const gen_id *info = gen_info(g, type);
    return info->opcode == SpvOpTypeStruct ? info->operands[index] : info->element;
}

assay_id gen_random_int_type(gen *g) {
    uint32_t width =
        ONE_OF(g, 32, 32, HAS(g, INT8) ? 8 : 32, HAS(g, INT16) ? 16 : 32, HAS(g, INT64) ? 64 : 32);
    return gen_int_type(g, width, gen_chance(g, 50));
}

assay_id gen_random_float_type(gen *g) {
    return gen_float_type(g,
                          ONE_OF(g, 32, 32, HAS(g, FLOAT16) ? 16 : 32, HAS(g, FLOAT64) ? 64 : 32));
}

static assay_id random_scalar_type(gen *g) {
    if (gen_chance(g, 8)) return g->bool_type;
    return HAS(g, FLOATS) && gen_chance(g, 50) ? gen_random_float_type(g) : gen_random_int_type(g);
}

static assay_id random_aggregate_type(gen *g) {
    uint32_t count = 1 + gen_below(g, 4);
    if (gen_chance(g, 55)) {
        assay_id element = gen_chance(g, 40) ? assay_last(&g->palette)
                                             : gen_one_of(g, g->palette.items, g->palette.count);
        bool is_long = gen_info(g, element)->scalar && gen_chance(g, 15);
        return gen_array_type(g, element, is_long ? count * 4 : count, 0);
    }
    uint32_t words[6] = {SpvOpTypeStruct, 0};
    for (uint32_t i = 0; i < count; i++)
        words[2 + i] = gen_one_of(g, g->palette.items, g->palette.count);
    return gen_define(g, &g->globals, words, 2 + count);
}

/* Few types, so that values meet each other often. */
void gen_choose_palette(gen *g) {
    for (uint32_t n = 1 + gen_below(g, 3); n > 0; n--) {
        assay_id scalar =
            g->palette.count || !HAS(g, FLOATS) ? random_scalar_type(g) : gen_random_float_type(g);
        assay_push(g->arena, &g->palette, scalar);
        if (!HAS(g, VECTORS) || gen_chance(g, 20)) continue;
        assay_id vector = gen_vector_type(g, scalar, ONE_OF(g, 2, 3, 4, 4));
        assay_push(g->arena, &g->palette, vector);
        if (HAS(g, MATRICES) && gen_kind(g, scalar) == SpvOpTypeFloat) {
            assay_id matrix = INTERN(g, SpvOpTypeMatrix, 0, vector, 2 + gen_below(g, 2));
            assay_push(g->arena, &g->palette, matrix);
        }
    }
    for (uint32_t n = HAS(g, AGGREGATES) ? 1 + gen_below(g, 3) : 0; n > 0; n--) {
        assay_id aggregate = random_aggregate_type(g);
        assay_push(g->arena, &g->palette, aggregate);
    }
}

/* ---- Constants ---- */

assay_id gen_int(gen *g, assay_id type, uint64_t bits) {
    const gen_id *info = gen_info(g, type);
    if (info->opcode == SpvOpTypeVector) {
        assay_id lane = gen_int(g, info->scalar, bits);
        uint32_t words[] = {SpvOpConstantComposite, type, lane, lane, lane, lane};
        return gen_intern(g, words, 2 + info->count);
    }
    if (info->opcode == SpvOpTypeBool)
        return INTERN(g, bits & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, type);
    if (info->width == 64)
        return INTERN(g, SpvOpConstant, type, (uint32_t)bits, (uint32_t)(bits >> 32));
    uint32_t mask = UINT32_MAX >> (32 - info->width), word = (uint32_t)bits & mask;
    bool is_signed = info->opcode == SpvOpTypeInt && info->operands[1];
    return INTERN(g, SpvOpConstant, type, is_signed && word > mask / 2 ? word | ~mask : word);
}

assay_id gen_uint(gen *g, uint32_t value) { return gen_int(g, g->uint_type, value); }

/* The value is zero, or normal at every width. */
assay_id gen_float(gen *g, assay_id type, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t width = gen_info(g, type)->width;
    uint32_t fraction_bits = width == 64 ? 52 : width == 32 ? 23 : 10;
    uint32_t bias = (1u << (width - fraction_bits - 2)) - 1;
    uint64_t magnitude = bits << 1 >> (53 - fraction_bits);
    if (value != 0) magnitude -= (uint64_t)(1023 - bias) << fraction_bits;
    assay_id constant = gen_int(g, type, bits >> 63 << (width - 1) | magnitude);
    gen_info(g, constant)->is_small = value > -3 && value < 3;
    return constant;
}

uint64_t gen_edge_bits(gen *g, uint32_t width) {
    uint64_t sign = 1ull << (width - 1);
    switch (gen_below(g, 12)) {
    case 0: return 0;
    case 1: return 1;
    case 2: return UINT64_MAX;
    case 3: return sign - 1 + gen_below(g, 3);
    case 4: return 1ull << gen_below(g, width);
    case 5: return (2ull << gen_below(g, width)) - 1;
    case 6: return 0 - (1ull << gen_below(g, width));
    case 7: return 0 - (uint64_t)gen_below(g, 9);
    case 8: return gen_below(g, 65536) * 0x9e3779b97f4a7c15u;
    case 9: return width - 1 + gen_below(g, 2);
    default: return gen_below(g, 9);
    }
}

static double edge_float(gen *g) {
    static const double edges[] = {0, 0, 1, 1, 1, 2, 2, 0.5, 0.25, 3, 4, 0.1, 1.5, 2.5, 7, 100.75};
    double value = edges[gen_below(g, ASSAY_COUNT(edges))];
    return gen_chance(g, 25) ? -value : value;
}

assay_id gen_constant(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    if (gen_chance(g, 5)) return INTERN(g, SpvOpConstantNull, type);
    if (info->scalar == type || (info->scalar && gen_chance(g, 55))) {
        if (gen_scalar_kind(g, type) == SpvOpTypeFloat) return gen_float(g, type, edge_float(g));
        return gen_int(g, type, info->width ? gen_edge_bits(g, info->width) : gen_below(g, 2));
    }
    uint32_t words[2 + GEN_MAX_ELEMENTS] = {SpvOpConstantComposite, type};
    for (uint32_t i = 0; i < info->count; i++)
        words[2 + i] = gen_constant(g, gen_element_type(g, type, i));
    /* Equal constants under two ids are legal, and passes must cope. */
    return gen_chance(g, 5) ? gen_define(g, &g->globals, words, 2 + info->count)
                            : gen_intern(g, words, 2 + info->count);
}
