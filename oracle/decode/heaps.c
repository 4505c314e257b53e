/* Descriptor heaps. Each is an unbounded array of descriptors of one size, at a set that no
 * application has. Two variables stand for it: one for its images and samplers, and the next for
 * its buffers. */
#include "decoder.h"

enum { HEAP_SET = 255, DESCRIPTOR_BYTES = 32 };

void interp_decode_heap(decoder *d) {
    const uint32_t *builtin = interp_decoration(d, d->inst->id, WHOLE, SpvDecorationBuiltIn);
    if (!builtin) interp_malformed(d, "a variable without a type is not supported");
    if (d->program->variables.count >= ELEMENT_MASK) interp_malformed(d, "too many variables");
    uint32_t binding = *builtin == SpvBuiltInSamplerHeapEXT;
    interp_id *info = &d->ids[d->inst->id];
    info->type = d->type;
    info->pointer = ASSAY_NEW(d->scratch, interp_pointer);
    info->pointer->handle = d->program->variables.count << HANDLE_SHIFT;
    info->pointer->memory = MEMORY_DESCRIPTORS;
    interp_variable heap = {.id = d->inst->id,
                            .storage = SpvStorageClassUniformConstant,
                            .type = d->type,
                            .space = assay_binding_space(ASSAY_PLACE_TEXEL, HEAP_SET, binding, 0),
                            .is_heap = true};
    assay_push(d->arena, &d->program->variables, heap);
    heap.storage = SpvStorageClassStorageBuffer;
    heap.space = assay_binding_space(ASSAY_PLACE_BUFFER, HEAP_SET, binding, 0);
    heap.explicit_layout = heap.shared = true;
    assay_push(d->arena, &d->program->variables, heap);
}

void interp_decode_descriptor_size(decoder *d) {
    interp_require(d, d->type->bits);
    interp_emit(d, OP_CONSTANT, interp_result(d), 1)->a = DESCRIPTOR_BYTES;
}

bool interp_fits_heap(decoder *d, const interp_type *type) {
    for (; interp_is_array(type); type = type->element) {
        const uint32_t *id = interp_decoration(d, type->id, WHOLE, SpvDecorationArrayStrideIdEXT);
        uint32_t stride = id ? interp_structural(d, *id, 0) : type->stride;
        if (stride != DESCRIPTOR_BYTES * type->element->descriptors) return false;
    }
    return !type->members && !type->bits;
}

void interp_decode_buffer_pointer(decoder *d) {
    uint32_t descriptor = interp_cells(d, 0, 2), next = interp_constant(d, 1u << HANDLE_SHIFT);
    interp_require(d, d->type->cells == 2);
    interp_move(d, interp_result(d), descriptor, 1);
    interp_binary(d, SpvOpIAdd, 32, interp_result(d) + 1, 1, descriptor + 1, 0, next, 0);
}
