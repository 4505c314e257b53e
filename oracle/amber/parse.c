/* The top level of an AmberScript: shaders and commands. */
#include "script.h"

#include <assay/internal/lines.h>

enum { MAX_REPEATS = 1 << 16 };

const char *const assay_amber_comparisons[6] = {"EQ", "NE", "LT", "LE", "GT", "GE"};

static uint32_t target_version(amber_parser *p) {
    static const struct {
        const char *name;
        uint32_t minor;
    } targets[] = {{"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},          {"spv1.3", 3},
                   {"spv1.4", 4},    {"spv1.5", 5},    {"spv1.6", 6},          {"vulkan1.0", 0},
                   {"vulkan1.1", 3}, {"vulkan1.2", 5}, {"vulkan1.1spv1.4", 4}, {"vulkan1.3", 6},
                   {"vulkan1.4", 6}};
    for (size_t i = 0; i < ASSAY_COUNT(targets); i++)
        if (assay_amber_accept(p, targets[i].name)) return 0x10000 | targets[i].minor << 8;
    assay_amber_fail(p, "'%.40s' is no target such as spv1.3 or vulkan1.1",
                     assay_amber_word(p, "a target"));
}

static void parse_shader(amber_parser *p) {
    static const char *const stages[] = {"vertex",
                                         "fragment",
                                         "geometry",
                                         "tessellation_control",
                                         "tessellation_evaluation",
                                         "ray_generation",
                                         "any_hit",
                                         "closest_hit",
                                         "miss",
                                         "intersection",
                                         "callable"};
    static const char *const languages[] = {"GLSL", "HLSL", "SPIRV-ASM", "SPIRV-HEX"};
    for (size_t i = 0; i < ASSAY_COUNT(stages); i++)
        if (assay_amber_accept(p, stages[i]))
            assay_amber_unsupported(p, assay_format(p->arena, "the %s stage", stages[i]));
    if (!assay_amber_accept(p, "multi")) assay_amber_require(p, "compute");

    amber_shader *shader = ASSAY_NEW(p->arena, amber_shader);
    shader->line = p->line;
    shader->name = assay_amber_word(p, "a name");
    assay_amber_declare(p, "shader", shader->name, shader);
    if (assay_amber_accept(p, "OPENCL-C")) assay_amber_unsupported(p, "OPENCL-C");
    while (!assay_amber_accept(p, languages[shader->language]))
        if (shader->language++ == AMBER_HEX)
            assay_amber_fail(p, "expected GLSL, HLSL, SPIRV-ASM or SPIRV-HEX");
    shader->version = assay_amber_accept(p, "TARGET_ENV") ? target_version(p) : 0;
    if (assay_amber_accept(p, "VIRTUAL_FILE")) {
        shader->source = assay_amber_reference(p, "virtual file");
    } else if (assay_amber_accept(p, "FILE")) {
        assay_text file = assay_amber_file(p, assay_amber_word(p, "a file name"));
        shader->source = file.count ? file.items : "";
    } else {
        shader->is_inline = true;
        shader->source = assay_amber_raw_block(p);
    }
}

static void parse_tolerances(amber_parser *p, amber_command *command) {
    do {
        if (command->tolerance_count == ASSAY_COUNT(command->tolerances))
            assay_amber_fail(p, "TOLERANCE takes at most four values");
        const char *word = assay_amber_word(p, "a tolerance");
        size_t length = strcspn(word, "%");
        amber_tolerance *tolerance = &command->tolerances[command->tolerance_count++];
        tolerance->is_percentage = !strcmp(word + length, "%");
        if (tolerance->is_percentage) word = assay_format(p->arena, "%.*s", (int)length, word);
        tolerance->amount = assay_amber_real(p, word);
    } while (assay_amber_number_follows(p));
}

static void parse_colour(amber_parser *p, amber_command *command) {
    const assay_store *image = command->buffer;
    command->action = AMBER_EXPECT_COLOUR;
    command->origin[1] = assay_amber_count(p, "a row");
    assay_amber_require(p, "SIZE");
    for (unsigned axis = 0; axis < 2; axis++) {
        command->extent[axis] = assay_amber_count(p, "a size");
        if (!command->extent[axis] ||
            (uint64_t)command->origin[axis] + command->extent[axis] > image->extent[axis])
            assay_amber_fail(p, "the rectangle is empty or outside '%.80s'", image->name);
    }
    unsigned channels = assay_amber_accept(p, "EQ_RGB") ? 3 : 4;
    if (channels == 4) assay_amber_require(p, "EQ_RGBA");
    for (unsigned i = 0; i < channels; i++) {
        amber_value value = {.real = assay_amber_count(p, "a colour channel")};
        assay_push(p->arena, &command->values, value);
    }
    if (assay_amber_accept(p, "TOLERANCE")) parse_tolerances(p, command);
}

static void parse_values(amber_parser *p, amber_command *command) {
    const assay_store *buffer = command->buffer;
    command->action = AMBER_EXPECT_VALUES;
    if (assay_amber_accept(p, "TOLERANCE")) parse_tolerances(p, command);
    while (!assay_amber_accept(p, assay_amber_comparisons[command->comparison]))
        if (command->comparison++ == AMBER_GE)
            assay_amber_fail(p, "expected EQ, NE, LT, LE, GT or GE");
    if (command->tolerance_count && command->comparison != AMBER_EQ)
        assay_amber_fail(p, "TOLERANCE goes only with EQ");
    do {
        amber_value value = assay_amber_value(p, &buffer->format);
        assay_push(p->arena, &command->values, value);
    } while (!assay_amber_line_ends(p));
    size_t last =
        command->origin[0] + assay_item_offset(&buffer->format, command->values.count - 1);
    if (last + buffer->format.width / 8 > buffer->size)
        assay_amber_fail(p, "the values pass the end of '%.80s', which has %zu bytes", buffer->name,
                         buffer->size);
}

static void parse_other_buffer(amber_parser *p, amber_command *command, amber_action action) {
    command->action = action;
    command->other = assay_amber_reference(p, "buffer");
    if (command->other->size != command->buffer->size)
        assay_amber_fail(p, "'%.80s' has %zu bytes, but '%.80s' has %zu", command->buffer->name,
                         command->buffer->size, command->other->name, command->other->size);
}

static void parse_expectation(amber_parser *p, amber_command *command) {
    command->buffer = assay_amber_reference(p, "buffer");
    if (assay_amber_accept(p, "EQ_HISTOGRAM_EMD_BUFFER")) {
        assay_amber_unsupported(p, "EQ_HISTOGRAM_EMD_BUFFER");
    } else if (assay_amber_accept(p, "EQ_BUFFER")) {
        parse_other_buffer(p, command, AMBER_EXPECT_SAME);
    } else if (assay_amber_accept(p, "RMSE_BUFFER")) {
        parse_other_buffer(p, command, AMBER_EXPECT_RMSE);
        assay_amber_require(p, "TOLERANCE");
        parse_tolerances(p, command);
    } else {
        assay_amber_require(p, "IDX");
        command->origin[0] = assay_amber_count(p, "an offset");
        if (assay_amber_number_follows(p))
            parse_colour(p, command);
        else
            parse_values(p, command);
    }
}

static void parse_command(amber_parser *p) {
    amber_command command = {.line = p->line};
    if (assay_amber_accept(p, "RUN")) {
        assay_amber_accept(p, "TIMED_EXECUTION");
        command.pipeline = assay_amber_reference(p, "pipeline");
        for (unsigned axis = 0; axis < 3; axis++)
            command.groups[axis] = assay_amber_count(p, "a number of workgroups");
    } else if (assay_amber_accept(p, "COPY")) {
        command.buffer = assay_amber_reference(p, "buffer");
        assay_amber_require(p, "TO");
        parse_other_buffer(p, &command, AMBER_COPY);
    } else if (assay_amber_accept(p, "EXPECT")) {
        parse_expectation(p, &command);
    } else {
        assay_amber_fail(p, "unknown command '%.40s'", assay_amber_word(p, "a command"));
    }
    assay_amber_end_line(p);
    assay_push(p->arena, &p->script->commands, command);
}

static void parse_repeat(amber_parser *p) {
    amber_command repeat = {AMBER_REPEAT, p->line, .times = assay_amber_count(p, "a count")};
    if (!repeat.times || repeat.times > MAX_REPEATS)
        assay_amber_fail(p, "REPEAT takes a count from 1 to %d", MAX_REPEATS);
    uint32_t index = p->script->commands.count;
    assay_push(p->arena, &p->script->commands, repeat);
    while (assay_amber_in_block(p, "REPEAT")) parse_command(p);
    p->script->commands.items[index].length = p->script->commands.count - index - 1;
}

/* The interpreter has every feature, and a device gets all that it has. */
static bool skip_requirement(amber_parser *p) {
    static const char *const keywords[] = {"DEVICE_FEATURE", "DEVICE_EXTENSION", "DEVICE_PROPERTY",
                                           "INSTANCE_EXTENSION", "SET"};
    for (size_t i = 0; i < ASSAY_COUNT(keywords); i++) {
        if (!assay_amber_accept(p, keywords[i])) continue;
        do assay_amber_word(p, "a name");
        while (!assay_amber_line_ends(p));
        return true;
    }
    return false;
}

static void parse_script(void *parser) {
    amber_parser *p = parser;
    while (assay_amber_more(p)) {
        if (assay_amber_accept(p, "SHADER")) {
            parse_shader(p);
        } else if (assay_amber_accept(p, "BUFFER")) {
            assay_amber_parse_buffer(p);
        } else if (assay_amber_accept(p, "IMAGE")) {
            assay_amber_parse_image(p);
        } else if (assay_amber_accept(p, "PIPELINE")) {
            assay_amber_parse_pipeline(p, false);
        } else if (assay_amber_accept(p, "DERIVE_PIPELINE")) {
            assay_amber_parse_pipeline(p, true);
        } else if (assay_amber_accept(p, "VIRTUAL_FILE")) {
            const char *name = assay_amber_word(p, "a name");
            assay_amber_declare(p, "virtual file", name, (void *)assay_amber_raw_block(p));
        } else if (assay_amber_accept(p, "REPEAT")) {
            parse_repeat(p);
        } else if (assay_amber_accept(p, "SAMPLER")) {
            assay_amber_parse_sampler(p);
        } else if (assay_amber_accept(p, "STRUCT")) {
            assay_amber_unsupported(p, "STRUCT");
        } else if (assay_amber_accept(p, "ACCELERATION_STRUCTURE")) {
            assay_amber_unsupported(p, "an acceleration structure");
        } else if (!skip_requirement(p)) {
            parse_command(p);
        }
        assay_amber_end_line(p);
    }
}

bool assay_is_amber(const char *text, size_t size) {
    static const char start[] = "#!amber";
    size_t skipped = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    return size >= skipped + strlen(start) && !memcmp(text + skipped, start, strlen(start));
}

assay_amber *assay_amber_parse(assay_arena *arena, const char *text, size_t size,
                               const assay_amber_options *options) {
    amber_parser p = {arena, ASSAY_NEW(arena, assay_amber), *options, .line = 1};
    if (!p.options.max_bytes) p.options.max_bytes = (size_t)256 << 20;
    assay_text script = assay_text_with_lf(arena, text, size);
    if (!assay_is_amber(script.items, script.count))
        assay_amber_fail(&p, "an AmberScript starts with #!amber");
    p.at = script.items;

    assay_status status = assay_try(arena->context, parse_script, &p);
    if (p.script->unsupported)
        p.script->commands.count = 0;
    else if (status != ASSAY_OK)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
    return p.script;
}
