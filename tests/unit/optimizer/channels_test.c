#include "shader_text.h"
#include <assay/unstable/channels.h>
#include <assay/unstable/pipeline.h>

#define LOAD "%v = OpLoad %vec4 %in\n%w = OpFAdd %vec4 %v %v\n"
#define IF "OpSelectionMerge %merge None\nOpBranchConditional %true %then %merge\n%then = OpLabel\n"
#define END_IF "\nOpBranch %merge\n%merge = OpLabel\n"

enum { X = 1, Y = 2, Z = 4, W = 8 };

typedef struct visit_log {
    assay_arena *arena;
    const assay_module *m;
    assay_text text;
} visit_log;

static void log_source(void *user, const assay_use *source, assay_channels mask) {
    visit_log *l = user;
    assay_text_printf(l->arena, &l->text, "#%u=%x ", source->index, mask);
}

static void log_mask(void *user, assay_id value, assay_channels mask) {
    visit_log *l = user;
    assay_text_printf(l->arena, &l->text, "%s=%x ", assay_id_text(l->arena, l->m, value), mask);
}

static void log_channel(void *user, assay_id value, uint32_t channel) {
    (void)value;
    visit_log *l = user;
    assay_text_printf(l->arena, &l->text, ".%c ", "xyzw"[channel]);
}

static const char *visits(assay_arena *arena, const assay_module *m, const char *name,
                          assay_channels part) {
    visit_log l = {arena, m};
    assay_channel_visitor visitor = {log_source, log_channel, log_mask, &l};
    assay_visit_reads(m, inst_named(m, name), part, &visitor);
    assay_text_printf(arena, &l.text, "-> ");
    assay_visit_writes(m, inst_named(m, name), part, &visitor);
    return l.text.items;
}

ARENA_TEST(reads_and_writes_by_source_mask_channel_and_half) {
    assay_module *m = load_shader(
        arena,
        (shader_text){LOAD "%s = OpVectorShuffle %vec4 %v %v 1 1 6 0\n%d = OpDot %float %s %w"});
    assert_string_equal(visits(arena, m, "s", ASSAY_COLOUR),
                        "#0=2 #1=4 %v=6 .y .z -> %s=7 .x .y .z ");
    assert_string_equal(visits(arena, m, "s", ASSAY_ALPHA), "#0=1 %v=1 .x -> %s=8 .w ");
    assert_string_equal(visits(arena, m, "w", ASSAY_ALPHA), "#0=8 #1=8 %v=8 .w -> %w=8 .w ");
    assert_contains(visits(arena, m, "d", ASSAY_ALL_CHANNELS), "#0=f #1=f ");
}

/* "%name=mask" for each reader, with a question mark if it is ambiguous. */
static const char *readers(assay_arena *arena, assay_module *m, const assay_inst *writer,
                           assay_channels part, unsigned flags) {
    assay_readers found = assay_find_readers(arena, m, writer, part, flags);
    assay_text text = {0};
    assay_text_printf(arena, &text, "%s", found.is_ambiguous ? "ambiguous:" : "clear:");
    assay_foreach (const assay_reader, reader, &found.list)
        assay_text_printf(arena, &text, " %s=%x%s",
                          assay_id_text(arena, m, reader->source->user->id), reader->mask,
                          reader->is_ambiguous ? "?" : "");
    return text.items;
}

ARENA_TEST(readers_through_moves) {
    assay_module *m = load_shader(
        arena,
        (shader_text){
            LOAD
            "%i = OpCompositeInsert %vec4 %f1 %w 1\n%s = OpVectorShuffle %vec2 %i %i 3 1\n%a = "
            "OpFNegate %vec2 %s\n%e = OpCompositeExtract %float %i 2\n%b = OpFNegate %float %e"});
    const char *all = readers(arena, m, inst_named(m, "w"), ASSAY_ALL_CHANNELS, 0);
    assert_contains(all, "%a=8");
    assert_contains(all, "%b=4");
    assert_string_equal(readers(arena, m, inst_named(m, "w"), ASSAY_COLOUR, 0), "clear: %b=4");
    assert_string_equal(readers(arena, m, inst_named(m, "w"), ASSAY_ALPHA, 0), "clear: %a=8");
}

