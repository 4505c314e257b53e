/* Names, decorations and debug information, which passes must carry along or drop cleanly. */
#include "gen.h"

#define DEBUG(g, section, ...)                                                                     \
    gen_define(g, &(g)->section,                                                                   \
               GEN_WORDS(SpvOpExtInst, (g)->void_type, (g)->debug.set, __VA_ARGS__))

static assay_id named(gen *g, assay_words *section, uint32_t opcode, const char *text) {
    uint32_t start = section->count;
    assay_id id = gen_define(g, section, GEN_WORDS(opcode, 0));
    gen_extend_string(g, section, start, text);
    return id;
}

void gen_declare_debug_info(gen *g) {
    g->glsl = named(g, &g->imports, SpvOpExtInstImport, "GLSL.std.450");
    if (!HAS(g, DEBUG_INFO)) return;
    assay_id name = g->debug.file = named(g, &g->sources, SpvOpString, "generated");
    EMIT(g, sources, SpvOpSource, SpvSourceLanguageGLSL, 460, name);
    if (gen_chance(g, 40)) return;
    if (g->minor_version < 6) gen_extension(g, "SPV_KHR_non_semantic_info");
    g->debug.set = named(g, &g->imports, SpvOpExtInstImport, "NonSemantic.Shader.DebugInfo.100");
    assay_id zero = gen_uint(g, 0);
    g->debug.source = DEBUG(g, globals, ShaderDebugInfoDebugSource, name);
    g->debug.unit = DEBUG(g, globals, ShaderDebugInfoDebugCompilationUnit, gen_uint(g, 1),
                          gen_uint(g, 4), g->debug.source, gen_uint(g, SpvSourceLanguageGLSL));
    g->debug.type = DEBUG(g, globals, ShaderDebugInfoDebugTypeBasic, name, gen_uint(g, 32),
                          gen_uint(g, 6), zero);
    g->debug.signature = DEBUG(g, globals, ShaderDebugInfoDebugTypeFunction, zero, g->void_type);
    g->debug.expression = DEBUG(g, globals, ShaderDebugInfoDebugExpression);
}

void gen_debug_function(gen *g) {
    if (!g->debug.set) return;
    assay_id one = gen_uint(g, 1);
    g->debug.function =
        DEBUG(g, globals, ShaderDebugInfoDebugFunction, g->debug.file, g->debug.signature,
              g->debug.source, one, one, g->debug.unit, g->debug.file, gen_uint(g, 0), one);
    if (g->function->id == g->entry)
        DEBUG(g, globals, ShaderDebugInfoDebugEntryPoint, g->debug.function, g->debug.unit,
              g->debug.file, g->debug.file);
    g->debug.scope = g->debug.function;
    gen_debug_scope(g);
    DEBUG(g, code, ShaderDebugInfoDebugFunctionDefinition, g->debug.function, g->function->id);
}

void gen_debug_scope(gen *g) {
    if (g->debug.set) DEBUG(g, code, ShaderDebugInfoDebugScope, g->debug.scope);
}

void gen_debug_lexical_block(gen *g) {
    if (!g->debug.set || gen_chance(g, 50)) return;
    assay_id one = gen_uint(g, 1);
    g->debug.scope = DEBUG(g, globals, ShaderDebugInfoDebugLexicalBlock, g->debug.source, one, one,
                           g->debug.scope);
}

void gen_debug_line(gen *g) {
    if (!HAS(g, DEBUG_INFO) || gen_chance(g, 60)) return;
    if (g->debug.set && gen_chance(g, 8)) {
        DEBUG(g, code, ONE_OF(g, ShaderDebugInfoDebugNoLine, ShaderDebugInfoDebugNoScope));
    } else if (g->debug.set) {
        assay_id line = gen_uint(g, 1 + g->debug.line++ % 8), zero = gen_uint(g, 0);
        DEBUG(g, code, ShaderDebugInfoDebugLine, g->debug.source, line, line, zero, zero);
    } else if (gen_chance(g, 90)) {
        EMIT(g, code, SpvOpLine, g->debug.file, ++g->debug.line, 0);
    } else {
        EMIT(g, code, SpvOpNoLine);
    }
}

