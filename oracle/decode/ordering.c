/* What an access, an atomic or a barrier does for the memory model: its operands under the Vulkan
 * model, and under the older ones what decorations and storage classes imply. */
#include "decoder.h"

static bool has_vulkan_model(const decoder *d) {
    return d->program->memory_model == SpvMemoryModelVulkan;
}

/* One that is not a plain constant counts as the widest. */
static uint8_t scope_at(decoder *d, uint32_t operand) {
    uint64_t scope = SpvScopeDevice;
    interp_literal(d, interp_word(d, operand), &scope);
    switch (scope) {
    case SpvScopeInvocation:
    case SpvScopeShaderCallKHR: return IN_INVOCATION;
    case SpvScopeSubgroup: return IN_SUBGROUP;
    case SpvScopeWorkgroup: return IN_WORKGROUP;
    default: return IN_DEVICE;
    }
}

static interp_semantics semantics_at(decoder *d, uint32_t scope, uint32_t operand) {
    enum {
        BOTH = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask
    };
    static const uint32_t classes[CLASS_COUNT] = {
        SpvMemorySemanticsUniformMemoryMask, SpvMemorySemanticsWorkgroupMemoryMask,
        SpvMemorySemanticsImageMemoryMask, SpvMemorySemanticsOutputMemoryMask};
    uint64_t mask = UINT32_MAX;
    interp_literal(d, interp_word(d, operand), &mask);
    interp_semantics semantics = {.scope = scope_at(d, scope)};
    for (uint32_t i = 0; i < CLASS_COUNT; i++) semantics.classes |= mask & classes[i] ? 1 << i : 0;
    semantics.effects = (mask & (BOTH | SpvMemorySemanticsAcquireMask) ? ACQUIRES : 0) |
                        (mask & (BOTH | SpvMemorySemanticsReleaseMask) ? RELEASES : 0) |
                        (mask & SpvMemorySemanticsMakeAvailableMask ? MAKES_AVAILABLE : 0) |
                        (mask & SpvMemorySemanticsMakeVisibleMask ? MAKES_VISIBLE : 0);
    return semantics;
}

interp_ordering interp_atomic_ordering(decoder *d) {
    interp_ordering order = {.semantics = semantics_at(d, 1, 2)};
    order.access = ACCESS_ATOMIC | ACCESS_NON_PRIVATE | order.semantics.scope;
    uint64_t mask = 0;
    interp_literal(d, d->operands[2], &mask);
    if (mask & SpvMemorySemanticsVolatileMask) order.access |= ACCESS_VOLATILE;
    if (d->opcode == SpvOpAtomicCompareExchange) order.unequal = semantics_at(d, 1, 3);
    return order;
}

interp_ordering interp_pointer_ordering(decoder *d, uint32_t mask_at, bool writes) {
    interp_ordering order = {0};
    uint32_t mask = mask_at < d->count ? d->operands[mask_at++] : 0;
    if (mask & SpvMemoryAccessAlignedMask) {
        uint32_t alignment = interp_word(d, mask_at++);
        order.aligned_bits = alignment ? __builtin_ctz(alignment) : 0;
    }
    uint8_t available = mask & SpvMemoryAccessMakePointerAvailableMask ? scope_at(d, mask_at++) : 0;
    uint8_t visible = mask & SpvMemoryAccessMakePointerVisibleMask ? scope_at(d, mask_at) : 0;
    order.access = (writes ? available : visible) |
                   (mask & SpvMemoryAccessNonPrivatePointerMask ? ACCESS_NON_PRIVATE : 0) |
                   (mask & SpvMemoryAccessVolatileMask ? ACCESS_VOLATILE : 0);
    return order;
}

uint8_t interp_texel_access(decoder *d, uint32_t mask, uint32_t scope_operand) {
    bool has_scope =
        mask & (SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask);
    return (has_scope ? scope_at(d, scope_operand) : 0) |
           (mask & SpvImageOperandsNonPrivateTexelMask ? ACCESS_NON_PRIVATE : 0) |
           (mask & SpvImageOperandsVolatileTexelMask ? ACCESS_VOLATILE : 0);
}

uint8_t interp_decorated_access(decoder *d, uint32_t flags) {
    return (flags & IS_COHERENT && !has_vulkan_model(d) ? ACCESS_COHERENT : 0) |
           (flags & IS_VOLATILE ? ACCESS_VOLATILE : 0);
}

void interp_emit_uniform_check(decoder *d, interp_note_kind kind, unsigned scope, uint32_t cell,
                               uint32_t count) {
    interp_op *op = interp_emit(d, OP_CHECK_UNIFORM, 0, count);
    op->sub = kind;
    op->mode = scope;
    op->a = cell;
}

/* No cells differ within less than the widest scope. */
void interp_emit_note(decoder *d, interp_note_kind kind) {
    interp_emit_uniform_check(d, kind, IN_DEVICE, CELL_ZERO, 0);
}

void interp_check_permission(decoder *d, uint32_t flags, bool reads, bool writes) {
    if (writes && flags & IS_NON_WRITABLE) interp_emit_note(d, NOTE_FORBIDDEN_WRITE);
    if (reads && flags & IS_NON_READABLE) interp_emit_note(d, NOTE_FORBIDDEN_READ);
}

/* Older front ends leave out the order, and mean both. */
static interp_semantics barrier_semantics(decoder *d, uint32_t scope) {
    interp_semantics semantics = semantics_at(d, scope, scope + 1);
    if (!has_vulkan_model(d) && !semantics.effects) semantics.effects = ACQUIRES | RELEASES;
    return semantics;
}

void interp_decode_memory_barrier(decoder *d) {
    interp_semantics semantics = barrier_semantics(d, 0);
    interp_emit(d, OP_FENCE, 0, 0)->order.semantics = semantics;
}

void interp_decode_control_barrier(decoder *d) {
    bool in_subgroup = scope_at(d, 0) == IN_SUBGROUP;
    interp_semantics semantics = barrier_semantics(d, 1);
    /* Vulkan's "tessellation output ordering". */
    if (!has_vulkan_model(d)) {
        if (semantics.scope == IN_INVOCATION) semantics.scope = scope_at(d, 0);
        semantics.classes |= 1 << CLASS_OUTPUT;
    }
    interp_op *op = interp_emit(d, OP_BARRIER, 0, 0);
    op->a = in_subgroup;
    op->order.semantics = semantics;
    d->program->has_barriers = true;
}
