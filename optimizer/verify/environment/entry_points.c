/* Entry points: the execution modes that each stage may and must have, and what it has only once.
 */
#include "environment.h"

/* Modes of one set exclude each other. */
typedef enum mode_set {
    ALONE,
    ORIGIN,
    DEPTH_PROMISE,
    INTERLOCK,
    SPACING,
    WINDING,
    PRIMITIVE,
    OUTPUT_PRIMITIVE,
    VERTEX_COUNT,
    PRIMITIVE_COUNT,
    SIZE,
    DERIVATIVE_GROUP,
    SET_COUNT
} mode_set;

static const struct mode {
    uint16_t number, stages;
    uint8_t set;
} modes[] = {
    {SpvExecutionModeInvocations, GEOMETRY},
    {SpvExecutionModeSpacingEqual, TESSELLATION, SPACING},
    {SpvExecutionModeSpacingFractionalEven, TESSELLATION, SPACING},
    {SpvExecutionModeSpacingFractionalOdd, TESSELLATION, SPACING},
    {SpvExecutionModeVertexOrderCw, TESSELLATION, WINDING},
    {SpvExecutionModeVertexOrderCcw, TESSELLATION, WINDING},
    {SpvExecutionModePixelCenterInteger, 0}, /* 04654 */
    {SpvExecutionModeOriginUpperLeft, FRAGMENT, ORIGIN},
    {SpvExecutionModeOriginLowerLeft, 0}, /* 04653 */
    {SpvExecutionModeEarlyFragmentTests, FRAGMENT},
    {SpvExecutionModePointMode, TESSELLATION},
    {SpvExecutionModeDepthReplacing, FRAGMENT},
    {SpvExecutionModeDepthGreater, FRAGMENT, DEPTH_PROMISE},
    {SpvExecutionModeDepthLess, FRAGMENT, DEPTH_PROMISE},
    {SpvExecutionModeDepthUnchanged, FRAGMENT, DEPTH_PROMISE},
    {SpvExecutionModeLocalSize, IN_WORKGROUPS, SIZE},
    {SpvExecutionModeLocalSizeId, IN_WORKGROUPS, SIZE},
    {SpvExecutionModeInputPoints, GEOMETRY, PRIMITIVE},
    {SpvExecutionModeInputLines, GEOMETRY, PRIMITIVE},
    {SpvExecutionModeInputLinesAdjacency, GEOMETRY, PRIMITIVE},
    {SpvExecutionModeTriangles, GEOMETRY | TESSELLATION, PRIMITIVE},
    {SpvExecutionModeInputTrianglesAdjacency, GEOMETRY, PRIMITIVE},
    {SpvExecutionModeQuads, TESSELLATION, PRIMITIVE},
    {SpvExecutionModeIsolines, TESSELLATION, PRIMITIVE},
    {SpvExecutionModeOutputVertices, GEOMETRY | TESSELLATION | MESH, VERTEX_COUNT},
    {SpvExecutionModeOutputPoints, GEOMETRY | MESH, OUTPUT_PRIMITIVE},
    {SpvExecutionModeOutputLineStrip, GEOMETRY, OUTPUT_PRIMITIVE},
    {SpvExecutionModeOutputTriangleStrip, GEOMETRY, OUTPUT_PRIMITIVE},
    {SpvExecutionModeOutputLinesEXT, MESH, OUTPUT_PRIMITIVE},
    {SpvExecutionModeOutputTrianglesEXT, MESH, OUTPUT_PRIMITIVE},
    {SpvExecutionModeOutputPrimitivesEXT, MESH, PRIMITIVE_COUNT},
    {SpvExecutionModePostDepthCoverage, FRAGMENT},
    {SpvExecutionModeStencilRefReplacingEXT, FRAGMENT},
    {SpvExecutionModeDerivativeGroupQuadsNV, IN_WORKGROUPS, DERIVATIVE_GROUP},
    {SpvExecutionModeDerivativeGroupLinearNV, IN_WORKGROUPS, DERIVATIVE_GROUP},
    {SpvExecutionModePixelInterlockOrderedEXT, FRAGMENT, INTERLOCK},
    {SpvExecutionModePixelInterlockUnorderedEXT, FRAGMENT, INTERLOCK},
    {SpvExecutionModeSampleInterlockOrderedEXT, FRAGMENT, INTERLOCK},
    {SpvExecutionModeSampleInterlockUnorderedEXT, FRAGMENT, INTERLOCK},
    {SpvExecutionModeShadingRateInterlockOrderedEXT, FRAGMENT, INTERLOCK},
    {SpvExecutionModeShadingRateInterlockUnorderedEXT, FRAGMENT, INTERLOCK},
};

static const struct {
    uint16_t stages;
    const char *what;
} required_of[SET_COUNT] = {
    [ORIGIN] = {FRAGMENT, "OriginUpperLeft"},
    [PRIMITIVE] = {GEOMETRY, "an input primitive"},
    [OUTPUT_PRIMITIVE] = {GEOMETRY | MESH, "an output primitive"},
    [VERTEX_COUNT] = {GEOMETRY | MESH, "OutputVertices"},
    [PRIMITIVE_COUNT] = {MESH, "OutputPrimitivesEXT"},
    [SIZE] = {IN_WORKGROUPS, "a workgroup size"}, /* 06426 */
};

