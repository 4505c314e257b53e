/* Memory and failure. All memory comes from arenas, which their context tracks. A failure, running
 * out of memory included, unwinds to the nearest assay_try, which destroys every arena created
 * since it began. So code in between checks no allocation and cannot leak, provided that it holds
 * no other resource. */
#ifndef ASSAY_ARENA_H
#define ASSAY_ARENA_H

#include <assay/context.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
/* There "printf" means Microsoft's old one, though C11 code gets the standard's. */
#define ASSAY_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define ASSAY_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define ASSAY_PRINTF(string, first)
#endif

#define ASSAY_COUNT(array) (sizeof(array) / sizeof(array)[0])
#define ASSAY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ASSAY_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Calls body(argument). Returns ASSAY_OK, or the status of the assay_fail that ended it. Nests. */
assay_status assay_try(assay_context *context, void (*body)(void *), void *argument);
/* The arguments may include assay_context_error(context), to add to an inner failure's message. */
_Noreturn void assay_fail(assay_context *context, assay_status status, const char *format, ...)
    ASSAY_PRINTF(3, 4);

typedef struct assay_chunk assay_chunk;
typedef struct assay_arena {
    char *cursor, *end;
    assay_chunk *chunks;
    assay_context *context;
    struct assay_arena *older, *newer;
    uint64_t serial;
} assay_arena;

/* Cheap: a context keeps the chunks of destroyed arenas for the next ones. */
assay_arena *assay_arena_create(assay_context *context);
void assay_arena_destroy(assay_arena *arena);

typedef struct assay_mark {
    char *cursor, *end;
    assay_chunk *chunks;
} assay_mark;

static inline assay_mark assay_arena_mark(const assay_arena *arena) {
    return (assay_mark){arena->cursor, arena->end, arena->chunks};
}
/* Frees all that was allocated since the mark, the new storage of an older vector or map too. */
void assay_arena_rewind(assay_arena *arena, assay_mark mark);

void *assay_alloc_slow(assay_arena *arena, size_t size);

/* Uninitialized, aligned to 8 bytes, never NULL. */
static inline void *assay_alloc(assay_arena *arena, size_t size) {
#ifndef ASSAY_POISON_ARENAS
    if (size < (size_t)(arena->end - arena->cursor)) {
        void *memory = arena->cursor;
        arena->cursor += (size + 7) & ~(size_t)7;
        return memory;
    }
#endif
    return assay_alloc_slow(arena, size);
}

static inline size_t assay_array_size(size_t count, size_t size) {
    return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}
/* A table this large may be sparse, as one by id is. It comes zeroed from the system, so that the
 * pages that nothing writes cost no memory. */
enum { ASSAY_SPARSE_BYTES = 4 << 20 };
void *assay_alloc_sparse(assay_arena *arena, size_t size);
/* For a context with an allocator of its own: a calloc whose blocks that allocator releases. */
void assay_context_set_zeroing(assay_context *context, void *(*allocate)(void *user, size_t size));

static inline void *assay_alloc_zeroed(assay_arena *arena, size_t size) {
    if (size >= ASSAY_SPARSE_BYTES) return assay_alloc_sparse(arena, size);
    return memset(assay_alloc(arena, size), 0, size);
}

#define ASSAY_NEW(arena, type) ((type *)assay_alloc_zeroed(arena, sizeof(type)))
#define ASSAY_NEW_ARRAY(arena, type, count)                                                        \
    ((type *)assay_alloc_zeroed(arena, assay_array_size(count, sizeof(type))))
#define ASSAY_RAW_ARRAY(arena, type, count)                                                        \
    ((type *)assay_alloc(arena, assay_array_size(count, sizeof(type))))

void *assay_copy(assay_arena *arena, const void *bytes, size_t size);
char *assay_format(assay_arena *arena, const char *format, ...) ASSAY_PRINTF(2, 3);
char *assay_vformat(assay_arena *arena, const char *format, va_list arguments) ASSAY_PRINTF(2, 0);

#endif
