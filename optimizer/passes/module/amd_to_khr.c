/* The instructions of SPV_AMD_shader_ballot, SPV_AMD_gcn_shader and SPV_AMD_shader_trinary_minmax
 * become portable ones, and those extensions go. Subgroup operations raise the module to 1.3. */
#include "declarations.h"

typedef struct lowering {
    assay_run *run;
    assay_module *m;
    assay_inst *inst;
} lowering;

#define EMIT(l, opcode, type, ...)                                                                 \
    (assay_emit((l)->m, (l)->inst, opcode, type, ASSAY_WORDS(__VA_ARGS__))->id)
#define EMIT_GLSL(l, type, ...)                                                                    \
    EMIT(l, SpvOpExtInst, type, assay_import((l)->m, "GLSL.std.450"), __VA_ARGS__)

static assay_id argument(const lowering *l, uint32_t i) { return assay_word(l->inst, 2 + i); }
static assay_id word(const lowering *l, uint32_t value) { return assay_const_uint(l->m, value); }
static assay_id word_type(const lowering *l) { return assay_int_type(l->m, 32, false); }
static assay_id on_words(lowering *l, uint32_t opcode, assay_id a, assay_id b) {
    return EMIT(l, opcode, word_type(l), a, b);
}
static assay_id lane(lowering *l, assay_id vector, uint32_t i) {
    return EMIT(l, SpvOpCompositeExtract, assay_scalar_type(l->m, assay_type_of(l->m, vector)),
                vector, i);
}

static assay_id choice(lowering *l, assay_id condition, assay_id a, assay_id b) {
    assay_id type = assay_type_of(l->m, a), copies[] = {condition, condition, condition, condition};
    uint32_t lanes = assay_lane_count(l->m, type);
    if (lanes > 1 && lanes <= ASSAY_COUNT(copies))
        condition = assay_emit(l->m, l->inst, SpvOpCompositeConstruct,
                               assay_vector_type(l->m, assay_bool_type(l->m), lanes), copies, lanes)
                        ->id;
    return EMIT(l, SpvOpSelect, type, condition, a, b);
}

/* ---- Three-way minimum, maximum and median ---- */

static assay_id trinary(lowering *l) {
    static const uint8_t least[] = {GLSLstd450FMin, GLSLstd450UMin, GLSLstd450SMin},
                         greatest[] = {GLSLstd450FMax, GLSLstd450UMax, GLSLstd450SMax};
    enum { MINIMUM, MAXIMUM, MEDIAN };
    uint32_t number = assay_word(l->inst, 1) - AmdTrinaryMinmaxFMin3AMD;
    uint32_t min = least[number % 3], max = greatest[number % 3], form = number / 3;
    assay_id type = assay_type(l->inst), x = argument(l, 0), y = argument(l, 1), z = argument(l, 2);
    if (form != MEDIAN) {
        uint32_t pick = form == MINIMUM ? min : max;
        assay_id of_two = EMIT_GLSL(l, type, pick, x, y);
        return EMIT_GLSL(l, type, pick, of_two, z);
    }
    assay_id low = EMIT_GLSL(l, type, min, x, y), high = EMIT_GLSL(l, type, max, x, y);
    assay_id capped = EMIT_GLSL(l, type, min, high, z);
    return EMIT_GLSL(l, type, max, low, capped);
}

/* ---- Subgroups ---- */

static void use_subgroups(lowering *l, uint32_t capability) {
    uint32_t target = l->run->options->target_version;
    if (target && target < SPIRV_1_3)
        assay_fail(
            l->m->arena->context, ASSAY_BAD_USAGE,
            "--amd-ext-to-khr: subgroup operations need SPIR-V 1.3, and --target-env is older");
    l->m->version = ASSAY_MAX(l->m->version, (uint32_t)SPIRV_1_3);
    assay_add_capability(l->m, capability);
}

static assay_id ballot_type(const lowering *l) { return assay_vector_type(l->m, word_type(l), 4); }

static assay_id bits_below(lowering *l, assay_id ballot) {
    use_subgroups(l, SpvCapabilityGroupNonUniformBallot);
    return EMIT(l, SpvOpGroupNonUniformBallotBitCount, word_type(l), word(l, SpvScopeSubgroup),
                SpvGroupOperationExclusiveScan, ballot);
}

/* Counted rather than loaded, so that no entry point's interface changes. */
static assay_id own_index(lowering *l) {
    return bits_below(l, assay_const(l->m, ballot_type(l), UINT32_MAX));
}