static const char *mode_name(uint32_t mode) {
    return assay_name_of(ASSAY_KIND_ExecutionMode, mode);
}

static void record_mode(survey *s, const assay_inst *inst) {
    uint32_t mode = assay_word(inst, 1);
    bool is_per_width = mode >= SpvExecutionModeDenormPreserve && inst->count > 2;
    bool is_repeated =
        (*assay_map_at(s->v->scratch, &s->modes, assay_pair(assay_word(inst, 0), mode)))++;
    EXPECT(s, !is_repeated || is_per_width, "execution-mode", mode, "%s is declared twice",
           mode_name(mode));
    bool takes_ids = inst->count > 2 && assay_is_id(inst, 2);
    EXPECT(s, takes_ids == (inst->opcode == SpvOpExecutionModeId), "execution-mode", mode,
           "OpExecutionModeId is for the modes that take ids, and for no others");
    bool is_count = mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeOutputVertices ||
                    mode == SpvExecutionModeOutputPrimitivesEXT ||
                    mode == SpvExecutionModeInvocations;
    for (uint32_t i = 2; is_count && i < inst->count; i++)
        EXPECT(s, assay_word(inst, i), "execution-mode", mode, "%s cannot be 0", mode_name(mode));
}

static void check_modes(survey *s, const assay_inst *entry, unsigned stage, unsigned sets) {
    unsigned seen = 0;
    for (const struct mode *mode = modes; mode != modes + ASSAY_COUNT(modes); mode++) {
        if (!has_mode(s, assay_word(entry, 1), mode->number)) continue;
        EXPECT(s, mode->stages & stage, "execution-mode", mode->number,
               "this stage cannot have the mode %s", mode_name(mode->number));
        EXPECT(s, mode->set == ALONE || !(seen >> mode->set & 1), "execution-mode", mode->number,
               "%s contradicts another mode", mode_name(mode->number));
        seen |= 1u << mode->set;
    }
    for (unsigned set = 0; set < SET_COUNT; set++)
        EXPECT(s, !(required_of[set].stages & stage) || (seen | sets) >> set & 1, "missing-mode",
               set, "the entry point needs %s", required_of[set].what);
}

static void check_single_variables(survey *s, const assay_inst *entry) {
    static const uint16_t single[] = {
        SpvStorageClassPushConstant,            /* 06673 */
        SpvStorageClassIncomingRayPayloadKHR,   /* 04700 */
        SpvStorageClassHitAttributeKHR,         /* 04702 */
        SpvStorageClassIncomingCallableDataKHR, /* 04706 */
        SpvStorageClassTaskPayloadWorkgroupEXT,
    };
    for (size_t k = 0; k < ASSAY_COUNT(single); k++) {
        uint32_t count = 0;
        for (uint32_t i = 2; i < entry->count; i++)
            count += assay_is_id(entry, i) &&
                     assay_word(assay_operand_def(s->m, entry, i), 0) == single[k];
        EXPECT(s, count <= 1, "entry-point", single[k], "it lists two variables in %s memory",
               storage_name(single[k]));
    }
}

static bool has_size_constant(survey *s) {
    bool found = false;
    assay_foreach_global (inst, s->m, ASSAY_GLOBALS) {
        const decorations *all = own_decorations(s, inst->id);
        if (!has(all, SpvDecorationBuiltIn) || all->built_in != SpvBuiltInWorkgroupSize) continue;
        const id_facts *type = type_of(s, inst->id);
        s->inst = inst;
        EXPECT(s, type->family & FAMILY_INT && type->lanes == 3 && type->width == 32,
               "built-in-type", SpvBuiltInWorkgroupSize, "WorkgroupSize is three integers");
        found = true;
    }
    return found;
}

void assay_survey_entry_points(survey *s) {
    assay_foreach_global (inst, s->m, ASSAY_MODES) record_mode(s, s->inst = inst);
    unsigned given_otherwise = has_size_constant(s) ? 1u << SIZE : 0;
    assay_map is_named = {0};
    assay_foreach_global (entry, s->m, ASSAY_ENTRY_POINTS) {
        unsigned stage = assay_stage_of(assay_word(entry, 0));
        if (!stage) continue;
        s->inst = entry;
        const char *name = assay_operand_string(s->v->scratch, entry, 2);
        uint64_t key = assay_hash_bytes(assay_word(entry, 0), name, strlen(name)) >> 1;
        EXPECT(s, !(*assay_map_at(s->v->scratch, &is_named, key))++, "entry-point", 0,
               "another entry point of this stage has the same name");
        check_modes(s, entry, stage, given_otherwise);
        check_single_variables(s, entry);
        assay_survey_locations(s, entry);
        assay_survey_built_ins(s, entry);
    }
}
