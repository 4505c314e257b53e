/* What the files that read flags share. */
#ifndef ASSAY_PRIVATE_FLAGS_H
#define ASSAY_PRIVATE_FLAGS_H

#include <assay/unstable/flags.h>

/* A flag that is no single pass. */
typedef struct assay_option {
    const char *flag;
    const char *example; /* of its value; NULL if it takes none */
    void (*apply)(assay_pipeline *pipeline, const char *value);
    const char *summary;
} assay_option;

const assay_option *assay_find_option(const char *flag);

/* One of spirv-opt's flags. An option or a pass of the same name comes first, and else it
 * has `passes`. */
typedef struct assay_peer_flag {
    const char *flag;
    const char *passes; /* names, separated by spaces */
    bool takes_limit;   /* a number that holds the peer's pass back, which ours have no need of */
} assay_peer_flag;

extern const assay_peer_flag assay_peer_flags[];
extern const unsigned assay_peer_flag_count;

/* The passes that the flag maps to; empty if it has no mapping. */
typedef ASSAY_VEC(const assay_pass *) assay_pass_list;
assay_pass_list assay_passes_named(assay_arena *arena, const char *names);

void assay_add_config_file(assay_pipeline *pipeline, const char *path);
void assay_add_legalization(assay_pipeline *pipeline, const char *value);

#endif
