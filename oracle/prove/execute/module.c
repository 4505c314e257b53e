/* What comes before the functions: decorations, types, constants and global variables. */
#include "executor.h"

void prove_unsupported(executor *x) {
    term_give_up(x->g, assay_format(x->g->arena, "this use of %s is not modelled",
                                    assay_opcode_name(x->opcode)));
}

const type *prove_type(executor *x, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(x->binary, id);
    prove_require(x, def && def->opcode != SpvOpFunction && x->ids[id].type);
    return x->ids[id].type;
}

void prove_begin_instruction(executor *x, uint32_t index) {
    x->inst = &x->binary->insts[index];
    x->opcode = x->inst->opcode;
    x->count = x->inst->count;
    x->operands = assay_raw_operands(x->binary, x->inst);
    x->type = x->inst->type ? prove_type(x, x->inst->type) : NULL;
    term_spend(x->g, 1);
}

unsigned prove_marks_of(uint32_t kind, const uint32_t *operands) {
    switch (kind) {
    case SpvDecorationRelaxedPrecision: return MARK_RELAXED;
    case SpvDecorationNoContraction: return MARK_NO_CONTRACTION;
    case SpvDecorationNoSignedWrap: return MARK_NO_SIGNED_WRAP;
    case SpvDecorationNoUnsignedWrap: return MARK_NO_UNSIGNED_WRAP;
    case SpvDecorationNonUniform: return MARK_NON_UNIFORM;
    case SpvDecorationFPRoundingMode:
    case SpvDecorationFPFastMathMode: return MARK_FLOAT_MODE;
    case SpvDecorationCoherent: return MARK_COHERENT;
    case SpvDecorationVolatile: return MARK_VOLATILE;
    case SpvDecorationRestrict:
    case SpvDecorationRestrictPointer: return MARK_RESTRICT;
    case SpvDecorationAliased:
    case SpvDecorationAliasedPointer: return MARK_ALIASED;
    case SpvDecorationNonWritable: return MARK_NON_WRITABLE;
    case SpvDecorationRowMajor: return MARK_ROW_MAJOR;
    case SpvDecorationBlock: return MARK_BLOCK;
    case SpvDecorationBufferBlock: return MARK_BUFFER_BLOCK;
    case SpvDecorationInvariant: return MARK_INVARIANT;
    case SpvDecorationSample:
    case SpvDecorationPassthroughNV:
    case SpvDecorationXfbBuffer: return MARK_BINDS_PIPELINE;
    case SpvDecorationBuiltIn:
        return operands[0] == SpvBuiltInSampleId || operands[0] == SpvBuiltInSamplePosition
                   ? MARK_BINDS_PIPELINE
                   : 0;
    case SpvDecorationSpecId:
    case SpvDecorationNonReadable:
    case SpvDecorationUserSemantic:
    case SpvDecorationUserTypeGOOGLE:
    case SpvDecorationCounterBuffer: return 0;
    default: return MARK_OTHER;
    }
}

static bool decorates_member(uint32_t opcode) {
    return opcode == SpvOpMemberDecorate || opcode == SpvOpMemberDecorateString;
}

const uint32_t *prove_decoration(const executor *x, assay_id id, uint32_t member_index,
                                 uint32_t kind) {
    for (const decoration *d = x->ids[id].decorations; d; d = d->next) {
        const assay_raw_inst *inst = d->inst;
        const uint32_t *words = assay_raw_operands(x->binary, inst) + 1;
        uint32_t target = decorates_member(inst->opcode) ? *words++ : WHOLE_ID;
        if (target == member_index && words[0] == kind) return words + 1;
    }
    return NULL;
}

