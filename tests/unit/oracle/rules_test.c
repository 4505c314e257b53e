/* Every declarative rule is a test: its left side, near misses of it, and the same on constants
 * are simplified at random widths and lanes, and the oracle compares the two modules. To try
 * harder: oracle-rules_test TRIALS [RULE] */
#include "../../../optimizer/fold/value.h"
#include "test.h"

#include <assay/unstable/judge.h>
#include <assay/unstable/rules.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t trials = 6;
static const char *only_rule;
static uint64_t salt;

enum { HIT, NEAR_MISS, ALL_CONSTANT };

typedef struct tally {
    uint32_t fired, judged, wrong;
} tally;

static assay_id add_parameter(void *user, assay_id type) {
    assay_func *f = user;
    return assay_emit_at_end(f->module, &f->signature, SpvOpFunctionParameter, type, NULL, 0)->id;
}

/* With this for every operand, the rule's left side tests the constant folder. */
static assay_id add_constant(void *user, assay_id type) {
    static const double floats[] = {0, -0.0, 1, -1, 0.1, 2.5, -7.25, 100, 1e-3};
    static const uint64_t integers[] = {0,      1,        2,          7,     31,   0x80,
                                        0x7FFF, 1u << 31, 1ull << 63, ~0ull, ~8ull};
    assay_module *m = ((assay_func *)user)->module;
    uint64_t pick = assay_hash(m->ids.count, type + salt),
             bits = integers[pick % ASSAY_COUNT(integers)];
    uint32_t width = assay_bit_width(m, type);
    if (assay_opcode_of(m, assay_scalar_type(m, type)) == SpvOpTypeFloat)
        bits = assay_float_to_bits(floats[pick % ASSAY_COUNT(floats)], width);
    salt++;
    return assay_const(m, type, bits & assay_width_mask(width));
}

static void return_value(assay_module *m, assay_func *f, assay_id value) {
    uint32_t types[16] = {assay_type_of(m, value)}, count = 1;
    assay_foreach_param (param, f) types[count++] = assay_type(param);
    assay_emit_at_end(m, f->entry, SpvOpReturnValue, ASSAY_NO_ID, &value, 1);
    assay_set_type(m, f->signature.label, types[0]);
    assay_set_operand(m, f->signature.label, 1,
                      assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, types, count));
    assay_decorate(m, f->id, SpvDecorationLinkageAttributes,
                   ASSAY_WORDS('f', SpvLinkageTypeExport));
}

/* A module that exports one function, which returns the rule's left side. */
static assay_module *instantiate(assay_arena *arena, assay_rule_request request) {
    static const uint32_t capabilities[] = {
        SpvCapabilityShader, SpvCapabilityLinkage, SpvCapabilityInt8,   SpvCapabilityInt16,
        SpvCapabilityInt64,  SpvCapabilityFloat16, SpvCapabilityFloat64};
    assay_module *m = assay_module_create(arena, 0x10400);
    for (size_t i = 0; i < ASSAY_COUNT(capabilities); i++) assay_add_capability(m, capabilities[i]);
    assay_emit_global(m, ASSAY_MEMORY_MODEL, SpvOpMemoryModel, ASSAY_NO_ID,
                      ASSAY_WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    assay_id nothing = assay_void_type(m);
    assay_func *f =
        assay_add_func(m, nothing, 0, assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, &nothing, 1));
    request.block = assay_add_block(m, f, NULL);
    request.user = f;
    assay_id result = assay_instantiate_rule(m, &request);
    if (!result) return NULL;
    return_value(m, f, result);
    return m;
}

static const assay_binary *snapshot(assay_arena *arena, assay_module *m, const char *name) {
    assay_words words = assay_module_write(arena, m, 0);
    const assay_binary *binary =
        assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
    const assay_violation *violation = assay_verify(arena, m, ASSAY_VERIFY_IR, 0);
    if (violation) fail_msg("%s: %s", name, assay_violation_text(arena, m, violation));
    return binary;
}

static void try_once(assay_arena *arena, assay_rule_request request, tally *t) {
    const char *name = assay_rule_name(request.number);
    assay_module *m = instantiate(arena, request);
    if (!m) return;
    const assay_binary *before = snapshot(arena, m, name);
    uint64_t *firings = ASSAY_NEW_ARRAY(arena, uint64_t, assay_rule_count());
    assay_options options = {0};
    assay_run run = {m, arena, &options};
    assay_simplify(&run, m->first_func, firings);
    if (m->rewrites > 32)
        fail_msg("%s: rules undo each other, %s among them", name, m->last_rewrite);
    if (!m->rewrites) return;
    const assay_binary *after = snapshot(arena, m, name);
    assay_judge *judge = assay_judge_create(arena, &(assay_judge_options){*request.random});
    assay_judgement judgement =
        assay_judge_pair(judge, assay_subject_prepare(judge, arena, before),
                         assay_subject_prepare(judge, arena, after),
                         &(assay_terms){.exact_floats = !(run.changed & ASSAY_CHANGED_FLOATS)});
    t->fired += firings[request.number] != 0;
    t->judged += firings[request.number] && judgement.verdict == ASSAY_REFINES;
    if (judgement.verdict != ASSAY_DIFFERS || t->wrong++) return;
    print_error("%s: %s\n", name, judgement.reason);
    const assay_binary *sides[] = {before, after};
    for (size_t i = 0; i < 2; i++)
        if (only_rule) printf("%s\n", assay_disassemble(arena, sides[i], 0).items);
}

static bool passes(assay_context *context, uint32_t number) {
    const char *name = assay_rule_name(number);
    uint64_t random = assay_hash_bytes(0, name, strlen(name));
    tally t = {0};
    for (uint32_t i = 0; i < trials || (!t.judged && i < trials + 64); i++) {
        /* The first trials take each width in turn; conversions need several. */
        unsigned widths = i < 4 ? 64u >> i : 8 + 16 + 32 + 64;
        for (unsigned kind = HIT; kind <= ALL_CONSTANT; kind++) {
            assay_arena *arena = assay_arena_create(context);
            try_once(arena,
                     (assay_rule_request){number, widths, widths, kind == NEAR_MISS, &random,
                                          .operand =
                                              kind == ALL_CONSTANT ? add_constant : add_parameter},
                     &t);
            assay_arena_destroy(arena);
        }
    }
    if (!t.judged) print_error("%s: never %s\n", name, t.fired ? "judged" : "fired");
    return t.judged && !t.wrong;
}

ARENA_TEST(every_rule_fires_and_refines) {
    uint32_t failed = 0, tried = 0;
    for (uint32_t i = 0; i < assay_rule_count(); i++) {
        if (only_rule && strcmp(only_rule, assay_rule_name(i)) != 0) continue;
        failed += !passes(arena->context, i);
        tried++;
    }
    assert_true(tried > 0);
    assert_int_equal(failed, 0);
}

static void names_are_distinct(void **state) {
    (void)state;
    for (uint32_t i = 0; i < assay_rule_count(); i++)
        for (uint32_t j = 0; j < i; j++)
            assert_string_not_equal(assay_rule_name(i), assay_rule_name(j));
}

int main(int argc, char **argv) {
    if (argc > 1) trials = (uint32_t)strtoul(argv[1], NULL, 10);
    if (argc > 2) only_rule = argv[2];
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rule_fires_and_refines),
                                       cmocka_unit_test(names_are_distinct)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
