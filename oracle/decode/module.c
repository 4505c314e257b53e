/* The module as a whole: its global instructions, its entry points, and the code that starts each.
 */
#include "decoder.h"

static void add_entry(decoder *d, const assay_raw_inst *inst, const char *name, uint32_t model,
                      assay_id function) {
    assay_push(d->arena, &d->program->entries,
               (interp_entry){.public = {name, model, function}, .inst = inst});
}

/* This cannot fail, so that even a module that does has its entries. */
static void list_entries(decoder *d) {
    const assay_binary *binary = d->binary;
    for (uint32_t i = 0; i < binary->inst_count && binary->insts[i].opcode != SpvOpFunction; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        const uint32_t *words = assay_raw_operands(binary, inst);
        if (inst->opcode == SpvOpCapability && words[0] == SpvCapabilityDescriptorHeapEXT)
            d->program->has_heaps = true;
        if (inst->opcode == SpvOpMemoryModel) d->program->memory_model = words[1];
        if (inst->opcode == SpvOpEntryPoint)
            add_entry(d, inst, assay_string_decode(d->arena, words + 2), words[0], words[1]);
        if (inst->opcode == SpvOpDecorate && words[1] == SpvDecorationLinkageAttributes &&
            words[inst->count - 1] != SpvLinkageTypeImport &&
            assay_raw_def(binary, words[0])->opcode == SpvOpFunction)
            add_entry(d, NULL, assay_string_decode(d->arena, words + 2), ASSAY_MODEL_FUNCTION,
                      words[0]);
    }
    const assay_hooks *hooks = d->program->hooks;
    if (hooks && hooks->extra_function)
        add_entry(d, NULL, assay_raw_id_text(d->arena, binary, hooks->extra_function),
                  ASSAY_MODEL_FUNCTION, hooks->extra_function);
}

/* Returns the constant decorated WorkgroupSize, if there is one. */
static assay_id decode_globals(decoder *d, assay_map *modes, assay_map *earlier_mode) {
    assay_id workgroup_size = ASSAY_NO_ID;
    for (uint32_t i = 0; i < d->binary->inst_count; i++) {
        const assay_raw_inst *inst = &d->binary->insts[i];
        unsigned class = assay_opcode_class(inst->opcode);
        if (inst->opcode == SpvOpFunction) break;
        if (inst->opcode == SpvOpExecutionMode || inst->opcode == SpvOpExecutionModeId) {
            uint64_t *last = assay_map_at(d->scratch, modes, *assay_raw_operands(d->binary, inst));
            *assay_map_at(d->scratch, earlier_mode, i + 1) = *last;
            *last = i + 1;
        }
        if (class == ASSAY_CLASS_DEBUG || class == ASSAY_CLASS_ANNOTATION ||
            class == ASSAY_CLASS_MODE_SETTING || class == ASSAY_CLASS_EXTENSION ||
            inst->opcode == SpvOpNop || inst->opcode == SpvOpTypeForwardPointer)
            continue;
        interp_take(d, inst);
        if (inst->opcode == SpvOpVariable || inst->opcode == SpvOpUntypedVariableKHR) {
            interp_decode_variable(d);
        } else if (inst->id && !inst->type) {
            interp_decode_type(d);
        } else {
            if (!inst->id) interp_malformed(d, "it is not supported");
            interp_decode_constant(d);
            const uint32_t *builtin = interp_decoration(d, inst->id, WHOLE, SpvDecorationBuiltIn);
            if (builtin && *builtin == SpvBuiltInWorkgroupSize) workgroup_size = inst->id;
        }
    }
    return workgroup_size;
}

static void apply_fast_math_default(decoder *d, interp_float_modes *floats) {
    enum { SPECIAL = 1 | 2 | 4, REARRANGE = 8 | 0x10000 | 0x20000 | 0x40000 };
    unsigned width = interp_type_of(d, interp_word(d, 2))->bits;
    uint32_t mode = interp_structural(d, interp_word(d, 3), 0);
    if (!(mode & SPECIAL)) floats->keep_special |= width;
    if (!(mode & REARRANGE)) floats->precise |= width;
}

