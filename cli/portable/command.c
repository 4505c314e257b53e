#include "command.h"
#include "print.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const cli_option common_options[] = {
    {"--target-env", "ENV", "as for spirv-opt; gives the version of text that states none"},
    {"--help", NULL, "print this help"},
    {"--version", NULL, "print the version of Assay and of its SPIR-V grammar"},
    {NULL},
};

typedef struct invocation {
    cli_args args;
    assay_context *context;
    char **word, **end;
    int status;
} invocation;

void cli_print_version(void) {
    printf("Assay %s\nGrammar: SPIR-V %s\n", assay_version(), ASSAY_GRAMMAR_VERSION);
}

static void print_row(const char *dashes, const char *name, const char *separator,
                      const char *value, const char *help) {
    int width = printf("  %s%s%s%s", dashes, name, value ? separator : "", value ? value : "");
    if (width > 26) width = 0, putchar('\n');
    printf("%*s%s\n", 28 - width, "", help);
}

static void print_options(const cli_option *option) {
    for (; option && option->name; option++)
        print_row("", option->name, " ", option->value, option->help);
}

static void print_help(const cli_args *args) {
    const cli_command *command = args->command;
    printf("Usage: %s %s\n\n%s.\n", args->program, command->usage, command->summary);
    if (command->details) printf("%s\n", command->details);
    printf("\nOptions:\n");
    for (size_t i = 0; i < ASSAY_COUNT(command->options); i++) print_options(command->options[i]);
    print_options(common_options);
    if (!command->takes_passes) return;
    printf("\nPASSES are -O, -Os, --legalize-hlsl, -Oconfig=FILE, spirv-opt's other flags, and:\n");
    for (unsigned i = 0; i < assay_pass_count; i++) {
        const assay_pass *pass = assay_passes[i];
        print_row("--", pass->name, "=", pass->example, pass->summary);
    }
}

/* Sets `attached` to a value that is part of the word. */
static const cli_option *match(const cli_option *option, const char *word, const char **attached) {
    for (; option && option->name; option++) {
        size_t length = strlen(option->name);
        if (strncmp(word, option->name, length) != 0) continue;
        const char *rest = word + length;
        *attached = *rest ? rest + (*rest == '=') : NULL;
        if (!*rest || *rest == '=' || (length == 2 && option->value)) return option;
    }
    return NULL;
}

static const char *next_word(invocation *call, const char *flag) {
    if (call->word == call->end) cli_usage_error(&call->args, "%s needs a value", flag);
    return *call->word++;
}

static void take_flag(invocation *call, const char *word) {
    cli_args *args = &call->args;
    const cli_command *command = args->command;
    const char *value = NULL;
    const cli_option *option = match(common_options, word, &value);
    for (size_t i = 0; !option && i < ASSAY_COUNT(command->options); i++)
        option = match(command->options[i], word, &value);
    if (!option) {
        if (!command->takes_passes)
            cli_usage_error(args, "unknown option '%s'; see `%s --help`", word, args->program);
        if (!strchr(word, '=') && assay_flag_takes_next_word(word))
            word = assay_format(args->arena, "%s=%s", word, next_word(call, word));
        assay_push(args->arena, &args->pass_flags, word);
        return;
    }
    if (value && !option->value) cli_usage_error(args, "%s takes no value", option->name);
    if (!value) value = option->value ? next_word(call, word) : "";
    assay_push(args->arena, &args->names, option->name);
    assay_push(args->arena, &args->values, value);
}

static void take_target(cli_args *args, const char *target) {
    args->text.version = assay_version_of_environment(target);
    if (!args->text.version)
        cli_usage_error(args, "unknown --target-env '%s'; try vulkan1.3 or spv1.6", target);
    const char *flag = assay_format(args->arena, "--target-env=%s", target);
    if (args->command->takes_passes) assay_push(args->arena, &args->pass_flags, flag);
}

static void check_operands(const cli_args *args) {
    const cli_command *command = args->command;
    int given = (int)args->operands.count;
    const char *problem = NULL;
    if (given + command->operand_is_optional < abs(command->operands))
        problem = "a file is missing";
    else if (command->operands != CLI_ONE_OR_MORE && given > command->operands)
        problem = assay_format(args->arena, "unexpected argument '%s'",
                               args->operands.items[command->operands]);
    if (problem) cli_usage_error(args, "%s\nUsage: %s %s", problem, args->program, command->usage);
}

static void parse_and_run(void *argument) {
    invocation *call = argument;
    cli_args *args = &call->args;
    args->arena = assay_arena_create(call->context);
    for (bool flags_end = false; call->word < call->end;) {
        const char *word = *call->word++;
        if (flags_end || word[0] != '-' || !word[1])
            assay_push(args->arena, &args->operands, word);
        else if (strcmp(word, "--") == 0)
            flags_end = true;
        else
            take_flag(call, strcmp(word, "-h") == 0 ? "--help" : word);
    }
    if (cli_has(args, "--help")) {
        print_help(args);
    } else if (cli_has(args, "--version")) {
        cli_print_version();
    } else {
        if (cli_has(args, "--target-env")) take_target(args, cli_value(args, "--target-env"));
        check_operands(args);
        call->status = args->command->run(args);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        assay_fail(call->context, ASSAY_BAD_INPUT, "cannot write to standard output");
    if (call->status == CLI_INCONCLUSIVE && cli_has(args, "--allow-inconclusive"))
        call->status = CLI_OK;
}

int cli_run(assay_context *context, const char *program, const cli_command *command, int argc,
            char **argv) {
    invocation call = {{.program = program, .command = command}, context, argv, argv + argc};
    assay_status status = context ? assay_try(context, parse_and_run, &call) : ASSAY_OUT_OF_MEMORY;
    if (status != ASSAY_OK) {
        fflush(stdout);
        cli_printf(stderr, "%.*s: %s\n", (int)strcspn(program, " "), program,
                   context ? assay_context_error(context) : "out of memory");
        call.status = status == ASSAY_BROKEN ? CLI_FINDING : CLI_BAD_INPUT;
    }
    assay_context_destroy(context);
    return call.status;
}

const char *cli_value(const cli_args *args, const char *name) {
    for (uint32_t i = args->names.count; i-- > 0;)
        if (strcmp(args->names.items[i], name) == 0) return args->values.items[i];
    return NULL;
}

assay_strings cli_values(const cli_args *args, const char *name) {
    assay_strings values = {0};
    for (uint32_t i = 0; i < args->names.count; i++)
        if (strcmp(args->names.items[i], name) == 0)
            assay_push(args->arena, &values, args->values.items[i]);
    return values;
}

const char *cli_required(const cli_args *args, const char *name) {
    const char *value = cli_value(args, name);
    if (!value)
        cli_usage_error(args, "%s is required\nUsage: %s %s", name, args->program,
                        args->command->usage);
    return value;
}

uint64_t cli_number(const cli_args *args, const char *name, uint64_t otherwise, uint64_t least,
                    uint64_t most) {
    const char *text = cli_value(args, name);
    if (!text) return otherwise;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (*text < '0' || *text > '9' || *end || errno || number < least || number > most)
        cli_usage_error(args, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                        name, least, most, text);
    return number;
}
