/* Gives a vertex, fragment or mesh shader the same inputs in the interpreter and in a draw. */
#include "draw.h"

#include "floats/float_math.h"
#include <assay/unstable/types.h>
#include <math.h>

enum { MAX_PAYLOAD_WORDS = 1024 };

assay_store *driver_new_store(assay_arena *arena, const char *name, assay_scalar_class scalar_class,
                              uint32_t lanes, uint32_t width, uint32_t height) {
    size_t size = (size_t)4 * lanes * width * height;
    assay_store store = {name,
                         {scalar_class, 32, lanes, 1, 4 * lanes},
                         ASSAY_NEW_ARRAY(arena, uint8_t, size),
                         ASSAY_NEW_ARRAY(arena, uint8_t, size),
                         size,
                         {width, height, 1},
                         1};
    return assay_copy(arena, &store, sizeof store);
}

static assay_place input_place(uint32_t invocation, uint32_t word) {
    return (assay_place){assay_space(ASSAY_PLACE_INPUT, 0),
                         assay_invocation_index(invocation, 0, word)};
}

static uint32_t bits_of(double value) {
    return (uint32_t)assay_real_to_bits(value, 32, SpvFPRoundingModeRTE);
}

static void put_word(assay_store *store, uint32_t item, uint32_t lane, uint32_t bits) {
    memcpy(store->bytes + sizeof bits * (4 * item + lane), &bits, sizeof bits);
}

/* Makes the word affine over the quad, in eighths so that interpolation is exact. The triangle's
 * corners are at the pixel coordinates (0, 0), (4, 0) and (0, 4). */
static void interpolate(assay_inputs *inputs, uint32_t word, assay_store *corners) {
    double at[DRAW_INVOCATIONS];
    for (uint32_t i = 0; i < 3; i++) {
        double value = assay_real_from_bits(
            assay_inputs_read(inputs, input_place(i, word), ASSAY_WORD_FLOAT), 32);
        at[i] = fabs(value) < 64 ? rint(8 * value) / 8 + 0.0 : 1;
    }
    double across = at[1] - at[0], down = at[2] - at[0], origin = at[0] - across / 2 - down / 2;
    at[3] = at[0] + across + down;
    for (uint32_t i = 0; i < DRAW_INVOCATIONS; i++)
        assay_inputs_set(inputs, input_place(i, word), ASSAY_WORD_FLOAT, bits_of(at[i]));
    put_word(corners, 0, word % 4, bits_of(origin));
    put_word(corners, 1, word % 4, bits_of(origin + 4 * across));
    put_word(corners, 2, word % 4, bits_of(origin + 4 * down));
}

static void feed(assay_arena *arena, driver_trial *trial, const driver_varying *v,
                 uint32_t location) {
    bool is_fragment = trial->draw.model == SpvExecutionModelFragment,
         is_float = v->scalar_class == ASSAY_SCALAR_FLOAT;
    assay_store *store = driver_new_store(arena, assay_format(arena, "attribute%u", location),
                                          v->scalar_class, 4, DRAW_INVOCATIONS, 1);
    trial->draw.attributes[location] = store;
    for (uint32_t lane = 0; lane < v->lanes; lane++) {
        uint32_t word = 4 * location + lane;
        if (is_fragment && !v->is_flat) {
            interpolate(trial->inputs, word, store);
            continue;
        }
        for (uint32_t i = 0; i < DRAW_INVOCATIONS; i++)
            put_word(store, i, lane,
                     assay_inputs_read(trial->inputs, input_place(is_fragment ? 0 : i, word),
                                       is_float ? ASSAY_WORD_FLOAT : ASSAY_WORD_UINT));
    }
}

/* The viewport is twice as wide as the quad, so that the triangle is not clipped. Clipping may cut
 * it in two through the quad, and each half would bring helper invocations. */
static void cover_quad(assay_arena *arena, driver_trial *trial) {
    static const double corners[3][4] = {{-1, -1, 0, 1}, {1, -1, 0, 1}, {-1, 1, 0, 1}};
    assay_store *store =
        driver_new_store(arena, "position", ASSAY_SCALAR_FLOAT, 4, DRAW_INVOCATIONS, 1);
    trial->draw.attributes[DRAW_POSITION] = store;
    for (uint32_t lane = 0; lane < 4; lane++) {
        for (uint32_t i = 0; i < 3; i++) put_word(store, i, lane, bits_of(corners[i][lane]));
        for (uint32_t i = 0; i < DRAW_INVOCATIONS; i++)
            assay_inputs_set(
                trial->inputs,
                (assay_place){assay_space(ASSAY_PLACE_BUILTIN_INPUT, SpvBuiltInFragCoord),
                              assay_invocation_index(i, 0, lane)},
                ASSAY_WORD_FLOAT, bits_of(lane == 3));
    }
}

