#include "numbers.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ENCODING_BFLOAT16 = 0, ENCODING_E4M3 = 4214, ENCODING_E5M2 = 4215, HUGE_EXPONENT = 1000000 };

static uint8_t exponent_bits_of(uint32_t width, const uint32_t *encoding) {
    if (!encoding) return width == 16 ? 5 : width == 32 ? 8 : width == 64 ? 11 : 0;
    if (width == 16) return *encoding == ENCODING_BFLOAT16 ? 8 : 0;
    return width != 8 ? 0 : *encoding == ENCODING_E4M3 ? 4 : *encoding == ENCODING_E5M2 ? 5 : 0;
}

assay_number_format assay_number_format_of(uint32_t opcode, const uint32_t *operands,
                                           uint32_t count) {
    assay_number_format none = {0};
    if (count == 0 || operands[0] > 64) return none;
    uint8_t width = (uint8_t)operands[0];
    if (opcode == SpvOpTypeInt && count == 2) return (assay_number_format){width, 0, operands[1]};
    if (opcode != SpvOpTypeFloat) return none;
    uint8_t exponent_bits = exponent_bits_of(width, count > 1 ? operands + 1 : NULL);
    return exponent_bits ? (assay_number_format){width, exponent_bits, false} : none;
}

assay_number_format assay_raw_number_format(const assay_binary *binary, assay_id type) {
    const assay_raw_inst *def = assay_raw_def(binary, type);
    return def ? assay_number_format_of(def->opcode, assay_raw_operands(binary, def), def->count)
               : (assay_number_format){0};
}

static uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (1ull << count) - 1; }

static uint64_t extend(assay_number_format format, uint64_t bits) {
    bits &= low_bits(format.width);
    return format.is_signed && bits > low_bits(format.width) / 2 ? bits | ~low_bits(format.width)
                                                                 : bits;
}

uint64_t assay_number_bits(const uint32_t *words, uint32_t count) {
    return count > 1 ? assay_pair(words[1], words[0]) : words[0];
}

bool assay_number_is_canonical(assay_number_format format, const uint32_t *words, uint32_t count) {
    if (!format.width || count != (format.width + 31u) / 32) return false;
    uint64_t bits = assay_number_bits(words, count);
    return (extend(format, bits) & low_bits(32 * count)) == bits;
}

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool take(cursor *c, const char *any_of) {
    bool found = c->at < c->end && *c->at && strchr(any_of, *c->at);
    c->at += found;
    return found;
}

static bool take_negative(cursor *c) { return !take(c, "+") && take(c, "-"); }

static bool take_hex_prefix(cursor *c) {
    bool found = c->end - c->at > 2 && c->at[0] == '0' && (c->at[1] | 32) == 'x';
    c->at += found ? 2 : 0;
    return found;
}

static int take_digit(cursor *c, int base) {
    if (c->at == c->end) return -1;
    int letter = (*c->at | 32) - 'a';
    int digit = *c->at >= '0' && *c->at <= '9' ? *c->at - '0' : letter >= 0 ? 10 + letter : base;
    if (digit >= base) return -1;
    c->at++;
    return digit;
}

static bool parse_integer(assay_number_format format, cursor c, uint64_t *bits) {
    bool negative = take_negative(&c);
    int base = take_hex_prefix(&c) ? 16 : c.end - c.at > 1 && *c.at == '0' ? 8 : 10;
    uint64_t magnitude = 0;
    do {
        int digit = take_digit(&c, base);
        if (digit < 0 || magnitude > (UINT64_MAX - digit) / base) return false;
        magnitude = magnitude * base + digit;
    } while (c.at < c.end);
    /* Hexadecimal may spell the bits of a negative number. */
    uint64_t most = low_bits(format.width - (format.is_signed && base != 16));
    if (negative) most = format.is_signed ? 1ull << (format.width - 1) : 0;
    *bits = extend(format, negative ? -magnitude : magnitude);
    return magnitude <= most;
}

static bool take_exponent(cursor *c, long *exponent) {
    bool negative = take_negative(c);
    const char *start = c->at;
    long value = 0;
    for (int digit; (digit = take_digit(c, 10)) >= 0;)
        value = ASSAY_MIN(value * 10 + digit, HUGE_EXPONENT);
    *exponent += negative ? -value : value;
    return c->at > start;
}

static int fraction_bits(assay_number_format format) {
    return format.width - 1 - format.exponent_bits;
}
static int bias(assay_number_format format) { return (1 << (format.exponent_bits - 1)) - 1; }

/* Encodes significand * 2^exponent, rounding toward zero. The exponent just past the finite range
 * spells infinities and NaNs. */
