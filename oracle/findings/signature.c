/* One name for each cause: the kind of fault, who is to blame, and what changed. Nothing in it may
 * depend on the module's ids, numbers or names. */
#include "findings.h"
#include <assay/internal/files.h>
#include <assay/internal/opcodes.h>
#include <assay/unstable/finding_folder.h>
#include <ctype.h>

enum { MOST_CAUSE_LETTERS = 48, MOST_LETTERS = 120, MOST_OPERATIONS = 5 };

static bool is_filler(const char *word) {
    static const char *const fillers[] = {"a",   "an",   "the",  "is",         "of",      "at",
                                          "in",  "word", "line", "invocation", "defined", "run",
                                          "now", "has",  "that", "set",        "its",     "to"};
    for (size_t i = 0; i < ASSAY_COUNT(fillers); i++)
        if (strcmp(word, fillers[i]) == 0) return true;
    /* Which instruction meets a fault is mostly chance. */
    return strncmp(word, "Op", 2) == 0 && isupper((unsigned char)word[2]);
}

/* The telling words of a message, without what is quoted, numbered or in brackets. */
static const char *gist(assay_arena *arena, const char *message) {
    assay_text text = {0};
    for (const char *at = message; *at && text.count < MOST_CAUSE_LETTERS;) {
        size_t length = strcspn(at, " ,:;(");
        if (*at == '(' || *at == '\'') length = strcspn(at + 1, *at == '(' ? ")" : "'") + 1;
        const char *word = assay_format(arena, "%.*s", (int)length, at);
        /* An instruction is quoted from its result or its opcode to the next colon. */
        if (strcmp(word, "=") == 0) length = strcspn(at, ":");
        if (isalpha((unsigned char)*word) && !is_filler(word))
            assay_text_printf(arena, &text, "%s%s", text.count ? "_" : "", word);
        at += length;
        if (*at && (*at != '(' || !length)) at++;
    }
    return text.items;
}

/* Of a crash, the module is all there is to go by. Once reduced, it ends in the operation at fault.
 */
static const char *last_computation(const assay_binary *module) {
    const char *name = NULL;
    for (const assay_raw_inst *inst = module->insts; inst < module->insts + module->inst_count;
         inst++) {
        if (inst->opcode == SpvOpLoopMerge) return NULL;
        if (assay_op_is(inst->opcode, ASSAY_OP_COMPUTES)) name = assay_opcode_name(inst->opcode);
    }
    return name;
}

static const char *telling_name(const assay_binary *module, const assay_raw_inst *inst,
                                bool counts_arithmetic) {
    const uint32_t *operands = assay_raw_operands(module, inst);
    if (inst->opcode == SpvOpExtInst && assay_raw_set(module, operands[0]) == ASSAY_KIND_SetGlsl)
        return counts_arithmetic ? assay_name_of(ASSAY_KIND_SetGlsl, operands[1]) : NULL;
    const assay_op_info *op = assay_op(inst->opcode);
    bool moves =
        inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore ||
        inst->opcode == SpvOpCompositeExtract || inst->opcode == SpvOpPhi ||
        inst->opcode == SpvOpExtInst ||
        op->properties & (ASSAY_OP_CHAIN | ASSAY_OP_VARIABLE | ASSAY_OP_RETURNS | ASSAY_OP_BRANCH);
    bool frames =
        inst->opcode == SpvOpLabel || assay_opcode_class(inst->opcode) == ASSAY_CLASS_FUNCTION;
    bool acts =
        op->properties & ASSAY_OP_COMPUTES ? counts_arithmetic : op->effects & ~ASSAY_EFFECT_PINNED;
    return acts && !moves && !frames ? assay_opcode_name(inst->opcode) + strlen("Op") : NULL;
}

/* A driver shows nothing of its work, so its fault goes by what is left in the reduced module: a
 * loop, or a few operations. Arithmetic counts only where there is nothing else, which it feeds. */
