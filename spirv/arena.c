#include <assay/unstable/arena.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef ASSAY_POISON_ARENAS
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { RED_ZONE = 0 };
#endif

/* Anything above LARGE gets a chunk of its own, which is not kept for reuse. */
enum { CHUNK_BYTES = 64 << 10, LARGE = CHUNK_BYTES / 2, MOST_SPARE_CHUNKS = 256 };

/* An arena this large goes on in huge chunks, which an allocator can back with huge pages. They
 * are just under a power of two, to leave room for its header. */
enum { HUGE_ARENA_BYTES = 6 << 20, HUGE_CHUNK_BYTES = (4 << 20) - 256 };

struct assay_chunk {
    assay_chunk *next;
    uint64_t size;
    uint64_t total; /* with those before it in its arena */
};

struct assay_context {
    assay_allocator allocator;
    void *(*allocate_zeroed)(void *user, size_t size); /* or NULL */
    assay_chunk *spare;
    unsigned spare_count;
    assay_arena *newest;
    uint64_t arenas_created;
    jmp_buf *handler;
    assay_status status;
    char error[1024];
};

static void *default_allocate(void *user, size_t size) {
    (void)user;
    return malloc(size);
}

static void *default_allocate_zeroed(void *user, size_t size) {
    (void)user;
    return calloc(1, size);
}

static void default_release(void *user, void *memory) {
    (void)user;
    free(memory);
}

const char *assay_version(void) { return ASSAY_VERSION; }

assay_context *assay_context_create(const assay_allocator *allocator) {
    assay_allocator chosen = {default_allocate, default_release, NULL};
    if (allocator) chosen = *allocator;
    assay_context *context = chosen.allocate(chosen.user, sizeof *context);
    if (context)
        *context = (assay_context){.allocator = chosen,
                                   .allocate_zeroed = allocator ? NULL : default_allocate_zeroed};
    return context;
}

void assay_context_set_zeroing(assay_context *context, void *(*allocate)(void *user, size_t size)) {
    context->allocate_zeroed = allocate;
}

static void release_chunk(assay_context *context, assay_chunk *chunk) {
    ASAN_UNPOISON_MEMORY_REGION(chunk + 1, chunk->size);
    context->allocator.release(context->allocator.user, chunk);
}

void assay_context_destroy(assay_context *context) {
    if (!context) return;
    while (context->newest) assay_arena_destroy(context->newest);
    while (context->spare) {
        assay_chunk *chunk = context->spare;
        context->spare = chunk->next;
        release_chunk(context, chunk);
    }
    context->allocator.release(context->allocator.user, context);
}

const char *assay_context_error(const assay_context *context) { return context->error; }

assay_status assay_try(assay_context *context, void (*body)(void *), void *argument) {
    jmp_buf handler;
    jmp_buf *outer = context->handler;
    uint64_t arenas_before = context->arenas_created;
    context->handler = &handler;
    if (setjmp(handler) == 0) {
        body(argument);
        context->handler = outer;
        return ASSAY_OK;
    }
    context->handler = outer;
    while (context->newest && context->newest->serial >= arenas_before)
        assay_arena_destroy(context->newest);
    return context->status;
}

void assay_fail(assay_context *context, assay_status status, const char *format, ...) {
    char message[sizeof context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->error, message, strlen(message) + 1);
    context->status = status;
    longjmp(*context->handler, 1);
}

static assay_chunk *take_chunk(assay_context *context, size_t size) {
    assay_chunk *chunk = context->spare;
    if (chunk && size == CHUNK_BYTES) {
        context->spare = chunk->next;
        context->spare_count--;
        return chunk;
    }
    chunk = context->allocator.allocate(context->allocator.user, sizeof *chunk + size);
    if (!chunk) assay_fail(context, ASSAY_OUT_OF_MEMORY, "out of memory");
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk + 1, size);
    return chunk;
}

static void give_back_chunks(assay_context *context, assay_chunk *chunk, const assay_chunk *stop) {
    while (chunk != stop) {
        assay_chunk *next = chunk->next;
        if (chunk->size == CHUNK_BYTES && context->spare_count < MOST_SPARE_CHUNKS) {
            ASAN_POISON_MEMORY_REGION(chunk + 1, chunk->size);
            chunk->next = context->spare;
            context->spare = chunk;
            context->spare_count++;
        } else {
            release_chunk(context, chunk);
        }
        chunk = next;
    }
}

assay_arena *assay_arena_create(assay_context *context) {
    assay_arena founding = {.context = context, .serial = context->arenas_created++};
    assay_arena *arena = assay_alloc_slow(&founding, sizeof *arena);
    *arena = founding;
    arena->older = context->newest;
    if (arena->older) arena->older->newer = arena;
    context->newest = arena;
    return arena;
}

void assay_arena_destroy(assay_arena *arena) {
    if (!arena) return;
    if (arena->older) arena->older->newer = arena->newer;
    if (arena->newer)
        arena->newer->older = arena->older;
    else
        arena->context->newest = arena->older;
    give_back_chunks(arena->context, arena->chunks, NULL);
}

void assay_arena_rewind(assay_arena *arena, assay_mark mark) {
    give_back_chunks(arena->context, arena->chunks, mark.chunks);
    ASAN_POISON_MEMORY_REGION(mark.cursor, (size_t)(mark.end - mark.cursor));
    arena->cursor = mark.cursor;
    arena->end = mark.end;
    arena->chunks = mark.chunks;
}

static char *add_chunk(assay_arena *arena, size_t size) {
    assay_chunk *chunk = take_chunk(arena->context, size);
    chunk->next = arena->chunks;
    chunk->total = size + (chunk->next ? chunk->next->total : 0);
    arena->chunks = chunk;
    return (char *)(chunk + 1);
}

void *assay_alloc_slow(assay_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) assay_fail(arena->context, ASSAY_OUT_OF_MEMORY, "out of memory");
    size_t padded = (size + 7 + RED_ZONE) & ~(size_t)7;
    char *memory = arena->cursor;
    if (memory && padded < (size_t)(arena->end - memory)) {
        arena->cursor += padded;
    } else if (padded > LARGE) {
        memory = add_chunk(arena, ASSAY_MAX(padded, (size_t)CHUNK_BYTES));
    } else {
        bool is_huge = arena->chunks && arena->chunks->total > HUGE_ARENA_BYTES;
        size_t chunk_size = is_huge ? HUGE_CHUNK_BYTES : CHUNK_BYTES;
        memory = add_chunk(arena, chunk_size);
        arena->cursor = memory + padded;
        arena->end = memory + chunk_size;
    }
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *assay_alloc_sparse(assay_arena *arena, size_t size) {
    assay_context *context = arena->context;
    if (!context->allocate_zeroed || size > SIZE_MAX / 2)
        return memset(assay_alloc_slow(arena, size), 0, size);
    assay_chunk *chunk = context->allocate_zeroed(context->allocator.user, sizeof *chunk + size);
    if (!chunk) assay_fail(context, ASSAY_OUT_OF_MEMORY, "out of memory");
    *chunk = (assay_chunk){arena->chunks, size, arena->chunks ? arena->chunks->total : 0};
    arena->chunks = chunk;
    return chunk + 1;
}

void *assay_copy(assay_arena *arena, const void *bytes, size_t size) {
    void *copy = assay_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *assay_vformat(assay_arena *arena, const char *format, va_list arguments) {
    va_list measuring;
    va_copy(measuring, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    va_end(measuring);
    char *text = assay_alloc(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *assay_format(assay_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = assay_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
