/* Replaces each call by a copy of the callee's body, and removes callees that have no call left.
 * Callers go first, so that a long chain of calls is copied once.
 *
 * A call stays if the callee is recursive or DontInline, if it would put an OpKill into a continue
 * construct, if the callee's copies would add more instructions than --inline=N allows, or once the
 * module has grown as far as it may. With --inline=budget, a callee goes into all its calls or
 * none, by the room that growth.h gives; once it has been cleaned up it may fit. */
#include "passes/core/inline.h"

#include "debug/debug_info.h"
#include "passes/core/repair.h"
#include "passes/growth.h"

/* Calls can multiply a module's size exponentially. This is how many instructions may be added. */
enum { BASE_ALLOWANCE = 100000, ALLOWANCE_PER_ID = 16 };
/* About what the constants that a copy meets can be expected to fold away. */
enum { MOST_PER_CALLEE_FOR_SIZE = 100 };

typedef struct callee {
    bool is_prepared, can_inline, can_abort, is_worth_any_size;
    uint32_t size, words;
    uint32_t calls_with_room; /* the budget has been asked for this many more */
    assay_blocks blocks;
} callee;

typedef struct call_site {
    assay_inst *call;
    bool in_continue;
} call_site;

typedef struct inliner {
    assay_module *m;
    assay_arena *scratch, *per_call;
    callee *callees; /* by a function's scratch; the first stands for all that cannot be inlined */
    ASSAY_VEC(call_site) sites;
    uint64_t allowance;
    const uint32_t *most_per_callee;
    const uint64_t *wanted;
    bool has_budget;
} inliner;

static uint32_t count_calls(const assay_module *m, const assay_func *f) {
    uint32_t calls = 0;
    assay_foreach_use (use, m, f->id) calls++;
    return calls;
}

static uint64_t growth_by_inlining(const assay_module *m, const assay_func *f) {
    /* What a copy sheds: the call, the return, and passing each argument through memory. */
    uint64_t size = 0, shed = 2;
    assay_foreach_param (param, f) shed += 3;
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block) size++;
    return size > shed ? (size - shed) * (count_calls(m, f) - 1) : 0;
}

static bool chooses_image(const assay_module *m, const assay_func *f) {
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block)
            if (assay_varying_image_index(m, inst)) return true;
    return false;
}

static callee *prepare(inliner *in, assay_func *f) {
    callee *c = &in->callees[f->scratch];
    if (c->is_prepared) return c;
    c->is_prepared = true;
    if (assay_word(f->signature.label, 0) & SpvFunctionControlDontInlineMask) return c;
    if (in->wanted && !assay_bit(in->wanted, assay_word(f->signature.label, 1))) return c;

    c->is_worth_any_size =
        in->has_budget && !assay_sole_use(in->m, f->id) && chooses_image(in->m, f);
    if (in->most_per_callee && !c->is_worth_any_size &&
        growth_by_inlining(in->m, f) > *in->most_per_callee)
        return c;
    c->can_inline = assay_merge_returns(in->m, in->scratch, f);
    assay_foreach_block (block, f) {
        assay_push(in->scratch, &c->blocks, block);
        assay_foreach_inst (inst, block) {
            c->size++;
            c->words += assay_size_of(inst);
        }
        c->can_abort |= !assay_is(assay_terminator(block), ASSAY_OP_BRANCH | ASSAY_OP_RETURNS);
    }
    return c;
}

static void find_calls(inliner *in, const assay_block *block, bool in_continue) {
    assay_foreach_inst (inst, block) {
        if (inst->opcode == SpvOpFunctionCall)
            assay_push(in->scratch, &in->sites, (call_site){inst, in_continue});
    }
}

