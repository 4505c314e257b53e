/* BUFFER and IMAGE: their types, layouts and first contents. */
#include "floats/float_math.h"
#include "script.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

size_t assay_item_offset(const assay_item_format *format, size_t index) {
    return index / format->rows * format->column_stride + index % format->rows * format->width / 8;
}

size_t assay_store_scalars(const assay_store *store) {
    return store->size / store->format.column_stride * store->format.rows;
}

uint64_t assay_store_bits(const assay_store *store, size_t offset) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < store->format.width / 8; i++)
        bits |= (uint64_t)store->bytes[offset + i] << 8 * i;
    return bits;
}

void assay_store_put(assay_store *store, size_t index, uint64_t bits) {
    uint8_t *bytes = store->bytes + assay_item_offset(&store->format, index);
    for (unsigned i = 0; i < store->format.width / 8; i++) bytes[i] = (uint8_t)(bits >> 8 * i);
}

double assay_scalar_real(const assay_item_format *format, uint64_t bits) {
    uint64_t sign = 1ull << (format->width - 1);
    switch (format->scalar_class) {
    case ASSAY_SCALAR_FLOAT: return assay_real_from_bits(bits, format->width);
    case ASSAY_SCALAR_SINT:
    case ASSAY_SCALAR_SNORM: return (double)(int64_t)((bits ^ sign) - sign);
    default: return (double)bits;
    }
}

static bool skip(const char **text, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0) return false;
    *text += length;
    return true;
}

static bool skip_dimension(const char **text, uint32_t *dimension) {
    if (**text < '2' || **text > '4') return false;
    *dimension = (uint32_t)(*(*text)++ - '0');
    return true;
}

static bool skip_scalar(const char **text, assay_item_format *format) {
    static const struct {
        const char *name;
        assay_scalar_class scalar_class;
        uint32_t width;
    } scalars[] = {{"int8", ASSAY_SCALAR_SINT, 8},      {"int16", ASSAY_SCALAR_SINT, 16},
                   {"int32", ASSAY_SCALAR_SINT, 32},    {"int64", ASSAY_SCALAR_SINT, 64},
                   {"uint8", ASSAY_SCALAR_UINT, 8},     {"uint16", ASSAY_SCALAR_UINT, 16},
                   {"uint32", ASSAY_SCALAR_UINT, 32},   {"uint64", ASSAY_SCALAR_UINT, 64},
                   {"float16", ASSAY_SCALAR_FLOAT, 16}, {"float", ASSAY_SCALAR_FLOAT, 32},
                   {"double", ASSAY_SCALAR_FLOAT, 64}};
    for (size_t i = 0; i < ASSAY_COUNT(scalars); i++) {
        if (!skip(text, scalars[i].name)) continue;
        format->scalar_class = scalars[i].scalar_class;
        format->width = scalars[i].width;
        return true;
    }
    return false;
}

/* Such as R16G16_SFLOAT: channels of one width, in the order red, green, blue, alpha. */
static assay_item_format image_format(amber_parser *p, const char *word) {
    static const char *const suffixes[] = {"_UINT", "_SINT", "_SFLOAT", "_UNORM", "_SNORM"};
    assay_item_format format = {.columns = 1};
    const char *text = word;
    while (format.rows < 4 && *text == "RGBA"[format.rows]) {
        char *end;
        unsigned long width = strtoul(text + 1, &end, 10);
        if (width > 64 || (format.rows++ && width != format.width)) break;
        format.width = (uint32_t)width;
        text = end;
    }
    format.column_stride = format.rows * format.width / 8;
    bool whole_bytes = format.width >= 8 && !(format.width & (format.width - 1));
    for (unsigned i = 0; whole_bytes && i < ASSAY_COUNT(suffixes); i++) {
        format.scalar_class = (assay_scalar_class)i;
        if (!strcmp(text, suffixes[i]) && (i != ASSAY_SCALAR_FLOAT || format.width > 8))
            return format;
    }
    if (!strchr(word, '_')) assay_amber_fail(p, "'%.40s' is no data type or format", word);
    assay_amber_unsupported(p, assay_format(p->arena, "the format %s", word));
}