static void apply_mode(decoder *d, interp_entry *entry) {
    interp_float_modes *floats = &entry->floats;
    switch (interp_word(d, 1)) {
    case SpvExecutionModeLocalSize:
        for (uint32_t i = 0; i < 3; i++) entry->group_size[i] = interp_word(d, 2 + i);
        return;
    case SpvExecutionModeLocalSizeId:
        for (uint32_t i = 0; i < 3; i++)
            entry->group_size[i] = interp_size(d, interp_word(d, 2 + i), 0, MOST_INVOCATIONS);
        return;
    case SpvExecutionModeOutputVertices:
        if (entry->public.model == SpvExecutionModelTessellationControl)
            entry->group_size[0] = interp_word(d, 2);
        break;
    case SpvExecutionModeDerivativeGroupQuadsNV:
        entry->has_quads = entry->square_quads = true;
        break;
    case SpvExecutionModeDerivativeGroupLinearNV: entry->has_quads = true; break;
    case SpvExecutionModeSignedZeroInfNanPreserve: floats->keep_special |= interp_word(d, 2); break;
    case SpvExecutionModeDenormPreserve: floats->keep_denormals |= interp_word(d, 2); break;
    case SpvExecutionModeDenormFlushToZero: floats->flush_denormals |= interp_word(d, 2); break;
    case SpvExecutionModeRoundingModeRTZ: floats->toward_zero |= interp_word(d, 2); break;
    case SpvExecutionModeArithmeticPoisonKHR: entry->arithmetic_poison = true; break;
    case SpvExecutionModePixelInterlockOrderedEXT:
    case SpvExecutionModePixelInterlockUnorderedEXT:
    case SpvExecutionModeSampleInterlockOrderedEXT:
    case SpvExecutionModeSampleInterlockUnorderedEXT:
    case SpvExecutionModeShadingRateInterlockOrderedEXT:
    case SpvExecutionModeShadingRateInterlockUnorderedEXT: entry->has_interlock = true; break;
    case SpvExecutionModeContractionOff: floats->precise = 16 | 32 | 64; break;
    case SpvExecutionModeFPFastMathDefault: apply_fast_math_default(d, floats); break;
    default: break;
    }
    assay_push(d->arena, &entry->modes, d->inst - d->binary->insts);
}

static bool has_workgroups(uint32_t model) {
    return model == SpvExecutionModelGLCompute || model == SpvExecutionModelTaskEXT ||
           model == SpvExecutionModelMeshEXT || model == SpvExecutionModelTaskNV ||
           model == SpvExecutionModelMeshNV;
}

static void size_group(decoder *d, interp_entry *entry, assay_id workgroup_size) {
    uint32_t model = entry->public.model, *size = entry->group_size;
    if (model == SpvExecutionModelKernel) interp_malformed(d, "OpenCL kernels are not supported");
    if (model == SpvExecutionModelFragment) entry->has_quads = true;
    if (model == SpvExecutionModelTessellationControl) {
        size[0] = size[0] ? size[0] : 4;
        size[1] = size[2] = 1;
    } else if (has_workgroups(model)) {
        for (uint32_t i = 0; i < 3; i++) {
            if (workgroup_size) size[i] = interp_size(d, workgroup_size, i, MOST_INVOCATIONS);
            if (!size[i] && workgroup_size) interp_malformed(d, "the workgroup is empty");
            size[i] = size[i] ? size[i] : 1;
        }
    } else {
        size[0] = size[1] = size[2] = 0;
    }
    if (size[0] > MOST_INVOCATIONS || size[1] > MOST_INVOCATIONS || size[2] > MOST_INVOCATIONS ||
        (uint64_t)size[0] * size[1] * size[2] > 1 << 19)
        interp_malformed(d, "the workgroup is too large");
    if (size[0] % 2 || size[1] % 2) entry->square_quads = false;
}

