/* A trial as a script that Amber itself can run. */
#include "draw.h"

#include "amber/script.h"
#include "floats/float_math.h"

typedef struct script {
    assay_arena *arena;
    const driver_trial *trial;
    assay_text text;
} script;

#define WRITE(s, ...) assay_text_printf((s)->arena, &(s)->text, __VA_ARGS__)

static const char *format_of(const assay_store *store) {
    if (store->format.rows == 1) return "R32_UINT";
    return store->format.scalar_class == ASSAY_SCALAR_FLOAT  ? "R32G32B32A32_SFLOAT"
           : store->format.scalar_class == ASSAY_SCALAR_SINT ? "R32G32B32A32_SINT"
                                                             : "R32G32B32A32_UINT";
}

static const char *number(const script *s, const assay_store *store, uint32_t bits) {
    if (store->format.scalar_class == ASSAY_SCALAR_FLOAT)
        return assay_format(s->arena, "%#.9g", assay_real_from_bits(bits, 32));
    return store->format.scalar_class == ASSAY_SCALAR_SINT
               ? assay_format(s->arena, "%d", (int32_t)bits)
               : assay_format(s->arena, "%u", bits);
}

static void write_data(script *s, const assay_store *store) {
    WRITE(s, "DATA");
    for (size_t i = 0; i < store->size / 4; i++)
        WRITE(s, "%c%s", i % 8 ? ' ' : '\n',
              number(s, store, (uint32_t)assay_store_bits(store, 4 * i)));
    WRITE(s, "\nEND\n");
}

static void write_stores(script *s) {
    const driver_draw *draw = &s->trial->draw;
    WRITE(s, "SAMPLER linear MAG_FILTER linear MIN_FILTER linear ADDRESS_MODE_U clamp_to_edge "
             "ADDRESS_MODE_V clamp_to_edge ADDRESS_MODE_W clamp_to_edge\n");
    assay_foreach (const assay_attachment, a, &s->trial->job.attachments) {
        if (!assay_holds_texels(a->kind)) {
            assay_amber_write_buffer(s->arena, &s->text, a->store);
            continue;
        }
        WRITE(s, "IMAGE %s FORMAT %s DIM_2D WIDTH %u HEIGHT %u ", a->store->name,
              format_of(a->store), a->store->extent[0], a->store->extent[1]);
        write_data(s, a->store);
    }
    for (uint32_t i = 0; i < DRAW_LOCATIONS; i++) {
        if (draw->outputs[i] && draw->model == SpvExecutionModelFragment)
            WRITE(s, "BUFFER %s FORMAT %s\n", draw->outputs[i]->name, format_of(draw->outputs[i]));
        if (!draw->attributes[i]) continue;
        WRITE(s, "BUFFER %s DATA_TYPE %s ", draw->attributes[i]->name,
              format_of(draw->attributes[i]));
        write_data(s, draw->attributes[i]);
    }
}

static void bind_descriptors(script *s) {
    const assay_job *job = &s->trial->job;
    const assay_attachment *first = job->attachments.items;
    for (const assay_attachment *a = first; a && a != first + job->attachments.count;)
        a = assay_amber_write_binding(s->arena, &s->text, a, first + job->attachments.count);
    driver_descriptors descriptors =
        driver_descriptors_of(s->arena, assay_module_load(s->arena, job->module));
    assay_foreach (const driver_descriptor, d, &descriptors.used)
        if (d->is_sampler)
            WRITE(s, "  BIND SAMPLER linear DESCRIPTOR_SET %u BINDING %u\n", d->set, d->binding);
}

/* Amber wants a target at each location up to the last, and a fragment shader in every draw. */
static void bind_draw(script *s) {
    const driver_draw *draw = &s->trial->draw;
    bool is_fragment = draw->model == SpvExecutionModelFragment;
    WRITE(s, "  ATTACH companion\n%s  FRAMEBUFFER_SIZE 2 2\n  VIEWPORT 0.0 0.0 SIZE 4.0 4.0\n",
          is_fragment ? "" : "  ATTACH idle\n");
    uint32_t targets = 0;
    for (uint32_t i = 0; i < DRAW_LOCATIONS; i++) {
        if (draw->attributes[i])
            WRITE(s, "  VERTEX_DATA %s LOCATION %u\n", draw->attributes[i]->name, i);
        if (!draw->outputs[i] || !is_fragment) continue;
        for (; targets < i; targets++)
            WRITE(s, "  BIND BUFFER unused%u AS color LOCATION %u\n", targets, targets);
        WRITE(s, "  BIND BUFFER %s AS color LOCATION %u\n", draw->outputs[i]->name, targets++);
    }
}

