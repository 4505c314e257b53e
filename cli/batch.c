/* Runs a job for each file on threads, and prints in the files' order. */
#include "cli.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_JOBS = 1024, STACK_BYTES = 8 << 20 };

const cli_option cli_jobs_option[] = {
    {"-j", "N", "threads (default: all cores)"},
    {NULL},
};
const cli_option cli_inconclusive_option[] = {
    {"--allow-inconclusive", NULL, "exit with 0 in place of 3"},
    {NULL},
};

unsigned cli_jobs(const cli_args *args) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)cli_number(args, "-j", cores > 0 ? (uint64_t)cores : 1, 1, MOST_JOBS);
}

int cli_worse(int a, int b) { return a == CLI_OK ? b : b == CLI_OK ? a : ASSAY_MIN(a, b); }

typedef struct outcome {
    bool done;
    int status;
    char *out, *error;
    json_t *json;
} outcome;

typedef struct pool {
    const cli_args *args;
    assay_strings paths;
    int (*work)(cli_job *job);
    void *user;
    bool quiet, shows_progress;
    pthread_mutex_t lock; /* guards what follows, and the standard streams */
    uint32_t started, finished, printed;
    outcome *outcomes;
    cli_batch batch;
} pool;

typedef struct attempt {
    pool *pool;
    assay_context *context;
    cli_job job;
    outcome outcome;
} attempt;

static void call_work(void *argument) {
    attempt *a = argument;
    a->outcome.status = a->pool->work(&a->job);
}

static void run_job(void *argument) {
    attempt *a = argument;
    cli_job *job = &a->job;
    assay_arena *arena = job->arena = assay_arena_create(a->context);
    json_object_set_new(job->json, "file", cli_json_path(arena, job->path));
    assay_status status = assay_try(a->context, call_work, a);
    if (status != ASSAY_OK) {
        const char *name = cli_file_name(job->path), *error = assay_context_error(a->context);
        if (*name) error = assay_replace_text(arena, error, name, cli_shown_name(arena, job->path));
        assay_fail(a->context, status, "%s", error);
    }
    if (job->out.count && !a->pool->quiet) a->outcome.out = strdup(job->out.items);
    assay_arena_destroy(arena);
}

static outcome outcome_of(pool *p, assay_context *context, const char *path) {
    json_t *json = json_pack("{so}", "file", assay_json_string(path));
    attempt a = {p,
                 context,
                 {p->args, p->user, path, .json = json, .batch_size = p->paths.count},
                 {true, .json = json}};
    assay_status status = context ? assay_try(context, run_job, &a) : ASSAY_OUT_OF_MEMORY;
    if (status != ASSAY_OK) {
        a.outcome.status = status == ASSAY_BROKEN ? CLI_FINDING : CLI_BAD_INPUT;
        a.outcome.error = strdup(context ? assay_context_error(context) : "out of memory");
        json_object_set_new(json, "error", assay_json_string(a.outcome.error));
    }
    json_object_set_new(json, "status", json_integer(a.outcome.status));
    return a.outcome;
}

static void print_finished(pool *p) {
    if (p->shows_progress) fputs("\r\033[K", stderr);
    for (; p->printed < p->paths.count && p->outcomes[p->printed].done; p->printed++) {
        outcome *o = &p->outcomes[p->printed];
        if (o->out) cli_put(stdout, o->out);
        fflush(stdout);
        if (o->error) cli_printf(stderr, "assay: %s\n", o->error);
        free(o->out);
        free(o->error);
        json_array_append_new(p->batch.results, o->json);
    }
    if (p->shows_progress && p->finished < p->paths.count)
        fprintf(stderr, "%u of %u files, %u with findings", p->finished, p->paths.count,
                p->batch.counts[CLI_FINDING]);
}

static void *serve(void *argument) {
    pool *p = argument;
    assay_context *context = assay_guard_context();
    pthread_mutex_lock(&p->lock);
    while (p->started < p->paths.count) {
        uint32_t index = p->started++;
        pthread_mutex_unlock(&p->lock);
        outcome o = outcome_of(p, context, p->paths.items[index]);
        pthread_mutex_lock(&p->lock);
        p->outcomes[index] = o;
        p->finished++;
        p->batch.counts[o.status]++;
        p->batch.status = cli_worse(p->batch.status, o.status);
        print_finished(p);
    }
    pthread_mutex_unlock(&p->lock);
    assay_context_destroy(context);
    return NULL;
}

cli_batch cli_run_batch(const cli_args *args, assay_strings paths, int (*work)(cli_job *job),
                        void *user) {
    unsigned wanted = ASSAY_MIN(cli_jobs(args), paths.count), running = 0;
    pthread_t *threads = ASSAY_NEW_ARRAY(args->arena, pthread_t, wanted);
    pool p = {.args = args,
              .paths = paths,
              .work = work,
              .user = user,
              .quiet = cli_has(args, "--json"),
              .shows_progress = paths.count > 1 && isatty(STDERR_FILENO),
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .outcomes = ASSAY_NEW_ARRAY(args->arena, outcome, paths.count)};
    p.batch.results = json_array();
    json_object_seed(0); /* before any thread needs it */

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* This thread works too, so the batch finishes even if no other can start. */
    while (running + 1 < wanted && pthread_create(&threads[running], &attributes, serve, &p) == 0)
        running++;
    pthread_attr_destroy(&attributes);
    serve(&p);
    while (running) pthread_join(threads[--running], NULL);
    return p.batch;
}
