/* Atomics, barriers and volatile accesses, under both memory models. No result depends on the
 * schedule: shared atomics commute, and what a hand-over may or may not deliver cancels out. */
#include "gen.h"

enum {
    ACQUIRE = SpvMemorySemanticsAcquireMask,
    RELEASE = SpvMemorySemanticsReleaseMask,
    BOTH_WAYS = SpvMemorySemanticsAcquireReleaseMask
};

static assay_id wide_scope(gen *g) {
    return gen_uint(g, HAS(g, VULKAN_MEMORY_MODEL) ? SpvScopeQueueFamily : SpvScopeDevice);
}

static void shared_counter(gen *g, assay_id value) {
    static const uint32_t commuting[] = {SpvOpAtomicIAdd, SpvOpAtomicXor, SpvOpAtomicUMax,
                                         SpvOpAtomicSMin};
    if (!g->io.bound[BINDING_COUNTERS])
        gen_storage_buffer(g, gen_array_type(g, g->uint_type, ASSAY_COUNT(commuting), 4),
                           BINDING_COUNTERS);
    uint32_t which = gen_below(g, ASSAY_COUNT(commuting));
    assay_id counter = gen_member(g, gen_member(g, g->io.bound[BINDING_COUNTERS], 0), which);
    OP(g, commuting[which], g->uint_type, counter, wide_scope(g), gen_uint(g, 0), value);
}

static assay_id own_atomic(gen *g, assay_id value) {
    assay_id uint = g->uint_type, scope = wide_scope(g), relaxed = gen_uint(g, 0);
    assay_id own = gen_element(g, g->scratch, gen_index_below(g, GEN_SCRATCH));
    switch (gen_below(g, 6)) {
    case 0:
        return OP(g, ONE_OF(g, SpvOpAtomicLoad, SpvOpAtomicIIncrement, SpvOpAtomicIDecrement), uint,
                  own, scope, relaxed);
    case 1: EMIT(g, code, SpvOpAtomicStore, own, scope, relaxed, value); return ASSAY_NO_ID;
    case 2:
        return OP(g, SpvOpAtomicCompareExchange, uint, own, scope, relaxed, relaxed, value,
                  gen_value(g, uint));
    default:
        return OP(g,
                  ONE_OF(g, SpvOpAtomicExchange, SpvOpAtomicISub, SpvOpAtomicAnd, SpvOpAtomicOr,
                         SpvOpAtomicUMin, SpvOpAtomicSMax),
                  uint, own, scope, relaxed, value);
    }
}

void gen_atomic(gen *g) {
    assay_id value = gen_value(g, g->uint_type);
    if (gen_chance(g, 35))
        shared_counter(g, value);
    else
        gen_offer(g, own_atomic(g, value));
}

void gen_make_coherent(gen *g, assay_id object) {
    if (!HAS(g, VULKAN_MEMORY_MODEL)) DECORATE(g, object, SpvDecorationCoherent);
}

static assay_id coherence_scope(gen *g) {
    return g->io.group_size ? gen_uint(g, SpvScopeWorkgroup) : wide_scope(g);
}

assay_id gen_load_coherent(gen *g, assay_id pointer) {
    if (!HAS(g, VULKAN_MEMORY_MODEL)) return gen_load(g, pointer);
    return OP(g, SpvOpLoad, gen_pointee(g, pointer), pointer,
              SpvMemoryAccessMakePointerVisibleMask | SpvMemoryAccessNonPrivatePointerMask,
              coherence_scope(g));
}

void gen_store_coherent(gen *g, assay_id pointer, assay_id value) {
    if (HAS(g, VULKAN_MEMORY_MODEL))
        EMIT(g, code, SpvOpStore, pointer, value,
             SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessNonPrivatePointerMask,
             coherence_scope(g));
    else
        EMIT(g, code, SpvOpStore, pointer, value);
}

/* A word for each invocation of the workgroup, in workgroup memory or in a buffer. */
typedef struct mailboxes {
    assay_id own, other; /* pointers; the other is a neighbour's, whose neighbour this one is */
    uint32_t memory;     /* as a mask of memory semantics */
} mailboxes;

static mailboxes in_array(gen *g, assay_id array, assay_id index, uint32_t memory) {
    assay_id own = gen_element(g, array, index);
    assay_id neighbour = OP(g, SpvOpBitwiseXor, g->uint_type, index, gen_uint(g, 1));
    return (mailboxes){own, gen_element(g, array, neighbour), memory};
}

