/* Runs a job on the reference interpreter. */
#include "floats/float_math.h"
#include "script.h"

#include <assay/unstable/text.h>
#include <math.h>

const char *assay_outcome_fault(assay_arena *arena, const assay_binary *module,
                                const assay_outcome *outcome) {
    static const char *const kinds[] = {[ASSAY_RUN_UNDEFINED] = "undefined behaviour",

                                        [ASSAY_RUN_UNSUPPORTED] = "unsupported"};
    if (outcome->status == ASSAY_RUN_OUT_OF_FUEL) return "out of fuel";
    const char *text = outcome->status == ASSAY_RUN_RACE
                           ? outcome->cause
                           : assay_format(arena, "%s: %s", kinds[outcome->status], outcome->cause);
    if (!outcome->inst || outcome->inst >= module->inst_count) return text;
    const assay_raw_inst *inst = &module->insts[outcome->inst];
    return assay_format(arena, "%s, in invocation %u at %s: %s", text, outcome->invocation,
                        assay_raw_place(arena, module, inst),
                        assay_raw_text(arena, module, inst, assay_friendly_names(arena, module)));
}

/* The code that stands for 1. */
static double normalized_one(const assay_item_format *format) {
    return ldexp(1, (int)format->width - (format->scalar_class == ASSAY_SCALAR_SNORM)) - 1;
}

static uint32_t widen(const assay_item_format *format, uint64_t bits) {
    double value = assay_scalar_real(format, bits);
    if (format->scalar_class <= ASSAY_SCALAR_SINT) return (uint32_t)(int64_t)value;
    if (format->scalar_class != ASSAY_SCALAR_FLOAT)
        value = fmax(value / normalized_one(format), -1);
    return (uint32_t)assay_real_to_bits(value, 32, SpvFPRoundingModeRTE);
}

static uint64_t narrow(const assay_item_format *format, uint32_t word) {
    if (format->scalar_class <= ASSAY_SCALAR_SINT) return word;
    double value = assay_real_from_bits(word, 32),
           least = format->scalar_class == ASSAY_SCALAR_SNORM ? -1 : 0;
    if (format->scalar_class == ASSAY_SCALAR_FLOAT)
        return assay_real_to_bits(value, format->width, SpvFPRoundingModeRTE);
    return isnan(value)
               ? 0
               : (uint64_t)(int64_t)rint(fmin(fmax(value, least), 1) * normalized_one(format));
}

static size_t texel_count(const assay_store *store) {
    return (size_t)store->extent[0] * store->extent[1] * store->extent[2] * store->samples;
}

static assay_image unpack_image(assay_arena *arena, const assay_job *job,
                                const assay_attachment *a) {
    const assay_store *store = a->store;
    const assay_item_format *format = &store->format;
    assay_image image = {assay_binding_space(ASSAY_PLACE_TEXEL, a->set, a->binding, a->element),
                         .texels = ASSAY_NEW_ARRAY(arena, uint32_t, 4 * texel_count(store)),
                         .samples = store->samples};
    const assay_sampler *sampler = a->sampler ? a->sampler : job->sampler;
    image.linear = sampler && sampler->linear;
    image.repeat = sampler && sampler->repeat;
    memcpy(image.size, store->extent, sizeof image.size);
    for (size_t texel = 0; texel < texel_count(store); texel++) {
        uint32_t *words = image.texels + 4 * texel;
        words[3] = format->scalar_class <= ASSAY_SCALAR_SINT ? 1 : 0x3f800000;
        for (uint32_t i = 0; i < format->rows; i++) {
            uint64_t bits =
                assay_store_bits(store, assay_item_offset(format, texel * format->rows + i));
            if (format->width == 64)
                memcpy(words, &bits, sizeof bits);
            else
                words[i] = widen(format, bits);
        }
    }
    return image;
}

/* Only the texels that changed, since one store may be bound twice. */
static void pack_image(assay_store *store, const uint32_t *texels, const uint32_t *before) {
    const assay_item_format *format = &store->format;
    for (size_t texel = 0; texel < texel_count(store); texel++, texels += 4, before += 4) {
        if (!memcmp(texels, before, 4 * sizeof *texels)) continue;
        for (uint32_t i = 0; i < format->rows; i++)
            assay_store_put(store, texel * format->rows + i,
                            format->width == 64 ? assay_pair(texels[1], texels[0])
                                                : narrow(format, texels[i]));
    }
}

