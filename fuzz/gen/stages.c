/* What each stage declares and does, and the choice among the statements that need a device. */
#include "gen.h"

enum { PATCH_VERTICES = 3, MAX_PATCH_VERTICES = 32, MAX_EMITTED_VERTICES = 4, OUTPUT_ROWS = 4 };

/* ---- Stages with workgroups ---- */

static void declare_workgroup(gen *g) {
    bool is_collective = HAS(g, BARRIERS) || HAS(g, SUBGROUPS);
    /* A cooperative matrix needs whole subgroups, of any size. */
    g->io.group_size = HAS(g, COOPERATIVE_MATRICES) ? 64
                       : HAS(g, SHUFFLES)           ? ONE_OF(g, 4, 8)
                       : is_collective              ? ONE_OF(g, 2, 4, 8)
                                                    : ONE_OF(g, 1, 2, 4);
    if (g->minor_version >= 6 && gen_chance(g, 40))
        EMIT(g, modes, SpvOpExecutionModeId, g->entry, SpvExecutionModeLocalSizeId,
             gen_uint(g, g->io.group_size), gen_uint(g, 1), gen_uint(g, 1));
    else
        MODE(g, SpvExecutionModeLocalSize, g->io.group_size, 1, 1);
    g->io.invocation =
        gen_built_in(g, gen_vector_type(g, g->uint_type, 3), SpvBuiltInGlobalInvocationId);
    gen_declare_results(g);
}

static assay_id local_index(gen *g) {
    return gen_load(g, gen_built_in(g, g->uint_type, SpvBuiltInLocalInvocationIndex));
}

static assay_id one_for_each_invocation(gen *g, assay_id type) {
    return gen_array_type(g, type, g->io.group_size, 0);
}

static void declare_task(gen *g) {
    gen_capability(g, SpvCapabilityMeshShadingEXT);
    gen_extension(g, "SPV_EXT_mesh_shader");
    declare_workgroup(g);
    if (gen_chance(g, 70))
        g->io.payload = gen_global_variable(g, SpvStorageClassTaskPayloadWorkgroupEXT,
                                            one_for_each_invocation(g, g->uint_type), ASSAY_NO_ID);
}

static void end_task(gen *g) {
    if (g->io.payload && gen_chance(g, 80))
        EMIT(g, code, SpvOpStore, gen_element(g, g->io.payload, local_index(g)),
             gen_value(g, g->uint_type));
    assay_id one = gen_uint(g, 1), groups = gen_masked(g, gen_uniform_word(g), 3);
    uint32_t start = g->code.count;
    EMIT(g, code, SpvOpEmitMeshTasksEXT, groups, one, one);
    if (g->io.payload) gen_extend(g, &g->code, start, g->io.payload);
    g->at.block = ASSAY_NO_ID;
}

static void declare_mesh(gen *g) {
    declare_task(g);
    MODE(g, SpvExecutionModeOutputVertices, g->io.group_size);
    MODE(g, SpvExecutionModeOutputPrimitivesEXT, g->io.group_size);
    MODE(g, SpvExecutionModeOutputPoints);
    g->io.vertex_words =
        gen_stage_variable(g, SpvStorageClassOutput, one_for_each_invocation(g, g->uint_type),
                           SpvDecorationLocation, 0);
}

static void mesh_statement(gen *g) {
    assay_id word =
        g->io.payload && gen_chance(g, 50)
            ? gen_offer(g, gen_load(g, gen_element(g, g->io.payload,
                                                   gen_index_below(g, g->io.group_size))))
            : gen_value(g, g->uint_type);
    EMIT(g, code, SpvOpStore, gen_element(g, g->io.vertex_words, local_index(g)), word);
}

