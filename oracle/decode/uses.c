/* What a module goes on to do with each integer, so that inputs can be of the type that is really
 * read: a word that is unpacked as halves gets halves, and one that is an index stays small.
 *
 * Uses flow backward, from each instruction to its operands, until nothing changes. A pointer
 * stands for what it points at, and a member of a struct type for that member of every such struct.
 */
#include "decoder.h"

enum {
    STEERING = USED_AS_INDEX | USED_AS_BOUND | USED_AS_SHIFT | USED_AS_DIVISOR,
    OF_THE_NUMBER = STEERING | USED_AS_CHOICE | USED_AS_NUMBER, /* rather than of its bits */
    AS_REALS = USED_AS_HALVES | USED_AS_FLOAT,
    MOST_SWEEPS = 6,    /* one for each loop or return that a use must cross */
    ALIGNMENT_BITS = 12 /* a mask that clears no more low bits only rounds a size down */
};

typedef struct interp_uses {
    const assay_binary *binary;
    uint16_t *by_id;
    uint16_t *by_member; /* by the offset of the member's word in its OpTypeStruct */
    uint16_t nowhere;
    bool changed;
} interp_uses;

/* The instruction in hand. */
typedef struct user {
    interp_uses *all;
    const assay_raw_inst *inst;
    const uint32_t *operands;
    uint32_t count;
    unsigned uses; /* of its result */
} user;

static void add_to(interp_uses *all, uint16_t *slot, unsigned uses) {
    all->changed |= (uses & ~*slot) != 0;
    *slot |= uses;
}

static uint16_t *slot_of(interp_uses *all, assay_id id) {
    return id < all->binary->id_limit ? &all->by_id[id] : &all->nowhere;
}

static void give(const user *u, uint32_t operand, unsigned uses) {
    if (operand < u->count) add_to(u->all, slot_of(u->all, u->operands[operand]), uses);
}

static void give_all(const user *u, uint32_t first, unsigned uses) {
    const assay_kind *kinds = assay_raw_kinds(u->all->binary, u->inst) + u->inst->count - u->count;
    for (uint32_t i = first; uses && i < u->count; i++)
        if (assay_kind_is_id(kinds[i])) give(u, i, uses);
}

static const assay_raw_inst *part_of(const assay_binary *binary, const assay_raw_inst *type,
                                     uint32_t i) {
    return type && i < type->count ? assay_raw_def(binary, assay_raw_operands(binary, type)[i])
                                   : NULL;
}

static const assay_raw_inst *type_of(const assay_binary *binary, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(binary, id);
    return def ? assay_raw_def(binary, def->type) : NULL;
}

static const assay_raw_inst *scalar_of(const assay_binary *binary, const assay_raw_inst *type) {
    return type && type->opcode == SpvOpTypeVector ? part_of(binary, type, 0) : type;
}

static uint32_t width_of(const assay_binary *binary, const assay_raw_inst *type) {
    type = scalar_of(binary, type);
    return type && type->count ? *assay_raw_operands(binary, type) : 0;
}

/* The first word of a constant, or of its first component; else UINT32_MAX. */
static uint32_t constant_word(const assay_binary *binary, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(binary, id);
    if (def && def->opcode == SpvOpConstantComposite) def = part_of(binary, def, 0);
    return def && def->opcode == SpvOpConstant ? *assay_raw_operands(binary, def) : UINT32_MAX;
}

static uint16_t *member_slot(interp_uses *all, const assay_raw_inst *type, uint32_t member) {
    return &all->by_member[assay_raw_first_operand(type) + member];
}

/* The innermost member that the indices from `first` on pass through, or else `whole`. */
static uint16_t *part_slot(const user *u, const assay_raw_inst *type, uint32_t first, bool are_ids,
                           assay_id whole) {
    const assay_binary *binary = u->all->binary;
    uint16_t *slot = slot_of(u->all, whole);
    for (uint32_t i = first; type && i < u->count; i++) {
        uint32_t index = 0;
        if (type->opcode == SpvOpTypeStruct) {
            index = are_ids ? constant_word(binary, u->operands[i]) : u->operands[i];
            if (index < type->count) slot = member_slot(u->all, type, index);
        }
        type = part_of(binary, type, index);
    }
    return slot;
}

