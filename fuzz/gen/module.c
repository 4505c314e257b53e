/* A whole module: its features, globals and functions. */
#include "gen.h"

static void declare_spec_constants(gen *g) {
    assay_id type = gen_chance(g, 70) ? g->uint_type : gen_random_int_type(g);
    const gen_id *model = gen_info(g, gen_int(g, type, gen_edge_bits(g, gen_info(g, type)->width)));
    uint32_t words[4] = {SpvOpSpecConstant, type};
    memcpy(words + 2, model->operands, model->operand_count * sizeof *words);
    assay_id number = gen_define(g, &g->globals, words, 2 + model->operand_count);
    assay_id truth =
        GLOBAL(g, ONE_OF(g, SpvOpSpecConstantTrue, SpvOpSpecConstantFalse), g->bool_type);
    EMIT(g, annotations, SpvOpDecorate, number, SpvDecorationSpecId, 0);
    EMIT(g, annotations, SpvOpDecorate, truth, SpvDecorationSpecId, 1);
    gen_offer(g, number);
    gen_offer(g, truth);
    for (uint32_t n = gen_below(g, 4); n > 0; n--) {
        assay_id other = gen_constant(g, type);
        if (gen_chance(g, 25))
            truth = GLOBAL(g, SpvOpSpecConstantOp, g->bool_type,
                           gen_comparison(g, ASSAY_SCALAR_INT), number, other);
        else if (gen_chance(g, 25))
            number = GLOBAL(g, SpvOpSpecConstantOp, type, SpvOpSelect, truth, number, other);
        else
            number = GLOBAL(g, SpvOpSpecConstantOp, type,
                            ONE_OF(g, SpvOpIAdd, SpvOpISub, SpvOpIMul, SpvOpBitwiseXor),
                            gen_chance(g, 75) ? number : gen_constant(g, type), other);
        gen_offer(g, truth);
        gen_offer(g, number);
    }
    if (HAS(g, VECTORS))
        gen_offer(g, GLOBAL(g, SpvOpSpecConstantComposite, gen_vector_type(g, type, 2), number,
                            gen_constant(g, type)));
}

static void declare_globals(gen *g) {
    gen_capability(g, SpvCapabilityShader);
    g->void_type = INTERN(g, SpvOpTypeVoid, 0);
    g->bool_type = INTERN(g, SpvOpTypeBool, 0);
    g->uint_type = gen_int_type(g, 32, false);
    g->float_type = gen_float_type(g, 32);
    gen_declare_debug_info(g);
    gen_choose_palette(g);
    gen_declare_inputs(g);
    gen_stages[g->stage].declare(g);
    if (HAS(g, FLOAT_CONTROLS)) {
        gen_capability(g, SpvCapabilitySignedZeroInfNanPreserve);
        for (uint32_t width = 16; width <= 64; width *= 2)
            if (width == 32 || (width == 16 ? HAS(g, FLOAT16) : HAS(g, FLOAT64)))
                MODE(g, SpvExecutionModeSignedZeroInfNanPreserve, width);
    }
    if (HAS(g, SPEC_CONSTANTS)) declare_spec_constants(g);
    for (uint32_t n = HAS(g, PRIVATES) ? 1 + gen_below(g, 3) : 0; n > 0; n--) {
        assay_id type = gen_any_type(g);
        assay_id initializer = gen_chance(g, 50) ? gen_constant(g, type) : ASSAY_NO_ID;
        assay_id variable = gen_global_variable(g, SpvStorageClassPrivate, type, initializer);
        gen_info(g, variable)->read_only = initializer && gen_chance(g, 30);
        gen_offer(g, variable);
    }
    g->newest_global = g->at.newest;
}

static assay_id palette_type(gen *g) { return gen_one_of(g, g->palette.items, g->palette.count); }

static assay_id buffer_pointer_type(gen *g) {
    return gen_pointer_type(g, g->io.buffer_class, g->uint_type);
}

