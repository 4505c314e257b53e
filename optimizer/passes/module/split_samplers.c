/* Makes each combined image sampler, be it a variable or a parameter, an image and a sampler. Both
 * variables have the old binding:
 *     sample (OpLoad %both)   =>   sample (OpSampledImage (OpLoad %image) (OpLoad %sampler)) */
#include "declarations.h"

#include <assay/unstable/motion.h>

enum { IMAGE, SAMPLER, HALVES };

typedef struct splitter {
    assay_run *run;
    assay_module *module;
    assay_map halves[HALVES]; /* by the id of a combined type or value */
    assay_insts replaced;
} splitter;

static assay_id half_of(const splitter *s, assay_id id, unsigned half) {
    return (assay_id)assay_map_get(&s->halves[half], id);
}

static void set_half(splitter *s, assay_id id, unsigned half, assay_id value) {
    *assay_map_at(s->run->scratch, &s->halves[half], id) = value;
}

/* A sampled image, or arrays of them, or a pointer to such a descriptor. A texel buffer has no
 * sampler, whatever its type says. */
static bool is_combined(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    if (def->opcode == SpvOpTypePointer && assay_word(def, 0) == SpvStorageClassUniformConstant)
        type = assay_word(def, 1);
    def = assay_def(m, assay_without_arrays(m, type));
    return def->opcode == SpvOpTypeSampledImage &&
           assay_word(assay_operand_def(m, def, 0), 1) != SpvDimBuffer;
}

/* Types nest only so deep. */
static assay_id half_type(splitter *s, assay_id type, unsigned half) {
    assay_module *m = s->module;
    const assay_inst *def = assay_def(m, type);
    if (def->opcode == SpvOpTypeSampledImage)
        return half == IMAGE ? assay_word(def, 0)
                             : assay_intern(m, SpvOpTypeSampler, ASSAY_NO_ID, NULL, 0);
    uint32_t *words = assay_operand_words(s->run->scratch, def);
    uint32_t *inner = &words[def->opcode == SpvOpTypePointer];
    *inner = half_type(s, *inner, half);
    return assay_intern(m, def->opcode, ASSAY_NO_ID, words, def->count);
}

static void name_half(splitter *s, assay_id whole, unsigned half) {
    const char *name = assay_name(s->run->scratch, s->module, whole);
    if (name)
        assay_set_name(s->module, half_of(s, whole, half),
                       assay_format(s->run->scratch, "%s_%s", name, half ? "sampler" : "image"));
}

static void split_variable(splitter *s, assay_inst *variable) {
    for (unsigned half = 0; half < HALVES; half++) {
        assay_id type = half_type(s, assay_pointee_of(s->module, variable->id), half);
        set_half(s, variable->id, half, assay_add_variable_like(s->run, variable, type)->id);
        name_half(s, variable->id, half);
    }
    assay_push(s->run->scratch, &s->replaced, variable);
}

/* A parameter, or an instruction that derives its result from operand 0. */
static void split_inst(splitter *s, assay_inst *inst) {
    for (unsigned half = 0; half < HALVES; half++) {
        assay_inst *copy = assay_clone(s->module, inst);
        assay_set_type(s->module, copy, half_type(s, assay_type(inst), half));
        if (inst->count)
            assay_set_operand(s->module, copy, 0, half_of(s, assay_word(inst, 0), half));
        assay_insert_before(s->module, copy, inst);
        set_half(s, inst->id, half, copy->id);
        name_half(s, inst->id, half);
    }
    assay_push(s->run->scratch, &s->replaced, inst);
}

static void split_parameters(splitter *s, assay_func *f) {
    assay_module *m = s->module;
    assay_words signature = {0};
    assay_push(s->run->scratch, &signature, assay_type_of(m, f->id));
    uint32_t replaced = s->replaced.count;
    assay_foreach_param (param, f)
        if (is_combined(m, assay_type(param))) split_inst(s, param);
    if (s->replaced.count == replaced) return;
    assay_foreach_param (param, f)
        if (!half_of(s, param->id, IMAGE))
            assay_push(s->run->scratch, &signature, assay_type(param));
    assay_set_operand(
        m, f->signature.label, 1,
        assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, signature.items, signature.count));
}

