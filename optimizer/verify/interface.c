/* Names, decorations, execution modes, and entry points with their interface lists. */
#include "verifier.h"

static void require_opcode(verifier *v, const assay_inst *inst, uint32_t i, uint32_t opcode) {
    REQUIRE(v, assay_operand_def(v->m, inst, i)->opcode == opcode, "operands", "%s is not an %s",
            id_text(v, assay_word(inst, i)), assay_opcode_name(opcode));
}

static void check_member(verifier *v, const assay_inst *inst, uint32_t i) {
    require_opcode(v, inst, i, SpvOpTypeStruct);
    REQUIRE(v, assay_word(inst, i + 1) < assay_operand_def(v->m, inst, i)->count, "decorations",
            "the struct has no member %u", assay_word(inst, i + 1));
}

static bool may_decorate(uint32_t decoration, uint32_t opcode) {
    if (opcode == SpvOpDecorationGroup || is_vendor_opcode(opcode)) return true;
    switch (decoration) {
    case SpvDecorationRelaxedPrecision:
        return assay_opcode_class(opcode) != ASSAY_CLASS_TYPE_DECLARATION ||
               opcode == SpvOpTypeStruct;
    case SpvDecorationSpecId: return assay_op_is(opcode, ASSAY_OP_SPECIALIZABLE);
    case SpvDecorationBlock:
    case SpvDecorationBufferBlock:
    case SpvDecorationGLSLShared:
    case SpvDecorationGLSLPacked:
    case SpvDecorationCPacked: return opcode == SpvOpTypeStruct;
    case SpvDecorationArrayStride:
        return assay_op_is(opcode, ASSAY_OP_ARRAY_TYPE) || opcode == SpvOpTypePointer;
    case SpvDecorationBuiltIn:
        return opcode == SpvOpVariable ||
               assay_opcode_class(opcode) == ASSAY_CLASS_CONSTANT_CREATION;
    case SpvDecorationNoPerspective:
    case SpvDecorationFlat:
    case SpvDecorationPatch:
    case SpvDecorationCentroid:
    case SpvDecorationSample:
    case SpvDecorationRestrict:
    case SpvDecorationAliased:
    case SpvDecorationVolatile:
    case SpvDecorationCoherent:
    case SpvDecorationNonWritable:
    case SpvDecorationNonReadable:
    case SpvDecorationComponent:
    case SpvDecorationRestrictPointer:
    case SpvDecorationAliasedPointer:
        return opcode == SpvOpVariable || opcode == SpvOpFunctionParameter;
    case SpvDecorationInvariant:
    case SpvDecorationLocation:
    case SpvDecorationIndex:
    case SpvDecorationBinding:
    case SpvDecorationDescriptorSet:
    case SpvDecorationInputAttachmentIndex: return opcode == SpvOpVariable;
    case SpvDecorationRowMajor:
    case SpvDecorationColMajor:
    case SpvDecorationMatrixStride: return false;
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap:
        return opcode == SpvOpIAdd || opcode == SpvOpISub || opcode == SpvOpIMul ||
               opcode == SpvOpShiftLeftLogical || opcode == SpvOpSNegate || opcode == SpvOpExtInst;
    default: return true;
    }
}

static bool may_decorate_member(uint32_t decoration) {
    return decoration != SpvDecorationSpecId && decoration != SpvDecorationBlock &&
           decoration != SpvDecorationBufferBlock && decoration != SpvDecorationArrayStride &&
           decoration != SpvDecorationBinding && decoration != SpvDecorationDescriptorSet;
}

/* Older compilers repeat decorations and older validators let them, but no pass should. A pass that
 * copies decorations may copy such a repeat, so only one beside an original counts. */
static void check_not_repeated(verifier *v, const assay_inst *added) {
    uint32_t decoration = assay_word(added, 1);
    if (decoration == SpvDecorationFuncParamAttr || decoration >= SpvDecorationUserSemantic) return;
    assay_foreach_note (use, v->m, assay_word(added, 0))
        REQUIRE(v,
                !use->user->origin || use->user->opcode != SpvOpDecorate ||
                    assay_word(use->user, 1) != decoration,
                "decorations", "the id has this decoration twice");
}

