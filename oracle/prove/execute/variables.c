/* Where each variable lives. A small one that no other invocation sees is a list of cells; any
 * other is a space of memory, named by what the world outside knows of it. */
#include "executor.h"

enum { MOST_CELLS = 256 };

static uint32_t decoration_or(const executor *x, assay_id id, uint32_t kind, uint32_t absent) {
    const uint32_t *word = prove_decoration(x, id, WHOLE_ID, kind);
    return word ? *word : absent;
}

static uint64_t binding_of(const executor *x, assay_id id) {
    return assay_pair(decoration_or(x, id, SpvDecorationDescriptorSet, INT32_MAX),
                      decoration_or(x, id, SpvDecorationBinding, INT32_MAX));
}

static const type *pointee_of(executor *x) {
    prove_require(x, x->type->opcode == SpvOpTypePointer && x->type->storage == x->operands[0]);
    return prove_type(x, x->type->pointee_id);
}

static bool is_uniform_buffer(uint32_t storage, const type *t) {
    return storage == SpvStorageClassUniform && !(prove_innermost(t)->marks & MARK_BUFFER_BLOCK);
}

static bool is_writable_buffer(executor *x, const type *t) {
    if (is_uniform_buffer(x->operands[0], t)) return false;
    if (x->has_addresses || (x->ids[x->inst->id].marks | t->marks) & MARK_COHERENT) return true;
    if (x->ids[x->inst->id].marks & MARK_NON_WRITABLE) return false;
    const type *block_type = prove_innermost(t);
    for (uint32_t i = 0; block_type->members && i < block_type->length; i++)
        if (!(block_type->members[i].marks & MARK_NON_WRITABLE)) return true;
    return !block_type->members;
}

/* The variables of one binding are views of the same memory. */
enum { BINDING_IS_WRITTEN = 1, BINDING_IS_ALIASED = 2, BINDING_IS_STORAGE = 4 };

void prove_note_global(executor *x) {
    const type *t = pointee_of(x);
    uint32_t storage = x->operands[0];
    unsigned marks = x->ids[x->inst->id].marks | t->marks;
    if (storage == SpvStorageClassPrivate || storage == SpvStorageClassOutput)
        x->ids[x->inst->id].place = x->group_count++;
    bool is_image = storage == SpvStorageClassUniformConstant;
    if (!is_image && storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer)
        return;
    uint64_t *binding = assay_map_at(x->arena, &x->bindings, binding_of(x, x->inst->id));
    const type *inner = prove_innermost(t);
    if (is_image) {
        const uint32_t *traits = assay_raw_operands(x->binary, assay_raw_def(x->binary, inner->id));
        bool is_storage = inner->opcode == SpvOpTypeImage && traits[5] != 1;
        x->has_aliased_images |= marks & MARK_ALIASED;
        x->has_volatile_images |= is_storage && marks & MARK_VOLATILE;
        return;
    }
    if (is_writable_buffer(x, t)) *binding |= BINDING_IS_WRITTEN;
    if (marks & MARK_ALIASED) *binding |= BINDING_IS_ALIASED;
    if (!is_uniform_buffer(storage, t)) *binding |= BINDING_IS_STORAGE;
}

cells *prove_new_cells(executor *x, uint32_t count) {
    term_spend(x->g, 1 + count / 8);
    cells *c = assay_alloc(x->arena, sizeof *c + count * sizeof(scalar));
    c->count = count;
    return c;
}

void prove_set_cell(executor *x, uint32_t group, term t) {
    cells *c = prove_new_cells(x, 1);
    c->parts[0] = (scalar){t, TERM_FALSE};
    x->groups[group] = c;
}

static void in_space(executor *x, pointer *p, uint64_t flags, uint64_t name, term description) {
    term args[] = {prove_word(x, p->storage), prove_word(x, name >> 32), prove_word(x, name),
                   description};
    p->kind = TO_MEMORY;
    p->at.space = term_intern(x->g, TERM_SPACE, WIDTH_NONE, flags, args, ASSAY_COUNT(args));
    p->at.element = p->at.offset = prove_word(x, 0);
}