static void access_chain(const user *u, uint32_t first_index) {
    const assay_binary *binary = u->all->binary;
    const assay_raw_inst *pointee = part_of(binary, type_of(binary, u->operands[0]), 1);
    uint16_t *part = part_slot(u, pointee, first_index, true, u->operands[0]);
    add_to(u->all, part, u->uses);
    add_to(u->all, slot_of(u->all, u->inst->id), *part);
    give_all(u, 1, USED_AS_INDEX);
}

static void construct(const user *u) {
    const assay_raw_inst *type = assay_raw_def(u->all->binary, u->inst->type);
    if (type->opcode != SpvOpTypeStruct) give_all(u, 0, u->uses);
    for (uint32_t i = 0; type->opcode == SpvOpTypeStruct && i < type->count; i++)
        give(u, i, *member_slot(u->all, type, i));
}

/* The members of the two types answer to each other. */
static void copy_logical(const user *u) {
    const assay_binary *binary = u->all->binary;
    const assay_raw_inst *to = assay_raw_def(binary, u->inst->type);
    const assay_raw_inst *from = type_of(binary, u->operands[0]);
    give(u, 0, u->uses);
    if (!from || to->opcode != SpvOpTypeStruct || from->opcode != SpvOpTypeStruct) return;
    for (uint32_t i = 0; i < ASSAY_MIN(to->count, from->count); i++)
        add_to(u->all, member_slot(u->all, from, i), *member_slot(u->all, to, i));
}

static void call(const user *u) {
    const assay_binary *binary = u->all->binary;
    const assay_raw_inst *inst = assay_raw_def(binary, u->operands[0]);
    give(u, 0, u->uses);
    for (uint32_t next = 1; next < u->count && ++inst < binary->insts + binary->inst_count &&
                            inst->opcode != SpvOpLabel;) {
        if (inst->opcode != SpvOpFunctionParameter) continue;
        uint16_t *parameter = slot_of(u->all, inst->id);
        give(u, next, *parameter);
        if (assay_raw_def(binary, inst->type)->opcode == SpvOpTypePointer)
            add_to(u->all, parameter, *slot_of(u->all, u->operands[next]));
        next++;
    }
}

/* The uses of a word from which a field with these uses is cut. */
static unsigned of_field(unsigned uses) { return uses ? (uses & AS_REALS) | USED_IN_FIELDS : 0; }

static void mask(const user *u) {
    bool aligns = false;
    for (uint32_t i = 0; i < u->count; i++) {
        uint32_t cleared = ~constant_word(u->all->binary, u->operands[i]);
        aligns |= cleared && cleared >> ALIGNMENT_BITS == 0 && !(cleared & (cleared + 1));
    }
    give_all(u, 0, aligns ? u->uses : of_field(u->uses));
}

static unsigned uses_as_real(const assay_binary *binary, const assay_raw_inst *real) {
    if (real->count > 1) return USED_AS_FLOAT | USED_IN_FIELDS; /* as of bfloat16 */
    uint32_t width = width_of(binary, real);
    return width == 16 ? USED_AS_HALVES : width == 32 ? USED_AS_FLOAT : 0;
}

static void convert(const user *u) {
    const assay_binary *binary = u->all->binary;
    const assay_raw_inst *to = scalar_of(binary, assay_raw_def(binary, u->inst->type));
    uint32_t from_width = width_of(binary, type_of(binary, u->operands[0]));
    if (to && to->opcode == SpvOpTypeFloat)
        give(u, 0, uses_as_real(binary, to));
    else
        give(u, 0, width_of(binary, to) < ASSAY_MIN(from_width, 32) ? of_field(u->uses) : u->uses);
}

static void extended(const user *u) {
    if (assay_raw_set(u->all->binary, u->operands[0]) != ASSAY_KIND_SetGlsl) return;
    switch (u->operands[1]) {
    case GLSLstd450UnpackHalf2x16: give(u, 2, USED_AS_HALVES); break;
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8: give(u, 2, USED_IN_FIELDS); break;
    case GLSLstd450SAbs: give(u, 2, u->uses & OF_THE_NUMBER); break;
    case GLSLstd450UMin:
    case GLSLstd450SMin:
    case GLSLstd450UMax:
    case GLSLstd450SMax:
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: give_all(u, 2, (u->uses & OF_THE_NUMBER) | USED_AS_BOUND); break;
    default: break;
    }
}

