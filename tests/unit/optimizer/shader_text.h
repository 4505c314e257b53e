/* Wraps a few lines of assembly in a fragment shader that declares what tests usually need. */
#ifndef ASSAY_TEST_SHADER_TEXT_H
#define ASSAY_TEST_SHADER_TEXT_H

#include "test.h"
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>

typedef struct shader_text {
    const char *body; /* of the entry block; OpReturn follows */
    const char *globals, *annotations, *capabilities, *functions, *version;
} shader_text;

static inline const char *or_empty(const char *text) { return text ? text : ""; }

static inline assay_binary *assemble_shader(assay_arena *arena, shader_text parts) {
    const char *text = assay_format(
        arena,
        "; Version: %s\nOpCapability Shader\n%s\n"
        "%%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Fragment %%main \"main\" %%in %%out\nOpExecutionMode %%main OriginUpperLeft\n"
        "OpDecorate %%in Location 0\nOpDecorate %%out Location 0\n%s\n"
        "%%void = OpTypeVoid\n%%action = OpTypeFunction %%void\n%%bool = OpTypeBool\n"
        "%%int = OpTypeInt 32 1\n%%uint = OpTypeInt 32 0\n%%float = OpTypeFloat 32\n"
        "%%vec2 = OpTypeVector %%float 2\n%%vec4 = OpTypeVector %%float 4\n"
        "%%true = OpConstantTrue %%bool\n%%i0 = OpConstant %%int 0\n%%i1 = OpConstant %%int 1\n"
        "%%i2 = OpConstant %%int 2\n%%i3 = OpConstant %%int 3\n%%i4 = OpConstant %%int 4\n"
        "%%f1 = OpConstant %%float 1\n%%local_float = OpTypePointer Function %%float\n"
        "%%local_vec4 = OpTypePointer Function %%vec4\n%%in_vec4 = OpTypePointer Input %%vec4\n"
        "%%out_vec4 = OpTypePointer Output %%vec4\n%%in = OpVariable %%in_vec4 Input\n"
        "%%out = OpVariable %%out_vec4 Output\n%s\n"
        "%%main = OpFunction %%void None %%action\n%%entry = OpLabel\n%s\nOpReturn\n"
        "OpFunctionEnd\n%s\n",
        parts.version ? parts.version : "1.3", or_empty(parts.capabilities),
        or_empty(parts.annotations), or_empty(parts.globals), or_empty(parts.body),
        or_empty(parts.functions));
    return assay_binary_load(arena, text, strlen(text), NULL);
}

static inline assay_module *load_shader(assay_arena *arena, shader_text parts) {
    return assay_module_load_verified(arena, assemble_shader(arena, parts), 0);
}

static inline assay_id id_named(const assay_binary *binary, const char *name) {
    for (assay_id id = 1; id < binary->id_limit; id++)
        if (binary->id_names[id] && strcmp(binary->id_names[id], name) == 0) return id;
    fail_msg("no %%%s", name);
    return ASSAY_NO_ID;
}

static inline assay_inst *inst_named(const assay_module *m, const char *name) {
    return assay_def(m, id_named(m->source, name));
}

#endif
