/* A pass outside Assay's tree. Its file ends with
 *     ASSAY_PLUGIN(&my_pass);
 * and is then built as a shared object for `assay --load`, or linked into a fuzz target. */
#ifndef ASSAY_PLUGIN_H
#define ASSAY_PLUGIN_H

#include <assay/unstable/pass.h>

typedef struct assay_plugin {
    /* Changes with the IR's structures, which a plugin reads directly. */
    size_t layout;
    const assay_pass *passes[16]; /* up to a NULL */
} assay_plugin;

#define ASSAY_PLUGIN_LAYOUT                                                                        \
    (sizeof(assay_inst) + 3 * sizeof(assay_block) + 11 * sizeof(assay_func) +                      \
     37 * sizeof(assay_module) + 127 * sizeof(assay_pass) + 1021 * (size_t)ASSAY_KIND_COUNT)

extern const assay_plugin assay_this_plugin;
#define ASSAY_PLUGIN(...)                                                                          \
    const assay_plugin assay_this_plugin = {ASSAY_PLUGIN_LAYOUT, {__VA_ARGS__}}

#endif
