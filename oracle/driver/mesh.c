/* A mesh shader's outputs go straight to the rasterizer, where what it computed would mostly be
 * clipped. So its built-in outputs get locations like the others, and the probe adds its own: one
 * point for each primitive, all on one pixel. */
#include "draw.h"

#include <assay/unstable/decorations.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

enum { MOST_POINTS = 256 }; /* every device has so many vertices and primitives */
enum { OWN_OUTPUTS = 4, LOCATION_BYTES = 16, FLOAT_ONE = 0x3F800000 };
static const uint32_t FIRST_PIXEL = 0xBF400000; /* -0.75 */

typedef struct prober {
    assay_arena *arena;
    assay_module *m;
    assay_inst *entry, *start; /* the probe's code goes before `start` */
    driver_probe probe;
    uint32_t vertices, next_location;
} prober;

static assay_inst *find_decoration(const prober *p, assay_id id, int32_t member, uint32_t kind) {
    const assay_use *found = assay_find_decoration(p->m, id, member, kind);
    return found ? found->user : NULL;
}

static bool lists_vertices(uint32_t built_in) {
    return built_in == SpvBuiltInPrimitivePointIndicesEXT ||
           built_in == SpvBuiltInPrimitiveLineIndicesEXT ||
           built_in == SpvBuiltInPrimitiveTriangleIndicesEXT;
}

static bool take_built_in(prober *p, assay_inst *decoration, assay_id type, bool is_per_primitive) {
    if (!decoration) return false;
    driver_varying v = {p->next_location, .is_per_primitive = is_per_primitive, .is_built_in = true,
                        .built_in = assay_word(decoration, decoration->count - 1)};
    v.is_per_primitive |= lists_vertices(v.built_in);
    if (!driver_describe_type(p->m, type, &v)) return false;
    p->next_location += ASSAY_MAX(v.length, 1);
    assay_push(p->arena, &p->probe.outputs, v);
    assay_kill(p->m, decoration);
    return p->next_location <= DRAW_POSITION;
}

static bool is_per_primitive(const prober *p, assay_id id, int32_t member) {
    return find_decoration(p, id, member, SpvDecorationPerPrimitiveEXT);
}

/* Of one vertex or primitive. */
static assay_id item_type(const prober *p, const assay_inst *output) {
    assay_id array = assay_pointee(p->m, assay_type(output));
    return assay_opcode_of(p->m, array) == SpvOpTypeArray ? assay_element_type(p->m, array, 0) : 0;
}

static bool give_location(prober *p, const assay_inst *output) {
    const assay_inst *item = assay_def(p->m, item_type(p, output));
    bool is_marked = is_per_primitive(p, output->id, ASSAY_NO_MEMBER);
    assay_decorate(p->m, output->id, SpvDecorationLocation, &p->next_location, 1);
    if (item->opcode == SpvOpTypeStruct) {
        for (int32_t i = 0; i < item->count; i++)
            if (!take_built_in(p, find_decoration(p, item->id, i, SpvDecorationBuiltIn),
                               assay_word(item, i), is_marked || is_per_primitive(p, item->id, i)))
                return false;
        return true;
    }
    assay_inst *built_in = find_decoration(p, output->id, ASSAY_NO_MEMBER, SpvDecorationBuiltIn);
    if (!take_built_in(p, built_in, item->id, is_marked)) return false;
    if (!is_marked && assay_last(&p->probe.outputs).is_per_primitive)
        assay_decorate(p->m, output->id, SpvDecorationPerPrimitiveEXT, NULL, 0);
    return true;
}

static bool list_outputs(prober *p) {
    assay_insts built_ins = {0};
    assay_foreach_global (output, p->m, ASSAY_GLOBALS) {
        if (output->opcode != SpvOpVariable || assay_word(output, 0) != SpvStorageClassOutput)
            continue;
        if (!item_type(p, output)) return false;
        if (!find_decoration(p, output->id, ASSAY_NO_MEMBER, SpvDecorationLocation)) {
            assay_push(p->arena, &built_ins, output);
            continue;
        }
        driver_varying v = {.is_per_primitive = is_per_primitive(p, output->id, ASSAY_NO_MEMBER)};
        if (!driver_describe_varying(p->m, output->id, item_type(p, output), &v)) return false;
        p->next_location = ASSAY_MAX(p->next_location, v.location + ASSAY_MAX(v.length, 1));
        assay_push(p->arena, &p->probe.outputs, v);
    }
    assay_foreach (assay_inst *, output, &built_ins)
        if (!give_location(p, *output)) return false;
    return true;
}