static void choose_signature(gen *g, gen_function *f) {
    f->id = gen_new_id(g);
    f->result = gen_chance(g, 25) ? g->void_type : palette_type(g);
    f->parameter_count = gen_below(g, GEN_MAX_PARAMETERS + 1);
    for (uint32_t i = 0; i < f->parameter_count; i++) {
        f->parameters[i] = palette_type(g);
        if (HAS(g, LOCALS) && gen_chance(g, 45))
            f->parameters[i] = gen_pointer_type(g, SpvStorageClassFunction, f->parameters[i]);
    }
}

static void initialize_privates(gen *g) {
    for (const gen_id *value = g->newest_global; value->id; value = value->older)
        if (value->opcode == SpvOpVariable && value->operands[0] == SpvStorageClassPrivate &&
            value->operand_count == 1)
            EMIT(g, code, SpvOpStore, value->id, gen_value(g, gen_pointee(g, value->id)));
}

static void choose_registers(gen *g) {
    for (uint32_t n = HAS(g, PHIS) ? gen_below(g, 4) : 0; n > 0; n--) {
        bool is_pointer = HAS(g, VARIABLE_POINTERS) && gen_chance(g, 35);
        assay_id type = is_pointer ? buffer_pointer_type(g) : palette_type(g);
        g->at.registers[g->register_count] = gen_value(g, type);
        g->register_types[g->register_count++] = type;
    }
}

static void append(gen *g, assay_words *to, const assay_words *from) {
    assay_foreach (const uint32_t, word, from) assay_push(g->arena, to, *word);
}

static void write_function(gen *g, gen_function *f, int32_t budget) {
    bool is_entry = f == &assay_last(&g->functions);
    g->function = f;
    g->variables.count = g->code.count = 0;
    g->nesting = (gen_nesting){.trips = 1};
    g->at = (gen_state){.newest = g->newest_global, .registers = {gen_uint(g, 0)}};
    g->register_types[0] = g->uint_type;
    g->register_count = 1;
    g->budget = budget;
    g->uniform = is_entry;

    uint32_t signature[3 + GEN_MAX_PARAMETERS] = {SpvOpTypeFunction, 0, f->result};
    memcpy(signature + 3, f->parameters, sizeof f->parameters);
    uint32_t control = is_entry ? 0
                                : ONE_OF(g, 0, 0, 0, 0, SpvFunctionControlInlineMask,
                                         SpvFunctionControlDontInlineMask);
    EMIT(g, functions_code, SpvOpFunction, f->result, f->id, control,
         gen_intern(g, signature, 3 + f->parameter_count));
    for (uint32_t i = 0; i < f->parameter_count; i++)
        gen_offer(g, gen_define(g, &g->functions_code,
                                GEN_WORDS(SpvOpFunctionParameter, f->parameters[i])));
    g->at.block = gen_define(g, &g->functions_code, GEN_WORDS(SpvOpLabel, 0));

    gen_debug_function(g);
    gen_reach_outputs(g, is_entry);
    if (is_entry) initialize_privates(g);
    choose_registers(g);
    if (is_entry && gen_stages[g->stage].begin) gen_stages[g->stage].begin(g);
    /* Later, some invocations may have left, and many of these need them all. */
    if (is_entry && !g->rule_percent) gen_device_statement(g);
    while (g->at.block && g->budget > 0) {
        const gen_id *earlier = g->at.newest;
        gen_statements(g, 12);
        if (g->at.block) gen_observe_unused(g, earlier);
        if (is_entry && g->budget <= 0) g->budget = g->least_instructions - g->instructions;
    }
    for (gen_function *callee = g->functions.items; is_entry && g->at.block && callee != f;
         callee++)
        for (uint32_t n = callee->called ? ONE_OF(g, 0, 0, 1) : ONE_OF(g, 0, 1, 1, 1, 1, 2, 2, 2);
             n > 0; n--)
            gen_call(g, callee);
    if (g->at.block) {
        gen_observe_memory(g, is_entry ? gen_info(g, ASSAY_NO_ID) : g->newest_global);
        gen_observe_unused(g, g->newest_global);
        gen_return(g);
    }
    append(g, &g->functions_code, &g->variables);
    append(g, &g->functions_code, &g->code);
    EMIT(g, functions_code, SpvOpFunctionEnd);
}

