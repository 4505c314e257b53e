#include <assay/unstable/binary.h>
#include <assay/unstable/containers.h>
#include <stdio.h>

void *assay_vec_grow(assay_arena *arena, const void *items, size_t item_size, uint32_t count,
                     uint32_t *capacity, size_t extra) {
    if (extra > UINT32_MAX / 2 || count > UINT32_MAX / 2)
        assay_fail(arena->context, ASSAY_OUT_OF_MEMORY, "out of memory");
    size_t wanted = count + ASSAY_MAX(ASSAY_MAX(extra, (size_t)count), (size_t)8);
    void *grown = assay_alloc(arena, assay_array_size(wanted, item_size));
    if (count) memcpy(grown, items, count * item_size);
    *capacity = (uint32_t)wanted;
    return grown;
}

void *assay_table_grow(assay_arena *arena, const void *items, size_t item_size, uint32_t *capacity,
                       uint32_t id) {
    enum { FEWEST = 256 };
    size_t wanted = ASSAY_MAX(2 * (size_t)*capacity, (size_t)id + FEWEST);
    /* Another copy would touch it all. */
    if (wanted * item_size >= ASSAY_SPARSE_BYTES)
        wanted = ASSAY_MAX(wanted, (size_t)ASSAY_MAX_ID + 1);
    void *grown = assay_alloc_zeroed(arena, assay_array_size(wanted, item_size));
    if (*capacity) memcpy(grown, items, *capacity * item_size);
    *capacity = (uint32_t)wanted;
    return grown;
}

uint64_t assay_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3u;
    return assay_hash(hash, size);
}

static struct assay_map_slot *find_slot(const assay_map *map, uint64_t key_plus_one) {
    uint32_t mask = map->capacity - 1;
    uint32_t i = (uint32_t)(assay_hash(0, key_plus_one ^ key_plus_one >> 32) >> 32) & mask;
    while (map->slots[i].key_plus_one && map->slots[i].key_plus_one != key_plus_one)
        i = (i + 1) & mask;
    return &map->slots[i];
}

static void grow_map(assay_arena *arena, assay_map *map) {
    assay_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.slots = ASSAY_NEW_ARRAY(arena, struct assay_map_slot, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++) {
        uint64_t key_plus_one = map->slots[i].key_plus_one;
        if (key_plus_one) *find_slot(&grown, key_plus_one) = map->slots[i];
    }
    *map = grown;
}

uint64_t *assay_map_at(assay_arena *arena, assay_map *map, uint64_t key) {
    if (map->count >= map->capacity / 2) grow_map(arena, map);
    struct assay_map_slot *slot = find_slot(map, key + 1);
    map->count += !slot->key_plus_one;
    slot->key_plus_one = key + 1;
    return &slot->value;
}

uint64_t assay_map_get(const assay_map *map, uint64_t key) {
    return map->count ? find_slot(map, key + 1)->value : 0;
}

void assay_text_append(assay_arena *arena, assay_text *text, const char *bytes, size_t size) {
    assay_reserve(arena, text, size + 1);
    if (size) memcpy(text->items + text->count, bytes, size);
    text->count += (uint32_t)size;
    text->items[text->count] = '\0';
}

void assay_text_printf(assay_arena *arena, assay_text *text, const char *format, ...) {
    for (size_t needed = 64;;) {
        assay_reserve(arena, text, needed);
        size_t room = text->capacity - text->count;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(text->items + text->count, room, format, arguments) + 1;
        va_end(arguments);
        if (needed <= room) {
            text->count += (uint32_t)needed - 1;
            return;
        }
    }
}
