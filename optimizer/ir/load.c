/* Builds the IR from an instruction stream, and refuses a wrong layout. */
#include "ir/internal.h"

typedef struct loader {
    assay_module *m;
    const assay_binary *binary;
    const assay_raw_inst *raw;
    assay_home section;
    assay_func *func;
    assay_block *block;  /* until its terminator */
    assay_insts records; /* that wait for the next instruction */
    const assay_location *location;
    assay_id last_import;
    assay_kind last_set;
} loader;

static _Noreturn void refuse(const loader *l, const char *cause) {
    assay_arena *arena = l->m->arena;
    assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: %s %s",
               assay_raw_place(arena, l->binary, l->raw), assay_opcode_name(l->raw->opcode), cause);
}

assay_module *assay_module_create(assay_arena *arena, uint32_t version) {
    assay_module *m = ASSAY_NEW(arena, assay_module);
    m->arena = arena;
    m->version = version;
    m->rewrite_limit = UINT64_MAX;
    m->valid = ASSAY_INST_BLOCKS | ASSAY_NAMES | ASSAY_DECORATIONS;
    assay_new_id(m); /* ASSAY_NO_ID */
    return m;
}

static assay_inst *create(loader *l) {
    const assay_raw_inst *raw = l->raw;
    const uint32_t *words = assay_raw_operands(l->binary, raw);
    assay_kind set = ASSAY_KIND_NONE;
    if (assay_opcode_is_extended(raw->opcode)) {
        if (words[0] != l->last_import) l->last_set = assay_raw_set(l->binary, words[0]);
        l->last_import = words[0];
        set = l->last_set;
    }
    assay_inst *inst = assay_create_classified(l->m, raw->id, raw->opcode, raw->type, set, words,
                                               assay_raw_kinds(l->binary, raw), raw->count);
    inst->origin = (uint32_t)(raw - l->binary->insts) + 1;
    return inst;
}

/* Returns false if the instruction is no marker. */
static bool load_marker(loader *l, assay_inst *inst) {
    bool is_debug = l->func && assay_is_debug_info(inst);
    if (!is_debug && inst->opcode != SpvOpLine && inst->opcode != SpvOpNoLine) return false;
    assay_location location = l->location ? *l->location : (assay_location){0};
    uint32_t number = is_debug ? assay_word(inst, 1) : 0;
    bool ends = inst->opcode == SpvOpNoLine || number == ShaderDebugInfoDebugNoScope ||
                number == ShaderDebugInfoDebugNoLine;
    assay_inst *marker = ends ? NULL : inst;
    if (!is_debug)
        location.line = marker;
    else if (number == ShaderDebugInfoDebugScope || number == ShaderDebugInfoDebugNoScope)
        location.scope = marker;
    else if (number == ShaderDebugInfoDebugLine || number == ShaderDebugInfoDebugNoLine)
        location.debug_line = marker;
    else
        return false;
    assay_append_global(l->m, inst, ASSAY_MARKERS);
    l->location = assay_copy(l->m->arena, &location, sizeof location);
    return true;
}

/* The writer gives markers new ids, so nothing may refer to one. */
static void detach_markers(loader *l) {
    assay_foreach_global (marker, l->m, ASSAY_MARKERS) {
        if (!marker->id) continue;
        assay_foreach_note (note, l->m, marker->id)
            if (note->user->opcode == SpvOpName) assay_kill(l->m, note->user);
        for (unsigned use_class = 0; use_class < ASSAY_USE_CLASSES; use_class++) {
            const assay_use *use = l->m->ids.items[marker->id].uses[use_class];
            if (!use) continue;
            l->raw = &l->m->source->insts[use->user->origin - 1];
            refuse(l, "refers to a debug scope or line marker, which has no value");
        }
    }
}

/* The section that alone may hold the opcode, or ASSAY_SECTION_COUNT. */
static assay_home fixed_section(uint32_t opcode) {
    switch (opcode) {
    case SpvOpCapability: return ASSAY_CAPABILITIES;
    case SpvOpExtension: return ASSAY_EXTENSIONS;
    case SpvOpExtInstImport: return ASSAY_IMPORTS;
    case SpvOpMemoryModel:
    case SpvOpSamplerImageAddressingModeNV: return ASSAY_MEMORY_MODEL;
    case SpvOpEntryPoint: return ASSAY_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return ASSAY_MODES;
    case SpvOpName:
    case SpvOpMemberName: return ASSAY_DEBUG_NAMES;
    case SpvOpModuleProcessed: return ASSAY_PROCESSES;
    default: break;
    }
    switch (assay_opcode_class(opcode)) {
    case ASSAY_CLASS_DEBUG: return ASSAY_SOURCES;
    case ASSAY_CLASS_ANNOTATION: return ASSAY_ANNOTATIONS;
    case ASSAY_CLASS_TYPE_DECLARATION:
    case ASSAY_CLASS_CONSTANT_CREATION: return ASSAY_GLOBALS;
    default: return ASSAY_SECTION_COUNT;
    }
}

