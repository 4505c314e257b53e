/* The shaders that stand beside the subject in a draw, written as assembly. */
#include "draw.h"

#include <assay/unstable/text.h>

enum { VERSION_OF_MESHES = 0x10400 };
static const char mesh_shading[] =
    "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"";

typedef struct companion {
    assay_arena *arena;
    assay_text interface, annotations, globals, code;
    const char *buffer_class; /* of a keeper */
    bool lists_buffers;
} companion;

#define WRITE(c, section, ...) assay_text_printf((c)->arena, &(c)->section, __VA_ARGS__)

static const char *scalar_of(const driver_varying *v) {
    return v->scalar_class == ASSAY_SCALAR_FLOAT  ? "float"
           : v->scalar_class == ASSAY_SCALAR_SINT ? "int"
                                                  : "uint";
}

/* "float1" to "uint4". */
static const char *item_of(const companion *c, const driver_varying *v) {
    return assay_format(c->arena, "%s%u", scalar_of(v), v->lanes);
}

static companion begin(assay_arena *arena) {
    companion c = {arena};
    WRITE(&c, interface, "%s", "");
    WRITE(&c, annotations, "%s", "");
    WRITE(&c, code, "%s", "");
    WRITE(&c, globals,
          "%%void = OpTypeVoid\n%%signature = OpTypeFunction %%void\n%%float1 = OpTypeFloat 32\n"
          "%%int1 = OpTypeInt 32 1\n%%uint1 = OpTypeInt 32 0\n");
    for (uint32_t lanes = 2; lanes <= 4; lanes++)
        WRITE(&c, globals,
              "%%float%u = OpTypeVector %%float1 %u\n%%int%u = OpTypeVector %%int1 %u\n%%uint%u = "
              "OpTypeVector %%uint1 %u\n",
              lanes, lanes, lanes, lanes, lanes, lanes);
    for (uint32_t i = 0; i <= DRAW_LOCATIONS; i++)
        WRITE(&c, globals, "%%n%u = OpConstant %%uint1 %u\n", i, i);
    return c;
}

static const assay_binary *finish(const companion *c, uint32_t version, const char *needs,
                                  const char *model, const char *modes, const char *ending) {
    const char *text = assay_format(
        c->arena,
        "%s\nOpMemoryModel Logical GLSL450\nOpEntryPoint %s %%main \"main\"%s\n%s\n%s%s"
        "%%main = OpFunction %%void None %%signature\n%%entry = OpLabel\n%s%s\nOpFunctionEnd\n",
        needs, model, c->interface.items, modes, c->annotations.items, c->globals.items,
        c->code.items, ending);
    return assay_assemble(c->arena, text, strlen(text), &(assay_assemble_options){version});
}

static void declare(companion *c, const char *name, const char *storage, const char *type,
                    const char *decoration) {
    WRITE(c, globals, "%%%s_pointer = OpTypePointer %s %%%s\n%%%s = OpVariable %%%s_pointer %s\n",
          name, storage, type, name, name, storage);
    WRITE(c, interface, " %%%s", name);
    if (decoration) WRITE(c, annotations, "OpDecorate %%%s %s\n", name, decoration);
}

static const char *place_of(const companion *c, const driver_varying *v) {
    return v->location == DRAW_POSITION ? "BuiltIn Position"
                                        : assay_format(c->arena, "Location %u", v->location);
}

static const char *declare_type(companion *c, const driver_varying *v) {
    if (!v->length) return item_of(c, v);
    WRITE(c, globals, "%%array%u = OpTypeArray %%%s %%n%u\n", v->location, item_of(c, v),
          v->length);
    return assay_format(c->arena, "array%u", v->location);
}

static void pass_on(companion *c, const driver_varying *v) {
    const char *type = declare_type(c, v);
    declare(c, assay_format(c->arena, "in%u", v->location), "Input", type,
            assay_format(c->arena, "Location %u", v->location));
    declare(c, assay_format(c->arena, "out%u", v->location), "Output", type, place_of(c, v));
    WRITE(c, code, "%%value%u = OpLoad %%%s %%in%u\nOpStore %%out%u %%value%u\n", v->location, type,
          v->location, v->location, v->location);
}

