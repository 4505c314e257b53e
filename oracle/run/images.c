/* Images. A texel that is fetched or read is an input like a buffer's word. A sample is a
 * continuous function of all its operands, so that a legal rounding change moves it only a little:
 * each channel is a base plus a triangle wave over a weighted sum of them. */
#include "machine.h"

#include <math.h>

enum { MOST_TERMS = 24, SAMPLED_LEVEL = 255 };

typedef struct access {
    machine *m;
    const interp_op *op;
    const interp_image_op *image;
    unsigned lane;
    uint64_t space;
    const assay_image *given;
    cell_state *state; /* of the result, as far as all its components share it */
} access;

static uint32_t parameter(const access *at, uint32_t which, assay_word_type type) {
    assay_place place = {at->space + assay_space(ASSAY_PLACE_IMAGE - ASSAY_PLACE_TEXEL, 0), which};
    at->state->taint |= interp_input_taint(at->m, place);
    return assay_inputs_read(at->m->inputs, place, type);
}

static uint32_t operand(const access *at, uint32_t cell, uint32_t i) {
    return cell ? interp_at(at->m, cell + i)[at->lane] : 0;
}

static uint32_t size_along(const access *at, uint32_t axis, uint32_t level) {
    const interp_image_op *image = at->image;
    bool is_layer = axis >= (image->cube ? 2u : image->dimensions);
    if (at->given) return at->given->size[axis % 3];
    uint32_t size = 1 + (parameter(at, IMAGE_SIZE + (image->cube && axis == 1 ? 0 : axis % 3),
                                   ASSAY_WORD_UINT) -
                         1) %
                            16384;
    return is_layer ? size : ASSAY_MAX(size >> level % 32, 1);
}

/* UINT64_MAX if the access does not take place. Without --robust, an image has every texel. */
static uint64_t texel_index(const access *at) {
    static const uint8_t shifts[] = {2, 24, 42, 56};
    const interp_image_op *image = at->image;
    uint32_t level = operand(at, image->lod, 0) + operand(at, image->sample, 0);
    uint32_t count = image->cube ? 3 : image->dimensions + image->arrayed;
    uint64_t index = (uint64_t)(level & 0xFF) << 56;
    bool outside = false, wraps = false;
    for (uint32_t axis = 0; axis < count; axis++) {
        uint32_t position = operand(at, image->coordinate, axis),
                 bits = shifts[axis + 1] - shifts[axis];
        if (axis < image->offset_count) position += operand(at, image->offset, axis);
        if (image->subpass && !axis) position += at->lane;
        if ((at->given || at->m->request->robust) && !image->subpass)
            outside |= position >= size_along(at, axis, operand(at, image->lod, 0));
        wraps |= interp_signed(position, bits) != (int32_t)position;
        index |= (position & interp_ones(bits)) << shifts[axis];
    }
    if (at->given) outside |= level >= ASSAY_MAX(at->given->samples, 1);
    if (!outside && (!wraps || image->sampled)) return index;
    /* Vulkan's texel output validation: a write outside an image has no effect. */
    if (!at->m->request->robust && !(at->given && at->op->sub == SpvOpImageWrite))
        interp_fault(at->m, at->op, at->lane, ASSAY_RUN_UNDEFINED, "a texel out of range",
                     at->state->taint);
    return UINT64_MAX;
}

static assay_word_type type_of(const interp_image_op *image, uint32_t i) {
    return image->type +
           (image->type == ASSAY_WORD_LONG_LOW || image->type == ASSAY_WORD_DOUBLE_LOW ? i % 2 : 0);
}

/* A 64-bit texel has one component. */
static uint32_t stored_words(const interp_image_op *image) {
    return type_of(image, 1) != image->type ? 2 : 4;
}

static void read_texel(const access *at, uint64_t index, cell_state *results) {
    machine *m = at->m;
    for (uint32_t i = 0; i < at->op->n; i++) {
        assay_place place = {at->space, index + i};
        uint32_t *dst = interp_at(m, at->op->dst + i) + at->lane;
        if (index == UINT64_MAX || i >= stored_words(at->image)) {
            *dst = i == 6; /* the low word of a 64-bit alpha */
        } else if (at->image->sampled && !at->given) {
            *dst = assay_inputs_read(m->inputs, place, type_of(at->image, i));
            results[i].taint |= interp_input_taint(at->m, place);
        } else {
            memory_word *word = interp_shared_word(m, place, type_of(at->image, i), true);
            interp_track_read(m, at->op, at->lane, word, WHOLE_WORD, at->state->taint);
            *dst = word->value.bits;
            results[i].taint |= word->taint;
            results[i].undefined |= (uint64_t)(word->value.undefined != 0) << at->lane;
        }
    }
}

