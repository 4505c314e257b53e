/* Command lines as a whole, and the manual's table of flags. Single flags are in pipeline.h. */
#ifndef ASSAY_FLAGS_H
#define ASSAY_FLAGS_H

#include <assay/unstable/pipeline.h>

/* Words as a shell would pass them: a flag's value may be the next word. */
void assay_pipeline_add_flags(assay_pipeline *pipeline, const char *const *words, size_t count);

/* Markdown with one row for each of spirv-opt's flags, and its state. */
const char *assay_spirv_opt_table(assay_arena *arena);
/* Markdown with one row for each pass that spirv-opt has no flag of the same name for. */
const char *assay_own_pass_table(assay_arena *arena);

#endif
