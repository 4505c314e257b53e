/* A pointer argument must be a whole variable. One that points into a local goes through a copy:
 *     %p = OpAccessChain %s 1;  call %f %p   =>   %t = *%p;  call %f %t;  *%p = %t */
#include "declarations.h"

/* Whether two pointers into one variable part at some constant index. */
static bool are_disjoint(const assay_module *m, const assay_inst *a, const assay_inst *b) {
    if (!assay_is_access_chain(b) || assay_word(a, 0) != assay_word(b, 0)) return false;
    for (uint32_t i = 1; i < ASSAY_MIN(a->count, b->count); i++) {
        uint64_t x = 0, y = 0;
        if (assay_const_bits(m, assay_word(a, i), &x) &&
            assay_const_bits(m, assay_word(b, i), &y) && x != y)
            return true;
    }
    return false;
}

/* A copy would hide from the callee what it writes through the other argument. */
static bool overlaps_another(const assay_module *m, const assay_inst *call, uint32_t index) {
    const assay_inst *chain = assay_operand_def(m, call, index);
    for (uint32_t i = 1; i < call->count; i++) {
        const assay_inst *other = assay_operand_def(m, call, i);
        if (i != index && assay_storage_class_of(m, other->id) == SpvStorageClassFunction &&
            assay_pointer_root(m, other->id) == assay_pointer_root(m, chain->id) &&
            !are_disjoint(m, chain, other))
            return true;
    }
    return false;
}

static void copy_before(assay_module *m, assay_inst *position, assay_id target, assay_id source) {
    assay_id value =
        assay_emit(m, position, SpvOpLoad, assay_pointee_of(m, source), &source, 1)->id;
    assay_emit(m, position, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS(target, value));
}

static void fix_call(assay_run *run, assay_inst *call) {
    assay_module *m = run->module;
    assay_words places = {0};
    for (uint32_t i = 1; i < call->count; i++)
        if (assay_is_access_chain(assay_operand_def(m, call, i)) &&
            assay_storage_class_of(m, assay_word(call, i)) == SpvStorageClassFunction &&
            !overlaps_another(m, call, i))
            assay_push(run->scratch, &places, i);
    assay_foreach (uint32_t, place, &places) {
        assay_id chain = assay_word(call, *place);
        assay_inst *copy = assay_add_temporary(m, call->block->func, assay_pointee_of(m, chain));
        assay_set_type(m, copy, assay_type_of(m, chain));
        copy_before(m, call, copy->id, chain);
        copy_before(m, call->next, chain, copy->id);
        assay_set_operand(m, call, *place, copy->id);
    }
}

static void fix_calls(assay_run *run, assay_func *f) {
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block)
            if (inst->opcode == SpvOpFunctionCall) fix_call(run, inst);
}

static const void *accept_illegal_input(assay_arena *arena, const char *text,
                                        assay_options *options) {
    if (text) assay_fail(arena->context, ASSAY_BAD_USAGE, "--fix-func-call-param takes no value");
    options->before_legalization = true;
    return NULL;
}

const assay_pass assay_pass_fix_func_call_param = {
    .name = "fix-func-call-param",
    .summary = "Pass a copy in place of each pointer into a local variable",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .parse = accept_illegal_input,
    .run_on_function = fix_calls,
};
