/* Declarations that mean something though no instruction uses them. */
#include "pair.h"

/* The first of an entry point's inputs that passes the test, or NULL. */
static const interp_slot *find_input(const pair *p, unsigned which,
                                     bool (*test)(const interp_slot *, const interp_slot *),
                                     const interp_slot *other) {
    assay_foreach (uint32_t, index, &judge_entry(p, which)->interface) {
        const interp_variable *variable = &judge_program(p, which)->variables.items[*index];
        for (uint32_t i = 0; variable->storage == SpvStorageClassInput && i < variable->slot_count;
             i++)
            if (test(&variable->slots[i], other)) return &variable->slots[i];
    }
    return NULL;
}

static bool is_sample_builtin(const interp_slot *slot, const interp_slot *other) {
    (void)other;
    return slot->space == assay_space(ASSAY_PLACE_BUILTIN_INPUT, SpvBuiltInSampleId) ||
           slot->space == assay_space(ASSAY_PLACE_BUILTIN_INPUT, SpvBuiltInSamplePosition);
}

/* An input decorated Sample is sure to turn on sample shading only where its value counts. */
static bool reads_by_sample(const pair *p, unsigned which) {
    assay_foreach (uint32_t, index, &judge_entry(p, which)->interface) {
        const interp_variable *variable = &judge_program(p, which)->variables.items[*index];
        for (uint32_t i = 0; variable->used && i < variable->slot_count; i++)
            if (variable->storage == SpvStorageClassInput && variable->slots[i].flags & IS_SAMPLE)
                return true;
    }
    return false;
}

static bool passes_through(const interp_slot *slot, const interp_slot *other) {
    return slot->flags & IS_PASSTHROUGH && slot->space == other->space && slot->word == other->word;
}

static bool report(pair *p, const char *rule, const interp_slot *slot, const char *what) {
    assay_arena *arena = p->judge->arena;
    const char *place = assay_place_text(arena, (assay_place){slot->space, slot->word});
    judge_report_guarantee(p, rule, NULL, NULL, assay_format(arena, "%s %s", place, what));
    return true;
}

static bool changes_sample_shading(pair *p) {
    if (judge_entry(p, BEFORE)->public.model != SpvExecutionModelFragment) return false;
    const interp_slot *was = find_input(p, BEFORE, is_sample_builtin, NULL);
    const interp_slot *is = find_input(p, AFTER, is_sample_builtin, NULL);
    if (!was == !is || reads_by_sample(p, was ? AFTER : BEFORE)) return false;
    return report(p, "sample-shading", was ? was : is,
                  was ? "turned on sample shading, and nothing does now"
                      : "turns on sample shading, which was off");
}

static bool drops_passthrough(pair *p) {
    assay_foreach (uint32_t, index, &judge_entry(p, BEFORE)->interface) {
        const interp_variable *variable = &judge_program(p, BEFORE)->variables.items[*index];
        for (uint32_t i = 0; i < variable->slot_count; i++) {
            const interp_slot *slot = &variable->slots[i];
            if (slot->flags & IS_PASSTHROUGH && !find_input(p, AFTER, passes_through, slot))
                return report(p, "passthrough-lost", slot, "is no longer passed through");
        }
    }
    return false;
}

static const assay_raw_inst *find_task_launch(const assay_binary *binary, bool with_payload) {
    enum { GROUP_COUNTS = 3 };
    for (const assay_raw_inst *inst = binary->insts; inst < binary->insts + binary->inst_count;
         inst++)
        if (inst->opcode == SpvOpEmitMeshTasksEXT && (inst->count > GROUP_COUNTS) == with_payload)
            return inst;
    return NULL;
}

static bool drops_task_payload(pair *p) {
    if (judge_entry(p, BEFORE)->public.model != SpvExecutionModelTaskEXT) return false;
    const assay_binary *before = judge_program(p, BEFORE)->binary;
    const assay_raw_inst *bare = find_task_launch(judge_program(p, AFTER)->binary, false);
    if (!bare || !find_task_launch(before, true) || find_task_launch(before, false)) return false;
    judge_report_guarantee(p, "task-payload-lost", NULL, bare,
                           "OpEmitMeshTasksEXT no longer passes the task payload");
    return true;
}

bool judge_lost_declaration(pair *p) {
    return changes_sample_shading(p) || drops_passthrough(p) || drops_task_payload(p);
}
