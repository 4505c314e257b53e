/* Memory with more than one view, with gaps, or with values narrower than a word. */
#include "gen.h"

enum { ALIASED_ROWS = 16 };

static void declare_aliased_bindings(gen *g) {
    assay_id rows = gen_rows_of(g, g->uint_type, ALIASED_ROWS, GEN_ROW);
    assay_id view = gen_chance(g, 60)
                        ? gen_resource(g, SpvStorageClassUniform,
                                       gen_block_type(g, false, 0, &rows, 1), BINDING_ALIASED_VIEW)
                        : gen_storage_buffer(g, rows, BINDING_ALIASED_VIEW);
    DECORATE(g, view, SpvDecorationAliased);
    DECORATE(g, gen_storage_buffer(g, rows, BINDING_ALIASED_DATA), SpvDecorationAliased);
}

/* A store through one binding may change what another reads, even a uniform block. */
void gen_aliased_bindings(gen *g) {
    if (!g->io.bound[BINDING_ALIASED_VIEW]) declare_aliased_bindings(g);
    gen_if has_row = gen_begin_if(
        g, OP(g, SpvOpULessThan, g->bool_type, g->invocation, gen_uint(g, ALIASED_ROWS)), false);
    assay_id view = gen_member(g, gen_own_element(g, g->io.bound[BINDING_ALIASED_VIEW]), 0);
    assay_id data = gen_member(g, gen_own_element(g, g->io.bound[BINDING_ALIASED_DATA]), 0);
    assay_id old = gen_load(g, view);
    if (gen_chance(g, 50)) {
        EMIT(g, code, SpvOpStore, data, OP(g, SpvOpIAdd, g->uint_type, old, gen_uint(g, 1)));
        gen_observe(g, gen_load(g, view));
    } else {
        EMIT(g, code, SpvOpStore, data, gen_value(g, g->uint_type));
        gen_use_in_branch(g, old);
    }
    gen_end_if(g, &has_row);
}

/* Records of a word and a row, and a second view of them that keeps a word in the gap. */
static void declare_padded(gen *g) {
    assay_id uint = g->uint_type;
    assay_id record =
        gen_laid_out_struct(g, GEN_ROW, GEN_WORDS(uint, gen_vector_type(g, uint, ONE_OF(g, 2, 4))));
    assay_id records =
        gen_storage_buffer(g, gen_array_type(g, record, 0, 2 * GEN_ROW), BINDING_PADDED);
    /* All bindings that are Aliased may be one buffer, and other layouts would then race. */
    if (HAS(g, ALIASING)) return;
    assay_id tags = gen_laid_out_struct(g, 4, GEN_WORDS(uint, uint));
    g->io.padded_tags =
        gen_storage_buffer(g, gen_array_type(g, tags, 0, 2 * GEN_ROW), BINDING_PADDED);
    DECORATE(g, records, SpvDecorationAliased);
    DECORATE(g, g->io.padded_tags, SpvDecorationAliased);
}

void gen_padded_stores(gen *g) {
    if (!g->io.bound[BINDING_PADDED]) declare_padded(g);
    if (g->io.padded_tags)
        EMIT(g, code, SpvOpStore, gen_member(g, gen_own_element(g, g->io.padded_tags), 1),
             gen_value(g, g->uint_type));
    assay_id record = gen_own_element(g, g->io.bound[BINDING_PADDED]), values[2];
    for (uint32_t i = 0; i < 2; i++)
        values[i] = gen_value(g, gen_element_type(g, gen_pointee(g, record), i));
    for (uint32_t i = 0; i < 2; i++) EMIT(g, code, SpvOpStore, gen_member(g, record, i), values[i]);
}

enum { BYTE, SHORTS, HALF };

/* The types come without the capabilities for arithmetic, unless other features add those. */
static void declare_narrow(gen *g) {
    gen_capability(g, SpvCapabilityStorageBuffer8BitAccess);
    gen_capability(g, SpvCapabilityStorageBuffer16BitAccess);
    assay_id shorts = gen_vector_type(g, INTERN(g, SpvOpTypeInt, 0, 16, 0), 2);
    assay_id record = gen_laid_out_struct(
        g, 4,
        GEN_WORDS(INTERN(g, SpvOpTypeInt, 0, 8, 0), shorts, INTERN(g, SpvOpTypeFloat, 0, 16)));
    gen_storage_buffer(g, gen_array_type(g, record, 0, 12), BINDING_NARROW);
}

/* A conversion with a rounding mode may feed only a store. */
static void rounded_stores(gen *g, assay_id half) {
    assay_id value = gen_bounded(g, gen_load_input(g, true), 1000);
    gen_if selection = gen_begin_if(g, gen_divergent_condition(g), true);
    for (uint32_t arm = 0; arm < 2; arm++) {
        if (arm) gen_begin_else(g, &selection);
        assay_id rounded = OP(g, SpvOpFConvert, gen_pointee(g, half), value);
        DECORATE(g, rounded, SpvDecorationFPRoundingMode,
                 ONE_OF(g, SpvFPRoundingModeRTE, SpvFPRoundingModeRTZ));
        EMIT(g, code, SpvOpStore, half, rounded);
    }
    gen_end_if(g, &selection);
}

static assay_id read_narrow(gen *g, const gen_bait *bait) {
    assay_id narrow = gen_load(g, bait->operands[0]);
    uint32_t lanes = gen_lanes(g, gen_type_of(g, narrow));
    assay_id wide = OP(g, bait->opcode, gen_vector_type(g, g->uint_type, lanes), narrow);
    return lanes == 1 ? wide : OP(g, SpvOpCompositeExtract, g->uint_type, wide, 1);
}

void gen_narrow_storage(gen *g) {
    if (!g->io.bound[BINDING_NARROW]) declare_narrow(g);
    uint32_t member = HAS(g, FLOATS) && gen_chance(g, 40) ? HALF : ONE_OF(g, BYTE, SHORTS);
    assay_id place = gen_member(g, gen_own_element(g, g->io.bound[BINDING_NARROW]), member);
    if (member == HALF) {
        rounded_stores(g, place);
        return;
    }
    assay_id type = gen_pointee(g, place),
             wide = gen_vector_type(g, g->uint_type, gen_lanes(g, type));
    if (gen_chance(g, 50))
        EMIT(g, code, SpvOpStore, place, OP(g, SpvOpUConvert, type, gen_value(g, wide)));
    gen_tempt(g, &(gen_bait){read_narrow, ONE_OF(g, SpvOpUConvert, SpvOpSConvert), {place}});
}
