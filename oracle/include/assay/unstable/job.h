/* One compute dispatch on memory that the caller owns, which either the interpreter or a Vulkan
 * device can execute. */
#ifndef ASSAY_JOB_H
#define ASSAY_JOB_H

#include <assay/unstable/interp.h>

typedef enum assay_scalar_class {
    ASSAY_SCALAR_UINT,
    ASSAY_SCALAR_SINT,
    ASSAY_SCALAR_FLOAT,
    ASSAY_SCALAR_UNORM,
    ASSAY_SCALAR_SNORM
} assay_scalar_class;

/* A scalar, vector or matrix, and how a sequence of them lies in memory. */
typedef struct assay_item_format {
    assay_scalar_class scalar_class;
    uint32_t width; /* of a scalar, in bits */
    uint32_t rows, columns;
    uint32_t column_stride; /* in bytes; an item takes `columns` of them */
} assay_item_format;

/* A normalized integer gives its code, not the fraction that it stands for. */
double assay_scalar_real(const assay_item_format *format, uint64_t bits);

typedef struct assay_store {
    const char *name;
    assay_item_format format;
    uint8_t *bytes;
    uint8_t *undefined; /* for each byte, whether a run left it so */
    size_t size;
    /* Of an image, whose samples lie together, then x, y and z. */
    uint32_t extent[3], samples;
} assay_store;

typedef enum assay_attachment_kind {
    ASSAY_ATTACH_STORAGE,
    ASSAY_ATTACH_UNIFORM,
    ASSAY_ATTACH_PUSH_CONSTANTS,
    ASSAY_ATTACH_STORAGE_IMAGE,
    /* Only the interpreter takes these two. */
    ASSAY_ATTACH_TEXEL_BUFFER,
    ASSAY_ATTACH_SAMPLED_IMAGE
} assay_attachment_kind;

static inline bool assay_holds_texels(assay_attachment_kind kind) {
    return kind >= ASSAY_ATTACH_STORAGE_IMAGE;
}

typedef struct assay_sampler {
    bool linear, repeat; /* else nearest, and clamped to the edge */
} assay_sampler;

typedef struct assay_attachment {
    assay_attachment_kind kind;
    uint32_t set, binding, element;
    assay_store *store;
    size_t offset, size;          /* the part of a buffer that is bound */
    const assay_sampler *sampler; /* of a combined image and sampler */
} assay_attachment;

/* Of a buffer or the push constants. */
static inline uint64_t assay_attachment_space(const assay_attachment *a) {
    return a->kind == ASSAY_ATTACH_PUSH_CONSTANTS
               ? assay_space(ASSAY_PLACE_PUSH, 0)
               : assay_binding_space(ASSAY_PLACE_BUFFER, a->set, a->binding, a->element);
}

typedef struct assay_specialization {
    uint32_t id, size;
    uint64_t bits;
} assay_specialization;

typedef struct assay_job {
    const assay_binary *module;
    const char *entry;
    uint32_t groups[3];
    uint32_t subgroup_size; /* 0 leaves it to the executor */
    ASSAY_VEC(assay_specialization) specializations;
    ASSAY_VEC(assay_attachment) attachments; /* the elements of a binding together, ascending */
    const assay_sampler *sampler; /* of sampled images that have none of their own; or NULL */
} assay_job;

typedef struct assay_executor {
    /* Updates the stores and returns NULL, or returns why the job could not be run to its end. */
    const char *(*execute)(void *user, assay_arena *arena, const assay_job *job);
    void *user;
} assay_executor;

/* ---- The reference interpreter ---- */

typedef struct assay_interpreter {
    const assay_hooks *hooks;    /* or NULL */
    const assay_binary *running; /* set for the hooks' sake */
    uint64_t fuel;               /* for each job; 0 is no limit */
    uint32_t subgroup_size;      /* for jobs that ask for none; 0 is the default */
    bool robust, lenient;        /* as in assay_request */
} assay_interpreter;

assay_executor assay_interpreter_executor(assay_interpreter *interpreter);
/* Why a run did not end, and where. */
const char *assay_outcome_fault(assay_arena *arena, const assay_binary *module,
                                const assay_outcome *outcome);

/* The same values, but for a dispatch that a device can make: whole workgroups, from the first. */
assay_inputs *assay_inputs_for_device(assay_arena *arena, const assay_inputs *inputs);
/* A job that gives a compute entry point what it found in `inputs`, with buffers of 32-bit words
 * large enough for what the outcomes wrote. Returns NULL, or why there is no such job. */
const char *assay_job_from_run(assay_arena *arena, const assay_binary *module, const char *entry,
                               const assay_inputs *inputs, const assay_outcome *outcomes,
                               uint32_t outcome_count, assay_job *job);
/* The store that holds this word of a buffer or of the push constants, or NULL. */
assay_store *assay_job_store_at(const assay_job *job, assay_place place);

/* ---- A Vulkan device, through the loader, which is opened only now. ---- */

typedef struct assay_driver assay_driver;

/* The first device with a compute queue whose name contains `name`, in any case; NULL takes any.
 * Returns NULL and sets `why` if there is none. */
assay_driver *assay_driver_open(assay_arena *arena, const char *name, const char **why);
void assay_driver_close(assay_driver *driver);
const char *assay_driver_name(const assay_driver *driver);
uint32_t assay_driver_subgroup_size(const assay_driver *driver);
/* The module must be valid for Vulkan: a driver may do anything with one that is not. */
assay_executor assay_driver_executor(assay_driver *driver);

#endif