static void write_texel(const access *at) {
    uint64_t index = at->m->wave->helpers >> at->lane & 1 ? UINT64_MAX : texel_index(at);
    uint32_t count = ASSAY_MIN(at->image->texel_count, stored_words(at->image));
    for (uint32_t i = 0; index != UINT64_MAX && i < count; i++) {
        interp_leaf leaf = {0, 4, type_of(at->image, i)};
        memory_word *word =
            interp_shared_word(at->m, (assay_place){at->space, index + i}, leaf.type, false);
        interp_write_word(at->m, at->op, at->lane, word, at->image->texel + i, leaf,
                          at->state->taint);
    }
}

static double real_operand(const access *at, uint32_t cell, uint32_t i, unsigned lane) {
    return cell ? interp_float(interp_at(at->m, cell + i)[lane]) : 0;
}

static double projected(const access *at, uint32_t cell, uint32_t i, unsigned lane) {
    const interp_image_op *image = at->image;
    double value = real_operand(at, cell, i, lane);
    return image->projective ? value / real_operand(at, image->coordinate,
                                                    image->dimensions + image->arrayed, lane)
                             : value;
}

/* Each operand has a fixed position, and counts as zero where it is left out. */
static void gather_terms(const access *at, double *terms) {
    const interp_image_op *image = at->image;
    unsigned lane = at->lane, corner = lane & ~3u;
    bool from_quad = image->implicit && at->m->entry->has_quads;
    for (uint32_t i = 0; i < image->dimensions; i++) {
        terms[i] = projected(at, image->coordinate, i, lane);
        for (uint32_t k = 0; k < 2; k++)
            terms[8 + 3 * k + i] = from_quad ? projected(at, image->coordinate, i, corner + 1 + k) -
                                                   projected(at, image->coordinate, i, corner)
                                             : real_operand(at, image->gradient[k], i, lane);
    }
    terms[3] = image->arrayed ? real_operand(at, image->coordinate, image->dimensions, lane) : 0;
    terms[4] = image->reference ? 0.3 + projected(at, image->reference, 0, lane) : 0;
    terms[5] = real_operand(at, image->lod, 0, lane) + real_operand(at, image->bias, 0, lane);
    terms[6] = real_operand(at, image->min_lod, 0, lane);
    terms[7] = from_quad || image->gradient[0] ? 0.37 : 0;
    for (uint32_t i = 0; i < image->offset_count; i++)
        terms[14 + i] = (int32_t)operand(at, image->offset, i) * 0.11;
    terms[22] = at->op->sub - SpvOpImageSampleExplicitLod;
    terms[23] = 1;
}

static int64_t addressed(const assay_image *image, int64_t position, uint32_t axis) {
    int64_t size = image->size[axis];
    return image->repeat ? (position % size + size) % size
                         : ASSAY_MIN(ASSAY_MAX(position, 0), size - 1);
}

/* One channel of the caller's image, filtered as Vulkan does. */
static uint32_t filter_given(const access *at, const double *terms, uint32_t channel) {
    const assay_image *given = at->given;
    const interp_image_op *image = at->image;
    bool linear = given->linear && image->type == ASSAY_WORD_FLOAT;
    double sum = 0;
    for (uint32_t corner = 0; corner < (linear ? 1u << image->dimensions : 1); corner++) {
        double weight = 1;
        int64_t position[3] = {0};
        for (uint32_t axis = 0; axis < image->dimensions; axis++) {
            double scaled =
                fmin(fmax(terms[axis] * given->size[axis] - (linear ? 0.5 : 0), -1e9), 1e9);
            double fraction = scaled - floor(scaled);
            int32_t offset =
                axis < image->offset_count ? (int32_t)operand(at, image->offset, axis) : 0;
            position[axis] =
                addressed(given, (int64_t)floor(scaled) + (corner >> axis & 1) + offset, axis);
            if (linear) weight *= corner >> axis & 1 ? fraction : 1 - fraction;
        }
        uint32_t layers = image->dimensions % 3;
        if (image->arrayed && layers)
            position[layers] = (int64_t)fmin(fmax(rint(terms[3]), 0), given->size[layers] - 1);
        uint32_t bits =
            given->texels[4 * ((position[2] * given->size[1] + position[1]) * given->size[0] +
                               position[0]) +
                          channel];
        if (!linear) return bits;
        sum += weight * interp_float(bits);
    }
    return interp_float_bits((float)sum);
}

