/* Each built-in's type and the stages that read and write it, by Vulkan's "Built-In Variables". */
#include "environment.h"

enum { ANY_LENGTH = 255 };

typedef struct built_in {
    uint16_t number;
    uint16_t read_by, written_by;
    uint8_t family, lanes; /* of 32 bits, unless bool. A family of 0 is any type. */
    uint8_t length;        /* 0 if it is no array */
} built_in;

enum {
    FLOAT = FAMILY_FLOAT,
    INT = FAMILY_INT,
    BOOL = FAMILY_BOOL,
    AFTER_VERTEX = TESSELLATION | GEOMETRY,
    LAST_BEFORE_RASTER = BEFORE_RASTER & ~CONTROL
};

static const built_in built_ins[] = {
    {SpvBuiltInPosition, AFTER_VERTEX, BEFORE_RASTER, FLOAT, 4},
    {SpvBuiltInPointSize, AFTER_VERTEX, BEFORE_RASTER, FLOAT, 1},
    {SpvBuiltInClipDistance, AFTER_VERTEX | FRAGMENT, BEFORE_RASTER, FLOAT, 1, ANY_LENGTH},
    {SpvBuiltInCullDistance, AFTER_VERTEX | FRAGMENT, BEFORE_RASTER, FLOAT, 1, ANY_LENGTH},
    {SpvBuiltInVertexId},
    {SpvBuiltInInstanceId, ON_HIT, 0, INT, 1},
    {SpvBuiltInPrimitiveId, AFTER_VERTEX | FRAGMENT | ON_HIT, GEOMETRY | MESH, INT, 1},
    {SpvBuiltInInvocationId, CONTROL | GEOMETRY, 0, INT, 1},
    {SpvBuiltInLayer, FRAGMENT, LAST_BEFORE_RASTER, INT, 1},
    {SpvBuiltInViewportIndex, FRAGMENT, LAST_BEFORE_RASTER, INT, 1},
    {SpvBuiltInTessLevelOuter, EVALUATION, CONTROL, FLOAT, 1, 4},
    {SpvBuiltInTessLevelInner, EVALUATION, CONTROL, FLOAT, 1, 2},
    {SpvBuiltInTessCoord, EVALUATION, 0, FLOAT, 3},
    {SpvBuiltInPatchVertices, TESSELLATION, 0, INT, 1},
    {SpvBuiltInFragCoord, FRAGMENT, 0, FLOAT, 4},
    {SpvBuiltInPointCoord, FRAGMENT, 0, FLOAT, 2},
    {SpvBuiltInFrontFacing, FRAGMENT, 0, BOOL, 1},
    {SpvBuiltInSampleId, FRAGMENT, 0, INT, 1},
    {SpvBuiltInSamplePosition, FRAGMENT, 0, FLOAT, 2},
    {SpvBuiltInSampleMask, FRAGMENT, FRAGMENT, INT, 1, ANY_LENGTH},
    {SpvBuiltInFragDepth, 0, FRAGMENT, FLOAT, 1},
    {SpvBuiltInHelperInvocation, FRAGMENT, 0, BOOL, 1},
    {SpvBuiltInNumWorkgroups, IN_WORKGROUPS, 0, INT, 3},
    {SpvBuiltInWorkgroupId, IN_WORKGROUPS, 0, INT, 3},
    {SpvBuiltInLocalInvocationId, IN_WORKGROUPS, 0, INT, 3},
    {SpvBuiltInGlobalInvocationId, IN_WORKGROUPS, 0, INT, 3},
    {SpvBuiltInLocalInvocationIndex, IN_WORKGROUPS, 0, INT, 1},
    {SpvBuiltInSubgroupSize, ALL_STAGES, 0, INT, 1},
    {SpvBuiltInNumSubgroups, IN_WORKGROUPS, 0, INT, 1},
    {SpvBuiltInSubgroupId, IN_WORKGROUPS, 0, INT, 1},
    {SpvBuiltInSubgroupLocalInvocationId, ALL_STAGES, 0, INT, 1},
    {SpvBuiltInVertexIndex, VERTEX, 0, INT, 1},
    {SpvBuiltInInstanceIndex, VERTEX, 0, INT, 1},
    {SpvBuiltInSubgroupEqMask, ALL_STAGES, 0, INT, 4},
    {SpvBuiltInSubgroupGeMask, ALL_STAGES, 0, INT, 4},
    {SpvBuiltInSubgroupGtMask, ALL_STAGES, 0, INT, 4},
    {SpvBuiltInSubgroupLeMask, ALL_STAGES, 0, INT, 4},
    {SpvBuiltInSubgroupLtMask, ALL_STAGES, 0, INT, 4},
    {SpvBuiltInBaseVertex, VERTEX, 0, INT, 1},
    {SpvBuiltInBaseInstance, VERTEX, 0, INT, 1},
    {SpvBuiltInDrawIndex, VERTEX | TASK | MESH, 0, INT, 1},
    {SpvBuiltInPrimitiveShadingRateKHR, 0, VERTEX | GEOMETRY | MESH, INT, 1},
    {SpvBuiltInDeviceIndex, ALL_STAGES, 0, INT, 1},
    {SpvBuiltInViewIndex, ALL_STAGES & ~COMPUTE, 0, INT, 1},
    {SpvBuiltInShadingRateKHR, FRAGMENT, 0, INT, 1},
    {SpvBuiltInFragStencilRefEXT, 0, FRAGMENT},
    {SpvBuiltInFullyCoveredEXT, FRAGMENT, 0, BOOL, 1},
    {SpvBuiltInBaryCoordKHR, FRAGMENT, 0, FLOAT, 3},
    {SpvBuiltInBaryCoordNoPerspKHR, FRAGMENT, 0, FLOAT, 3},
    {SpvBuiltInFragSizeEXT, FRAGMENT, 0, INT, 2},
    {SpvBuiltInFragInvocationCountEXT, FRAGMENT, 0, INT, 1},
    {SpvBuiltInPrimitivePointIndicesEXT, 0, MESH, INT, 1},
    {SpvBuiltInPrimitiveLineIndicesEXT, 0, MESH, INT, 2},
    {SpvBuiltInPrimitiveTriangleIndicesEXT, 0, MESH, INT, 3},
    {SpvBuiltInCullPrimitiveEXT, 0, MESH, BOOL, 1},
    {SpvBuiltInLaunchIdKHR, RAY_STAGES, 0, INT, 3},
    {SpvBuiltInLaunchSizeKHR, RAY_STAGES, 0, INT, 3},
    {SpvBuiltInWorldRayOriginKHR, ON_HIT | MISS, 0, FLOAT, 3},
    {SpvBuiltInWorldRayDirectionKHR, ON_HIT | MISS, 0, FLOAT, 3},
    {SpvBuiltInObjectRayOriginKHR, ON_HIT, 0, FLOAT, 3},
    {SpvBuiltInObjectRayDirectionKHR, ON_HIT, 0, FLOAT, 3},
    {SpvBuiltInRayTminKHR, ON_HIT | MISS, 0, FLOAT, 1},
    {SpvBuiltInRayTmaxKHR, ON_HIT | MISS, 0, FLOAT, 1},
    {SpvBuiltInInstanceCustomIndexKHR, ON_HIT, 0, INT, 1},
    {SpvBuiltInObjectToWorldKHR, ON_HIT},
    {SpvBuiltInWorldToObjectKHR, ON_HIT},
    {SpvBuiltInHitKindKHR, ANY_HIT | CLOSEST_HIT, 0, INT, 1},
    {SpvBuiltInIncomingRayFlagsKHR, ON_HIT | MISS, 0, INT, 1},
    {SpvBuiltInRayGeometryIndexKHR, ON_HIT, 0, INT, 1},
};

