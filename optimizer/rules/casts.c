/* Coded rules for OpBitcast. Signedness comes from the opcode, so most casts between signed and
 * unsigned integers do nothing. */
#include "simplifier.h"

static bool only_changes_signedness(const assay_module *m, const assay_inst *cast) {
    if (cast->opcode != SpvOpBitcast) return false;
    value_shape shape = assay_shape_of_type(m, assay_type(cast));
    return shape.class == ASSAY_SCALAR_INT &&
           same_shape(shape, assay_shape_of(m, assay_word(cast, 0)));
}

/* For an instruction that takes either signedness in its operands from `first` on. */
bool assay_ignore_signedness(simplifier *s, assay_inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->count; i++) {
        const assay_inst *cast = assay_operand_def(s->m, inst, i);
        if (!only_changes_signedness(s->m, cast) ||
            !assay_can_replace(s->m, cast, assay_word(cast, 0)) ||
            !assay_allow(s->m, "ignore_signedness"))
            continue;
        assay_change_operand(s, inst, i, assay_word(cast, 0));
        return true;
    }
    return false;
}

/* Has the instruction that feeds the cast give the wanted signedness itself. */
static bool retype_source(simplifier *s, assay_inst *cast, const assay_inst *source) {
    assay_module *m = s->m;
    const operation *op = assay_find_operation(assay_operation(source));
    if (!op || op->result_class != ASSAY_SCALAR_INT || is_strict(op) ||
        (gives_unsigned(op) && assay_is_signed_type(m, assay_type(cast))) ||
        !assay_sole_use(m, source->id) || !only_changes_signedness(m, cast))
        return false;
    unsigned traits = assay_traits(m, source->id) | assay_traits(m, cast->id);
    if ((traits & ~UNDERSTOOD_TRAITS) || !assay_allow(m, "retype_result")) return false;
    uint32_t first = first_argument(source);
    assay_id retyped = assay_emit_value(s, assay_def(m, source->id), op->code, assay_type(cast),
                                        assay_operand_words(s->arena, source) + first,
                                        source->count - first, traits & ~ASSAY_TRAIT_RELAXED);
    assay_replace_value(s, cast, retyped);
    return true;
}

bool assay_simplify_bitcast(simplifier *s, assay_inst *cast) {
    assay_module *m = s->m;
    const assay_inst *source = assay_operand_def(m, cast, 0);
    if (assay_type(source) == assay_type(cast))
        return !(assay_traits(m, cast->id) & ~UNDERSTOOD_TRAITS) &&
               assay_try_replace(s, cast, source->id, "cast_to_same_type");
    value_shape to = assay_shape_of_type(m, assay_type(cast));
    if (!to.class || !assay_shape_of(m, source->id).class) return false;
    if (source->opcode == SpvOpUndef && assay_may_be_constant(m, assay_type(cast)))
        return assay_try_replace(s, cast, assay_undef(m, assay_type(cast)), "undefined");
    if (source->opcode != SpvOpBitcast) return retype_source(s, cast, source);
    value_shape from = assay_shape_of(m, assay_word(source, 0));
    if (!from.class || (from.lanes % to.lanes && to.lanes % from.lanes) ||
        !assay_can_replace(m, source, assay_word(source, 0)) || !assay_allow(m, "cast_twice"))
        return false;
    assay_change_operand(s, cast, 0, assay_word(source, 0));
    return true;
}
