/* Turns the inputs of an interpreter's run, which exist only where they were read, into buffers. */
#include "draw.h"

#include <assay/unstable/analysis.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

enum { MAX_STORE_BYTES = 16 << 20, MAX_ELEMENTS = 64 };

static uint32_t setting(const assay_inputs *inputs, assay_dispatch_setting which,
                        uint32_t otherwise) {
    const assay_input *input = assay_inputs_find(inputs, assay_dispatch_place(which));
    return input ? input->bits : otherwise;
}

assay_inputs *assay_inputs_for_device(assay_arena *arena, const assay_inputs *inputs) {
    assay_inputs *copy = assay_inputs_create(arena, inputs->seed, inputs->style);
    assay_foreach (assay_input, input, &inputs->values) {
        assay_place_kind kind = assay_kind_of_place(input->place);
        if (kind == ASSAY_PLACE_BUILTIN_INPUT) continue;
        if (kind != ASSAY_PLACE_DISPATCH || input->place.index == ASSAY_DISPATCH_SUBGROUP_SIZE ||
            input->place.index == ASSAY_DISPATCH_SPECIALIZE)
            assay_inputs_set(copy, input->place, input->type, input->bits);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        assay_inputs_set(copy, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X + axis),
                         ASSAY_WORD_UINT,
                         setting(inputs, ASSAY_DISPATCH_FIRST_GROUP_X + axis, 0) +
                             setting(inputs, ASSAY_DISPATCH_GROUPS_X + axis, 1));
    return copy;
}

static assay_store *find_store(const assay_job *job, uint64_t space) {
    assay_foreach (assay_attachment, a, &job->attachments)
        if (!assay_holds_texels(a->kind) && assay_attachment_space(a) == space) return a->store;
    return NULL;
}

assay_store *assay_job_store_at(const assay_job *job, assay_place place) {
    assay_store *store = find_store(job, place.space);
    return store && place.index + 4 <= store->size ? store : NULL;
}

static const char *attach_buffer(assay_arena *arena, const driver_descriptor *d, assay_job *job) {
    uint32_t count = d->count;
    if (!count || count > MAX_ELEMENTS) return "it uses a large or unsized array of buffers";
    assay_attachment a = {d->kind, d->set, d->binding};
    if (find_store(job, assay_attachment_space(&a))) return NULL;
    for (; a.element < count; a.element++) {
        a.store = ASSAY_NEW(arena, assay_store);
        *a.store = (assay_store){"push", {ASSAY_SCALAR_UINT, 32, 1, 1, 4}, .size = 4, .samples = 1};
        if (a.kind != ASSAY_ATTACH_PUSH_CONSTANTS)
            a.store->name =
                assay_format(arena, count > 1 ? "set%u_binding%u_%u" : "set%u_binding%u", a.set,
                             a.binding, a.element);
        assay_push(arena, &job->attachments, a);
    }
    return NULL;
}

static void cover(const assay_job *job, assay_place place) {
    assay_store *store = find_store(job, place.space);
    if (store) store->size = ASSAY_MAX(store->size, ASSAY_MIN(place.index, MAX_STORE_BYTES) + 4);
}

static void specialize(assay_arena *arena, const assay_module *m, const assay_inst *constant,
                       const assay_inputs *inputs, assay_job *job) {
    if (!assay_find_decoration(m, constant->id, ASSAY_NO_MEMBER, SpvDecorationSpecId)) return;
    uint32_t id = driver_decoration(m, constant->id, SpvDecorationSpecId);
    const assay_input *low = assay_inputs_find(inputs, assay_spec_place(id, 0));
    const assay_input *high = assay_inputs_find(inputs, assay_spec_place(id, 1));
    if (!low) return;
    uint32_t width = assay_bit_width(m, assay_type(constant));
    assay_specialization value = {id, width == 1 ? 4 : width / 8,
                                  assay_pair(high ? high->bits : 0, low->bits)};
    assay_push(arena, &job->specializations, value);
}

const char *driver_job_of_buffers(assay_arena *arena, const assay_module *m,
                                  const assay_inputs *inputs, const assay_outcome *outcomes,
                                  uint32_t outcome_count, assay_job *job) {
    for (unsigned axis = 0; axis < 3; axis++)
        job->groups[axis] = setting(inputs, ASSAY_DISPATCH_GROUPS_X + axis, 1);
    if (assay_has_capability(m, SpvCapabilityPhysicalStorageBufferAddresses))
        return "it uses buffer addresses";
    if (assay_has_capability(m, SpvCapabilityGroupNonUniform))
        job->subgroup_size = setting(inputs, ASSAY_DISPATCH_SUBGROUP_SIZE, 32);
    assay_foreach_global (global, m, ASSAY_GLOBALS)
        if (global->id) specialize(arena, m, global, inputs, job);
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    if (descriptors.problem) return descriptors.problem;
    assay_foreach (const driver_descriptor, d, &descriptors.used) {
        const char *why = assay_holds_texels(d->kind) ? NULL : attach_buffer(arena, d, job);
        if (why) return why;
    }

    assay_foreach (assay_input, input, &inputs->values) cover(job, input->place);
    for (const assay_outcome *outcome = outcomes; outcome != outcomes + outcome_count; outcome++)
        for (uint32_t i = 0; i < outcome->value_count; i++) cover(job, outcome->values[i].place);
    assay_foreach (assay_attachment, a, &job->attachments) {
        assay_place size_place = {
            assay_binding_space(ASSAY_PLACE_BUFFER_SIZE, a->set, a->binding, a->element)};
        const assay_input *size =
            a->kind == ASSAY_ATTACH_STORAGE ? assay_inputs_find(inputs, size_place) : NULL;
        if (size) a->store->size = size->bits;
        if (a->store->size > MAX_STORE_BYTES) return "it uses a buffer of more than 16 MiB";
        a->size = a->store->size;
        a->store->bytes = ASSAY_NEW_ARRAY(arena, uint8_t, a->size);
        a->store->undefined = ASSAY_NEW_ARRAY(arena, uint8_t, a->size);
    }
    assay_foreach (assay_input, input, &inputs->values) {
        assay_store *store = assay_job_store_at(job, input->place);
        if (store) memcpy(store->bytes + input->place.index, &input->bits, sizeof input->bits);
    }
    return NULL;
}

const char *assay_job_from_run(assay_arena *arena, const assay_binary *module, const char *entry,
                               const assay_inputs *inputs, const assay_outcome *outcomes,
                               uint32_t outcome_count, assay_job *job) {
    *job = (assay_job){module, entry};
    const assay_module *m = assay_module_load(arena, module);
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    assay_foreach (const driver_descriptor, d, &descriptors.used)
        if (assay_holds_texels(d->kind)) return "it uses an image or a sampler";
    return driver_job_of_buffers(arena, m, inputs, outcomes, outcome_count, job);
}
