/* What the passes on a module's declarations share. */
#ifndef ASSAY_DECLARATIONS_H
#define ASSAY_DECLARATIONS_H

#include "ir/queries.h"

#include <assay/unstable/pass.h>

enum { ASSAY_KEEPS_CODE = ASSAY_CONTROL_FLOW | ASSAY_TABLES };

/* ---- Arguments of flags. `usage` is the message for a malformed one. ---- */

typedef ASSAY_VEC(char *) assay_arguments;
/* The words between spaces or commas; at least one. */
assay_arguments assay_argument_words(assay_arena *arena, const char *text, const char *usage);
uint32_t assay_argument_number(assay_arena *arena, const char *text, const char *usage);
/* Ends `word` at its last colon, and returns what follows that. */
char *assay_argument_split(assay_arena *arena, char *word, const char *usage);

/* ---- Decorations ---- */

/* The decoration that an annotation gives, or UINT32_MAX if it concerns a group. */
uint32_t assay_decoration_of(const assay_inst *annotation);
/* The first parameter, or `otherwise` if the id lacks the decoration. */
uint32_t assay_decoration_value(const assay_module *m, assay_id id, uint32_t decoration,
                                uint32_t otherwise);
/* Gives every target of a decoration group its own decorations. The next two need it done. */
void assay_flatten_decoration_groups(assay_module *m);
void assay_remove_decoration(assay_run *run, assay_id id, uint32_t decoration);
void assay_set_decoration(assay_run *run, assay_id id, uint32_t decoration, uint32_t value);

void assay_remove_extension(assay_module *m, const char *name);
/* Fails unless the grammar has an opcode that the pass is about to write. */
void assay_require_opcode(const assay_run *run, uint32_t opcode, const char *pass);

/* ---- Variables ---- */

/* Whether the type, which may be ASSAY_NO_ID, is a 32-bit float or a vector or matrix of them. */
bool assay_holds_floats(const assay_module *m, assay_id type);
/* The type that an access chain's index selects from `type`. */
assay_id assay_indexed_type(const assay_module *m, assay_id type, assay_id index);
/* An OpVariable with a DescriptorSet and a Binding. */
bool assay_is_descriptor(const assay_module *m, const assay_inst *inst);
/* assay_pair of the two. */
uint64_t assay_set_and_binding(const assay_module *m, assay_id variable);
/* A global with the storage class and decorations of `model`, in the same interface lists. */
assay_inst *assay_add_variable_like(assay_run *run, const assay_inst *model, assay_id pointee);

/* ---- Functions ---- */

/* Extends `funcs` by all that they call, each once. */
void assay_add_callees(assay_arena *arena, const assay_module *m, assay_funcs *funcs);
assay_funcs assay_entry_point_funcs(assay_arena *arena, const assay_module *m,
                                    const assay_inst *entry_point);
/* InterpolateAt... of a loaded input becomes that of the input itself. */
void assay_fix_interpolant(assay_run *run, assay_inst *inst);
/* Makes a terminator return, with an undefined value if the function has one. */
void assay_rewrite_as_return(assay_module *m, assay_inst *terminator);

#endif