static void check_global_operands(verifier *v, const assay_inst *inst) {
    for (uint32_t i = 1; i < inst->count; i++)
        REQUIRE(v, !assay_is_id(inst, i) || v->facts[assay_word(inst, i)].sort != SORT_UNSEEN,
                "operands", "%s is not declared at module level", id_text(v, assay_word(inst, i)));
}

static void check_annotation(verifier *v, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString: {
        uint32_t target = assay_operand_def(v->m, inst, 0)->opcode;
        REQUIRE(v,
                may_decorate(assay_word(inst, 1), target) ||
                    (v->structure_only && assay_word(inst, 1) != SpvDecorationSpecId),
                "decorations", "%s cannot decorate an %s",
                assay_name_of(ASSAY_KIND_Decoration, assay_word(inst, 1)),
                assay_opcode_name(target));
        if (!inst->origin) check_not_repeated(v, inst);
        break;
    }
    case SpvOpMemberName: check_member(v, inst, 0); break;
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
        check_member(v, inst, 0);
        REQUIRE_IN_FULL(v, may_decorate_member(assay_word(inst, 2)), "decorations",
                        "%s cannot decorate a member",
                        assay_name_of(ASSAY_KIND_Decoration, assay_word(inst, 2)));
        break;
    case SpvOpGroupDecorate:
        require_opcode(v, inst, 0, SpvOpDecorationGroup);
        for (uint32_t i = 1; i < inst->count; i++)
            REQUIRE(v, assay_operand_def(v->m, inst, i)->opcode != SpvOpDecorationGroup,
                    "decorations", "a group cannot decorate a group");
        break;
    case SpvOpGroupMemberDecorate:
        require_opcode(v, inst, 0, SpvOpDecorationGroup);
        for (uint32_t i = 1; i < inst->count; i += 2) check_member(v, inst, i);
        break;
    case SpvOpLine: require_opcode(v, inst, 0, SpvOpString); break;
    case SpvOpSource:
        if (inst->count > 2) require_opcode(v, inst, 2, SpvOpString);
        break;
    default: break;
    }
}

void assay_verify_annotations(verifier *v) {
    static const assay_home sections[] = {ASSAY_SOURCES, ASSAY_DEBUG_NAMES, ASSAY_ANNOTATIONS,
                                          ASSAY_MARKERS};
    for (size_t i = 0; i < ASSAY_COUNT(sections); i++) {
        assay_foreach_global (inst, v->m, sections[i]) {
            v->inst = inst;
            check_annotation(v, inst);
            if (sections[i] == ASSAY_ANNOTATIONS) assay_verify_features_of(v, inst);
        }
    }
}

typedef struct function_refs {
    assay_words ids; /* the functions that it calls and the variables that an interface must list */
    uint32_t visited_by;
    bool is_entry, is_called;
} function_refs;

static bool belongs_in_interface(const verifier *v, const assay_inst *variable) {
    uint32_t storage = assay_word(variable, 0);
    return is_version(v, 4) || storage == SpvStorageClassInput || storage == SpvStorageClassOutput;
}

static void add_references(verifier *v, function_refs *functions, assay_id id) {
    assay_foreach_use (use, v->m, id) {
        if (!use->user->block) continue;
        if (use->user->opcode == SpvOpFunctionCall && use->index == 0)
            functions[v->facts[id].index].is_called = true;
        assay_words *ids = &functions[v->facts[use->user->block->func->id].index].ids;
        if (!ids->count || assay_last(ids) != id) assay_push(v->scratch, ids, id);
    }
}

static void check_listed(verifier *v, const assay_inst *entry, uint32_t stamp) {
    for (uint32_t i = 2; i < entry->count; i++) {
        if (!assay_is_id(entry, i)) continue;
        const assay_inst *variable = assay_operand_def(v->m, entry, i);
        REQUIRE(v, is_variable(variable->opcode) && !variable->block, "interface",
                "%s is not a global variable", id_text(v, variable->id));
        REQUIRE_IN_FULL(v, belongs_in_interface(v, variable), "interface",
                        "before SPIR-V 1.4 only inputs and outputs are listed, and %s is neither",
                        id_text(v, variable->id));
        REQUIRE_IN_FULL(v, v->facts[variable->id].index != stamp || !is_version(v, 4), "interface",
                        "%s is listed twice", id_text(v, variable->id));
        v->facts[variable->id].index = stamp;
    }
}

