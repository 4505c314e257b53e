/* Sets of shader stages. */
#ifndef ASSAY_STAGES_H
#define ASSAY_STAGES_H

#include <assay/unstable/ir.h>

enum {
    VERTEX = 1 << 0,
    CONTROL = 1 << 1,
    EVALUATION = 1 << 2,
    GEOMETRY = 1 << 3,
    FRAGMENT = 1 << 4,
    COMPUTE = 1 << 5,
    TASK = 1 << 6,
    MESH = 1 << 7,
    RAY_GENERATION = 1 << 8,
    INTERSECTION = 1 << 9,
    ANY_HIT = 1 << 10,
    CLOSEST_HIT = 1 << 11,
    MISS = 1 << 12,
    CALLABLE = 1 << 13,
    TESSELLATION = CONTROL | EVALUATION,
    BEFORE_RASTER = VERTEX | TESSELLATION | GEOMETRY | MESH,
    IN_WORKGROUPS = COMPUTE | TASK | MESH,
    ON_HIT = INTERSECTION | ANY_HIT | CLOSEST_HIT,
    TRACING = RAY_GENERATION | CLOSEST_HIT | MISS,
    RAY_STAGES = ON_HIT | TRACING | CALLABLE,
    ALL_STAGES = (1 << 14) - 1
};

/* Of an execution model; 0 for one that Vulkan lacks. */
unsigned assay_stage_of(uint32_t model);
/* By the id of a function: the stages of the entry points that lead to it. */
uint16_t *assay_stages_of_functions(assay_arena *arena, const assay_module *m, bool *is_recursive);
/* The stages that may hold the instruction, as far as its opcode and the execution modes tell. */
unsigned assay_stages_of_inst(const assay_module *m, const assay_inst *inst);

#endif
