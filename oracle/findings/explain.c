/* Says where two modules part: the instructions that changed, the first result that differs on the
 * finding's input, and the source line. */
#include "findings.h"
#include <assay/unstable/text.h>

enum { MOST_EDITS = 6, MOST_SAMPLES = 1 << 19, TRACE_FUEL = 1 << 22, MOST_WORDS = 16 };

typedef struct sample {
    const assay_raw_inst *inst;
    uint32_t invocation, visit, word_count;
    const assay_value *words;
} sample;

typedef struct side {
    assay_arena *arena;
    const assay_binary *binary;
    const char *const *names;
    ASSAY_VEC(sample) samples;
    assay_map visits;          /* by id and invocation */
    assay_map sample_plus_one; /* by a hash of those and the visit */
} side;

static uint64_t key_of(const sample *s) {
    return assay_hash(assay_hash(0, assay_pair(s->inst->id, s->invocation)), s->visit) >> 1;
}

static bool is_plain_value(uint32_t type) {
    return type == SpvOpTypeBool || type == SpvOpTypeInt || type == SpvOpTypeFloat ||
           type == SpvOpTypeVector || type == SpvOpTypeMatrix;
}

static void record(void *user, const assay_raw_inst *inst, uint32_t invocation,
                   const assay_value *words, uint32_t count) {
    side *s = user;
    const assay_raw_inst *type = assay_raw_def(s->binary, inst->type);
    if (!type || !is_plain_value(type->opcode)) return;
    uint64_t visit = (*assay_map_at(s->arena, &s->visits, assay_pair(inst->id, invocation)))++;
    if (s->samples.count == MOST_SAMPLES) return;
    count = ASSAY_MIN(count, MOST_WORDS);
    sample taken = {inst, invocation, (uint32_t)visit, count,
                    assay_copy(s->arena, words, count * sizeof *words)};
    assay_push(s->arena, &s->samples, taken);
    *assay_map_at(s->arena, &s->sample_plus_one, key_of(&taken)) = s->samples.count;
}

static void trace(side *s, const assay_plan *plan, const assay_difference *difference,
                  assay_inputs *inputs) {
    assay_hooks hooks = {.user = s, .trace = record};
    assay_program *program = assay_program_decode(s->arena, s->binary, &hooks);
    for (uint32_t i = 0; i < assay_program_entry_count(program); i++) {
        const assay_program_entry *entry = assay_program_entry_at(program, i);
        if (entry->model != difference->model || strcmp(entry->name, difference->entry) != 0)
            continue;
        assay_request request = {
            .entry = i, .inputs = inputs, .fuel = TRACE_FUEL, .robust = plan->judge.robust};
        assay_program_run(program, s->arena, &request);
        return;
    }
}

static const char *value_text(assay_arena *arena, const assay_value *word) {
    return word->undefined ? "undefined" : assay_word_text(arena, word->type, word->bits);
}

/* Returns BEFORE's instruction. */
static const assay_raw_inst *find_first_value(assay_arena *arena, const side *before,
                                              const side *after, assay_excerpt *out) {
    assay_foreach (sample, late, &after->samples) {
        uint64_t found = assay_map_get(&before->sample_plus_one, key_of(late));
        uint64_t key = assay_pair(late->inst->id, late->invocation);
        /* After inlining or unrolling, an id may stand for only some of its former executions. */
        if (!found || assay_map_get(&before->visits, key) != assay_map_get(&after->visits, key))
            continue;
        const sample *early = &before->samples.items[found - 1];
        if (early->inst->type != late->inst->type || early->word_count != late->word_count)
            continue;
        for (uint32_t i = 0; i < early->word_count; i++) {
            const assay_value *a = &early->words[i], *b = &late->words[i];
            if (a->undefined || (!b->undefined && a->bits == b->bits)) continue;
            const char *word = early->word_count > 1 ? assay_format(arena, " in word %u", i) : "";
            *out = (assay_excerpt){
                assay_raw_text(arena, before->binary, early->inst, before->names),
                assay_raw_text(arena, after->binary, late->inst, after->names),
                assay_format(arena, "%s%s", value_text(arena, a), word),
                assay_format(arena, "%s%s", value_text(arena, b), word), early->inst->opcode};
            return early->inst;
        }
    }
    return NULL;
}

static const assay_raw_inst *written_value(const assay_binary *binary, const assay_raw_inst *inst) {
    if (!inst || (inst->opcode != SpvOpStore && inst->opcode != SpvOpReturnValue)) return NULL;
    return assay_raw_def(binary, assay_raw_operands(binary, inst)[inst->opcode == SpvOpStore]);
}

/* Where no result that both modules have differs, one that was replaced went straight out. */
static const assay_raw_inst *find_written_value(assay_arena *arena, const side *before,
                                                const side *after,
                                                const assay_difference *difference,
                                                assay_excerpt *out) {
    const assay_raw_inst *early = written_value(before->binary, difference->before.inst);
    const assay_raw_inst *late = written_value(after->binary, difference->after.inst);
    if (!early || !late || assay_kind_of_place(difference->place) == ASSAY_PLACE_NONE) return NULL;
    *out = (assay_excerpt){assay_raw_text(arena, before->binary, early, before->names),
                           assay_raw_text(arena, after->binary, late, after->names),
                           difference->before.text, difference->after.text, early->opcode};
    return early;
}

