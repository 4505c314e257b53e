/* One input for a module, as a job for a device, and what a device may make of it. */
#include "draw.h"

#include "floats/float_math.h"
#include "run/run.h"
#include <assay/unstable/types.h>
#include <math.h>
#include <stdlib.h>

enum { FUEL = 1 << 22, SAMPLED_SIDE = 4, STORAGE_WIDTH = 64, STORAGE_HEIGHT = 2, MAX_IMAGES = 16 };
enum { OTHER_DEVICES = 24, SPREAD_FACTOR = 6, IMAGE_FORMAT = 6, IMAGE_DEPTH = 2 };

/* A float may be off by this much of its size, or of 1, besides what the other devices show. Vulkan
 * asks no more than 4 bits of a filter's weights, and little more of its built-in functions. */
static const double FLOAT_SLACK = 0x1p-8;

static const assay_sampler linear_sampler = {.linear = true};

/* Texels do not depend on the seed, so a stored input replays. */
static assay_store *new_image(assay_arena *arena, const driver_descriptor *d, uint32_t element,
                              assay_image *image) {
    bool is_sampled = d->kind == ASSAY_ATTACH_SAMPLED_IMAGE;
    uint32_t width = is_sampled ? SAMPLED_SIDE : STORAGE_WIDTH,
             height = is_sampled ? SAMPLED_SIDE : STORAGE_HEIGHT, lanes = is_sampled ? 4 : 1;
    assay_store *store = driver_new_store(
        arena, assay_format(arena, "set%u_binding%u_%u", d->set, d->binding, element),
        is_sampled ? ASSAY_SCALAR_FLOAT : ASSAY_SCALAR_UINT, lanes, width, height);
    *image = (assay_image){assay_binding_space(ASSAY_PLACE_TEXEL, d->set, d->binding, element),
                           {width, height, 1},
                           ASSAY_NEW_ARRAY(arena, uint32_t, (size_t)4 * width * height),
                           is_sampled};
    for (uint32_t i = 0; i < width * height * lanes; i++) {
        uint32_t bits = (uint32_t)(assay_hash(image->space, i) >> 32) % 32;
        if (is_sampled) bits = (uint32_t)assay_real_to_bits(bits / 32.0, 32, SpvFPRoundingModeRTE);
        image->texels[i / lanes * 4 + i % lanes] = bits;
        memcpy(store->bytes + sizeof bits * i, &bits, sizeof bits);
        if (!is_sampled) image->texels[4 * i + 3] = 1;
    }
    return store;
}

static const char *make_images(assay_arena *arena, const assay_module *m, driver_trial *trial,
                               assay_job *images) {
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    assay_foreach (const driver_descriptor, d, &descriptors.used) {
        if (!d->image) continue;
        bool is_sampled = d->kind == ASSAY_ATTACH_SAMPLED_IMAGE;
        if (!d->count || d->count > MAX_IMAGES) return "it uses a large or unsized array of images";
        if (is_sampled ? assay_opcode_of(m, assay_word(d->image, 0)) != SpvOpTypeFloat ||
                             assay_word(d->image, IMAGE_DEPTH) == 1
                       : assay_word(d->image, IMAGE_FORMAT) != SpvImageFormatR32ui)
            return "an image is neither sampled as colour nor stored as R32ui";
        for (uint32_t i = 0; i < d->count; i++) {
            assay_image image;
            assay_store *store = new_image(arena, d, i, &image);
            assay_push(arena, &trial->images, image);
            assay_push(arena, &images->attachments,
                       (assay_attachment){d->kind, d->set, d->binding, i, store, 0, store->size,
                                          d->is_combined ? &linear_sampler : NULL});
            if (!is_sampled)
                assay_push(arena, &trial->results, (driver_result){store, {image.space}});
        }
    }
    return descriptors.problem;
}

typedef struct run {
    assay_outcome outcome;
    assay_image *images;
} run;

static int by_place(const void *a, const void *b) {
    return interp_compare_places(((const assay_value *)a)->place, ((const assay_value *)b)->place);
}

