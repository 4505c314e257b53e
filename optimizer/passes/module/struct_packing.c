/* Gives the members of the named struct the lowest offsets that a layout rule allows. The strides
 * of its arrays and matrices, and the offsets in the structs within it, stay as they are. */
#include "declarations.h"

typedef enum rule { STD140, STD430, SCALAR, HLSL_CBUFFER, RULE_COUNT } rule;
enum { REGISTER_BYTES = 16 };

typedef struct request {
    const char *name;
    rule rule;
} request;

static const void *parse_request(assay_arena *arena, const char *text, assay_options *options) {
    static const char *const rules[RULE_COUNT] = {"std140", "std430", "scalar", "hlslCbuffer"};
    static const char usage[] =
        "--struct-packing takes NAME:RULE, where RULE is std140, std430, scalar or hlslCbuffer";
    options->block_layout = ASSAY_ANY_LAYOUT; /* the one that is asked for */
    char *name = assay_format(arena, "%s", text ? text : "");
    const char *wanted = assay_argument_split(arena, name, usage);
    for (unsigned i = 0; i < RULE_COUNT; i++)
        if (!strcmp(rules[i], wanted))
            return assay_copy(arena, &(request){name, (rule)i}, sizeof(request));
    assay_fail(arena->context, ASSAY_BAD_USAGE, "%s", usage);
}

typedef struct extent {
    uint64_t size, alignment;
} extent;

typedef struct packer {
    const assay_module *module;
    rule rule;
    assay_map struct_extents; /* as pairs */
} packer;

static uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

static uint32_t member_value(const packer *p, assay_id type, uint32_t member, uint32_t decoration) {
    const assay_use *found = assay_find_decoration(p->module, type, (int32_t)member, decoration);
    return found ? found[1].word : 0;
}

static extent vector_extent(const packer *p, uint64_t lane_bytes, uint64_t lanes) {
    bool is_tight = p->rule == SCALAR || p->rule == HLSL_CBUFFER;
    return (extent){lane_bytes * lanes, lane_bytes * (is_tight ? 1 : lanes == 3 ? 4 : lanes)};
}

/* Of an array, a matrix or a struct whose contents end at `end`. */
static extent aggregate_extent(const packer *p, uint64_t end, uint64_t alignment) {
    if (p->rule == STD140 || p->rule == HLSL_CBUFFER)
        alignment = round_up(alignment, REGISTER_BYTES);
    return (extent){ASSAY_MIN(round_up(end, alignment), UINT32_MAX), alignment};
}

/* `type` is that of the member, or of an element of it. Types nest only so deep. */
static extent extent_of(const packer *p, assay_id type, assay_id parent, uint32_t member) {
    const assay_module *m = p->module;
    const assay_inst *def = assay_def(m, type);
    uint64_t count = assay_element_count(m, type);
    if (def->opcode == SpvOpTypeStruct) {
        uint64_t known = assay_map_get(&p->struct_extents, type);
        return (extent){known >> 32, ASSAY_MAX((uint32_t)known, 1)};
    }
    if (assay_is_array_type(m, type)) {
        /* A length that may be specialized counts as its default. */
        if (def->count > 1 && assay_operand_def(m, def, 1)->opcode == SpvOpSpecConstant)
            count = assay_word(assay_operand_def(m, def, 1), 0);
        uint64_t stride = assay_decoration_value(m, type, SpvDecorationArrayStride, 0);
        return aggregate_extent(p, ASSAY_MIN(count, UINT32_MAX) * stride,
                                extent_of(p, assay_word(def, 0), parent, member).alignment);
    }
    if (def->opcode == SpvOpTypeMatrix) {
        uint64_t rows = assay_lane_count(m, assay_word(def, 0));
        bool by_rows = assay_find_decoration(m, parent, (int32_t)member, SpvDecorationRowMajor);
        extent line = vector_extent(p, (assay_bit_width(m, assay_word(def, 0)) + 7) / 8,
                                    by_rows ? count : rows);
        uint64_t stride = member_value(p, parent, member, SpvDecorationMatrixStride);
        return aggregate_extent(p, (by_rows ? rows : count) * stride, line.alignment);
    }
    uint32_t width = assay_bit_width(m, type);
    return vector_extent(p, width ? (width + 7) / 8 : sizeof(uint64_t), assay_lane_count(m, type));
}

static void measure_struct(assay_run *run, packer *p, const assay_inst *type) {
    uint64_t end = 0, alignment = 1;
    for (uint32_t i = 0; i < type->count; i++) {
        extent member = extent_of(p, assay_word(type, i), type->id, i);
        end = ASSAY_MAX(end, member_value(p, type->id, i, SpvDecorationOffset) + member.size);
        alignment = ASSAY_MAX(alignment, member.alignment);
    }
    extent whole = aggregate_extent(p, end, alignment);
    *assay_map_at(run->scratch, &p->struct_extents, type->id) = whole.size << 32 | whole.alignment;
}

static void pack_struct(assay_run *run, const packer *p, const assay_inst *type) {
    assay_module *m = run->module;
    assay_flatten_decoration_groups(m);
    uint64_t offset = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        extent member = extent_of(p, assay_word(type, i), type->id, i);
        offset = round_up(offset, member.alignment);
        if (p->rule == HLSL_CBUFFER && offset % REGISTER_BYTES + member.size > REGISTER_BYTES)
            offset = round_up(offset, REGISTER_BYTES);
        if (offset > UINT32_MAX)
            assay_fail(run->scratch->context, ASSAY_PAST_LIMIT, "the packed struct passes 4 GiB");
        const assay_use *old = assay_find_decoration(m, type->id, (int32_t)i, SpvDecorationOffset);
        if (old) assay_set_operand(m, old->user, old[1].index, (uint32_t)offset);
        offset += member.size;
    }
    run->changed |= ASSAY_CHANGED_LAYOUT;
}

static void pack_structs(assay_run *run) {
    assay_module *m = run->module;
    const request *wanted = run->argument;
    packer p = {m, wanted->rule};
    assay_foreach_global (type, m, ASSAY_GLOBALS) {
        if (type->opcode != SpvOpTypeStruct) continue;
        const char *name = assay_name(run->scratch, m, type->id);
        if (name && !strcmp(name, wanted->name)) pack_struct(run, &p, type);
        measure_struct(run, &p, type);
    }
    if (!run->changed)
        assay_fail(run->scratch->context, ASSAY_BAD_USAGE,
                   "--struct-packing: the module has no struct named '%s'", wanted->name);
}

const assay_pass assay_pass_struct_packing = {
    .name = "struct-packing",
    .summary = "Lay out the named struct's members by std140, std430, scalar or hlslCbuffer",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_request,
    .example = "Globals:std140",
    .run_on_module = pack_structs,
    .may_change = ASSAY_CHANGED_LAYOUT,
};
