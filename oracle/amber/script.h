/* A parsed AmberScript, and the parser's parts. */
#ifndef ASSAY_AMBER_SCRIPT_H
#define ASSAY_AMBER_SCRIPT_H

#include <assay/unstable/amber.h>

typedef enum amber_language { AMBER_GLSL, AMBER_HLSL, AMBER_ASSEMBLY, AMBER_HEX } amber_language;

typedef struct amber_shader {
    const char *name, *source;
    amber_language language;
    bool is_inline;
    uint32_t line;    /* of its SHADER command */
    uint32_t version; /* of SPIR-V, as in a module's header; 0 if not given */
    const assay_binary *module;
} amber_shader;

typedef struct amber_pipeline {
    amber_shader *shader;
    assay_job job;
} amber_pipeline;

typedef enum amber_comparison {
    AMBER_EQ,
    AMBER_NE,
    AMBER_LT,
    AMBER_LE,
    AMBER_GT,
    AMBER_GE
} amber_comparison;
extern const char *const assay_amber_comparisons[6];

typedef struct amber_tolerance {
    double amount;
    bool is_percentage;
} amber_tolerance;

/* As a scalar of the buffer, and as it was written. */
typedef struct amber_value {
    uint64_t bits;
    double real;
} amber_value;

typedef enum amber_action {
    AMBER_RUN,
    AMBER_COPY,
    AMBER_REPEAT,
    AMBER_EXPECT_VALUES,
    AMBER_EXPECT_COLOUR,
    AMBER_EXPECT_SAME,
    AMBER_EXPECT_RMSE
} amber_action;

typedef struct amber_command {
    amber_action action;
    uint32_t line;
    amber_pipeline *pipeline;
    uint32_t groups[3];
    uint32_t times, length; /* of a REPEAT, whose commands follow it */
    assay_store *buffer, *other;
    uint32_t origin[2], extent[2]; /* in pixels; for values, origin[0] is a byte offset */
    amber_comparison comparison;
    amber_tolerance tolerances[4];
    uint32_t tolerance_count;
    ASSAY_VEC(amber_value) values;
} amber_command;

struct assay_amber {
    ASSAY_VEC(amber_command) commands;
    const char *unsupported; /* then there are no commands */
};

/* ---- Words ---- */

typedef struct amber_parser {
    assay_arena *arena;
    assay_amber *script;
    assay_amber_options options;
    const char *at; /* in text that ends with a NUL */
    uint32_t line;
    size_t bytes;    /* of all buffers so far */
    assay_map names; /* hash of a kind and a name -> index in `named` + 1 */
    ASSAY_VEC(struct amber_named) named;
} amber_parser;

typedef struct amber_named {
    const char *kind, *name;
    void *thing;
} amber_named;

_Noreturn void assay_amber_fail(amber_parser *p, const char *format, ...) ASSAY_PRINTF(2, 3);
/* Ends the parse of a script that may be sound, but needs more than Assay has. */
_Noreturn void assay_amber_unsupported(amber_parser *p, const char *what);

bool assay_amber_line_ends(amber_parser *p);
void assay_amber_end_line(amber_parser *p);
/* Skips to the next word on any line. False at the end of the text. */
bool assay_amber_more(amber_parser *p);
/* The next word of this line; `what` names it in the error if there is none. */
const char *assay_amber_word(amber_parser *p, const char *what);
bool assay_amber_accept(amber_parser *p, const char *keyword);
void assay_amber_require(amber_parser *p, const char *keyword);
bool assay_amber_number_follows(amber_parser *p);
uint32_t assay_amber_count(amber_parser *p, const char *what);
double assay_amber_real(amber_parser *p, const char *word);
/* Skips to the next line of a block. False after its END. */
bool assay_amber_in_block(amber_parser *p, const char *block);
/* The lines up to one that holds only END. */
const char *assay_amber_raw_block(amber_parser *p);
assay_text assay_amber_file(amber_parser *p, const char *name);

void assay_amber_declare(amber_parser *p, const char *kind, const char *name, void *thing);
/* Reads a name, and returns what was declared under it. */
void *assay_amber_reference(amber_parser *p, const char *kind);

/* ---- Buffers ---- */

assay_item_format assay_amber_data_type(amber_parser *p);
amber_value assay_amber_value(amber_parser *p, const assay_item_format *format);
void assay_amber_parse_buffer(amber_parser *p);
void assay_amber_parse_image(amber_parser *p);

/* Of the scalar with this index, counting no padding. */
size_t assay_item_offset(const assay_item_format *format, size_t index);
size_t assay_store_scalars(const assay_store *store);
uint64_t assay_store_bits(const assay_store *store, size_t offset);
void assay_store_put(assay_store *store, size_t index, uint64_t bits);

void assay_amber_parse_pipeline(amber_parser *p, bool derived);
void assay_amber_parse_sampler(amber_parser *p);

/* NULL if it holds; else what was found. Sets `undefined` if that cannot be told. */
const char *assay_amber_check(assay_arena *arena, const amber_command *command, bool *undefined);

/* Sets the shader's module and returns NULL, or returns why the compiler could not be run. */
const char *assay_amber_compile(assay_arena *arena, amber_shader *shader);

/* The parts of a script. A combined image takes the sampler that is named `linear`. */
void assay_amber_write_shader(assay_arena *arena, assay_text *out, const char *type_and_name,
                              const assay_binary *module);
void assay_amber_write_buffer(assay_arena *arena, assay_text *out, const assay_store *store);
/* Returns the attachment after the last element of this one's binding. */
const assay_attachment *assay_amber_write_binding(assay_arena *arena, assay_text *out,
                                                  const assay_attachment *first,
                                                  const assay_attachment *end);
void assay_amber_expect_word(assay_arena *arena, assay_text *out, const assay_store *store,
                             uint32_t offset, assay_value right, uint32_t wrong);

#endif
