/* Vectors, a hash map, bit sets and a text buffer, all in arenas. Zeroed, each is empty. */
#ifndef ASSAY_CONTAINERS_H
#define ASSAY_CONTAINERS_H

#include <assay/unstable/arena.h>

#define ASSAY_VEC(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

typedef ASSAY_VEC(uint32_t) assay_words;

void *assay_vec_grow(assay_arena *arena, const void *items, size_t item_size, uint32_t count,
                     uint32_t *capacity, size_t extra);

/* These evaluate `vec` more than once, and `value` must not read or change the vector's count. */
#define assay_reserve(arena, vec, extra)                                                           \
    ((size_t)((vec)->capacity - (vec)->count) < (size_t)(extra)                                    \
         ? (void)((vec)->items = assay_vec_grow(arena, (vec)->items, sizeof *(vec)->items,         \
                                                (vec)->count, &(vec)->capacity, extra))            \
         : (void)0)
#define assay_push(arena, vec, ...)                                                                \
    (assay_reserve(arena, vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
#define assay_pop(vec) ((vec)->items[--(vec)->count])
#define assay_last(vec) ((vec)->items[(vec)->count - 1])
/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define assay_foreach(type, item, vec)                                                             \
    for (type *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)

/* Makes a table by id hold `id`. New entries are zero, and in a large table cost no memory until
 * they are written. Such a table may grow in no other way. */
#define assay_extend_to(arena, vec, id)                                                            \
    ((id) >= (vec)->capacity                                                                       \
         ? (void)((vec)->items = assay_table_grow(arena, (vec)->items, sizeof *(vec)->items,       \
                                                  &(vec)->capacity, id))                           \
         : (void)0,                                                                                \
     (void)((vec)->count = ASSAY_MAX((vec)->count, (id) + 1)))
void *assay_table_grow(assay_arena *arena, const void *items, size_t item_size, uint32_t *capacity,
                       uint32_t id);

static inline uint64_t assay_hash(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}
uint64_t assay_hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* From any 64-bit key but UINT64_MAX to a value that starts as 0. */
typedef struct assay_map {
    struct assay_map_slot {
        uint64_t key_plus_one, value;
    } * slots;
    uint32_t count, capacity;
} assay_map;

/* The place of the key's value, added if need be; valid until the next addition. */
uint64_t *assay_map_at(assay_arena *arena, assay_map *map, uint64_t key);
uint64_t assay_map_get(const assay_map *map, uint64_t key);
static inline uint64_t assay_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static inline uint64_t *assay_bits_create(assay_arena *arena, size_t count) {
    return ASSAY_NEW_ARRAY(arena, uint64_t, count / 64 + 1);
}
static inline bool assay_bit(const uint64_t *bits, size_t i) { return bits[i / 64] >> i % 64 & 1; }
static inline void assay_bit_set(uint64_t *bits, size_t i) { bits[i / 64] |= 1ull << i % 64; }
static inline void assay_bit_clear(uint64_t *bits, size_t i) { bits[i / 64] &= ~(1ull << i % 64); }

/* Once anything was appended, `items` ends with a NUL that `count` leaves out. */
typedef ASSAY_VEC(char) assay_text;
void assay_text_append(assay_arena *arena, assay_text *text, const char *bytes, size_t size);
void assay_text_printf(assay_arena *arena, assay_text *text, const char *format, ...)
    ASSAY_PRINTF(3, 4);

/* SplitMix64: any state is a good seed. */
static inline uint64_t assay_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

#endif
