/* An allocator that fails once, and counts what is not yet released. */
#ifndef ASSAY_TEST_LEDGER_H
#define ASSAY_TEST_LEDGER_H

#include <stdlib.h>

typedef struct ledger {
    long until_failure, live;
} ledger;

static inline void *allocate(void *user, size_t size) {
    ledger *l = user;
    if (l->until_failure-- == 0) return NULL;
    l->live++;
    return malloc(size);
}

static inline void release(void *user, void *memory) {
    ((ledger *)user)->live--;
    free(memory);
}

#endif
