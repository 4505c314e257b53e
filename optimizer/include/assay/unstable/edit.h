/* The only way to change a module. It keeps def-use, each instruction's block, names, decorations
 * and the type and constant tables current, and counts the edits. It does not touch the control
 * flow analyses: a pass that changes branches drops them with assay_invalidate before it asks for
 * them again. */
#ifndef ASSAY_EDIT_H
#define ASSAY_EDIT_H

#include <assay/unstable/ir.h>

/* Expands to the two arguments `words, count`. */
#define ASSAY_WORDS(...)                                                                           \
    (const uint32_t[]){__VA_ARGS__},                                                               \
        (uint32_t)(sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Ask before each rewrite that could be left out on its own, and leave it out on false. That lets
 * a fault be bisected to one rewrite. `what` is a constant string, such as a rule's name. */
static inline bool assay_allow(assay_module *m, const char *what) {
    if (m->rewrites >= m->rewrite_limit) return false;
    m->rewrites++;
    m->last_rewrite = what;
    if (m->listener.hear) m->listener.hear(m->listener.user, what);
    return true;
}

/* ---- Creating and placing ---- */

assay_id assay_new_id(assay_module *m);
/* A detached instruction, with a new id if the opcode has a result. The grammar gives the kinds. */
assay_inst *assay_create(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                         uint32_t count);
/* The same, defining an id from assay_new_id that may already have uses. */
assay_inst *assay_create_as(assay_module *m, assay_id id, uint32_t opcode, assay_id type,
                            const uint32_t *words, uint32_t count);

/* These place a detached instruction or move a placed one. `position` may be in a section. An
 * instruction without a location takes that of its new neighbour. */
void assay_insert_before(assay_module *m, assay_inst *inst, assay_inst *position);
void assay_insert_after(assay_module *m, assay_inst *inst, assay_inst *position);
void assay_prepend(assay_module *m, assay_inst *inst, assay_block *block);
void assay_append(assay_module *m, assay_inst *inst, assay_block *block);
void assay_append_global(assay_module *m, assay_inst *inst, assay_home section);
/* Moves `first` and all after it, with their debug records, to the end of another block. */
void assay_move_tail(assay_module *m, assay_inst *first, assay_block *block);
/* Restores definition before use among the globals, after one was given a later operand. */
void assay_sort_globals(assay_module *m);

/* Create and place: assay_emit(m, before, SpvOpIAdd, type, ASSAY_WORDS(a, b))->id */
assay_inst *assay_emit(assay_module *m, assay_inst *before, uint32_t opcode, assay_id type,
                       const uint32_t *words, uint32_t count);
assay_inst *assay_emit_at_end(assay_module *m, assay_block *block, uint32_t opcode, assay_id type,
                              const uint32_t *words, uint32_t count);
assay_inst *assay_emit_global(assay_module *m, assay_home section, uint32_t opcode, assay_id type,
                              const uint32_t *words, uint32_t count);
/* A Function variable, at the start of the entry block. */
assay_inst *assay_add_local(assay_module *m, assay_func *f, assay_id pointee);
/* The same, for holding any value: with the decoration that a physical pointer needs. */
assay_inst *assay_add_temporary(assay_module *m, assay_func *f, assay_id pointee);
/* Makes a detached debug instruction the last record before `position`. */
void assay_add_record(assay_module *m, assay_inst *record, assay_inst *position);
void assay_set_location(assay_module *m, assay_inst *inst, const assay_location *location);

/* ---- Changing ---- */

/* The word must be of the same kind as the one that it replaces. */
void assay_set_operand(assay_module *m, assay_inst *inst, uint32_t index, uint32_t word);
void assay_set_type(assay_module *m, assay_inst *inst, assay_id type);
/* Gives a new opcode and operands for the same value; keeps the id, type and place. Decorations
 * that spoke of the old computation, such as NoSignedWrap, go. */
void assay_rewrite(assay_module *m, assay_inst *inst, uint32_t opcode, const uint32_t *words,
                   uint32_t count);
void assay_add_operand(assay_module *m, assay_inst *inst, assay_kind kind, uint32_t word);
void assay_remove_operands(assay_module *m, assay_inst *inst, uint32_t first, uint32_t count);
/* Passes the result type and each id operand through `map`. */
void assay_remap(assay_module *m, assay_inst *inst, assay_id (*map)(void *user, assay_id id),
                 void *user);

/* Every use, names and decorations included. The old definition stays. False if the ids are the
 * same or there was no use. */
bool assay_replace_all_uses(assay_module *m, assay_id from, assay_id to);
/* Value and debug uses only. */
bool assay_replace_uses(assay_module *m, assay_id from, assay_id to);
/* assay_replace_uses, then assay_kill. The value gets the instruction's NonUniform, and the
 * other decorations die with it: see decorations.h. */
void assay_replace(assay_module *m, assay_inst *inst, assay_id value);

/* Gives each id `new_ids[id]`, all below `id_limit`. Leaves the type and constant tables stale. */
void assay_renumber(assay_module *m, const assay_id *new_ids, uint32_t id_limit);

/* ---- Killing ---- */

/* Takes its names, decorations and debug uses with it, and removes it from interface lists. Its
 * value uses must go too before the pass ends, in any order. A label takes its block and an
 * OpFunction its function; phis that name the block are left to the caller. Harmless if dead. */
void assay_kill(assay_module *m, assay_inst *inst);
/* False if the id has no definition. */
bool assay_kill_def(assay_module *m, assay_id id);

/* ---- Blocks and functions ---- */

/* A function without parameters or blocks, at the end of the module. Append each
 * OpFunctionParameter to its `signature`. */
assay_func *assay_add_func(assay_module *m, assay_id return_type, uint32_t control,
                           assay_id function_type);
/* An empty block after `after`, or at the function's end if that is NULL. */
assay_block *assay_add_block(assay_module *m, assay_func *f, assay_block *after);
/* `after` may be in another function. */
void assay_move_block(assay_module *m, assay_block *block, assay_block *after);
/* Orders the blocks as f->placed, so that each follows its dominators. Keeps the analyses. */
void assay_sort_blocks(assay_module *m, assay_func *f);
/* Makes `merge`, which is detached or another block's, the merge instruction of a block that has
 * none. assay_kill removes one. */
void assay_set_merge(assay_module *m, assay_block *block, assay_inst *merge);
/* Moves `first` and all after it, and the merge instruction, into a new block that follows, and
 * tells the successors' phis. The old block is left without a terminator. A loop header must keep
 * its OpLoopMerge: move it back with assay_set_merge. */
assay_block *assay_split_block(assay_module *m, assay_inst *first);
/* Makes the terminator of `block` name `to` wherever it named `from`. Phis are the caller's. */
void assay_retarget(assay_module *m, assay_block *block, assay_block *from, assay_block *to);
/* The same, with the phis. Those of `from` forget the block. Those of `to` get the value that came
 * to them by way of `from`, which must be available in the block, or else an undefined one. */
void assay_redirect_edge(assay_module *m, assay_block *block, assay_block *from, assay_block *to);
/* Leads the edges from `preds` to `to` through a new block after `after`, which joins their values
 * in phis of its own and branches to `to`. */
assay_block *assay_split_edges(assay_module *m, assay_block *const *preds, uint32_t count,
                               assay_block *to, assay_block *after);
/* Makes every phi that names `from` as a predecessor name `to`. */
void assay_rename_pred(assay_module *m, assay_block *from, assay_block *to);
/* A phi without operands at the start of the block. */
assay_inst *assay_add_phi(assay_module *m, assay_block *block, assay_id type);
void assay_add_incoming(assay_module *m, assay_inst *phi, assay_id value, assay_block *pred);
/* Removes `pred` from each phi of `block`. */
void assay_remove_incoming(assay_module *m, assay_block *block, const assay_block *pred);

/* ---- Copying ---- */

/* A detached copy with a new id, and the same operands, location and decorations. */
assay_inst *assay_clone(assay_module *m, const assay_inst *inst);
/* Copies blocks with their merge instructions and debug records to just after `after`, in the
 * given order. Adds old id -> new id to `map`, which lives in `arena`, and passes the copies'
 * operands through it, so the caller may seed it. A seeded instruction is not copied. */
void assay_clone_blocks(assay_module *m, assay_block *const *blocks, uint32_t count,
                        assay_block *after, assay_arena *arena, assay_map *map);
static inline assay_id assay_mapped(const assay_map *map, assay_id id) {
    assay_id mapped = (assay_id)assay_map_get(map, id);
    return mapped ? mapped : id;
}

/* ---- Module-level declarations ---- */

void assay_decorate(assay_module *m, assay_id id, uint32_t decoration, const uint32_t *words,
                    uint32_t count);
void assay_copy_decorations(assay_module *m, assay_id from, assay_id to);
void assay_set_name(assay_module *m, assay_id id, const char *name);
/* Declared directly; one that is only implied does not count. */
bool assay_has_capability(const assay_module *m, uint32_t capability);
void assay_add_capability(assay_module *m, uint32_t capability);
bool assay_has_extension(const assay_module *m, const char *name);
void assay_add_extension(assay_module *m, const char *name);
/* The id of the OpExtInstImport of this name, added if need be. */
assay_id assay_import(assay_module *m, const char *name);

#endif
