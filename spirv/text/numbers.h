/* Numeric literals as text. Nothing here depends on the locale. */
#ifndef ASSAY_NUMBERS_H
#define ASSAY_NUMBERS_H

#include <assay/unstable/text.h>

/* From the declaration of a type. */
assay_number_format assay_number_format_of(uint32_t opcode, const uint32_t *operands,
                                           uint32_t count);
/* The value of a constant's or a case's literal. */
uint64_t assay_number_bits(const uint32_t *words, uint32_t count);
/* Whether the literal is extended to whole words as its type demands, so that text can hold it. */
bool assay_number_is_canonical(assay_number_format format, const uint32_t *words, uint32_t count);

#endif