static assay_inputs *settings_of(assay_arena *arena, const assay_interpreter *options,
                                 const assay_job *job) {
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    for (unsigned axis = 0; axis < 3; axis++)
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X + axis),
                         ASSAY_WORD_UINT, job->groups[axis]);
    uint32_t subgroup_size = job->subgroup_size ? job->subgroup_size : options->subgroup_size;
    if (subgroup_size)
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_SUBGROUP_SIZE),
                         ASSAY_WORD_UINT, subgroup_size);
    assay_foreach (assay_specialization, value, &job->specializations)
        for (uint32_t word = 0; 4 * word < value->size; word++)
            assay_inputs_set(inputs, assay_spec_place(value->id, word), ASSAY_WORD_UINT,
                             (uint32_t)(value->bits >> 32 * word));
    return inputs;
}

/* A buffer or image that the job lacks shows as an input that was made up, or as an output. */
static const char *unbound(assay_arena *arena, assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    if (kind != ASSAY_PLACE_BUFFER && kind != ASSAY_PLACE_PUSH && kind != ASSAY_PLACE_TEXEL &&
        kind != ASSAY_PLACE_BUFFER_SIZE && kind != ASSAY_PLACE_IMAGE && kind != ASSAY_PLACE_ADDRESS)
        return NULL;
    return assay_format(arena, "the shader uses %s, where nothing is bound",
                        assay_place_text(arena, place));
}

static const char *execute(void *user, assay_arena *arena, const assay_job *job) {
    assay_interpreter *options = user;
    if (job->subgroup_size && (job->subgroup_size < 4 || job->subgroup_size > 64))
        return "the interpreter's subgroups have 4 to 64 invocations";
    options->running = job->module;
    assay_program *program = assay_program_decode(arena, job->module, options->hooks);
    assay_request request = {0, settings_of(arena, options, job), .fuel = options->fuel,
                             .robust = options->robust, .lenient = options->lenient};
    for (;; request.entry++) {
        if (request.entry == assay_program_entry_count(program))
            return assay_format(arena, "no compute entry point is named '%s'", job->entry);
        const assay_program_entry *entry = assay_program_entry_at(program, request.entry);
        if (entry->model == SpvExecutionModelGLCompute && !strcmp(entry->name, job->entry)) break;
    }
    if (!job->groups[0] || !job->groups[1] || !job->groups[2]) return NULL;

    assay_buffer *buffers = ASSAY_NEW_ARRAY(arena, assay_buffer, job->attachments.count);
    assay_image *images = ASSAY_NEW_ARRAY(arena, assay_image, job->attachments.count);
    assay_image *originals = ASSAY_NEW_ARRAY(arena, assay_image, job->attachments.count);
    assay_foreach (assay_attachment, a, &job->attachments) {
        if (assay_holds_texels(a->kind)) {
            originals[request.image_count] = unpack_image(arena, job, a);
            images[request.image_count++] = unpack_image(arena, job, a);
        } else {
            buffers[request.buffer_count++] =
                (assay_buffer){assay_attachment_space(a), a->store->bytes + a->offset, a->size,
                               options->lenient ? NULL : a->store->undefined + a->offset};
        }
    }
    request.buffers = buffers;
    request.images = images;
    assay_outcome outcome = assay_program_run(program, arena, &request);

    const char *why = NULL;
    for (uint32_t i = 0; i < request.inputs->values.count && !why; i++)
        why = unbound(arena, request.inputs->values.items[i].place);
    if (!why && outcome.status != ASSAY_RUN_DONE)
        why = assay_outcome_fault(arena, job->module, &outcome);
    /* Of the job's own words, only the undefined ones are listed. */
    for (uint32_t i = 0; !why && i < outcome.value_count; i++) {
        const assay_value *value = &outcome.values[i];
        if (!value->undefined)
            why = unbound(arena, value->place);
        else if (assay_kind_of_place(value->place) == ASSAY_PLACE_TEXEL && !options->lenient)
            why = assay_format(arena, "%s is undefined", assay_place_text(arena, value->place));
    }
    assay_foreach (assay_attachment, a, &job->attachments)
        if (assay_holds_texels(a->kind))
            pack_image(a->store, images++->texels, originals++->texels);
    return why;
}

assay_executor assay_interpreter_executor(assay_interpreter *interpreter) {
    return (assay_executor){execute, interpreter};
}