static void list_interface(decoder *d, interp_entry *entry) {
    for (uint32_t i = 2 + assay_string_words(d->operands + 2); i < d->count; i++) {
        const interp_pointer *pointer = d->ids[d->operands[i]].pointer;
        uint32_t index = pointer ? pointer->handle >> HANDLE_SHIFT : 0;
        if (index < FIRST_VARIABLE) continue;
        interp_variable *variable = &d->program->variables.items[index];
        if (variable->storage != SpvStorageClassInput && variable->storage != SpvStorageClassOutput)
            continue;
        interp_place_interface(d, variable, entry->public.model);
        assay_push(d->arena, &entry->interface, index);
    }
}

static void initialize_outputs(decoder *d, const interp_entry *entry) {
    assay_foreach (uint32_t, index, &entry->interface) {
        assay_id id = d->program->variables.items[*index].id;
        const assay_raw_inst *def = assay_raw_def(d->binary, id);
        if (def->opcode != SpvOpVariable || def->count < 2) continue;
        interp_take(d, def);
        interp_pointer pointer = interp_pointer_of(d, id);
        d->op_flags = INITIALIZES;
        interp_store(d, pointer, interp_cells(d, 1, pointer.pointee->cells));
    }
}

/* An exported function's pointer parameters point at cells of their own, which are inputs at the
 * start and observable at the end. */
static void transfer_arguments(decoder *d, uint32_t function, bool at_end, assay_words *pointees) {
    const assay_binary *binary = d->binary;
    uint32_t number = 0, next = 0;
    for (uint32_t i = function + 1; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->opcode == SpvOpLine || inst->opcode == SpvOpNoLine) continue;
        if (inst->opcode != SpvOpFunctionParameter) break;
        interp_take(d, inst);
        uint64_t space = assay_space(ASSAY_PLACE_ARGUMENT, number++);
        interp_value parameter = interp_value_of(d, inst->id);
        if (d->type->opcode != SpvOpTypePointer ||
            d->type->operands[0] == SpvStorageClassPhysicalStorageBuffer) {
            if (!at_end) interp_transfer(d, false, space, parameter.cell, d->type);
            continue;
        }
        interp_pointer pointer = interp_pointer_of(d, inst->id);
        if (pointer.memory != MEMORY_CELLS) {
            interp_unsupported(d, "an exported function that takes a pointer to a resource");
            continue;
        }
        if (!at_end) {
            uint32_t cell = interp_allocate(d, pointer.pointee->cells);
            assay_push(d->scratch, pointees, cell);
            interp_move(d, parameter.cell, interp_constant(d, assay_pair(HANDLE_CELLS, 4 * cell)),
                        2);
        }
        interp_require(d, next < pointees->count);
        interp_transfer(d, at_end, space, pointees->items[next++], pointer.pointee);
    }
}

static void start_entry(decoder *d, interp_entry *entry) {
    interp_function function = *interp_need_function(d, entry->public.function);
    assay_words pointees = {0};
    entry->start = d->code.count;
    initialize_outputs(d, entry);
    transfer_arguments(d, function.inst, false, &pointees);
    interp_take(d, &d->binary->insts[function.inst]);
    if (!function.has_body) interp_malformed(d, "an entry point has no body");
    interp_emit(d, OP_CALL, 0, 0)->b = d->ids[entry->public.function].link - 1;
    if (entry->has_interlock) interp_emit(d, OP_INTERLOCK, 0, 0);
    interp_transfer(d, true, assay_space(ASSAY_PLACE_RESULT, 0), function.result, d->type);
    transfer_arguments(d, function.inst, true, &pointees);
    interp_emit(d, OP_END, 0, 0);
}