term prove_describe_list(executor *x, assay_words *terms, bool as_set) {
    if (as_set) term_sort(terms);
    term list = TERM_FALSE;
    for (uint32_t first = 0; first < terms->count; first += MOST_ARGUMENTS) {
        uint32_t count = ASSAY_MIN(terms->count - first, (uint32_t)MOST_ARGUMENTS);
        term piece = term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0, terms->items + first, count);
        list =
            first ? term_intern(x->g, TERM_RECORD, WIDTH_NONE, 1, TERM_LIST(list, piece)) : piece;
    }
    return list;
}

static term describe_id(executor *x, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(x->binary, id);
    prove_require(x, def && def->opcode != SpvOpFunction);
    if (x->ids[id].type) return x->ids[id].type->description;
    const value *v = prove_value(x, id);
    prove_require(x, v->parts);
    assay_words parts = {0};
    for (uint32_t i = 0; i < v->type->parts; i++) assay_push(x->arena, &parts, v->parts[i].bits);
    return prove_describe_list(x, &parts, false);
}

term prove_describe_instruction(executor *x, const assay_raw_inst *inst, uint32_t first) {
    const uint32_t *words = assay_raw_operands(x->binary, inst);
    const assay_kind *kinds = assay_raw_kinds(x->binary, inst);
    assay_words parts = {0};
    assay_push(x->arena, &parts, prove_word(x, inst->opcode));
    for (uint32_t i = first; i < inst->count; i++) {
        term part = assay_kind_is_id(kinds[i]) ? describe_id(x, words[i]) : prove_word(x, words[i]);
        assay_push(x->arena, &parts, part);
    }
    return prove_describe_list(x, &parts, false);
}

term prove_describe_decorations(executor *x, assay_id id) {
    assay_words parts = {0};
    for (const decoration *d = x->ids[id].decorations; d; d = d->next) {
        const assay_raw_inst *inst = d->inst;
        uint32_t kind = assay_raw_operands(x->binary, inst)[1 + decorates_member(inst->opcode)];
        if (kind == SpvDecorationRelaxedPrecision || kind == SpvDecorationUserSemantic ||
            kind == SpvDecorationUserTypeGOOGLE || kind == SpvDecorationCounterBuffer)
            continue;
        term part = prove_describe_instruction(x, inst, 1);
        assay_push(x->arena, &parts, part);
    }
    return prove_describe_list(x, &parts, true);
}

static void attach(executor *x, assay_id id, const assay_raw_inst *inst) {
    id_info *target = &x->ids[id];
    const uint32_t *words = assay_raw_operands(x->binary, inst);
    term_spend(x->g, 1);
    target->decorations =
        assay_copy(x->arena, &(decoration){inst, target->decorations}, sizeof(decoration));
    if (!decorates_member(inst->opcode)) target->marks |= prove_marks_of(words[1], words + 2);
}

static void apply_group(executor *x) {
    x->ids[x->operands[0]].place = 1;
    for (const decoration *d = x->ids[x->operands[0]].decorations; d; d = d->next)
        for (uint32_t i = 1; i < x->count; i++) attach(x, x->operands[i], d->inst);
}

static void note_decoration(executor *x, uint32_t index) {
    /* A group that was already applied would miss it. */
    prove_require(x, !x->ids[x->operands[0]].place);
    attach(x, x->operands[0], x->inst);
    if (decorates_member(x->opcode)) return;
    bool is_linked = x->operands[1] == SpvDecorationLinkageAttributes;
    if (is_linked && x->operands[x->count - 1] != SpvLinkageTypeImport)
        assay_push(x->arena, &x->entries, index);
}

static void read_scalar_constant(executor *x, uint64_t bits, bool is_specializable) {
    prove_require(x, x->type->width && !x->type->element);
    scalar *part = prove_new_parts(x, x->type);
    const uint32_t *spec_id = prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationSpecId);
    *part = (scalar){term_constant(x->g, x->type->width, bits), TERM_FALSE};
    if (is_specializable && spec_id) {
        part->bits =
            term_intern(x->g, TERM_SPECIALIZATION, x->type->width, *spec_id, &part->bits, 1);
        term_at(x->g, part->bits)->is_float = x->type->is_float;
    }
    prove_define(x, part);
}

