/* Carries out a script's commands. */
#include "script.h"

enum { MAX_FAILURES_KEPT = 10 };

typedef struct runner {
    assay_arena *arena;
    assay_executor executor;
    assay_amber_result result;
} runner;

static void note_inconclusive(runner *r, const amber_command *command, const char *why) {
    if (!r->result.inconclusive)
        r->result.inconclusive = assay_format(r->arena, "line %u: %s", command->line, why);
}

static bool dispatch(runner *r, const amber_command *command) {
    amber_shader *shader = command->pipeline->shader;
    const char *why = shader->module ? NULL : assay_amber_compile(r->arena, shader);
    assay_arena *scratch = assay_arena_create(r->arena->context);
    if (!why) {
        assay_job job = command->pipeline->job;
        job.module = shader->module;
        memcpy(job.groups, command->groups, sizeof job.groups);
        why = r->executor.execute(r->executor.user, scratch, &job);
    }
    if (why) note_inconclusive(r, command, why);
    assay_arena_destroy(scratch);
    r->result.runs += !why;
    return !why;
}

static void expect(runner *r, const amber_command *command) {
    bool undefined = false;
    const char *failure = assay_amber_check(r->arena, command, &undefined);
    r->result.expectations++;
    if (failure && r->result.failed++ < MAX_FAILURES_KEPT) {
        failure = assay_format(r->arena, "line %u: %s", command->line, failure);
        assay_push(r->arena, &r->result.failures, failure);
    }
    if (undefined) note_inconclusive(r, command, "the expectation is about an undefined value");
}

/* False if nothing after it can be judged. */
static bool carry_out(runner *r, const amber_command *command) {
    if (command->action == AMBER_RUN) return dispatch(r, command);
    if (command->action == AMBER_COPY) {
        memmove(command->other->bytes, command->buffer->bytes, command->buffer->size);
        memmove(command->other->undefined, command->buffer->undefined, command->buffer->size);
    } else {
        expect(r, command);
    }
    return true;
}

assay_amber_result assay_amber_run(assay_arena *arena, assay_amber *script,
                                   assay_executor executor) {
    runner r = {arena, executor, {.inconclusive = script->unsupported}};
    for (uint32_t next = 0; next < script->commands.count;) {
        const amber_command *first = &script->commands.items[next];
        bool repeats = first->action == AMBER_REPEAT;
        uint32_t times = repeats ? first->times : 1, length = repeats ? first->length : 1;
        for (uint64_t i = 0; i < (uint64_t)times * length; i++)
            if (!carry_out(&r, first + repeats + i % length)) return r.result;
        next += repeats + length;
    }
    if (!r.result.runs && !r.result.expectations && !r.result.inconclusive)
        r.result.inconclusive = "the script has no RUN and no EXPECT";
    return r.result;
}