static bool encode_float(assay_number_format format, uint64_t significand, long exponent,
                         uint64_t *bits) {
    *bits = 0;
    if (!significand) return true;
    for (; !(significand >> 63); exponent--) significand <<= 1;
    long field = exponent + 63 + bias(format);
    if (field > (long)low_bits(format.exponent_bits)) return false;
    long dropped = 63 - fraction_bits(format) + (field < 1 ? 1 - field : 0);
    if (dropped < 64) *bits = significand >> dropped & low_bits(fraction_bits(format));
    if (field > 0) *bits |= (uint64_t)field << fraction_bits(format);
    return true;
}

static bool parse_hex_float(assay_number_format format, cursor c, uint64_t *bits) {
    uint64_t significand = 0;
    long exponent = 0;
    bool any = false;
    for (int after_point = 0; after_point == 0 || (after_point == 1 && take(&c, "."));
         after_point++)
        for (int digit; (digit = take_digit(&c, 16)) >= 0; any = true) {
            bool fits = !(significand >> 60);
            if (fits) significand = significand << 4 | (unsigned)digit;
            exponent += 4 * (!fits - after_point);
        }
    return any && take(&c, "pP") && take_exponent(&c, &exponent) && c.at == c.end &&
           encode_float(format, significand, exponent, bits);
}

static bool parse_decimal_float(assay_number_format format, cursor c, uint64_t *bits) {
    /* Respelled without the point, the one character that strtod takes from the locale. */
    char digits[1200];
    size_t count = 0;
    long exponent = 0;
    for (int after_point = 0; after_point == 0 || (after_point == 1 && take(&c, "."));
         after_point++)
        for (int digit; (digit = take_digit(&c, 10)) >= 0; exponent -= after_point) {
            if (count == sizeof digits - 32) return false;
            digits[count++] = (char)('0' + digit);
        }
    if (!count || (take(&c, "eE") && !take_exponent(&c, &exponent)) || c.at != c.end) return false;
    snprintf(digits + count, 32, "e%ld", exponent);

    /* Narrower types go through float and then toward zero, as in spirv-as. */
    double value = format.width == 64 ? strtod(digits, NULL) : strtof(digits, NULL);
    bool top_exponent_is_finite = format.exponent_bits == 4;
    if (isinf(value) || value / 2 >= ldexp(1, bias(format) + top_exponent_is_finite)) return false;
    int power;
    uint64_t significand = (uint64_t)ldexp(frexp(value, &power), 53);
    return encode_float(format, significand, power - 53, bits);
}

bool assay_number_parse(assay_number_format format, const char *text, size_t length,
                        uint64_t *bits) {
    cursor c = {text, text + length};
    if (!format.width) return false;
    if (!format.exponent_bits) return parse_integer(format, c, bits);
    bool negative = take_negative(&c);
    if (!(take_hex_prefix(&c) ? parse_hex_float : parse_decimal_float)(format, c, bits))
        return false;
    *bits |= (uint64_t)negative << (format.width - 1);
    return true;
}

static assay_number_text print_decimal(double value, int digits) {
    char local[64];
    snprintf(local, sizeof local, "%.*g", digits, value);
    assay_number_text out = {""};
    char *to = out.text;
    for (const char *from = local; *from; from++) {
        if (strchr("0123456789e+-", *from))
            *to++ = *from;
        else if (to > out.text && to[-1] != '.')
            *to++ = '.';
    }
    return out;
}

static assay_number_text print_float(assay_number_format format, uint64_t bits) {
    int width = fraction_bits(format);
    bool negative = bits >> (format.width - 1) & 1;
    uint64_t fraction = bits & low_bits(width);
    int field = (int)(bits >> width & low_bits(format.exponent_bits));
    int exponent = field - bias(format);
    bool is_zero = !field && !fraction;
    if (format.width >= 32 && (is_zero || (field && exponent <= bias(format)))) {
        double value = is_zero ? 0 : ldexp((double)(fraction | 1ull << width), exponent - width);
        return print_decimal(negative ? -value : value, format.width == 32 ? 9 : 17);
    }
    if (!field && fraction) {
        for (exponent++; !(fraction >> width); exponent--) fraction <<= 1;
        fraction &= low_bits(width);
    }
    int digits = ASSAY_MIN((width + 3) / 4, 13);
    for (fraction <<= digits * 4 - width; digits && !(fraction & 15); digits--) fraction >>= 4;
    assay_number_text out;
    snprintf(out.text, sizeof out.text, "%s0x%c%s%.*" PRIx64 "p%+d", negative ? "-" : "",
             is_zero ? '0' : '1', digits ? "." : "", digits, fraction, is_zero ? 0 : exponent);
    return out;
}

assay_number_text assay_number_print(assay_number_format format, uint64_t bits) {
    if (format.exponent_bits) return print_float(format, bits);
    bits = extend(format, bits);
    bool negative = format.is_signed && bits >> 63;
    assay_number_text out;
    snprintf(out.text, sizeof out.text, "%s%" PRIu64, negative ? "-" : "", negative ? -bits : bits);
    return out;
}