static void compute(const user *u, uint32_t opcode) {
    const assay_binary *binary = u->all->binary;
    unsigned of_number = u->uses & OF_THE_NUMBER;
    switch (opcode) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpSNegate: give_all(u, 0, of_number); break;
    case SpvOpUDiv:
    case SpvOpSDiv:
        give(u, 0, of_number);
        give(u, 1, USED_AS_DIVISOR);
        break;
    case SpvOpUMod:
    case SpvOpSMod:
    case SpvOpSRem:
        give(u, 0, of_number & USED_AS_INDEX);
        give(u, 1, USED_AS_DIVISOR);
        break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        give(u, 0, u->uses | (u->uses & (USED_AS_NUMBER | AS_REALS) ? USED_IN_FIELDS : 0));
        give(u, 1, USED_AS_SHIFT);
        break;
    case SpvOpBitFieldUExtract:
    case SpvOpBitFieldSExtract:
        give(u, 0, of_field(u->uses));
        give_all(u, 1, USED_AS_SHIFT);
        break;
    case SpvOpBitwiseAnd: mask(u); break;
    case SpvOpBitcast:
    case SpvOpUConvert:
    case SpvOpSConvert: convert(u); break;
    case SpvOpConvertUToF:
    case SpvOpConvertSToF: give(u, 0, USED_AS_NUMBER); break;
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:
    case SpvOpSDotAccSat:
    case SpvOpUDotAccSat:
    case SpvOpSUDotAccSat:
        give(u, 0, USED_IN_FIELDS);
        give(u, 1, USED_IN_FIELDS);
        break;
    case SpvOpIEqual:
    case SpvOpINotEqual: give_all(u, 0, USED_AS_CHOICE); break;
    case SpvOpULessThan:
    case SpvOpSLessThan:
    case SpvOpULessThanEqual:
    case SpvOpSLessThanEqual:
    case SpvOpUGreaterThan:
    case SpvOpSGreaterThan:
    case SpvOpUGreaterThanEqual:
    case SpvOpSGreaterThanEqual: give_all(u, 0, USED_AS_BOUND); break;
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpNot:
    case SpvOpSelect:
    case SpvOpPhi:
    case SpvOpCopyObject:
    case SpvOpVectorShuffle:
    case SpvOpSpecConstantComposite: give_all(u, 0, u->uses); break;
    case SpvOpCompositeConstruct: construct(u); break;
    case SpvOpCompositeExtract:
        add_to(u->all, part_slot(u, type_of(binary, u->operands[0]), 1, false, u->operands[0]),
               u->uses);
        break;
    case SpvOpCompositeInsert:
        give(u, 1, u->uses);
        give(u, 0, *part_slot(u, assay_raw_def(binary, u->inst->type), 2, false, u->inst->id));
        break;
    default: break;
    }
}

static void flow_back(user u, assay_id function) {
    switch (u.inst->opcode) {
    case SpvOpLoad:
    case SpvOpVectorExtractDynamic: give(&u, 0, u.uses); break;
    case SpvOpStore:
    case SpvOpCopyMemory: give(&u, 1, *slot_of(u.all, u.operands[0])); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: access_chain(&u, 1); break;
    case SpvOpPtrAccessChain: access_chain(&u, 2); break;
    case SpvOpCopyLogical: copy_logical(&u); break;
    case SpvOpFunctionCall: call(&u); break;
    case SpvOpReturnValue: give(&u, 0, *slot_of(u.all, function)); break;
    case SpvOpSwitch: give(&u, 0, USED_AS_CHOICE); break;
    case SpvOpTypeArray: give(&u, 1, USED_AS_BOUND); break;
    case SpvOpExtInst: extended(&u); break;
    case SpvOpImageFetch:
    case SpvOpImageRead:
    case SpvOpImageWrite: give(&u, 1, USED_AS_INDEX | USED_AS_BOUND); break;
    case SpvOpCooperativeMatrixLoadKHR: give(&u, 2, USED_AS_INDEX); break;
    case SpvOpCooperativeMatrixStoreKHR: give(&u, 3, USED_AS_INDEX); break;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpGroupNonUniformShuffleXor: give(&u, 1, u.uses); break;
    case SpvOpSpecConstantOp:
        u.operands++;
        if (--u.count) compute(&u, u.operands[-1]);
        break;
    default: compute(&u, u.inst->opcode);
    }
}