static term describe_variable(executor *x, const pointer *p) {
    term decorations = prove_describe_decorations(x, x->inst->id);
    term has_initializer = x->count > 1 ? TERM_TRUE : TERM_FALSE;
    return term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0,
                       TERM_LIST(p->pointee->description, decorations, has_initializer));
}

static void in_interface(executor *x, pointer *p, uint64_t flags) {
    uint64_t name = assay_pair(decoration_or(x, x->inst->id, SpvDecorationLocation, UINT32_MAX),
                               decoration_or(x, x->inst->id, SpvDecorationComponent, 0));
    in_space(x, p, flags, name, describe_variable(x, p));
}

static void in_cells(executor *x, pointer *p, const scalar *initial) {
    static const cell_choice whole = {TERM_TRUE, 0};
    cells *c = prove_new_cells(x, p->pointee->parts);
    memcpy(c->parts, initial, c->count * sizeof(scalar));
    p->kind = TO_CELLS;
    p->group = x->ids[x->inst->id].place;
    p->choices = &whole;
    p->choice_count = 1;
    x->groups[p->group] = c;
}

static bool fits_in_cells(const type *t) { return t->is_sized && t->parts <= MOST_CELLS; }

static void initialize(executor *x, const pointer *p) {
    if (x->count < 2) return;
    prove_require(x, prove_operand(x, 1)->type->description == p->pointee->description);
    prove_store(x, p, prove_operand(x, 1));
}

static void start_private(executor *x, pointer *p) {
    const type *inner = prove_innermost(p->pointee);
    if (inner->opcode == SpvOpTypeRayQueryKHR || inner->opcode == SpvOpTypeHitObjectNV) {
        /* Only opaque instructions touch these, and they work on the world. */
        in_space(x, p, SPACE_STARTS_UNDEFINED, x->opaque_locals++, TERM_FALSE);
        return;
    }
    if (fits_in_cells(p->pointee)) {
        in_cells(x, p, prove_filled(x, p->pointee, TERM_TRUE));
        initialize(x, p);
        return;
    }
    const assay_raw_inst *initializer =
        x->count > 1 ? assay_raw_def(x->binary, x->operands[1]) : NULL;
    bool is_zeroed = initializer && initializer->opcode == SpvOpConstantNull;
    p->storage = SpvStorageClassFunction;
    in_space(x, p, SPACE_STARTS_UNDEFINED, 0, TERM_TRUE);
    p->group = x->ids[x->inst->id].place;
    prove_set_cell(
        x, p->group,
        term_leaf(x->g, TERM_BLANK, WIDTH_NONE, is_zeroed ? BLANK_ZERO : BLANK_UNDEFINED));
    if (!is_zeroed) initialize(x, p);
}

static bool has_private_outputs(uint32_t model) {
    return model == SpvExecutionModelVertex || model == SpvExecutionModelFragment ||
           model == SpvExecutionModelTessellationEvaluation;
}

/* What an output held before is a value of its own, so leaving it unwritten is not undefined. */
static scalar unwritten_output(executor *x, const pointer *p, uint32_t part) {
    term_address at = {p->at.space, p->at.element, prove_word(x, part)};
    term blank = term_leaf(x->g, TERM_BLANK, WIDTH_NONE, BLANK_OUTSIDE);
    return term_load(x->g, blank, at, prove_part_type(p->pointee, part)->width, 0);
}

static void start_output(executor *x, pointer *p) {
    term description =
        term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0,
                    TERM_LIST(p->pointee->description, prove_describe_decorations(x, x->inst->id)));
    in_space(x, p, SPACE_STARTS_UNDEFINED, 0, description);
    p->is_shared = x->summary->model != SpvExecutionModelGeometry;
    if (has_private_outputs(x->summary->model) && fits_in_cells(p->pointee)) {
        scalar *parts = prove_new_parts(x, p->pointee);
        for (uint32_t i = 0; i < p->pointee->parts; i++) parts[i] = unwritten_output(x, p, i);
        in_cells(x, p, parts);
    } else {
        x->summary->has_invariants_in_memory |=
            (x->ids[x->inst->id].marks | p->pointee->marks) & MARK_INVARIANT;
    }
    initialize(x, p);
}