/* What the samples of one image through one sampler have in common. */
typedef struct pattern {
    uint64_t handles, seed;
    double base[4], amplitude;
} pattern;

static void find_pattern(const access *at, pattern *p, cell_state *results) {
    machine *m = at->m;
    uint32_t sampler_handle = operand(at, at->image->sampler, 0);
    uint64_t handles = assay_pair(operand(at, at->image->image, 0), sampler_handle),
             sampler = at->space;
    if (p->handles == handles) return;
    p->handles = handles;
    if (!m->options->view || !m->options->view->ignore_samplers)
        interp_resource(m, at->op, at->lane, sampler_handle, &sampler);
    uint64_t shared_taint = at->state->taint;
    p->seed = assay_hash(parameter(at, IMAGE_PATTERN, ASSAY_WORD_UINT), sampler);
    if (at->image->type == ASSAY_WORD_FLOAT) {
        p->amplitude = interp_float(parameter(at, IMAGE_AMPLITUDE, ASSAY_WORD_FLOAT));
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t channel = at->op->sub == SpvOpImageSampleExplicitLod
                                   ? i
                                   : operand(at, at->image->component, 0) % 4;
            at->state->taint = 0;
            p->base[i] = interp_float(parameter(at, IMAGE_BASE + channel, ASSAY_WORD_FLOAT));
            results[i].taint |= at->state->taint;
        }
    }
    at->state->taint = shared_taint;
}

static void sample(const access *at, pattern *p, cell_state *results) {
    machine *m = at->m;
    const interp_op *op = at->op;
    double terms[MOST_TERMS] = {0}, sums[4] = {0};
    gather_terms(at, terms);
    if (at->given) {
        if (op->sub != SpvOpImageSampleExplicitLod || at->image->cube || at->image->reference)
            interp_fault(m, op, at->lane, ASSAY_RUN_UNSUPPORTED,
                         "a gather, cube or depth sample of a given image", 0);
        for (uint32_t i = 0; i < op->n; i++)
            interp_at(m, op->dst + i)[at->lane] = filter_given(at, terms, i);
        return;
    }
    find_pattern(at, p, results);
    terms[22] += 0.23 * operand(at, at->image->component, 0);
    for (uint32_t k = 0; k < MOST_TERMS; k++) {
        if (terms[k] == 0) continue;
        uint64_t weights = assay_hash(p->seed + k, p->seed) * 0x9e3779b97f4a7c15u;
        for (uint32_t i = 0; i < 4; i++, weights >>= 16)
            sums[i] += terms[k] * (0.5 + (double)(weights & 0x7FFF) * 0x1p-15) *
                       (weights & 0x8000 ? -1 : 1);
    }
    if (!isfinite(sums[0])) {
        at->state->undefined |= 1ull << at->lane;
    } else if (at->image->type != ASSAY_WORD_FLOAT) {
        uint64_t column = (uint64_t)(int64_t)fmod(floor(4 * sums[0]), 4096) & 0xFFF;
        interp_image_op unwritable = *at->image;
        unwritable.sampled = true;
        access texel = *at;
        texel.image = &unwritable;
        read_texel(&texel, (uint64_t)SAMPLED_LEVEL << 56 | column << 2, results);
    } else {
        for (uint32_t i = 0; i < op->n; i++) {
            double wave_height = 2 * fabs(sums[i] - floor(sums[i]) - 0.5);
            double value = p->base[i] + p->amplitude * (wave_height - p->base[i]);
            assay_real real = {value, p->amplitude == 0 ? 0 : fabs(value) * 0x1p-23};
            interp_at(m, op->dst + i)[at->lane] =
                interp_round(m, op, real, 32, at->lane, &results[i].undefined);
        }
    }
}

static uint32_t query(const access *at, uint32_t i) {
    switch (at->op->sub) {
    case SpvOpImageQueryLevels:
        return at->given ? 1 : 1 + (parameter(at, IMAGE_LEVELS, ASSAY_WORD_UINT) - 1) % 16;
    case SpvOpImageQuerySamples:
        return at->given ? ASSAY_MAX(at->given->samples, 1)
                         : 1u << parameter(at, IMAGE_SAMPLES, ASSAY_WORD_UINT) % 4;
    default: return size_along(at, i, operand(at, at->image->lod, 0));
    }
}

