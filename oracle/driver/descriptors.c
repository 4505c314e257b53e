/* The descriptors that a module uses. */
#include "draw.h"

#include <assay/unstable/analysis.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

enum { IMAGE_DIM = 1, IMAGE_ARRAYED = 3, IMAGE_MULTISAMPLED, IMAGE_SAMPLED };

uint32_t driver_decoration(const assay_module *m, assay_id id, uint32_t decoration) {
    const assay_use *found = assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration);
    return found ? found[1].word : 0;
}

static const char *describe_handle(const assay_module *m, assay_id type, driver_descriptor *d) {
    const assay_inst *def = assay_def(m, type);
    d->is_sampler = def->opcode == SpvOpTypeSampler;
    d->is_combined = def->opcode == SpvOpTypeSampledImage;
    d->kind = ASSAY_ATTACH_SAMPLED_IMAGE;
    if (d->is_sampler) return NULL;
    d->image = d->is_combined ? assay_operand_def(m, def, 0) : def;
    if (d->image->opcode != SpvOpTypeImage || assay_word(d->image, IMAGE_DIM) != SpvDim2D ||
        assay_word(d->image, IMAGE_ARRAYED) || assay_word(d->image, IMAGE_MULTISAMPLED))
        return "of all handles, only samplers and plain 2D images can be given to a device";
    if (assay_word(d->image, IMAGE_SAMPLED) == 2) d->kind = ASSAY_ATTACH_STORAGE_IMAGE;
    return NULL;
}

static const char *describe(const assay_module *m, driver_descriptor *d) {
    uint32_t storage = assay_word(d->variable, 0);
    assay_id type = assay_pointee(m, assay_type(d->variable));
    if (!type) return "it uses an untyped buffer";
    d->set = driver_decoration(m, d->variable->id, SpvDecorationDescriptorSet);
    d->binding = driver_decoration(m, d->variable->id, SpvDecorationBinding);
    if (assay_opcode_of(m, type) == SpvOpTypeArray ||
        assay_opcode_of(m, type) == SpvOpTypeRuntimeArray) {
        d->count = (uint32_t)ASSAY_MIN(assay_element_count(m, type), UINT32_MAX);
        type = assay_element_type(m, type, 0);
    }
    if (storage == SpvStorageClassUniformConstant) return describe_handle(m, type, d);
    if (storage == SpvStorageClassPushConstant) d->kind = ASSAY_ATTACH_PUSH_CONSTANTS;
    if (storage == SpvStorageClassUniform && !(assay_traits(m, type) & ASSAY_TRAIT_BUFFER_BLOCK))
        d->kind = ASSAY_ATTACH_UNIFORM;
    return NULL;
}

driver_descriptors driver_descriptors_of(assay_arena *arena, const assay_module *m) {
    driver_descriptors all = {0};
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        if ((global->opcode != SpvOpVariable && global->opcode != SpvOpUntypedVariableKHR) ||
            !assay_is_used(m, global->id))
            continue;
        uint32_t storage = assay_word(global, 0);
        if (storage != SpvStorageClassUniformConstant && storage != SpvStorageClassUniform &&
            storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassPushConstant)
            continue;
        driver_descriptor d = {global, .kind = ASSAY_ATTACH_STORAGE, .count = 1};
        const char *problem = describe(m, &d);
        if (problem)
            all.problem = problem;
        else
            assay_push(arena, &all.used, d);
    }
    return all;
}