/* An invocation that is not active gives zero. */
static assay_id data_of(lowering *l, assay_id source) {
    use_subgroups(l, SpvCapabilityGroupNonUniformShuffle);
    assay_id scope = word(l, SpvScopeSubgroup), type = assay_type(l->inst);
    assay_id active =
        EMIT(l, SpvOpGroupNonUniformBallot, ballot_type(l), scope, assay_const_bool(l->m, true));
    assay_id at = on_words(l, SpvOpShiftRightLogical, source, word(l, 5));
    assay_id bits = on_words(l, SpvOpVectorExtractDynamic, active, at);
    bits = on_words(l, SpvOpShiftRightLogical, bits,
                    on_words(l, SpvOpBitwiseAnd, source, word(l, 31)));
    bits = on_words(l, SpvOpBitwiseAnd, bits, word(l, 1));
    assay_id is_active = EMIT(l, SpvOpINotEqual, assay_bool_type(l->m), bits, word(l, 0));
    assay_id data = EMIT(l, SpvOpGroupNonUniformShuffle, type, scope, argument(l, 0), source);
    return choice(l, is_active, data, assay_null(l->m, type));
}

static assay_id swizzle_in_quad(lowering *l) {
    assay_id self = own_index(l), in_quad = on_words(l, SpvOpBitwiseAnd, self, word(l, 3));
    assay_id offset_type = assay_scalar_type(l->m, assay_type_of(l->m, argument(l, 1)));
    assay_id offset = EMIT(l, SpvOpVectorExtractDynamic, offset_type, argument(l, 1), in_quad);
    return data_of(l, on_words(l, SpvOpIAdd, on_words(l, SpvOpISub, self, in_quad), offset));
}

/* Within each 32 invocations. */
static assay_id swizzle_by_masks(lowering *l) {
    assay_id self = own_index(l), masks = argument(l, 1);
    assay_id kept = on_words(l, SpvOpBitwiseOr, lane(l, masks, 0), word(l, ~31u));
    assay_id source = on_words(l, SpvOpBitwiseAnd, self, kept);
    source = on_words(l, SpvOpBitwiseOr, source, lane(l, masks, 1));
    return data_of(l, on_words(l, SpvOpBitwiseXor, source, lane(l, masks, 2)));
}

static assay_id count_mask_below(lowering *l) {
    assay_id mask = argument(l, 0), zero = word(l, 0);
    if (assay_bit_width(l->m, assay_type_of(l->m, mask)) != 64)
        return bits_below(l,
                          EMIT(l, SpvOpCompositeConstruct, ballot_type(l), mask, zero, zero, zero));
    assay_id halves = EMIT(l, SpvOpBitcast, assay_vector_type(l->m, word_type(l), 2), mask);
    return bits_below(l, EMIT(l, SpvOpCompositeConstruct, ballot_type(l), halves, zero, zero));
}

static assay_id ballot(lowering *l) {
    switch (assay_word(l->inst, 1)) {
    case AmdShaderBallotSwizzleInvocationsAMD: return swizzle_in_quad(l);
    case AmdShaderBallotSwizzleInvocationsMaskedAMD: return swizzle_by_masks(l);
    case AmdShaderBallotMbcntAMD: return count_mask_below(l);
    default: {
        assay_id is_chosen =
            EMIT(l, SpvOpIEqual, assay_bool_type(l->m), own_index(l), argument(l, 2));
        return choice(l, is_chosen, argument(l, 1), argument(l, 0));
    }
    }
}

