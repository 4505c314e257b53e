#include "records.h"

#include <stdatomic.h>
#include <stddef.h>

enum { BUCKETS = 509 }; /* a prime, since addresses are aligned */

static assay_compat_record *buckets[BUCKETS];
static atomic_flag lock = ATOMIC_FLAG_INIT;

static assay_compat_record **lock_link_to(const void *object) {
    while (atomic_flag_test_and_set(&lock)) continue;
    assay_compat_record **link = &buckets[(uintptr_t)object % BUCKETS];
    while (*link && (*link)->object != object) link = &(*link)->next;
    return link;
}

void assay_compat_remember(assay_compat_record *record) {
    assay_compat_record **link = lock_link_to(record->object);
    record->next = *link;
    *link = record;
    atomic_flag_clear(&lock);
}

assay_compat_record *assay_compat_find(const void *object) {
    assay_compat_record *record = *lock_link_to(object);
    atomic_flag_clear(&lock);
    return record;
}

assay_compat_record *assay_compat_forget(const void *object) {
    assay_compat_record **link = lock_link_to(object), *record = *link;
    if (record) *link = record->next;
    atomic_flag_clear(&lock);
    return record;
}

assay_compat_options assay_compat_options_of(const void *object) {
    if (!object) return (assay_compat_options){0};
    const assay_compat_record *record = assay_compat_find(object);
    if (record) return record->options;
    /* The choices that are right whatever was asked for. */
    return (assay_compat_options){.preserve_bindings = true,
                                  .preserve_spec_constants = true,
                                  .relaxed.before_legalization = true,
                                  .is_unknown = true};
}
