#ifndef ASSAY_COMPAT_TOKEN_H
#define ASSAY_COMPAT_TOKEN_H

#include <spirv-tools/optimizer.hpp>

/* A pass is the flags that do its work, or else the reason why Assay cannot. */
struct spvtools::Optimizer::PassToken::Impl {
    std::vector<std::string> flags;
    std::string refusal;
};

#endif