const assay_binary *driver_vertex_feeder(assay_arena *arena, const driver_varyings *inputs) {
    companion c = begin(arena);
    assay_foreach (const driver_varying, v, inputs) pass_on(&c, v);
    pass_on(&c, &(driver_varying){DRAW_POSITION, 0, 4, ASSAY_SCALAR_FLOAT});
    return finish(&c, 0x10000, "OpCapability Shader", "Vertex", "", "OpReturn");
}

/* SPIR-V 1.4 has no BufferBlock, and lists buffers in the interface. */
static companion begin_keeper(assay_arena *arena, uint32_t version) {
    companion c = begin(arena);
    c.lists_buffers = version >= VERSION_OF_MESHES;
    c.buffer_class = c.lists_buffers ? "StorageBuffer" : "Uniform";
    WRITE(&c, annotations,
          "OpDecorate %%rows ArrayStride 16\nOpDecorate %%buffer %s\n"
          "OpMemberDecorate %%buffer 0 Offset 0\n",
          c.lists_buffers ? "Block" : "BufferBlock");
    WRITE(&c, globals,
          "%%rows = OpTypeRuntimeArray %%uint4\n%%buffer = OpTypeStruct %%rows\n"
          "%%buffer_pointer = OpTypePointer %s %%buffer\n"
          "%%word_pointer = OpTypePointer %s %%uint1\n",
          c.buffer_class, c.buffer_class);
    return c;
}

/* From %valueN, to the row %point. */
static void keep_location(companion *c, const driver_varying *v, uint32_t element, uint32_t set) {
    uint32_t at = v->location + element;
    WRITE(c, annotations, "OpDecorate %%kept%u DescriptorSet %u\nOpDecorate %%kept%u Binding %u\n",
          at, set, at, at);
    WRITE(c, globals, "%%kept%u = OpVariable %%buffer_pointer %s\n", at, c->buffer_class);
    if (c->lists_buffers) WRITE(c, interface, " %%kept%u", at);
    const char *path = v->length ? assay_format(c->arena, "0 %u", element) : "0";
    for (uint32_t lane = 0; lane < v->lanes; lane++) {
        const char *word = assay_format(c->arena, "%%word%u_%u", at, lane);
        WRITE(c, code, "%s = OpCompositeExtract %%%s1 %%value%u %s %s\n", word, scalar_of(v),
              v->location, path, v->lanes > 1 ? assay_format(c->arena, "%u", lane) : "");
        WRITE(c, code,
              "%s_bits = OpBitcast %%uint1 %s\n%s_place = OpAccessChain %%word_pointer %%kept%u "
              "%%n0 %%point %%n%u\nOpStore %s_place %s_bits\n",
              word, word, word, at, lane, word, word);
    }
}

/* The type of the output for the one vertex of a point. */
static const char *declare_arrayed(companion *c, const driver_varying *v, const char *type) {
    WRITE(c, globals, "%%vertices%u = OpTypeArray %%%s %%n1\n", v->location, type);
    return assay_format(c->arena, "vertices%u", v->location);
}

const assay_binary *driver_geometry_keeper(assay_arena *arena, const driver_varyings *outputs,
                                           uint32_t set) {
    companion c = begin_keeper(arena, 0x10000);
    declare(&c, "primitive", "Input", "uint1", "BuiltIn PrimitiveId");
    WRITE(&c, code, "%%point = OpLoad %%uint1 %%primitive\n");
    assay_foreach (const driver_varying, v, outputs) {
        const char *arrayed = declare_arrayed(&c, v, declare_type(&c, v));
        declare(&c, assay_format(arena, "in%u", v->location), "Input", arrayed, place_of(&c, v));
        WRITE(&c, code, "%%value%u = OpLoad %%%s %%in%u\n", v->location, arrayed, v->location);
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++) keep_location(&c, v, i, set);
    }
    return finish(
        &c, 0x10000, "OpCapability Geometry", "Geometry",
        "OpExecutionMode %main InputPoints\nOpExecutionMode %main Invocations 1\n"
        "OpExecutionMode %main OutputTriangleStrip\nOpExecutionMode %main OutputVertices 3",
        "OpReturn");
}

