/* What the driver's files share that needs no Vulkan: a module's descriptors, and a job for a
 * vertex, fragment or mesh shader. */
#ifndef ASSAY_DRIVER_DRAW_H
#define ASSAY_DRIVER_DRAW_H

#include <assay/unstable/ir.h>
#include <assay/unstable/job.h>

/* ---- descriptors.c ---- */

typedef struct driver_descriptor {
    const assay_inst *variable;
    const assay_inst *image; /* its type, if it is one */
    assay_attachment_kind kind;
    uint32_t set, binding;
    uint32_t count; /* 0 for an unsized array */
    bool is_sampler, is_combined;
} driver_descriptor;

typedef struct driver_descriptors {
    ASSAY_VEC(driver_descriptor) used; /* the push constants too */
    const char *problem;               /* why some other cannot be given to a device, or NULL */
} driver_descriptors;

driver_descriptors driver_descriptors_of(assay_arena *arena, const assay_module *m);
/* 0 if it has no such decoration. */
uint32_t driver_decoration(const assay_module *m, assay_id id, uint32_t decoration);

/* ---- recorded.c: assay_job_from_run, which leaves the images to the caller ---- */

const char *driver_job_of_buffers(assay_arena *arena, const assay_module *m,
                                  const assay_inputs *inputs, const assay_outcome *outcomes,
                                  uint32_t outcome_count, assay_job *job);

/* ---- Draws ---- */

/* Four points, or the four pixels of one quad. */
enum { DRAW_INVOCATIONS = 4, DRAW_LOCATIONS = 16, DRAW_POSITION = DRAW_LOCATIONS - 1 };

/* A 32-bit scalar or vector, or an array of them. */
typedef struct driver_varying {
    uint32_t location; /* DRAW_POSITION for that built-in */
    uint32_t length;   /* 0 if it is no array */
    uint32_t lanes;
    assay_scalar_class scalar_class;
    bool is_flat, is_per_primitive;
    bool is_built_in; /* in the module, if a mesh shader's probe gave it the location */
    uint32_t built_in;
} driver_varying;

typedef ASSAY_VEC(driver_varying) driver_varyings;

/* A companion shader feeds the subject: a vertex shader before a fragment shader, a task shader
 * before a mesh shader with a payload. A keeper stores its outputs: a geometry shader after a
 * vertex shader, a fragment shader after a mesh shader. */
typedef struct driver_stage_module {
    uint32_t model;
    const assay_binary *module; /* or NULL */
} driver_stage_module;

typedef struct driver_draw {
    uint32_t model;
    driver_stage_module feeder, keeper;
    const assay_binary *probed; /* unless NULL, the device gets this in place of the subject */
    uint32_t probed_bytes;      /* at most, of its outputs */
    /* By location, NULL where there is none: four words for each vertex, or for each invocation. */
    assay_store *attributes[DRAW_LOCATIONS], *outputs[DRAW_LOCATIONS];
    uint32_t kept_set; /* where the keeper's buffers are bound */
} driver_draw;

/* interface.c. Each returns false if some type is not one of a driver_varying. */
bool driver_describe_type(const assay_module *m, assay_id type, driver_varying *v);
bool driver_describe_varying(const assay_module *m, assay_id variable, assay_id type,
                             driver_varying *v);
/* Built-ins other than Position are left out. */
bool driver_list_varyings(assay_arena *arena, const assay_module *m, uint32_t storage,
                          driver_varyings *all);

/* mesh.c: a mesh shader changed so that all its outputs reach a fragment shader. Point n has those
 * of vertex n and primitive n, and n itself at DRAW_POSITION. */
typedef struct driver_probe {
    const assay_binary *module; /* NULL if an output is of a kind that cannot */
    driver_varyings outputs;
    uint32_t points, output_bytes;
} driver_probe;

driver_probe driver_probe_mesh(assay_arena *arena, const assay_binary *subject);

/* companions.c */
const assay_binary *driver_vertex_feeder(assay_arena *arena, const driver_varyings *inputs);
/* These write each location to the buffer of that binding in the set. */
const assay_binary *driver_geometry_keeper(assay_arena *arena, const driver_varyings *outputs,
                                           uint32_t set);
const assay_binary *driver_fragment_keeper(assay_arena *arena, const driver_varyings *outputs,
                                           uint32_t set);
const assay_binary *driver_task_feeder(assay_arena *arena, const uint32_t *payload, uint32_t count);
/* Copies that word of a draw's output, at binding 0, to the start of binding 1. */
const assay_binary *driver_word_copier(assay_arena *arena, uint32_t word);
const assay_binary *driver_idle_fragment_shader(assay_arena *arena);

/* dispatch.c. Updates the stores and returns NULL, or returns why the job did not run. */
const char *driver_execute(assay_arena *arena, assay_driver *driver, const assay_job *job,
                           const driver_draw *draw);
/* device.c: "llvmpipe (LLVM 15.0.6, 256 bits), Mesa 22.3.6". */
const char *driver_description(assay_arena *arena, const assay_driver *driver);

/* ---- trial.c: one input for a module, as a job, and what the interpreter makes of it ---- */

typedef struct driver_result {
    assay_store *store;
    assay_place first; /* the place of its first word */
    uint32_t lanes;    /* of an output: how many words of each four it has */
} driver_result;

typedef struct driver_trial {
    assay_program *program;
    assay_inputs *inputs;
    assay_job job;
    driver_draw draw;
    ASSAY_VEC(assay_image) images;    /* before the run */
    ASSAY_VEC(driver_result) results; /* the stores that the shader may write */
    uint32_t word_count;              /* of all those */
    assay_value *expected; /* for each of those words; `inst` is 0 if it is not written */
} driver_trial;

/* The same arguments give the same trial. Returns NULL, or why there is none. */
const char *driver_prepare_trial(assay_arena *arena, const assay_binary *module,
                                 const assay_inputs *given, uint32_t subgroup_size,
                                 driver_trial *trial);
/* The first word that no device could give, or UINT32_MAX. Counts the written words that were
 * judged. */
uint32_t driver_find_wrong_word(assay_arena *arena, const driver_trial *trial,
                                const uint32_t *found, uint32_t *judged);

/* varyings.c. Sets the stage's inputs and fills in the draw; returns NULL, or why it cannot. */
const char *driver_prepare_draw(assay_arena *arena, const assay_module *m, driver_trial *trial);
/* Of 32-bit scalars, all zero. */
assay_store *driver_new_store(assay_arena *arena, const char *name, assay_scalar_class scalar_class,
                              uint32_t lanes, uint32_t width, uint32_t height);

/* script.c: AmberScript that expects the right value of that word, or only the end of the run if
 * that is UINT32_MAX. NULL for a mesh shader, which Amber lacks. */
const char *driver_script(assay_arena *arena, const driver_trial *trial, uint32_t word,
                          uint32_t wrong_bits);

#endif
