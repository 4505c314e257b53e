#include "test.h"

#include <assay/unstable/pipeline.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>

enum { GROUP = 1, INT = 2, BOOL = 3, ONE = 5, TWO = 6, X = 11, ENTRY = 12, SUM = 13, LESS = 14 };
enum { THEN = 15, SQUARE = 16, MERGE = 17, PHI = 18, UNUSED_ID = 9 };

static const char source[] = "OpCapability Shader\n"
                             "OpCapability Linkage\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpName %13 \"sum\"\n"
                             "OpDecorate %10 LinkageAttributes \"f\" Export\n"
                             "OpDecorate %1 RelaxedPrecision\n"
                             "%1 = OpDecorationGroup\n"
                             "OpGroupDecorate %1 %13 %16\n"
                             "OpDecorate %13 NoSignedWrap\n"
                             "%2 = OpTypeInt 32 1\n"
                             "%3 = OpTypeBool\n"
                             "%4 = OpTypeFunction %2 %2\n"
                             "%5 = OpConstant %2 1\n"
                             "%6 = OpConstant %2 2\n"
                             "%10 = OpFunction %2 None %4\n"
                             "%11 = OpFunctionParameter %2\n"
                             "%12 = OpLabel\n"
                             "%13 = OpIAdd %2 %11 %5\n"
                             "%14 = OpSLessThan %3 %13 %11\n"
                             "OpSelectionMerge %17 None\n"
                             "OpBranchConditional %14 %15 %17\n"
                             "%15 = OpLabel\n"
                             "%16 = OpIMul %2 %13 %13\n"
                             "OpBranch %17\n"
                             "%17 = OpLabel\n"
                             "%18 = OpPhi %2 %13 %12 %16 %15\n"
                             "OpReturnValue %18\n"
                             "OpFunctionEnd\n";

static assay_module *load(assay_arena *arena) {
    const assay_assemble_options options = {.preserve_numeric_ids = true};
    return assay_module_load_verified(
        arena, assay_binary_load(arena, source, sizeof source - 1, &options), 0);
}

static void assert_sound(assay_arena *arena, assay_module *m) {
    const assay_violation *violation = assay_verify(arena, m, ASSAY_VERIFY_IR, 0);
    if (violation) fail_msg("%s", assay_violation_text(arena, m, violation));
}

static bool has_use(const assay_module *m, assay_id id, uint32_t opcode, uint32_t index) {
    assay_foreach_use (use, m, id) {
        if (use->user->opcode == opcode && use->index == index) return true;
    }
    return false;
}

static const char *listing(assay_arena *arena, const assay_module *m) {
    assay_words words = assay_module_write(arena, m, 0);
    const assay_binary *binary = assay_binary_read(arena, words.items, words.count * 4u);
    return assay_disassemble(arena, binary, ASSAY_DIS_RAW_IDS | ASSAY_DIS_NO_INDENT).items;
}

ARENA_TEST(writing_gives_back_the_words) {
    const assay_module *m = load(arena);
    assay_words words = assay_module_write(arena, m, 0);
    assert_int_equal(words.count, m->source->word_count);
    assert_memory_equal(words.items, m->source->words, words.count * 4u);
}

ARENA_TEST(types_merge_labels_and_phi_operands_are_uses) {
    const assay_module *m = load(arena);
    assert_true(has_use(m, BOOL, SpvOpSLessThan, ASSAY_TYPE_OPERAND));
    assert_true(has_use(m, MERGE, SpvOpSelectionMerge, 0));
    assert_true(has_use(m, SUM, SpvOpPhi, 0) && has_use(m, ENTRY, SpvOpPhi, 1));
    assert_true(has_use(m, SUM, SpvOpIMul, 0) && has_use(m, SUM, SpvOpIMul, 1));
    assert_int_equal(assay_users(arena, m, SUM).count, 4);
    assert_false(assay_is_used(m, TWO));
}