static run interpret(assay_arena *arena, const driver_trial *trial, interp_device device) {
    run r = {.images =
                 assay_copy(arena, trial->images.items, trial->images.count * sizeof(assay_image))};
    for (assay_image *image = r.images; image != r.images + trial->images.count; image++)
        image->texels = assay_copy(arena, image->texels,
                                   4 * sizeof(uint32_t) * image->size[0] * image->size[1]);
    assay_request request = {0, trial->inputs, .images = r.images,
                             .image_count = trial->images.count, .fuel = FUEL};
    r.outcome = interp_run(trial->program, arena, &request, &(interp_options){.device = device},
                           &(interp_report){0});
    if (r.outcome.value_count)
        qsort(r.outcome.values, r.outcome.value_count, sizeof(assay_value), by_place);
    return r;
}

static bool is_output(assay_place place) {
    return assay_kind_of_place(place) == ASSAY_PLACE_OUTPUT ||
           assay_kind_of_place(place) == ASSAY_PLACE_BUILTIN_OUTPUT;
}

/* A word of an output that a discarded fragment leaves alone stays as it was; one that is merely
 * not written may become anything. */
static assay_value final_word(const driver_trial *trial, const run *r, const driver_result *result,
                              uint32_t word) {
    assay_value value = {result->first};
    memcpy(&value.bits, result->store->bytes + sizeof value.bits * word, sizeof value.bits);
    if (assay_kind_of_place(value.place) == ASSAY_PLACE_TEXEL) {
        const assay_image *image = r->images;
        while (image->space != value.place.space) image++;
        value.place.index = (uint64_t)(word / STORAGE_WIDTH) << 24 | (word % STORAGE_WIDTH) << 2;
        value.inst = value.bits != image->texels[(size_t)4 * word];
        value.bits = image->texels[(size_t)4 * word];
    } else if (is_output(value.place)) {
        bool is_mesh = trial->draw.model == SpvExecutionModelMeshEXT;
        value.place.index += is_mesh ? assay_invocation_index(0, word / 4, word % 4)
                                     : assay_invocation_index(word / 4, 0, word % 4);
        assay_place discarded = {assay_space(ASSAY_PLACE_DISCARDED, 0),
                                 assay_invocation_index(word / 4, 0, 0)};
        if (trial->draw.model == SpvExecutionModelFragment &&
            assay_outcome_find(&r->outcome, discarded)) {
            value.inst = 1;
            return value;
        }
        value.undefined = 0xF;
        if (word % 4 >= result->lanes) return value;
    } else {
        value.place.index = 4ull * word;
    }
    const assay_value *written = assay_outcome_find(&r->outcome, value.place);
    return written ? *written : value;
}

static assay_value *final_words(assay_arena *arena, const driver_trial *trial, const run *r) {
    assay_value *words = ASSAY_NEW_ARRAY(arena, assay_value, trial->word_count), *next = words;
    assay_foreach (const driver_result, result, &trial->results)
        for (uint32_t i = 0; i < result->store->size / 4; i++)
            *next++ = final_word(trial, r, result, i);
    return words;
}

static const char *input_that_no_draw_gives(assay_arena *arena, const assay_inputs *inputs) {
    assay_foreach (const assay_input, input, &inputs->values) {
        assay_place_kind kind = assay_kind_of_place(input->place);
        if ((kind == ASSAY_PLACE_BUILTIN_INPUT &&
             (uint32_t)input->place.space != SpvBuiltInFragCoord) ||
            kind == ASSAY_PLACE_REPLY)
            return assay_format(arena, "it reads %s", assay_place_text(arena, input->place));
    }
    return NULL;
}

static void list_results(assay_arena *arena, driver_trial *trial, const assay_job *images) {
    assay_job *job = &trial->job;
    assay_foreach (const assay_attachment, a, &job->attachments)
        if (a->kind == ASSAY_ATTACH_STORAGE)
            assay_push(arena, &trial->results,
                       (driver_result){a->store, {assay_attachment_space(a)}});
    assay_foreach (const assay_attachment, a, &images->attachments)
        assay_push(arena, &job->attachments, *a);
    for (uint32_t i = 0; trial->draw.keeper.module && i < DRAW_LOCATIONS; i++) {
        assay_store *store = trial->draw.outputs[i];
        if (store)
            assay_push(arena, &job->attachments,
                       (assay_attachment){ASSAY_ATTACH_STORAGE, trial->draw.kept_set, i, 0, store,
                                          0, store->size});
    }
    assay_foreach (const driver_result, result, &trial->results)
        trial->word_count += result->store->size / 4;
}

