/* bfloat16 and the 8-bit floats E4M3 and E5M2, each named by the type of a word that holds such. */
#ifndef ASSAY_SMALL_FORMATS_H
#define ASSAY_SMALL_FORMATS_H

#include <assay/unstable/inputs.h>

static inline bool interp_is_small_float(unsigned type) {
    return type == ASSAY_WORD_BFLOATS || type == ASSAY_WORD_E4M3S || type == ASSAY_WORD_E5M2S;
}
static inline unsigned assay_small_float_width(assay_word_type type) {
    return type == ASSAY_WORD_BFLOATS ? 16 : 8;
}

/* Ignores the bits above the format's. */
double assay_small_float_from_bits(uint32_t bits, assay_word_type type);
/* `mode` is an SpvFPRoundingMode. What saturates becomes the largest finite number in place of
 * overflowing. */
uint32_t assay_small_float_to_bits(double value, assay_word_type type, unsigned mode,
                                   bool saturates);
/* The distance between numbers of the format around a finite value. */
double assay_small_float_ulp(double value, assay_word_type type);

#endif