assay_item_format assay_amber_data_type(amber_parser *p) {
    const char *word = assay_amber_word(p, "a data type"), *text = word;
    assay_item_format format = {.rows = 1, .columns = 1};
    bool known = true, nested = true;
    if (skip(&text, "vec"))
        known = skip_dimension(&text, &format.rows);
    else if (skip(&text, "mat"))
        known = skip_dimension(&text, &format.columns) && skip(&text, "x") &&
                skip_dimension(&text, &format.rows);
    else
        nested = false;
    known = known && (!nested || skip(&text, "<")) && skip_scalar(&text, &format) &&
            (!nested || skip(&text, ">"));
    bool is_array = skip(&text, "[]");
    if (!known || *text) return image_format(p, word);

    format.column_stride = (format.rows == 3 ? 4 : format.rows) * format.width / 8;
    if (!assay_amber_accept(p, "STD430") && assay_amber_accept(p, "STD140") &&
        (is_array || format.columns > 1))
        format.column_stride = ASSAY_MAX(format.column_stride, 16);
    return format;
}

amber_value assay_amber_value(amber_parser *p, const assay_item_format *format) {
    const char *word = assay_amber_word(p, "a value");
    amber_value value = {.real = assay_amber_real(p, word)};
    if (format->scalar_class == ASSAY_SCALAR_FLOAT) {
        value.bits = assay_real_to_bits(value.real, format->width, SpvFPRoundingModeRTE);
        return value;
    }
    /* As in Amber, an integer keeps its low bits, so that -1 can fill an unsigned buffer. */
    char *end;
    errno = 0;
    value.bits = strtoull(word, &end, strpbrk(word, "xX") ? 16 : 10);
    if (errno || (*end && (value.real != trunc(value.real) ||
                           !assay_real_to_integer(value.real, 64, value.real < 0, &value.bits))))
        assay_amber_fail(p, "expected an integer of at most 64 bits, found '%.40s'", word);
    value.bits &= UINT64_MAX >> (64 - format->width);
    return value;
}

static void allocate(amber_parser *p, assay_store *store, double items) {
    double size = items * store->format.columns * store->format.column_stride;
    if (size > (double)(p->options.max_bytes - p->bytes))
        assay_fail(p->arena->context, ASSAY_PAST_LIMIT,
                   "line %u: the buffers pass the limit of %zu bytes in all", p->line,
                   p->options.max_bytes);
    store->size = (size_t)size;
    p->bytes += store->size;
    store->bytes = ASSAY_NEW_ARRAY(p->arena, uint8_t, store->size);
    store->undefined = ASSAY_NEW_ARRAY(p->arena, uint8_t, store->size);
}

/* Reads values up to END, or to the end of a file's text. The store holds at least `items`. */
static void read_values(amber_parser *p, assay_store *store, double items, bool from_file) {
    ASSAY_VEC(uint64_t) values = {0};
    while (from_file ? assay_amber_more(p) : assay_amber_in_block(p, "DATA")) {
        uint64_t bits = assay_amber_value(p, &store->format).bits;
        assay_push(p->arena, &values, bits);
    }
    double per_item = store->format.rows * store->format.columns;
    allocate(p, store, fmax(items, ceil(values.count / per_item)));
    for (uint32_t i = 0; i < values.count; i++) assay_store_put(store, i, values.items[i]);
}

static void read_file(amber_parser *p, assay_store *store, double items) {
    if (assay_amber_accept(p, "PNG")) assay_amber_unsupported(p, "a PNG file");
    bool is_binary = assay_amber_accept(p, "BINARY");
    if (!is_binary) assay_amber_require(p, "TEXT");
    assay_text file = assay_amber_file(p, assay_amber_word(p, "a file name"));
    if (is_binary) {
        double item_size = store->format.columns * store->format.column_stride;
        allocate(p, store, fmax(items, ceil(file.count / item_size)));
        if (file.count) memcpy(store->bytes, file.items, file.count);
        return;
    }
    const char *resume = p->at;
    uint32_t line = p->line;
    p->at = file.count ? file.items : "";
    read_values(p, store, items, true);
    p->at = resume;
    p->line = line;
}