static void load_flat(companion *c, const driver_varying *v, const char *type, const char *result) {
    const char *name = assay_format(c->arena, "in%u", v->location);
    declare(c, name, "Input", type, assay_format(c->arena, "Location %u", v->location));
    WRITE(c, annotations, "OpDecorate %%%s Flat\n", name);
    if (v->is_per_primitive) WRITE(c, annotations, "OpDecorate %%%s PerPrimitiveEXT\n", name);
    WRITE(c, code, "%%%s = OpLoad %%%s %%%s\n", result, type, name);
}

const assay_binary *driver_fragment_keeper(assay_arena *arena, const driver_varyings *outputs,
                                           uint32_t set) {
    companion c = begin_keeper(arena, VERSION_OF_MESHES);
    load_flat(&c, &(driver_varying){DRAW_POSITION, .is_per_primitive = true}, "uint1", "point");
    assay_foreach (const driver_varying, v, outputs) {
        const char *type = declare_type(&c, v), *flat = assay_format(arena, "flat%u", v->location);
        load_flat(&c, v, type, flat);
        WRITE(&c, code, "%%value%u = OpCompositeConstruct %%%s %%%s\n", v->location,
              declare_arrayed(&c, v, type), flat);
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++) keep_location(&c, v, i, set);
    }
    return finish(&c, VERSION_OF_MESHES, mesh_shading, "Fragment",
                  "OpExecutionMode %main OriginUpperLeft", "OpReturn");
}

const assay_binary *driver_task_feeder(assay_arena *arena, const uint32_t *payload,
                                       uint32_t count) {
    companion c = begin(arena);
    WRITE(&c, globals, "%%count = OpConstant %%uint1 %u\n%%words = OpTypeArray %%uint1 %%count\n",
          count);
    declare(&c, "payload", "TaskPayloadWorkgroupEXT", "words", NULL);
    WRITE(&c, code, "%%all = OpCompositeConstruct %%words");
    for (uint32_t i = 0; i < count; i++) {
        WRITE(&c, globals, "%%word%u = OpConstant %%uint1 %u\n", i, payload[i]);
        WRITE(&c, code, " %%word%u", i);
    }
    WRITE(&c, code, "\nOpStore %%payload %%all\n");
    return finish(&c, VERSION_OF_MESHES, mesh_shading, "TaskEXT",
                  "OpExecutionMode %main LocalSize 1 1 1",
                  "OpEmitMeshTasksEXT %n1 %n1 %n1 %payload");
}

const assay_binary *driver_word_copier(assay_arena *arena, uint32_t word) {
    companion c = begin(arena);
    WRITE(&c, annotations,
          "OpDecorate %%words ArrayStride 4\nOpDecorate %%buffer BufferBlock\n"
          "OpMemberDecorate %%buffer 0 Offset 0\n");
    WRITE(&c, globals,
          "%%words = OpTypeRuntimeArray %%uint1\n%%buffer = OpTypeStruct %%words\n"
          "%%buffer_pointer = OpTypePointer Uniform %%buffer\n"
          "%%word_pointer = OpTypePointer Uniform %%uint1\n");
    for (uint32_t i = 0; i < 2; i++) {
        WRITE(&c, annotations,
              "OpDecorate %%buffer%u DescriptorSet 0\nOpDecorate %%buffer%u Binding %u\n", i, i, i);
        WRITE(&c, globals, "%%buffer%u = OpVariable %%buffer_pointer Uniform\n", i);
    }
    WRITE(&c, code,
          "%%from = OpAccessChain %%word_pointer %%buffer0 %%n0 %%n%u\n"
          "%%to = OpAccessChain %%word_pointer %%buffer1 %%n0 %%n0\n"
          "%%word = OpLoad %%uint1 %%from\nOpStore %%to %%word\n",
          word);
    return finish(&c, 0x10000, "OpCapability Shader", "GLCompute",
                  "OpExecutionMode %main LocalSize 1 1 1", "OpReturn");
}

const assay_binary *driver_idle_fragment_shader(assay_arena *arena) {
    companion c = begin(arena);
    return finish(&c, 0x10000, "OpCapability Shader", "Fragment",
                  "OpExecutionMode %main OriginUpperLeft", "OpReturn");
}
