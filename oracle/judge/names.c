#include <assay/unstable/judge.h>

const char *assay_difference_name(assay_difference_kind kind) {
    static const char *const names[] = {"value", "undefined-value", "undefined-behaviour",
                                        "race",  "no-end",          "interface"};
    return names[kind];
}
