/* Works out from the grammar which kind each operand of an instruction has. */
#include <assay/unstable/arena.h>
#include <assay/unstable/grammar.h>
#include <stdio.h>

static void push(assay_pattern *pattern, assay_kind kind, uint8_t quantifier) {
    pattern->stack[pattern->depth++] = (assay_operand_spec){kind, quantifier};
}

static bool push_operands(assay_pattern *pattern, const assay_entry *entry) {
    /* Leave room for the second half of a pair. */
    if (pattern->depth + entry->operand_count >= ASSAY_COUNT(pattern->stack)) return false;
    for (unsigned i = entry->operand_count; i-- > 0;)
        pattern->stack[pattern->depth++] = assay_grammar_operands[entry->first_operand + i];
    return true;
}

void assay_pattern_start(assay_pattern *pattern, const assay_entry *instruction) {
    pattern->depth = 0;
    pattern->set = ASSAY_KIND_SetUnknown;
    push_operands(pattern, instruction);
}

assay_kind assay_pattern_next(assay_pattern *pattern) {
    if (!pattern->depth) return ASSAY_KIND_NONE;
    assay_operand_spec spec = pattern->stack[pattern->depth - 1];
    pattern->depth -= spec.quantifier != ASSAY_MANY;
    switch (spec.kind) {
    case ASSAY_KIND_PairLiteralIntegerIdRef:
        /* Only OpSwitch has this pair, and its literal is as wide as the selector. */
        push(pattern, ASSAY_KIND_IdRef, ASSAY_ONE);
        return ASSAY_KIND_LiteralContextDependentNumber;
    case ASSAY_KIND_PairIdRefLiteralInteger:
        push(pattern, ASSAY_KIND_LiteralInteger, ASSAY_ONE);
        return ASSAY_KIND_IdRef;
    case ASSAY_KIND_PairIdRefIdRef:
        push(pattern, ASSAY_KIND_IdRef, ASSAY_ONE);
        return ASSAY_KIND_IdRef;
    default: return spec.kind;
    }
}

static bool take_extended_number(assay_pattern *pattern, uint32_t number) {
    pattern->depth = 0;
    /* Every operand of a non-semantic instruction is an id, in later revisions of its set too. */
    if (assay_set_is_non_semantic(pattern->set) || pattern->set == ASSAY_KIND_SetUnknown) {
        push(pattern, ASSAY_KIND_IdRef, ASSAY_MANY);
        return true;
    }
    const assay_entry *entry = assay_entry_by_number(pattern->set, number);
    return entry && push_operands(pattern, entry);
}

static bool take_mask(assay_pattern *pattern, assay_kind kind, uint32_t mask) {
    /* The lowest bit's operands come first, so they go on the stack last. */
    for (uint32_t bit = 1u << 31; mask; bit >>= 1) {
        if (!(mask & bit)) continue;
        mask ^= bit;
        const assay_entry *entry = assay_entry_by_number(kind, bit);
        if (!entry || !push_operands(pattern, entry)) return false;
    }
    return true;
}

bool assay_pattern_take(assay_pattern *pattern, assay_kind kind, uint32_t word) {
    if (kind == ASSAY_KIND_LiteralExtInstInteger) return take_extended_number(pattern, word);
    if (kind == ASSAY_KIND_LiteralSpecConstantOpInteger) {
        const assay_entry *entry = assay_opcode_entry(word);
        pattern->depth = 0;
        return entry && entry->has_type && entry->opcode_class != ASSAY_CLASS_CONSTANT_CREATION &&
               push_operands(pattern, entry);
    }
    const assay_kind_info *info = &assay_grammar_kinds[kind];
    if (!info->takes_operands) return true;
    if (info->category == ASSAY_CATEGORY_MASK) return take_mask(pattern, kind, word);
    const assay_entry *entry = assay_entry_by_number(kind, word);
    return entry && push_operands(pattern, entry);
}

assay_kind assay_pattern_missing(const assay_pattern *pattern) {
    for (unsigned i = pattern->depth; i-- > 0;)
        if (pattern->stack[i].quantifier == ASSAY_ONE) return pattern->stack[i].kind;
    return ASSAY_KIND_NONE;
}

static bool has_nul(uint32_t word) { return (word - 0x01010101u) & ~word & 0x80808080u; }

static uint32_t literal_length(assay_kind kind, const uint32_t *words, uint32_t available,
                               assay_operand_hints hints) {
    if (kind == ASSAY_KIND_LiteralContextDependentNumber)
        return hints.number_words ? hints.number_words : available;
    uint32_t length = 0;
    while (length < available && !has_nul(words[length])) length++;
    return length + 1;
}

static const char *what_is_unknown(assay_kind kind) {
    if (kind == ASSAY_KIND_LiteralExtInstInteger) return "extended instruction";
    return kind == ASSAY_KIND_LiteralSpecConstantOpInteger ? "operation" : assay_kind_name(kind);
}

/* The usual case, of ids and plain numbers alone, which needs no pattern. */
static bool classify_plain(const assay_entry *instruction, uint32_t count, assay_kind *kinds) {
    const assay_operand_spec *spec = &assay_grammar_operands[instruction->first_operand],
                             *end = spec + instruction->operand_count;
    for (uint32_t i = 0; i < count; i++) {
        if (spec == end ||
            !(assay_kind_is_id(spec->kind) || spec->kind == ASSAY_KIND_LiteralInteger))
            return false;
        kinds[i] = spec->kind;
        spec += spec->quantifier != ASSAY_MANY;
    }
    return spec == end || (spec + 1 == end && spec->quantifier != ASSAY_ONE);
}

bool assay_classify_operands(const assay_entry *instruction, const uint32_t *operands,
                             uint32_t count, assay_operand_hints hints, assay_kind *kinds,
                             assay_operand_error *error) {
    if (classify_plain(instruction, count, kinds)) return true;
    error->may_be_newer = false;
    assay_pattern pattern;
    assay_pattern_start(&pattern, instruction);
    pattern.set = hints.set;
    for (uint32_t i = 0; i < count; i++) {
        assay_kind kind = kinds[i] = assay_pattern_next(&pattern);
        if (assay_kind_is_id(kind) || kind == ASSAY_KIND_LiteralInteger) continue;
        if (kind == ASSAY_KIND_NONE) {
            snprintf(error->cause, sizeof error->cause, "has %u more operand words than it takes",
                     count - i);
            error->may_be_newer = true;
            return false;
        }
        if (kind == ASSAY_KIND_LiteralString || kind == ASSAY_KIND_LiteralContextDependentNumber) {
            uint32_t length = literal_length(kind, operands + i, count - i, hints);
            if (length > count - i) {
                snprintf(error->cause, sizeof error->cause, "ends in the middle of a %s",
                         kind == ASSAY_KIND_LiteralString ? "string" : "number");
                return false;
            }
            while (--length) kinds[++i] = ASSAY_KIND_Continued;
        } else if (!assay_pattern_take(&pattern, kind, operands[i])) {
            snprintf(error->cause, sizeof error->cause, "has unknown %s %u (grammar: SPIR-V %s)",
                     what_is_unknown(kind), operands[i], ASSAY_GRAMMAR_VERSION);
            error->may_be_newer = true;
            return false;
        }
    }
    assay_kind missing = assay_pattern_missing(&pattern);
    if (missing == ASSAY_KIND_NONE) return true;
    snprintf(error->cause, sizeof error->cause, "lacks its %s operand", assay_kind_name(missing));
    return false;
}
