/* --legalize-hlsl. An HLSL compiler leaves resources and pointers in locals, structs and
 * parameters. Once all calls are inlined and those locals are values, each use names its resource.
 */
#include "flags.h"

static void add_passes(assay_pipeline *pipeline, const char *names) {
    assay_pass_list passes = assay_passes_named(pipeline->arena, names);
    if (!passes.count)
        assay_fail(pipeline->arena->context, ASSAY_BROKEN, "a pass is missing among: %s", names);
    assay_foreach (const assay_pass *, pass, &passes)
        assay_pipeline_add_pass(pipeline, *pass, NULL);
}

void assay_add_legalization(assay_pipeline *pipeline, const char *value) {
    (void)value;
    pipeline->options.before_legalization = true;
    add_passes(pipeline, "allow-needed-inlining wrap-opkill inline eliminate-dead-functions");
    uint32_t first = pipeline->steps.count;
    add_passes(pipeline, "fix-storage-class private-to-local scalar-replacement ssa-rewrite "
                         "fix-storage-class combine-access-chains simplify simplify-cfg "
                         "eliminate-dead-code loop-unroll copy-propagate-arrays "
                         "eliminate-unread-variables");
    assay_pipeline_repeat_from(pipeline, first);
    add_passes(pipeline, "ccp trace-resources");
    assay_pipeline_repeat_from(pipeline, first);
    add_passes(pipeline,
               "place-interlocks legalize-multidim-array fix-operands eliminate-dead-code "
               "eliminate-dead-globals require-legal");
}
