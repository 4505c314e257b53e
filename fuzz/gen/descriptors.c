/* Arrays of descriptors, descriptors that may be unbound, and other places whose index must be in
 * range or uniform. */
#include "gen.h"

enum { DESCRIPTORS = 2, TABLE_HEAD = 4 };

/* A few words, and after them an array of which only the length is asked. */
static assay_id table_type(gen *g) {
    assay_id uint = g->uint_type;
    assay_id type = gen_block_type(
        g, true, 4 * TABLE_HEAD,
        GEN_WORDS(gen_array_type(g, uint, TABLE_HEAD, 4), gen_array_type(g, uint, 0, 4)));
    for (uint32_t member = gen_chance(g, 70) ? 0 : 2; member < 2; member++)
        EMIT(g, annotations, SpvOpMemberDecorate, type, member, SpvDecorationNonWritable);
    return type;
}

static assay_id descriptor(gen *g, gen_binding binding) {
    if (g->io.bound[binding]) return g->io.bound[binding];
    bool is_table = binding == BINDING_TABLES || binding == BINDING_OPTIONAL_TABLE;
    assay_id type =
        is_table ? table_type(g)
                 : gen_block_type(g, false, 0, GEN_WORDS(gen_vector_type(g, g->uint_type, 4)));
    if (binding == BINDING_TABLES || binding == BINDING_BLOCKS) {
        gen_capability(g, is_table ? SpvCapabilityStorageBufferArrayDynamicIndexing
                                   : SpvCapabilityUniformBufferArrayDynamicIndexing);
        type = gen_array_type(g, type, DESCRIPTORS, 0);
    }
    return gen_resource(g, is_table ? g->io.buffer_class : SpvStorageClassUniform, type, binding);
}

enum { VARIABLE, INDEX, IS_NON_UNIFORM }; /* the bait's operands; INDEX may be ASSAY_NO_ID */

static assay_id marked(gen *g, const gen_bait *bait, assay_id value) {
    if (bait->operands[IS_NON_UNIFORM]) DECORATE(g, value, SpvDecorationNonUniform);
    return value;
}

static assay_id chosen_descriptor(gen *g, const gen_bait *bait) {
    if (!bait->operands[INDEX]) return bait->operands[VARIABLE];
    return marked(g, bait, gen_element(g, bait->operands[VARIABLE], bait->operands[INDEX]));
}

static assay_id load_through_parameter(gen *g, const assay_id *parameters) {
    DECORATE(g, parameters[0], SpvDecorationNonUniform);
    return gen_load(g, parameters[0]);
}

static assay_id read_word(gen *g, const gen_bait *bait) {
    uint32_t storage = gen_info(g, gen_type_of(g, bait->operands[VARIABLE]))->storage;
    assay_id type = gen_pointer_type(g, storage, g->uint_type), zero = gen_uint(g, 0),
             one = gen_uint(g, 1);
    assay_id word = bait->operands[INDEX] && gen_chance(g, 60)
                        ? OP(g, SpvOpAccessChain, type, bait->operands[VARIABLE],
                             bait->operands[INDEX], zero, one)
                        : OP(g, SpvOpAccessChain, type, chosen_descriptor(g, bait), zero, one);
    bool may_be_passed =
        HAS(g, CALLS) && HAS(g, VARIABLE_POINTERS) && storage == SpvStorageClassStorageBuffer;
    if (bait->operands[IS_NON_UNIFORM] && may_be_passed)
        return gen_call_helper(g, g->uint_type, load_through_parameter, &word, 1);
    return gen_load(g, marked(g, bait, word));
}

/* Passes like to split such a load, or to join such loads, and then make a pointer anew. */
static assay_id read_row(gen *g, const gen_bait *bait) {
    assay_id uint = g->uint_type,
             row =
                 gen_member(g, gen_element(g, bait->operands[VARIABLE], bait->operands[INDEX]), 0);
    if (gen_chance(g, 50))
        return OP(g, SpvOpCompositeExtract, uint, gen_load(g, marked(g, bait, row)), 1);
    assay_id sum = gen_uint(g, 0);
    for (uint32_t i = 0; i < 3; i++)
        sum = OP(g, SpvOpIAdd, uint, sum, gen_load(g, marked(g, bait, gen_member(g, row, i))));
    return sum;
}

static assay_id read_length(gen *g, const gen_bait *bait) {
    return OP(g, SpvOpArrayLength, g->uint_type, chosen_descriptor(g, bait), 1);
}

static assay_id sample_corner(gen *g, assay_id image) {
    assay_id vec2 = gen_vector_type(g, g->float_type, 2);
    assay_id texel =
        OP(g, SpvOpImageSampleExplicitLod, gen_vector_type(g, g->float_type, 4), image,
           gen_float(g, vec2, 0.25), SpvImageOperandsLodMask, gen_float(g, g->float_type, 0));
    return OP(g, SpvOpCompositeExtract, g->float_type, texel, 0);
}

static assay_id sample_through_parameter(gen *g, const assay_id *parameters) {
    DECORATE(g, parameters[0], SpvDecorationNonUniform);
    return sample_corner(g, parameters[0]);
}

static assay_id read_image(gen *g, const gen_bait *bait) {
    assay_id image = gen_load(g, chosen_descriptor(g, bait));
    if (bait->operands[IS_NON_UNIFORM] && HAS(g, CALLS) && gen_chance(g, 60))
        return gen_call_helper(g, g->float_type, sample_through_parameter, &image, 1);
    return sample_corner(g, marked(g, bait, image));
}

static assay_id varying_index(gen *g) {
    return gen_masked(g, OP(g, SpvOpIAdd, g->uint_type, g->invocation, gen_uniform_word(g)),
                      DESCRIPTORS - 1);
}