ARENA_TEST(annotations_are_the_direct_ones) {
    const assay_module *m = load(arena);
    assay_insts of_square = assay_annotations(arena, m, SQUARE);
    assert_int_equal(of_square.count, 1);
    assert_int_equal(of_square.items[0]->opcode, SpvOpGroupDecorate);
    assert_int_equal(assay_annotations(arena, m, SUM).count, 2);
    assert_int_equal(assay_traits(m, SUM), ASSAY_TRAIT_RELAXED | ASSAY_TRAIT_NO_WRAP);
    assert_string_equal(assay_name(arena, m, SUM), "sum");
}

ARENA_TEST(a_groups_decorations_reach_its_cached_members) {
    assay_module *m = load(arena);
    assert_int_equal(assay_traits(m, SQUARE), ASSAY_TRAIT_RELAXED);
    assay_kill(m, assay_annotations(arena, m, GROUP).items[0]);
    assert_int_equal(assay_traits(m, SQUARE), 0);
}

static void count_visit(void *user, assay_inst *def, const assay_use *use) {
    unsigned *counts = user;
    counts[use != NULL]++;
    if (use) assert_int_equal(use->word, def->id);
}

ARENA_TEST(the_walk_sees_each_definition_and_use) {
    const assay_module *m = load(arena);
    unsigned counts[2] = {0}, id_words = 0;
    for (uint32_t i = 0; i < m->source->inst_count; i++) {
        const assay_raw_inst *inst = &m->source->insts[i];
        id_words += inst->type != 0;
        for (uint32_t k = 0; k < inst->count; k++)
            id_words += assay_kind_is_id(assay_raw_kinds(m->source, inst)[k]);
    }
    assay_walk_def_use(m, count_visit, counts);
    assert_int_equal(counts[0], 15);
    assert_int_equal(counts[1], id_words);
}

ARENA_TEST(replacing_all_uses_keeps_the_old_definition) {
    assay_module *m = load(arena);
    assert_false(assay_replace_all_uses(m, ONE, ONE));
    assert_false(assay_replace_all_uses(m, TWO, ONE));
    assert_true(assay_replace_all_uses(m, ONE, TWO));
    assert_non_null(assay_def(m, ONE));
    assert_false(assay_is_used(m, ONE));
    assert_contains(listing(arena, m), "%13 = OpIAdd %2 %11 %6");
    assert_sound(arena, m);
    assert_true(assay_replace_all_uses(m, SUM, X));
    assert_string_equal(assay_name(arena, m, X), "sum");
}

ARENA_TEST(killing_takes_names_and_decorations_along) {
    assay_module *m = load(arena);
    assert_true(assay_replace_uses(m, SUM, X));
    assert_true(assay_kill_def(m, SUM));
    assert_false(assay_kill_def(m, SUM));
    assert_false(assay_kill_def(m, UNUSED_ID));
    assert_false(assay_kill_def(m, 1000000));
    assert_false(assay_is_used(m, ONE));
    const char *text = listing(arena, m);
    assert_null(strstr(text, "%13"));
    assert_contains(text, "OpGroupDecorate %1 %16\n");
    assert_sound(arena, m);
}

ARENA_TEST(added_and_changed_instructions_have_their_uses) {
    assay_module *m = load(arena);
    uint64_t edits = m->edits;
    assay_inst *square = assay_def(m, SQUARE);
    const assay_inst *negated = assay_emit(m, square, SpvOpSNegate, INT, ASSAY_WORDS(X));
    assay_rewrite(m, square, SpvOpSelect, ASSAY_WORDS(LESS, negated->id, TWO));
    assert_true(m->edits > edits && m->first_func->changed_at == m->edits);
    assert_ptr_equal(assay_sole_use(m, negated->id)->user, square);
    assert_false(has_use(m, SUM, SpvOpIMul, 0));
    assert_int_equal(negated->block->id, THEN);
    assert_sound(arena, m);
}

