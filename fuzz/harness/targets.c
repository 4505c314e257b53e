/* What each target does with its bytes. */
#include "proofs.h"

#include <assay/unstable/amber.h>
#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>

enum { RECIPE_BYTES = 3, MAX_AMBER_BYTES = 1 << 20 };

typedef struct step {
    assay_arena *arena;
    const void *bytes;
    size_t size;
    const assay_binary *result;
} step;

static void reload(void *argument) {
    step *s = argument;
    s->result = assay_binary_load(s->arena, s->bytes, s->size,
                                  &(assay_assemble_options){.preserve_numeric_ids = true});
}

static void reload_and_verify(void *argument) {
    step *s = argument;
    reload(s);
    assay_module_load_verified(s->arena, s->result, 0);
}

/* What Assay wrote, Assay must accept. */
static const assay_binary *must_load(assay_arena *arena, void (*load)(void *), const char *what,
                                     const void *bytes, size_t size) {
    step s = {arena, bytes, size};
    if (assay_try(arena->context, load, &s) != ASSAY_OK)
        assay_fail(arena->context, ASSAY_BROKEN, "%s is refused: %s", what,
                   assay_context_error(arena->context));
    return s.result;
}

static const assay_binary *must_verify(assay_arena *arena, const char *what, assay_words words) {
    return must_load(arena, reload_and_verify, what, words.items, words.count * sizeof(uint32_t));
}

static void run_reader(assay_arena *arena, const uint8_t *data, size_t size) {
    const assay_binary *binary = assay_binary_read(arena, data, size);
    assay_binary_check_ids(arena, binary);
    assay_disassemble(arena, binary, 0);
    assay_module *m = assay_module_load_verified(arena, binary, 0);
    const assay_violation *violation = assay_verify(arena, m, ASSAY_VERIFY_IR, 0);
    if (violation)
        assay_fail(arena->context, ASSAY_BROKEN, "once loaded: %s",
                   assay_violation_text(arena, m, violation));
    must_verify(arena, "the module as written back", assay_module_write(arena, m, 0));
}

static void run_assembler(assay_arena *arena, const uint8_t *data, size_t size) {
    const assay_binary *binary = assay_assemble(arena, (const char *)data, size, NULL);
    assay_binary_check_ids(arena, binary);
    assay_module_load_verified(arena, binary, 0);
}

static void run_amber(assay_arena *arena, const uint8_t *data, size_t size) {
    assay_amber_parse(arena, (const char *)data, size,
                      &(assay_amber_options){.max_bytes = MAX_AMBER_BYTES});
}

/* The text is compared and not the words, since text does not show the padding of a string. */
static void run_round_trip(assay_arena *arena, const uint8_t *data, size_t size) {
    const assay_binary *binary = assay_binary_read(arena, data, size);
    assay_binary_check_ids(arena, binary);
    assay_module_load_verified(arena, binary, 0);
    assay_text named = assay_disassemble(arena, binary, 0);
    if (must_load(arena, reload, "the text with names", named.items, named.count)->word_count !=
        binary->word_count)
        assay_fail(arena->context, ASSAY_BROKEN,
                   "the text with names gives a module of another size");

    unsigned plain = ASSAY_DIS_RAW_IDS | ASSAY_DIS_NO_HEADER | ASSAY_DIS_NO_INDENT;
    assay_text text = assay_disassemble(arena, binary, plain);
    const assay_binary *again = must_load(arena, reload, "the text", text.items, text.count);
    for (uint32_t i = ASSAY_HEADER_WORDS; i < binary->word_count; i++) {
        bool may_be_padded = binary->kinds[i] == ASSAY_KIND_LiteralString ||
                             binary->kinds[i] == ASSAY_KIND_Continued ||
                             binary->kinds[i] == ASSAY_KIND_LiteralContextDependentNumber;
        if (i >= again->word_count || (again->words[i] != binary->words[i] && !may_be_padded))
            assay_fail(arena->context, ASSAY_BROKEN, "word %u differs after the round trip", i);
    }
    if (strcmp(assay_disassemble(arena, again, plain).items, text.items) != 0)
        assay_fail(arena->context, ASSAY_BROKEN, "the text differs after the round trip");
}

static assay_case decode_generated(assay_arena *arena, const uint8_t *data, size_t size) {
    uint32_t recipe = 0;
    for (int i = 0; i < RECIPE_BYTES && size > 0; i++, size--) recipe = recipe << 8 | *data++;
    return (assay_case){
        must_verify(arena, "the generated module", assay_generate_from_bytes(arena, data, size)),
        recipe};
}

static assay_case decode_module(assay_arena *arena, const uint8_t *data, size_t size) {
    const assay_binary *binary = assay_binary_load(arena, data, size, NULL);
    return (assay_case){binary, binary->generator >> 24 == ASSAY_RECIPE_MARK
                                    ? binary->generator & ASSAY_RECIPE_MASK
                                    : 0};
}

/* Mutations that keep the meaning test the oracle, and each other. */
static void run_oracle(assay_arena *arena, const uint8_t *data, size_t size) {
    assay_case before = decode_generated(arena, data, size);
    const assay_binary *after = must_verify(
        arena, "the mutant",
        assay_mutate(arena, before.module, NULL, before.recipe, ASSAY_MUTATE_KEEPING, 8));
    assay_judge *judge = assay_judge_create(arena, NULL);
    assay_subject *original = assay_subject_prepare(judge, arena, before.module);
    assay_judgement judgement =
        assay_judge_pair(judge, original, assay_subject_prepare(judge, arena, after),
                         &(assay_terms){.exact_floats = true});
    if (judgement.verdict == ASSAY_DIFFERS)
        assay_fail(arena->context, ASSAY_BROKEN, "an equivalent mutant differs: %s",
                   judgement.reason);
}

static void run_prover(assay_arena *arena, const uint8_t *data, size_t size) {
    assay_test_prover(arena, decode_generated(arena, data, size));
}

const assay_target assay_targets[] = {
    {"reader", .run = run_reader, .module_percent = 5},
    {"assembler", .run = run_assembler},
    {"amber", .run = run_amber},
    {"round-trip", .run = run_round_trip, .module_percent = 10},
    {"generated", .decode = decode_generated},
    {"mutated", .decode = decode_module, .module_percent = 100},
    {"oracle", .run = run_oracle},
    {"edits", .run = assay_check_edits},
    {"prover", .run = run_prover},
    {NULL},
};

const assay_target *assay_find_target(const char *name) {
    for (const assay_target *target = assay_targets; target->name; target++)
        if (strcmp(target->name, name) == 0) return target;
    return NULL;
}
