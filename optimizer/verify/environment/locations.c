/* The inputs and outputs that are no built-ins: each has a place of its own, and is interpolated
 * only where that means something. */
#include "environment.h"

/* Far above any device's number of locations, and few enough to bound the work for a variable. */
enum { MOST_SLOTS = 256, COMPONENTS = 4 };

typedef struct interface {
    survey *s;
    unsigned stage;
    uint32_t storage;
    assay_map taken; /* by space and location: a bit for each component */
    uint32_t space;  /* inputs, outputs, patches and second blend sources are numbered apart */
} interface;

static bool has_on_any_member(const survey *s, const id_facts *type, uint32_t decoration) {
    for (uint32_t i = 0; i < member_count(s, type); i++)
        if (has(assay_decorations_of(s, type->type, (int32_t)i), decoration)) return true;
    return false;
}

static bool is_patch(const survey *s, const assay_inst *variable) {
    return is_decorated(s, variable->id, SpvDecorationPatch) ||
           has_on_any_member(s, without_arrays(s, data_type(s, variable)), SpvDecorationPatch);
}

/* Some stages see an array with an element for each vertex or primitive. */
const id_facts *assay_per_vertex_type(const survey *s, const assay_inst *variable, unsigned stage) {
    const id_facts *type = data_type(s, variable);
    unsigned arrayed =
        assay_word(variable, 0) == SpvStorageClassInput ? TESSELLATION | GEOMETRY : CONTROL | MESH;
    bool is_arrayed = is_decorated(s, variable->id, SpvDecorationPerVertexKHR) ||
                      (stage & arrayed && !is_patch(s, variable));
    return is_arrayed && is_array(type) ? type_part(s->v, type, 0) : type;
}

static void check_component(survey *s, const id_facts *element, uint32_t component) {
    uint32_t words = element->width == 64 ? 2 : 1;
    EXPECT(s,
           element->family & FAMILY_NUMBER && component < COMPONENTS && component % words == 0 &&
               component + element->lanes * words <= COMPONENTS,
           "component", 0, "the type does not fit at Component %u", component); /* 04920 to 04924 */
}

static void occupy(interface *io, const id_facts *type, const decorations *all, uint32_t location) {
    survey *s = io->s;
    const id_facts *element = without_arrays(s, type);
    if (has(all, SpvDecorationComponent)) check_component(s, element, all->component);
    uint32_t words = element->family ? element->lanes * (element->width == 64 ? 2u : 1u) : 0;
    uint32_t span = s->locations[element->type];
    for (uint32_t i = 0; i < ASSAY_MIN(s->locations[type->type], MOST_SLOTS); i++) {
        uint32_t used = words ? ASSAY_MIN(words - i % span * COMPONENTS, COMPONENTS) : COMPONENTS;
        uint64_t bits = ((1u << used) - 1) << all->component % COMPONENTS;
        uint64_t *taken =
            assay_map_at(s->v->scratch, &io->taken, assay_pair(io->space, location + i));
        EXPECT(s, !(*taken & bits), "location-overlap", io->storage, "location %u is taken twice",
               location + i); /* 08721, 08722 */
        *taken |= bits;
    }
}

static void check_interpolation(interface *io, const decorations *all) {
    static const uint8_t qualifiers[] = {SpvDecorationFlat, SpvDecorationNoPerspective,
                                         SpvDecorationSample, SpvDecorationCentroid};
    if (io->stage != (io->storage == SpvStorageClassInput ? VERTEX : FRAGMENT)) return;
    for (size_t i = 0; i < ASSAY_COUNT(qualifiers); i++)
        EXPECT(io->s, !has(all, qualifiers[i]), "interpolation", qualifiers[i],
               "nothing interpolates this variable, yet it is %s", /* 06201, 06202 */
               decoration_name(qualifiers[i]));
}

static void check_flat(interface *io, const id_facts *type, const decorations *all) {
    if (io->stage != FRAGMENT || io->storage != SpvStorageClassInput) return;
    EXPECT(io->s,
           !type->family || !(io->s->contents[type->type] & CONTAINS_UNINTERPOLATED) ||
               has(all, SpvDecorationFlat),
           "interpolation", 0, "a fragment's integer or double input must be Flat"); /* 04744 */
}

