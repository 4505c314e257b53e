/* The SPIR-V grammar, as constant tables. A kind is a sort of operand (ASSAY_KIND_IdRef,
 * ASSAY_KIND_Decoration), the opcodes (ASSAY_KIND_Op) or an extended set (ASSAY_KIND_SetGlsl).
 * An entry is one enumerant, mask bit or instruction of a kind. */
#ifndef ASSAY_GRAMMAR_H
#define ASSAY_GRAMMAR_H

#include <assay/unstable/spirv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t assay_id;
typedef uint8_t assay_kind;

enum {
    ASSAY_NO_ID = 0,
    ASSAY_MAGIC = 0x07230203,
    ASSAY_HEADER_WORDS = 5,
    ASSAY_NOT_IN_CORE = 255,
    /* Extended sets that the grammar lacks. Their operands are taken to be ids. */
    ASSAY_KIND_SetOtherNonSemantic = 253,
    ASSAY_KIND_SetUnknown = 254,
    ASSAY_KIND_NONE = 255
};
/* An operation is an opcode, or ASSAY_GLSL plus the number of a GLSL.std.450 instruction. */
enum { ASSAY_GLSL = 0x8000 };
enum { ASSAY_ONE, ASSAY_OPTIONAL, ASSAY_MANY };
enum {
    ASSAY_CATEGORY_ID,
    ASSAY_CATEGORY_LITERAL,
    ASSAY_CATEGORY_ENUM,
    ASSAY_CATEGORY_MASK,
    ASSAY_CATEGORY_INSTRUCTIONS
};

typedef struct assay_operand_spec {
    assay_kind kind;
    uint8_t quantifier;
} assay_operand_spec;

typedef struct assay_entry {
    uint32_t number, name;
    uint16_t first_operand, first_requirement;
    uint8_t operand_count; /* leaves out the result type and the result */
    uint8_t capability_count, extension_count;
    uint8_t minor_version; /* the first that has it, or ASSAY_NOT_IN_CORE */
    uint8_t opcode_class;
    bool has_type, has_result;
    bool only_ids; /* exactly operand_count plain ids */
} assay_entry;

typedef struct assay_entry_name {
    uint32_t name, entry;
} assay_entry_name;

typedef struct assay_kind_info {
    uint32_t name;
    uint16_t first_entry, entry_count; /* ascending by number */
    uint16_t first_name, name_count;   /* ascending by name, aliases included */
    uint8_t category;
    bool takes_operands;
} assay_kind_info;

extern const assay_kind_info assay_grammar_kinds[];
extern const assay_entry assay_grammar_entries[];
extern const assay_entry_name assay_grammar_names[];
extern const assay_operand_spec assay_grammar_operands[];
extern const uint32_t assay_grammar_requirements[];
extern const uint32_t assay_grammar_imports[];
extern const uint16_t assay_grammar_opcodes[];
extern const char assay_grammar_strings[];

static inline bool assay_kind_is_id(assay_kind kind) {
    return kind <= ASSAY_KIND_IdMemorySemantics;
}
static inline const char *assay_kind_name(assay_kind kind) {
    return assay_grammar_strings + assay_grammar_kinds[kind].name;
}

/* The three lookups return NULL for what the grammar lacks. */
static inline const assay_entry *assay_opcode_entry(uint32_t opcode) {
    uint32_t index = opcode < ASSAY_OPCODE_LIMIT ? assay_grammar_opcodes[opcode] : 0;
    return index ? &assay_grammar_entries[index - 1] : NULL;
}
const assay_entry *assay_entry_by_number(assay_kind kind, uint32_t number);
const assay_entry *assay_entry_by_name(assay_kind kind, const char *name, size_t length);

static inline const char *assay_entry_text(const assay_entry *entry) {
    return assay_grammar_strings + entry->name;
}
/* The entry's name, or "unknown". */
const char *assay_name_of(assay_kind kind, uint32_t number);
static inline const char *assay_opcode_name(uint32_t opcode) {
    return assay_name_of(ASSAY_KIND_Op, opcode);
}
static inline unsigned assay_opcode_class(uint32_t opcode) {
    const assay_entry *entry = assay_opcode_entry(opcode);
    return entry ? entry->opcode_class : ASSAY_CLASS_OTHER;
}

/* Any one of these enables the entry. For a capability, they are those that it implies. */
static inline uint32_t assay_entry_capability(const assay_entry *entry, unsigned i) {
    return assay_grammar_requirements[entry->first_requirement + i];
}
static inline const char *assay_entry_extension(const assay_entry *entry, unsigned i) {
    unsigned first = entry->first_requirement + entry->capability_count;
    return assay_grammar_strings + assay_grammar_requirements[first + i];
}

/* The ASSAY_KIND_Set... that an OpExtInstImport of this name brings. */
assay_kind assay_set_of_import(const char *name);
bool assay_set_is_non_semantic(assay_kind set);
bool assay_opcode_is_terminator(uint32_t opcode);
static inline bool assay_opcode_is_extended(uint32_t opcode) {
    return opcode == SpvOpExtInst || opcode == SpvOpExtInstWithForwardRefsKHR;
}

/* The operands that an instruction still expects, which depends on the values seen so far. */
typedef struct assay_pattern {
    assay_operand_spec stack[120];
    unsigned depth;
    assay_kind set; /* for an extended instruction, the caller sets it before the number */
} assay_pattern;

void assay_pattern_start(assay_pattern *pattern, const assay_entry *instruction);
/* The kind of the next operand, never a pair, or ASSAY_KIND_NONE if no more may follow. */
assay_kind assay_pattern_next(assay_pattern *pattern);
/* Tells the value of a one-word operand. False if what follows it cannot be known. */
bool assay_pattern_take(assay_pattern *pattern, assay_kind kind, uint32_t word);
/* The kind of the first operand still required, or ASSAY_KIND_NONE. */
assay_kind assay_pattern_missing(const assay_pattern *pattern);

/* What the operands' kinds depend on outside the instruction. */
typedef struct assay_operand_hints {
    assay_kind set;       /* of an extended instruction */
    uint8_t number_words; /* of OpSwitch's selector, or of a constant's type; 0 takes the rest */
} assay_operand_hints;

typedef struct assay_operand_error {
    char cause[120];
    bool may_be_newer; /* a later grammar could explain it */
} assay_operand_error;

/* Gives each operand word its kind; later words of a string or number are ASSAY_KIND_Continued.
 * `operands` start after the result type and the result. */
bool assay_classify_operands(const assay_entry *instruction, const uint32_t *operands,
                             uint32_t count, assay_operand_hints hints, assay_kind *kinds,
                             assay_operand_error *error);

#endif
