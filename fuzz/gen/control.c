/* Statements and structured control flow. Every loop counts to a small bound with a counter that
 * nothing else can write, so all code terminates. */
#include "gen.h"

enum { MAX_NESTING = 5, MAX_TRIPS = 5, MAX_NESTED_TRIPS = 20, MAX_CALL_COST = 3000, MAX_CASES = 4 };

void gen_return(gen *g) {
    for (uint32_t i = 1; i < g->register_count; i++)
        if (gen_chance(g, g->nesting.depth ? 30 : 90)) gen_observe(g, g->at.registers[i]);
    if (g->at.registers[0] != gen_uint(g, 0)) gen_output_int(g, g->at.registers[0]);
    g->function->may_return_early |= g->nesting.depth > 0;
    if (g->function->id == g->entry && gen_stages[g->stage].end) gen_stages[g->stage].end(g);
    if (!g->at.block) return;
    if (g->function->result == g->void_type)
        EMIT(g, code, SpvOpReturn);
    else
        EMIT(g, code, SpvOpReturnValue, gen_value(g, g->function->result));
    g->at.block = ASSAY_NO_ID;
}

static gen_join *random_jump_target(gen *g) {
    gen_join *targets[] = {g->nesting.loop_exit, g->nesting.loop_continue, g->nesting.switch_exit};
    uint32_t first = gen_below(g, 3);
    for (uint32_t i = 0; i < 3; i++)
        if (targets[(first + i) % 3]) return targets[(first + i) % 3];
    return NULL;
}

static void leave(gen *g) {
    /* Even an unreachable merge block would be a way out of the continue construct. */
    if (g->nesting.in_continue) return;
    gen_join *target = random_jump_target(g);
    if (target && gen_chance(g, 75)) {
        gen_jump(g, target);
    } else if (g->stage == ASSAY_GEN_FRAGMENT && gen_chance(g, 12)) {
        EMIT(g, code, g->minor_version >= 6 ? SpvOpTerminateInvocation : SpvOpKill);
        g->at.block = ASSAY_NO_ID;
        g->function->may_discard = true;
    } else if (g->stage != ASSAY_GEN_TASK || g->function->id != g->entry) {
        /* A task shader's invocations must all launch the meshes together. */
        gen_return(g);
    }
}

static void body(gen *g, uint32_t percent_leaving) {
    const gen_id *outside = g->at.newest;
    if (HAS(g, SUBGROUPS) && gen_chance(g, 20)) gen_subgroup_statement(g);
    gen_statements(g, ONE_OF(g, 0, 1, 1, 2, 2, 3, 4, 6));
    if (!g->at.block) return;
    gen_observe_unused(g, outside);
    if (HAS(g, JUMPS) && gen_chance(g, percent_leaving)) leave(g);
}

static void assign_register(gen *g) {
    if (g->register_count < 2) return;
    uint32_t i = 1 + gen_below(g, g->register_count - 1), j = gen_below(g, g->register_count);
    assay_id type = g->register_types[i], old = g->at.registers[i];
    if (j > 0 && j != i && g->register_types[j] == type) {
        /* A swap makes phis that read each other. */
        g->at.registers[i] = g->at.registers[j];
        g->at.registers[j] = old;
    } else if (gen_info(g, type)->width && gen_chance(g, 40)) {
        uint32_t add = gen_scalar_kind(g, type) == SpvOpTypeInt ? SpvOpIAdd : SpvOpFAdd;
        g->at.registers[i] = OP(g, add, type, old, gen_value(g, type));
    } else {
        g->at.registers[i] = gen_value(g, type);
    }
}

/* A division that only the branch makes safe: whoever hoists it is caught. */
static void guarded_division(gen *g, assay_id divisor) {
    assay_id uint = g->uint_type;
    gen_observe(g, OP(g, ONE_OF(g, SpvOpUDiv, SpvOpUMod), uint, gen_value(g, uint), divisor));
}