static _Noreturn void refuse(const splitter *s, const assay_inst *inst) {
    assay_fail(s->run->scratch->context, ASSAY_BAD_INPUT,
               "cannot split the combined image sampler in: %s",
               assay_inst_text(s->run->scratch, s->module, inst));
}

static void split_arguments(splitter *s, assay_inst *call) {
    assay_words words = {0};
    assay_foreach_id_operand (use, call) {
        if (!use->index || !is_combined(s->module, assay_type_of(s->module, use->word))) {
            assay_push(s->run->scratch, &words, use->word);
            continue;
        }
        if (!half_of(s, use->word, IMAGE)) refuse(s, call);
        for (unsigned half = 0; half < HALVES; half++)
            assay_push(s->run->scratch, &words, half_of(s, use->word, half));
    }
    if (words.count != call->count)
        assay_rewrite(s->module, call, SpvOpFunctionCall, words.items, words.count);
}

/* Just before its user, since an OpSampledImage may not leave its block. */
static void recombine(splitter *s, assay_inst *user, const assay_use *use) {
    assay_module *m = s->module;
    assay_id whole = use->word, type = assay_type_of(m, whole);
    if (assay_opcode_of(m, type) != SpvOpTypeSampledImage || user->opcode == SpvOpPhi ||
        user->opcode == SpvOpSelect)
        refuse(s, user);
    assay_inst *both =
        assay_emit(m, user, SpvOpSampledImage, type,
                   ASSAY_WORDS(half_of(s, whole, IMAGE), half_of(s, whole, SAMPLER)));
    assay_copy_decorations(m, whole, both->id);
    assay_set_operand(m, user, use->index, both->id);
}

static void split_uses(splitter *s, assay_inst *inst) {
    bool derives = assay_is_access_chain(inst) || inst->opcode == SpvOpLoad ||
                   inst->opcode == SpvOpCopyObject || inst->opcode == SpvOpCompositeExtract;
    if (derives && half_of(s, assay_word(inst, 0), IMAGE)) {
        split_inst(s, inst);
    } else if (inst->opcode == SpvOpImage && half_of(s, assay_word(inst, 0), IMAGE)) {
        assay_rewrite(s->module, inst, SpvOpCopyObject,
                      ASSAY_WORDS(half_of(s, assay_word(inst, 0), IMAGE)));
    } else if (inst->opcode == SpvOpFunctionCall) {
        split_arguments(s, inst);
    } else {
        assay_foreach_id_operand (use, inst)
            if (half_of(s, use->word, IMAGE)) recombine(s, inst, use);
    }
}

static void split_samplers(assay_run *run) {
    assay_module *m = run->module;
    splitter s = {run, m};
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (inst->opcode == SpvOpVariable && is_combined(m, assay_type(inst)))
            split_variable(&s, inst);
    assay_foreach_func (f, m) {
        split_parameters(&s, f);
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block) split_uses(&s, inst);
    }
    assay_foreach (assay_inst *, inst, &s.replaced)
        assay_foreach_use (use, m, (*inst)->id)
            if (!half_of(&s, use->user->id, IMAGE)) refuse(&s, use->user);
    if (s.replaced.count) run->changed |= ASSAY_CHANGED_SAMPLERS;
    while (s.replaced.count) assay_kill(m, assay_pop(&s.replaced));
    if (run->changed)
        assay_foreach_func (f, m) assay_localize_handles(m, f);
}

const assay_pass assay_pass_split_combined_image_sampler = {
    .name = "split-combined-image-sampler",
    .summary = "Make each combined image sampler an image and a sampler at the same binding",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = split_samplers,
    .may_change = ASSAY_CHANGED_SAMPLERS,
};
