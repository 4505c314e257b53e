/* What the rules of the environment share. They run on a module whose invariants hold, and go on
 * past a broken rule. A number such as 06677 cites Vulkan's VUID-StandaloneSpirv-...-06677. */
#ifndef ASSAY_ENVIRONMENT_H
#define ASSAY_ENVIRONMENT_H

#include "stages.h"
#include "verify/verifier.h"

#include <assay/unstable/pass.h>

/* Those of one id or member, groups included. A value counts only if its decoration is present. */
typedef struct decorations {
    uint64_t present; /* see has */
    uint32_t offset, array_stride, matrix_stride, location, component, index, built_in;
    struct decorations *members;
} decorations;

/* What a type is or contains, not looking through pointers. */
enum {
    CONTAINS_8_BITS = 1 << 0,  /* without the capability to compute with them */
    CONTAINS_16_BITS = 1 << 1, /* the same */
    CONTAINS_BOOL = 1 << 2,
    CONTAINS_OPAQUE = 1 << 3,
    CONTAINS_BLOCK = 1 << 4,
    CONTAINS_LAYOUT = 1 << 5,
    CONTAINS_UNINTERPOLATED = 1 << 6 /* integers or doubles */
};

/* One way of breaking a rule: its name and a case of it, such as the capability that is missing.
 * The case holds no id, so that two modules can be compared. */
typedef struct breach {
    uint64_t key;
    assay_violation violation;
} breach;

typedef struct survey {
    verifier *v;
    assay_module *m;
    const assay_options *options;
    const assay_inst *inst; /* the one under examination */
    bool has_vulkan_model;
    decorations **decorations; /* by id */
    uint8_t *contents;         /* by type */
    uint16_t *stages;          /* by function: of the entry points that lead to it */
    uint16_t *locations;       /* by type: how many it takes up */
    assay_map modes;           /* by function and execution mode */
    ASSAY_VEC(breach) breaches;
    assay_map is_listed; /* by a breach's key */
} survey;

void assay_note_breach(survey *s, const char *rule, uint32_t which, const char *format, ...)
    ASSAY_PRINTF(4, 5);
/* EXPECT(s, condition, rule, which case of it, format, ...) */
#define EXPECT(s, condition, ...) ((condition) ? (void)0 : assay_note_breach(s, __VA_ARGS__))

static inline void expect_capability(survey *s, uint32_t capability, const char *what) {
    EXPECT(s, has_capability(s->v, capability), "capability", capability,
           "%s needs the capability %s", what, assay_name_of(ASSAY_KIND_Capability, capability));
}

static inline const char *decoration_name(uint32_t decoration) {
    return assay_name_of(ASSAY_KIND_Decoration, decoration);
}
static inline const char *storage_name(uint32_t storage) {
    return assay_name_of(ASSAY_KIND_StorageClass, storage);
}
static inline const id_facts *type_of(const survey *s, assay_id value) {
    return &s->v->facts[assay_type_of(s->m, value)];
}
static inline bool is_array(const id_facts *type) {
    return assay_op_is(type->opcode, ASSAY_OP_ARRAY_TYPE);
}
static inline const id_facts *without_arrays(const survey *s, const id_facts *type) {
    while (is_array(type)) type = type_part(s->v, type, 0);
    return type;
}
static inline uint32_t member_count(const survey *s, const id_facts *type) {
    return type->opcode == SpvOpTypeStruct ? assay_def(s->m, type->type)->count : 0;
}
/* NULL for an untyped variable that states none. */
static inline const id_facts *data_type(const survey *s, const assay_inst *variable) {
    if (variable->opcode == SpvOpVariable) return type_part(s->v, type_of(s, variable->id), 1);
    const id_facts *type = &s->v->facts[variable->count > 1 ? assay_word(variable, 1) : 0];
    return type->sort == SORT_TYPE ? type : NULL;
}
static inline bool has_mode(const survey *s, assay_id function, uint32_t mode) {
    return assay_map_get(&s->modes, assay_pair(function, mode));
}

/* decorations.c */
uint64_t assay_decoration_bit(uint32_t decoration);
const decorations *assay_decorations_of(const survey *s, assay_id id, int32_t member);
void assay_survey_decorations(survey *s);
static inline bool has(const decorations *all, uint32_t decoration) {
    return all->present & assay_decoration_bit(decoration);
}
static inline const decorations *own_decorations(const survey *s, assay_id id) {
    return assay_decorations_of(s, id, ASSAY_NO_MEMBER);
}
static inline bool is_decorated(const survey *s, assay_id id, uint32_t decoration) {
    return has(own_decorations(s, id), decoration);
}
static inline bool is_block(const survey *s, const id_facts *type) {
    return is_decorated(s, type->type, SpvDecorationBlock) ||
           is_decorated(s, type->type, SpvDecorationBufferBlock);
}

/* declarations.c */
void assay_survey_type(survey *s, const assay_inst *type);
void assay_survey_variable(survey *s, const assay_inst *variable);
/* block_layout.c */
void assay_survey_block_layouts(survey *s);
/* entry_points.c */
void assay_survey_entry_points(survey *s);
/* stages.c */
void assay_find_stages(survey *s);
void assay_expect_stages(survey *s, unsigned stages, unsigned allowed, const char *what);
void assay_survey_stage_of(survey *s, const assay_inst *inst, unsigned stages);
void assay_survey_stages_of_variable(survey *s, const assay_inst *variable);
/* locations.c */
void assay_survey_locations(survey *s, const assay_inst *entry);
const id_facts *assay_per_vertex_type(const survey *s, const assay_inst *variable, unsigned stage);
/* built_ins.c */
void assay_survey_built_ins(survey *s, const assay_inst *entry);
/* capabilities.c */
void assay_survey_declared_features(survey *s);
void assay_survey_features_of(survey *s, const assay_inst *inst);
/* accesses.c */
void assay_survey_access(survey *s, const assay_inst *inst, unsigned stages);
/* debug_records.c */
void assay_survey_records(survey *s, const assay_inst *holder);
/* images.c */
void assay_survey_image_type(survey *s, const assay_inst *type);
void assay_survey_image(survey *s, const assay_inst *inst);
void assay_survey_handle_load(survey *s, const assay_inst *load);

#endif
