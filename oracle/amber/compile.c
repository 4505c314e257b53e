/* From a shader's source to a module. */
#include "script.h"

#include <assay/unstable/process.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>
#include <stdlib.h>

enum { COMPILER_SECONDS = 60 };

typedef struct compilation {
    assay_arena *arena;
    amber_shader *shader;
    bool compiler_missing;
} compilation;

/* Unless it must be `bare`, blank lines make the line numbers of errors those of the script. */
static assay_text padded_source(assay_arena *arena, const amber_shader *shader, bool bare) {
    assay_text text = {0};
    for (uint32_t i = 0; i < shader->line && shader->is_inline && !bare; i++)
        assay_text_append(arena, &text, "\n", 1);
    assay_text_printf(arena, &text, "%s", shader->source);
    return text;
}

static void run_glslang(void *user, const char *folder) {
    compilation *c = user;
    assay_arena *arena = c->arena;
    const char *source = assay_format(arena, "%s/shader.comp", folder);
    const char *output = assay_format(arena, "%s/shader.spv", folder);
    /* ESSL allows nothing before #version. */
    assay_text text = padded_source(arena, c->shader, strstr(c->shader->source, "0 es") != NULL);
    assay_file_write(arena, source, text.items, text.count);

    unsigned minor = c->shader->version >> 8 & 0xFF;
    const char *vulkan = minor == 6   ? "vulkan1.3"
                         : minor == 5 ? "vulkan1.2"
                         : minor      ? "vulkan1.1"
                                      : "vulkan1.0";
    const char *argv[] = {"glslangValidator",
                          "--quiet",
                          "--target-env",
                          vulkan,
                          "--target-env",
                          assay_format(arena, "spirv1.%u", minor),
                          source,
                          "-o",
                          output,
                          c->shader->language == AMBER_HLSL ? "-D" : NULL,
                          "-e",
                          "main",
                          NULL};
    c->compiler_missing = true;
    assay_process_result result = assay_process_run(arena, argv, COMPILER_SECONDS);
    c->compiler_missing = false;
    if (result.ending != ASSAY_EXITED || result.code)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "glslangValidator failed:\n%s", result.output);
    assay_text binary = assay_file_read(arena, output);
    c->shader->module = assay_binary_read(arena, binary.items, binary.count);
}

/* Each number is one byte. */
static assay_binary *read_hex(assay_arena *arena, const char *source) {
    ASSAY_VEC(uint8_t) bytes = {0};
    for (const char *at = source; *(at += strspn(at, " \t\r\n,"));) {
        char *end;
        unsigned long byte = strtoul(at, &end, 16);
        if (end == at || byte > 0xFF)
            assay_fail(arena->context, ASSAY_BAD_INPUT, "expected a byte in hexadecimal at '%.8s'",
                       at);
        assay_push(arena, &bytes, (uint8_t)byte);
        at = end;
    }
    return assay_binary_read(arena, bytes.count ? bytes.items : (const uint8_t *)"", bytes.count);
}

static void compile(void *argument) {
    compilation *c = argument;
    amber_shader *shader = c->shader;
    if (shader->language == AMBER_ASSEMBLY) {
        assay_text text = padded_source(c->arena, shader, false);
        shader->module = assay_assemble(c->arena, text.items, text.count,
                                        &(assay_assemble_options){.version = shader->version});
    } else if (shader->language == AMBER_HEX) {
        shader->module = read_hex(c->arena, shader->source);
    } else {
        assay_with_temporary_folder(c->arena, run_glslang, c);
    }
    assay_binary_check_ids(c->arena, shader->module);
    assay_module_load_verified(c->arena, shader->module, 0);
}

const char *assay_amber_compile(assay_arena *arena, amber_shader *shader) {
    /* Without TARGET_ENV, the conformance suite gives the version outside the script. The lowest
     * that works stands in for it. */
    static const uint32_t guesses[] = {0x10000, 0x10300, 0x10400, 0x10500, 0x10600};
    uint32_t given = shader->version;
    const char *error = NULL;
    assay_status status = ASSAY_BAD_INPUT;
    for (size_t i = 0; i < (given ? 1 : ASSAY_COUNT(guesses)) && status == ASSAY_BAD_INPUT; i++) {
        compilation c = {arena, shader};
        shader->version = given ? given : guesses[i];
        status = assay_try(arena->context, compile, &c);
        if (status == ASSAY_OK) return NULL;
        if (!error) error = assay_format(arena, "%s", assay_context_error(arena->context));
        if (c.compiler_missing) return assay_format(arena, "%s; it comes with glslang", error);
    }
    assay_fail(arena->context, status, "shader '%.80s' of line %u: %s", shader->name, shader->line,
               error);
}
