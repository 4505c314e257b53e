#include "analysis/cost.h"
#include "ir/queries.h"

enum {
    IMAGE_COST = 16,       /* the sampler takes a quad at a time */
    INPUT_COST = 2,        /* of interpolating one component */
    WIDEST_AGGREGATE = 16, /* stands for the registers of a struct or an array */
    /* A longer loop is taken to be short of registers, which also keeps deep nests linear. */
    MOST_BLOCKS = 256
};

static uint32_t scalars_of(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    if (!def) return 0;
    if (def->opcode == SpvOpTypeMatrix)
        return assay_word(def, 1) * assay_lane_count(m, assay_word(def, 0));
    if (def->opcode == SpvOpTypeStruct || def->opcode == SpvOpTypeArray) return WIDEST_AGGREGATE;
    return assay_bit_width(m, type) ? assay_lane_count(m, type) : 0;
}

static bool divides_by_constant(const assay_module *m, const assay_inst *inst) {
    return assay_is(inst, ASSAY_OP_DIVIDES) && !assay_operand_def(m, inst, 1)->block;
}

uint32_t assay_varying_cost(const assay_module *m, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    if (!op->cost || !inst->id) return op->cost;
    if (op->properties & ASSAY_OP_USES_IMAGE) return IMAGE_COST;
    uint32_t lanes = scalars_of(m, assay_type(inst));
    if (op->code == SpvOpLoad)
        return assay_storage_class_of(m, assay_word(inst, 0)) == SpvStorageClassInput
                   ? INPUT_COST * lanes
                   : 1;
    if (!(op->properties & ASSAY_OP_COMPUTES)) return op->cost * lanes;
    assay_id first = assay_type_of(m, assay_word(inst, first_argument(inst)));
    if (op->code == SpvOpMatrixTimesMatrix) return lanes * (uint32_t)assay_element_count(m, first);
    if (op->code == SpvOpVectorTimesMatrix) return lanes * scalars_of(m, first);
    uint32_t each = divides_by_constant(m, inst) ? assay_op(SpvOpIMul)->cost : op->cost;
    return each * ASSAY_MAX(lanes, scalars_of(m, first));
}

static bool is_for_scalar_unit(const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    return assay_is_uniform(inst) && op->result_class != ASSAY_SCALAR_FLOAT &&
           op->operand_class != ASSAY_SCALAR_FLOAT &&
           !(op->properties & (ASSAY_OP_CONTRACTS | ASSAY_OP_USES_IMAGE | ASSAY_OP_DIVIDES));
}

uint32_t assay_cost(const assay_module *m, const assay_inst *inst) {
    uint32_t cost = assay_varying_cost(m, inst);
    return is_for_scalar_unit(inst) ? cost != 0 : cost;
}

uint32_t assay_registers(const assay_module *m, const assay_inst *inst) {
    if (!assay_type(inst) || is_for_scalar_unit(inst)) return 0;
    uint32_t width = assay_bit_width(m, assay_type(inst));
    return width == 1 ? 0 : scalars_of(m, assay_type(inst)) * (width == 64 ? 2 : 1);
}

/* A ray query's or a cooperative matrix's state is large, and shows in no value. */
static bool hides_registers(const assay_module *m, const assay_inst *inst) {
    return inst->opcode == SpvOpRayQueryProceedKHR || inst->opcode == SpvOpFunctionCall ||
           assay_is(inst, ASSAY_OP_REPACKS) ||
           (assay_type(inst) &&
            assay_is(assay_def(m, assay_type(inst)), ASSAY_OP_COOPERATIVE_TYPE));
}

uint32_t assay_loop_pressure(assay_arena *arena, const assay_loop *loop) {
    const assay_func *f = loop->header->func;
    const assay_module *m = f->module;
    if (loop->end - loop->header->order > MOST_BLOCKS) return ASSAY_FREE_REGISTERS;
    assay_mark mark = assay_arena_mark(arena);
    assay_map counted = {0};
    uint32_t pressure = 0;
    assay_foreach_phi (phi, loop->header) pressure += assay_registers(m, phi);
    for (uint32_t i = loop->header->order; i < loop->end && pressure < ASSAY_FREE_REGISTERS; i++) {
        assay_foreach_inst (inst, f->placed.items[i]) {
            if (hides_registers(m, inst)) pressure += ASSAY_FREE_REGISTERS;
            if (inst->opcode == SpvOpPhi) continue;
            assay_foreach_id_operand (use, inst) {
                const assay_inst *def = assay_def(m, use->word);
                if (def->home == ASSAY_IN_BLOCK && !assay_loop_contains(loop, def->block) &&
                    !(*assay_map_at(arena, &counted, def->id))++)
                    pressure += assay_registers(m, def);
            }
        }
    }
    assay_arena_rewind(arena, mark);
    return pressure;
}