static mailboxes in_workgroup(gen *g, assay_id *variable) {
    if (!*variable)
        *variable =
            gen_global_variable(g, SpvStorageClassWorkgroup,
                                gen_array_type(g, g->uint_type, g->io.group_size, 0), ASSAY_NO_ID);
    assay_id index = gen_load(g, gen_built_in(g, g->uint_type, SpvBuiltInLocalInvocationIndex));
    return in_array(g, *variable, index, SpvMemorySemanticsWorkgroupMemoryMask);
}

static mailboxes choose_mailboxes(gen *g) {
    if (!HAS(g, HAND_OVERS) || gen_chance(g, 50)) return in_workgroup(g, &g->io.shared);
    if (!g->io.bound[BINDING_MAILBOXES])
        gen_make_coherent(
            g, gen_storage_buffer(g, gen_array_type(g, g->uint_type, 0, 4), BINDING_MAILBOXES));
    return in_array(g, gen_member(g, g->io.bound[BINDING_MAILBOXES], 0), g->invocation,
                    SpvMemorySemanticsUniformMemoryMask);
}

static void barrier(gen *g, uint32_t memory) {
    assay_id scope = gen_uint(g, SpvScopeWorkgroup);
    if (memory != SpvMemorySemanticsWorkgroupMemoryMask && !HAS(g, VULKAN_MEMORY_MODEL) &&
        gen_chance(g, 50)) {
        /* As GLSL has it: memoryBarrier(); barrier(). */
        EMIT(g, code, SpvOpMemoryBarrier, wide_scope(g), gen_uint(g, BOTH_WAYS | memory));
        memory = SpvMemorySemanticsWorkgroupMemoryMask;
    }
    EMIT(g, code, SpvOpControlBarrier, scope, scope, gen_uint(g, BOTH_WAYS | memory));
}

void gen_barrier_exchange(gen *g) {
    mailboxes boxes = choose_mailboxes(g);
    assay_id first = ASSAY_NO_ID;
    for (uint32_t n = ONE_OF(g, 1, 2); n > 0; n--) {
        gen_store_coherent(
            g, boxes.own,
            OP(g, SpvOpIAdd, g->uint_type, gen_value(g, g->uint_type), g->invocation));
        barrier(g, boxes.memory);
        assay_id word = gen_load_coherent(g, boxes.other);
        barrier(g, boxes.memory);
        if (first)
            gen_offer(g, word);
        else
            first = word;
    }
    gen_use_in_branch(g, first);
}

static assay_id post_texel(gen *g, const assay_id *parameters) {
    gen_make_coherent(g, parameters[0]);
    gen_write_texel(g, parameters[0], parameters[1], parameters[2]);
    return ASSAY_NO_ID;
}

static assay_id peek_texel(gen *g, const assay_id *parameters) {
    gen_make_coherent(g, parameters[0]);
    return gen_read_texel(g, parameters[0], parameters[1]);
}

/* Only the parameters say that the image is Coherent. */
static void exchange_through_image(gen *g) {
    assay_id uint = g->uint_type, image = gen_storage_image(g, BINDING_MAIL_IMAGE);
    gen_call_helper(g, g->void_type, post_texel,
                    GEN_WORDS(image, g->invocation, gen_value(g, uint)));
    barrier(g, SpvMemorySemanticsImageMemoryMask);
    assay_id neighbour = OP(g, SpvOpBitwiseXor, uint, g->invocation, gen_uint(g, 1));
    gen_offer(g, gen_call_helper(g, uint, peek_texel, GEN_WORDS(image, neighbour)));
    barrier(g, SpvMemorySemanticsImageMemoryMask);
}

/* The order comes from memory barriers beside relaxed atomics, or from the atomics themselves. */
typedef struct protocol {
    uint32_t memory;
    bool has_fences;
} protocol;

static void raise_flag(gen *g, protocol p, assay_id flag, uint32_t value) {
    assay_id scope = gen_uint(g, SpvScopeWorkgroup), semantics = gen_uint(g, RELEASE | p.memory);
    if (p.has_fences) EMIT(g, code, SpvOpMemoryBarrier, scope, semantics);
    EMIT(g, code, SpvOpAtomicStore, flag, scope, p.has_fences ? gen_uint(g, 0) : semantics,
         gen_uint(g, value));
}

