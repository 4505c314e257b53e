/* Guesses from outside which operation another optimizer rewrote wrongly. The name should be the
 * same wherever one fault shows, however its wrong value then travels. */
#include "findings.h"
#include <assay/internal/opcodes.h>

/* A module with no more in its functions is taken as reduced: all that is in it matters. */
enum { MOST_IF_REDUCED = 48 };

typedef struct body {
    const assay_binary *binary;
    const assay_raw_inst *first, *end;
} body;

static body body_of(const assay_binary *binary) {
    body b = {binary, binary->insts, binary->insts + binary->inst_count};
    while (b.first < b.end && b.first->opcode != SpvOpFunction) b.first++;
    return b;
}

static uint32_t operation_of(const assay_binary *binary, const assay_raw_inst *inst) {
    const uint32_t *operands = assay_raw_operands(binary, inst);
    bool is_glsl =
        inst->opcode == SpvOpExtInst && assay_raw_set(binary, operands[0]) == ASSAY_KIND_SetGlsl;
    return is_glsl ? ASSAY_GLSL + operands[1] : inst->opcode;
}

static const char *name_of(uint32_t operation) {
    if (!assay_op_is(operation, ASSAY_OP_COMPUTES)) return NULL;
    if (operation < ASSAY_GLSL) return assay_opcode_name(operation);
    const char *name = assay_name_of(ASSAY_KIND_SetGlsl, operation - ASSAY_GLSL);
    /* Each of these is made of the others. */
    if (!strstr(name, "Min") && !strstr(name, "Max") && !strstr(name, "Clamp")) return name;
    return assay_op(operation)->result_class == ASSAY_SCALAR_INT ? "MinMax" : "FMinMax";
}

/* ---- In any module: by the first value that differs ---- */

static bool is_same_instruction(const assay_binary *before, const assay_binary *after,
                                assay_id id) {
    const assay_raw_inst *early = assay_raw_def(before, id), *late = assay_raw_def(after, id);
    return early && late && before->words[early->offset] == after->words[late->offset] &&
           !memcmp(before->words + early->offset, after->words + late->offset,
                   (before->words[early->offset] >> 16) * sizeof(uint32_t));
}

/* If all that happened to it is that an operand was replaced, the fault is with what that was. */
static const assay_raw_inst *replaced_operand(const assay_binary *before, const assay_binary *after,
                                              const assay_raw_inst *first) {
    const assay_raw_inst *late = assay_raw_def(after, first->id);
    if (!late || late->opcode != first->opcode || late->count != first->count) return first;
    const uint32_t *old = assay_raw_operands(before, first), *new = assay_raw_operands(after, late);
    const assay_kind *kinds = assay_raw_kinds(before, first);
    for (uint32_t i = 0; i < first->count; i++) {
        const assay_raw_inst *def =
            assay_kind_is_id(kinds[i]) ? assay_raw_def(before, old[i]) : NULL;
        if (def && def->type && (old[i] != new[i] || !is_same_instruction(before, after, old[i])))
            return def;
    }
    return first;
}

static const char *by_first_value(const assay_binary *before, const assay_binary *after,
                                  const assay_raw_inst *first) {
    if (!first) return NULL;
    const assay_raw_inst *inst = replaced_operand(before, after, first);
    return is_same_instruction(before, after, inst->id) ? NULL
                                                        : name_of(operation_of(before, inst));
}

/* ---- In a reduced one: by the first computation that is no longer made ---- */

static const assay_raw_inst *first_user(body b, assay_id id) {
    for (const assay_raw_inst *inst = b.first; inst < b.end; inst++)
        for (uint32_t i = 0; i < inst->count; i++)
            if (assay_kind_is_id(assay_raw_kinds(b.binary, inst)[i]) &&
                assay_raw_operands(b.binary, inst)[i] == id)
                return inst;
    return NULL;
}

static uint32_t count_of(const assay_binary *binary, uint32_t opcode) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < binary->inst_count; i++) count += binary->insts[i].opcode == opcode;
    return count;
}

static bool has_null_number(const assay_binary *binary) {
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        if (binary->insts[i].opcode != SpvOpConstantNull) continue;
        uint32_t type = assay_raw_def(binary, binary->insts[i].type)->opcode;
        if (type == SpvOpTypeBool || type == SpvOpTypeInt || type == SpvOpTypeFloat ||
            type == SpvOpTypeVector)
            return true;
    }
    return false;
}

/* Not what only moves bits about. */
static bool is_arithmetic(uint32_t operation) {
    return assay_op_is(operation, ASSAY_OP_COMPUTES) && assay_op(operation)->cost;
}

static bool has_constant_operands(body b, const assay_raw_inst *inst) {
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_kind_is_id(assay_raw_kinds(b.binary, inst)[i]) &&
            assay_raw_def(b.binary, assay_raw_operands(b.binary, inst)[i]) >= b.first)
            return false;
    return true;
}

static const assay_raw_inst *first_dropped(body before, body after) {
    for (const assay_raw_inst *inst = before.first; inst < before.end; inst++) {
        uint32_t operation = operation_of(before.binary, inst);
        if (!is_arithmetic(operation)) continue;
        const assay_raw_inst *late = assay_raw_def(after.binary, inst->id);
        if (!late || operation_of(after.binary, late) != operation ||
            (first_user(before, inst->id) && !first_user(after, inst->id)))
            return inst;
    }
    return NULL;
}

static const char *by_what_is_dropped(assay_arena *arena, body before, body after,
                                      const assay_raw_inst *first) {
    if (count_of(before.binary, SpvOpLoopMerge)) return NULL;
    if (count_of(after.binary, SpvOpUndef) > count_of(before.binary, SpvOpUndef)) return "OpUndef";
    const assay_raw_inst *dropped = first_dropped(before, after);
    if (!dropped) return by_first_value(before.binary, after.binary, first);
    uint32_t operation = operation_of(before.binary, dropped);
    /* The reducer writes zero for any null that is not needed. */
    if (has_null_number(before.binary))
        return operation == SpvOpSelect ? "OpSelect_on_null" : "OpConstantNull";
    const assay_raw_inst *user = first_user(before, dropped->id);
    uint32_t next = user ? operation_of(before.binary, user) : SpvOpNop;
    bool only_shows_it = next == SpvOpSelect || assay_op_is(next, ASSAY_OP_CONVERTS);
    if (!is_arithmetic(next) || only_shows_it || has_constant_operands(before, dropped))
        return name_of(operation);
    return assay_format(arena, "%s_into_%s", name_of(operation), name_of(next));
}

const char *assay_culprit(assay_arena *arena, const assay_finding *finding,
                          const assay_raw_inst *first, bool has_same_ids) {
    if (!has_same_ids) return first ? name_of(operation_of(finding->before, first)) : NULL;
    body before = body_of(finding->before);
    return before.end - before.first <= MOST_IF_REDUCED
               ? by_what_is_dropped(arena, before, body_of(finding->after), first)
               : by_first_value(finding->before, finding->after, first);
}
