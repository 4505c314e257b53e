/* Logical, physical and untyped pointers into eight words that are the invocation's own, computed
 * afresh on each trip of a loop or carried round it. */
#include "gen.h"

/* The pointer to one of the words. */
typedef assay_id word_pointer(gen *g, assay_id base, assay_id index);

static bool is_physical(const gen *g, assay_id pointer) {
    return gen_info(g, gen_type_of(g, pointer))->storage == SpvStorageClassPhysicalStorageBuffer;
}

static assay_id load_word(gen *g, assay_id pointer) {
    if (!is_physical(g, pointer)) return OP(g, SpvOpLoad, g->uint_type, pointer);
    return OP(g, SpvOpLoad, g->uint_type, pointer, SpvMemoryAccessAlignedMask, 4);
}

static void store_word(gen *g, assay_id pointer, assay_id word) {
    if (is_physical(g, pointer))
        EMIT(g, code, SpvOpStore, pointer, word, SpvMemoryAccessAlignedMask, 4);
    else
        EMIT(g, code, SpvOpStore, pointer, word);
}

/* The last trip's pointer outlives the loop, and looks like the one that earlier trips used. */
static void walk(gen *g, word_pointer *at, assay_id base) {
    assay_id bound =
        gen_chance(g, 70) ? gen_masked(g, gen_load_input(g, false), 3) : gen_uint(g, 3);
    assay_id word = gen_value(g, g->uint_type);
    gen_loop loop = gen_begin_loop(g);
    assay_id pointer = at(g, base, gen_read_cell(g, loop.counter));
    assay_id counter = gen_count_to(g, &loop, bound);
    if (gen_chance(g, 30)) word = load_word(g, pointer);
    store_word(g, pointer, OP(g, SpvOpIAdd, g->uint_type, word, counter));
    gen_end_loop(g, &loop);
    if (gen_chance(g, 30)) gen_offer(g, load_word(g, pointer));
    store_word(g, pointer, gen_uint(g, gen_below(g, 4)));
}

static void mingle(gen *g, word_pointer *at, assay_id base) {
    assay_id first = at(g, base, gen_masked(g, gen_value(g, g->uint_type), 1));
    assay_id second = at(g, base, gen_uint(g, gen_below(g, 2)));
    for (uint32_t n = 3 + gen_below(g, 3); n > 0; n--) {
        assay_id pointer = ONE_OF(g, first, second);
        if (gen_chance(g, 50))
            gen_offer(g, load_word(g, pointer));
        else
            store_word(g, pointer, gen_value(g, g->uint_type));
    }
}

static void use_words(gen *g, word_pointer *at, assay_id base) {
    if (HAS(g, LOOPS) && gen_chance(g, 60))
        walk(g, at, base);
    else
        mingle(g, at, base);
}

void gen_scratch_walk(gen *g) { walk(g, gen_element, g->scratch); }

/* ---- Physical ---- */

static assay_id physical_word_type(gen *g) {
    return gen_pointer_type(g, SpvStorageClassPhysicalStorageBuffer, g->uint_type);
}

static assay_id by_address(gen *g, assay_id first, assay_id index) {
    assay_id wide = gen_int_type(g, 64, false);
    assay_id offset =
        OP(g, SpvOpUConvert, wide, OP(g, SpvOpIMul, g->uint_type, index, gen_uint(g, 4)));
    assay_id address = OP(g, SpvOpIAdd, wide, OP(g, SpvOpConvertPtrToU, wide, first), offset);
    return OP(g, SpvOpConvertUToPtr, physical_word_type(g), address);
}

static void carry_round_loop(gen *g, assay_id first) {
    assay_id bound = gen_masked(g, gen_load_input(g, false), 3), word = gen_value(g, g->uint_type);
    gen_cell cursor = gen_open_cell(g, first);
    gen_loop loop = gen_begin_loop(g);
    gen_count_to(g, &loop, bound);
    assay_id pointer = gen_read_cell(g, cursor);
    store_word(g, pointer, word);
    gen_set_cell(g, cursor, by_address(g, pointer, gen_uint(g, 1)));
    gen_end_loop(g, &loop);
    store_word(g, gen_close_cell(g, cursor), gen_uint(g, 0));
}

static assay_id addresses(gen *g) {
    if (g->io.bound[BINDING_ADDRESSES]) return g->io.bound[BINDING_ADDRESSES];
    assay_id own = gen_array_type(g, g->uint_type, GEN_SCRATCH, 4);
    assay_id block =
        gen_block_type(g, false, 0, GEN_WORDS(gen_array_type(g, own, 0, 4 * GEN_SCRATCH)));
    assay_id pointer = gen_pointer_type(g, SpvStorageClassPhysicalStorageBuffer, block);
    return gen_resource(g, SpvStorageClassUniform, gen_block_type(g, false, 0, &pointer, 1),
                        BINDING_ADDRESSES);
}

void gen_physical_pointers(gen *g) {
    assay_id own = gen_own_element(g, gen_load(g, gen_member(g, addresses(g), 0)));
    if (!HAS(g, INT64))
        use_words(g, gen_element, own);
    else if (HAS(g, LOOPS) && gen_chance(g, 40))
        carry_round_loop(g, gen_member(g, own, 0));
    else
        use_words(g, by_address, gen_member(g, own, 0));
}

/* ---- Untyped ---- */

static assay_id untyped_pointer_type(gen *g) {
    return INTERN(g, SpvOpTypeUntypedPointerKHR, 0, SpvStorageClassStorageBuffer);
}

static assay_id untyped_buffer(gen *g) {
    if (g->io.bound[BINDING_UNTYPED]) return g->io.bound[BINDING_UNTYPED];
    gen_capability(g, SpvCapabilityUntypedPointersKHR);
    gen_extension(g, "SPV_KHR_untyped_pointers");
    assay_id own = gen_array_type(g, g->uint_type, GEN_SCRATCH, 4);
    assay_id block =
        gen_block_type(g, true, 0, GEN_WORDS(gen_array_type(g, own, 0, 4 * GEN_SCRATCH)));
    assay_id variable = GLOBAL(g, SpvOpUntypedVariableKHR, untyped_pointer_type(g),
                               SpvStorageClassStorageBuffer, block);
    assay_push(g->arena, &g->interface, variable);
    DECORATE(g, variable, SpvDecorationDescriptorSet, 0);
    DECORATE(g, variable, SpvDecorationBinding, BINDING_UNTYPED);
    if (!HAS(g, VULKAN_MEMORY_MODEL) && gen_chance(g, HAS(g, VOLATILE) ? 80 : 20))
        DECORATE(g, variable, SpvDecorationVolatile);
    g->io.bound[BINDING_UNTYPED] = variable;
    return variable;
}

static assay_id untyped_word(gen *g, assay_id buffer, assay_id index) {
    return OP(g, ONE_OF(g, SpvOpUntypedAccessChainKHR, SpvOpUntypedInBoundsAccessChainKHR),
              untyped_pointer_type(g), gen_info(g, buffer)->operands[1], buffer, gen_uint(g, 0),
              g->invocation, index);
}

void gen_untyped_pointers(gen *g) { use_words(g, untyped_word, untyped_buffer(g)); }