static void if_statement(gen *g) {
    assay_id uint = g->uint_type, divisor = ASSAY_NO_ID, condition;
    if (gen_chance(g, 8)) {
        divisor = OP(g, SpvOpBitwiseAnd, uint, gen_value(g, uint), gen_uint(g, 3));
        condition = OP(g, SpvOpINotEqual, g->bool_type, divisor, gen_uint(g, 0));
    } else {
        condition = gen_value(g, g->bool_type);
    }
    gen_join arms[2], merge = gen_new_join(g);
    arms[0] = gen_new_join(g);
    arms[1] = gen_new_join(g);
    uint32_t missing = divisor ? 1 : ONE_OF(g, 0, 1, 1, 2, 2, 2);
    bool only_assigns = g->register_count > 1 && gen_chance(g, 25);
    EMIT(g, code, SpvOpSelectionMerge, merge.label, ONE_OF(g, 0, 0, 0, 0, 0, 0, 1, 2));
    gen_branch(g, condition, missing == 0 ? &merge : &arms[0], missing == 1 ? &merge : &arms[1]);
    for (uint32_t i = 0; i < 2; i++) {
        if (i == missing) continue;
        gen_enter(g, &arms[i]);
        if (divisor) guarded_division(g, divisor);
        if (only_assigns)
            assign_register(g);
        else
            body(g, 22);
        gen_jump(g, &merge);
    }
    gen_enter_merge(g, &merge);
}

/* A break or continue that needs no merge instruction. */
static void conditional_jump(gen *g) {
    gen_join *target = random_jump_target(g);
    if (!target) return;
    assay_id condition = gen_value(g, g->bool_type);
    gen_join rest = gen_new_join(g);
    if (gen_chance(g, 50))
        gen_branch(g, condition, target, &rest);
    else
        gen_branch(g, condition, &rest, target);
    gen_enter(g, &rest);
}

static void add_case(gen *g, uint32_t start, assay_id type, uint64_t value, gen_join *target) {
    const gen_id *literal = gen_info(g, gen_int(g, type, value));
    for (uint32_t i = 0; i < literal->operand_count; i++)
        gen_extend(g, &g->code, start, literal->operands[i]);
    gen_extend(g, &g->code, start, gen_edge_to(g, target));
}

static void switch_statement(gen *g) {
    assay_id type = gen_chance(g, 60) ? g->uint_type : gen_random_int_type(g);
    assay_id selector = gen_value(g, type);
    uint64_t value = 0;
    if (gen_chance(g, 80))
        selector = OP(g, SpvOpBitwiseAnd, type, selector, gen_int(g, type, ONE_OF(g, 3, 7)));
    if (gen_chance(g, 25)) {
        value = gen_edge_bits(g, gen_info(g, type)->width) - 2;
        selector = OP(g, SpvOpIAdd, type, selector, gen_int(g, type, value));
    }
    gen_join cases[MAX_CASES], merge = gen_new_join(g);
    uint32_t count = 1 + gen_below(g, MAX_CASES), fallback = gen_below(g, count + 1);
    for (uint32_t i = 0; i < count; i++) cases[i] = gen_new_join(g);

    EMIT(g, code, SpvOpSelectionMerge, merge.label, 0);
    uint32_t start = g->code.count;
    EMIT(g, code, SpvOpSwitch, selector,
         gen_edge_to(g, fallback < count ? &cases[fallback] : &merge));
    if (gen_chance(g, 15)) add_case(g, start, type, value++, &merge);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t n = i == fallback ? gen_chance(g, 15) : ONE_OF(g, 1, 1, 2); n > 0; n--)
            add_case(g, start, type, value++, &cases[i]);

    g->nesting.switch_exit = &merge;
    for (uint32_t i = 0; i < count; i++) {
        gen_enter(g, &cases[i]);
        body(g, 15);
        gen_jump(g, i + 1 < count && gen_chance(g, 30) ? &cases[i + 1] : &merge);
    }
    gen_enter_merge(g, &merge);
}

/* ---- Loops ---- */

typedef struct loop_counter {
    assay_id type, start, step, bound;
    assay_id variable, phi; /* one of the two */
    uint32_t comparison;
    bool counts_down, is_exit_test;
} loop_counter;

