/* Arm's tensors. Like an image, one has an element at every coordinate, unless a read gives a value
 * for those outside. An element is a word of its own, at a texel whose x is the innermost
 * coordinate and whose y and z are a digest of the others. */
#include "machine.h"

enum { FIRST_SIZE = 16, LARGEST_SIZE = 1 << 12, X_SHIFT = 2, X_BITS = 22, DIGEST_BITS = 32 };

static uint32_t size_along(machine *m, uint64_t space, uint32_t axis, cell_state *state) {
    assay_place place = {space + assay_space(ASSAY_PLACE_IMAGE - ASSAY_PLACE_TEXEL, 0),
                         FIRST_SIZE + axis};
    state->taint |= interp_input_taint(m, place);
    return 1 + (assay_inputs_read(m->inputs, place, ASSAY_WORD_UINT) - 1) % LARGEST_SIZE;
}

/* Of the element that is `along` past the lane's coordinates. False if it is outside. */
static bool locate(machine *m, const interp_op *op, unsigned lane, uint32_t along,
                   assay_place *place, cell_state *state) {
    uint64_t digest = 0;
    bool is_inside = true;
    for (uint32_t axis = 0; axis < op->extra; axis++) {
        bool is_innermost = axis + 1 == op->extra;
        uint32_t position = interp_at(m, op->b + axis)[lane] + (is_innermost ? along : 0);
        if (op->c) is_inside &= position < size_along(m, place->space, axis, state);
        if (is_innermost)
            place->index = (digest >> DIGEST_BITS << X_BITS | (position & interp_ones(X_BITS)))
                           << X_SHIFT;
        digest = assay_hash(digest + 1, position);
    }
    return is_inside;
}

static void access_element(machine *m, const interp_op *op, unsigned lane, uint64_t space,
                           uint32_t i, cell_state *state) {
    interp_leaf leaf = ((const interp_leaf *)op->data)[i];
    uint32_t cells = interp_cells_of(op->bits), *value = interp_at(m, op->dst + i) + lane;
    assay_place place = {space};
    if (!locate(m, op, lane, i / cells, &place, state)) {
        *value = interp_at(m, op->c + i % cells)[lane];
        return;
    }
    place.index += i % cells;
    memory_word *word = interp_shared_word(m, place, leaf.type, true);
    leaf.offset = 0;
    if (op->sub == SpvOpTensorWriteARM) {
        if (!(m->wave->helpers >> lane & 1))
            interp_write_word(m, op, lane, word, op->dst + i, leaf, state->taint);
        return;
    }
    interp_track_read(m, op, lane, word, interp_ones(leaf.bytes), state->taint);
    *value = word->value.bits & interp_ones(8 * leaf.bytes);
    state->taint |= word->taint;
    state->undefined |= (uint64_t)(word->value.undefined & 1) << lane;
}

void interp_do_tensor(machine *m, const interp_op *op) {
    cell_state address =
        interp_either(interp_state(m, op->a, 1), interp_state(m, op->b, op->extra));
    if (address.undefined & m->active)
        interp_fault(m, op, __builtin_ctzll(address.undefined & m->active), ASSAY_RUN_UNDEFINED,
                     "an undefined tensor or coordinate", address.taint);
    interp_check_uniform(m, op, op->a);
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state state = interp_either(address, interp_state(m, op->c, 1));
        interp_foreach_lane (lane, m->active) {
            uint64_t space;
            const interp_variable *variable =
                interp_resource(m, op, lane, interp_at(m, op->a)[lane], &space);
            if (m->stopped || !variable) return;
            interp_choose_access(m, op, variable);
            if (op->sub == SpvOpTensorQuerySizeARM)
                interp_at(m, op->dst)[lane] =
                    size_along(m, space, interp_at(m, op->b)[lane], &state);
            else
                access_element(m, op, lane, space, i, &state);
        }
        if (op->sub != SpvOpTensorWriteARM) interp_set_state(m, op->dst + i, 1, state);
    }
}
