/* Variables, access chains, loads and stores. A variable is on offer only once it is initialized.
 */
#include "gen.h"

enum { MAX_CHAIN = 5 };

assay_id gen_variable(gen *g, assay_id type, assay_id initializer) {
    uint32_t words[] = {SpvOpVariable, gen_pointer_type(g, SpvStorageClassFunction, type),
                        SpvStorageClassFunction, initializer};
    return gen_define(g, &g->variables, words, initializer ? 4 : 3);
}

assay_id gen_global_variable(gen *g, uint32_t storage, assay_id type, assay_id initializer) {
    uint32_t words[] = {SpvOpVariable, gen_pointer_type(g, storage, type), storage, initializer};
    assay_id variable = gen_define(g, &g->globals, words, initializer ? 4 : 3);
    if (g->minor_version >= 4 || storage == SpvStorageClassInput ||
        storage == SpvStorageClassOutput)
        assay_push(g->arena, &g->interface, variable);
    return variable;
}

/* A Private variable that this function alone uses, and that keeps its value between calls. */
static void own_private(gen *g, assay_id type) {
    assay_id variable =
        gen_offer(g, gen_global_variable(g, SpvStorageClassPrivate, type, gen_constant(g, type)));
    gen_observe(g, variable);
    EMIT(g, code, SpvOpStore, variable, gen_value(g, type));
}

assay_id gen_local(gen *g, assay_id type) {
    if (gen_chance(g, 25)) return gen_offer(g, gen_variable(g, type, gen_constant(g, type)));
    assay_id variable = gen_variable(g, type, ASSAY_NO_ID);
    uint32_t count = gen_info(g, type)->count;
    if (count == 0 || count > 4 || gen_chance(g, 75)) {
        EMIT(g, code, SpvOpStore, variable, gen_value(g, type));
        return gen_offer(g, variable);
    }
    for (uint32_t i = 0; i < count; i++) {
        assay_id element = gen_element_type(g, type, i);
        assay_id place =
            OP(g, SpvOpAccessChain, gen_pointer_type(g, SpvStorageClassFunction, element), variable,
               gen_uint(g, i));
        EMIT(g, code, SpvOpStore, place, gen_value(g, element));
    }
    return gen_offer(g, variable);
}

assay_id gen_load_input(gen *g, bool is_float) {
    assay_id type = is_float ? g->float_type : g->uint_type;
    uint32_t storage = gen_info(g, gen_type_of(g, g->io.inputs))->storage;
    assay_id place =
        OP(g, SpvOpAccessChain, gen_pointer_type(g, storage, type), g->io.inputs,
           gen_uint(g, is_float), gen_uint(g, gen_below(g, 2)), gen_uint(g, gen_below(g, 4)));
    assay_id value = OP(g, SpvOpLoad, type, place);
    /* So that the invocations go different ways. */
    if (!is_float && g->invocation && gen_chance(g, 35))
        value = OP(g, SpvOpIAdd, type, value, g->invocation);
    return value;
}

/* A pointer to one word of this invocation's part of the buffer: all that variable pointers need.
 */
assay_id gen_scratch_pointer(gen *g) {
    assay_id type = gen_pointer_type(g, g->io.buffer_class, g->uint_type);
    uint32_t choice = HAS(g, VARIABLE_POINTERS) && g->budget > 0 ? gen_below(g, 8) : 7;
    if (choice == 0) {
        assay_id condition = gen_value(g, g->bool_type);
        return OP(g, SpvOpSelect, type, condition, gen_scratch_pointer(g), gen_scratch_pointer(g));
    }
    if (choice <= 2) {
        assay_id place =
            OP(g, SpvOpAccessChain, type, g->scratch, gen_index_below(g, GEN_SCRATCH / 2));
        for (; choice > 0; choice--)
            place = OP(g, SpvOpPtrAccessChain, type, place, gen_index_below(g, 3));
        return place;
    }
    for (uint32_t i = 0; choice <= 4 && i < g->register_count; i++)
        if (g->register_types[i] == type && g->at.registers[i]) return g->at.registers[i];
    assay_id words = g->scratch_again && gen_chance(g, 50) ? g->scratch_again : g->scratch;
    return OP(g, SpvOpAccessChain, type, words, gen_index_below(g, ONE_OF(g, 2, 2, GEN_SCRATCH)));
}

