/* The few entry points of Z3's C interface that run SMT-LIB text. */
#include "solver.h"

#include <dlfcn.h>

#include <stdlib.h>

typedef struct z3 {
    void *(*make_config)(void);

    void (*delete_config)(void *config);
    void *(*make_context)(void *config);
    void (*set_error_handler)(void *context, void (*handler)(void *, int));
    const char *(*evaluate)(void *context, const char *commands);
    void (*delete_context)(void *context);

    void *context;
    uint64_t spent; /* of that context */
} z3;

/* Starting a question costs Z3 time that it does not count. */
enum { WORK_OF_ASKING = 60000 };
/* Our limits on conflicts allow about this many times what Z3 then counts. */
enum { WORK_PER_COUNT = 5 };

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address;
}

/* The library is never closed: it has threads' state and destructors of its own. */
static bool load(z3 *api) {
    static const char *const names[] = {"libz3.so.4", "libz3.so", "libz3.dylib"};
    const char *chosen = getenv("ASSAY_Z3");
    void *library = chosen ? dlopen(chosen, RTLD_LAZY | RTLD_LOCAL) : NULL;
    for (size_t i = 0; !chosen && !library && i < ASSAY_COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    return library && find(library, "Z3_mk_config", (void *)&api->make_config) &&

           find(library, "Z3_del_config", (void *)&api->delete_config) &&
           find(library, "Z3_mk_context", (void *)&api->make_context) &&
           find(library, "Z3_set_error_handler", (void *)&api->set_error_handler) &&
           find(library, "Z3_eval_smtlib2_string", (void *)&api->evaluate) &&
           find(library, "Z3_del_context", (void *)&api->delete_context);
}

const char *prove_solver_missing(void) {
    return load(&(z3){0}) ? NULL
                          : "--prove needs the Z3 library: install libz3-dev, or name the "
                            "library's file in ASSAY_Z3";
}

void prove_solver_close(solver *s) {
    if (!s->z3 || !s->z3->context) return;
    s->z3->delete_context(s->z3->context);
    s->z3->context = NULL;
}

static void open_context(z3 *api) {
    void *config = api->make_config();

    api->context = api->make_context(config);
    api->delete_config(config);
    api->set_error_handler(api->context, NULL);

    api->spent = 0;
}

const char *prove_solver_run(solver *s, assay_arena *arena, const char *commands) {
    if (!s->z3) {
        z3 *api = ASSAY_NEW(s->arena, z3);
        if (!load(api)) return "";
        s->z3 = api;
    }
    z3 *api = s->z3;
    if (!api->context) open_context(api);
    const char *text = assay_format(arena, "(push)\n%s(pop)\n(get-info :rlimit)\n", commands);
    const char *reply = assay_format(arena, "%s", api->evaluate(api->context, text));
    const char *count = strstr(reply, "(:rlimit ");
    uint64_t spent = count ? strtoull(count + strlen("(:rlimit "), NULL, 10) : api->spent;
    s->budget -= (int64_t)(spent - api->spent) * WORK_PER_COUNT + WORK_OF_ASKING;
    api->spent = spent;
    if (!count || strstr(reply, "(error")) prove_solver_close(s);
    return reply;
}