static assay_words link_sections(gen *g) {
    if (HAS(g, PHYSICAL_POINTERS)) gen_capability(g, SpvCapabilityPhysicalStorageBufferAddresses);
    if (HAS(g, VULKAN_MEMORY_MODEL)) gen_capability(g, SpvCapabilityVulkanMemoryModel);
    EMIT(g, imports, SpvOpMemoryModel,
         HAS(g, PHYSICAL_POINTERS) ? SpvAddressingModelPhysicalStorageBuffer64
                                   : SpvAddressingModelLogical,
         HAS(g, VULKAN_MEMORY_MODEL) ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450);
    uint32_t start = g->imports.count;
    EMIT(g, imports, SpvOpEntryPoint, gen_stages[g->stage].model, g->entry);
    gen_extend_string(g, &g->imports, start, "main");
    assay_foreach (const uint32_t, variable, &g->interface)
        gen_extend(g, &g->imports, start, *variable);

    uint32_t header[] = {ASSAY_MAGIC, 1 << 16 | g->minor_version << 8, 0, g->ids.count, 0};
    const assay_words sections[] = {{header, ASSAY_HEADER_WORDS},
                                    g->capabilities,
                                    g->extensions,
                                    g->imports,
                                    g->modes,
                                    g->sources,
                                    g->names,
                                    g->annotations,
                                    g->globals,
                                    g->functions_code,
                                    g->helpers_code};
    assay_words words = {0};
    for (size_t i = 0; i < ASSAY_COUNT(sections); i++) append(g, &words, &sections[i]);
    return words;
}

/* A large module sets off more passes, each of which is checked on all of it, so most are small. */
static uint32_t choose_size(gen *g) {
    if (g->bytes) return ONE_OF(g, 40, 80, 120, 160, 240, 320);
    g->least_instructions = 190; /* before the ending */
    return gen_chance(g, 2) ? ONE_OF(g, 160, 240, 320) : ONE_OF(g, 30, 40, 50);
}

static assay_words generate(gen *g, const assay_gen_options *options) {
    g->at.newest = gen_info(g, gen_new_id(g)); /* id 0 is the root of the values on offer */
    gen_choose_features(g, options);
    g->entry = gen_new_id(g);
    declare_globals(g);
    uint32_t size =
        options->size ? ASSAY_MIN(options->size, (uint32_t)ASSAY_GEN_MAX_SIZE) : choose_size(g);

    uint32_t helpers = HAS(g, CALLS) ? 1 + gen_below(g, 2 + size / 160) : 0;
    for (uint32_t i = 0; i < helpers; i++) {
        gen_function helper = {0};
        choose_signature(g, &helper);
        assay_push(g->arena, &g->functions, helper);
    }
    assay_push(g->arena, &g->functions, (gen_function){.id = g->entry, .result = g->void_type});
    for (uint32_t i = 0; i < helpers; i++)
        write_function(g, &g->functions.items[i], (int32_t)(10 + size / 2 / helpers));
    write_function(g, &assay_last(&g->functions), (int32_t)(10 + (helpers ? size / 2 : size)));
    gen_finish_annotations(g);
    return link_sections(g);
}

assay_words assay_generate(assay_arena *arena, uint64_t seed, const assay_gen_options *options) {
    gen g = {.arena = arena, .random = assay_random(&seed)};
    return generate(&g, options ? options : &(assay_gen_options){0});
}

assay_words assay_generate_from_bytes(assay_arena *arena, const uint8_t *bytes, size_t size) {
    if (size == 0) return assay_generate(arena, 0, NULL);
    gen g = {.arena = arena, .bytes = bytes, .bytes_end = bytes + size};
    return generate(&g, &(assay_gen_options){0});
}
