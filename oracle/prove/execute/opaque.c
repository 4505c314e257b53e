/* An instruction that is not modelled is a function of all that it can see. Unless it is known to
 * do less, it sees memory and the other invocations, and changes memory. */
#include "executor.h"

enum {
    READS = 1,
    WRITES = 2,
    SEES_GROUP = 4,
    MAY_FAULT = 8, /* though it does not write */
    WRITES_NO_VARIABLE = 16,
    SEES_HELPERS = 32,
    ANYTHING = READS | WRITES | SEES_GROUP
};

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static unsigned powers_of_extended(executor *x) {
    assay_kind set = assay_raw_set(x->binary, x->operands[0]);
    if (assay_set_is_non_semantic(set)) return READS | WRITES | WRITES_NO_VARIABLE;
    if (set != ASSAY_KIND_SetGlsl) return ANYTHING;
    switch (x->operands[1]) {
    case GLSLstd450Modf:
    case GLSLstd450Frexp: return ANYTHING;
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return SEES_GROUP;
    default: return 0;
    }
}

static unsigned powers_of_image(executor *x, const char *name) {
    unsigned reads = x->has_aliased_images ? READS : 0;
    if (x->opcode == SpvOpImageWrite) return READS | WRITES | (reads ? 0 : WRITES_NO_VARIABLE);
    if (x->opcode == SpvOpImageRead || x->opcode == SpvOpImageSparseRead) {
        bool is_volatile = x->count > 2 && x->operands[2] & (SpvImageOperandsVolatileTexelMask |
                                                             SpvImageOperandsMakeTexelVisibleMask);
        return READS | MAY_FAULT | (is_volatile || x->has_volatile_images ? WRITES : 0);
    }
    if (strstr(name, "ImplicitLod") || x->opcode == SpvOpImageQueryLod) return reads | SEES_GROUP;
    if (strstr(name, "ExplicitLod")) return reads;
    if (starts_with(name, "OpImageQuery") || x->opcode == SpvOpImageSparseTexelsResident) return 0;
    if (x->opcode == SpvOpImageFetch || x->opcode == SpvOpImageSparseFetch)
        return reads | MAY_FAULT;
    /* A gather with a bias takes derivatives. */
    if (strstr(name, "Gather") && !strstr(name, "QCOM"))
        return reads | (x->count > 3 && x->operands[3] & SpvImageOperandsBiasMask ? SEES_GROUP : 0);
    return ANYTHING;
}

static bool is_cooperative(const type *t) { return t && t->is_opaque && !t->width; }

static unsigned powers_of(executor *x) {
    const char *name = assay_opcode_name(x->opcode);
    switch (x->opcode) {
    case SpvOpExtInst: return powers_of_extended(x);
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpConvertUToAccelerationStructureKHR: return 0;
    case SpvOpIsHelperInvocationEXT: return READS;
    case SpvOpLoad:
    case SpvOpStore:
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation:
    case SpvOpEmitVertex:
    case SpvOpEndPrimitive:
    case SpvOpMemoryBarrier:
    case SpvOpTraceRayKHR: return READS | WRITES;
    default: break;
    }
    if (starts_with(name, "OpImage")) return powers_of_image(x, name);
    if (starts_with(name, "OpAtomic")) return READS | WRITES;
    if (starts_with(name, "OpRayQueryGet")) return READS | MAY_FAULT;
    if (starts_with(name, "OpCooperativeMatrixLoad")) return READS | SEES_GROUP | MAY_FAULT;
    if (starts_with(name, "OpCooperativeMatrixLength")) return 0;
    if (starts_with(name, "OpCooperativeMatrixMulAdd")) return SEES_GROUP | MAY_FAULT;
    switch (assay_opcode_class(x->opcode)) {
    case ASSAY_CLASS_DERIVATIVE: return SEES_GROUP;
    case ASSAY_CLASS_NON_UNIFORM: return SEES_GROUP | SEES_HELPERS;
    case ASSAY_CLASS_ARITHMETIC:
    case ASSAY_CLASS_BIT:
    case ASSAY_CLASS_COMPOSITE:
    case ASSAY_CLASS_CONVERSION:
    case ASSAY_CLASS_RELATIONAL_AND_LOGICAL:
        return MAY_FAULT | (is_cooperative(x->type) ? SEES_GROUP : 0);
    default: return ANYTHING;
    }
}

typedef struct operation {
    unsigned powers;
    term args[MOST_ARGUMENTS - GROUP_OPERANDS];
    term undefined[MOST_ARGUMENTS - GROUP_OPERANDS];
    uint32_t count;
    bool was_marked;
} operation;

static void add_scalar(executor *x, operation *o, scalar s) {
    prove_require(x, o->count < ASSAY_COUNT(o->args));
    o->args[o->count] = s.bits;
    o->undefined[o->count++] = s.undefined;
}

static void add(executor *x, operation *o, term t) { add_scalar(x, o, (scalar){t, TERM_FALSE}); }

static void add_pointer(executor *x, operation *o, uint32_t i) {
    const pointer *p = prove_pointer(x, i);
    prove_require(x, p->kind == TO_MEMORY && p->group == CELLS_WORLD);
    prove_use_pointer(x, i, p);
    add(x, o, p->at.space);
    add(x, o, p->at.element);
    add(x, o, p->at.offset);
    add(x, o, p->pointee->description);
    add(x, o, prove_word(x, p->marks & (MARKS_OF_ACCESS | MARK_ROW_MAJOR)));
    add(x, o, term_constant(x->g, 64, assay_pair(p->matrix_stride, p->component_stride)));
    /* A cooperative load or store counts its stride in those of the array. */
    add(x, o, prove_word(x, prove_operand(x, i)->type->stride));
}

