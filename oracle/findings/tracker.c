/* A finding as Markdown that can be pasted into an issue tracker. */
#include "findings.h"
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/text.h>

/* The fence is longer than any run of backticks inside, so the text stays text. */
static void add_block(assay_arena *arena, assay_text *out, const char *content) {
    size_t longest = 2;
    for (const char *at = content; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = ASSAY_MAX(longest, strspn(at, "`"));
    char *fence = memset(assay_alloc_zeroed(arena, longest + 2), '`', longest + 1);
    bool ends_line = *content && content[strlen(content) - 1] == '\n';
    assay_text_printf(arena, out, "%s\n%s%s%s\n\n", fence, content, ends_line ? "" : "\n", fence);
}

static const char *rule_broken(const assay_finding *finding) {
    switch (finding->kind) {
    case ASSAY_FINDING_CRASH:
    case ASSAY_FINDING_HANG:
    case ASSAY_FINDING_FAILURE: return "The module is valid, so it must be processed to the end.";
    case ASSAY_FINDING_INVARIANT:
    case ASSAY_FINDING_INVALID_OUTPUT:
        return "The input obeys the rule of validity named above, so the output must too.";
    case ASSAY_FINDING_DIFFERENCE: break;
    }
    switch (finding->difference.kind) {
    case ASSAY_DIFFERENCE_VALUE:
        return "The module is defined on this input, so what can be observed of it must stay the "
               "same, within the error that Vulkan allows for floats.";
    case ASSAY_DIFFERENCE_UNDEFINED_VALUE:
        return "An observable value that is defined must not become undefined.";
    case ASSAY_DIFFERENCE_UNDEFINED_BEHAVIOUR:
        return "The module has no undefined behaviour on this input, so the output must have none.";
    case ASSAY_DIFFERENCE_RACE:
        return "The module has no data race on this input, so the output must have none.";
    case ASSAY_DIFFERENCE_NO_END: return "The module ends on this input, so the output must end.";
    default:
        return "What the module declares and guarantees to a device, named above as the cause, "
               "must still hold.";
    }
}

static const char *commands(assay_arena *arena, const assay_plan *plan,
                            const assay_check_result *result) {
    const assay_finding *finding = result->finding;
    assay_strings words = finding->with;
    if (!words.count) {
        assay_push(arena, &words, "assay-opt");
        assay_foreach (const char *, flag, &plan->flags) assay_push(arena, &words, *flag);
        assay_push(arena, &words, "{in}");
        assay_push(arena, &words, "-o");
        assay_push(arena, &words, "{out}");
    }
    assay_strings named = {0};
    assay_foreach (const char *, word, &words)
        assay_push(arena, &named,
                   assay_replace_text(arena, assay_replace_text(arena, *word, "{in}", "before.spv"),
                                      "{out}", "after.spv"));
    return assay_format(arena, "spirv-as --target-env spv1.%u before.spvasm -o before.spv\n%s",
                        result->input->version >> 8 & 0xFF,
                        assay_join_words(arena, named.items, named.count));
}

static void add_module(assay_arena *arena, assay_text *out, const char *title,
                       const assay_binary *module) {
    if (!module) return;
    assay_text_printf(arena, out, "## %s\n\n", title);
    add_block(arena, out, assay_disassemble(arena, module, 0).items);
}

const char *assay_finding_markdown(assay_arena *arena, const assay_plan *plan,
                                   const assay_check_result *result, const char *version) {
    const assay_finding *finding = result->finding;
    assay_text out = {0};
    assay_text_printf(arena, &out, "# `%s`\n\n", assay_finding_signature(arena, finding));
    add_block(arena, &out, assay_finding_text(arena, finding));
    assay_text_printf(arena, &out, "%s\n\n", rule_broken(finding));
    if (version) {
        assay_text_printf(arena, &out, "## Version\n\n");
        add_block(arena, &out, version);
    }
    const char *script = finding->device ? assay_device_script(arena, plan, finding) : NULL;
    if (script) {
        assay_text_printf(
            arena, &out,
            "## To reproduce\n\nSave this as `test.amber`, and run `amber -v 1.3 test.amber`.\n\n");
        add_block(arena, &out, script);
    } else if (!result->is_pair && !finding->device) {
        assay_text_printf(arena, &out, "## To reproduce\n\n");
        add_block(arena, &out, commands(arena, plan, result));
    }
    if (!script) add_module(arena, &out, "before.spvasm", result->input);
    add_module(arena, &out, "The faulty output", finding->after);
    if (finding->difference.input_count) {
        assay_text inputs = {0};
        for (uint32_t i = 0; i < finding->difference.input_count; i++)
            assay_text_printf(arena, &inputs, "%s\n",
                              assay_pin_text(arena, &finding->difference.inputs[i]));
        assay_text_printf(arena, &out, "## The whole input\n\n");
        add_block(arena, &out, inputs.items);
    }
    assay_text_printf(arena, &out, "Found by Assay %s.\n", assay_version());
    return out.items;
}