ARENA_TEST(splitting_a_block_tells_the_phis) {
    assay_module *m = load(arena);
    assay_block *entry = m->first_func->entry, *tail = assay_split_block(m, assay_def(m, LESS));
    assay_emit_at_end(m, entry, SpvOpBranch, ASSAY_NO_ID, &tail->id, 1);
    assay_invalidate(m->first_func, ASSAY_CFG);
    assert_int_equal(assay_phi_value(assay_def(m, PHI), tail), SUM);
    assert_int_equal(assay_phi_value(assay_def(m, PHI), entry), ASSAY_NO_ID);
    assert_sound(arena, m);
}

ARENA_TEST(the_tables_find_what_exists_and_forget_what_dies) {
    assay_module *m = load(arena);
    assert_int_equal(assay_int_type(m, 32, true), INT);
    assert_int_equal(assay_const(m, INT, 2), TWO);
    assay_kill_def(m, TWO);
    assay_id first = assay_const(m, INT, 2);
    assert_int_not_equal(first, TWO);
    for (uint32_t value = 3; value < 1000; value++) assay_const(m, INT, value);
    assert_int_equal(assay_const(m, INT, 2), first);
    assert_sound(arena, m);
}

ARENA_TEST(narrow_constants_are_extended_by_their_type) {
    assay_module *m = load(arena);
    assay_id as_signed = assay_const(m, assay_int_type(m, 16, true), 0x8000);
    assay_id as_unsigned = assay_const(m, assay_int_type(m, 16, false), UINT64_MAX);
    assert_int_equal(assay_word(assay_def(m, as_signed), 0), 0xFFFF8000);
    assert_int_equal(assay_word(assay_def(m, as_unsigned), 0), 0xFFFF);
}

ARENA_TEST(ids_past_the_bound_are_packed_on_writing) {
    assay_module *m = load(arena);
    while (m->ids.count < 100) assay_new_id(m);
    assay_const(m, INT, 7);
    assert_int_equal(assay_module_write(arena, m, 0).items[3], 101);
    assay_words packed = assay_module_write(arena, m, 50);
    assert_int_equal(packed.items[3], 17);
    assay_module_load_verified(arena,
                               assay_binary_load(arena, packed.items, packed.count * 4u, NULL), 0);
}

static void do_nothing_but_edit(assay_run *run, assay_func *f) {
    assay_kill(run->module,
               assay_emit(run->module, assay_terminator(f->entry), SpvOpNop, 0, NULL, 0));
}

ARENA_TEST(the_runner_drops_what_a_pass_does_not_preserve) {
    const assay_pass pass = {.name = "edit",
                             .needs = ASSAY_LOOPS,
                             .preserves = ASSAY_CFG | ASSAY_TYPES,
                             .run_on_function = do_nothing_but_edit};
    assay_module *m = load(arena);
    assay_const(m, assay_int_type(m, 32, true), 1);
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_pipeline_add_pass(pipeline, &pass, NULL);
    assay_pipeline_run(pipeline, m, NULL);
    assert_int_equal(m->first_func->valid, ASSAY_CFG);
    assert_int_equal(m->valid & (ASSAY_TYPES | ASSAY_CONSTANTS), ASSAY_TYPES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_gives_back_the_words),
        cmocka_unit_test(types_merge_labels_and_phi_operands_are_uses),
        cmocka_unit_test(annotations_are_the_direct_ones),
        cmocka_unit_test(a_groups_decorations_reach_its_cached_members),
        cmocka_unit_test(the_walk_sees_each_definition_and_use),
        cmocka_unit_test(replacing_all_uses_keeps_the_old_definition),
        cmocka_unit_test(killing_takes_names_and_decorations_along),
        cmocka_unit_test(added_and_changed_instructions_have_their_uses),
        cmocka_unit_test(splitting_a_block_tells_the_phis),
        cmocka_unit_test(the_tables_find_what_exists_and_forget_what_dies),
        cmocka_unit_test(narrow_constants_are_extended_by_their_type),
        cmocka_unit_test(ids_past_the_bound_are_packed_on_writing),
        cmocka_unit_test(the_runner_drops_what_a_pass_does_not_preserve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
