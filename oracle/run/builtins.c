/* Input variables. Built-ins that say where an invocation is follow from the dispatch; the rest
 * are inputs, kept within the range that a device could give. */
#include "machine.h"

#include <math.h>

static uint32_t local_id(const machine *m, unsigned lane, uint32_t axis) {
    const uint32_t *size = m->entry->group_size;
    uint32_t index = interp_local_index(m, lane);
    if (!size[0]) return 0;
    if (axis == 2) return index / (size[0] * size[1]);
    index %= size[0] * size[1];
    if (!m->entry->square_quads) return axis ? index / size[0] : index % size[0];
    uint32_t quad = index / 4, across = size[0] / 2;
    return axis ? quad / across * 2 + index / 2 % 2 : quad % across * 2 + index % 2;
}

/* Not the lane's own place: a run without subgroup operations may start within a subgroup. */
static uint32_t place_in_subgroup(const machine *m, unsigned lane) {
    return interp_local_index(m, lane) % m->subgroup_size;
}

static uint32_t subgroup_mask(const machine *m, unsigned lane, uint32_t builtin, uint32_t word) {
    uint64_t self = 1ull << place_in_subgroup(m, lane), below = self - 1;
    uint64_t mask = builtin == SpvBuiltInSubgroupEqMask   ? self
                    : builtin == SpvBuiltInSubgroupGeMask ? ~below
                    : builtin == SpvBuiltInSubgroupGtMask ? ~below & ~self
                    : builtin == SpvBuiltInSubgroupLeMask ? below | self
                                                          : below;
    return word < 2 ? (mask & interp_ones(m->subgroup_size)) >> 32 * word : 0;
}

/* False if the dispatch does not decide it. */
static bool from_dispatch(const machine *m, unsigned lane, uint32_t builtin, uint32_t word,
                          uint32_t *value, uint64_t *taint) {
    const uint32_t *size = m->entry->group_size;
    uint32_t axis = word % 3;
    uint64_t group_taint =
        interp_input_taint(m, assay_dispatch_place(ASSAY_DISPATCH_FIRST_GROUP_X + axis));
    uint64_t local_taint =
        interp_input_taint(m, assay_dispatch_place(ASSAY_DISPATCH_FIRST_INVOCATION));
    switch (builtin) {
    case SpvBuiltInWorkgroupSize: return *value = size[axis], true;
    case SpvBuiltInNumWorkgroups: return *value = m->group_end[axis], *taint |= group_taint, true;
    case SpvBuiltInWorkgroupId: return *value = m->group[axis], *taint |= group_taint, true;
    case SpvBuiltInLocalInvocationId:
        return *value = local_id(m, lane, axis), *taint |= local_taint, true;
    case SpvBuiltInGlobalInvocationId:
        *taint |= group_taint | local_taint;
        return *value = m->group[axis] * size[axis] + local_id(m, lane, axis), true;
    case SpvBuiltInLocalInvocationIndex:
        *taint |= local_taint;
        *value = (local_id(m, lane, 2) * size[1] + local_id(m, lane, 1)) * size[0] +
                 local_id(m, lane, 0);
        return true;
    case SpvBuiltInInvocationId: return *value = interp_local_index(m, lane), size[0];
    case SpvBuiltInHelperInvocation: return *value = m->wave->helpers >> lane & 1, true;
    case SpvBuiltInSubgroupSize: return *value = m->subgroup_size, true;
    case SpvBuiltInSubgroupLocalInvocationId: return *value = place_in_subgroup(m, lane), true;
    case SpvBuiltInSubgroupId: return *value = interp_local_index(m, lane) / m->subgroup_size, true;
    case SpvBuiltInNumSubgroups:
        return *value = (size[0] * size[1] * size[2] + m->subgroup_size - 1) / m->subgroup_size,
               true;
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask: return *value = subgroup_mask(m, lane, builtin, word), true;
    default: return false;
    }
}