/* The smallest levels of a sparse image are always resident, so a search through them ends. */
static bool is_missing(const access *at) {
    bool in_tail = at->op->sub == SpvOpImageSampleExplicitLod &&
                   real_operand(at, at->image->lod, 0, at->lane) +
                           real_operand(at, at->image->min_lod, 0, at->lane) >
                       3.25;
    return !at->given && parameter(at, IMAGE_RESIDENCY, ASSAY_WORD_BOOL) && !in_tail;
}

/* Of all the operands but the texel to write. */
static cell_state operand_state(const machine *m, const interp_op *op) {
    const interp_image_op *image = op->data;
    bool by_texel = op->sub == SpvOpImageFetch || op->sub == SpvOpImageRead ||
                    op->sub == SpvOpImageWrite || op->sub == SpvOpImageTexelPointer;
    uint32_t count =
        by_texel && image->cube ? 3 : image->dimensions + image->arrayed + image->projective;
    cell_state state = interp_state(m, image->coordinate, image->coordinate ? count : 0);
    if (image->implicit && m->entry->has_quads) {
        uint64_t spatial = interp_state(m, image->coordinate, image->dimensions).undefined;
        state.undefined |= interp_whole_quads(spatial | ~m->active);
    }
    const uint32_t scalars[] = {image->reference, image->component, image->bias,
                                image->lod,       image->sample,    image->min_lod};
    for (uint32_t i = 0; i < ASSAY_COUNT(scalars); i++)
        state = interp_either(state, m->states[scalars[i]]);
    for (uint32_t k = 0; k < 2 && image->gradient[0]; k++)
        state = interp_either(state, interp_state(m, image->gradient[k], image->dimensions));
    return interp_either(state, interp_state(m, image->offset, image->offset_count));
}

void interp_do_image(machine *m, const interp_op *op) {
    const interp_image_op *image = op->data;
    cell_state state = operand_state(m, op), results[4] = {{0}};
    cell_state handles = interp_either(m->states[image->image], m->states[image->sampler]);
    bool writes = op->sub == SpvOpImageWrite || op->sub == SpvOpImageTexelPointer;
    uint64_t faulty = (handles.undefined | (writes ? state.undefined : 0)) & m->active;
    if (faulty)
        interp_fault(m, op, __builtin_ctzll(faulty), ASSAY_RUN_UNDEFINED,
                     "an undefined image or texel address", handles.taint | state.taint);
    m->report->may_fault |=
        (op->sub == SpvOpImageRead || op->sub == SpvOpImageFetch) && state.undefined & m->active;
    if (op->sub != SpvOpImageTexelPointer) interp_check_uniform(m, op, image->image);
    if (image->sampler) interp_check_uniform(m, op, image->sampler);
    m->report->cost += 8ull * m->active_count;
    pattern p = {0};
    access at = {m, op, image, .state = &state};
    interp_foreach_lane (lane, m->active) {
        at.lane = lane;
        const interp_variable *variable =
            interp_resource(m, op, lane, interp_at(m, image->image)[lane], &at.space);
        if (m->stopped || !variable) return;
        interp_choose_access(m, op, variable);
        if (m->access & ACCESS_VOLATILE &&
            (op->sub == SpvOpImageRead || op->sub == SpvOpImageWrite))
            interp_volatile_event(m, op, lane, (assay_place){at.space, texel_index(&at)});
        at.given = interp_given_image(m, at.space);
        if (image->residency) interp_at(m, image->residency)[lane] = is_missing(&at);
        switch (op->sub) {
        case SpvOpImageFetch:
        case SpvOpImageRead:
            read_texel(&at, state.undefined >> lane & 1 ? UINT64_MAX : texel_index(&at), results);
            break;
        case SpvOpImageWrite: write_texel(&at); break;
        case SpvOpImageTexelPointer: interp_put(m, op->dst, lane, 64, texel_index(&at)); break;
        case SpvOpImageSampleExplicitLod:
        case SpvOpImageGather:
        case SpvOpImageDrefGather:
        case SpvOpImageQueryLod: sample(&at, &p, results); break;
        default:
            for (uint32_t i = 0; i < op->n; i++) interp_at(m, op->dst + i)[lane] = query(&at, i);
        }
    }
    for (uint32_t i = 0; i < op->n; i++)
        interp_set_state(m, op->dst + i, 1, interp_either(state, results[i]));
    if (image->residency) interp_set_state(m, image->residency, 1, state);
}
