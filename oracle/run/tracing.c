/* Follows the work of blocks. What a block computes or stores takes its mark, and that of each
 * condition on which its running hangs. */
#include "machine.h"

void interp_trace_arrival(machine *m, const interp_op *op) {
    while (op->code != OP_END && !interp_ends_block(op) && !(op->code == OP_CALL && op->n)) op++;
    wave *w = m->wave;
    uint32_t depth = w->frames.count;
    while (w->controls.count) {
        control last = assay_last(&w->controls);
        if (last.depth < depth || (last.depth == depth && op->dst < last.join)) break;
        w->controls.count--;
    }
    m->work = w->controls.count ? assay_last(&w->controls).taint : 0;
    if (op->code != OP_END) m->work |= m->options->tracing->marks[op->dst];
}

void interp_trace_control(machine *m, const interp_op *op, uint64_t taint) {
    wave *w = m->wave;
    control next = {w->frames.count,
                    op->code == OP_CALL ? UINT32_MAX : m->options->tracing->joins[op->dst],
                    m->work | taint};
    bool repeats = w->controls.count && assay_last(&w->controls).depth == next.depth &&
                   assay_last(&w->controls).join == next.join;
    w->controls.count -= repeats;
    assay_push(m->scratch, &w->controls, next);
}

void interp_trace_operands(machine *m, const interp_op *op) {
    bool has_address = op->code == OP_STORE || op->code == OP_ATOMIC;
    if (has_address && !(op->flags & FIXED_POINTER)) m->work |= interp_state(m, op->a, 2).taint;
    if (op->code == OP_TRANSFER && op->mode) m->work |= interp_state(m, op->dst, op->n).taint;
    if (op->code == OP_IMAGE) {
        const interp_image_op *image = op->data;
        m->work |=
            m->states[image->image].taint |
            interp_state(m, image->coordinate, image->coordinate ? image->dimensions : 0).taint;
    }
}
