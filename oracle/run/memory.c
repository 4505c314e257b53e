/* The words outside the cells that a run has touched. */
#include "machine.h"

static void grow_table(machine *m) {
    m->table_size = m->table_size ? m->table_size * 4 : 512;
    m->table = ASSAY_NEW_ARRAY(m->scratch, uint32_t, m->table_size);
    assay_reserve(m->scratch, &m->words, m->table_size / 2 - m->words.count);
    for (uint32_t i = 0; i < m->words.count; i++) {
        uint32_t at = interp_place_hash(m->words.items[i].value.place) & (m->table_size - 1);
        while (m->table[at]) at = (at + 1) & (m->table_size - 1);
        m->table[at] = i + 1;
    }
}

memory_word *interp_touch(machine *m, assay_place place, bool *is_new) {
    /* Neighbouring lanes mostly touch one word, or words in the order of their first touch. */
    for (uint32_t i = m->last_word; i < ASSAY_MIN(m->last_word + 2, m->words.count); i++) {
        if (!assay_same_place(m->words.items[i].value.place, place)) continue;
        m->last_word = i;
        *is_new = false;
        return &m->words.items[i];
    }
    if (m->words.count >= m->table_size / 2) grow_table(m);
    uint32_t at = interp_place_hash(place) & (m->table_size - 1);
    for (; m->table[at]; at = (at + 1) & (m->table_size - 1)) {
        memory_word *word = &m->words.items[m->table[at] - 1];
        if (!assay_same_place(word->value.place, place)) continue;
        m->last_word = m->table[at] - 1;
        *is_new = false;
        return word;
    }
    m->last_word = m->words.count;
    m->table[at] = ++m->words.count;
    /* Memory counts as fuel too, so that a runaway loop cannot take it all. */
    m->outcome.steps += m->request->fuel != 0;
    static const memory_word untouched = {.value.undefined = 15};
    assay_last(&m->words) = untouched;
    assay_last(&m->words).value.place = place;
    *is_new = true;
    return &assay_last(&m->words);
}

void interp_record(machine *m, const interp_op *op, assay_place place, assay_word_type type,
                   uint32_t bits, bool undefined) {
    bool is_new;
    memory_word *word = interp_touch(m, place, &is_new);
    word->value = (assay_value){place, bits, op->inst, type, undefined ? 15 : 0};
    word->taint = m->work;
    word->written = true;
}

const assay_buffer *interp_given_buffer(const machine *m, uint64_t space) {
    const assay_buffer *buffers = m->request->buffers;
    for (uint32_t i = 0; i < m->request->buffer_count; i++) {
        if (buffers[i].space != space) continue;
        /* Two bindings of the same memory are one place. */
        const assay_buffer *first = buffers;
        while (first->bytes != buffers[i].bytes || first->size != buffers[i].size) first++;
        return first;
    }
    return NULL;
}

const assay_image *interp_given_image(const machine *m, uint64_t space) {
    for (uint32_t i = 0; i < m->request->image_count; i++)
        if (m->request->images[i].space == space) return &m->request->images[i];
    return NULL;
}

uint8_t *interp_given_bytes(const machine *m, assay_place place, size_t *size) {
    const assay_buffer *buffer = interp_given_buffer(m, place.space);
    if (buffer && place.index < buffer->size) {
        *size = ASSAY_MIN(buffer->size - place.index, 4);
        return buffer->bytes + place.index;
    }
    const assay_image *image = interp_given_image(m, place.space);
    uint64_t x = place.index >> 2 & 0x3FFFFF, y = place.index >> 24 & 0x3FFFF,
             z = place.index >> 42 & 0x3FFF;
    if (!image || x >= image->size[0] || y >= image->size[1] || z >= image->size[2]) return NULL;
    uint64_t texel = (z * image->size[1] + y) * image->size[0] + x, sample = place.index >> 56;
    if (sample >= ASSAY_MAX(image->samples, 1)) return NULL;
    *size = 4;
    return (uint8_t *)&image
        ->texels[4 * (texel * ASSAY_MAX(image->samples, 1) + sample) + place.index % 4];
}