static bool is_descriptor(const type *t) {
    return t->opcode == SpvOpTypeImage || t->opcode == SpvOpTypeSampledImage ||
           t->opcode == SpvOpTypeSampler || t->opcode == SpvOpTypeAccelerationStructureKHR;
}

static void add_value(executor *x, operation *o, uint32_t i, uint32_t lane) {
    const value *v = prove_operand(x, i);
    if (v->type->opcode == SpvOpTypePointer) {
        add_pointer(x, o, i);
        return;
    }
    prove_require(x, v->parts && (lane == WHOLE_ID || lane < v->type->parts));
    if (lane != WHOLE_ID) {
        add_scalar(x, o, v->parts[lane]);
        return;
    }
    bool is_plain = v->type->width && !v->type->is_opaque && !(o->powers & WRITES);
    add(x, o,
        is_plain ? prove_word(x, v->type->parts * 2 + v->type->is_float) : v->type->description);
    for (uint32_t k = 0; k < v->type->parts; k++) add_scalar(x, o, v->parts[k]);
    if (!is_descriptor(v->type)) return;
    o->was_marked |= v->was_marked;
    if (x->type && is_descriptor(x->type)) return;
    prove_fault(x, term_hazard(x->g, HAZARD_BAD_ACCESS, 0, &v->parts[0].bits, 1));
    prove_use_descriptor(x, i, v->parts[0].bits);
}

static void add_operands(executor *x, operation *o, uint32_t lane) {
    const assay_kind *kinds = assay_raw_kinds(x->binary, x->inst);
    for (uint32_t i = 0; i < x->count; i++) {
        const assay_raw_inst *def =
            assay_kind_is_id(kinds[i]) ? assay_raw_def(x->binary, x->operands[i]) : NULL;
        if (!def)
            add(x, o, prove_word(x, x->operands[i]));
        else if (def->opcode == SpvOpString || def->opcode == SpvOpExtInstImport)
            add(x, o, prove_describe_instruction(x, def, 0));
        else if (!def->type)
            add(x, o, prove_type(x, def->id)->description);
        else
            add_value(x, o, i, lane);
    }
}

/* Which undefined operands matter is not known, so each has a hazard of its own. */
static term spreading(executor *x, const operation *o, term node) {
    graph *g = x->g;
    term result = TERM_FALSE;
    for (uint32_t i = 0; i < o->count; i++) {
        if (o->undefined[i] == TERM_FALSE) continue;
        bool from_others = o->powers & SEES_GROUP && !(o->powers & WRITES);
        term about = from_others
                         ? prove_across_group(x, SpvOpUndef, TERM_LIST(node, o->undefined[i]))
                         : node;
        term spreads = term_hazard(g, HAZARD_SPREADS, i, &about, 1);
        result =
            term_either(g, result, from_others ? spreads : term_both(g, spreads, o->undefined[i]));
    }
    return result;
}

/* Gives the term for the whole operation, and when its result is undefined. */
static scalar perform(executor *x, operation *o, uint32_t lane) {
    graph *g = x->g;
    o->count = 0;
    if (o->powers & READS) add(x, o, prove_cell(x, CELLS_WORLD));
    if (o->powers & SEES_HELPERS && x->has_demotion) add(x, o, prove_cell(x, CELLS_EPOCH));
    if (x->type)
        add(x, o, (lane == WHOLE_ID ? x->type : prove_part_type(x->type, lane))->description);
    add_operands(x, o, lane);
    uint64_t marks =
        x->type ? x->ids[x->inst->id].marks & (MARK_NO_SIGNED_WRAP | MARK_NO_UNSIGNED_WRAP) : 0;
    uint64_t payload =
        x->opcode | marks << 20 | (prove_float_flags(x) & ~(uint64_t)FLOAT_RELAXED) << 32;
    if (o->powers & WRITES_NO_VARIABLE) payload |= OPAQUE_WRITES_NO_VARIABLE;
    term node = o->powers & SEES_GROUP
                    ? prove_across_group(x, payload, o->args, o->count)
                    : term_intern(g, TERM_OPAQUE, WIDTH_NONE, payload, o->args, o->count);
    term undefined = spreading(x, o, node);
    if (o->powers & MAY_FAULT) prove_fault(x, term_hazard(g, HAZARD_MISUSE, 0, &node, 1));
    if (o->powers & WRITES) {
        prove_fault(x, undefined);
        undefined = TERM_FALSE;
        prove_set_cell(x, CELLS_WORLD, node);
        if (!(o->powers & WRITES_NO_VARIABLE)) prove_set_cell(x, CELLS_EPOCH, node);
    }
    if (x->type && !is_descriptor(x->type))
        undefined = term_either(g, undefined, term_hazard(g, HAZARD_UNDEFINED, 0, &node, 1));
    return (scalar){node, undefined};
}

void prove_opaque_instruction(executor *x) {
    operation o;
    o.powers = powers_of(x);
    o.was_marked = false;
    bool by_lanes = assay_opcode_class(x->opcode) == ASSAY_CLASS_DERIVATIVE;
    scalar whole = by_lanes ? (scalar){0} : perform(x, &o, WHOLE_ID);
    if (!x->type) return;
    scalar *parts = prove_new_parts(x, x->type);
    for (uint32_t i = 0; i < x->type->parts; i++) {
        const type *t = prove_part_type(x->type, i);
        parts[i] = by_lanes ? perform(x, &o, i) : whole;
        if (is_descriptor(x->type) && !o.powers) continue;
        parts[i].bits = term_intern(x->g, TERM_PART, t->width, by_lanes ? 0 : i, &parts[i].bits, 1);
        term_at(x->g, parts[i].bits)->is_float = t->is_float;
    }
    prove_define_value(x, x->inst->id, (value){x->type, parts, .was_marked = o.was_marked});
}