bool assay_empty_loop_header(assay_module *m, assay_block *header) {
    assay_inst *merge = header->merge, *branch = assay_terminator(header);
    bool is_own_continue = assay_word(merge, 1) == header->id, is_latch = false;
    bool needs_no_merge = branch->opcode == SpvOpBranch;
    assay_foreach_successor (target, header) {
        is_latch |= target->word == header->id;
        needs_no_merge |=
            target->word == assay_word(merge, 0) || target->word == assay_word(merge, 1);
    }
    if (!needs_no_merge || is_latch != is_own_continue) return false;
    assay_block *body = assay_split_block(m, assay_first_ordinary(header));
    assay_set_merge(m, header, merge);
    assay_emit_at_end(m, header, SpvOpBranch, ASSAY_NO_ID, &body->id, 1);
    if (is_own_continue) {
        const assay_block *latch = assay_split_block(m, branch);
        assay_emit_at_end(m, body, SpvOpBranch, ASSAY_NO_ID, &latch->id, 1);
        assay_set_operand(m, merge, 1, latch->id);
    }
    return true;
}

static void hoist_variables(assay_module *m, assay_block *body) {
    assay_inst *start = assay_first_ordinary(body);
    ASSAY_FOREACH_FROM(variable, body->insts.first, variable != start && variable->id) {
        /* It starts afresh at each call. */
        uint32_t initializer = variable->opcode == SpvOpVariable ? 1 : 2;
        if (variable->count > initializer) {
            assay_emit(m, start, SpvOpStore, ASSAY_NO_ID,
                       ASSAY_WORDS(variable->id, assay_word(variable, initializer)));
            assay_remove_operands(m, variable, initializer, 1);
        }
        /* Restrict held only for the length of the call. */
        if (assay_traits(m, variable->id) & ASSAY_TRAIT_RESTRICT) {
            bool holds_pointer = assay_find_decoration(m, variable->id, ASSAY_NO_MEMBER,
                                                       SpvDecorationRestrictPointer);
            assay_drop_traits(m, variable->id, ASSAY_TRAIT_RESTRICT);
            if (holds_pointer)
                assay_decorate(m, variable->id, SpvDecorationAliasedPointer, NULL, 0);
        }
        assay_prepend(m, variable, body->func->entry);
    }
}

static void inline_call(inliner *in, call_site site, const assay_func *f, const callee *c) {
    assay_module *m = in->m;
    assay_inst *call = site.call;
    assay_block *head = call->block, *tail = assay_split_block(m, call);
    assay_map ids = {0};
    uint32_t argument = 1;
    assay_foreach_param (param, f) {
        assay_bind_parameter(m, param, assay_word(call, argument));
        *assay_map_at(in->per_call, &ids, param->id) = assay_word(call, argument++);
    }
    assay_clone_blocks(m, c->blocks.items, c->blocks.count, head, in->per_call, &ids);
    assay_emit_at_end(m, head, SpvOpBranch, ASSAY_NO_ID, &head->next->id, 1);
    assay_debug_note_inlined(m, call, head->next, tail->previous);
    hoist_variables(m, head->next);

    assay_id result = ASSAY_NO_ID;
    assay_block *copy = head->next;
    for (uint32_t i = 0; i < c->blocks.count; i++, copy = copy->next) {
        find_calls(in, copy, site.in_continue || c->blocks.items[i]->in_continue);
        assay_inst *terminator = assay_terminator(copy);
        if (terminator->opcode == SpvOpReturnValue) result = assay_word(terminator, 0);
        if (terminator->opcode == SpvOpReturnValue || terminator->opcode == SpvOpReturn)
            assay_rewrite(m, terminator, SpvOpBranch, &tail->id, 1);
    }
    if (!assay_is_used(m, call->id) && !result)
        assay_kill(m, call);
    else
        assay_forward(m, call, result ? result : assay_undef(m, assay_type(call)));
}

static bool has_room_for(const assay_module *m, const assay_func *f, callee *c) {
    if (!c->calls_with_room) {
        c->calls_with_room = count_calls(m, f);
        c->can_inline = (int64_t)c->words * (c->calls_with_room - 1) <= assay_room_to_grow(m);
    }
    c->calls_with_room--;
    return c->can_inline && c->words <= assay_room_to_grow(m);
}

