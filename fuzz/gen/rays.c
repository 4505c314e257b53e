/* The ray tracing stages, and ray queries. */
#include "gen.h"

enum { PAYLOAD_ROWS = 4, MAX_CANDIDATES = 3 };

void gen_declare_ray_stage(gen *g) {
    gen_capability(g, SpvCapabilityRayTracingKHR);
    gen_extension(g, "SPV_KHR_ray_tracing");
    g->io.invocation = gen_built_in(g, gen_vector_type(g, g->uint_type, 3), SpvBuiltInLaunchIdKHR);
    if (g->stage == ASSAY_GEN_RAY_GENERATION || g->stage == ASSAY_GEN_INTERSECTION) {
        gen_declare_results(g);
        return;
    }
    g->io.slots = 4 * PAYLOAD_ROWS;
    assay_id type = GLOBAL(g, SpvOpTypeStruct, 0, gen_rows_of(g, g->uint_type, PAYLOAD_ROWS, 0),
                           gen_rows_of(g, g->float_type, PAYLOAD_ROWS, 0));
    uint32_t storage = g->stage == ASSAY_GEN_CALLABLE ? SpvStorageClassIncomingCallableDataKHR
                                                      : SpvStorageClassIncomingRayPayloadKHR;
    g->io.incoming = gen_global_variable(g, storage, type, ASSAY_NO_ID);
}

static assay_id scene(gen *g) {
    if (!g->io.bound[BINDING_SCENE])
        gen_resource(g, SpvStorageClassUniformConstant,
                     INTERN(g, SpvOpTypeAccelerationStructureKHR, 0), BINDING_SCENE);
    return gen_load(g, g->io.bound[BINDING_SCENE]);
}

typedef struct ray {
    assay_id mask, origin, nearest, direction, farthest;
} ray;

/* Its numbers are exact and finite. */
static ray random_ray(gen *g) {
    assay_id real = g->float_type, vec3 = gen_vector_type(g, real, 3);
    assay_id mask = gen_value(g, g->uint_type);
    assay_id x = OP(g, SpvOpConvertUToF, real, gen_masked(g, mask, 7));
    return (ray){mask, OP(g, SpvOpCompositeConstruct, vec3, x, x, x), gen_float(g, real, 0),
                 gen_float(g, vec3, 1), gen_float(g, real, 100)};
}

static void send_payload(gen *g, bool is_callable) {
    assay_id zero = gen_uint(g, 0);
    if (!is_callable) {
        ray r = random_ray(g);
        EMIT(g, code, SpvOpTraceRayKHR, scene(g), zero, r.mask, zero, zero, zero, r.origin,
             r.nearest, r.direction, r.farthest, g->io.payload);
    } else {
        EMIT(g, code, SpvOpExecuteCallableKHR, zero, g->io.payload);
    }
}

void gen_ray_stage_statement(gen *g) {
    assay_id uint = g->uint_type;
    if (!g->io.payload) {
        uint32_t storage = g->stage == ASSAY_GEN_INTERSECTION ? SpvStorageClassHitAttributeKHR
                           : g->stage == ASSAY_GEN_CALLABLE || gen_chance(g, 25)
                               ? SpvStorageClassCallableDataKHR
                               : SpvStorageClassRayPayloadKHR;
        g->io.payload = gen_global_variable(g, storage, uint, ASSAY_NO_ID);
    }
    uint32_t storage = gen_info(g, g->io.payload)->operands[0];
    for (uint32_t n = ONE_OF(g, 1, 2); n > 0; n--) {
        EMIT(g, code, SpvOpStore, g->io.payload, gen_value(g, uint));
        if (storage == SpvStorageClassHitAttributeKHR) {
            gen_offer(g, OP(g, SpvOpReportIntersectionKHR, g->bool_type,
                            gen_float(g, g->float_type, n), gen_uint(g, n)));
            continue;
        }
        send_payload(g, storage == SpvStorageClassCallableDataKHR);
        gen_offer(g, gen_load(g, g->io.payload));
    }
}

void gen_end_any_hit(gen *g) {
    if (gen_chance(g, 40)) return;
    EMIT(g, code, ONE_OF(g, SpvOpIgnoreIntersectionKHR, SpvOpTerminateRayKHR));
    g->at.block = ASSAY_NO_ID;
}

/* Something that a hit of any kind has. */
static void ask_about_hit(gen *g, assay_id query, bool is_committed) {
    assay_id which = gen_uint(g, is_committed), vec3 = gen_vector_type(g, g->float_type, 3);
    assay_id answer;
    if (gen_chance(g, 60))
        answer = OP(g,
                    ONE_OF(g, SpvOpRayQueryGetIntersectionInstanceCustomIndexKHR,
                           SpvOpRayQueryGetIntersectionInstanceIdKHR,
                           SpvOpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
                           SpvOpRayQueryGetIntersectionGeometryIndexKHR,
                           SpvOpRayQueryGetIntersectionPrimitiveIndexKHR),
                    g->uint_type, query, which);
    else if (gen_chance(g, 60))
        answer = OP(g,
                    ONE_OF(g, SpvOpRayQueryGetIntersectionObjectRayDirectionKHR,
                           SpvOpRayQueryGetIntersectionObjectRayOriginKHR),
                    vec3, query, which);
    else
        answer = OP(g,
                    ONE_OF(g, SpvOpRayQueryGetIntersectionObjectToWorldKHR,
                           SpvOpRayQueryGetIntersectionWorldToObjectKHR),
                    INTERN(g, SpvOpTypeMatrix, 0, vec3, 4), query, which);
    gen_observe(g, answer);
}