const char *driver_prepare_trial(assay_arena *arena, const assay_binary *module,
                                 const assay_inputs *given, uint32_t subgroup_size,
                                 driver_trial *trial) {
    *trial = (driver_trial){assay_program_decode(arena, module, NULL),
                            assay_inputs_for_device(arena, given)};
    if (assay_program_entry_count(trial->program) != 1) return "it has not exactly one entry point";
    const assay_program_entry *entry = assay_program_entry_at(trial->program, 0);
    trial->job = (assay_job){module, entry->name, .sampler = &linear_sampler};
    trial->draw.model = entry->model;
    assay_inputs_set(trial->inputs, assay_dispatch_place(ASSAY_DISPATCH_SUBGROUP_SIZE),
                     ASSAY_WORD_UINT, subgroup_size);

    const assay_module *m = assay_module_load(arena, module);
    assay_job images = {0};
    const char *why = make_images(arena, m, trial, &images);
    if (!why) why = driver_prepare_draw(arena, m, trial);
    if (why) return why;
    run r = interpret(arena, trial, (interp_device){.doubts = true});
    if (r.outcome.status != ASSAY_RUN_DONE)
        return r.outcome.status == ASSAY_RUN_OUT_OF_FUEL ? "out of fuel" : r.outcome.cause;
    why = input_that_no_draw_gives(arena, trial->inputs);
    if (!why) why = driver_job_of_buffers(arena, m, trial->inputs, &r.outcome, 1, &trial->job);
    if (why) return why;
    list_results(arena, trial, &images);
    trial->expected = final_words(arena, trial, &r);
    return NULL;
}

static uint32_t defined_bits(const assay_value *value) {
    uint32_t mask = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        if (!(value->undefined >> byte & 1)) mask |= 0xFFu << 8 * byte;
    return mask;
}

/* How far the word lies from the expected one, in units of its slack; infinite for another integer.
 */
static double distance(const assay_value *expected, uint32_t bits) {
    uint32_t differing = (expected->bits ^ bits) & defined_bits(expected);
    if (!differing) return 0;
    if (expected->type != ASSAY_WORD_FLOAT && expected->type != ASSAY_WORD_HALVES) return INFINITY;
    uint32_t width = expected->type == ASSAY_WORD_FLOAT ? 32 : 16,
             mask = UINT32_MAX >> (32 - width);
    double farthest = 0;
    for (uint32_t shift = 0; shift < 32; shift += width) {
        double a = assay_real_from_bits(expected->bits >> shift & mask, width),
               b = assay_real_from_bits(bits >> shift & mask, width);
        /* Nothing need keep a NaN or an infinity. */
        if (!(differing >> shift & mask) || !isfinite(a)) continue;
        farthest =
            isfinite(b) ? fmax(farthest, fabs(a - b) / (FLOAT_SLACK * fmax(1, fabs(a)))) : INFINITY;
    }
    return farthest;
}

/* For each word, how far the devices that Vulkan permits move it. */
static double *spreads(assay_arena *arena, const driver_trial *trial) {
    double *spread = ASSAY_NEW_ARRAY(arena, double, trial->word_count);
    interp_sides sides = {arena};
    for (uint32_t n = 1; n <= OTHER_DEVICES; n++) {
        run r = interpret(arena, trial,
                          (interp_device){n, true, true, n & 1, n & 2, .sides = &sides,
                                          .most_error = interp_most_error(n)});
        const assay_value *words =
            r.outcome.status == ASSAY_RUN_DONE ? final_words(arena, trial, &r) : NULL;
        for (uint32_t i = 0; i < trial->word_count; i++) {
            bool is_lost = !words || words[i].undefined & ~trial->expected[i].undefined;
            spread[i] =
                is_lost ? INFINITY : fmax(spread[i], distance(&trial->expected[i], words[i].bits));
        }
    }
    return spread;
}

uint32_t driver_find_wrong_word(assay_arena *arena, const driver_trial *trial,
                                const uint32_t *found, uint32_t *judged) {
    double *spread = NULL;
    for (uint32_t i = 0; i < trial->word_count; i++) {
        double off = distance(&trial->expected[i], found[i]);
        if (off <= 1) {
            *judged += trial->expected[i].inst && defined_bits(&trial->expected[i]);
            continue;
        }
        if (!spread) spread = spreads(arena, trial);
        if (off > 1 + SPREAD_FACTOR * spread[i]) return i;
    }
    return UINT32_MAX;
}
