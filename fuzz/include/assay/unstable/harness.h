/* The fuzz targets, apart from any engine. docs/fuzzing.md describes each. */
#ifndef ASSAY_HARNESS_H
#define ASSAY_HARNESS_H

#include <assay/unstable/checker.h>
#include <assay/unstable/generate.h>

/* A module and the passes to run on it. */
typedef struct assay_case {
    const assay_binary *module;
    uint32_t recipe;     /* picks the passes and options, where the user named none; 0 is -O */
    assay_strings flags; /* in place of the recipe, if there are any */
} assay_case;

/* A module whose generator word has this top byte carries its recipe in the other three. */
enum { ASSAY_RECIPE_MARK = 0xA5, ASSAY_RECIPE_MASK = 0xFFFFFF };

/* The plan with its own flags, or if it has neither flags nor a command, with the recipe's. */
assay_plan assay_case_plan(assay_arena *arena, const assay_plan *plan, assay_case input);

typedef struct assay_target {
    const char *name;
    /* One of the two. Input that is to be refused fails with ASSAY_BAD_INPUT or ASSAY_PAST_LIMIT. A
     * fault that `run` finds fails with ASSAY_BROKEN; a decoded case is for assay_check. */
    void (*run)(assay_arena *arena, const uint8_t *data, size_t size);
    assay_case (*decode)(assay_arena *arena, const uint8_t *data, size_t size);
    /* How often an engine should mutate an input as a module, and not as bytes. */
    unsigned module_percent;
} assay_target;

/* Ends with a NULL name. */
extern const assay_target assay_targets[];
const assay_target *assay_find_target(const char *name);

/* Writes a mutant of the module in `data`, or of a generated one if that is none, with parts of
 * `other` if that is one. Returns its size, or 0 if it would not fit. `out` may be `data`. */
size_t assay_mutate_bytes(assay_context *context, const uint8_t *data, size_t size,
                          const uint8_t *other, size_t other_size, uint8_t *out, size_t capacity,
                          uint64_t seed);

/* The same, where `generator`, unless NULL, says which modules to generate. */
size_t assay_mutate_or_generate(assay_context *context, const uint8_t *data, size_t size,
                                const uint8_t *other, size_t other_size, uint8_t *out,
                                size_t capacity, uint64_t seed, const assay_gen_options *generator);
/* As a campaign tells them to an engine, in ASSAY_FUZZ_GENERATOR. NULL text gives the defaults. */
const char *assay_gen_options_text(assay_arena *arena, const assay_gen_options *options);
assay_gen_options assay_gen_options_parse(const char *text);

/* Random edits, against a model of def-use that is too simple to be wrong. */
void assay_check_edits(assay_arena *arena, const uint8_t *data, size_t size);

#endif
