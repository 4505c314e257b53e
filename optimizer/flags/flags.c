/* Turns a flag into an option, a pass, or the passes that stand for one of spirv-opt's. */
#include "flags.h"

static const assay_pass *find_pass(const assay_pipeline *pipeline, const char *flag) {
    if (strncmp(flag, "--", 2) != 0) return NULL;
    assay_foreach (const assay_pass *, extra, &pipeline->extra_passes)
        if (!strcmp((*extra)->name, flag + 2)) return *extra;
    return assay_find_pass(flag + 2);
}

static const assay_peer_flag *find_peer_flag(const char *flag) {
    for (unsigned i = 0; i < assay_peer_flag_count; i++)
        if (!strcmp(assay_peer_flags[i].flag, flag)) return &assay_peer_flags[i];
    return NULL;
}

assay_pass_list assay_passes_named(assay_arena *arena, const char *names) {
    assay_pass_list passes = {0};
    while (names && *names) {
        int length = (int)strcspn(names, " ");
        const assay_pass *pass = assay_find_pass(assay_format(arena, "%.*s", length, names));
        if (!pass) return (assay_pass_list){0};
        assay_push(arena, &passes, pass);
        names += length + (names[length] == ' ');
    }
    return passes;
}

static void refuse_value(const assay_pipeline *pipeline, const char *flag) {
    assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE, "%s takes no value", flag);
}

static void add_option(assay_pipeline *pipeline, const assay_option *option, const char *value) {
    if (value && !option->example) refuse_value(pipeline, option->flag);
    if (option->example && !value)
        assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE, "%s needs a value, as in %s=%s",
                   option->flag, option->flag, option->example);
    option->apply(pipeline, value);
}

static void check_limit(const assay_pipeline *pipeline, const char *flag, const char *value) {
    if (value[strspn(value, "0123456789.")])
        assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE, "%s takes a number, not '%s'", flag,
                   value);
}

static void add_peer_flag(assay_pipeline *pipeline, const assay_peer_flag *peer,
                          const char *value) {
    assay_pass_list passes = assay_passes_named(pipeline->arena, peer->passes);
    if (value && !passes.items[0]->parse) refuse_value(pipeline, peer->flag);
    for (uint32_t i = 0; i < passes.count; i++)
        assay_pipeline_add_pass(pipeline, passes.items[i], i == 0 ? value : NULL);
}

void assay_pipeline_add_flag(assay_pipeline *pipeline, const char *flag) {
    char *name = assay_copy(pipeline->arena, flag, strlen(flag) + 1);
    char *value = strchr(name, '=');
    if (value) *value++ = '\0';
    /* A build script's variable may be empty, and spirv-opt then takes the default. */
    if (value && !*value) value = NULL;

    const assay_option *option = assay_find_option(name);
    const assay_pass *pass = find_pass(pipeline, name);
    const assay_peer_flag *peer = find_peer_flag(name);
    if (value && peer && peer->takes_limit && !(pass && pass->parse)) {
        check_limit(pipeline, name, value);
        value = NULL;
    }
    if (option) {
        add_option(pipeline, option, value);
    } else if (pass) {
        if (value && !pass->parse) refuse_value(pipeline, name);
        assay_pipeline_add_pass(pipeline, pass, value);
    } else if (peer) {
        add_peer_flag(pipeline, peer, value);
    } else {
        assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE, "unknown flag '%s'", name);
    }
}

unsigned assay_flag_may_change(assay_arena *arena, const char *flag) {
    const char *name = assay_format(arena, "%.*s", (int)strcspn(flag, "="), flag);
    const assay_pass *pass = find_pass(&(assay_pipeline){0}, name);
    const assay_peer_flag *peer = find_peer_flag(name);
    if (pass || !peer) return pass ? pass->may_change : 0;
    unsigned changes = 0;
    assay_pass_list passes = assay_passes_named(arena, peer->passes);
    assay_foreach (const assay_pass *, each, &passes) changes |= (*each)->may_change;
    return changes;
}

bool assay_flag_takes_next_word(const char *flag) {
    static const char *const flags[] = {
        "--convert-to-sampled-image",
        "--loop-fission",
        "--loop-fusion",
        "--loop-peeling-threshold",
        "--loop-unroll-partial",
        "--set-spec-const-default-value",
        "--target-env",
    };
    for (size_t i = 0; i < ASSAY_COUNT(flags); i++)
        if (!strcmp(flags[i], flag)) return true;
    return false;
}

void assay_pipeline_add_flags(assay_pipeline *pipeline, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *flag = words[i];
        if (i + 1 < count && assay_flag_takes_next_word(flag))
            flag = assay_format(pipeline->arena, "%s=%s", flag, words[++i]);
        assay_pipeline_add_flag(pipeline, flag);
    }
}
