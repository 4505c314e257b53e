/* A context owns the memory and the last error of the calls made with it. Calls on different
 * contexts may run on different threads; one context serves one thread at a time. */
#ifndef ASSAY_CONTEXT_H
#define ASSAY_CONTEXT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum assay_status {
    ASSAY_OK = 0,
    ASSAY_BAD_INPUT = 1, /* a malformed or invalid module */
    ASSAY_BAD_USAGE = 2, /* an unknown flag or a malformed option value */
    ASSAY_PAST_LIMIT = 3,
    ASSAY_OUT_OF_MEMORY = 4,
    ASSAY_BROKEN = 5 /* a pass broke an invariant */
} assay_status;

typedef struct assay_allocator {
    void *(*allocate)(void *user, size_t size); /* aligned as by malloc; NULL on failure */
    void (*release)(void *user, void *memory);
    void *user;
} assay_allocator;

typedef struct assay_context assay_context;

/* A NULL allocator means malloc. Returns NULL if memory runs out. */
assay_context *assay_context_create(const assay_allocator *allocator);
void assay_context_destroy(assay_context *context);

/* The place and cause of the last failure, valid until the next call with this context. */
const char *assay_context_error(const assay_context *context);

const char *assay_version(void);

#ifdef __cplusplus
}
#endif

#endif
