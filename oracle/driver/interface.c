/* A stage's inputs and outputs, as a draw sees them. */
#include "draw.h"

#include <assay/unstable/decorations.h>
#include <assay/unstable/types.h>

static bool is_decorated(const assay_module *m, assay_id id, uint32_t decoration) {
    return assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration);
}

bool driver_describe_type(const assay_module *m, assay_id type, driver_varying *v) {
    if (assay_opcode_of(m, type) == SpvOpTypeArray) {
        v->length = (uint32_t)ASSAY_MIN(assay_element_count(m, type), DRAW_LOCATIONS);
        type = assay_element_type(m, type, 0);
    }
    const assay_inst *scalar = assay_def(m, assay_scalar_type(m, type));
    if ((scalar->opcode != SpvOpTypeInt && scalar->opcode != SpvOpTypeFloat) ||
        assay_word(scalar, 0) != 32)
        return false;
    v->scalar_class = scalar->opcode == SpvOpTypeFloat ? ASSAY_SCALAR_FLOAT
                      : assay_word(scalar, 1)          ? ASSAY_SCALAR_SINT
                                                       : ASSAY_SCALAR_UINT;
    v->lanes = assay_lane_count(m, type);
    return true;
}

bool driver_describe_varying(const assay_module *m, assay_id variable, assay_id type,
                             driver_varying *v) {
    if (!driver_describe_type(m, type, v)) return false;
    v->is_flat = is_decorated(m, variable, SpvDecorationFlat);
    v->location = driver_decoration(m, variable, SpvDecorationLocation);
    return v->location < DRAW_POSITION && v->location + v->length <= DRAW_POSITION &&
           !is_decorated(m, variable, SpvDecorationComponent) &&
           !is_decorated(m, variable, SpvDecorationIndex);
}

bool driver_list_varyings(assay_arena *arena, const assay_module *m, uint32_t storage,
                          driver_varyings *all) {
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        if (global->opcode != SpvOpVariable || assay_word(global, 0) != storage) continue;
        driver_varying v = {DRAW_POSITION, 0, 4, ASSAY_SCALAR_FLOAT,
                            .built_in = SpvBuiltInPosition};
        bool has_location = is_decorated(m, global->id, SpvDecorationLocation);
        assay_id type = assay_pointee(m, assay_type(global));
        if (has_location && !driver_describe_varying(m, global->id, type, &v)) return false;
        v.is_built_in = !has_location;
        if (has_location ||
            (is_decorated(m, global->id, SpvDecorationBuiltIn) &&
             driver_decoration(m, global->id, SpvDecorationBuiltIn) == SpvBuiltInPosition))
            assay_push(arena, all, v);
    }
    return true;
}