/* Backward, so that most uses arrive in one sweep. */
static void sweep(interp_uses *all) {
    const assay_binary *binary = all->binary;
    const assay_raw_inst *function = binary->insts;
    for (uint32_t i = binary->inst_count; i--;) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->opcode == SpvOpFunctionEnd)
            for (function = inst; function > binary->insts && function->opcode != SpvOpFunction;)
                function--;
        if (inst->count)
            flow_back((user){all, inst, assay_raw_operands(binary, inst), inst->count,
                             all->by_id[inst->id]},
                      function->id);
    }
}

static interp_uses *find_uses(decoder *d) {
    if (d->program->uses) return d->program->uses;
    interp_uses *all = d->program->uses = ASSAY_NEW(d->arena, interp_uses);
    *all =
        (interp_uses){d->binary, ASSAY_NEW_ARRAY(d->arena, uint16_t, d->binary->id_limit + 1),
                      ASSAY_NEW_ARRAY(d->arena, uint16_t, d->binary->word_count), .changed = true};
    for (uint32_t i = 0; i < MOST_SWEEPS && all->changed; i++) {
        all->changed = false;
        sweep(all);
    }
    return all;
}

unsigned interp_uses_of(decoder *d, assay_id id) { return find_uses(d)->by_id[id]; }

static bool is_integer(const interp_leaf *leaf) {
    return leaf->type <= ASSAY_WORD_INT || leaf->type == ASSAY_WORD_BYTES ||
           leaf->type == ASSAY_WORD_SHORTS;
}

static void retype(interp_leaf *leaf, unsigned uses) {
    leaf->uses = uses;
    bool has_fields = uses & USED_IN_FIELDS || leaf->bytes < 4;
    if (uses & STEERING)
        leaf->type = leaf->bytes < 4 ? ASSAY_WORD_SHORTS : leaf->type;
    else if (uses & USED_AS_HALVES)
        leaf->type = ASSAY_WORD_HALVES;
    else if (uses & USED_AS_FLOAT && leaf->bytes > 1)
        leaf->type = has_fields ? ASSAY_WORD_BFLOATS : ASSAY_WORD_FLOAT;
    else if (has_fields && uses & (USED_IN_FIELDS | USED_AS_NUMBER))
        leaf->type = ASSAY_WORD_BYTES;
}

static void retype_all(decoder *d, const interp_type *type, unsigned uses, interp_leaf *leaves) {
    if (type->members) {
        const assay_raw_inst *def = assay_raw_def(d->binary, type->id);
        for (uint32_t i = 0; i < type->length; i++)
            retype_all(d, type->members[i].type, *member_slot(d->program->uses, def, i),
                       leaves + type->members[i].cell);
    } else if (interp_is_array(type)) {
        for (uint32_t i = 0; type->cells && i < type->length; i++)
            retype_all(d, type->element, uses, leaves + i * type->element->cells);
    } else {
        for (uint32_t i = 0; i < type->cells; i++)
            if (is_integer(&leaves[i])) retype(&leaves[i], uses);
    }
}

const interp_leaf *interp_leaves_as_used(decoder *d, const interp_type *type,
                                         const interp_leaf *leaves) {
    if (type->cells >= LARGE_VALUE) return leaves;
    bool has_integer = false;
    for (uint32_t i = 0; i < type->cells; i++) has_integer |= is_integer(&leaves[i]);
    if (!has_integer) return leaves;
    /* All loads of the place should agree, unless it is an array of raw words of both kinds. */
    unsigned uses = interp_uses_of(d, d->operands[0]);
    if (uses & STEERING && uses & ~OF_THE_NUMBER && interp_pointer_of(d, d->operands[0]).siblings)
        uses = interp_uses_of(d, d->inst->id);
    interp_leaf *typed = assay_copy(d->arena, leaves, type->cells * sizeof *leaves);
    retype_all(d, type, uses, typed);
    return typed;
}
