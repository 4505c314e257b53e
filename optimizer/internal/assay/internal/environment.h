/* The relative audit: each rule of SPIR-V and Vulkan that an optimizer's input obeyed, its output
 * must. Shaders that break one often work in practice, so no input is refused for them. */
#ifndef ASSAY_INTERNAL_ENVIRONMENT_H
#define ASSAY_INTERNAL_ENVIRONMENT_H

#include <assay/unstable/pass.h>
#include <assay/unstable/verify.h>

/* One more flag of assay_verify: of what ASSAY_VERIFY_IR checks, only the cached analyses. */
enum { ASSAY_VERIFY_CACHES = 1 << 8 };

/* Which rules an input obeys. Worked out only once an output breaks one. */
typedef struct assay_baseline assay_baseline;

/* `input` must live as long as `arena`. */
assay_baseline *assay_baseline_create(assay_arena *arena, const assay_binary *input,
                                      const assay_options *options);

/* assay_verify, and then the first rule that `m` breaks and the input does not. The rule's name is
 * the violation's `invariant`. */
const assay_violation *assay_verify_against(assay_arena *arena, assay_module *m, unsigned flags,
                                            uint64_t since, assay_baseline *baseline);
/* The same for a module that more passes will see. Legalization may take several to get there, so
 * before it the rules wait for the end. `baseline` may be NULL. */
static inline const assay_violation *assay_verify_step(assay_arena *arena, assay_module *m,
                                                       unsigned flags, uint64_t since,
                                                       assay_baseline *baseline) {
    return baseline && !(flags & (ASSAY_VERIFY_BEFORE_LEGALIZATION | ASSAY_VERIFY_STRUCTURE_ONLY))
               ? assay_verify_against(arena, m, flags, since, baseline)
               : assay_verify(arena, m, flags, since);
}

#endif