static bool is_data(uint32_t opcode) {
    return opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR || opcode == SpvOpUndef ||
           opcode == SpvOpPoisonKHR;
}

static bool may_be_global(const assay_inst *inst) {
    if (assay_opcode_is_extended(inst->opcode))
        return assay_is_debug_info(inst) || assay_set_is_non_semantic(inst->set);
    return is_data(inst->opcode) || assay_opcode_class(inst->opcode) == ASSAY_CLASS_OTHER;
}

static void load_global(loader *l, assay_inst *inst) {
    assay_home section = fixed_section(inst->opcode);
    if (section == ASSAY_SECTION_COUNT) {
        bool in_graphs = l->section == ASSAY_TRAILER;
        if (!may_be_global(inst) && !in_graphs) refuse(l, "is outside a function");
        bool trails = in_graphs || l->m->first_func || inst->opcode == SpvOpGraphARM ||
                      inst->opcode == SpvOpGraphEntryPointARM;
        section = trails && !is_data(inst->opcode) ? ASSAY_TRAILER : ASSAY_GLOBALS;
    }
    if (section < l->section || (l->m->first_func && section != ASSAY_TRAILER))
        refuse(l, "comes after a later section of the module");
    l->section = section;
    assay_append_global(l->m, inst, section);
    if (section >= ASSAY_GLOBALS) inst->location = l->location;
}

static void load_in_block(loader *l, assay_inst *inst) {
    assay_block *block = l->block;
    if (inst->opcode == SpvOpLabel || inst->opcode == SpvOpFunctionEnd)
        refuse(l, "follows a block that has no terminator");
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_FUNCTION &&
        inst->opcode != SpvOpFunctionCall)
        refuse(l, "is inside a block");
    if (fixed_section(inst->opcode) != ASSAY_SECTION_COUNT) refuse(l, "is inside a function");
    bool terminates = assay_opcode_is_terminator(inst->opcode);
    if (block->merge && !terminates) refuse(l, "is between a merge instruction and its branch");
    if (inst->opcode == SpvOpSelectionMerge || inst->opcode == SpvOpLoopMerge) {
        assay_set_merge(l->m, block, inst);
        return;
    }
    assay_append(l->m, inst, block);
    inst->location = l->location;
    assay_foreach (assay_inst *, record, &l->records) assay_add_record(l->m, *record, inst);
    l->records.count = 0;
    if (terminates) {
        l->block = NULL;
        l->location = NULL;
    }
}

static void load_in_func(loader *l, assay_inst *inst) {
    if (assay_is_debug_info(inst)) {
        inst->location = l->location;
        assay_push(l->m->arena, &l->records, inst);
    } else if (l->block) {
        load_in_block(l, inst);
    } else if (inst->opcode == SpvOpLabel) {
        l->block = assay_adopt_block(l->m, l->func, inst, NULL);
    } else if (inst->opcode == SpvOpFunctionParameter && !l->func->entry) {
        assay_append(l->m, inst, &l->func->signature);
    } else if (inst->opcode == SpvOpFunctionEnd && !l->records.count) {
        l->func = NULL;
        l->location = NULL;
    } else {
        refuse(l, "is outside a block");
    }
}

assay_module *assay_module_load(assay_arena *arena, const assay_binary *binary) {
    if (binary->undecoded) assay_fail(arena->context, ASSAY_BAD_INPUT, "%s", binary->undecoded);
    assay_module *m = assay_module_create(arena, binary->version);
    m->source = binary;
    m->generator = binary->generator;
    m->ids.count = binary->id_limit;
    m->ids.capacity = binary->id_limit + binary->inst_count / 4 + 16;
    /* Growing the table would copy it, and so touch all of a sparse one. */
    if (binary->id_limit > binary->word_count) m->ids.capacity += binary->id_limit / 16;
    m->ids.items = ASSAY_NEW_ARRAY(arena, assay_id_info, m->ids.capacity);

    loader l = {.m = m, .binary = binary};
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        l.raw = &binary->insts[i];
        assay_inst *inst = create(&l);
        if (load_marker(&l, inst)) continue;
        if (l.func) {
            load_in_func(&l, inst);
        } else if (inst->opcode == SpvOpFunction) {
            l.func = assay_adopt_func(m, inst);
            inst->location = l.location;
        } else {
            load_global(&l, inst);
        }
    }
    if (l.func) refuse(&l, "ends the module inside a function: is the file truncated?");
    detach_markers(&l);
    m->loaded_code_size = m->code_size;
    return m;
}