static void read_spec_operation(executor *x) {
    x->opcode = prove_literal(x, 0);
    x->operands++;
    x->count--;
    x->spec_fault = TERM_FALSE;
    prove_require(x, prove_composite_instruction(x) || prove_integer_instruction(x) ||
                         prove_float_instruction(x));
}

static void read_constant(executor *x) {
    switch (x->opcode) {
    case SpvOpConstantTrue: read_scalar_constant(x, 1, false); break;
    case SpvOpConstantFalse: read_scalar_constant(x, 0, false); break;
    case SpvOpSpecConstantTrue: read_scalar_constant(x, 1, true); break;
    case SpvOpSpecConstantFalse: read_scalar_constant(x, 0, true); break;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        read_scalar_constant(x, assay_pair(x->count > 1 ? x->operands[1] : 0, prove_literal(x, 0)),
                             x->opcode == SpvOpSpecConstant);
        break;
    case SpvOpSpecConstantOp: read_spec_operation(x); break;
    default:
        /* What is left without a value is refused where it is used. */
        if (x->type->is_sized) prove_composite_instruction(x);
    }
    x->spec_fault = TERM_FALSE;
    const uint32_t *builtin = prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationBuiltIn);
    if (builtin) x->workgroup_size = describe_id(x, x->inst->id);
}

static void read_declaration(executor *x, uint32_t index) {
    switch (x->opcode) {
    case SpvOpCapability:
        x->has_demotion |= x->operands[0] == SpvCapabilityDemoteToHelperInvocation;
        prove_require(x, x->operands[0] != SpvCapabilityKernel);
        break;
    case SpvOpMemoryModel:
        x->addressing = prove_word(x, x->operands[1]);
        x->has_addresses = x->operands[0] != SpvAddressingModelLogical;
        break;
    case SpvOpEntryPoint: assay_push(x->arena, &x->entries, index); break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: assay_push(x->arena, &x->modes, index); break;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString: note_decoration(x, index); break;
    case SpvOpVariable:
        assay_push(x->arena, &x->globals, index);
        prove_note_global(x);
        break;
    case SpvOpGroupDecorate: apply_group(x); break;
    case SpvOpDecorationGroup:
    case SpvOpExtension:
    case SpvOpExtInstImport:
    case SpvOpTypeForwardPointer:
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: break;
    default:
        if (x->inst->type)
            read_constant(x);
        else if (assay_opcode_class(x->opcode) == ASSAY_CLASS_TYPE_DECLARATION)
            prove_read_type(x);
        else
            prove_require(x, assay_opcode_class(x->opcode) == ASSAY_CLASS_DEBUG);
    }
}

void prove_read_module(executor *x) {
    const assay_binary *binary = x->binary;
    term_spend(x->g, binary->id_limit / 16);
    x->ids = ASSAY_NEW_ARRAY(x->arena, id_info, binary->id_limit);

    x->group_count = CELLS_FIRST_VARIABLE;
    x->addressing = x->workgroup_size = x->spec_fault = TERM_FALSE;
    uint32_t i = 0;
    for (; i < binary->inst_count && binary->insts[i].opcode != SpvOpFunction; i++) {
        uint32_t opcode = binary->insts[i].opcode;
        if (opcode == SpvOpName || opcode == SpvOpMemberName) continue;
        prove_begin_instruction(x, i);
        read_declaration(x, i);
    }
    for (; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->opcode == SpvOpVariable) x->ids[inst->id].place = x->group_count++;
        /* A declaration among the functions would go unseen. */
        if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_ANNOTATION ||
            assay_opcode_class(inst->opcode) == ASSAY_CLASS_MODE_SETTING)
            term_give_up(x->g, "its sections are out of order");
    }
}