/* The input gives the quad's first pixel. */
static uint32_t pixel_centre(uint32_t bits, unsigned lane, uint32_t axis) {
    float position = interp_float(bits);
    position = position >= 0 ? fminf(position, 16382) : 0;
    return interp_float_bits(2 * floorf(position / 2) + (float)(lane >> axis & 1) + 0.5f);
}

/* A value that varies over a quad starts near that of the quad's first invocation, in most inputs,
 * so that branches on it do not diverge there and leave the derivatives undefined. */
static uint32_t read_varying(machine *m, assay_place place, unsigned lane) {
    assay_inputs *inputs = m->inputs;
    const assay_input *known = assay_inputs_find(inputs, place);
    if (known) return known->bits;
    uint32_t bits = assay_inputs_generate(inputs, place, ASSAY_WORD_FLOAT);
    if (inputs->seed % 4 && !inputs->fallback) {
        assay_place corner = {place.space, place.index - assay_invocation_index(lane % 4, 0, 0)};
        uint32_t first = assay_inputs_read(inputs, corner, ASSAY_WORD_FLOAT);
        float slope = inputs->style >= ASSAY_STYLE_EXACT ? 0 : interp_float(bits) / 64;
        bits = slope == 0 ? first : interp_float_bits(interp_float(first) + slope);
    }
    assay_inputs_set(inputs, place, ASSAY_WORD_FLOAT, bits);
    return bits;
}

uint32_t interp_read_input(machine *m, unsigned lane, const interp_slot *slot, uint32_t vertex,
                           uint64_t *taint) {
    uint32_t builtin =
        slot->space >> 56 == ASSAY_PLACE_BUILTIN_INPUT ? (uint32_t)slot->space : UINT32_MAX;
    uint32_t value, model = m->entry->public.model;
    if (builtin != UINT32_MAX && from_dispatch(m, lane, builtin, slot->word, &value, taint))
        return value;
    bool is_pixel = builtin == SpvBuiltInFragCoord && slot->word < 2;
    bool varies = model == SpvExecutionModelFragment && slot->type == ASSAY_WORD_FLOAT &&
                  !(slot->flags & (IS_FLAT | IS_PER_VERTEX | IS_PER_PRIMITIVE)) && !is_pixel;
    bool is_common = builtin == SpvBuiltInLaunchSizeKHR || builtin == SpvBuiltInDrawIndex;
    uint32_t owner = m->entry->group_size[0] || is_common            ? 0
                     : model == SpvExecutionModelFragment && !varies ? lane & ~3u
                                                                     : lane;
    assay_place place = {slot->space, assay_invocation_index(owner, vertex, slot->word)};
    *taint |= interp_input_taint(m, place);
    value = varies && lane % 4 ? read_varying(m, place, lane)
                               : assay_inputs_read(m->inputs, place, slot->type);
    switch (builtin) {
    case SpvBuiltInFragCoord: return is_pixel ? pixel_centre(value, lane, slot->word) : value;
    case SpvBuiltInPatchVertices: return 1 + (value - 1) % 32;
    case SpvBuiltInInvocationId:
    case SpvBuiltInSampleId: return value % 64;
    case SpvBuiltInLaunchSizeKHR: return ASSAY_MAX(value, 1);
    default: return value;
    }
}

void interp_do_is_flat(machine *m, const interp_op *op) {
    interp_foreach_lane (lane, m->active) {
        uint32_t cell = interp_at(m, op->a)[lane] / 4,
                 index = interp_at(m, op->a + 1)[lane] >> HANDLE_SHIFT;
        const interp_variable *input =
            index < m->program->variables.count ? &m->program->variables.items[index] : NULL;
        interp_at(m, op->dst)[lane] =
            input && input->slot_count && input->slots[cell % input->slot_count].flags & IS_FLAT;
    }
    interp_set_state(m, op->dst, 1, (cell_state){0});
}
