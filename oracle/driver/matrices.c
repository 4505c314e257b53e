/* A device's cooperative matrices. The oldest Vulkan headers that we build with lack the extension,
 * so its numbers and structures are stated here. */
#include "driver.h"

#include <assay/unstable/types.h>

enum {
    MATRIX_FEATURES_TYPE = 1000506000,
    MATRIX_PROPERTIES_TYPE = 1000506001,
    /* VkComponentTypeKHR, each from the narrowest up. */
    FIRST_FLOAT = 0,
    FIRST_SIGNED = 3,
    FIRST_UNSIGNED = 7
};

void driver_enable_matrices(assay_arena *arena, assay_driver *d, VkDeviceCreateInfo *info) {
    d->list_matrix_products(d->physical, &d->matrix_product_count, NULL);
    d->matrix_products = ASSAY_NEW_ARRAY(arena, driver_matrix_product, d->matrix_product_count);
    for (uint32_t i = 0; i < d->matrix_product_count; i++)
        d->matrix_products[i].type = MATRIX_PROPERTIES_TYPE;
    d->list_matrix_products(d->physical, &d->matrix_product_count, d->matrix_products);
    d->matrix_features = (driver_matrix_features){MATRIX_FEATURES_TYPE, &d->features, VK_TRUE};
    info->pNext = &d->matrix_features;
}

static bool is_component(const assay_inst *scalar, uint32_t component) {
    uint32_t doublings = __builtin_ctz(assay_word(scalar, 0) / 8);
    if (scalar->opcode == SpvOpTypeFloat)
        return scalar->count == 1 && component == FIRST_FLOAT + doublings - 1;
    return component == FIRST_SIGNED + doublings || component == FIRST_UNSIGNED + doublings;
}

/* A specialization constant matches nothing. */
static bool is_constant(const assay_module *m, const assay_inst *type, uint32_t operand,
                        uint32_t value) {
    const assay_inst *constant = assay_def(m, assay_word(type, operand));
    return constant->opcode == SpvOpConstant && assay_word(constant, 0) == value;
}

bool driver_has_matrix(const assay_driver *d, const assay_module *m, const assay_inst *type) {
    enum { COMPONENT, SCOPE, ROWS, COLUMNS, USE };
    const assay_inst *scalar = assay_def(m, assay_word(type, COMPONENT));
    for (uint32_t i = 0; i < d->matrix_product_count; i++) {
        const driver_matrix_product *p = &d->matrix_products[i];
        /* A, B, the addend and the result. */
        const uint32_t rows[] = {p->m, p->k, p->m, p->m}, columns[] = {p->k, p->n, p->n, p->n};
        for (uint32_t k = 0; k < ASSAY_COUNT(rows); k++)
            if (is_component(scalar, p->components[k]) && is_constant(m, type, SCOPE, p->scope) &&
                is_constant(m, type, ROWS, rows[k]) && is_constant(m, type, COLUMNS, columns[k]) &&
                is_constant(m, type, USE, ASSAY_MIN(k, 2)))
                return true;
    }
    return false;
}
