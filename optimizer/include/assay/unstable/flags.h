/* Command lines as a whole, and the manual's table of flags. Single flags are in pipeline.h. */
#ifndef ASSAY_FLAGS_H
#define ASSAY_FLAGS_H

#include <assay/unstable/pipeline.h>

/* Words as a shell would pass them: a flag's value may be the next word. */
void assay_pipeline_add_flags(assay_pipeline *pipeline, const char *const *words, size_t count);

/* assay_pipeline_optimize, giving `print` what --print-all and --time-report ask for. */
assay_words assay_pipeline_optimize_reporting(assay_arena *arena, const assay_pipeline *pipeline,
                                              const assay_binary *binary,
                                              void (*print)(void *user, const char *text),
                                              void *user);

/* Markdown with one row for each of spirv-opt's flags, and its state. */
const char *assay_spirv_opt_table(assay_arena *arena);

#endif
