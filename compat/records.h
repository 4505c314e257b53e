/* What this library knows of the options and binaries that it gave out, by their address.
 *
 * Where the real libSPIRV-Tools is loaded, it reads and frees options too. They are then its own
 * objects, whose fields are private, so the values that Assay needs are recorded beside them. This
 * header names no type of SPIRV-Tools, so that it goes with either library's declarations. */
#ifndef ASSAY_COMPAT_RECORDS_H
#define ASSAY_COMPAT_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroed, these are the defaults. */
typedef struct assay_compat_options {
    bool skip_validation, preserve_bindings, preserve_spec_constants;
    uint32_t max_id_bound;
    struct assay_compat_relaxed_rules {
        bool before_legalization, logical_pointer, store_struct;
    } relaxed;
    bool is_unknown; /* the real library made them unseen, because it was linked first */
} assay_compat_options;

typedef struct assay_compat_record {
    const void *object;
    void *owner; /* the real library, for dlsym; NULL if the object is ours */
    assay_compat_options options;
    struct assay_compat_record *next;
} assay_compat_record;

void assay_compat_remember(assay_compat_record *record);
/* Each returns NULL for an object that has no record. */
assay_compat_record *assay_compat_find(const void *object);
assay_compat_record *assay_compat_forget(const void *object);

/* Of optimizer or validator options, which may be NULL. */
assay_compat_options assay_compat_options_of(const void *object);

#ifdef __cplusplus
}
#endif

#endif