static gen_if begin_if_raised(gen *g, protocol p, assay_id flag, uint32_t value) {
    assay_id scope = gen_uint(g, SpvScopeWorkgroup), semantics = gen_uint(g, ACQUIRE | p.memory);
    assay_id seen = OP(g, SpvOpAtomicLoad, g->uint_type, flag, scope,
                       p.has_fences ? gen_uint(g, 0) : semantics);
    gen_if selection =
        gen_begin_if(g, OP(g, SpvOpIEqual, g->bool_type, seen, gen_uint(g, value)), false);
    if (p.has_fences) EMIT(g, code, SpvOpMemoryBarrier, scope, semantics);
    return selection;
}

/* Each reads its mailbox and lends it to its neighbour, who fills it and hands it back. Nobody
 * waits. */
static void lend_mailbox(gen *g) {
    enum { KEPT, LENT, FILLED };
    mailboxes boxes = choose_mailboxes(g), flags = in_workgroup(g, &g->io.flags);
    protocol p = {boxes.memory, gen_chance(g, 60)};
    /* A fence orders through an atomic only if it names that atomic's memory too. */
    if (p.has_fences) p.memory |= flags.memory;
    assay_id uint = g->uint_type, letter = gen_uniform_word(g), zero = gen_uint(g, 0);
    EMIT(g, code, SpvOpAtomicStore, flags.own, gen_uint(g, SpvScopeWorkgroup), zero,
         gen_uint(g, KEPT));
    gen_store_coherent(g, boxes.other, OP(g, SpvOpNot, uint, letter));
    barrier(g, boxes.memory | flags.memory);

    assay_id old = gen_load_coherent(g, boxes.own);
    raise_flag(g, p, flags.own, LENT);
    gen_use_in_branch(g, old);
    gen_if selection = begin_if_raised(g, p, flags.other, LENT);
    gen_store_coherent(g, boxes.other, letter);
    raise_flag(g, p, flags.other, FILLED);
    gen_end_if(g, &selection);

    gen_cell received = gen_open_cell(g, letter);
    selection = begin_if_raised(g, p, flags.own, FILLED);
    gen_set_cell(g, received, gen_load_coherent(g, boxes.own));
    gen_end_if(g, &selection);
    gen_observe(g, gen_close_cell(g, received));

    barrier(g, boxes.memory | flags.memory);
    if (boxes.memory != flags.memory) {
        gen_store_coherent(g, boxes.own, zero);
        barrier(g, boxes.memory);
    }
}

void gen_hand_over(gen *g) {
    if (HAS(g, IMAGES) && HAS(g, CALLS) && !HAS(g, VULKAN_MEMORY_MODEL) && gen_chance(g, 70))
        exchange_through_image(g);
    else
        lend_mailbox(g);
}

static assay_id volatile_load(gen *g, const gen_bait *bait) {
    if (!HAS(g, VULKAN_MEMORY_MODEL)) return gen_load(g, bait->operands[0]);
    return OP(g, SpvOpLoad, g->uint_type, bait->operands[0], SpvMemoryAccessVolatileMask);
}

static assay_id volatile_texel(gen *g, const gen_bait *bait) {
    return gen_read_texel(g, bait->operands[0], g->invocation);
}

static assay_id volatile_buffer(gen *g) {
    if (g->io.bound[BINDING_VOLATILE]) return g->io.bound[BINDING_VOLATILE];
    assay_id buffer =
        gen_storage_buffer(g, gen_array_type(g, g->uint_type, 0, 4), BINDING_VOLATILE);
    if (HAS(g, VULKAN_MEMORY_MODEL)) return buffer;
    if (gen_chance(g, 50))
        DECORATE(g, buffer, SpvDecorationVolatile);
    else
        EMIT(g, annotations, SpvOpMemberDecorate, gen_pointee(g, buffer), 0, SpvDecorationVolatile);
    return buffer;
}

void gen_volatile_access(gen *g) {
    gen_bait bait = {volatile_load};
    if (HAS(g, IMAGES) && !HAS(g, VULKAN_MEMORY_MODEL) && gen_chance(g, 80)) {
        if (!g->io.bound[BINDING_VOLATILE_IMAGE])
            DECORATE(g, gen_storage_image(g, BINDING_VOLATILE_IMAGE), SpvDecorationVolatile);
        bait = (gen_bait){volatile_texel, .operands = {g->io.bound[BINDING_VOLATILE_IMAGE]}};
    } else {
        bait.operands[0] = gen_own_element(g, volatile_buffer(g));
    }
    if (gen_chance(g, 60)) bait.emit(g, &bait);
    gen_tempt(g, &bait);
}