uint8_t *interp_given_undefined(const machine *m, assay_place place) {
    const assay_buffer *buffer = interp_given_buffer(m, place.space);
    return buffer && buffer->undefined ? buffer->undefined + place.index : NULL;
}

memory_word *interp_shared_word(machine *m, assay_place place, assay_word_type type,
                                bool needs_value) {
    bool is_new;
    memory_word *word = interp_touch(m, place, &is_new);
    if (!is_new) return word;
    size_t size;
    bool any_given = m->request->buffer_count || m->request->image_count;
    const uint8_t *bytes = any_given ? interp_given_bytes(m, place, &size) : NULL;
    word->given = bytes;
    if (bytes)
        memcpy(&word->value.bits, bytes, size);
    else if (needs_value)
        word->value.bits = assay_inputs_read(m->inputs, place, type);
    word->value.undefined = 0;
    const uint8_t *undefined = bytes ? interp_given_undefined(m, place) : NULL;
    for (size_t i = 0; undefined && i < size; i++) word->value.undefined |= undefined[i] << i;
    word->value.type = type;
    word->taint = interp_input_taint(m, place);
    return word;
}

const interp_variable *interp_resource(machine *m, const interp_op *op, unsigned lane,
                                       uint32_t handle, uint64_t *space) {
    uint32_t index = handle >> HANDLE_SHIFT, element = handle & ELEMENT_MASK;
    if (index < FIRST_VARIABLE || index >= m->program->variables.count) {
        interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, "an access through a null pointer or handle",
                     0);
        return NULL;
    }
    const interp_variable *variable = &m->program->variables.items[index];
    const interp_view *view = m->options->view;
    if (variable->storage == UINT32_MAX) {
        interp_fault(m, op, lane, ASSAY_RUN_UNSUPPORTED,
                     "a variable of a storage class that Vulkan lacks", 0);
        return NULL;
    }
    bool split = view && view->split.count && assay_map_get(&view->split, variable->space);
    *space = variable->space + (split ? (uint64_t)element << 16 : element);
    uint32_t *recent = &m->used_handles[(index + element) % ASSAY_COUNT(m->used_handles)];
    bool has_binding = *space >> 56 == ASSAY_PLACE_BUFFER || *space >> 56 == ASSAY_PLACE_TEXEL;
    /* To load a descriptor is not yet to use it. */
    if (*recent != handle && has_binding && !(op->flags & STEPS_HANDLE)) {
        interp_note(m, op, NOTE_DESCRIPTOR_USED, (assay_place){*space, 0});
        *recent = handle;
    }
    if (m->aliased && variable->flags & IS_ALIASED && *space >> 56 == ASSAY_PLACE_BUFFER)
        *space = assay_space(ASSAY_PLACE_ALIASED, 0);
    return variable;
}

/* Invocations that store the same value do not race, since no order could tell. */
void interp_write_word(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                       uint32_t source, interp_leaf leaf, uint64_t taint) {
    uint32_t bits = interp_at(m, source)[lane], shift = leaf.offset % 4;
    uint32_t mask = interp_ones(8 * leaf.bytes) << 8 * shift, bytes = interp_ones(leaf.bytes)
                                                                      << shift;
    assay_value *value = &word->value;
    bool is_undefined = m->states[source].undefined >> lane & 1;
    bool was_undefined = value->undefined & bytes;
    bool changes = (value->bits ^ bits << 8 * shift) & mask || was_undefined || is_undefined;
    write_effect effect = was_undefined && is_undefined ? STAYS_UNDEFINED
                          : changes                     ? CHANGES_VALUE
                                                        : KEEPS_VALUE;
    if (!(op->flags & INITIALIZES)) interp_track_write(m, op, lane, word, effect, bytes, taint);
    value->bits = (value->bits & ~mask) | (bits << 8 * shift & mask);
    value->undefined = (value->undefined & ~bytes) | (is_undefined ? bytes : 0);
    value->type = leaf.type;
    value->inst = op->inst;
    word->taint = (leaf.bytes == 4 ? 0 : word->taint) | m->states[source].taint | m->work;
    word->written = true;
}