static void check_entry_point(verifier *v, const assay_inst *entry, function_refs *functions,
                              uint32_t stamp) {
    require_opcode(v, entry, 1, SpvOpFunction);
    const assay_func *f = assay_func_of(v->m, assay_word(entry, 1));
    function_refs *root = &functions[v->facts[f->id].index];
    root->is_entry = true;
    REQUIRE(v, result_type(v, f->signature.label)->opcode == SpvOpTypeVoid, "interface",
            "an entry point returns void");
    REQUIRE(v, !f->signature.insts.first || assay_word(entry, 0) == SpvExecutionModelKernel,
            "interface", "a shader's entry point has no parameters");
    REQUIRE_IN_FULL(v, !root->is_called, "interface", "an entry point cannot be called");
    check_listed(v, entry, stamp);
    if (v->before_legalization) return;

    assay_mark mark = assay_arena_mark(v->scratch);
    ASSAY_VEC(function_refs *) pending = {0};
    assay_push(v->scratch, &pending, root);
    while (pending.count) {
        const function_refs *caller = assay_pop(&pending);
        assay_foreach (const uint32_t, id, &caller->ids) {
            const id_facts *facts = &v->facts[*id];
            if (facts->opcode != SpvOpFunction) {
                REQUIRE(v, facts->index == stamp, "interface", "%s is used but not listed",
                        id_text(v, *id));
            } else if (functions[facts->index].visited_by != stamp) {
                functions[facts->index].visited_by = stamp;
                assay_push(v->scratch, &pending, &functions[facts->index]);
            }
        }
    }
    assay_arena_rewind(v->scratch, mark);
}

static void check_mode(verifier *v, const assay_inst *mode, const function_refs *functions) {
    const id_facts *target = &v->facts[assay_word(mode, 0)];
    REQUIRE(v, target->opcode == SpvOpFunction && functions[target->index].is_entry, "interface",
            "%s is not an entry point", id_text(v, assay_word(mode, 0)));
    check_global_operands(v, mode);
    if (assay_word(mode, 1) != SpvExecutionModeLocalSizeId) return;
    for (uint32_t i = 2; i < mode->count; i++)
        REQUIRE_TYPES(v,
                      is_constant_like(v, assay_word(mode, i)) &&
                          is_scalar(operand_type(v, mode, i), FAMILY_INT),
                      "%s is not an integer constant", id_text(v, assay_word(mode, i)));
}

void assay_verify_entry_points(verifier *v) {
    const assay_module *m = v->m;
    v->inst = NULL;
    REQUIRE_IN_FULL(
        v,
        m->sections[ASSAY_ENTRY_POINTS].first || has_capability(v, SpvCapabilityLinkage) ||
            has_capability(v, SpvCapabilityGraphARM),
        "layout",
        "the module has neither an entry point nor the Linkage capability; it may be truncated");

    uint32_t count = 0;
    assay_foreach_func (f, m) v->facts[f->id].index = count++;
    function_refs *functions = ASSAY_NEW_ARRAY(v->scratch, function_refs, count);
    assay_foreach_func (f, m) add_references(v, functions, f->id);
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (is_variable(inst->opcode) && belongs_in_interface(v, inst))
            add_references(v, functions, inst->id);

    uint32_t stamp = 0;
    assay_foreach_global (inst, m, ASSAY_ENTRY_POINTS) {
        v->inst = inst;
        if (inst->opcode == SpvOpEntryPoint) check_entry_point(v, inst, functions, ++stamp);
    }
    assay_foreach_global (inst, m, ASSAY_MODES) {
        v->inst = inst;
        if (!is_vendor_opcode(inst->opcode)) check_mode(v, inst, functions);
    }
}
