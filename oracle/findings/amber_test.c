/* A finding as an AmberScript test, which its reader can run without Assay. */
#include "amber/script.h"
#include "findings.h"
#include <assay/unstable/amber.h>

enum { FUEL = 1 << 24, MOST_EXPECTATIONS = 32 };

static assay_outcome run_entry(assay_arena *arena, const assay_binary *module, const char *name,
                               assay_inputs *inputs) {
    assay_program *program = assay_program_decode(arena, module, NULL);
    for (uint32_t i = 0; i < assay_program_entry_count(program); i++) {
        const assay_program_entry *entry = assay_program_entry_at(program, i);
        if (entry->model == SpvExecutionModelGLCompute && !strcmp(entry->name, name))
            return assay_program_run(program, arena, &(assay_request){i, inputs, .fuel = FUEL});
    }
    return (assay_outcome){ASSAY_RUN_UNSUPPORTED};
}

/* What a run leaves in a word of a buffer: a write, or what was there. */
static assay_value final_word(const assay_outcome *outcome, const assay_store *store,
                              assay_place place) {
    const assay_value *written = assay_outcome_find(outcome, place);
    if (written) return *written;
    assay_value value = {place};
    memcpy(&value.bits, store->bytes + place.index, sizeof value.bits);
    return value;
}

/* Only the words that tell the two apart. Returns how many. */
static uint32_t expect_differences(assay_arena *arena, assay_text *out, const assay_job *job,
                                   const assay_outcome outcomes[2]) {
    uint32_t count = 0;
    for (unsigned side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < outcomes[side].value_count && count < MOST_EXPECTATIONS; i++) {
            assay_place place = outcomes[side].values[i].place;
            const assay_store *store = assay_job_store_at(job, place);
            if (!store || (side && assay_outcome_find(&outcomes[0], place))) continue;
            assay_value right = final_word(&outcomes[0], store, place);
            assay_value wrong = final_word(&outcomes[1], store, place);
            bool after_ends = outcomes[1].status == ASSAY_RUN_DONE;
            if (right.undefined || (after_ends && !wrong.undefined && right.bits == wrong.bits))
                continue;
            assay_amber_expect_word(arena, out, store, (uint32_t)place.index, right, wrong.bits);
            count++;
        }
    }
    return count;
}

const char *assay_finding_amber(assay_arena *arena, const assay_finding *finding,
                                const assay_binary *module) {
    const assay_difference *difference = &finding->difference;
    if (finding->kind != ASSAY_FINDING_DIFFERENCE ||
        difference->kind == ASSAY_DIFFERENCE_INTERFACE ||
        difference->model != SpvExecutionModelGLCompute || !*difference->entry ||
        strpbrk(difference->entry, " \t\r\n\f\v#\\"))
        return NULL;
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    for (const assay_input *in = difference->inputs;
         in != difference->inputs + difference->input_count; in++)
        assay_inputs_set(inputs, in->place, in->type, in->bits);
    inputs = assay_inputs_for_device(arena, inputs);
    assay_outcome outcomes[2];
    outcomes[0] = run_entry(arena, finding->before, difference->entry, inputs);
    outcomes[1] = run_entry(arena, finding->after, difference->entry, inputs);

    /* BEFORE's buffers, since AFTER may use fewer. */
    assay_job job;
    if (outcomes[0].status != ASSAY_RUN_DONE ||
        assay_job_from_run(arena, finding->before, difference->entry, inputs, outcomes, 2, &job))
        return NULL;
    job.module = module;
    assay_text script = assay_amber_write(arena, &job);
    return expect_differences(arena, &script, &job, outcomes) ? script.items : NULL;
}