/* Each invocation makes one point. */
static void begin_mesh(gen *g) {
    assay_id count = gen_uint(g, g->io.group_size), own = local_index(g);
    EMIT(g, code, SpvOpSetMeshOutputsEXT, count, count);
    assay_id vec4 = gen_vector_type(g, g->float_type, 4);
    assay_id vertex = GLOBAL(g, SpvOpTypeStruct, 0, vec4, g->float_type);
    DECORATE(g, vertex, SpvDecorationBlock);
    EMIT(g, annotations, SpvOpMemberDecorate, vertex, 0, SpvDecorationBuiltIn, SpvBuiltInPosition);
    EMIT(g, annotations, SpvOpMemberDecorate, vertex, 1, SpvDecorationBuiltIn, SpvBuiltInPointSize);
    assay_id vertices = gen_global_variable(g, SpvStorageClassOutput,
                                            one_for_each_invocation(g, vertex), ASSAY_NO_ID);
    vertex = gen_element(g, vertices, own);
    EMIT(g, code, SpvOpStore, gen_member(g, vertex, 0),
         HAS(g, FLOATS) ? gen_value(g, vec4) : gen_float(g, vec4, 1));
    EMIT(g, code, SpvOpStore, gen_member(g, vertex, 1), gen_float(g, g->float_type, 1));
    assay_id points =
        gen_stage_variable(g, SpvStorageClassOutput, one_for_each_invocation(g, g->uint_type),
                           SpvDecorationBuiltIn, SpvBuiltInPrimitivePointIndicesEXT);
    EMIT(g, code, SpvOpStore, gen_element(g, points, own), own);
    mesh_statement(g);
}

/* ---- Stages with varyings ---- */

static assay_id located(gen *g, uint32_t storage, assay_id type, uint32_t vertices,
                        uint32_t location) {
    if (vertices) type = gen_array_type(g, type, vertices, 0);
    return gen_stage_variable(g, storage, type, SpvDecorationLocation, location);
}

/* Counts of 0 give variables that are not arrayed by vertex. */
static void declare_varyings(gen *g, uint32_t vertices_in, uint32_t vertices_out) {
    assay_id uint = g->uint_type, vec4 = gen_vector_type(g, g->float_type, 4);
    g->io.slots = 4 * OUTPUT_ROWS;
    g->io.invocation =
        located(g, SpvStorageClassInput, gen_vector_type(g, uint, 3), vertices_in, 0);
    g->io.varying = located(g, SpvStorageClassInput, vec4, vertices_in, 1);
    if (HAS(g, FLOATS) && vertices_in < MAX_PATCH_VERTICES) gen_offer(g, g->io.varying);
    g->io.int_outputs =
        located(g, SpvStorageClassOutput, gen_rows_of(g, uint, OUTPUT_ROWS, 0), vertices_out, 0);
    g->io.float_outputs =
        located(g, SpvStorageClassOutput, gen_rows_of(g, g->float_type, OUTPUT_ROWS, 0),
                vertices_out, OUTPUT_ROWS);
}

static void declare_position(gen *g) {
    g->io.position =
        gen_stage_variable(g, SpvStorageClassOutput, gen_vector_type(g, g->float_type, 4),
                           SpvDecorationBuiltIn, SpvBuiltInPosition);
    if (HAS(g, DECORATIONS) && gen_chance(g, 50))
        DECORATE(g, g->io.position, SpvDecorationInvariant);
    if (HAS(g, FLOATS)) gen_offer(g, g->io.position);
}

static void declare_vertex(gen *g) {
    declare_varyings(g, 0, 0);
    declare_position(g);
}

static void declare_fragment(gen *g) {
    declare_varyings(g, 0, 0);
    MODE(g, SpvExecutionModeOriginUpperLeft);
    DECORATE(g, g->io.invocation, SpvDecorationFlat);
    if (HAS(g, SAMPLE_SHADING)) gen_declare_sample_shading(g);
}

static void declare_tessellation_control(gen *g) {
    gen_capability(g, SpvCapabilityTessellation);
    MODE(g, SpvExecutionModeOutputVertices, PATCH_VERTICES);
    declare_varyings(g, MAX_PATCH_VERTICES, PATCH_VERTICES);
    g->io.invocation = gen_built_in(g, g->uint_type, SpvBuiltInInvocationId);
    g->io.vertex_words =
        located(g, SpvStorageClassOutput, g->uint_type, PATCH_VERTICES, 2 * OUTPUT_ROWS);
}

static void read_first_vertex(gen *g) {
    if (HAS(g, FLOATS)) gen_offer(g, gen_load(g, gen_member(g, g->io.varying, 0)));
}

static void begin_tessellation_control(gen *g) {
    assay_id levels =
        gen_stage_variable(g, SpvStorageClassOutput, gen_array_type(g, g->float_type, 4, 0),
                           SpvDecorationBuiltIn, SpvBuiltInTessLevelOuter);
    DECORATE(g, levels, SpvDecorationPatch);
    read_first_vertex(g);
    assay_id level =
        HAS(g, FLOATS) ? gen_positive_float(g, g->float_type) : gen_float(g, g->float_type, 2);
    EMIT(g, code, SpvOpStore, gen_element(g, levels, g->invocation), level);
}