static bool has_type(const survey *s, const built_in *row, const id_facts *type) {
    if (!row->family) return true;
    if (row->length) {
        if (type->opcode != SpvOpTypeArray) return false;
        if (row->length != ANY_LENGTH && assay_element_count(s->m, type->type) != row->length)
            return false;
        type = type_part(s->v, type, 0);
    }
    return type->family & row->family && type->lanes == row->lanes &&
           (type->width == 32 || row->family == BOOL);
}

typedef struct usage {
    survey *s;
    const assay_inst *entry;
    unsigned stage;
    assay_map declared_by; /* by storage class and built-in */
} usage;

static void check_conditions(usage *u, uint32_t number, const decorations *all) {
    survey *s = u->s;
    bool chooses_target = number == SpvBuiltInLayer || number == SpvBuiltInViewportIndex;
    if (number == SpvBuiltInFragDepth && assay_is_used(s->m, s->inst->id))
        EXPECT(s, has_mode(s, assay_word(u->entry, 1), SpvExecutionModeDepthReplacing),
               "execution-mode", SpvExecutionModeDepthReplacing, "FragDepth needs DepthReplacing");
    if (chooses_target && u->stage & (VERTEX | EVALUATION) &&
        !has_capability(s->v, number == SpvBuiltInLayer ? SpvCapabilityShaderLayer
                                                        : SpvCapabilityShaderViewportIndex))
        expect_capability(s, SpvCapabilityShaderViewportIndexLayerEXT, "in this stage, it");
    bool is_per_primitive = chooses_target || number == SpvBuiltInPrimitiveId ||
                            number == SpvBuiltInCullPrimitiveEXT ||
                            number == SpvBuiltInPrimitiveShadingRateKHR;
    if (is_per_primitive && assay_word(u->entry, 0) == SpvExecutionModelMeshEXT)
        EXPECT(s,
               has(all, SpvDecorationPerPrimitiveEXT) ||
                   is_decorated(s, s->inst->id, SpvDecorationPerPrimitiveEXT),
               "built-in-type", number, "in a mesh shader it must be PerPrimitiveEXT");
    if (number == SpvBuiltInTessLevelOuter || number == SpvBuiltInTessLevelInner)
        EXPECT(s, has(all, SpvDecorationPatch) || is_decorated(s, s->inst->id, SpvDecorationPatch),
               "built-in-type", number, "a tessellation level must be Patch");
}