static bool draw_points(prober *p) {
    assay_foreach_global (mode, p->m, ASSAY_MODES) {
        uint32_t kind = assay_word(mode, 1);
        if (kind == SpvExecutionModeOutputVertices) p->vertices = assay_word(mode, 2);
        if (kind == SpvExecutionModeOutputPrimitivesEXT) p->probe.points = assay_word(mode, 2);
        if (kind == SpvExecutionModeOutputLinesEXT || kind == SpvExecutionModeOutputTrianglesEXT)
            assay_set_operand(p->m, mode, 1, SpvExecutionModeOutputPoints);
    }
    return p->vertices - 1 < MOST_POINTS && p->probe.points - 1 < MOST_POINTS;
}

static void replace_counts(prober *p) {
    assay_module *m = p->m;
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block)
                if (inst->opcode == SpvOpSetMeshOutputsEXT) assay_kill(m, inst);
    p->start = assay_first_ordinary(assay_def(m, assay_word(p->entry, 1))->block->func->entry);
    assay_emit(m, p->start, SpvOpSetMeshOutputsEXT, ASSAY_NO_ID,
               ASSAY_WORDS(assay_const_uint(m, p->vertices), assay_const_uint(m, p->probe.points)));
}

/* Every invocation stores the same constants to all of it. */
static assay_id add_output(prober *p, const assay_id *items, uint32_t count, uint32_t decoration,
                           uint32_t value) {
    assay_module *m = p->m;
    assay_id array =
        assay_intern(m, SpvOpTypeArray, ASSAY_NO_ID,
                     ASSAY_WORDS(assay_type_of(m, *items), assay_const_uint(m, count)));
    assay_id pointer = assay_pointer_type(m, SpvStorageClassOutput, array);
    assay_id output = assay_emit_global(m, ASSAY_GLOBALS, SpvOpVariable, pointer,
                                        ASSAY_WORDS(SpvStorageClassOutput))
                          ->id;
    assay_decorate(m, output, decoration, &value, 1);
    assay_add_operand(m, p->entry, ASSAY_KIND_IdRef, output);
    assay_emit(m, p->start, SpvOpStore, ASSAY_NO_ID,
               ASSAY_WORDS(output, assay_intern(m, SpvOpConstantComposite, array, items, count)));
    return output;
}

static void add_points(prober *p) {
    assay_module *m = p->m;
    assay_id real = assay_float_type(m, 32), one = assay_const(m, real, FLOAT_ONE),
             corner = assay_const(m, real, FIRST_PIXEL);
    assay_id position = assay_intern(m, SpvOpConstantComposite, assay_vector_type(m, real, 4),
                                     ASSAY_WORDS(corner, corner, assay_const(m, real, 0), one));
    assay_id positions[MOST_POINTS] = {0}, sizes[MOST_POINTS] = {0}, indices[MOST_POINTS] = {0},
             numbers[MOST_POINTS] = {0};
    for (uint32_t i = 0; i < ASSAY_MAX(p->vertices, p->probe.points); i++) {
        positions[i] = position;
        sizes[i] = one;
        indices[i] = assay_const_uint(m, i % p->vertices);
        numbers[i] = assay_const_uint(m, i);
    }
    add_output(p, positions, p->vertices, SpvDecorationBuiltIn, SpvBuiltInPosition);
    add_output(p, sizes, p->vertices, SpvDecorationBuiltIn, SpvBuiltInPointSize);
    add_output(p, indices, p->probe.points, SpvDecorationBuiltIn,
               SpvBuiltInPrimitivePointIndicesEXT);
    assay_id number = add_output(p, numbers, p->probe.points, SpvDecorationLocation, DRAW_POSITION);
    assay_decorate(m, number, SpvDecorationPerPrimitiveEXT, NULL, 0);
}

driver_probe driver_probe_mesh(assay_arena *arena, const assay_binary *subject) {
    prober p = {arena, assay_module_load(arena, subject)};
    p.entry = p.m->sections[ASSAY_ENTRY_POINTS].first;
    if (!draw_points(&p) || !list_outputs(&p)) return p.probe;
    replace_counts(&p);
    add_points(&p);
    p.probe.output_bytes =
        (p.next_location + OWN_OUTPUTS) * LOCATION_BYTES * ASSAY_MAX(p.vertices, p.probe.points);
    assay_words words = assay_module_write(arena, p.m, 0);
    p.probe.module = assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
    return p.probe;
}
