/* Which stages may use an instruction or a storage class. */
#include "environment.h"

unsigned assay_stage_of(uint32_t model) {
    switch (model) {
    case SpvExecutionModelVertex: return VERTEX;
    case SpvExecutionModelTessellationControl: return CONTROL;
    case SpvExecutionModelTessellationEvaluation: return EVALUATION;
    case SpvExecutionModelGeometry: return GEOMETRY;
    case SpvExecutionModelFragment: return FRAGMENT;
    case SpvExecutionModelGLCompute: return COMPUTE;
    case SpvExecutionModelTaskNV:
    case SpvExecutionModelTaskEXT: return TASK;
    case SpvExecutionModelMeshNV:
    case SpvExecutionModelMeshEXT: return MESH;
    case SpvExecutionModelRayGenerationKHR: return RAY_GENERATION;
    case SpvExecutionModelIntersectionKHR: return INTERSECTION;
    case SpvExecutionModelAnyHitKHR: return ANY_HIT;
    case SpvExecutionModelClosestHitKHR: return CLOSEST_HIT;
    case SpvExecutionModelMissKHR: return MISS;
    case SpvExecutionModelCallableKHR: return CALLABLE;
    default: return 0;
    }
}

uint16_t *assay_stages_of_functions(assay_arena *arena, const assay_module *m, bool *is_recursive) {
    uint16_t *stages = ASSAY_NEW_ARRAY(arena, uint16_t, m->ids.count);
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        stages[assay_word(entry, 1)] |= (uint16_t)assay_stage_of(assay_word(entry, 0));
    assay_funcs order = assay_callees_first(arena, m, is_recursive);
    while (order.count) {
        const assay_func *f = assay_pop(&order);
        assay_foreach_use (use, m, f->id)
            if (use->user->block) stages[f->id] |= stages[use->user->block->func->id];
    }
    return stages;
}

void assay_find_stages(survey *s) {
    bool is_recursive;
    s->stages = assay_stages_of_functions(s->v->scratch, s->m, &is_recursive);
    s->inst = NULL;
    EXPECT(s, !is_recursive || !s->v->is_shader, "recursion", 0,
           "a function leads to a call of itself"); /* 04634 */
}

void assay_expect_stages(survey *s, unsigned stages, unsigned allowed, const char *what) {
    EXPECT(s, !(stages & ~allowed), "stage", (uint32_t)assay_hash_bytes(0, what, strlen(what)),
           "this stage cannot use %s", what);
}

static bool has_derivative_groups(const assay_module *m) {
    assay_foreach_global (mode, m, ASSAY_MODES)
        if (assay_word(mode, 1) == SpvExecutionModeDerivativeGroupQuadsNV ||
            assay_word(mode, 1) == SpvExecutionModeDerivativeGroupLinearNV)
            return true;
    return false;
}

unsigned assay_stages_of_inst(const assay_module *m, const assay_inst *inst) {
    if (assay_op_is(inst->opcode, ASSAY_OP_DERIVES))
        return has_derivative_groups(m) ? FRAGMENT | IN_WORKGROUPS : FRAGMENT;
    if (assay_op_is(ASSAY_GLSL + assay_glsl_op(inst), ASSAY_OP_INTERPOLATES)) return FRAGMENT;
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_PRIMITIVE) return GEOMETRY;
    switch (inst->opcode) {
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation:
    case SpvOpIsHelperInvocationEXT:
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: return FRAGMENT;
    case SpvOpControlBarrier: /* SPIR-V 1.3 let every stage have one for its subgroup */
        return (m->version >> 8 & 0xFF) >= 3 ? ALL_STAGES : IN_WORKGROUPS | CONTROL;
    case SpvOpSetMeshOutputsEXT: return MESH;
    case SpvOpEmitMeshTasksEXT: return TASK;
    case SpvOpTraceRayKHR: return TRACING;
    case SpvOpExecuteCallableKHR: return TRACING | CALLABLE;
    case SpvOpReportIntersectionKHR: return INTERSECTION;
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR: return ANY_HIT;
    default: return ALL_STAGES;
    }
}

void assay_survey_stage_of(survey *s, const assay_inst *inst, unsigned stages) {
    unsigned allowed = assay_stages_of_inst(s->m, inst);
    if (!(stages & ~allowed)) return;
    /* One case for all, since a pass may turn one such instruction into another. */
    bool derives = assay_op_is(inst->opcode, ASSAY_OP_DERIVES);
    assay_expect_stages(s, stages, allowed,
                        derives ? "derivatives" : assay_opcode_name(inst->opcode));
}

static unsigned stages_of_storage(uint32_t storage) {
    switch (storage) {
    case SpvStorageClassOutput: return ALL_STAGES & ~(COMPUTE | RAY_STAGES); /* 04644 */
    case SpvStorageClassWorkgroup: return IN_WORKGROUPS;                     /* 04645 */
    case SpvStorageClassTaskPayloadWorkgroupEXT: return TASK | MESH;
    case SpvStorageClassRayPayloadKHR: return TRACING;                              /* 04698 */
    case SpvStorageClassIncomingRayPayloadKHR: return ANY_HIT | CLOSEST_HIT | MISS; /* 04699 */
    case SpvStorageClassHitAttributeKHR: return ON_HIT;                             /* 04701 */
    case SpvStorageClassCallableDataKHR: return TRACING | CALLABLE;                 /* 04704 */
    case SpvStorageClassIncomingCallableDataKHR: return CALLABLE;                   /* 04705 */
    case SpvStorageClassShaderRecordBufferKHR: return RAY_STAGES;                   /* 07119 */
    default: return ALL_STAGES;
    }
}

void assay_survey_stages_of_variable(survey *s, const assay_inst *variable) {
    uint32_t storage = assay_word(variable, 0);
    unsigned allowed = stages_of_storage(storage), stages = 0;
    if (allowed == ALL_STAGES) return;
    assay_foreach_use (use, s->m, variable->id)
        if (use->user->block) stages |= s->stages[use->user->block->func->id];
    assay_expect_stages(s, stages, allowed, storage_name(storage));
}