static void patch_barrier(gen *g) {
    assay_id workgroup = gen_uint(g, SpvScopeWorkgroup);
    if (HAS(g, VULKAN_MEMORY_MODEL))
        EMIT(
            g, code, SpvOpControlBarrier, workgroup, workgroup,
            gen_uint(g, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsOutputMemoryMask));
    else
        EMIT(g, code, SpvOpControlBarrier, workgroup, gen_uint(g, SpvScopeInvocation),
             gen_uint(g, 0));
}

static void exchange_through_outputs(gen *g) {
    if (!g->uniform || !HAS(g, BARRIERS)) return;
    assay_id other = gen_element(g, g->io.vertex_words, gen_index_below(g, PATCH_VERTICES));
    for (uint32_t n = ONE_OF(g, 1, 2); n > 0; n--) {
        EMIT(g, code, SpvOpStore, gen_element(g, g->io.vertex_words, g->invocation),
             gen_value(g, g->uint_type));
        patch_barrier(g);
        gen_offer(g, gen_load(g, other));
        patch_barrier(g);
    }
}

static void declare_tessellation_evaluation(gen *g) {
    gen_capability(g, SpvCapabilityTessellation);
    MODE(g, ONE_OF(g, SpvExecutionModeTriangles, SpvExecutionModeQuads, SpvExecutionModeIsolines));
    MODE(g, SpvExecutionModeSpacingEqual);
    MODE(g, SpvExecutionModeVertexOrderCcw);
    declare_varyings(g, MAX_PATCH_VERTICES, 0);
    declare_position(g);
    if (HAS(g, FLOATS))
        gen_offer(g, gen_built_in(g, gen_vector_type(g, g->float_type, 3), SpvBuiltInTessCoord));
}

/* Its inputs go on to the next stage, read or not, and it emits nothing itself. */
static void declare_passthrough(gen *g) {
    gen_capability(g, SpvCapabilityGeometryShaderPassthroughNV);
    gen_extension(g, "SPV_NV_geometry_shader_passthrough");
    assay_id input = located(g, SpvStorageClassInput, gen_vector_type(g, g->float_type, 4), 3, 0);
    DECORATE(g, input, SpvDecorationPassthroughNV);
    if (HAS(g, FLOATS)) gen_offer(g, input);
    g->io.invocation = gen_built_in(g, g->uint_type, SpvBuiltInPrimitiveId);
    gen_declare_results(g);
}

static void declare_geometry(gen *g) {
    gen_capability(g, SpvCapabilityGeometry);
    MODE(g, SpvExecutionModeTriangles);
    MODE(g, SpvExecutionModeInvocations, 1);
    MODE(g, SpvExecutionModeOutputTriangleStrip);
    MODE(g, SpvExecutionModeOutputVertices, HAS(g, PASSTHROUGH) ? 3 : MAX_EMITTED_VERTICES);
    if (HAS(g, PASSTHROUGH)) {
        declare_passthrough(g);
        return;
    }
    declare_varyings(g, 3, 0);
    declare_position(g);
}

static void end_geometry(gen *g) {
    if (!HAS(g, PASSTHROUGH)) EMIT(g, code, SpvOpEmitVertex);
}

static void emit_vertex(gen *g) {
    bool runs_once = g->function->id == g->entry && g->nesting.trips == 1;
    if (HAS(g, PASSTHROUGH) || !runs_once || g->io.emitted_vertices + 1 == MAX_EMITTED_VERTICES)
        return;
    g->io.emitted_vertices++;
    EMIT(g, code, SpvOpEmitVertex);
    if (gen_chance(g, 30)) EMIT(g, code, SpvOpEndPrimitive);
    gen_clear_outputs(g);
}

