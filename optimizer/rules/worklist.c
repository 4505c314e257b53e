#include "simplifier.h"

#include <assay/unstable/motion.h>

void assay_revisit(simplifier *s, assay_inst *inst) {
    if (!s->has_worklist || inst->home != ASSAY_IN_BLOCK || !inst->block->reachable ||
        inst->scratch || inst->opcode == SpvOpFunctionParameter)
        return;
    inst->scratch = true;
    assay_push(s->arena, &s->pending, inst);
}

/* A pattern is up to three deep, and its middle often has to have one use. */
static void revisit_user(simplifier *s, assay_inst *user) {
    if (user->scratch) return;
    const assay_use *next = user->id ? assay_sole_use(s->m, user->id) : NULL;
    if (next) assay_revisit(s, next->user);
    assay_revisit(s, user);
}

static void revisit_users(simplifier *s, assay_id id) {
    if (!s->has_worklist) return;
    assay_foreach_use (use, s->m, id) revisit_user(s, use->user);
}

static void note_operands(simplifier *s, const assay_inst *inst) {
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(s->m, use->word);
        if (def && def->home == ASSAY_IN_BLOCK) assay_push(s->arena, &s->dying, def);
    }
}

static bool is_unused(simplifier *s, const assay_inst *inst) {
    return inst->id && !assay_is_used(s->m, inst->id) && inst->opcode != SpvOpFunctionParameter &&
           inst->opcode != SpvOpVariable && inst->opcode != SpvOpFunctionCall &&
           assay_is_removable(s->m, inst);
}

/* Looks at the instructions that have just lost a use. */
static void remove_dying(simplifier *s) {
    while (s->dying.count) {
        assay_inst *inst = assay_pop(&s->dying);
        if (assay_is_dead(inst)) continue;
        if (is_unused(s, inst)) {
            note_operands(s, inst);
            assay_kill(s->m, inst);
        } else if (s->has_worklist && assay_sole_use(s->m, inst->id)) {
            revisit_user(s, assay_first_use(s->m, inst->id)->user);
        }
    }
}

bool assay_kill_if_unused(simplifier *s, assay_inst *inst) {
    if (!is_unused(s, inst)) return false;
    assay_push(s->arena, &s->dying, inst);
    remove_dying(s);
    return true;
}

bool assay_only_feeds(const assay_module *m, const assay_inst *inst, const assay_inst *user) {
    assay_foreach_use (use, m, inst->id)
        if (use->user != user) return false;
    return true;
}

bool assay_may_replace(simplifier *s, const assay_inst *inst, assay_id value, const char *name) {
    const assay_inst *def = assay_def(s->m, value);
    if (def == inst || assay_type(def) != assay_type(inst) || !assay_can_replace(s->m, inst, value))
        return false;
    if (def->opcode == SpvOpSampledImage) {
        assay_foreach_use (use, s->m, inst->id)
            if (use->user->opcode == SpvOpPhi || use->user->opcode == SpvOpSelect) return false;
    }
    return assay_allow(s->m, name);
}

void assay_replace_value(simplifier *s, assay_inst *inst, assay_id value) {
    revisit_users(s, inst->id);
    note_operands(s, inst);
    assay_replace(s->m, inst, value);
    assay_localize_handle(s->m, assay_def(s->m, value));
    remove_dying(s);
}

bool assay_try_replace(simplifier *s, assay_inst *inst, assay_id value, const char *name) {
    if (!value || !assay_may_replace(s, inst, value, name)) return false;
    assay_replace_value(s, inst, value);
    return true;
}

static void finish_change(simplifier *s, assay_inst *inst) {
    if (inst->id) revisit_users(s, inst->id);
    assay_revisit(s, inst);
    remove_dying(s);
}

void assay_rewrite_value(simplifier *s, assay_inst *inst, uint32_t opcode, const uint32_t *words,
                         uint32_t count) {
    note_operands(s, inst);
    assay_rewrite(s->m, inst, opcode, words, count);
    finish_change(s, inst);
}

void assay_change_operand(simplifier *s, assay_inst *inst, uint32_t index, assay_id value) {
    assay_inst *old = assay_operand_def(s->m, inst, index);
    if (old->home == ASSAY_IN_BLOCK) assay_push(s->arena, &s->dying, old);
    assay_set_operand(s->m, inst, index, value);
    finish_change(s, inst);
}

typedef struct encoding {
    uint32_t opcode, count;
    const uint32_t *words;
} encoding;

static encoding encode(simplifier *s, uint32_t code, const uint32_t *arguments, uint32_t count) {
    if (code < ASSAY_GLSL) return (encoding){code, count, arguments};
    uint32_t *words = ASSAY_RAW_ARRAY(s->arena, uint32_t, count + 2);
    words[0] = assay_import(s->m, "GLSL.std.450");
    words[1] = code - ASSAY_GLSL;
    memcpy(words + 2, arguments, count * sizeof *words);
    return (encoding){SpvOpExtInst, count + 2, words};
}

static unsigned suitable_traits(const assay_module *m, uint32_t code, assay_id type,
                                unsigned traits) {
    if (!traits) return 0;
    value_shape shape = assay_shape_of_type(m, type);

    if (shape.class != ASSAY_SCALAR_FLOAT || !assay_op_is(code, ASSAY_OP_CONTRACTS))
        traits &= ~ASSAY_TRAIT_NO_CONTRACTION;
    if (shape.width != 32) traits &= ~ASSAY_TRAIT_RELAXED;
    return traits & CARRIED_TRAITS;
}

assay_id assay_emit_value(simplifier *s, assay_inst *before, uint32_t code, assay_id type,
                          const uint32_t *arguments, uint32_t count, unsigned traits) {
    assay_module *m = s->m;
    encoding e = encode(s, code, arguments, count);
    assay_inst *inst = assay_emit(m, before, e.opcode, type, e.words, e.count);
    traits = suitable_traits(m, code, type, traits);
    if (traits & ASSAY_TRAIT_RELAXED)
        assay_decorate(m, inst->id, SpvDecorationRelaxedPrecision, NULL, 0);
    if (traits & ASSAY_TRAIT_NO_CONTRACTION)
        assay_decorate(m, inst->id, SpvDecorationNoContraction, NULL, 0);
    if (traits & ASSAY_TRAIT_NON_UNIFORM)
        assay_decorate(m, inst->id, SpvDecorationNonUniform, NULL, 0);
    inst->scratch = false;
    assay_revisit(s, inst);
    return inst->id;
}

void assay_recompute(simplifier *s, assay_inst *inst, uint32_t code, const uint32_t *arguments,
                     uint32_t count, unsigned traits) {
    assay_id type = assay_type(inst);
    if (assay_traits(s->m, inst->id) == suitable_traits(s->m, code, type, traits)) {
        encoding e = encode(s, code, arguments, count);
        assay_rewrite_value(s, inst, e.opcode, e.words, e.count);
    } else {
        assay_replace_value(s, inst,
                            assay_emit_value(s, inst, code, type, arguments, count, traits));
    }
}