static loop_counter choose_counter(gen *g, bool tests_last) {
    loop_counter counter = {.type = gen_chance(g, 60) ? g->uint_type : gen_random_int_type(g)};
    assay_id type = counter.type;
    uint64_t step = ONE_OF(g, 1, 1, 1, 2, 3), trips = ONE_OF(g, 0, 1, 2, 2, 3, 3, 4);
    bool is_signed = gen_chance(g, 50), is_inclusive = gen_chance(g, 30);
    counter.counts_down = gen_chance(g, 25);
    /* The counter stays in range for two steps past either end. */
    uint64_t low = counter.counts_down ? 6 + gen_below(g, 3) : ONE_OF(g, 0, 0, 0, 1, 5);
    if (gen_chance(g, 25))
        low += is_signed ? (uint64_t)-9 : (1ull << (gen_info(g, type)->width - 1)) - 9;
    uint64_t high = low + trips * step;
    counter.start = gen_int(g, type, counter.counts_down ? high : low);
    counter.step = gen_int(g, type, step);
    counter.is_exit_test = gen_chance(g, 25);
    if ((trips > 0 || !tests_last) && gen_chance(g, 15)) {
        counter.comparison = counter.is_exit_test ? SpvOpIEqual : SpvOpINotEqual;
        counter.bound = gen_int(g, type, counter.counts_down ? low : high);
        return counter;
    }
    static const uint32_t less[2][2] = {{SpvOpULessThan, SpvOpSLessThan},
                                        {SpvOpULessThanEqual, SpvOpSLessThanEqual}};
    counter.comparison = less[is_inclusive][is_signed];
    if (counter.counts_down != counter.is_exit_test)
        counter.comparison = assay_op(counter.comparison)->mirror;
    uint64_t slack = trips > 0 ? gen_below(g, (uint32_t)step) : 0;
    counter.bound = gen_int(g, type, counter.counts_down ? low + slack : high - slack);
    if (gen_chance(g, 35)) {
        assay_id extra = OP(g, SpvOpBitwiseAnd, type, gen_value(g, type), gen_int(g, type, 3));
        counter.bound = OP(g, SpvOpIAdd, type, extra, gen_int(g, type, low));
    }
    return counter;
}

static assay_id read_counter(gen *g, const loop_counter *counter) {
    return counter->phi ? counter->phi : OP(g, SpvOpLoad, counter->type, counter->variable);
}

static assay_id test_counter(gen *g, const loop_counter *counter, assay_id value) {
    uint32_t opcode = counter->comparison;
    if (gen_chance(g, 80)) return OP(g, opcode, g->bool_type, value, counter->bound);
    return OP(g, assay_op(opcode)->mirror, g->bool_type, counter->bound, value);
}

static void branch_on_counter(gen *g, const loop_counter *counter, assay_id test, gen_join *onward,
                              gen_join *done) {
    gen_branch(g, test, counter->is_exit_test ? done : onward,
               counter->is_exit_test ? onward : done);
}

static assay_id advance_counter(gen *g, const loop_counter *counter) {
    assay_id next = OP(g, counter->counts_down ? SpvOpISub : SpvOpIAdd, counter->type,
                       read_counter(g, counter), counter->step);
    if (counter->variable) EMIT(g, code, SpvOpStore, counter->variable, next);
    return next;
}

static void straight_statements(gen *g, uint32_t count);

typedef enum loop_shape { TEST_IN_HEADER, TEST_AFTER_HEADER, TEST_LAST, ONE_BLOCK } loop_shape;

