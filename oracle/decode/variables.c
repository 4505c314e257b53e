/* Variables, and the places that stand behind them. */
#include "decoder.h"

enum { MOST_SLOTS = 1 << 16 };

typedef struct placing {
    decoder *d;
    interp_slot *slot;
    bool is_output;
} placing;

/* What a variable hands down to its members and elements. */
typedef struct position {
    uint32_t location, component, index, flags, feedback;
    const uint32_t *builtin;
} position;

static void refine(decoder *d, position *at, assay_id id, uint32_t member) {
    static const uint32_t feedback[] = {SpvDecorationXfbBuffer, SpvDecorationXfbStride,
                                        SpvDecorationOffset, SpvDecorationStream};
    const uint32_t *word;
    if ((word = interp_decoration(d, id, member, SpvDecorationLocation))) at->location = *word;
    if ((word = interp_decoration(d, id, member, SpvDecorationComponent))) at->component = *word;
    if ((word = interp_decoration(d, id, member, SpvDecorationIndex))) at->index = *word & 0xFF;
    if ((word = interp_decoration(d, id, member, SpvDecorationBuiltIn))) at->builtin = word;
    for (uint32_t i = 0; i < ASSAY_COUNT(feedback); i++)
        if ((word = interp_decoration(d, id, member, feedback[i])))
            at->feedback = assay_hash(at->feedback + i + 1, *word);
}

/* Returns the next free location. */
static uint32_t place(placing *p, interp_type *type, position at) {
    if (!type->cells) return at.location;
    if (at.builtin ||
        (!type->members && !interp_is_array(type) && type->opcode != SpvOpTypeMatrix)) {
        const interp_leaf *leaves = interp_leaves(p->d, type, false);
        assay_place_kind kind = p->is_output ? ASSAY_PLACE_OUTPUT : ASSAY_PLACE_INPUT;
        uint64_t space = at.builtin ? assay_space(kind + 1, *at.builtin)
                                    : assay_space(kind, at.index | (at.flags & IS_PATCH ? 256 : 0));
        uint32_t first = at.builtin ? 0 : at.location * 4 + at.component;
        for (uint32_t i = 0; i < type->cells; i++)
            *p->slot++ = (interp_slot){space, first + i, at.flags, at.feedback, leaves[i].type};
        return at.location + (at.builtin ? 0 : (type->cells + 3) / 4);
    }
    for (uint32_t i = 0; i < type->length; i++) {
        position part = at;
        if (type->members) {
            part.flags |= type->members[i].flags;
            refine(p->d, &part, type->id, i);
        }
        at.location = place(p, type->members ? type->members[i].type : type->element, part);
    }
    return at.location;
}

static bool is_mesh(uint32_t model) {
    return model == SpvExecutionModelMeshEXT || model == SpvExecutionModelMeshNV;
}

static bool is_arrayed(const interp_variable *variable, uint32_t model, const position *at) {
    if (!interp_is_array(variable->type)) return false;
    const interp_type *inner = interp_innermost(variable->type);
    if (at->flags & IS_PATCH ||
        (inner->members && inner->length && inner->members->flags & IS_PATCH))
        return false;
    if (at->builtin &&
        (*at->builtin == SpvBuiltInTessLevelOuter || *at->builtin == SpvBuiltInTessLevelInner))
        return false;
    if (model == SpvExecutionModelTessellationControl) return true;
    if (variable->storage == SpvStorageClassOutput) return is_mesh(model);
    return model == SpvExecutionModelTessellationEvaluation || model == SpvExecutionModelGeometry ||
           at->flags & IS_PER_VERTEX;
}

void interp_place_interface(decoder *d, interp_variable *variable, uint32_t model) {
    if (variable->slots) return;
    position at = {.flags = variable->flags & ~HAS_OPERANDS};
    refine(d, &at, variable->id, WHOLE);
    interp_type *type = is_arrayed(variable, model, &at) ? variable->type->element : variable->type;
    if (type->cells > MOST_SLOTS) interp_malformed(d, "an input or output is too large");
    interp_slot *slots = ASSAY_RAW_ARRAY(d->arena, interp_slot, type->cells);
    place(&(placing){d, slots, variable->storage == SpvStorageClassOutput}, type, at);
    variable->slots = slots;
    variable->slot_count = type->cells;
    variable->shared = variable->storage == SpvStorageClassOutput &&
                       (model == SpvExecutionModelTessellationControl || is_mesh(model));
}

static uint64_t binding_space(decoder *d, assay_place_kind kind) {
    const uint32_t *set = interp_decoration(d, d->inst->id, WHOLE, SpvDecorationDescriptorSet);
    const uint32_t *binding = interp_decoration(d, d->inst->id, WHOLE, SpvDecorationBinding);
    return assay_binding_space(kind, set ? *set : 0, binding ? *binding : 0, 0);
}

