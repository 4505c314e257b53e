#ifndef ASSAY_COMPAT_OPTIONS_H
#define ASSAY_COMPAT_OPTIONS_H

#include <assay/spirv_tools.h>

struct spv_validator_options_t {
    bool before_legalization, relax_logical_pointer, relax_store_struct;
};

/* Zeroed, these are the defaults. */
struct spv_optimizer_options_t {
    bool skip_validation, preserve_bindings, preserve_spec_constants;
    uint32_t max_id_bound;
    spv_validator_options_t validator;
};

#endif
