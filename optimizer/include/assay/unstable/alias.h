/* Alias analysis: the place that a pointer names, and the accesses that may touch it. Nothing here
 * is cached in the module; a pass builds it in its scratch arena. */
#ifndef ASSAY_ALIAS_H
#define ASSAY_ALIAS_H

#include <assay/unstable/types.h>

typedef struct assay_access_path assay_access_path;

/* Its other name, which goes to the oracle's type in a file that includes inputs.h. */
#ifndef ASSAY_INPUTS_H
#define assay_place assay_access_path
#endif

/* A plain load or store has a place. Every other access has a reach instead. */
typedef struct assay_access {
    assay_inst *inst; /* set it to NULL to hide the access from later scans */
    assay_access_path *place;
    uint32_t position;
    assay_id value; /* the pass's own; starts as ASSAY_NO_ID */
    uint8_t reach;
    bool reads, writes;
} assay_access;

typedef ASSAY_VEC(assay_access *) assay_accesses;

/* Where pointers start: a variable, or a parameter, phi or the like that could point anywhere. */
typedef struct assay_origin {
    assay_inst *def;
    uint32_t storage_class;
    uint8_t reached_by;
    bool is_tracked;  /* false if Volatile, Coherent, or not understood */
    bool is_aliased;  /* may overlap any other origin of its kind of memory */
    uint64_t binding; /* stands for a buffer's set and binding; 0 if it has none */
    assay_accesses *accesses;
} assay_origin;

/* A step is a constant index, or this bit and the id of any other index. */
#define ASSAY_DYNAMIC_STEP 0x80000000u
uint32_t assay_step_of(const assay_module *m, assay_id index);

/* An origin and a path into it. Equal paths give the same object. */
struct assay_access_path {
    assay_origin *origin;
    assay_access_path *parent;
    const uint32_t *steps;
    uint32_t depth, number;
    assay_id type;
    bool is_dynamic; /* some step is, or the origin is computed */
    bool in_bounds;  /* certain to exist: no step is dynamic, or picks from an array of unknown size
                      */
    void *data;      /* the pass's own; starts as NULL */
};

typedef struct assay_memory {
    assay_module *module;
    assay_arena *arena;
    bool trusts_storage_classes;
    assay_map by_pointer, by_step;
    uint32_t place_count;
    /* The rest is filled by assay_find_accesses. Each list ascends by position. */
    assay_accesses plain, wild, buffers, workgroup, others;
    bool has_unstructured_cycle;
} assay_memory;

/* Before legalization, a parameter's storage class says nothing of what it points to. */
assay_memory *assay_memory_create(assay_arena *arena, assay_module *m, bool before_legalization);
assay_access_path *assay_place_of(assay_memory *memory, assay_id pointer);
bool assay_may_overlap(const assay_memory *memory, const assay_access_path *a,
                       const assay_access_path *b);
/* Whether `inner` is `outer` or a part of it, provided that their dynamic indices have not been
 * computed anew in between. */
bool assay_place_covers(const assay_access_path *outer, const assay_access_path *inner);
/* Whether no step from `first` on is dynamic or out of range. */
bool assay_steps_are_literal(const assay_module *m, const assay_access_path *place, uint32_t first);
bool assay_is_buffer_class(uint32_t storage_class);
/* Whether no other invocation can see the place. */
bool assay_is_unshared(const assay_module *m, const assay_access_path *place);
bool assay_has_stage(const assay_module *m, uint32_t execution_model);

/* ---- The accesses of a function ---- */

/* Lists all accesses but the loads of read-only memory. Needs ASSAY_CONTROL_FLOW. Numbers the
 * reachable instructions in the order of the blocks: the `scratch` of an instruction becomes its
 * position, and that of a block a position just before its first instruction. */
void assay_find_accesses(assay_memory *memory, assay_func *f);

/* Makes a plain access stand for `inst`, which is now the first access of a later block. */
void assay_move_access(assay_access *access, assay_inst *inst);

/* Walks the accesses that may overlap a place, from either end of a range of positions. To keep
 * passes linear it looks at `budget` of them at most, and then yields one that reads and writes
 * everything and has no instruction. */
typedef struct assay_scan {
    const assay_memory *memory;
    const assay_access_path *place;
    struct assay_scan_list {
        assay_access **items;
        uint32_t first, end;
    } lists[2];
    uint32_t budget;
    assay_access unknown;
} assay_scan;

/* Both ends are left out. */
assay_scan assay_scan_between(const assay_memory *memory, const assay_access_path *place,
                              uint32_t after, uint32_t before);
assay_access *assay_scan_next(assay_scan *scan);
assay_access *assay_scan_previous(assay_scan *scan);

bool assay_loop_may_write(const assay_memory *memory, const assay_loop *loop,
                          const assay_access_path *place);
/* Whether the place may be written on a way from `from` to `to`, which `from` dominates. */
bool assay_may_write_between(const assay_memory *memory, const assay_access_path *place,
                             const assay_inst *from, const assay_inst *to);

/* ---- Pointers ---- */

/* A load or store that is neither Volatile nor takes part in synchronization. */
bool assay_is_plain_access(const assay_inst *inst);

typedef struct assay_pointer_uses {
    assay_insts chains; /* each after its base */
    assay_insts loads, stores;
} assay_pointer_uses;

/* False if the pointer has any use but access chains and plain loads and stores through it. */
bool assay_find_pointer_uses(assay_arena *arena, const assay_module *m, assay_id pointer,
                             assay_pointer_uses *uses);
/* The origin's id, followed by the id of each index on the way to the pointer. */
assay_words assay_flatten_pointer(assay_arena *arena, const assay_module *m, assay_id pointer);
/* ASSAY_NO_ID if the path does not fit the type. */
assay_id assay_path_type(const assay_module *m, const assay_id *path, uint32_t count);
/* The pointer for a flattened path; emits an access chain if it has indices. */
assay_id assay_emit_pointer(assay_module *m, assay_inst *before, const assay_id *path,
                            uint32_t count);

/* For a pointer that was built anew from a flattened one. */
void assay_keep_pointer_protections(assay_module *m, assay_id from, assay_id to);

/* The scalars in a type whose values may be taken apart, built and selected. 0 if there are over
 * `limit`, or it holds a handle, a pointer, or a narrow type that the module may only store. */
uint32_t assay_computable_scalars(const assay_module *m, assay_id type, uint32_t limit);
/* Whether a load through the pointer is harmless where the shader did not ask for it. */
bool assay_is_safe_to_load(const assay_module *m, assay_id pointer);
/* Whether the instruction may run anywhere that its operands are available. For one place, motion.h
 * may allow more. */
bool assay_can_speculate(assay_module *m, const assay_inst *inst);

#endif