static void write_companions(script *s) {
    const driver_draw *draw = &s->trial->draw;
    bool is_fragment = draw->model == SpvExecutionModelFragment;
    assay_amber_write_shader(s->arena, &s->text,
                             is_fragment ? "vertex companion" : "geometry companion",
                             is_fragment ? draw->feeder.module : draw->keeper.module);
    if (!is_fragment) {
        WRITE(s, "DEVICE_FEATURE vertexPipelineStoresAndAtomics\n");
        assay_amber_write_shader(s->arena, &s->text, "fragment idle",
                                 driver_idle_fragment_shader(s->arena));
    }
    for (uint32_t i = 0; is_fragment && i < DRAW_LOCATIONS / 2; i++)
        if (!draw->outputs[i]) WRITE(s, "BUFFER unused%u FORMAT R8G8B8A8_UNORM\n", i);
}

/* Amber tests a target's texel only from its first channel on, and the others may be undefined. */
static const assay_store *copy_out(script *s, const assay_store *target, uint32_t word) {
    const assay_store *copy = driver_new_store(s->arena, "word", ASSAY_SCALAR_UINT, 1, 1, 1);
    assay_amber_write_shader(s->arena, &s->text, "compute copier",
                             driver_word_copier(s->arena, word));
    assay_amber_write_buffer(s->arena, &s->text, copy);
    WRITE(s,
          "\nPIPELINE compute copying\n  ATTACH copier\n"
          "  BIND BUFFER %s AS storage DESCRIPTOR_SET 0 BINDING 0\n"
          "  BIND BUFFER word AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\n\nRUN copying 1 1 1\n",
          target->name);
    return copy;
}

static void expect(script *s, uint32_t word, uint32_t wrong_bits) {
    const assay_value *right = &s->trial->expected[word];
    const driver_result *result = s->trial->results.items;
    for (; word >= result->store->size / 4; result++) word -= result->store->size / 4;
    const assay_store *store = result->store;
    if (s->trial->draw.model == SpvExecutionModelFragment && store->format.rows > 1) {
        store = copy_out(s, store, word);
        word = 0;
    }
    assay_amber_expect_word(s->arena, &s->text, store, 4 * word, *right, wrong_bits);
}

const char *driver_script(assay_arena *arena, const driver_trial *trial, uint32_t word,
                          uint32_t wrong_bits) {
    uint32_t model = trial->draw.model;
    if (model == SpvExecutionModelMeshEXT || strpbrk(trial->job.entry, " \t\r\n\f\v#\\"))
        return NULL;
    bool is_compute = model == SpvExecutionModelGLCompute,
         is_fragment = model == SpvExecutionModelFragment;
    script s = {arena, trial};
    WRITE(&s, "#!amber\n");
    assay_amber_write_shader(arena, &s.text,
                             is_compute    ? "compute shader"
                             : is_fragment ? "fragment shader"
                                           : "vertex shader",
                             trial->job.module);
    if (!is_compute) write_companions(&s);
    write_stores(&s);
    WRITE(&s, "\nPIPELINE %s pipeline\n  ATTACH shader ENTRY_POINT %s\n",
          is_compute ? "compute" : "graphics", trial->job.entry);
    if (!is_compute) bind_draw(&s);
    bind_descriptors(&s);
    WRITE(&s, "END\n\n%s\n",
          is_compute ? "RUN pipeline 1 1 1"
          : is_fragment
              ? "CLEAR pipeline\nRUN pipeline DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3"
              : "RUN pipeline DRAW_ARRAY AS POINT_LIST START_IDX 0 COUNT 4");
    if (word != UINT32_MAX) expect(&s, word, wrong_bits);
    return s.text.items;
}
