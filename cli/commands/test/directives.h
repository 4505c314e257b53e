/* The comment lines of a file test that say something to `assay test`. */
#ifndef ASSAY_CLI_DIRECTIVES_H
#define ASSAY_CLI_DIRECTIVES_H

#include <assay/unstable/containers.h>

typedef enum directive {
    PASSES,
    WITH,
    INPUT,
    ROBUST,
    RUN,
    CHECK,
    CHECK_NOT,
    EXPECT,
    ERROR,
    NEEDS,
    NO_DIRECTIVE
} directive;

extern const char *const test_directive_names[NO_DIRECTIVE];

typedef struct line {
    const char *text; /* with its line end; --update replaces it */
    int length;
    const char *ending;
    directive directive;
    const char *value;
} line;

typedef ASSAY_VEC(line) test_lines;

/* Fails on a comment that was meant for a directive but is none, since it would check nothing. */
test_lines test_read_lines(assay_arena *arena, assay_text file);

#endif