static void start_input(executor *x, pointer *p) {
    uint32_t builtin = decoration_or(x, x->inst->id, SpvDecorationBuiltIn, UINT32_MAX);
    in_interface(x, p, SPACE_READ_ONLY);
    if (builtin == SpvBuiltInHelperInvocation && x->has_demotion) p->marks |= MARK_VOLATILE;
    if (builtin == SpvBuiltInLocalInvocationId && p->pointee->parts == 3) p->limits = x->local_size;
    if (builtin == SpvBuiltInLocalInvocationIndex && p->pointee->parts == 1)
        p->limits = x->local_size + 3;
}

static void start_buffer(executor *x, pointer *p) {
    uint64_t name = binding_of(x, x->inst->id), binding = assay_map_get(&x->bindings, name),
             flags = 0;
    if (binding & BINDING_IS_STORAGE) flags |= SPACE_BUFFER;
    if (binding & BINDING_IS_ALIASED) flags |= SPACE_ALIASED | SPACE_BUFFER;
    if (!(binding & (BINDING_IS_WRITTEN | BINDING_IS_ALIASED)))
        flags |= SPACE_READ_ONLY | SPACE_UNIFORM;
    p->storage = SpvStorageClassStorageBuffer;
    in_space(x, p, flags, name, TERM_FALSE);
    p->storage =
        is_uniform_buffer(x->operands[0], p->pointee) ? SpvStorageClassUniform : p->storage;
    p->has_layout = p->has_descriptor = p->is_shared = true;
    p->among_descriptors = p->pointee->element;
}

static void find_uses(executor *x) {
    const assay_binary *binary = x->binary;
    x->is_used = assay_bits_create(x->arena, binary->id_limit);
    const assay_raw_inst *inst = binary->insts, *end = inst + binary->inst_count;
    while (inst < end && inst->opcode != SpvOpFunction) inst++;
    for (uint32_t i = inst < end ? inst->offset : binary->word_count; i < binary->word_count; i++)
        if (binary->kinds[i] == ASSAY_KIND_IdRef && binary->words[i] < binary->id_limit)
            assay_bit_set(x->is_used, binary->words[i]);
}

/* A variable that the world outside does not know may have any name of its own. So that the two
 * sides agree, it is named by its rank among those like it that are used. */
static bool in_nameless_space(executor *x, pointer *p) {
    if (!x->is_used) find_uses(x);
    if (!assay_bit(x->is_used, x->inst->id)) return false;
    term description = describe_variable(x, p);
    uint64_t *count = assay_map_at(x->arena, &x->nameless, description);
    in_space(x, p, SPACE_STARTS_UNDEFINED, ++*count, description);
    return true;
}

/* False if the storage class is not modelled. */
static bool locate(executor *x, pointer *p) {
    switch (p->storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate: start_private(x, p); return true;
    case SpvStorageClassOutput: start_output(x, p); return true;
    case SpvStorageClassInput: start_input(x, p); return true;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer: start_buffer(x, p); return true;
    case SpvStorageClassPushConstant:
    case SpvStorageClassShaderRecordBufferKHR:
        in_space(x, p,
                 SPACE_READ_ONLY | (p->storage == SpvStorageClassPushConstant ? SPACE_UNIFORM : 0),
                 0, TERM_FALSE);
        p->has_layout = true;
        return true;
    case SpvStorageClassUniformConstant:
        in_space(x, p, SPACE_READ_ONLY | SPACE_UNIFORM, binding_of(x, x->inst->id),
                 describe_variable(x, p));
        p->kind = TO_HANDLE;
        p->has_descriptor = true;
        p->among_descriptors = p->pointee->element;
        return prove_innermost(p->pointee)->is_opaque && !prove_innermost(p->pointee)->width;
    case SpvStorageClassWorkgroup:
        p->has_layout = prove_innermost(p->pointee)->marks & MARK_BLOCK;
        p->is_shared = true;
        if (!p->has_layout) return in_nameless_space(x, p);
        /* Blocks all start at the same address. */
        in_space(x, p, SPACE_STARTS_UNDEFINED, 0, TERM_FALSE);
        prove_require(x, x->count == 1);
        return true;
    case SpvStorageClassTaskPayloadWorkgroupEXT:
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassIncomingCallableDataKHR:
    case SpvStorageClassHitAttributeKHR:
        p->is_shared = p->storage == SpvStorageClassTaskPayloadWorkgroupEXT;
        in_interface(x, p, SPACE_STARTS_UNDEFINED);
        return x->count == 1;
    case SpvStorageClassRayPayloadKHR:
    case SpvStorageClassCallableDataKHR: return x->count == 1 && in_nameless_space(x, p);
    default: return false;
    }
}