ARENA_TEST(a_phi_is_ambiguous_only_in_the_lanes_that_another_writes) {
    assay_module *m = load_shader(
        arena,
        (shader_text){LOAD IF "%i = OpCompositeInsert %vec4 %f1 %w 3" END_IF
                              "%p = OpPhi %vec4 %w %entry %i %then\n%a = OpFNegate %vec4 %p"});
    const assay_inst *w = inst_named(m, "w");
    assert_string_equal(readers(arena, m, w, ASSAY_COLOUR, 0), "clear: %a=7");
    assert_string_equal(readers(arena, m, w, ASSAY_ALPHA, 0), "ambiguous: %a=8?");
    assert_string_equal(readers(arena, m, w, ASSAY_ALPHA, ASSAY_STOP_AT_AMBIGUITY), "ambiguous:");
}

ARENA_TEST(a_store_is_read_through_the_loads_that_it_reaches) {
    assay_module *m = load_shader(
        arena,
        (shader_text){
            "%local = OpVariable %local_vec4 Function\n" LOAD
            "OpStore %local %w\n%y = OpAccessChain %local_float %local %i1\nOpStore %y %f1\n%early "
            "= OpLoad %vec4 %local\n%a = OpFNegate %vec4 %early\n" IF
            "OpStore %local %v\n%killed = OpLoad %vec4 %local\n%b = OpFNegate %vec4 %killed" END_IF
            "%z = OpAccessChain %local_float %local %i2\n%late = OpLoad %float %z\n%c = OpFNegate "
            "%float %late"});
    assert_string_equal(readers(arena, m, inst_named(m, "w")->next, ASSAY_ALL_CHANNELS, 0),
                        "ambiguous: %a=d %c=4?");
    assert_string_equal(readers(arena, m, inst_named(m, "y")->next, ASSAY_ALL_CHANNELS, 0),
                        "clear: %a=1");
}

ARENA_TEST(a_store_before_a_loop_is_ambiguous_inside_it) {
    assay_module *m = load_shader(
        arena,
        (shader_text){"%local = OpVariable %local_vec4 Function\n" LOAD
                      "OpStore %local %w\nOpBranch %head\n%head = OpLabel\n%old = OpLoad %vec4 "
                      "%local\n%new = OpFNegate %vec4 %old\nOpStore %local %new\nOpLoopMerge %exit "
                      "%head None\nOpBranchConditional %true %head %exit\n%exit = OpLabel"});
    assert_string_equal(readers(arena, m, inst_named(m, "w")->next, ASSAY_ALL_CHANNELS, 0),
                        "ambiguous: %new=f?");
}

static unsigned only_y(void *user, uint32_t location) {
    (void)user;
    return location == 0 ? Y : 0;
}

ARENA_TEST(live_channels_follow_the_callback) {
    assay_module *m = load_shader(
        arena, (shader_text){LOAD "%s = OpVectorShuffle %vec4 %w %w 0 2 0 0\nOpStore %out %s"});
    assert_false(assay_find_live_channels(arena, m->first_func, NULL, 0));
    assert_int_equal(inst_named(m, "v")->scratch, X | Z);
    assert_true(
        assay_find_live_channels(arena, m->first_func, &(assay_options){.live_output = only_y}, 0));
    assert_int_equal(inst_named(m, "v")->scratch, Z);
}