static void loop_statement(gen *g) {
    enum { PHI_WORDS = 7 };
    loop_shape shape = ONE_OF(g, TEST_IN_HEADER, TEST_IN_HEADER, TEST_AFTER_HEADER,
                              TEST_AFTER_HEADER, TEST_LAST, TEST_LAST, ONE_BLOCK);
    loop_counter counter = choose_counter(g, shape >= TEST_LAST);
    if (!HAS(g, PHIS) || (HAS(g, LOCALS) && gen_chance(g, 30))) {
        counter.variable = gen_variable(g, counter.type, ASSAY_NO_ID);
        EMIT(g, code, SpvOpStore, counter.variable, counter.start);
    }
    gen_join header = gen_new_join(g), first = gen_new_join(g), latch = gen_new_join(g),
             merge = gen_new_join(g);
    gen_state before = g->at;
    gen_jump(g, &header);

    /* The phis first take their starting values from the back edge too, in case it is dead. */
    EMIT(g, code, SpvOpLabel, header.label);
    g->at.block = header.label;
    uint32_t phis = g->code.count, register_phis = HAS(g, PHIS) ? g->register_count : 0;
    for (uint32_t i = 0; i < register_phis; i++)
        g->at.registers[i] = OP(g, SpvOpPhi, g->register_types[i], before.registers[i],
                                before.block, before.registers[i], latch.label);
    if (!counter.variable)
        counter.phi =
            OP(g, SpvOpPhi, counter.type, counter.start, before.block, counter.start, latch.label);
    gen_debug_scope(g);
    g->nesting = (gen_nesting){&merge,
                               &latch,
                               NULL,
                               g->nesting.depth,
                               g->nesting.trips * MAX_TRIPS,
                               g->nesting.in_continue};
    gen_offer(g, read_counter(g, &counter));
    uint32_t control = ONE_OF(g, 0, 0, SpvLoopControlUnrollMask, SpvLoopControlUnrollMask,
                              SpvLoopControlDontUnrollMask);

    if (shape == ONE_BLOCK) {
        straight_statements(g, 1 + gen_below(g, 4));
    } else {
        if (gen_chance(g, 30)) straight_statements(g, 1 + gen_below(g, 3));
        assay_id test =
            shape == TEST_IN_HEADER ? test_counter(g, &counter, read_counter(g, &counter)) : 0;
        EMIT(g, code, SpvOpLoopMerge, merge.label, latch.label, control);
        if (shape == TEST_AFTER_HEADER) {
            gen_join condition = gen_new_join(g);
            gen_jump(g, &condition);
            gen_enter(g, &condition);
            if (gen_chance(g, 25)) straight_statements(g, 2);
            test = test_counter(g, &counter, read_counter(g, &counter));
        }
        /* The body may be a way out that a conditional continue passes by. */
        bool is_way_out = HAS(g, JUMPS) && gen_chance(g, 15);
        if (test)
            branch_on_counter(g, &counter, test, &first, &merge);
        else
            gen_jump(g, &first);
        gen_enter(g, &first);
        if (is_way_out) gen_leave_unless(g, gen_value(g, g->bool_type), &latch);
        body(g, 8);
        gen_jump(g, is_way_out ? &merge : &latch);
        if (!gen_enter(g, &latch)) {
            EMIT(g, code, SpvOpBranch, header.label);
            gen_enter_merge(g, &merge);
            return;
        }
        g->nesting = (gen_nesting){
            .depth = g->nesting.depth, .trips = g->nesting.trips, .in_continue = true};
        if (gen_chance(g, 30)) body(g, 0);
        if (gen_chance(g, 6)) gen_idle_loops(g);
    }

    assay_id next = advance_counter(g, &counter);
    for (uint32_t i = 0; i < register_phis + !counter.variable; i++) {
        uint32_t *back_edge = &g->code.items[phis + (i + 1) * PHI_WORDS - 2];
        back_edge[0] = i < register_phis ? g->at.registers[i] : next;
        back_edge[1] = g->at.block;
    }
    if (shape >= TEST_LAST) {
        /* Now and then do { ... } while (false), as macros have it. */
        assay_id test = gen_chance(g, 12) ? gen_int(g, g->bool_type, counter.is_exit_test)
                                          : test_counter(g, &counter, next);
        if (shape == ONE_BLOCK) EMIT(g, code, SpvOpLoopMerge, merge.label, header.label, control);
        branch_on_counter(g, &counter, test, &header, &merge);
    } else {
        gen_jump(g, &header);
    }
    gen_enter_merge(g, &merge);
}

/* ---- Calls and statement lists ---- */

static bool is_declaration_of(const gen *g, const gen_id *value, uint32_t type) {
    (void)g;
    return value->type == type &&
           (value->opcode == SpvOpVariable || value->opcode == SpvOpFunctionParameter);
}

void gen_call(gen *g, gen_function *callee) {
    uint32_t words[3 + GEN_MAX_PARAMETERS] = {SpvOpFunctionCall, callee->result, callee->id};
    for (uint32_t i = 0; i < callee->parameter_count; i++) {
        const gen_id *type = gen_info(g, callee->parameters[i]);
        if (type->opcode != SpvOpTypePointer || type->storage != SpvStorageClassFunction) {
            words[3 + i] = gen_value(g, type->id);
            continue;
        }
        /* Parameters may be assumed not to alias. */
        assay_id variable = gen_find(g, is_declaration_of, type->id);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (words[3 + earlier] == variable) variable = ASSAY_NO_ID;
        words[3 + i] = variable ? variable : gen_local(g, type->element);
    }
    assay_id result = gen_define(g, &g->code, words, 3 + callee->parameter_count);
    if (callee->result != g->void_type) gen_offer(g, result);
    callee->called = true;
    g->function->cost += callee->cost * g->nesting.trips;
    g->function->may_discard |= callee->may_discard;
    g->uniform &= !callee->may_discard;
}

