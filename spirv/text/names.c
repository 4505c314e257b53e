/* Readable names for ids, in the style of spirv-dis, so that listings can be compared. */
#include "numbers.h"

enum { LONGEST_NAME = 400 };

typedef struct namer {
    assay_arena *arena;
    const assay_binary *binary;
    const char **names;
    assay_map taken; /* by hash: 1 + the next suffix to try. A collision only costs a suffix. */
} namer;

static uint64_t *slot_of(namer *n, const char *name) {
    return assay_map_at(n->arena, &n->taken, assay_hash_bytes(0, name, strlen(name)) >> 1);
}

static void claim(namer *n, assay_id id, const char *wanted) {
    const char *name = wanted;
    while (*slot_of(n, name))
        name = assay_format(n->arena, "%s_%u", wanted, (unsigned)(*slot_of(n, wanted))++ - 1);
    *slot_of(n, name) = 1;
    n->names[id] = name;
}

static void suggest(namer *n, assay_id id, const char *suggestion) {
    if (n->names[id]) return;
    /* A bare number could be that of another id. */
    bool is_number = !suggestion[strspn(suggestion, "0123456789")];
    char *name = assay_format(n->arena, "%s%.*s", is_number ? "_" : "", LONGEST_NAME, suggestion);
    for (char *c = name; *c; c++)
        if (!(*c >= '0' && *c <= '9') && !((*c | 32) >= 'a' && (*c | 32) <= 'z')) *c = '_';
    claim(n, id, name);
}

static const char *name_of(const namer *n, assay_id id) {
    return n->names[id] ? n->names[id] : assay_format(n->arena, "%u", id);
}

static const char *integer_name(assay_arena *arena, uint32_t width, bool is_signed) {
    const char *root = width == 8    ? "char"
                       : width == 16 ? "short"
                       : width == 32 ? "int"
                       : width == 64 ? "long"
                                     : NULL;
    return root ? assay_format(arena, "%s%s", is_signed ? "" : "u", root)
                : assay_format(arena, "%s%u", is_signed ? "i" : "u", width);
}

static const char *float_name(const namer *n, const assay_raw_inst *inst) {
    assay_number_format format = assay_raw_number_format(n->binary, inst->id);
    if (format.width == 8) return format.exponent_bits == 4 ? "fp8e4m3" : "fp8e5m2";
    if (format.width == 16) return format.exponent_bits == 8 ? "bfloat16" : "half";
    return format.width == 32 ? "float" : format.width == 64 ? "double" : NULL;
}

static const char *constant_name(const namer *n, const assay_raw_inst *inst) {
    assay_number_format format = assay_raw_number_format(n->binary, inst->type);
    if (!format.width) return NULL;
    uint64_t bits = assay_number_bits(assay_raw_operands(n->binary, inst), inst->count);
    assay_number_text value = assay_number_print(format, bits);
    for (char *c = value.text; *c; c++)
        if (*c == '-') *c = 'n';
    return assay_format(n->arena, "%s_%s", name_of(n, inst->type), value.text);
}

static const char *definition_name(const namer *n, const assay_raw_inst *inst) {
    assay_arena *arena = n->arena;
    const uint32_t *operands = assay_raw_operands(n->binary, inst);
    switch (inst->opcode) {
    case SpvOpTypeVoid: return "void";
    case SpvOpTypeBool: return "bool";
    case SpvOpTypeInt: return integer_name(arena, operands[0], operands[1]);
    case SpvOpTypeFloat: return float_name(n, inst);
    case SpvOpTypeVector: return assay_format(arena, "v%u%s", operands[1], name_of(n, operands[0]));
    case SpvOpTypeMatrix:
        return assay_format(arena, "mat%u%s", operands[1], name_of(n, operands[0]));
    case SpvOpTypeArray:
        return assay_format(arena, "_arr_%s_%s", name_of(n, operands[0]), name_of(n, operands[1]));
    case SpvOpTypeRuntimeArray:
        return assay_format(arena, "_runtimearr_%s", name_of(n, operands[0]));
    case SpvOpTypePointer:
        return assay_format(arena, "_ptr_%s_%s",
                            assay_name_of(ASSAY_KIND_StorageClass, operands[0]),
                            name_of(n, operands[1]));
    case SpvOpTypeStruct: return assay_format(arena, "_struct_%u", inst->id);
    case SpvOpConstantTrue: return "true";
    case SpvOpConstantFalse: return "false";
    case SpvOpConstant: return constant_name(n, inst);
    default: return NULL;
    }
}

static const char *built_in_name(assay_arena *arena, uint32_t built_in) {
    switch (built_in) {
    case SpvBuiltInVertexId: return "gl_VertexID";
    case SpvBuiltInInstanceId: return "gl_InstanceID";
    case SpvBuiltInPrimitiveId: return "gl_PrimitiveID";
    case SpvBuiltInInvocationId: return "gl_InvocationID";
    case SpvBuiltInSampleId: return "gl_SampleID";
    case SpvBuiltInNumWorkgroups: return "gl_NumWorkGroups";
    case SpvBuiltInWorkgroupSize: return "gl_WorkGroupSize";
    case SpvBuiltInWorkgroupId: return "gl_WorkGroupID";
    case SpvBuiltInLocalInvocationId: return "gl_LocalInvocationID";
    case SpvBuiltInGlobalInvocationId: return "gl_GlobalInvocationID";
    default: return assay_format(arena, "gl_%s", assay_name_of(ASSAY_KIND_BuiltIn, built_in));
    }
}

static void name_from_instruction(namer *n, const assay_raw_inst *inst) {
    const uint32_t *operands = assay_raw_operands(n->binary, inst);
    if (inst->opcode == SpvOpName) {
        suggest(n, operands[0], assay_string_decode(n->arena, operands + 1));
    } else if (inst->opcode == SpvOpDecorate && operands[1] == SpvDecorationBuiltIn) {
        suggest(n, operands[0], built_in_name(n->arena, operands[2]));
    } else if (inst->id && !n->names[inst->id]) {
        const char *name = definition_name(n, inst);
        if (name) suggest(n, inst->id, name);
    }
}

const char *const *assay_friendly_names(assay_arena *arena, const assay_binary *binary) {
    namer n = {arena, binary, ASSAY_NEW_ARRAY(arena, const char *, binary->id_limit)};
    for (assay_id id = 1; binary->id_names && id < binary->id_limit; id++)
        if (binary->id_names[id]) claim(&n, id, binary->id_names[id]);
    for (uint32_t i = 0; i < binary->inst_count; i++) name_from_instruction(&n, &binary->insts[i]);
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        assay_id id = binary->insts[i].id;
        if (!id || n.names[id]) continue;
        n.names[id] = name_of(&n, id);
        if (binary->id_names) claim(&n, id, n.names[id]);
    }
    return n.names;
}
