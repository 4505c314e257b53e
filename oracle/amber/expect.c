/* EXPECT. */
#include "script.h"

#include <inttypes.h>
#include <math.h>

static bool is_undefined(const assay_store *store, size_t offset) {
    return memchr(store->undefined + offset, 1, store->format.width / 8) != NULL;
}

static const char *scalar_text(assay_arena *arena, const assay_item_format *format, uint64_t bits) {
    uint64_t sign = 1ull << (format->width - 1);
    if (format->scalar_class == ASSAY_SCALAR_FLOAT)
        return assay_format(arena, "%.*g", format->width == 64 ? 17 : 9,
                            assay_scalar_real(format, bits));
    if (assay_scalar_real(format, bits) < 0)
        return assay_format(arena, "%" PRId64, (int64_t)((bits ^ sign) - sign));
    return assay_format(arena, "%" PRIu64, bits);
}

static bool is_within(const amber_command *command, size_t channel, double found, double expected) {
    amber_tolerance tolerance =
        command->tolerances[channel < command->tolerance_count ? channel : 0];
    double allowed = tolerance.amount * (tolerance.is_percentage ? fabs(expected) / 100 : 1);
    return fabs(found - expected) <= allowed;
}

static bool holds(const amber_command *command, size_t index, uint64_t bits) {
    const assay_item_format *format = &command->buffer->format;
    amber_value value = command->values.items[index];
    double found = assay_scalar_real(format, bits),
           expected = assay_scalar_real(format, value.bits);
    bool equal = found == expected || (isnan(found) && isnan(expected));
    bool less = found<expected, greater = found> expected;
    if (format->scalar_class != ASSAY_SCALAR_FLOAT && equal) {
        /* 64-bit integers may differ by less than a double can tell. */
        equal = bits == value.bits;
        less = bits < value.bits;
        greater = bits > value.bits;
    }
    /* Scripts give doubles to fewer digits than they have, and count on this. */
    if (format->scalar_class == ASSAY_SCALAR_FLOAT && command->comparison == AMBER_EQ &&
        !command->tolerance_count)
        equal |= isfinite(expected) && fabs(found - expected) <= 1e-8 * fabs(expected);
    switch (command->comparison) {
    case AMBER_NE: return !equal;
    case AMBER_LT: return less;
    case AMBER_LE: return less || equal;
    case AMBER_GT: return greater;
    case AMBER_GE: return greater || equal;
    default:
        return equal || (command->tolerance_count &&
                         (is_within(command, index % format->rows, found, expected) ||
                          is_within(command, index % format->rows, found, value.real)));
    }
}

static const char *check_values(assay_arena *arena, const amber_command *command, bool *undefined) {
    const assay_store *buffer = command->buffer;
    for (size_t i = 0; i < command->values.count; i++) {
        size_t offset = command->origin[0] + assay_item_offset(&buffer->format, i);
        uint64_t bits = assay_store_bits(buffer, offset);
        if (is_undefined(buffer, offset))
            *undefined = true;
        else if (!holds(command, i, bits))
            return assay_format(arena, "%s at byte %zu is %s, expected %s %s", buffer->name, offset,
                                scalar_text(arena, &buffer->format, bits),
                                assay_amber_comparisons[command->comparison],
                                scalar_text(arena, &buffer->format, command->values.items[i].bits));
    }
    return NULL;
}

/* On the scale of 0 to 255 that the script uses. */
static double channel_level(const assay_item_format *format, uint64_t bits) {
    double value = assay_scalar_real(format, bits), most = ldexp(1, (int)format->width) - 1;
    switch (format->scalar_class) {
    case ASSAY_SCALAR_UNORM: return value * 255 / most;
    case ASSAY_SCALAR_SNORM: return value * 255 / floor(most / 2);
    case ASSAY_SCALAR_FLOAT: return value * 255;
    default: return value;
    }
}

static const char *check_colour(assay_arena *arena, const amber_command *command, bool *undefined) {
    const assay_store *image = command->buffer;
    const assay_item_format *format = &image->format;
    for (size_t y = command->origin[1]; y < command->origin[1] + command->extent[1]; y++) {
        for (size_t x = command->origin[0]; x < command->origin[0] + command->extent[0]; x++) {
            size_t first = (y * image->extent[0] + x) * image->samples * format->rows;
            for (uint32_t i = 0; i < ASSAY_MIN(format->rows, command->values.count); i++) {
                size_t offset = assay_item_offset(format, first + i);
                double found = channel_level(format, assay_store_bits(image, offset));
                double expected = command->values.items[i].real;
                if (is_undefined(image, offset))
                    *undefined = true;
                else if (!(fabs(found - expected) <= 0.5) &&
                         !is_within(command, i, found, expected))
                    return assay_format(arena, "%s at %zu, %zu has %c = %g, expected %g",
                                        image->name, x, y, "RGBA"[i], found, expected);
            }
        }
    }
    return NULL;
}

static const char *check_buffers(assay_arena *arena, const amber_command *command,
                                 bool *undefined) {
    const assay_store *buffer = command->buffer;
    const assay_item_format *format = &buffer->format;
    assay_store other = *command->other;
    other.format = *format;
    double squares = 0;
    size_t count = assay_store_scalars(buffer);
    for (size_t i = 0; i < count; i++) {
        size_t offset = assay_item_offset(format, i);
        uint64_t found = assay_store_bits(buffer, offset),
                 wanted = assay_store_bits(&other, offset);
        if (is_undefined(buffer, offset) || is_undefined(&other, offset)) {
            *undefined = true;
        } else if (found != wanted && command->action == AMBER_EXPECT_SAME) {
            return assay_format(arena, "%s at byte %zu is %s, but %s has %s", buffer->name, offset,
                                scalar_text(arena, format, found), other.name,
                                scalar_text(arena, format, wanted));
        } else if (found != wanted) {
            double difference =
                assay_scalar_real(format, found) - assay_scalar_real(format, wanted);
            squares += difference * difference;
        }
    }
    double error = count ? sqrt(squares / (double)count) : 0;
    if (error <= command->tolerances[0].amount) return NULL;
    return assay_format(arena, "the root mean square error of %s against %s is %g, above %g",
                        buffer->name, other.name, error, command->tolerances[0].amount);
}

const char *assay_amber_check(assay_arena *arena, const amber_command *command, bool *undefined) {
    if (command->action == AMBER_EXPECT_VALUES) return check_values(arena, command, undefined);
    if (command->action == AMBER_EXPECT_COLOUR) return check_colour(arena, command, undefined);
    return check_buffers(arena, command, undefined);
}