/* The extension brings the reductions with AMD in their names, and lets shaders have the others. */
static void lower_reduction(lowering *l) {
#define TWINS(name)                                                                                \
    { SpvOpGroup##name, SpvOpGroup##name##NonUniformAMD, SpvOpGroupNonUniform##name }
    static const uint16_t twins[][3] = {TWINS(IAdd), TWINS(FAdd), TWINS(FMin), TWINS(UMin),
                                        TWINS(SMin), TWINS(FMax), TWINS(UMax), TWINS(SMax)};
#undef TWINS
    assay_inst *inst = l->inst;
    for (size_t i = 0; i < ASSAY_COUNT(twins); i++) {
        if (inst->opcode != twins[i][0] && inst->opcode != twins[i][1]) continue;
        use_subgroups(l, SpvCapabilityGroupNonUniformArithmetic);
        assay_rewrite(l->m, inst, twins[i][2], assay_operand_words(l->run->scratch, inst),
                      inst->count);
        return;
    }
}

/* ---- Cube maps ---- */

typedef struct cube {
    assay_id axis[3], size[3], is_negative[3];
    assay_id faces_z, prefers_y; /* ties go to z, and then to y */
} cube;

static assay_id real(const lowering *l, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return assay_const(l->m, assay_float_type(l->m, 32), bits);
}

static cube look_at(lowering *l) {
    assay_id type = assay_float_type(l->m, 32), truth = assay_bool_type(l->m);
    cube c;
    for (uint32_t i = 0; i < 3; i++) {
        c.axis[i] = lane(l, argument(l, 0), i);
        c.size[i] = EMIT_GLSL(l, type, GLSLstd450FAbs, c.axis[i]);
        c.is_negative[i] = EMIT(l, SpvOpFOrdLessThan, truth, c.axis[i], real(l, 0));
    }
    assay_id others = EMIT_GLSL(l, type, GLSLstd450FMax, c.size[0], c.size[1]);
    c.faces_z = EMIT(l, SpvOpFOrdGreaterThanEqual, truth, c.size[2], others);
    c.prefers_y = EMIT(l, SpvOpFOrdGreaterThanEqual, truth, c.size[1], c.size[0]);
    return c;
}

static assay_id by_face(lowering *l, const cube *c, const assay_id on_axis[3]) {
    return choice(l, c->faces_z, on_axis[2], choice(l, c->prefers_y, on_axis[1], on_axis[0]));
}

static assay_id cube_face_index(lowering *l) {
    cube c = look_at(l);
    assay_id faces[3];
    for (uint32_t i = 0; i < 3; i++) {
        assay_id positive = real(l, (float)(2 * i));
        faces[i] = choice(l, c.is_negative[i], real(l, (float)(2 * i + 1)), positive);
    }
    return by_face(l, &c, faces);
}

/* Vulkan's table "Cube map face and coordinate selection". */
static assay_id cube_face_coordinates(lowering *l) {
    assay_id type = assay_float_type(l->m, 32), minus[3], across[3], down[3], result[2];
    cube c = look_at(l);
    for (uint32_t i = 0; i < 3; i++) minus[i] = EMIT(l, SpvOpFNegate, type, c.axis[i]);
    across[0] = choice(l, c.is_negative[0], c.axis[2], minus[2]);
    across[1] = c.axis[0];
    across[2] = choice(l, c.is_negative[2], minus[0], c.axis[0]);
    down[0] = down[2] = minus[1];
    down[1] = choice(l, c.is_negative[1], minus[2], c.axis[2]);
    assay_id major = by_face(l, &c, c.size), side = EMIT(l, SpvOpFAdd, type, major, major);
    for (uint32_t i = 0; i < 2; i++) {
        assay_id share = EMIT(l, SpvOpFDiv, type, by_face(l, &c, i ? down : across), side);
        result[i] = EMIT(l, SpvOpFAdd, type, share, real(l, 0.5f));
    }
    return EMIT(l, SpvOpCompositeConstruct, assay_type(l->inst), result[0], result[1]);
}

static assay_id gcn(lowering *l) {
    if (assay_word(l->inst, 1) == AmdGcnShaderCubeFaceIndexAMD) return cube_face_index(l);
    if (assay_word(l->inst, 1) == AmdGcnShaderCubeFaceCoordAMD) return cube_face_coordinates(l);
    assay_add_capability(l->m, SpvCapabilityShaderClockKHR);
    assay_add_extension(l->m, "SPV_KHR_shader_clock");
    return EMIT(l, SpvOpReadClockKHR, assay_type(l->inst), word(l, SpvScopeSubgroup));
}

static const struct {
    assay_kind set;
    const char *extension;
    assay_id (*lower)(lowering *l);
} sets[] = {
    {ASSAY_KIND_SetAmdTrinaryMinmax, "SPV_AMD_shader_trinary_minmax", trinary},
    {ASSAY_KIND_SetAmdShaderBallot, "SPV_AMD_shader_ballot", ballot},
    {ASSAY_KIND_SetAmdGcnShader, "SPV_AMD_gcn_shader", gcn},
};

static void lower(lowering *l) {
    if (assay_opcode_class(l->inst->opcode) == ASSAY_CLASS_GROUP) lower_reduction(l);
    for (size_t i = 0; i < ASSAY_COUNT(sets); i++)
        if (l->inst->set == sets[i].set) assay_replace(l->m, l->inst, sets[i].lower(l));
}

static bool needs_groups(const assay_inst *inst) {
    const assay_entry *entry = assay_opcode_entry(inst->opcode);
    return entry->capability_count && assay_entry_capability(entry, 0) == SpvCapabilityGroups;
}

static void amd_to_khr(assay_run *run) {
    assay_module *m = run->module;
    if (assay_has_capability(m, SpvCapabilityKernel)) return;
    bool keeps_groups = false;
    assay_foreach_func (f, m) {
        assay_foreach_block (block, f) {
            assay_foreach_inst (inst, block) {
                lower(&(lowering){run, m, inst});
                keeps_groups |= needs_groups(inst);
            }
        }
    }
    for (size_t i = 0; i < ASSAY_COUNT(sets); i++) {
        assay_remove_extension(m, sets[i].extension);
        assay_foreach_global (import, m, ASSAY_IMPORTS)
            if (assay_operand_string_is(import, 0, sets[i].extension)) assay_kill(m, import);
    }
    assay_foreach_global (capability, m, ASSAY_CAPABILITIES)
        if (assay_word(capability, 0) == SpvCapabilityGroups && !keeps_groups)
            assay_kill(m, capability);
}

const assay_pass assay_pass_amd_ext_to_khr = {
    .name = "amd-ext-to-khr",
    .summary = "Replace AMD's ballot, cube, clock and three-way instructions by portable ones",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = amd_to_khr,
};
