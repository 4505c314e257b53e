/* AmberScript, the test format of the Vulkan conformance suite: its compute part. */
#ifndef ASSAY_AMBER_H
#define ASSAY_AMBER_H

#include <assay/unstable/job.h>

typedef struct assay_amber assay_amber;

typedef struct assay_amber_options {
    /* What FILE names are relative to. With NULL no file is read, and naming one is bad input. */
    const char *folder;
    size_t max_bytes; /* of all buffers together; 0 means 256 MiB */
} assay_amber_options;

/* Whether the text starts with "#!amber". */
bool assay_is_amber(const char *text, size_t size);

/* Starts no program and compiles no shader. A malformed script fails with its line. */
assay_amber *assay_amber_parse(assay_arena *arena, const char *text, size_t size,
                               const assay_amber_options *options);

typedef struct assay_amber_result {
    uint32_t runs, expectations, failed;
    ASSAY_VEC(const char *) failures; /* the first few, each with its line */
    const char *inconclusive;         /* what could not be run or judged, or NULL */
} assay_amber_result;

/* Compiles the shaders, GLSL with glslangValidator, and carries out the commands on the script's
 * own buffers, so a script runs once. A shader that does not compile is bad input. */
assay_amber_result assay_amber_run(assay_arena *arena, assay_amber *script,
                                   assay_executor executor);

/* A script that runs a job from assay_job_from_run. Its buffers are named as their stores are, so
 * that the caller can append expectations. */
assay_text assay_amber_write(assay_arena *arena, const assay_job *job);

#endif
