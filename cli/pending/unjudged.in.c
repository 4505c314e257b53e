/* Stands in until the interpreter, the judge and the audit are in the tree: nothing is judged. */
#include <assay/unstable/checker.h>
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK assay_judge *assay_judge_create(assay_arena *a, const assay_judge_options *o) { return 0; }
WEAK assay_subject *assay_subject_prepare(assay_judge *j, assay_arena *a, const assay_binary *b) {
    return 0;
}
WEAK assay_judgement assay_judge_pair(assay_judge *j, assay_subject *b, assay_subject *a,
                                      const assay_terms *t) {
    return (assay_judgement){ASSAY_INCONCLUSIVE, "this build has no judge"};
}
WEAK assay_program *assay_program_decode(assay_arena *a, const assay_binary *b,
                                         const assay_hooks *h) {
    return 0;
}
WEAK uint32_t assay_program_entry_count(const assay_program *p) { return 0; }
WEAK const assay_program_entry *assay_program_entry_at(const assay_program *p, uint32_t i) {
    return 0;
}
WEAK assay_outcome assay_program_run(assay_program *p, assay_arena *a, const assay_request *r) {
    return (assay_outcome){ASSAY_RUN_UNSUPPORTED, "this build has no interpreter"};
}
WEAK const assay_value *assay_outcome_find(const assay_outcome *o, assay_place p) { return 0; }
WEAK assay_inputs *assay_inputs_create(assay_arena *a, uint64_t s, assay_input_style t) {
    return 0;
}
WEAK void assay_inputs_set(assay_inputs *i, assay_place p, assay_word_type t, uint32_t b) {}
