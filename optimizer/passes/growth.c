#include "passes/growth.h"

/* Under twice the input, to leave room for what is not counted: labels, constants and tuning. */
enum { MOST_PERCENT_OF_INPUT = 170 };

const char assay_within_budget[] = "budget";

const void *assay_parse_budget(assay_arena *arena, const char *flag, const char *text) {
    if (text && strcmp(text, assay_within_budget) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "--%s takes no value but '%s'", flag,
                   assay_within_budget);
    return text ? assay_within_budget : NULL;
}

int64_t assay_room_to_grow(const assay_module *m) {
    int64_t room = m->loaded_code_size * MOST_PERCENT_OF_INPUT / 100 - m->code_size;
    return ASSAY_MAX(room, 0);
}

const assay_inst *assay_varying_image_index(const assay_module *m, const assay_inst *inst) {
    if (!assay_is_access_chain(inst) || inst->count < 2 ||
        assay_storage_class_of(m, inst->id) != SpvStorageClassUniformConstant ||
        !assay_element_count(m, assay_pointee_of(m, assay_word(inst, 0))))
        return NULL;
    const assay_inst *index = assay_operand_def(m, inst, 1);
    return index->home == ASSAY_GLOBALS ? NULL : index;
}
