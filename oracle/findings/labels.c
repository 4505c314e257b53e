#include <assay/internal/labels.h>

const char *assay_label_text(assay_arena *arena, const assay_binary *binary,
                             const char *const *names, assay_id label) {
    const assay_raw_inst *def = assay_raw_def(binary, label);
    return def && def->opcode == SpvOpLabel ? assay_format(arena, "%%%s", names[label])
                                            : assay_format(arena, "%%%u", label);
}
