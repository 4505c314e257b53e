/* Arithmetic with RelaxedPrecision is done in 16 bits, and the decoration goes from the module:
 *     %r = OpFAdd %float %a %b   =>   %r = OpFConvert %float (OpFAdd %half (half)%a (half)%b)
 * A relaxed phi, select or shuffle of such results becomes half too, which saves conversions.
 * Variables, images and comparisons keep their types. An instruction's `scratch` says whether it
 * becomes half. */
#include "declarations.h"

/* The type with floats of `width` bits in place of its 32-bit or 16-bit ones. */
static assay_id resized(assay_module *m, assay_id type, uint32_t width) {
    const assay_inst *def = assay_def(m, type);
    bool is_matrix = def->opcode == SpvOpTypeMatrix;
    uint32_t lanes = assay_lane_count(m, is_matrix ? assay_word(def, 0) : type);
    assay_id column = assay_vector_type(m, assay_float_type(m, width), lanes);
    return is_matrix ? assay_intern(m, SpvOpTypeMatrix, 0, ASSAY_WORDS(column, assay_word(def, 1)))
                     : column;
}

static assay_id convert(assay_module *m, assay_inst *before, assay_id value, assay_id type) {
    if (assay_opcode_of(m, type) != SpvOpTypeMatrix)
        return assay_emit(m, before, SpvOpFConvert, type, &value, 1)->id;
    enum { MOST_COLUMNS = 4 };
    assay_id columns[MOST_COLUMNS], from = assay_element_type(m, assay_type_of(m, value), 0);
    uint32_t count = (uint32_t)assay_element_count(m, type);
    for (uint32_t i = 0; i < count; i++) {
        assay_id column =
            assay_emit(m, before, SpvOpCompositeExtract, from, ASSAY_WORDS(value, i))->id;
        columns[i] =
            assay_emit(m, before, SpvOpFConvert, assay_element_type(m, type, 0), &column, 1)->id;
    }
    return assay_emit(m, before, SpvOpCompositeConstruct, type, columns, count)->id;
}

static bool is_move(const assay_inst *inst) {
    return inst->opcode == SpvOpPhi || inst->opcode == SpvOpSelect ||
           (assay_opcode_class(inst->opcode) == ASSAY_CLASS_COMPOSITE &&
            assay_is(inst, ASSAY_OP_COMPUTES));
}

static bool is_half(const assay_inst *inst) {
    return inst->home == ASSAY_IN_BLOCK && inst->scratch;
}

/* Unpacking has its width in its name. */
static bool is_candidate(const assay_module *m, const assay_inst *inst) {
    if (!assay_holds_floats(m, assay_type(inst)) || !inst->block->reachable ||
        (assay_traits(m, inst->id) & (ASSAY_TRAIT_RELAXED | ASSAY_TRAIT_FLOAT_MODE)) !=
            ASSAY_TRAIT_RELAXED)
        return false;
    if (is_move(inst)) return true;
    return assay_is(inst, ASSAY_OP_COMPUTES) && assay_is(inst, ASSAY_OP_CONTRACTS) &&
           assay_holds_floats(m, assay_type_of(m, assay_word(inst, first_argument(inst))));
}

static bool moves_only_halves(const assay_module *m, const assay_inst *move) {
    bool has_half = false;
    assay_foreach_id_operand (use, move) {
        const assay_inst *def = assay_def(m, use->word);
        bool is_index = !assay_type(def) || (!assay_holds_floats(m, assay_type(def)) &&
                                             assay_bit_width(m, assay_type(def)));
        has_half |= is_half(def);
        if (!is_index && !is_half(def) &&
            !(assay_holds_floats(m, assay_type(def)) &&
              (assay_is_constant(def) || def->opcode == SpvOpUndef)))
            return false;
    }
    return has_half;
}

static assay_insts choose(assay_run *run, assay_func *f) {
    const assay_module *m = run->module;
    assay_insts chosen = {0}, doubtful = {0};
    assay_foreach_param (param, f) param->scratch = false;
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            inst->scratch = is_candidate(m, inst);
            if (inst->scratch) assay_push(run->scratch, &chosen, inst);
            if (inst->scratch && is_move(inst)) assay_push(run->scratch, &doubtful, inst);
        }
    }
    while (doubtful.count) {
        assay_inst *move = assay_pop(&doubtful);
        if (!move->scratch || moves_only_halves(m, move)) continue;
        move->scratch = false;
        assay_foreach_use (use, m, move->id)
            if (is_move(use->user)) assay_push(run->scratch, &doubtful, use->user);
    }
    return chosen;
}

static void narrow_operands(assay_module *m, assay_inst *inst) {
    assay_foreach_id_operand (use, inst) {
        const assay_inst *def = assay_def(m, use->word);
        if (is_half(def) || !assay_holds_floats(m, assay_type(def))) continue;
        assay_inst *place =
            inst->opcode == SpvOpPhi ? assay_terminator(assay_use_block(m, use)) : inst;
        assay_set_operand(m, inst, use->index,
                          convert(m, place, def->id, resized(m, assay_type(def), 16)));
    }
}

typedef struct outside_use {
    assay_inst *def;
    assay_use *use;
} outside_use;

static void convert_function(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_insts chosen = choose(run, f);
    ASSAY_VEC(outside_use) outside = {0};
    assay_foreach (assay_inst *, inst, &chosen) {
        if (!is_half(*inst)) continue;
        assay_foreach_use (use, m, (*inst)->id)
            if (!is_half(use->user)) assay_push(run->scratch, &outside, (outside_use){*inst, use});
    }
    assay_foreach (assay_inst *, inst, &chosen) {
        if (!is_half(*inst)) continue;
        if (!(run->changed & ASSAY_CHANGED_PRECISION))
            assay_add_capability(m, SpvCapabilityFloat16);
        run->changed |= ASSAY_CHANGED_PRECISION | ASSAY_CHANGED_FLOATS;
        narrow_operands(m, *inst);
        assay_set_type(m, *inst, resized(m, assay_type(*inst), 16));
    }
    assay_id widened = ASSAY_NO_ID;
    assay_foreach (const outside_use, each, &outside) {
        assay_inst *def = each->def;
        if (each == outside.items || each[-1].def != def)
            widened =
                convert(m, def->opcode == SpvOpPhi ? assay_first_ordinary(def->block) : def->next,
                        def->id, resized(m, assay_type(def), 32));
        assay_set_operand(m, each->use->user, each->use->index, widened);
    }
}

/* Those modes are declared for each width, and a device may not offer them for 16 bits. */
static bool controls_floats(const assay_module *m) {
    assay_foreach_global (mode, m, ASSAY_MODES)
        if (strstr(assay_name_of(ASSAY_KIND_ExecutionMode, assay_word(mode, 1)), "Preserve") ||
            assay_word(mode, 1) == SpvExecutionModeFPFastMathDefault)
            return true;
    return false;
}

static void convert_relaxed_to_half(assay_run *run) {
    assay_module *m = run->module;
    if (assay_has_capability(m, SpvCapabilityKernel) || controls_floats(m)) return;
    assay_foreach_func (f, m)
        if (f->entry) convert_function(run, f);
    assay_foreach_global (note, m, ASSAY_ANNOTATIONS)
        if (assay_decoration_of(note) == SpvDecorationRelaxedPrecision) assay_kill(m, note);
}

const assay_pass assay_pass_convert_relaxed_to_half = {
    .name = "convert-relaxed-to-half",
    .summary = "Do RelaxedPrecision arithmetic in 16 bits, and drop the decoration",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = convert_relaxed_to_half,
    .may_change = ASSAY_CHANGED_PRECISION,
};