/* Puts the constants first, and turns each target into its final position. */
static void link_code(decoder *d) {
    assay_program *program = d->program;
    d->out = &d->constants;
    interp_emit(d, OP_END, 0, 0);
    uint32_t shift = d->constants.count;
    interp_op *ops = ASSAY_RAW_ARRAY(d->arena, interp_op, shift + d->code.count);
    memcpy(ops, d->constants.items, shift * sizeof *ops);
    for (uint32_t i = 0; i < d->code.count; i++) {
        interp_op *op = &ops[shift + i];
        *op = d->code.items[i];
        if (op->code == OP_CALL) op->b = d->functions.items[op->b].start;
        if (op->code == OP_CALL || (op->code >= OP_JUMP && op->code <= OP_SWITCH)) op->b += shift;
        if (op->code == OP_BRANCH) op->c += shift;
        if (op->code == OP_CHARGE) program->copies += op->n;
        for (uint32_t k = 0; op->code == OP_SWITCH && k < op->extra; k++)
            ((interp_case *)op->data)[k].target += shift;
    }
    program->ops = (interp_ops){ops, shift + d->code.count, 0};
    assay_foreach (interp_entry, entry, &program->entries) entry->start += shift;
}

static void decode_code(decoder *d) {
    d->out = &d->code;
    assay_foreach (interp_entry, entry, &d->program->entries) start_entry(d, entry);
    for (uint32_t i = 0; i < d->functions.count; i++) interp_decode_function(d, i);
    link_code(d);
}

static void decode(void *argument) {
    decoder *d = argument;
    assay_program *program = d->program;
    d->scratch = assay_arena_create(d->arena->context);
    d->ids = ASSAY_NEW_ARRAY(d->scratch, interp_id, d->binary->id_limit + 1);
    d->out = &d->constants;
    assay_reserve(d->scratch, &d->constants, 64);
    assay_reserve(d->scratch, &d->code, d->binary->inst_count);
    program->kept_cells = ASSAY_NEW(d->arena, interp_kept_cells);
    interp_allocate_common(d, FIRST_FREE_CELL);
    for (uint32_t i = 0; i < FIRST_VARIABLE; i++)
        assay_push(d->arena, &program->variables, (interp_variable){0});
    d->inst = d->binary->insts;
    interp_emit(d, OP_CONSTANT, CELL_ONE, 1)->a = 1;
    interp_emit(d, OP_CONSTANT, CELL_ALL_ONES, 2)->a = UINT32_MAX;

    assay_map modes = {0}, earlier_mode = {0};
    interp_scan_decorations(d);
    assay_id workgroup_size = decode_globals(d, &modes, &earlier_mode);
    assay_foreach (interp_entry, entry, &program->entries) {
        if (!entry->inst) continue;
        for (uint64_t at = assay_map_get(&modes, entry->public.function); at;
             at = assay_map_get(&earlier_mode, at)) {
            interp_take(d, &d->binary->insts[at - 1]);
            apply_mode(d, entry);
        }
        interp_take(d, entry->inst);
        size_group(d, entry, workgroup_size);
        list_interface(d, entry);
    }
    if (!d->is_variant || !program->misfit) decode_code(d);
    assay_arena_destroy(d->scratch);
}

assay_program *interp_decode(assay_arena *arena, const assay_program *like, assay_inputs *specs,
                             uint32_t subgroup_size, interp_evaluator *evaluate) {
    assay_program *program = ASSAY_NEW(arena, assay_program);
    *program = (assay_program){
        .arena = arena, .binary = like->binary, .hooks = like->hooks, .uses = like->uses};
    decoder d = {.arena = arena,
                 .program = program,
                 .binary = like->binary,
                 .specs = specs,
                 .is_variant = specs != NULL,
                 .subgroup_size = subgroup_size,
                 .evaluate = evaluate};
    list_entries(&d);
    assay_status status = assay_try(arena->context, decode, &d);
    if (status == ASSAY_OUT_OF_MEMORY) assay_fail(arena->context, status, "out of memory");
    if (status != ASSAY_OK)
        program->failure = assay_format(arena, "%s", assay_context_error(arena->context));
    return program;
}

uint32_t assay_program_entry_count(const assay_program *program) { return program->entries.count; }

const assay_program_entry *assay_program_entry_at(const assay_program *program, uint32_t index) {
    return &program->entries.items[index].public;
}

uint32_t assay_program_block_count(const assay_program *program) { return program->labels.count; }

assay_id assay_program_block_label(const assay_program *program, uint32_t block) {
    return program->labels.items[block];
}