static void ask_for_vertices(gen *g, assay_id query) {
    uint32_t opcode = SpvOpRayQueryGetIntersectionTriangleVertexPositionsKHR;
    if (!assay_opcode_entry(opcode)) return;
    gen_capability(g, assay_entry_capability(assay_opcode_entry(opcode), 0));
    gen_extension(g, "SPV_KHR_ray_tracing_position_fetch");
    assay_id vertices = gen_array_type(g, gen_vector_type(g, g->float_type, 3), 3, 0);
    gen_observe(g, OP(g, opcode, vertices, query, gen_uint(g, true)));
}

static void ask_about_ray(gen *g, assay_id query) {
    switch (gen_below(g, 3)) {
    case 0: gen_observe(g, OP(g, SpvOpRayQueryGetRayFlagsKHR, g->uint_type, query)); break;
    case 1: gen_observe(g, OP(g, SpvOpRayQueryGetRayTMinKHR, g->float_type, query)); break;
    default:
        gen_observe(g, OP(g,
                          ONE_OF(g, SpvOpRayQueryGetWorldRayDirectionKHR,
                                 SpvOpRayQueryGetWorldRayOriginKHR),
                          gen_vector_type(g, g->float_type, 3), query));
    }
}

static assay_id has_hit_type(gen *g, assay_id query, bool is_committed, uint32_t type) {
    assay_id found =
        OP(g, SpvOpRayQueryGetIntersectionTypeKHR, g->uint_type, query, gen_uint(g, is_committed));
    return OP(g, SpvOpIEqual, g->bool_type, found, gen_uint(g, type));
}

static void weigh_candidate(gen *g, assay_id query) {
    if (gen_chance(g, 50)) ask_about_hit(g, query, false);
    gen_if is_triangle = gen_begin_if(
        g,
        has_hit_type(g, query, false,
                     SpvRayQueryCandidateIntersectionTypeRayQueryCandidateIntersectionTriangleKHR),
        true);
    EMIT(g, code, SpvOpRayQueryConfirmIntersectionKHR, query);
    gen_begin_else(g, &is_triangle);
    if (gen_chance(g, 50))
        gen_observe(g,
                    OP(g, SpvOpRayQueryGetIntersectionCandidateAABBOpaqueKHR, g->bool_type, query));
    else
        EMIT(g, code, SpvOpRayQueryGenerateIntersectionKHR, query, gen_float(g, g->float_type, 0));
    gen_end_if(g, &is_triangle);
}

static void traverse(gen *g, assay_id query) {
    if (HAS(g, LOOPS)) {
        gen_loop loop = gen_begin_loop(g);
        gen_count_to(g, &loop, gen_uint(g, MAX_CANDIDATES));
        gen_leave_unless(g, OP(g, SpvOpRayQueryProceedKHR, g->bool_type, query), &loop.merge);
        weigh_candidate(g, query);
        gen_end_loop(g, &loop);
        return;
    }
    gen_if has_candidate =
        gen_begin_if(g, OP(g, SpvOpRayQueryProceedKHR, g->bool_type, query), false);
    weigh_candidate(g, query);
    EMIT(g, code, SpvOpRayQueryTerminateKHR, query);
    gen_end_if(g, &has_candidate);
}

void gen_ray_query(gen *g) {
    gen_capability(g, SpvCapabilityRayQueryKHR);
    gen_extension(g, "SPV_KHR_ray_query");
    assay_id query = gen_variable(g, INTERN(g, SpvOpTypeRayQueryKHR, 0), ASSAY_NO_ID),
             committed = gen_uint(g, true);
    ray r = random_ray(g);
    EMIT(g, code, SpvOpRayQueryInitializeKHR, query, scene(g), gen_uint(g, 0), r.mask, r.origin,
         r.nearest, r.direction, r.farthest);
    if (gen_chance(g, 40)) ask_about_ray(g, query);
    traverse(g, query);
    gen_if has_hit = gen_begin_if(
        g,
        has_hit_type(g, query, true,
                     SpvRayQueryCommittedIntersectionTypeRayQueryCommittedIntersectionTriangleKHR),
        false);
    switch (gen_below(g, 6)) {
    case 0:
        gen_observe(g, OP(g, SpvOpRayQueryGetIntersectionTKHR, g->float_type, query, committed));
        break;
    case 1:
        gen_observe(
            g, OP(g, SpvOpRayQueryGetIntersectionFrontFaceKHR, g->bool_type, query, committed));
        break;
    case 2:
        gen_observe(g, OP(g, SpvOpRayQueryGetIntersectionBarycentricsKHR,
                          gen_vector_type(g, g->float_type, 2), query, committed));
        break;
    case 3: ask_for_vertices(g, query); break;
    default: ask_about_hit(g, query, true);
    }
    gen_end_if(g, &has_hit);
}