void prove_start_local(executor *x) {
    id_info *info = &x->ids[x->inst->id];
    pointer *p = ASSAY_NEW(x->arena, pointer);
    p->pointee = pointee_of(x);
    p->storage = x->operands[0];
    p->marks = info->marks & (MARKS_OF_ACCESS | MARK_RESTRICT);
    prove_require(x, !x->frame || p->storage == SpvStorageClassFunction);
    prove_require(x, x->frame || p->storage != SpvStorageClassFunction);
    bool is_imported = prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationLinkageAttributes);
    prove_require(x, !is_imported);
    info->value = locate(x, p) ? (value){x->type, .pointer = p} : (value){0};
}

static bool is_listed(const executor *x, const assay_raw_inst *entry, assay_id id) {
    if (entry->opcode != SpvOpEntryPoint) return false;
    const uint32_t *words = assay_raw_operands(x->binary, entry);
    term_spend(x->g, entry->count / 16);
    for (uint32_t i = 2 + assay_string_words(words + 2); i < entry->count; i++)
        if (words[i] == id) return true;
    return false;
}

static bool binds_pipeline(executor *x, const pointer *p) {
    if ((x->ids[x->inst->id].marks | p->pointee->marks) & MARK_BINDS_PIPELINE) return true;
    if (p->storage != SpvStorageClassOutput) return false;
    const type *inner = prove_innermost(p->pointee);
    return !prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationBuiltIn) &&
           !prove_decoration(x, inner->id, 0, SpvDecorationBuiltIn);
}

void prove_start_globals(executor *x, const assay_raw_inst *entry) {
    assay_words declared = {0};
    assay_map spaces = {0};
    x->nameless = (assay_map){0};
    assay_foreach (uint32_t, index, &x->globals) {
        prove_begin_instruction(x, *index);
        id_info *info = &x->ids[x->inst->id];
        bool is_interface =
            x->operands[0] == SpvStorageClassInput || x->operands[0] == SpvStorageClassOutput;
        info->value = (value){0};
        if (is_interface && !is_listed(x, entry, x->inst->id)) continue;
        prove_start_local(x);
        const pointer *p = info->value.pointer;
        if (!is_interface || !p) continue;
        prove_require(x, !(*assay_map_at(x->arena, &spaces, p->at.space))++ ||
                             p->storage == SpvStorageClassInput);
        if (binds_pipeline(x, p)) assay_push(x->arena, &declared, p->at.space);
    }
    term list = prove_describe_list(x, &declared, true);
    x->summary->interface =
        term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0, TERM_LIST(x->summary->interface, list));
}

void prove_finish_outputs(executor *x, const cells **groups) {
    assay_foreach (uint32_t, index, &x->globals) {
        const id_info *info = &x->ids[x->binary->insts[*index].id];
        const pointer *p = info->value.pointer;
        if (!p || p->storage != SpvStorageClassOutput || p->kind != TO_CELLS) continue;
        for (uint32_t i = 0; i < p->pointee->parts; i++) {
            scalar initial = unwritten_output(x, p, i), final = groups[p->group]->parts[i];
            if (initial.bits == final.bits && initial.undefined == final.undefined) continue;
            bool is_invariant = (info->marks | p->pointee->marks) & MARK_INVARIANT;
            assay_push(x->arena, &x->summary->outputs,
                       (output){initial.bits, initial, final, is_invariant});
        }
    }
}
