/* A plugin written against the installed headers of release c552a9a. Keep it as it is.
 *     x * 8  =>  x << 3        and a second load of an unchanged place  =>  the first */
#include <assay/unstable/alias.h>
#include <assay/unstable/channels.h>
#include <assay/unstable/fold.h>
#include <assay/unstable/plugin.h>
#include <assay/unstable/rules.h>

static const void *parse_widest(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_number(arena, "--shift-products", text, 8, 64, 32);
}

static void shift_product(assay_run *run, assay_inst *inst) {
    assay_module *m = run->module;
    assay_id type = assay_type(inst);
    uint32_t width = assay_bit_width(m, type), shift = 0;
    uint64_t factor, power = 0;
    if (width > *(const uint32_t *)run->argument || assay_lane_count(m, type) != 1 ||
        assay_traits(m, inst->id) & ASSAY_TRAIT_NO_WRAP ||
        !assay_is_constant(assay_operand_def(m, inst, 1)) ||
        !assay_const_bits(m, assay_word(inst, 1), &factor))
        return;
    while (assay_fold_integer(SpvOpShiftLeftLogical, width, 1, shift, &power) && power != factor)
        shift++;
    if (power != factor || !assay_allow(m, "shift_product")) return;
    assay_inst *shifted = assay_emit(m, inst, SpvOpShiftLeftLogical, type,
                                     ASSAY_WORDS(assay_word(inst, 0), assay_const(m, type, shift)));
    assay_copy_decorations(m, inst->id, shifted->id);
    assay_replace(m, inst, shifted->id);
}

static void shift_products(assay_run *run, assay_func *f) {
    assay_floats floats = assay_floats_of(run, f);
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (assay_operation(inst) != SpvOpIMul) continue;
            assay_id constant = assay_is_foldable(inst) ? assay_fold(&floats, inst, NULL, NULL) : 0;
            if (constant)
                assay_replace(run->module, inst, constant);
            else
                shift_product(run, inst);
        }
    }
}

static void reuse_load(assay_memory *memory, assay_insts *earlier, assay_inst *load) {
    assay_module *m = memory->module;
    assay_place *place = assay_place_of(memory, assay_word(load, 0));
    if (!place || !place->origin->is_tracked || place->is_dynamic ||
        !assay_is_plain_data(m, assay_type(load)))
        return;
    assay_foreach (assay_inst *, first, earlier) {
        if (assay_place_of(memory, assay_word(*first, 0)) != place ||
            !assay_dominates((*first)->block, load->block) ||
            assay_may_write_between(memory, place, *first, load) ||
            !assay_can_replace(m, load, (*first)->id))
            continue;
        assay_replace_uses(m, load->id, (*first)->id);
        return;
    }
    assay_push(memory->arena, earlier, load);
}

static void reuse_loads(assay_run *run, assay_func *f) {
    assay_memory *memory =
        assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    assay_find_accesses(memory, f);
    assay_insts loads = {0};
    assay_foreach_reachable_block (block, f)
        assay_foreach_inst (inst, block)
            if (inst->opcode == SpvOpLoad && assay_is_plain_access(inst))
                reuse_load(memory, &loads, inst);
}

static void sweep(assay_run *run) {
    assay_module *m = run->module;
    bool recursive = false;
    assay_funcs funcs = assay_callees_first(run->scratch, m, &recursive);
    assay_foreach (assay_func *, f, &funcs) {
        assay_require(*f, ASSAY_CONTROL_FLOW);
        assay_foreach_block (block, *f)
            assay_foreach_inst (inst, block)
                if (assay_type(inst) && assay_write_mask(m, inst) && !assay_is_used(m, inst->id) &&
                    assay_is_removable(m, inst) && !(assay_effects(m, inst) & ASSAY_PINNED))
                    assay_kill(m, inst);
    }
}

static void simplify_again(assay_run *run, assay_func *f) { assay_simplify(run, f, NULL); }

/* By position, as C++ before 2020 must. */
static const assay_pass shifts = {"shift-products",
                                  "Shift in place of multiplying",
                                  ASSAY_CFG,
                                  ASSAY_CONTROL_FLOW | ASSAY_TABLES,
                                  ASSAY_PASS_IDEMPOTENT,
                                  parse_widest,
                                  "32",
                                  shift_products,
                                  NULL};
static const assay_pass loads = {.name = "reuse-loads",
                                 .needs = ASSAY_CONTROL_FLOW,
                                 .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
                                 .run_on_function = reuse_loads};
static const assay_pass unused = {.name = "sweep", .run_on_module = sweep};
static const assay_pass rules = {
    .name = "simplify-again", .needs = ASSAY_CONTROL_FLOW, .run_on_function = simplify_again};

ASSAY_PLUGIN(&shifts, &loads, &unused, &rules);