static void check_members(interface *io, const id_facts *type, const decorations *of_variable) {
    survey *s = io->s;
    uint32_t next = of_variable->location;
    bool has_location = has(of_variable, SpvDecorationLocation);
    for (uint32_t i = 0; i < member_count(s, type); i++) {
        const decorations *all = assay_decorations_of(s, type->type, (int32_t)i);
        const id_facts *member = type_part(s->v, type, i);
        bool has_own = has(all, SpvDecorationLocation);
        EXPECT(s, has_own || has_location, "location", io->storage,
               "neither the block nor its member %u has a Location", i); /* 04919 */
        EXPECT(s, !has_own || !has_location, "location-of-member", io->storage,
               "both the variable and its member %u have a Location", i); /* 04918 */
        if (has_own) next = all->location;
        if (has_own || has_location) occupy(io, member, all, next);
        next += s->locations[member->type];
    }
}

static void check_variable(interface *io, const assay_inst *variable) {
    survey *s = io->s;
    const decorations *all = own_decorations(s, variable->id);
    const id_facts *type = assay_per_vertex_type(s, variable, io->stage);
    check_interpolation(io, all);
    check_flat(io, data_type(s, variable), all);
    EXPECT(s, !has(all, SpvDecorationIndex) || io->stage == FRAGMENT, "decoration-target",
           SpvDecorationIndex, "only a fragment's output has an Index");
    EXPECT(s,
           !has(all, SpvDecorationPerVertexKHR) ||
               (io->stage == FRAGMENT && is_array(data_type(s, variable))),
           "decoration-target", SpvDecorationPerVertexKHR,
           "PerVertexKHR is only for an array that a fragment shader reads"); /* 06777, 06778 */
    EXPECT(s,
           !has(all, SpvDecorationPerPrimitiveEXT) ||
               io->stage == (io->storage == SpvStorageClassInput ? FRAGMENT : MESH),
           "decoration-target", SpvDecorationPerPrimitiveEXT,
           "PerPrimitiveEXT is only for what a mesh shader hands to a fragment shader");
    EXPECT(s,
           io->storage == SpvStorageClassOutput ||
               !(has(all, SpvDecorationOffset) ||
                 has_on_any_member(s, without_arrays(s, type), SpvDecorationOffset)) ||
               is_decorated(s, variable->id, SpvDecorationPerTaskNV),
           "decoration-target", SpvDecorationOffset, "an input has no Offset"); /* 04716 */
    if (has(all, SpvDecorationBuiltIn)) return;
    if (has_on_any_member(s, without_arrays(s, type), SpvDecorationBuiltIn)) {
        EXPECT(s, is_block(s, without_arrays(s, type)), "block", io->storage,
               "a struct of built-ins must be a Block");
        EXPECT(s, !has(all, SpvDecorationLocation), "decoration-conflict", UINT32_MAX,
               "built-ins have no Location"); /* 04915 */
        return;
    }
    if (has_on_any_member(s, type, SpvDecorationPerTaskNV)) return;
    EXPECT(s, !(s->contents[type->type] & CONTAINS_BOOL), "visible-bool", io->storage,
           "only a built-in input or output can be a bool"); /* 07290 */
    io->space = io->storage << 2 | (uint32_t)is_patch(s, variable) << 1 | (all->index & 1);
    if (is_decorated(s, type->type, SpvDecorationBlock)) {
        check_members(io, type, all);
    } else if (has(all, SpvDecorationLocation)) {
        occupy(io, type, all, all->location);
    } else {
        assay_note_breach(s, "location", io->storage, "the variable has no Location"); /* 04916 */
    }
}

void assay_survey_locations(survey *s, const assay_inst *entry) {
    interface io = {s, assay_stage_of(assay_word(entry, 0))};
    assay_map is_seen = {0}; /* before SPIR-V 1.4 a list may repeat itself */
    for (uint32_t i = 2; i < entry->count; i++) {
        if (!assay_is_id(entry, i)) continue;
        const assay_inst *variable = s->inst = assay_operand_def(s->m, entry, i);
        io.storage = assay_word(variable, 0);
        if ((io.storage == SpvStorageClassInput || io.storage == SpvStorageClassOutput) &&
            data_type(s, variable) && !(*assay_map_at(s->v->scratch, &is_seen, variable->id))++)
            check_variable(&io, variable);
    }
}
