/* A load of a composite that is only taken apart becomes loads of the parts:
 *     %v = OpLoad %p   %x = OpCompositeExtract %v 2   =>   %x = OpLoad %p[2]
 * The new loads stand where the old one did, so no store comes between. */
#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>
#include <stdlib.h>

static bool is_only_taken_apart(assay_module *m, const assay_inst *load) {
    if (load->opcode != SpvOpLoad || load->count > 1 || !assay_is_used(m, load->id)) return false;
    assay_foreach_use (use, m, load->id)
        if (use->user->opcode != SpvOpCompositeExtract) return false;
    return assay_element_count(m, assay_type(load)) && !(assay_effects(m, load) & ASSAY_ORDERED) &&
           !((assay_traits(m, load->id) | assay_traits(m, assay_word(load, 0))) &
             ASSAY_TRAIT_NON_UNIFORM) &&
           assay_pointee(m, assay_type_of(m, assay_word(load, 0))) == assay_type(load);
}

static void narrow(assay_run *run, assay_inst *load) {
    assay_module *m = run->module;
    assay_words path = assay_flatten_pointer(run->scratch, m, assay_word(load, 0));
    uint32_t base_count = path.count;
    assay_insts extracts = assay_users(run->scratch, m, load->id);
    assay_foreach (assay_inst *, at, &extracts) {
        assay_inst *extract = *at;
        path.count = base_count;
        for (uint32_t i = 1; i < extract->count; i++)
            assay_push(run->scratch, &path, assay_const_uint(m, assay_word(extract, i)));
        assay_id pointer = assay_emit_pointer(m, load, path.items, path.count);
        assay_keep_pointer_protections(m, assay_word(load, 0), pointer);
        assay_insert_before(m, extract, load);
        assay_rewrite(m, extract, SpvOpLoad, ASSAY_WORDS(pointer));
    }
    assay_kill(m, load);
}

static double share_used(assay_run *run, const assay_inst *load) {
    assay_map elements = {0};
    assay_foreach_use (use, run->module, load->id)
        *assay_map_at(run->scratch, &elements, assay_word(use->user, 1)) = 1;
    return elements.count / (double)assay_element_count(run->module, assay_type(load));
}

static void reduce_load_size(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    const double *threshold = run->argument;
    assay_foreach_reachable_block (block, f) {
        for (assay_inst *inst = block->insts.first; inst; inst = assay_live_forward(inst->next)) {
            if (!is_only_taken_apart(m, inst)) continue;
            uint32_t opcode = assay_opcode_of(m, assay_type(inst));
            if ((opcode == SpvOpTypeStruct || opcode == SpvOpTypeArray) &&
                share_used(run, inst) < *threshold && assay_allow(m, "narrow a load"))
                narrow(run, inst);
        }
    }
}

static const void *parse_threshold(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    double *threshold = ASSAY_NEW(arena, double);
    char *end = NULL;
    *threshold = text ? strtod(text, &end) : 0.9;
    if (text && (end == text || *end || !(*threshold >= 0)))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--reduce-load-size takes a share, as in --reduce-load-size=0.5, not '%s'",
                   text);
    return threshold;
}

const assay_pass assay_pass_reduce_load_size = {
    .name = "reduce-load-size",
    .summary = "Load only the used parts of a struct or array, if under a share of it (0.9)",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .parse = parse_threshold,
    .example = "0.5",
    .run_on_function = reduce_load_size,
};

static void narrow_loads(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_foreach_reachable_block (block, f) {
        for (assay_inst *inst = block->insts.first; inst; inst = assay_live_forward(inst->next)) {
            if (inst->opcode != SpvOpLoad || !assay_sole_use(m, inst->id) ||
                !is_only_taken_apart(m, inst))
                continue;
            const assay_inst *pointer = assay_operand_def(m, inst, 0);
            bool frees_chain = assay_is_access_chain(pointer) && assay_sole_use(m, pointer->id);
            bool is_large = pointer->opcode == SpvOpVariable &&
                            assay_opcode_of(m, assay_type(inst)) != SpvOpTypeVector;
            if ((frees_chain || is_large) && assay_allow(m, "narrow a load")) narrow(run, inst);
        }
    }
}

const assay_pass assay_pass_narrow_loads = {
    .name = "narrow-loads",
    .summary = "Load only the one used part of a composite, where that is no longer",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = narrow_loads,
};