static void check_built_in(usage *u, const decorations *all, const id_facts *type) {
    if (!has(all, SpvDecorationBuiltIn)) return;
    survey *s = u->s;
    uint32_t number = all->built_in, storage = assay_word(s->inst, 0);
    const char *name = assay_name_of(ASSAY_KIND_BuiltIn, number);
    uint64_t *first =
        assay_map_at(s->v->scratch, &u->declared_by, assay_pair(storage & 15, number));
    EXPECT(s, !*first || *first == (uintptr_t)all, "built-in", number, "%s is declared twice",
           name);
    *first = (uintptr_t)all;
    const built_in *row = built_ins, *end = built_ins + ASSAY_COUNT(built_ins);
    while (row != end && row->number != number) row++;
    if (row == end) return;
    unsigned stages = storage == SpvStorageClassInput    ? row->read_by
                      : storage == SpvStorageClassOutput ? row->written_by
                                                         : 0;
    EXPECT(s, stages & u->stage, "built-in-stage", number, "this stage has no %s in %s memory",
           name, storage_name(storage));
    EXPECT(s, has_type(s, row, type) || has_type(s, row, data_type(s, s->inst)), "built-in-type",
           number, "%s does not have the type that Vulkan gives it", name);
    check_conditions(u, number, all);
}

void assay_survey_built_ins(survey *s, const assay_inst *entry) {
    usage u = {s, entry, assay_stage_of(assay_word(entry, 0))};
    for (uint32_t i = 2; i < entry->count; i++) {
        if (!assay_is_id(entry, i)) continue;
        const assay_inst *variable = s->inst = assay_operand_def(s->m, entry, i);
        if (!data_type(s, variable)) continue;
        const id_facts *type = assay_per_vertex_type(s, variable, u.stage);
        check_built_in(&u, own_decorations(s, variable->id), type);
        type = without_arrays(s, type);
        for (uint32_t k = 0; k < member_count(s, type); k++)
            check_built_in(&u, assay_decorations_of(s, type->type, (int32_t)k),
                           type_part(s->v, type, k));
    }
}
