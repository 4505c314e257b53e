#ifndef ASSAY_COMPAT_TOKEN_H
#define ASSAY_COMPAT_TOKEN_H

/* Newer programs call overloads that older headers lack. Left to the real library, those would be
 * run on our object, so they are declared here, each before a member of the same result type. */
// clang-format off
#ifdef ASSAY_LACKS_PIPELINE_OVERLOADS
#define SetTimeReport(out)                                                                         \
    RegisterPerformancePasses(bool preserve_interface);                                            \
    Optimizer &RegisterSizePasses(bool preserve_interface);                                        \
    Optimizer &RegisterLegalizationPasses(bool preserve_interface);                                \
    Optimizer &SetTimeReport(out)
#endif
#ifdef ASSAY_LACKS_FLAG_OVERLOADS
#define FlagHasValidForm(parameter)                                                                \
    RegisterPassFromFlag(const std::string &flag, bool preserve_interface);                        \
    bool RegisterPassesFromFlags(const std::vector<std::string> &flags, bool preserve_interface);  \
    bool FlagHasValidForm(parameter)
#endif
// clang-format on
#include <spirv-tools/optimizer.hpp>
#undef SetTimeReport
#undef FlagHasValidForm

/* A pass is the flags that do its work, or else the reason why Assay cannot. */
struct spvtools::Optimizer::PassToken::Impl {
    std::vector<std::string> flags;
    std::string refusal;
};

#endif