static bool try_inline(inliner *in, call_site site) {
    assay_module *m = in->m;
    assay_func *f = assay_func_of(m, assay_word(site.call, 0));
    callee *c = prepare(in, f);
    assay_block *block = site.call->block;
    if (!c->can_inline || c->size > in->allowance) return false;
    if (site.in_continue && c->can_abort) return false;
    bool is_last = assay_sole_use(m, f->id) && !(assay_traits(m, f->id) & ASSAY_TRAIT_LINKAGE);
    if (in->has_budget && !is_last && !c->is_worth_any_size && !has_room_for(m, f, c)) return false;
    uint32_t argument = 1;
    assay_foreach_param (param, f)
        if (!assay_can_bind_parameter(m, param, assay_word(site.call, argument++))) return false;
    if (!assay_allow(m, "inline a call")) return false;
    if (assay_is_loop_header(block) && !assay_empty_loop_header(m, block)) return false;
    in->allowance -= c->size;
    assay_mark mark = assay_arena_mark(in->per_call);
    inline_call(in, site, f, c);
    assay_arena_rewind(in->per_call, mark);
    if (is_last) assay_kill(m, f->signature.label);
    return true;
}

static void inline_into(inliner *in, assay_func *f) {
    assay_require(f, ASSAY_CFG);
    assay_foreach_reachable_block (block, f) find_calls(in, block, block->in_continue);
    bool changed = false;
    /* Last call first, so that splitting a block moves each instruction once. */
    while (in->sites.count) changed |= try_inline(in, assay_pop(&in->sites));
    if (!changed) return;
    assay_invalidate(f, ASSAY_CFG);
    assay_localize_handles(in->m, f);
}

void assay_inline_calls(assay_run *run, const uint64_t *wanted) {
    assay_module *m = run->module;
    if (m->first_func == m->last_func) return;
    assay_funcs order = assay_callees_first(run->scratch, m, NULL);
    static const uint32_t most_for_size = MOST_PER_CALLEE_FOR_SIZE;
    bool has_budget = run->argument == assay_within_budget;
    inliner in = {.m = m,
                  .scratch = run->scratch,
                  .wanted = wanted,
                  .has_budget = has_budget,
                  .most_per_callee = !has_budget                 ? run->argument
                                     : run->options->prefer_size ? &most_for_size
                                                                 : NULL,
                  .per_call = assay_arena_create(run->scratch->context),
                  .callees = ASSAY_NEW_ARRAY(run->scratch, callee, order.count + 1),
                  .allowance = BASE_ALLOWANCE + (uint64_t)ALLOWANCE_PER_ID * m->ids.count};
    in.callees[0].is_prepared = true;
    assay_foreach_func (f, m) f->scratch = 0;
    for (uint32_t i = 0; i < order.count; i++) order.items[i]->scratch = i + 1;
    for (uint32_t i = order.count; i-- > 0;) {
        assay_func *f = order.items[i];
        if (assay_is_dead(f->signature.label)) continue;
        if (assay_is_used(m, f->id) || (assay_traits(m, f->id) & ASSAY_TRAIT_LINKAGE))
            inline_into(&in, f);
        else
            assay_kill(m, f->signature.label);
    }
    assay_arena_destroy(in.per_call);
}

static void run_on_module(assay_run *run) { assay_inline_calls(run, NULL); }

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    if (text && !strcmp(text, assay_within_budget)) return assay_within_budget;
    return text ? assay_parse_number(arena, "inline", text, 0, INT32_MAX, 0) : NULL;
}

const assay_pass assay_pass_inline = {
    .name = "inline",
    .summary = "Replace calls by their callees; after `=`, unless one would add more instructions",
    .preserves = ASSAY_TABLES,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .parse = parse,
    .example = "1000",
    .run_on_module = run_on_module,
};
