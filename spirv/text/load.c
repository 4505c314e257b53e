/* Tells what a file holds, and reads it accordingly. */
#include "lexer.h"
#include <assay/internal/lines.h>
#include <assay/unstable/text.h>

static const struct {
    char sign[20], advice[100];
} lookalikes[] = {
#define HEX_DUMP "a hex dump of SPIR-V; give the binary file itself (xxd -r turns a dump back)"
#define GLSL "GLSL; compile it first: glslangValidator -V FILE -o FILE.spv"
#define HLSL "HLSL; compile it first: dxc -spirv -T PROFILE FILE -Fo FILE.spv"
#define WGSL "WGSL; compile it to SPIR-V first, with naga or tint"
    {"#!amber", "AmberScript; use `assay run`"},
    {"git-lfs", "a Git LFS pointer; run `git lfs pull`"},
    {"DXBC", "DXBC or DXIL; compile the shader with dxc -spirv"},
    {"7230203", HEX_DUMP},
    {"119734787", HEX_DUMP},
    {"03022307", HEX_DUMP},
    {"0302 2307", HEX_DUMP},
    {"0203 0723", HEX_DUMP},
    {"03 02 23 07", HEX_DUMP},
    {"0x02, 0x23, 0x07", HEX_DUMP},
    {"0x02,0x23,0x07", HEX_DUMP},
    {"#version", GLSL},
    {"@vertex", WGSL},
    {"@fragment", WGSL},
    {"@compute", WGSL},
    {"SV_", HLSL},
    {"cbuffer", HLSL},
    {"numthreads", HLSL},
    {"float4", HLSL},
    {"gl_", GLSL},
    {"void main", GLSL},
};

static bool contains(const char *text, size_t size, const char *sign) {
    size_t length = strlen(sign);
    for (size_t i = 0; i + length <= size; i++)
        if (memcmp(text + i, sign, length) == 0) return true;
    return false;
}

static void refuse_other_formats(assay_context *context, const char *text, size_t size) {
    assay_lexer lexer = {context, text, text + size, 1};
    assay_token first = assay_lex(&lexer);
    if (!first.length)
        assay_fail(context, ASSAY_BAD_INPUT, "line 1: the file %s",
                   size ? "holds no instruction" : "is empty");
    size = ASSAY_MIN(size, 16384);
    bool is_text = !memchr(text, '\0', size);
    if (is_text && (first.text[0] == '%' || first.text[0] == '!' ||
                    (first.length > 2 && memcmp(first.text, "Op", 2) == 0)))
        return;
    const char *place = is_text ? "line 1" : "word 0";
    for (size_t i = 0; i < ASSAY_COUNT(lookalikes); i++)
        if (contains(text, is_text ? size : ASSAY_MIN(size, 4), lookalikes[i].sign))
            assay_fail(context, ASSAY_BAD_INPUT, "%s: not SPIR-V: this looks like %s", place,
                       lookalikes[i].advice);
    if (!is_text)
        assay_fail(context, ASSAY_BAD_INPUT,
                   "word 0: not SPIR-V: neither text nor a binary with the magic number");
}

assay_binary *assay_binary_load(assay_arena *arena, const void *bytes, size_t size,
                                const assay_assemble_options *options) {
    assay_binary *binary;
    if (assay_has_magic(bytes, size)) {
        binary = assay_binary_read(arena, bytes, size);
    } else {
        assay_span text = {bytes, size};
        if (size <= ASSAY_MAX_MODULE_BYTES) text = assay_text_decode(arena, bytes, size);
        refuse_other_formats(arena->context, text.text, text.length);
        binary = assay_assemble(arena, text.text, text.length, options);
    }
    assay_binary_check_ids(arena, binary);
    return binary;
}

uint32_t assay_version_of_environment(const char *name) {
    static const struct {
        char name[20];
        uint8_t minor;
    } environments[] = {
        {"spv1.0", 0},    {"spv1.1", 1},
        {"spv1.2", 2},    {"spv1.3", 3},
        {"spv1.4", 4},    {"spv1.5", 5},
        {"spv1.6", 6},    {"vulkan1.0", 0},
        {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4},
        {"vulkan1.2", 5}, {"vulkan1.3", 6},
        {"vulkan1.4", 6}, {"opengl4.0", 0},
        {"opengl4.1", 0}, {"opengl4.2", 0},
        {"opengl4.3", 0}, {"opengl4.5", 0},
        {"opencl1.2", 0}, {"opencl1.2embedded", 0},
        {"opencl2.0", 0}, {"opencl2.0embedded", 0},
        {"opencl2.1", 0}, {"opencl2.1embedded", 0},
        {"opencl2.2", 2}, {"opencl2.2embedded", 2},
    };
    for (size_t i = 0; i < ASSAY_COUNT(environments); i++)
        if (strcmp(name, environments[i].name) == 0)
            return 1 << 16 | (uint32_t)environments[i].minor << 8;
    return 0;
}