/* Whether an id means the same in both, as it does unless an optimizer renumbered. */
static bool ids_agree(const assay_binary *before, const assay_binary *after) {
    uint32_t shared = 0, alike = 0;
    for (assay_id id = 1; id < after->id_limit; id++) {
        const assay_raw_inst *a = assay_raw_def(before, id), *b = assay_raw_def(after, id);
        shared += a && b;
        alike += a && b && a->type == b->type && (a->type || a->opcode == b->opcode);
    }
    return alike >= shared - shared / 16;
}

static uint64_t hash_of(const assay_binary *binary, const assay_raw_inst *inst) {
    const uint32_t *words = binary->words + inst->offset;
    return assay_hash_bytes(0, words, (words[0] >> 16) * sizeof *words) >> 1;
}

typedef ASSAY_VEC(const assay_raw_inst *) raw_insts;

/* The instructions in functions that `a` has and `b` lacks. */
static raw_insts only_in(assay_arena *arena, const assay_binary *a, const assay_binary *b) {
    assay_map counts = {0};
    for (uint32_t i = 0; i < b->inst_count; i++)
        ++*assay_map_at(arena, &counts, hash_of(b, &b->insts[i]));
    raw_insts found = {0};
    bool in_functions = false;
    for (uint32_t i = 0; i < a->inst_count; i++) {
        in_functions |= a->insts[i].opcode == SpvOpFunction;
        uint64_t *count = assay_map_at(arena, &counts, hash_of(a, &a->insts[i]));
        if (*count)
            --*count;
        else if (in_functions)
            assay_push(arena, &found, &a->insts[i]);
    }
    return found;
}

static const assay_raw_inst *list_edits(assay_arena *arena, const side *before, const side *after,
                                        assay_finding *finding) {
    raw_insts gone = only_in(before->arena, before->binary, after->binary);
    raw_insts added = only_in(before->arena, after->binary, before->binary);
    if (ASSAY_MAX(gone.count, added.count) > MOST_EDITS) return NULL;
    assay_foreach (const assay_raw_inst *, inst, &gone) {
        assay_excerpt edit = {.before =
                                  assay_raw_text(arena, before->binary, *inst, before->names)};
        assay_push(arena, &finding->edits, edit);
    }
    assay_foreach (const assay_raw_inst *, inst, &added) {
        assay_excerpt edit = {.after = assay_raw_text(arena, after->binary, *inst, after->names)};
        assay_push(arena, &finding->edits, edit);
    }
    return gone.count ? gone.items[0] : NULL;
}

/* Operand `index` of the id's definition, if that has the opcode; else 0. */
static uint32_t operand_of(const assay_binary *binary, assay_id id, uint32_t opcode,
                           uint32_t index) {
    const assay_raw_inst *def = assay_raw_def(binary, id);
    return def && def->opcode == opcode && index < def->count
               ? assay_raw_operands(binary, def)[index]
               : 0;
}

static const char *source_of(assay_arena *arena, const assay_binary *binary,
                             const assay_raw_inst *inst) {
    for (; inst && inst > binary->insts; inst--) {
        if (inst->opcode == SpvOpLabel || inst->opcode == SpvOpNoLine) break;
        const uint32_t *operands = assay_raw_operands(binary, inst);
        uint32_t file, line;
        if (inst->opcode == SpvOpLine) {
            file = operands[0];
            line = operands[1];
        } else if (inst->opcode == SpvOpExtInst && inst->count > 3 &&
                   assay_raw_set(binary, operands[0]) == ASSAY_KIND_SetShaderDebugInfo &&
                   operands[1] == ShaderDebugInfoDebugLine) {
            file = operand_of(binary, operands[2], SpvOpExtInst, 2);
            line = operand_of(binary, operands[3], SpvOpConstant, 0);
        } else {
            continue;
        }
        const assay_raw_inst *name = assay_raw_def(binary, file);
        if (!name || name->opcode != SpvOpString) break;
        return assay_format(arena, "%s:%u",
                            assay_string_decode(arena, assay_raw_operands(binary, name)), line);
    }
    return NULL;
}

void assay_explain(assay_arena *arena, const assay_plan *plan, assay_finding *finding,
                   bool lists_edits) {
    assay_arena *scratch = assay_arena_create(arena->context);
    side before = {scratch, finding->before, assay_friendly_names(scratch, finding->before)};
    side after = {scratch, finding->after, assay_friendly_names(scratch, finding->after)};
    const assay_difference *difference = &finding->difference;
    const assay_raw_inst *edited = NULL, *first = NULL;
    if (ids_agree(before.binary, after.binary)) {
        if (lists_edits) edited = list_edits(arena, &before, &after, finding);
        if (difference->entry && difference->kind != ASSAY_DIFFERENCE_INTERFACE) {
            assay_inputs *inputs = assay_inputs_create(scratch, 0, ASSAY_STYLE_ZERO);
            for (uint32_t i = 0; i < difference->input_count; i++) {
                const assay_input *input = &difference->inputs[i];
                assay_inputs_set(inputs, input->place, input->type, input->bits);
            }
            trace(&before, plan, difference, inputs);
            trace(&after, plan, difference, inputs);
            first = find_first_value(arena, &before, &after, &finding->first_value);
        }
    }
    if (!first)
        first = find_written_value(arena, &before, &after, difference, &finding->first_value);
    if (!finding->pass)
        finding->culprit =
            assay_culprit(arena, finding, first, ids_agree(before.binary, after.binary));
    finding->source = source_of(arena, before.binary,
                                edited  ? edited
                                : first ? first
                                        : difference->before.inst);
    assay_arena_destroy(scratch);
}