static void fill_series(assay_store *store, amber_value value, amber_value step) {
    bool is_float = store->format.scalar_class == ASSAY_SCALAR_FLOAT;
    for (size_t i = 0, count = assay_store_scalars(store); i < count; i++) {
        assay_store_put(store, i, value.bits);
        value.real += step.real;
        value.bits = is_float && step.real != 0
                         ? assay_real_to_bits(value.real, store->format.width, SpvFPRoundingModeRTE)
                         : value.bits + (is_float ? 0 : step.bits);
    }
}

static void initialize(amber_parser *p, assay_store *store, double items) {
    if (assay_amber_accept(p, "DATA")) {
        read_values(p, store, items, false);
    } else if (assay_amber_accept(p, "FILE")) {
        read_file(p, store, items);
    } else {
        amber_value first = {0}, step = {0};
        if (assay_amber_accept(p, "FILL")) {
            first = assay_amber_value(p, &store->format);
        } else if (assay_amber_accept(p, "SERIES_FROM")) {
            first = assay_amber_value(p, &store->format);
            assay_amber_require(p, "INC_BY");
            step = assay_amber_value(p, &store->format);
        }
        allocate(p, store, items);
        if (first.bits || step.bits) fill_series(store, first, step);
    }
}

static assay_store *declare_store(amber_parser *p) {
    assay_store *store = ASSAY_NEW(p->arena, assay_store);
    *store =
        (assay_store){.name = assay_amber_word(p, "a name"), .extent = {1, 1, 1}, .samples = 1};
    assay_amber_declare(p, "buffer", store->name, store);
    if (assay_amber_accept(p, "FORMAT")) {
        store->format = image_format(p, assay_amber_word(p, "a format"));
    } else {
        assay_amber_require(p, "DATA_TYPE");
        store->format = assay_amber_data_type(p);
    }
    return store;
}

/* Reads whichever dimensions are given, and returns the number of items if there was any. */
static double read_extent(amber_parser *p, assay_store *store) {
    static const char *const keywords[] = {"WIDTH", "HEIGHT", "DEPTH", "SAMPLES"};
    uint32_t *fields[] = {&store->extent[0], &store->extent[1], &store->extent[2], &store->samples};
    bool any = false;
    for (unsigned i = 0; i < ASSAY_COUNT(keywords); i++) {
        if (assay_amber_accept(p, "MIP_LEVELS") && assay_amber_count(p, "a count") != 1)
            assay_amber_unsupported(p, "MIP_LEVELS");
        if (!assay_amber_accept(p, keywords[i])) continue;
        *fields[i] = assay_amber_count(p, "a size");
        if (!*fields[i]) assay_amber_fail(p, "%s must be at least 1", keywords[i]);
        any = true;
    }
    return (double)any * store->extent[0] * store->extent[1] * store->extent[2] * store->samples;
}

void assay_amber_parse_buffer(amber_parser *p) {
    assay_store *store = declare_store(p);
    double items = read_extent(p, store);
    bool has_extent = items > 0;
    if (!has_extent && assay_amber_accept(p, "SIZE")) items = assay_amber_count(p, "a size");
    initialize(p, store, items);
    if (!has_extent) store->extent[0] = (uint32_t)(store->size / store->format.column_stride);
}

void assay_amber_parse_image(amber_parser *p) {
    assay_store *store = declare_store(p);
    if (assay_amber_accept(p, "MIP_LEVELS") && assay_amber_count(p, "a count") != 1)
        assay_amber_unsupported(p, "MIP_LEVELS");
    if (!assay_amber_accept(p, "DIM_1D") && !assay_amber_accept(p, "DIM_3D"))
        assay_amber_require(p, "DIM_2D");
    double items = read_extent(p, store);
    if (items == 0) assay_amber_require(p, "WIDTH");
    initialize(p, store, items);
}