/* The first that the module leaves free. */
static uint32_t free_set(assay_arena *arena, const assay_module *m) {
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    uint32_t set = 0;
    assay_foreach (const driver_descriptor, d, &descriptors.used) set = ASSAY_MAX(set, d->set + 1);
    return set;
}

static void keep_outputs(assay_arena *arena, driver_trial *trial, const driver_varyings *outputs,
                         uint32_t width, uint32_t height) {
    bool is_fragment = trial->draw.model == SpvExecutionModelFragment;
    assay_foreach (const driver_varying, v, outputs) {
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++) {
            uint32_t location = v->location + i;
            assay_store *store = driver_new_store(arena, assay_format(arena, "output%u", location),
                                                  is_fragment ? v->scalar_class : ASSAY_SCALAR_UINT,
                                                  4, width, height);
            assay_place first = {assay_space(ASSAY_PLACE_OUTPUT, 0), 4ull * location};
            if (v->is_built_in)
                first = (assay_place){assay_space(ASSAY_PLACE_BUILTIN_OUTPUT, v->built_in),
                                      (uint64_t)i * v->lanes};
            trial->draw.outputs[location] = store;
            assay_push(arena, &trial->results, (driver_result){store, first, v->lanes});
        }
    }
}

static const char *prepare_payload(assay_arena *arena, const assay_module *m, driver_trial *trial) {
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        if (global->opcode != SpvOpVariable ||
            assay_word(global, 0) != SpvStorageClassTaskPayloadWorkgroupEXT)
            continue;
        driver_varying v = {0};
        assay_id type = assay_pointee(m, assay_type(global));
        uint64_t count =
            assay_opcode_of(m, type) == SpvOpTypeArray ? assay_element_count(m, type) : 0;
        driver_describe_type(m, type, &v);
        if (!count || count > MAX_PAYLOAD_WORDS || v.lanes != 1 ||
            v.scalar_class != ASSAY_SCALAR_UINT)
            return "its task payload is not an array of words";
        uint32_t *words = ASSAY_NEW_ARRAY(arena, uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            words[i] = assay_inputs_read(trial->inputs,
                                         (assay_place){assay_space(ASSAY_PLACE_TASK_PAYLOAD, 0), i},
                                         ASSAY_WORD_UINT);
        trial->draw.feeder = (driver_stage_module){
            SpvExecutionModelTaskEXT, driver_task_feeder(arena, words, (uint32_t)count)};
    }
    return NULL;
}

static const char *prepare_mesh(assay_arena *arena, const assay_module *m, driver_trial *trial) {
    driver_probe probe = driver_probe_mesh(arena, trial->job.module);
    if (!probe.module) return "its outputs are not of 32-bit vectors that fit 15 locations";
    keep_outputs(arena, trial, &probe.outputs, probe.points, 1);
    trial->draw.probed = probe.module;
    trial->draw.probed_bytes = probe.output_bytes;
    trial->draw.keeper =
        (driver_stage_module){SpvExecutionModelFragment,
                              driver_fragment_keeper(arena, &probe.outputs, trial->draw.kept_set)};
    return prepare_payload(arena, m, trial);
}

const char *driver_prepare_draw(assay_arena *arena, const assay_module *m, driver_trial *trial) {
    driver_draw *draw = &trial->draw;
    if (draw->model == SpvExecutionModelGLCompute) return NULL;
    draw->kept_set = free_set(arena, m);
    if (draw->model == SpvExecutionModelMeshEXT) return prepare_mesh(arena, m, trial);
    if (draw->model != SpvExecutionModelVertex && draw->model != SpvExecutionModelFragment)
        return "only compute, vertex, fragment and mesh shaders run on a device";
    driver_varyings inputs = {0}, outputs = {0};
    if (!driver_list_varyings(arena, m, SpvStorageClassInput, &inputs) ||
        !driver_list_varyings(arena, m, SpvStorageClassOutput, &outputs))
        return "an input or output is not of 32-bit vectors in whole locations below 15";
    assay_inputs_set(trial->inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS),
                     ASSAY_WORD_UINT, DRAW_INVOCATIONS);
    assay_foreach (const driver_varying, v, &inputs)
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++)
            feed(arena, trial, v, v->location + i);
    keep_outputs(arena, trial, &outputs, 2, 2);
    if (draw->model == SpvExecutionModelFragment) {
        cover_quad(arena, trial);
        draw->feeder =
            (driver_stage_module){SpvExecutionModelVertex, driver_vertex_feeder(arena, &inputs)};
    } else {
        draw->keeper = (driver_stage_module){
            SpvExecutionModelGeometry, driver_geometry_keeper(arena, &outputs, draw->kept_set)};
    }
    return NULL;
}
