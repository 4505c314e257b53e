/* Gives a vertex, fragment or mesh shader the same inputs in the interpreter and in a draw. */
#include "draw.h"

#include "floats/float_math.h"
#include <assay/unstable/analysis.h>
#include <assay/unstable/edit.h>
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

static bool is_decorated(const assay_module *m, assay_id id, uint32_t decoration) {
    return assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration);
}

static bool describe_varying(const assay_module *m, const assay_inst *variable, driver_varying *v) {
    assay_id type = assay_pointee(m, assay_type(variable));
    if (assay_opcode_of(m, type) == SpvOpTypeArray) {
        v->length = (uint32_t)ASSAY_MIN(assay_element_count(m, type), DRAW_LOCATIONS);
        type = assay_element_type(m, type, 0);
    }
    const assay_inst *scalar = assay_def(m, assay_scalar_type(m, type));
    if ((scalar->opcode != SpvOpTypeInt && scalar->opcode != SpvOpTypeFloat) ||
        assay_word(scalar, 0) != 32)
        return false;
    v->scalar_class = scalar->opcode == SpvOpTypeFloat ? ASSAY_SCALAR_FLOAT
                      : assay_word(scalar, 1)          ? ASSAY_SCALAR_SINT
                                                       : ASSAY_SCALAR_UINT;
    v->lanes = assay_lane_count(m, type);
    v->is_flat = is_decorated(m, variable->id, SpvDecorationFlat);
    v->location = driver_decoration(m, variable->id, SpvDecorationLocation);
    return v->location < DRAW_POSITION && v->location + v->length <= DRAW_POSITION &&
           !is_decorated(m, variable->id, SpvDecorationComponent) &&
           !is_decorated(m, variable->id, SpvDecorationIndex);
}

/* Built-ins other than Position are left out. */
static bool list_varyings(assay_arena *arena, const assay_module *m, uint32_t storage,
                          driver_varyings *all) {
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        if (global->opcode != SpvOpVariable || assay_word(global, 0) != storage) continue;
        driver_varying v = {DRAW_POSITION, 0, 4, ASSAY_SCALAR_FLOAT};
        bool has_location = is_decorated(m, global->id, SpvDecorationLocation);
        if (has_location && !describe_varying(m, global, &v)) return false;
        if (has_location ||
            (is_decorated(m, global->id, SpvDecorationBuiltIn) &&
             driver_decoration(m, global->id, SpvDecorationBuiltIn) == SpvBuiltInPosition))
            assay_push(arena, all, v);
    }
    return true;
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

static void keep(assay_arena *arena, driver_trial *trial, const driver_varying *v,
                 uint32_t location) {
    bool is_fragment = trial->draw.model == SpvExecutionModelFragment;
    assay_store *store =
        driver_new_store(arena, assay_format(arena, "output%u", location),
                         is_fragment ? v->scalar_class : ASSAY_SCALAR_UINT, 4, 2, 2);
    assay_place first = {assay_space(ASSAY_PLACE_OUTPUT, 0), 4ull * location};
    if (location == DRAW_POSITION)
        first = (assay_place){assay_space(ASSAY_PLACE_BUILTIN_OUTPUT, SpvBuiltInPosition)};
    trial->draw.outputs[location] = store;
    assay_push(arena, &trial->results, (driver_result){store, first});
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
        describe_varying(m, global, &v);
        if (!count || count > MAX_PAYLOAD_WORDS || v.lanes != 1 ||
            v.scalar_class != ASSAY_SCALAR_UINT)
            return "its task payload is not an array of words";
        uint32_t *words = ASSAY_NEW_ARRAY(arena, uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            words[i] = assay_inputs_read(trial->inputs,
                                         (assay_place){assay_space(ASSAY_PLACE_TASK_PAYLOAD, 0), i},
                                         ASSAY_WORD_UINT);
        trial->draw.companion_model = SpvExecutionModelTaskEXT;
        trial->draw.companion = driver_task_feeder(arena, words, (uint32_t)count);
    }
    return NULL;
}

/* The first that the module leaves free. */
static uint32_t free_set(assay_arena *arena, const assay_module *m) {
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    uint32_t set = 0;
    assay_foreach (const driver_descriptor, d, &descriptors.used) set = ASSAY_MAX(set, d->set + 1);
    return set;
}

const char *driver_prepare_draw(assay_arena *arena, const assay_module *m, driver_trial *trial) {
    driver_draw *draw = &trial->draw;
    if (draw->model == SpvExecutionModelGLCompute) return NULL;
    if (draw->model == SpvExecutionModelMeshEXT) return prepare_payload(arena, m, trial);
    if (draw->model != SpvExecutionModelVertex && draw->model != SpvExecutionModelFragment)
        return "only compute, vertex, fragment and mesh shaders run on a device";
    driver_varyings inputs = {0}, outputs = {0};
    if (!list_varyings(arena, m, SpvStorageClassInput, &inputs) ||
        !list_varyings(arena, m, SpvStorageClassOutput, &outputs))
        return "an input or output is not of 32-bit vectors in whole locations below 15";
    assay_inputs_set(trial->inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS),
                     ASSAY_WORD_UINT, DRAW_INVOCATIONS);
    assay_foreach (const driver_varying, v, &inputs)
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++)
            feed(arena, trial, v, v->location + i);
    assay_foreach (const driver_varying, v, &outputs)
        for (uint32_t i = 0; i < ASSAY_MAX(v->length, 1); i++)
            keep(arena, trial, v, v->location + i);
    if (draw->model == SpvExecutionModelFragment) {
        cover_quad(arena, trial);
        draw->companion_model = SpvExecutionModelVertex;
        draw->companion = driver_vertex_feeder(arena, &inputs);
        return NULL;
    }
    draw->companion_model = SpvExecutionModelGeometry;
    draw->kept_set = free_set(arena, m);
    draw->companion = driver_geometry_keeper(arena, &outputs, draw->kept_set);
    return NULL;
}
