/* Assembly text, as spirv-as reads it and spirv-dis writes it. Bad input goes to assay_fail. */
#ifndef ASSAY_TEXT_H
#define ASSAY_TEXT_H

#include <assay/unstable/binary.h>

typedef struct assay_assemble_options {
    uint32_t version;          /* where the text has no "; Version:" comment; 0 means 1.6 */
    bool preserve_numeric_ids; /* %7 gets id 7 */
} assay_assemble_options;

/* NULL options are the defaults. The result has its `lines` and `id_names`. */
assay_binary *assay_assemble(assay_arena *arena, const char *text, size_t size,
                             const assay_assemble_options *options);

/* Reads a binary or text, told apart by the magic number, and checks its ids. */
assay_binary *assay_binary_load(assay_arena *arena, const void *bytes, size_t size,
                                const assay_assemble_options *options);

enum { ASSAY_DIS_RAW_IDS = 1, ASSAY_DIS_NO_HEADER = 2, ASSAY_DIS_NO_INDENT = 4 };

assay_text assay_disassemble(assay_arena *arena, const assay_binary *binary, unsigned flags);

/* By id, without the %: the text's own names, else distinct ones made from OpName and types. */
const char *const *assay_friendly_names(assay_arena *arena, const assay_binary *binary);
/* One instruction, without indent or newline. NULL names give numbers. */
const char *assay_raw_text(assay_arena *arena, const assay_binary *binary,
                           const assay_raw_inst *inst, const char *const *names);

typedef struct assay_number_format {
    uint8_t width;
    uint8_t exponent_bits; /* 0 for an integer */
    bool is_signed;
} assay_number_format;

typedef struct assay_number_text {
    char text[40];
} assay_number_text;

/* A width of 0 if the id is no integer or float type of up to 64 bits. */
assay_number_format assay_raw_number_format(const assay_binary *binary, assay_id type);
/* Reads a literal; a signed integer is extended to 64 bits. False if malformed or out of range. */
bool assay_number_parse(assay_number_format format, const char *text, size_t length,
                        uint64_t *bits);
assay_number_text assay_number_print(assay_number_format format, uint64_t bits);

/* The SPIR-V version of "vulkan1.2", "spv1.3" and the like, or 0. */
uint32_t assay_version_of_environment(const char *name);

#endif