static bool is_pointer(const gen *g, const gen_id *value, uint32_t must_be_writable) {
    return gen_kind(g, value->type) == SpvOpTypePointer && !(must_be_writable && value->read_only);
}

static bool points_to(const gen *g, const gen_id *value, uint32_t type) {
    return is_pointer(g, value, false) && gen_info(g, value->type)->element == type;
}

/* The pointer, or one into what it points to. The result can be loaded. */
static assay_id descend(gen *g, assay_id pointer) {
    bool read_only = gen_info(g, pointer)->read_only;
    uint32_t storage = gen_info(g, gen_type_of(g, pointer))->storage;
    assay_id type = gen_pointee(g, pointer);
    while (gen_info(g, type)->laid_out || (gen_info(g, type)->count && gen_chance(g, 65))) {
        uint32_t opcode = gen_chance(g, 80) ? SpvOpAccessChain : SpvOpInBoundsAccessChain;
        uint32_t words[3 + MAX_CHAIN] = {opcode, 0, pointer}, count = 3;
        do {
            const gen_id *info = gen_info(g, type);
            uint32_t member = gen_below(g, info->count);
            /* Vulkan wants dynamically uniform indices into push constants. */
            bool may_vary = info->element && storage != SpvStorageClassPushConstant;
            words[count++] = may_vary ? gen_index_below(g, info->count) : gen_uint(g, member);
            type = gen_element_type(g, type, member);
        } while (count < ASSAY_COUNT(words) && gen_info(g, type)->count && gen_chance(g, 55));
        words[1] = gen_pointer_type(g, storage, type);
        pointer = gen_define(g, &g->code, words, count);
        if (gen_chance(g, 3)) pointer = OP(g, SpvOpCopyObject, words[1], pointer);
        gen_info(g, pointer)->read_only = read_only;
        if (gen_chance(g, 50)) gen_offer(g, pointer);
    }
    return pointer;
}

void gen_memory_statement(gen *g) {
    if (HAS(g, PRIVATES) && gen_chance(g, 5)) own_private(g, gen_any_type(g));
    bool writes = gen_chance(g, 50);
    assay_id pointer =
        g->scratch && gen_chance(g, HAS(g, VARIABLE_POINTERS) || HAS(g, ALIASING) ? 50 : 20)
            ? gen_scratch_pointer(g)
            : gen_find(g, is_pointer, writes);
    if (HAS(g, LOCALS) && (!pointer || gen_chance(g, 18))) {
        gen_local(g, gen_any_type(g));
        return;
    }
    if (!pointer) return;
    pointer = descend(g, pointer);
    assay_id type = gen_pointee(g, pointer);
    if (!writes) {
        uint32_t start = g->code.count;
        assay_id value = OP(g, SpvOpLoad, type, pointer);
        gen_annotate_access(g, start, pointer);
        gen_offer(g, value);
        return;
    }
    assay_id source = gen_chance(g, 15) ? gen_find(g, points_to, type) : ASSAY_NO_ID;
    if (source && source != pointer && gen_info(g, source)->opcode == SpvOpVariable &&
        gen_chance(g, 50)) {
        EMIT(g, code, SpvOpCopyMemory, pointer, source);
        return;
    }
    assay_id value = source ? OP(g, SpvOpLoad, type, source) : gen_value(g, type);
    if (gen_scalar_kind(g, type) == SpvOpTypeInt && gen_chance(g, 35))
        value = OP(g, SpvOpIAdd, type, OP(g, SpvOpLoad, type, pointer), value);
    uint32_t start = g->code.count;
    EMIT(g, code, SpvOpStore, pointer, value);
    gen_annotate_access(g, start, pointer);
}

void gen_observe_memory(gen *g, const gen_id *since) {
    for (gen_id *value = g->at.newest; value->depth > since->depth; value = value->older)
        if (value->opcode == SpvOpVariable && !value->read_only && gen_chance(g, 75))
            gen_observe(g, descend(g, value->id));
}