/* The index is the same for all, and in range only under the guard. */
static void guard_index(gen *g, gen_bait *bait, uint32_t count) {
    bait->operands[INDEX] = gen_masked(g, gen_uniform_word(g), 2 * count - 1);
    bait->guard = OP(g, SpvOpULessThan, g->bool_type, bait->operands[INDEX], gen_uint(g, count));
}

/* The index is 0 or 1, and so the same for all who take one side of the branch on it. */
static void divide_by_index(gen *g, gen_bait *bait) {
    bait->operands[INDEX] = varying_index(g);
    bait->divider = OP(g, SpvOpIEqual, g->bool_type, bait->operands[INDEX], gen_uint(g, 0));
}

/* Each trip serves the invocations that share the first one's index, and those then leave. */
static void waterfall(gen *g, gen_bait *bait) {
    gen_capability(g, SpvCapabilityGroupNonUniformBallot);
    assay_id index = varying_index(g);
    gen_loop loop = gen_begin_loop(g);
    assay_id first = OP(g, SpvOpGroupNonUniformBroadcastFirst, g->uint_type,
                        gen_uint(g, SpvScopeSubgroup), index);
    gen_if selection = gen_begin_if(g, OP(g, SpvOpINotEqual, g->bool_type, first, index), false);
    gen_jump(g, &loop.latch);
    gen_end_if(g, &selection);
    bait->operands[INDEX] = gen_chance(g, 70) ? index : first;
    gen_observe(g, bait->emit(g, bait));
    gen_jump(g, &loop.merge);
    gen_end_loop(g, &loop);
}

void gen_descriptor_array(gen *g) {
    gen_bait bait = {gen_chance(g, 30) ? read_row : read_word};
    uint32_t capability = SpvCapabilityStorageBufferArrayNonUniformIndexing;
    if (HAS(g, IMAGES) && gen_chance(g, 60)) {
        bait = (gen_bait){read_image, .operands = {gen_combined_images(g)}};
        gen_capability(g, SpvCapabilitySampledImageArrayDynamicIndexing);
        capability = SpvCapabilitySampledImageArrayNonUniformIndexing;
    } else if (gen_chance(g, 35)) {
        bait.operands[VARIABLE] = descriptor(g, BINDING_BLOCKS);
        capability = SpvCapabilityUniformBufferArrayNonUniformIndexing;
    } else {
        bait.operands[VARIABLE] = descriptor(g, BINDING_TABLES);
        if (gen_chance(g, 30)) bait.emit = read_length;
    }
    if (HAS(g, SUBGROUPS) && HAS(g, LOOPS) && gen_chance(g, 45)) {
        waterfall(g, &bait);
        return;
    }
    if (gen_chance(g, HAS(g, CALLS) && bait.emit == read_image ? 70 : 40)) {
        gen_core_capability(g, SpvCapabilityShaderNonUniform, 5, "SPV_EXT_descriptor_indexing");
        gen_capability(g, capability);
        bait.operands[IS_NON_UNIFORM] = true;
        bait.operands[INDEX] = varying_index(g);
        if (gen_chance(g, 30)) marked(g, &bait, bait.operands[INDEX]);
    } else if (gen_chance(g, 60)) {
        guard_index(g, &bait, DESCRIPTORS);
    } else {
        divide_by_index(g, &bait);
    }
    gen_tempt(g, &bait);
}

/* A flag among the inputs says whether it is bound. */
void gen_optional_descriptor(gen *g) {
    bool is_table = gen_chance(g, 40);
    gen_bait bait = {is_table && gen_chance(g, 50) ? read_length : read_word};
    bait.operands[VARIABLE] =
        descriptor(g, is_table ? BINDING_OPTIONAL_TABLE : BINDING_OPTIONAL_BLOCK);
    assay_id flags =
        gen_load(g, gen_member(g, gen_member(g, gen_member(g, g->io.inputs, 0), 0), is_table));
    bait.guard = OP(g, SpvOpINotEqual, g->bool_type, gen_masked(g, flags, 1), gen_uint(g, 0));
    gen_tempt(g, &bait);
}

static assay_id read_element(gen *g, const gen_bait *bait) {
    assay_id element = chosen_descriptor(g, bait);
    return gen_load(g,
                    gen_pointee(g, element) == g->uint_type ? element : gen_member(g, element, 1));
}

void gen_guarded_element(gen *g) {
    gen_bait bait = {read_element};
    bait.operands[VARIABLE] =
        g->scratch && gen_chance(g, 60) ? g->scratch : gen_member(g, g->io.inputs, 0);
    guard_index(g, &bait, gen_info(g, gen_pointee(g, bait.operands[VARIABLE]))->count);
    gen_tempt(g, &bait);
}

/* The inputs may be push constants, which take only uniform indices. A copy of them takes any. */
void gen_input_array(gen *g) {
    gen_bait bait = {read_element, .operands = {gen_member(g, g->io.inputs, 0)}};
    if (g->minor_version < 4 || gen_chance(g, 50)) {
        divide_by_index(g, &bait);
        gen_tempt(g, &bait);
        return;
    }
    assay_id type = gen_rows_of(g, g->uint_type, 2, 0), copy = gen_variable(g, type, ASSAY_NO_ID);
    EMIT(g, code, SpvOpStore, copy,
         OP(g, SpvOpCopyLogical, type, gen_load(g, bait.operands[VARIABLE])));
    bait.operands[VARIABLE] = copy;
    bait.operands[INDEX] = varying_index(g);
    gen_observe(g, read_element(g, &bait));
}
