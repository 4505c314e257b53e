/* Keeps what SPIR-V ties to a place with the code that needs it: the load of an image or sampler in
 * the block of its users, and a parameter's protections on what is passed for it. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/motion.h>

/* From a user back to the load; real code has at most three instructions between. */
enum { MOST_DEPTH = 8 };

static bool is_tied_to_block(const assay_module *m, const assay_inst *def) {
    if (def->opcode == SpvOpSampledImage || def->opcode == SpvOpImage) return true;
    return def->opcode == SpvOpLoad && assay_is_handle(m, def) &&
           assay_storage_class_of(m, assay_word(def, 0)) == SpvStorageClassUniformConstant;
}

static void localize_operands(assay_module *m, assay_inst *user, unsigned depth) {
    if (user->opcode == SpvOpPhi || depth == MOST_DEPTH) return;
    assay_foreach_id_operand (use, user) {
        const assay_inst *def = assay_def(m, use->word);
        if (!def || def->block == user->block || !is_tied_to_block(m, def)) continue;
        assay_inst *copy = assay_clone(m, def);
        assay_insert_before(m, copy, user);
        assay_set_operand(m, user, use->index, copy->id);
        localize_operands(m, copy, depth + 1);
    }
}

void assay_move(assay_module *m, assay_inst *inst, assay_inst *place) {
    assay_insert_before(m, inst, place);
    if (assay_is(inst, ASSAY_OP_USES_IMAGE)) localize_operands(m, inst, 0);
}

void assay_localize_handle(assay_module *m, const assay_inst *handle) {
    if (!is_tied_to_block(m, handle)) return;
    assay_foreach_use (use, m, handle->id) {
        assay_inst *user = use->user;
        if (user->block == handle->block || user->opcode == SpvOpPhi) continue;
        assay_inst *copy = assay_clone(m, handle);
        assay_insert_before(m, copy, user);
        assay_set_operand(m, user, use->index, copy->id);
        localize_operands(m, copy, 1);
    }
}

void assay_localize_handles(assay_module *m, assay_func *f) {
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block) assay_localize_handle(m, inst);
}

/* ---- Parameters ---- */

/* Those that belong on a declaration. Locals and physical pointers may alias without being told. */
static unsigned missing_protections(const assay_module *m, const assay_inst *parameter,
                                    const assay_inst *root) {
    unsigned wanted = ASSAY_TRAIT_COHERENT | ASSAY_TRAIT_VOLATILE;
    uint32_t storage = assay_storage_class_of(m, root->id);
    if (assay_is_descriptor_class(storage) || storage == SpvStorageClassWorkgroup)
        wanted |= ASSAY_TRAIT_ALIASED;
    return assay_traits(m, parameter->id) & wanted & ~assay_traits(m, root->id);
}

bool assay_can_bind_parameter(const assay_module *m, const assay_inst *parameter,
                              assay_id argument) {
    if (!assay_traits(m, parameter->id)) return true;
    const assay_inst *root = assay_resource_of(m, argument);
    bool is_descriptor =
        root->opcode == SpvOpVariable && assay_is_descriptor_class(assay_word(root, 0));
    return is_descriptor || !missing_protections(m, parameter, root);
}

void assay_bind_parameter(assay_module *m, const assay_inst *parameter, assay_id argument) {
    if (!assay_traits(m, parameter->id)) return;
    if (!assay_is(assay_def(m, argument), ASSAY_OP_VARIABLE))
        assay_keep_protections(m, parameter->id, argument);
    const assay_inst *root = assay_resource_of(m, argument);
    unsigned missing = missing_protections(m, parameter, root);
    if (missing & ASSAY_TRAIT_COHERENT) assay_decorate(m, root->id, SpvDecorationCoherent, NULL, 0);
    if (missing & ASSAY_TRAIT_VOLATILE) assay_decorate(m, root->id, SpvDecorationVolatile, NULL, 0);
    if (!(missing & ASSAY_TRAIT_ALIASED)) return;
    assay_drop_traits(m, root->id, ASSAY_TRAIT_RESTRICT);
    assay_decorate(m, root->id, SpvDecorationAliased, NULL, 0);
}