/* Of a struct, only the first member is described. */
static assay_id debug_type(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    if (info->opcode == SpvOpTypePointer) return debug_type(g, info->element);
    if (!info->count) return g->debug.type;
    assay_id element = debug_type(g, gen_element_type(g, type, 0));
    assay_id count = gen_uint(g, info->count), zero = gen_uint(g, 0), one = gen_uint(g, 1);
    if (info->opcode != SpvOpTypeStruct)
        return DEBUG(g, globals,
                     info->scalar ? ShaderDebugInfoDebugTypeVector : ShaderDebugInfoDebugTypeArray,
                     element, count);
    assay_id member = DEBUG(g, globals, ShaderDebugInfoDebugTypeMember, g->debug.file, element,
                            g->debug.source, one, one, zero, zero, zero);
    return DEBUG(g, globals, ShaderDebugInfoDebugTypeComposite, g->debug.file, one, g->debug.source,
                 one, one, g->debug.unit, g->debug.file, zero, zero, member);
}

static void describe(gen *g, const gen_id *value) {
    uint32_t start = g->names.count;
    EMIT(g, names, SpvOpName, value->id);
    gen_extend_string(g, &g->names, start, assay_format(g->arena, "v%u", value->id));
    bool is_variable = value->opcode == SpvOpVariable;
    bool is_parameter = value->opcode == SpvOpFunctionParameter;
    if (!g->debug.set || is_parameter ||
        (!is_variable && (!g->at.block || value->type != g->uint_type)))
        return;
    assay_id zero = gen_uint(g, 0), one = gen_uint(g, 1), type = debug_type(g, value->type);
    if (is_variable && value->operands[0] != SpvStorageClassFunction) {
        DEBUG(g, globals, ShaderDebugInfoDebugGlobalVariable, g->debug.file, type, g->debug.source,
              one, one, g->debug.unit, g->debug.file, value->id, zero);
        return;
    }
    assay_id local = DEBUG(g, globals, ShaderDebugInfoDebugLocalVariable, g->debug.file, type,
                           g->debug.source, one, one, g->debug.scope, zero);
    DEBUG(g, code, is_variable ? ShaderDebugInfoDebugDeclare : ShaderDebugInfoDebugValue, local,
          value->id, g->debug.expression);
}

void gen_annotate(gen *g, assay_id value) {
    const gen_id *info = gen_info(g, value);
    if (HAS(g, DEBUG_INFO) && gen_chance(g, info->opcode == SpvOpVariable ? 80 : 15))
        describe(g, info);
    bool is_contractible = info->opcode == SpvOpFAdd || info->opcode == SpvOpFSub ||
                           info->opcode == SpvOpFMul || info->opcode == SpvOpDot;
    if (!HAS(g, DECORATIONS) || !is_contractible || gen_chance(g, 50)) return;
    if (gen_chance(g, 40))
        assay_push(g->arena, &g->group_members, value);
    else if (gen_info(g, info->type)->width == 32 && gen_chance(g, 25))
        EMIT(g, annotations, SpvOpDecorate, value, SpvDecorationRelaxedPrecision);
    else
        EMIT(g, annotations, SpvOpDecorate, value, SpvDecorationNoContraction);
}

void gen_annotate_access(gen *g, uint32_t start, assay_id pointer) {
    if (!HAS(g, DECORATIONS) || gen_chance(g, 80)) return;
    bool is_shared = g->scratch &&
                     gen_info(g, gen_type_of(g, pointer))->storage == g->io.buffer_class &&
                     !gen_info(g, pointer)->read_only;
    gen_extend(g, &g->code, start,
               is_shared ? SpvMemoryAccessVolatileMask : SpvMemoryAccessMaskNone);
}

void gen_finish_annotations(gen *g) {
    if (!g->group_members.count) return;
    assay_id group = gen_new_id(g);
    EMIT(g, annotations, SpvOpDecorate, group, SpvDecorationNoContraction);
    EMIT(g, annotations, SpvOpDecorationGroup, group);
    uint32_t start = g->annotations.count;
    EMIT(g, annotations, SpvOpGroupDecorate, group);
    assay_foreach (const uint32_t, member, &g->group_members)
        gen_extend(g, &g->annotations, start, *member);
}
