/* A module as a checked stream of instructions: the form that the IR, the interpreter and the
 * disassembler each start from. Functions here report bad input through assay_fail. */
#ifndef ASSAY_BINARY_H
#define ASSAY_BINARY_H

#include <assay/unstable/containers.h>
#include <assay/unstable/grammar.h>

enum {
    ASSAY_MAX_MODULE_BYTES = 256 << 20,
    /* The specification's universal limit. A module with more words may have as many ids. */
    ASSAY_MAX_ID = 0x3FFFFF
};

typedef struct assay_raw_inst {
    uint32_t offset; /* of its first word */
    assay_id type, id;
    uint16_t opcode;
    uint16_t count; /* of operand words, which follow the result type and the result */
} assay_raw_inst;

typedef struct assay_binary {
    const uint32_t *words;   /* in the host's byte order, header included */
    const assay_kind *kinds; /* of each operand word, by its offset */
    uint32_t word_count;
    uint32_t version, generator, bound;
    uint32_t id_limit; /* above every id that appears: size tables by this, not by `bound` */
    const assay_raw_inst *insts;
    uint32_t inst_count;
    const uint32_t *def_index; /* by id: 1 + the index of its first definition, or 0 */
    /* Only where the module was assembled from text; else NULL. */
    const uint32_t *lines;       /* by instruction index */
    const char *const *id_names; /* by id, below `id_limit`, without the %; some may be NULL */
    bool version_is_assumed;     /* neither the text nor the options gave one */
    /* Only from assay_binary_read_any: why a module that is newer than the grammar could not be
     * decoded. It then has its words and header, and no instructions. */
    const char *undecoded;
} assay_binary;

bool assay_has_magic(const void *bytes, size_t size);

/* Copies bytes of either order and any alignment, and checks them against the grammar. */
assay_binary *assay_binary_read(assay_arena *arena, const void *bytes, size_t size);
/* assay_binary_read and assay_binary_check_ids; but a module that cannot be decoded, shows no
 * damage, and declares a capability or extension that the grammar lacks comes back `undecoded`. */
assay_binary *assay_binary_read_any(assay_arena *arena, const void *bytes, size_t size);
/* Checks that each id that appears is defined, once. The IR and the interpreter require it. */
void assay_binary_check_ids(assay_arena *arena, const assay_binary *binary);

static inline uint32_t assay_raw_first_operand(const assay_raw_inst *inst) {
    return inst->offset + 1 + (inst->type != ASSAY_NO_ID) + (inst->id != ASSAY_NO_ID);
}
static inline const uint32_t *assay_raw_operands(const assay_binary *binary,
                                                 const assay_raw_inst *inst) {
    return binary->words + assay_raw_first_operand(inst);
}
static inline const assay_kind *assay_raw_kinds(const assay_binary *binary,
                                                const assay_raw_inst *inst) {
    return binary->kinds + assay_raw_first_operand(inst);
}
static inline const assay_raw_inst *assay_raw_def(const assay_binary *binary, assay_id id) {
    uint32_t index = id < binary->id_limit ? binary->def_index[id] : 0;
    return index ? &binary->insts[index - 1] : NULL;
}

/* The ASSAY_KIND_Set... of an OpExtInstImport's id, or ASSAY_KIND_SetUnknown. */
assay_kind assay_raw_set(const assay_binary *binary, assay_id import);
/* "line 12" for text, else "word 57". */
const char *assay_raw_place(assay_arena *arena, const assay_binary *binary,
                            const assay_raw_inst *inst);
/* "%name" for text, else "%7". */
const char *assay_raw_id_text(assay_arena *arena, const assay_binary *binary, assay_id id);

/* Literal strings. `words` must hold the terminating NUL, as those that the reader accepted do. */
uint32_t assay_string_words(const uint32_t *words);
char *assay_string_decode(assay_arena *arena, const uint32_t *words);
void assay_string_encode(assay_arena *arena, assay_words *out, const char *text, size_t length);

#endif