ARENA_TEST(a_divisor_is_live_in_every_lane) {
    assay_module *m = load_shader(
        arena,
        (shader_text){LOAD "%n = OpBitcast %ivec4 %w\n%q = OpSDiv %ivec4 %n %n\n%f = OpConvertSToF "
                           "%vec4 %q\n%s = OpVectorShuffle %vec4 %f %f 0 0 0 0\nOpStore %out %s",
                      "%ivec4 = OpTypeVector %int 4"});
    assay_find_live_channels(arena, m->first_func, NULL, 0);
    assert_int_equal(inst_named(m, "q")->scratch, X);
    assert_int_equal(inst_named(m, "n")->scratch, X | Y | Z | W);
}

/* Which channel of %v a lane holds. */
static uint32_t origin(const assay_module *m, const assay_inst *inst, uint32_t lane) {
    while (inst->opcode != SpvOpLoad) {
        const assay_use *source = assay_move_source(m, inst, &lane);
        assert_non_null(source);
        inst = assay_def(m, source ? source->word : inst->id);
    }
    return lane;
}

static bool is_native(const assay_inst *shuffle, const assay_swizzle_set *native) {
    bool is_masked_write = true, is_listed = false;
    for (uint32_t i = 0; i < 4; i++)
        is_masked_write &=
            assay_word(shuffle, 2 + i) == UINT32_MAX || assay_word(shuffle, 2 + i) % 4 == i;
    for (uint32_t k = 0; k < native->colour_count; k++) {
        bool fits = true;
        for (uint32_t i = 0; i < 3; i++)
            fits &= assay_word(shuffle, 2 + i) == UINT32_MAX ||
                    assay_word(shuffle, 2 + i) == native->colour[k][i];
        is_listed |= fits;
    }
    return is_masked_write || is_listed;
}

/* Returns the most instructions that any of the 256 takes. */
static uint32_t split_every_swizzle(assay_arena *arena, const assay_swizzle_set *native) {
    uint32_t longest = 0;
    for (uint32_t code = 0; code < 256; code++) {
        assay_module *m = load_shader(
            arena, (shader_text){assay_format(arena,
                                              "%%v = OpLoad %%vec4 %%in\n%%s = OpVectorShuffle "
                                              "%%vec4 %%v %%v %u %u %u %u\nOpStore %%out %%s",
                                              code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6)});
        assay_split_swizzles(&(assay_run){m, arena}, m->first_func, native);
        assert_null(assay_verify(arena, m, ASSAY_VERIFY_IR, 0));
        const assay_inst *store = assay_terminator(m->first_func->entry)->previous;
        for (uint32_t i = 0; i < 4; i++)
            assert_int_equal(origin(m, assay_operand_def(m, store, 1), i), code >> 2 * i & 3);
        uint32_t length = 0;
        assay_foreach_inst (inst, m->first_func->entry) {
            if (inst->opcode == SpvOpVectorShuffle) assert_true(is_native(inst, native));
            length += assay_is_move(m, inst);
        }
        longest = ASSAY_MAX(longest, length);
    }
    return longest;
}

ARENA_TEST(every_swizzle_splits_into_native_ones) {
    /* Three swizzles and two masked writes gather any three lanes. */
    assert_in_range(split_every_swizzle(arena, &assay_r300_swizzles), 3, 5);
    static const uint8_t only_xxx[][3] = {{ASSAY_SELECT_X, ASSAY_SELECT_X, ASSAY_SELECT_X}};
    split_every_swizzle(arena, &(assay_swizzle_set){only_xxx, 1, 1u << ASSAY_SELECT_W});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_writes_by_source_mask_channel_and_half),
        cmocka_unit_test(readers_through_moves),
        cmocka_unit_test(a_phi_is_ambiguous_only_in_the_lanes_that_another_writes),
        cmocka_unit_test(a_store_is_read_through_the_loads_that_it_reaches),
        cmocka_unit_test(a_store_before_a_loop_is_ambiguous_inside_it),
        cmocka_unit_test(live_channels_follow_the_callback),
        cmocka_unit_test(a_divisor_is_live_in_every_lane),
        cmocka_unit_test(every_swizzle_splits_into_native_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
