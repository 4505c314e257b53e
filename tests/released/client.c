/* A program written against the installed headers of release c552a9a, and linked with pass.c. Keep
 * it as it is. It writes a finding into the current folder. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <assay/check.h>
#include <assay/unstable/amber.h>
#include <assay/unstable/campaign.h>
#include <assay/unstable/claims.h>
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/flags.h>
#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/json.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/pass_test.h>
#include <assay/unstable/plugin.h>
#include <assay/unstable/process.h>
#include <assay/unstable/reduce.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>
#include <stdio.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : assay_fail(arena->context, ASSAY_BROKEN, "line %d: %s", __LINE__, #condition))

static const char shader[] = "; Version: 1.3\n"
                             "OpCapability Shader\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpEntryPoint GLCompute %main \"main\"\n"
                             "OpExecutionMode %main LocalSize 1 1 1\n"
                             "OpDecorate %Data Block\n"
                             "OpMemberDecorate %Data 0 Offset 0\n"
                             "OpDecorate %data DescriptorSet 0\n"
                             "OpDecorate %data Binding 0\n"
                             "%void = OpTypeVoid\n"
                             "%signature = OpTypeFunction %void\n"
                             "%int = OpTypeInt 32 1\n"
                             "%Data = OpTypeStruct %int\n"
                             "%to_Data = OpTypePointer StorageBuffer %Data\n"
                             "%to_int = OpTypePointer StorageBuffer %int\n"
                             "%data = OpVariable %to_Data StorageBuffer\n"
                             "%zero = OpConstant %int 0\n"
                             "%eight = OpConstant %int 8\n"
                             "%main = OpFunction %void None %signature\n"
                             "%entry = OpLabel\n"
                             "%at = OpAccessChain %to_int %data %zero\n"
                             "%x = OpLoad %int %at\n"
                             "%again = OpLoad %int %at\n"
                             "%product = OpIMul %int %x %eight\n"
                             "%sum = OpIAdd %int %product %again\n"
                             "OpStore %at %sum\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static const assay_binary *load(assay_arena *arena, const char *text) {
    return assay_binary_load(arena, text, strlen(text), &(assay_assemble_options){0, false});
}

static const assay_binary *read_words(assay_arena *arena, assay_words words) {
    assay_binary *binary = assay_binary_read(arena, words.items, words.count * sizeof *words.items);
    assay_binary_check_ids(arena, binary);
    return binary;
}

static bool count_step(void *steps, assay_module *m, const assay_step_report *report) {
    *(unsigned *)steps += m->edits > report->edits_before;
    return true;
}

static void optimize(assay_arena *arena) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    for (int i = 0; assay_this_plugin.passes[i]; i++)
        assay_push(arena, &pipeline->extra_passes, assay_this_plugin.passes[i]);
    const char *flags[] = {"--shift-products=64", "--reuse-loads", "--sweep"};
    assay_pipeline_add_flags(pipeline, flags, ASSAY_COUNT(flags));
    assay_module *m = assay_module_load_verified(arena, load(arena, shader), 0);
    unsigned steps = 0;
    assay_pipeline_run(pipeline, m, &(assay_observer){NULL, count_step, &steps});
    EXPECT(steps == 3 && !assay_verify(arena, m, ASSAY_VERIFY_IR, 0));
    const assay_binary *output = read_words(arena, assay_module_write(arena, m, 0));
    EXPECT(strstr(assay_disassemble(arena, output, ASSAY_DIS_RAW_IDS).items, "OpShiftLeftLogical"));
    assay_pass_trial trial = assay_try_pass(assay_this_plugin.passes[1], shader);
    EXPECT(trial.passed && trial.changed);
}

static void interpret(assay_arena *arena) {
    assay_program *program = assay_program_decode(arena, load(arena, shader), NULL);
    EXPECT(strcmp(assay_program_entry_at(program, 0)->name, "main") == 0);
    assay_place place = {assay_binding_space(ASSAY_PLACE_BUFFER, 0, 0, 0), 0};
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    assay_inputs_set(inputs, place, ASSAY_WORD_INT, 5);
    assay_outcome outcome = assay_program_run(program, arena, &(assay_request){0, inputs});
    EXPECT(outcome.status == ASSAY_RUN_DONE && assay_outcome_find(&outcome, place)->bits == 45);

    const char *script = assay_format(
        arena,
        "#!amber\nSHADER compute s SPIRV-ASM\n%sEND\nBUFFER b DATA_TYPE int32 DATA 2 END\n"
        "PIPELINE compute p\nATTACH s\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n"
        "RUN p 1 1 1\nEXPECT b IDX 0 EQ 18\n",
        shader);
    assay_interpreter interpreter = {0};
    assay_amber_result result = assay_amber_run(
        arena, assay_amber_parse(arena, script, strlen(script), &(assay_amber_options){0}),
        assay_interpreter_executor(&interpreter));
    EXPECT(result.expectations == 1 && !result.failed && !result.inconclusive);
}

static void judge(assay_arena *arena) {
    const assay_binary *right = load(arena, shader);
    const assay_binary *wrong = load(arena, assay_replace_text(arena, shader, "OpIAdd", "OpISub"));
    assay_judge *j = assay_judge_create(arena, &(assay_judge_options){7, 1});
    assay_judgement judgement = assay_judge_pair(j, assay_subject_prepare(j, arena, right),
                                                 assay_subject_prepare(j, arena, wrong),
                                                 &(assay_terms){.exact_floats = true});
    EXPECT(judgement.verdict == ASSAY_DIFFERS &&
           judgement.difference.kind == ASSAY_DIFFERENCE_VALUE);
    EXPECT(!assay_make_claims(arena, right, NULL).can_be_wrong);

    assay_plan plan = {0};
    assay_plan_set_flags(arena, &plan, NULL, 0);
    assay_check_result result = assay_check_pair(arena, &plan, right, wrong);
    assay_blame(arena, &plan, &result);
    EXPECT(strstr(assay_finding_text(arena, result.finding), "wrong result"));
    json_t *json = assay_check_result_json(arena, &result);
    EXPECT(strcmp(json_string_value(json_object_get(json, "verdict")), "differs") == 0);
    json_decref(json);
    assay_finding_save(arena, "finding", &plan, &result);
    assay_saved_finding saved = assay_finding_load(arena, "finding");
    EXPECT(saved.is_pair && saved.judge.pin_count && strcmp(saved.kind, "value") == 0);
    assay_folder_remove("finding");

    assay_conclusion conclusion;
    EXPECT(assay_check_passes(arena->context, right->words, right->word_count,
                              (const char *[]){"-O", NULL}, NULL, &conclusion) == ASSAY_OK);
    EXPECT(conclusion == ASSAY_CONCLUSION_REFINES);
}

static bool has_product(void *user, assay_arena *arena, const assay_binary *candidate) {
    (void)user;
    return strstr(assay_disassemble(arena, candidate, 0).items, "OpIMul") != NULL;
}

static void fuzz(assay_arena *arena) {
    assay_gen_options options = {ASSAY_GEN_COMPUTE, 30, 1u << ASSAY_FEATURE_LOOPS, 0};
    const assay_binary *made = read_words(arena, assay_generate(arena, 1, &options));
    assay_words mutant = assay_mutate(arena, made, NULL, 1, ASSAY_MUTATE_KEEPING, 2);
    assay_module_load_verified(arena, read_words(arena, mutant), 0);
    EXPECT(assay_find_target("generated") && ASSAY_CAMPAIGN_FORMAT >= 1);

    const assay_binary *input = load(arena, shader);
    assay_reduction reduction = {200};
    const assay_binary *small = assay_reduce_module(arena, input, 0, has_product, NULL, &reduction);
    EXPECT(assay_body_instructions(small) < assay_body_instructions(input));

    assay_strings words = assay_split_words(arena, "sh -c 'exit 3'");
    assay_push(arena, &words, NULL);
    assay_process_result ran = assay_process_run(arena, words.items, 600);
    EXPECT(ran.ending == ASSAY_EXITED && ran.code == 3);
}

static void run(void *context) {
    assay_arena *arena = assay_arena_create(context);
    optimize(arena);
    interpret(arena);
    judge(arena);
    fuzz(arena);
}

int main(void) {
    assay_guard_install();
    assay_context *context = assay_guard_context();
    assay_status status = assay_try(context, run, context);
    if (status != ASSAY_OK) fprintf(stderr, "%s\n", assay_context_error(context));
    assay_context_destroy(context);
    return status != ASSAY_OK;
}