static const char *what_is_left(assay_arena *arena, const assay_binary *module,
                                bool counts_arithmetic) {
    assay_strings names = {0};
    bool in_functions = false, has_loop = false;
    for (const assay_raw_inst *inst = module->insts; inst < module->insts + module->inst_count;
         inst++) {
        in_functions |= inst->opcode == SpvOpFunction;
        has_loop |= inst->opcode == SpvOpLoopMerge;
        const char *name = in_functions ? telling_name(module, inst, counts_arithmetic) : NULL;
        assay_foreach (const char *, known, &names)
            if (name && strcmp(*known, name) == 0) name = NULL;
        if (name) assay_push(arena, &names, name);
    }
    if (has_loop || names.count > MOST_OPERATIONS) return has_loop ? "loop" : NULL;
    if (!names.count && !counts_arithmetic) return what_is_left(arena, module, true);
    assay_strings_sort(names);
    return assay_join_words(arena, names.items, names.count);
}

/* Then it is chance whether a wrong value shows as one, or goes on to make something undefined. */
static bool is_known_by_culprit(const assay_finding *finding) {
    assay_difference_kind kind = finding->difference.kind;
    return finding->culprit && !finding->device && !finding->difference.rule &&
           (kind == ASSAY_DIFFERENCE_VALUE || kind == ASSAY_DIFFERENCE_UNDEFINED_VALUE ||
            kind == ASSAY_DIFFERENCE_UNDEFINED_BEHAVIOUR);
}

static const char *what_changed(assay_arena *arena, const assay_finding *finding) {
    if (finding->device) return what_is_left(arena, finding->before, false);
    if (finding->kind == ASSAY_FINDING_DIFFERENCE) {
        assay_difference_kind kind = finding->difference.kind;
        if (finding->difference.rule) return NULL; /* the detail names it */
        if (is_known_by_culprit(finding)) return finding->culprit;
        if (kind == ASSAY_DIFFERENCE_UNDEFINED_BEHAVIOUR || kind == ASSAY_DIFFERENCE_INTERFACE)
            return gist(arena, finding->message);
        const assay_difference *difference = &finding->difference;
        bool is_event_lost_or_new = assay_kind_of_place(difference->place) == ASSAY_PLACE_EVENT &&
                                    !(difference->place.index & 0xFFFFFF);
        return !finding->pass && is_event_lost_or_new ? "event" : NULL;
    }
    if (!finding->with.count) return NULL;
    if (finding->kind == ASSAY_FINDING_CRASH) return last_computation(finding->before);
    const char *said = strchr(finding->message, ':');
    return finding->kind == ASSAY_FINDING_FAILURE && said ? gist(arena, said) : NULL;
}

static void add_part(assay_arena *arena, assay_text *text, const char *part) {
    if (part && *part)
        assay_text_printf(arena, text, "%s%s", text->count ? "-" : "", part + strspn(part, "-"));
}

const char *assay_finding_signature(assay_arena *arena, const assay_finding *finding) {
    assay_text text = {0};
    const char *parts[] = {is_known_by_culprit(finding) ? "value" : assay_finding_name(finding),
                           finding->device ? "driver" : finding->pass, finding->detail,
                           finding->rewrite};
    for (size_t i = 0; i < ASSAY_COUNT(parts); i++) add_part(arena, &text, parts[i]);
    if (finding->with.count && finding->flag)
        add_part(arena, &text,
                 assay_format(arena, "%.*s", (int)strcspn(finding->flag, "="), finding->flag));
    assay_foreach (const char *, word, &finding->with)
        if (!finding->flag && **word == '-' && ((*word)[1] == '-' || (*word)[1] == 'O') &&
            !strchr(*word, '{'))
            add_part(arena, &text, *word);
    add_part(arena, &text, what_changed(arena, finding));
    for (char *c = text.items; *c; c++)
        if (!(*c >= '0' && *c <= '9') && !((*c | 32) >= 'a' && (*c | 32) <= 'z') && *c != '-')
            *c = '_';
    return assay_format(arena, "%.*s", MOST_LETTERS, text.items);
}