/* False if the storage class is unknown. */
static bool locate(decoder *d, interp_variable *v) {
    const uint32_t *word;
    switch (v->storage) {
    case SpvStorageClassInput: v->read_only = true; return true;
    case SpvStorageClassOutput: return true;
    case SpvStorageClassUniformConstant:
        v->space = binding_space(d, ASSAY_PLACE_TEXEL);
        word = interp_decoration(d, v->id, WHOLE, SpvDecorationInputAttachmentIndex);
        v->attachment = word ? *word + 1 : 0;
        /* OpenGL's loose uniforms have no binding. */
        return !interp_innermost(v->type)->bits;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        v->space = binding_space(d, ASSAY_PLACE_BUFFER);
        v->read_only = v->storage == SpvStorageClassUniform &&
                       !(interp_innermost(v->type)->flags & IS_BUFFER_BLOCK);
        d->program->has_aliases |= (v->flags & IS_ALIASED) != 0;
        return v->explicit_layout = v->shared = true;
    case SpvStorageClassPushConstant:
    case SpvStorageClassShaderRecordBufferKHR:
        v->space =
            assay_space(v->storage == SpvStorageClassPushConstant ? ASSAY_PLACE_PUSH
                                                                  : ASSAY_PLACE_SHADER_RECORD,
                        0);
        return v->explicit_layout = v->shared = v->read_only = true;
    case SpvStorageClassWorkgroup:
        v->explicit_layout = interp_innermost(v->type)->flags & IS_BLOCK;
        d->explicit_workgroup |= v->explicit_layout;
        v->space = assay_space(ASSAY_PLACE_WORKGROUP, v->explicit_layout ? 0 : v->id);
        return v->shared = true;
    case SpvStorageClassTaskPayloadWorkgroupEXT:
        v->space = assay_space(ASSAY_PLACE_TASK_PAYLOAD, 0);
        return v->shared = true;
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassIncomingCallableDataKHR:
    case SpvStorageClassHitAttributeKHR:
        v->space = assay_space(ASSAY_PLACE_PAYLOAD, v->storage);
        return true;
    default: return false;
    }
}

/* Workgroup blocks all name the same memory, so one's initializer serves the others. */
static void share_zeros(decoder *d, interp_variable *block) {
    assay_foreach (interp_variable, other, &d->program->variables)
        if (other->space == block->space) block->zeroed = other->zeroed |= block->zeroed;
}

static void variable_in_cells(decoder *d, interp_variable variable, assay_id initializer,
                              interp_pointer *pointer) {
    uint32_t cells = variable.type->cells;
    variable.cell = interp_allocate(d, cells);
    pointer->offset = 4 * variable.cell;
    pointer->handle = HANDLE_CELLS;
    if (d->program->hooks && cells) assay_push(d->arena, &d->program->locals, variable);
    if (!initializer) {
        interp_emit(d, OP_UNDEFINE, variable.cell, cells);
        return;
    }
    interp_value value = interp_value_of(d, initializer);
    interp_require(d, value.type->cells == cells);
    interp_move(d, variable.cell, value.cell, cells);
}

void interp_decode_variable(decoder *d) {
    bool untyped = d->opcode == SpvOpUntypedVariableKHR;
    interp_require(d, d->type->opcode == (untyped ? SpvOpTypeUntypedPointerKHR : SpvOpTypePointer));
    interp_id *info = &d->ids[d->inst->id];
    if (untyped && d->count < 2) {
        interp_decode_heap(d);
        return;
    }
    interp_variable variable = {
        .id = d->inst->id,
        .storage = interp_word(d, 0),
        .flags = info->flags,
        .type = interp_type_of(d, (untyped ? d->operands : d->type->operands)[1])};
    assay_id initializer = d->count > 1u + untyped ? d->operands[1 + untyped] : ASSAY_NO_ID;
    interp_pointer *pointer = info->pointer = ASSAY_NEW(d->scratch, interp_pointer);
    info->type = d->type;
    pointer->pointee = variable.type;
    pointer->flags = info->flags & (IS_VOLATILE | IS_NON_WRITABLE | IS_NON_READABLE);
    pointer->is_to_push_constants = variable.storage == SpvStorageClassPushConstant;
    if (interp_memory_of(d, variable.storage, variable.type) == MEMORY_CELLS) {
        variable_in_cells(d, variable, initializer, pointer);
        return;
    }
    if (!locate(d, &variable)) variable.storage = UINT32_MAX;
    variable.zeroed = initializer && variable.storage == SpvStorageClassWorkgroup;
    if (variable.storage == SpvStorageClassWorkgroup && variable.explicit_layout)
        share_zeros(d, &variable);
    pointer->memory = interp_memory_of(d, d->operands[0], variable.type);
    if (pointer->memory == MEMORY_EXPLICIT && interp_is_array(variable.type) &&
        assay_kind_of_place((assay_place){variable.space, 0}) == ASSAY_PLACE_BUFFER)
        pointer->memory = MEMORY_BLOCKS;
    if (d->program->variables.count > ELEMENT_MASK) interp_malformed(d, "too many variables");
    pointer->handle = d->program->variables.count << HANDLE_SHIFT;
    assay_push(d->arena, &d->program->variables, variable);
}