static void random_call(gen *g) {
    uint32_t earlier = (uint32_t)(g->function - g->functions.items);
    if (earlier == 0) return;
    gen_function *callee = &g->functions.items[gen_below(g, earlier)];
    if (g->function->cost + callee->cost * g->nesting.trips <= MAX_CALL_COST) gen_call(g, callee);
}

/* Work for the folder. */
static void constant_expression(gen *g) {
    uint32_t usual = g->constant_percent;
    g->constant_percent = 100;
    assay_id value = gen_expression(g, gen_any_type(g));
    g->constant_percent = usual;
    gen_observe(g, gen_offer(g, value));
}

static void straight_statements(gen *g, uint32_t count) {
    for (; count > 0; count--) {
        gen_debug_line(g);
        uint32_t choice = gen_below(g, 22);
        if (choice < 5)
            gen_memory_statement(g);
        else if (choice < 7)
            gen_offer(g, gen_extract(g));
        else if (choice < 9)
            assign_register(g);
        else if (choice == 9)
            gen_offer(g, gen_repeat(g));
        else if (choice < 12)
            random_call(g);
        else if (choice == 12 && HAS(g, DOT_PRODUCTS))
            gen_dot_product(g);
        else if (choice == 13)
            constant_expression(g);
        else if (choice == 21 && gen_chance(g, 15))
            gen_signed_quotient(g);
        else if (choice == 20 && HAS(g, VECTORS) && HAS(g, AGGREGATES) && gen_chance(g, 25))
            gen_overlapping_inserts(g);
        else if (choice < 18 && HAS(g, RULES))
            gen_rule_statement(g);
        else
            gen_offer(g, gen_expression(g, gen_any_type(g)));
    }
}

static void construct(gen *g, void (*statement)(gen *g)) {
    gen_nesting outer = g->nesting;
    bool was_uniform = g->uniform;
    g->uniform = false;
    g->nesting.depth++;
    assay_id scope = g->debug.scope;
    gen_debug_lexical_block(g);
    statement(g);
    g->debug.scope = scope;
    g->nesting = outer;
    g->uniform = was_uniform && !g->function->may_discard && !g->function->may_return_early;
}

void gen_statements(gen *g, uint32_t count) {
    for (; count > 0 && g->at.block && g->budget > 0; count--) {
        uint32_t choice = g->nesting.depth < MAX_NESTING ? gen_below(g, 32) : UINT32_MAX;
        if (g->rule_percent && gen_chance(g, g->rule_percent)) {
            gen_rule_statement(g);
        } else if (choice < 4 && HAS(g, BRANCHES)) {
            construct(g, if_statement);
        } else if ((choice == 4 || choice == 5) && HAS(g, LOOPS) &&
                   g->nesting.trips <= MAX_NESTED_TRIPS) {
            construct(g, loop_statement);
        } else if (choice == 6 && HAS(g, SWITCHES)) {
            construct(g, switch_statement);
        } else if (choice == 7 && HAS(g, JUMPS)) {
            conditional_jump(g);
        } else if (choice == 9 && HAS(g, LOOPS) && HAS(g, PHIS) && gen_chance(g, 50)) {
            construct(g, gen_twin_loops);
        } else if (choice == 12 && HAS(g, LOOPS) && HAS(g, LOCALS) && g->nesting.trips == 1 &&
                   gen_chance(g, 20)) {
            gen_locals_in_nest(g);
        } else if ((choice == 10 || (choice == 11 && g->uniform)) &&
                   g->nesting.trips <= MAX_NESTED_TRIPS) {
            gen_device_statement(g);
        } else if (choice == 8 && gen_chance(g, 30)) {
            gen_join next = gen_new_join(g);
            gen_jump(g, &next);
            gen_enter(g, &next);
        } else {
            straight_statements(g, 1);
        }
    }
}