const gen_stage gen_stages[ASSAY_GEN_STAGE_COUNT] = {
    [ASSAY_GEN_COMPUTE] = {SpvExecutionModelGLCompute, declare_workgroup},
    [ASSAY_GEN_VERTEX] = {SpvExecutionModelVertex, declare_vertex},
    [ASSAY_GEN_FRAGMENT] = {SpvExecutionModelFragment, declare_fragment},
    [ASSAY_GEN_TESSELLATION_CONTROL] = {SpvExecutionModelTessellationControl,
                                        declare_tessellation_control, begin_tessellation_control,
                                        exchange_through_outputs},
    [ASSAY_GEN_TESSELLATION_EVALUATION] = {SpvExecutionModelTessellationEvaluation,
                                           declare_tessellation_evaluation, read_first_vertex},
    [ASSAY_GEN_GEOMETRY] = {SpvExecutionModelGeometry, declare_geometry, NULL, emit_vertex,
                            end_geometry},
    [ASSAY_GEN_TASK] = {SpvExecutionModelTaskEXT, declare_task, .end = end_task},
    [ASSAY_GEN_MESH] = {SpvExecutionModelMeshEXT, declare_mesh, begin_mesh, mesh_statement},
    [ASSAY_GEN_RAY_GENERATION] = {SpvExecutionModelRayGenerationKHR, gen_declare_ray_stage, NULL,
                                  gen_ray_stage_statement},
    [ASSAY_GEN_INTERSECTION] = {SpvExecutionModelIntersectionKHR, gen_declare_ray_stage, NULL,
                                gen_ray_stage_statement},
    [ASSAY_GEN_ANY_HIT] = {SpvExecutionModelAnyHitKHR, gen_declare_ray_stage,
                           .end = gen_end_any_hit},
    [ASSAY_GEN_CLOSEST_HIT] = {SpvExecutionModelClosestHitKHR, gen_declare_ray_stage, NULL,
                               gen_ray_stage_statement},
    [ASSAY_GEN_MISS] = {SpvExecutionModelMissKHR, gen_declare_ray_stage, NULL,
                        gen_ray_stage_statement},
    [ASSAY_GEN_CALLABLE] = {SpvExecutionModelCallableKHR, gen_declare_ray_stage, NULL,
                            gen_ray_stage_statement},
};

void gen_device_statement(gen *g) {
    bool together = g->uniform, has_group = g->io.group_size;
    const struct {
        uint32_t weight;
        void (*write)(gen *g);
    } choices[] = {
        {gen_stages[g->stage].statement ? 4 : 0, gen_stages[g->stage].statement},
        {2 * HAS(g, IMAGES), gen_image_statement},
        {2 * HAS(g, IMAGE_OPERANDS), gen_image_with_operands},
        {3 * HAS(g, ATOMICS), gen_atomic},
        {2 * HAS(g, SUBGROUPS), gen_subgroup_statement},
        {3 * HAS(g, SHUFFLES), gen_shuffle},
        {3 * (HAS(g, BARRIERS) && together && has_group), gen_barrier_exchange},
        {6 * (HAS(g, HAND_OVERS) && together), gen_hand_over},
        {3 * HAS(g, VOLATILE), gen_volatile_access},
        {4 * HAS(g, DESCRIPTOR_ARRAYS), gen_descriptor_array},
        {HAS(g, DESCRIPTOR_ARRAYS), gen_input_array},
        {2 * HAS(g, OPTIONAL_DESCRIPTORS), gen_optional_descriptor},
        {HAS(g, OPTIONAL_DESCRIPTORS), gen_guarded_element},
        {HAS(g, LOOPS) && g->scratch && gen_chance(g, 30), gen_scratch_walk},
        {4 * HAS(g, PHYSICAL_POINTERS), gen_physical_pointers},
        {4 * HAS(g, UNTYPED_POINTERS), gen_untyped_pointers},
        {3 * (HAS(g, ALIASING) && !g->io.results_again), gen_aliased_bindings},
        {3 * HAS(g, PADDING), gen_padded_stores},
        {3 * HAS(g, NARROW_STORAGE), gen_narrow_storage},
        {3 * HAS(g, PROMISES), gen_promise},
        {4 * (HAS(g, DERIVATIVES) && together), gen_derivative},
        {3 * HAS(g, DEMOTE), gen_demote},
        {6 * (HAS(g, INTERLOCKS) && together && !g->io.has_interlock), gen_interlock},
        {HAS(g, SAMPLE_SHADING) && HAS(g, FLOATS) && together, gen_interpolation},
        {24 * (HAS(g, COOPERATIVE_MATRICES) && together), gen_cooperative_matrices},
        {4 * HAS(g, RAY_QUERIES), gen_ray_query},
    };
    uint32_t total = 0;
    for (size_t i = 0; i < ASSAY_COUNT(choices); i++) total += choices[i].weight;
    if (!total) return;
    size_t chosen = 0;
    for (uint32_t left = gen_below(g, total); left >= choices[chosen].weight; chosen++)
        left -= choices[chosen].weight;
    choices[chosen].write(g);
}
