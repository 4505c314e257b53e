/* What -O consists of. The cheap, general passes run to a fixed point; then the others get one
 * turn each on clean code, and if any of them found something it all repeats. Then come the
 * costly, and last, once, those whose results the rest would undo or fail to see through. */
#include <assay/unstable/pipeline.h>

typedef struct planned_step {
    const char *pass;
    unsigned only_with;
    const char *text;
} planned_step;

static const planned_step opening[] = {
    {"eliminate-dead-functions"},
    {"fold-spec-const-op-composite"},
    {"unify-const"},
    {"inline", 0, "budget"},
    {"private-to-local"},
};

static const planned_step clean_up[] = {
    {"scalar-replacement"},
    {"ssa-rewrite", ASSAY_HAS_LOCALS, "budget"},
    {"simplify-cfg"},
    {"combine-access-chains", ASSAY_HAS_CHAINS},
    {"value-numbering"},
    {"simplify"},
    {"combine-swizzles", ASSAY_HAS_VECTORS},
    {"eliminate-dead-code"},
};

static const planned_step specialists[] = {
    {"ccp", ASSAY_HAS_PHIS},
    {"known-bits"},
    {"reassociate"},
    {"vectorize-lanes", ASSAY_HAS_VECTORS},
    {"narrow-loads", ASSAY_HAS_LOADS | ASSAY_HAS_EXTRACTS},
    {"merge-loads", ASSAY_HAS_LOADS | ASSAY_HAS_CHAINS},
    {"forward-stores", ASSAY_HAS_LOADS},
    {"merge-stores", ASSAY_HAS_CHAINS},
    {"eliminate-dead-stores"},
    {"eliminate-unread-variables"},
    {"private-to-local"},
    {"copy-propagate-arrays"},
    {"eliminate-dead-array-elements"},

    {"loop-invariant-code-motion"},
    {"loop-unroll", 0, "budget"},
    {"hoist-common-code", ASSAY_HAS_CHOICES},
    {"sink-common-code", ASSAY_HAS_CHOICES},
    {"if-conversion", ASSAY_HAS_CHOICES},
    {"code-sink", ASSAY_HAS_CHOICES},
    {"inline", 0, "budget"},
    {"eliminate-dead-functions"},
};

static const planned_step finishing[] = {
    {"vector-dce", ASSAY_HAS_VECTORS, "no-growth"},
};

static const planned_step tuning[] = {
    {"select-instructions"},
    {"value-numbering", ASSAY_HAS_PHIS},
    {"reassociate", ASSAY_HAS_PHIS},
    {"loop-invariant-code-motion"},
    {"value-numbering"},
    {"fuse-multiply-add"},
    {"eliminate-dead-code"},
};

static const planned_step closing[] = {{"eliminate-dead-globals"}};

static void add_steps(assay_pipeline *pipeline, const planned_step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assay_pipeline_add_pass(pipeline, assay_find_pass(steps[i].pass), steps[i].text);
        assay_last(&pipeline->steps).only_with = steps[i].only_with;
    }
}

void assay_pipeline_add_optimization(assay_pipeline *pipeline) {
    add_steps(pipeline, opening, ASSAY_COUNT(opening));

    uint32_t first = pipeline->steps.count;
    add_steps(pipeline, clean_up, ASSAY_COUNT(clean_up));
    assay_pipeline_repeat_from(pipeline, first);
    add_steps(pipeline, specialists, ASSAY_COUNT(specialists));
    assay_pipeline_repeat_from(pipeline, first);
    add_steps(pipeline, finishing, ASSAY_COUNT(finishing));
    assay_pipeline_repeat_from(pipeline, first);
    add_steps(pipeline, tuning, ASSAY_COUNT(tuning));
    add_steps(pipeline, closing, ASSAY_COUNT(closing));
}
