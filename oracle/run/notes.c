/* Taking notes, and putting them into words. */
#include "machine.h"

static const struct {
    const char *name, *before_place, *after_place; /* the last is NULL if it has no place */
} wordings[NOTE_KIND_COUNT] = {
    [NOTE_UNORDERED] = {"unordered-access", "races on ",
                        ": no barrier or hand-over orders that kind of memory"},
    [NOTE_INCOHERENT] = {"incoherent-access", "shares ",
                         " with another invocation, without Coherent or the operands that make it "
                         "non-private, available and visible"},
    [NOTE_DIVERGENT_DESCRIPTOR] = {"non-uniform-descriptor", "uses a descriptor of ",
                                   " that differs among invocations, without NonUniform"},
    [NOTE_DIVERGENT_IN_SUBGROUP] = {"non-uniform-descriptor", "uses a descriptor of ",
                                    " that differs within a subgroup, without NonUniform"},
    [NOTE_DIVERGENT_PUSH_INDEX] = {"non-uniform-push-constant-index",
                                   "indexes an array of push constants by what differs among "
                                   "invocations"},
    [NOTE_DIVERGENT_MATRIX] = {"non-uniform-cooperative-matrix",
                               "works on a cooperative matrix where the invocations of its scope "
                               "differ"},
    [NOTE_CHAIN_OUT_OF_RANGE] = {"chain-out-of-range", "has an index that is out of range"},
    [NOTE_STALE_HELPER] = {"volatile-lost",
                           "reads HelperInvocation after a demotion, without Volatile"},
    [NOTE_INTERLOCK_NOT_ONCE] = {"interlock-not-once",
                                 "does not begin and end the interlock exactly once"},
    [NOTE_FORBIDDEN_WRITE] = {"non-writable-promised", "writes what is decorated NonWritable"},
    [NOTE_FORBIDDEN_READ] = {"non-readable-promised", "reads what is decorated NonReadable"},
    [NOTE_FALSE_ASSUMPTION] = {"false-assumption", "assumes what is false"},
    [NOTE_RESTRICTED] = {"restrict-promised", "goes through a Restrict pointer"},
    [NOTE_RESTRICT_BROKEN] = {"restrict-promised",
                              "reaches memory that a Restrict pointer reaches too"},
    [NOTE_MISALIGNED] = {"alignment-promised", "has an address that is not as Aligned promises"},
    [NOTE_DESCRIPTOR_USED] = {"descriptor-accessed", "accesses ", ", which may be unbound"},
    [NOTE_PADDING_WRITTEN] = {"padding-written", "may write the padding at ", ""},
    [NOTE_OUTSIDE_INTERLOCK] = {"outside-interlock", "accesses ", " outside the interlock"},
    [NOTE_ALIGNMENT] = {"alignment-promised", "promises an alignment"},
};

const char *interp_note_name(interp_note_kind kind) { return wordings[kind].name; }

static const char *memory_text(assay_arena *arena, assay_place place) {
    uint32_t element = place.space & ELEMENT_MASK;
    switch (assay_kind_of_place(place)) {
    case ASSAY_PLACE_BUFFER:
    case ASSAY_PLACE_TEXEL:
        return assay_format(arena, element ? "set %u binding %u element %u" : "set %u binding %u",
                            (unsigned)(place.space >> 48 & 0xFF), (uint32_t)(place.space >> 16),
                            element);
    case ASSAY_PLACE_ALIASED: return "an Aliased buffer";
    case ASSAY_PLACE_ADDRESS: return "physical storage";
    case ASSAY_PLACE_WORKGROUP: return "workgroup memory";
    case ASSAY_PLACE_TASK_PAYLOAD: return "the task payload";
    default: return "an output";
    }
}

const char *interp_note_text(assay_arena *arena, const assay_binary *binary,
                             const interp_noted *note) {
    const assay_raw_inst *inst = &binary->insts[note->inst];
    const char *after = wordings[note->kind].after_place;
    bool is_word = note->kind == NOTE_PADDING_WRITTEN || note->kind == NOTE_OUTSIDE_INTERLOCK;
    const char *place = !after    ? ""
                        : is_word ? assay_place_text(arena, note->place)
                                  : memory_text(arena, note->place);
    return assay_format(arena, "%s at %s %s%s%s", assay_opcode_name(inst->opcode),
                        assay_raw_place(arena, binary, inst), wordings[note->kind].before_place,
                        place, after ? after : "");
}

bool interp_is_noted(const machine *m, interp_note_kind kind, assay_place place) {
    return assay_map_get(&m->noted, interp_note_key(kind, place));
}

void interp_note(machine *m, const interp_op *op, interp_note_kind kind, assay_place place) {
    if (!(*assay_map_at(m->scratch, &m->noted, interp_note_key(kind, place)))++)
        assay_push(m->scratch, &m->report->notes, (interp_noted){place, op->inst, kind});
}

/* The narrowest scope within which the cells differ among active lanes, or IN_DEVICE. */
static unsigned divergence(const machine *m, uint32_t cell, uint32_t count) {
    unsigned scope = IN_DEVICE;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *words = interp_at(m, cell + i);
        unsigned previous = __builtin_ctzll(m->active);
        interp_foreach_lane (lane, m->active) {
            if (words[lane] != words[previous] && (lane ^ previous) < m->subgroup_size)
                return IN_SUBGROUP;
            if (words[lane] != words[previous]) scope = IN_WORKGROUP;
            previous = lane;
        }
    }
    return scope;
}

/* Variable pointers may choose among bindings, which is no index into descriptors. With the
 * capability for heaps, every index may differ. */
void interp_check_uniform(machine *m, const interp_op *op, uint32_t handle_cell) {
    if (op->flags & NON_UNIFORM || m->program->has_heaps) return;
    const uint32_t *handles = interp_at(m, handle_cell);
    uint32_t index = handles[__builtin_ctzll(m->active)] >> HANDLE_SHIFT;
    unsigned scope = divergence(m, handle_cell, 1);
    if (scope == IN_DEVICE || index < FIRST_VARIABLE || index >= m->program->variables.count)
        return;
    interp_foreach_lane (lane, m->active)
        if (handles[lane] >> HANDLE_SHIFT != index) return;
    assay_place binding = {m->program->variables.items[index].space, 0};
    if (scope == IN_SUBGROUP) interp_note(m, op, NOTE_DIVERGENT_IN_SUBGROUP, binding);
    interp_note(m, op, NOTE_DIVERGENT_DESCRIPTOR, binding);
}

void interp_do_check_uniform(machine *m, const interp_op *op) {
    if (divergence(m, op->a, op->n) <= op->mode) interp_note(m, op, op->sub, (assay_place){0});
}

void interp_note_alignment(machine *m, const interp_op *op, uint64_t address) {
    uint64_t alignment = 1ull << op->order.aligned_bits;
    assay_place region = {address >> REGION_BITS, alignment};
    if (address % alignment) interp_note(m, op, NOTE_MISALIGNED, (assay_place){0});
    if (!assay_same_place(region, m->last_aligned)) interp_note(m, op, NOTE_ALIGNMENT, region);
    m->last_aligned = region;
}

void interp_list_warnings(assay_arena *arena, const assay_binary *binary, const interp_notes *notes,
                          assay_warnings *warnings) {
    assay_foreach (interp_noted, note, notes) {
        bool is_new = note->kind < FIRST_DEMAND;
        assay_foreach (assay_warning, known, warnings)
            is_new &= strcmp(known->rule, interp_note_name(note->kind)) != 0;
        if (is_new)
            assay_push(arena, warnings,
                       (assay_warning){interp_note_name(note->kind),
                                       interp_note_text(arena, binary, note)});
    }
}
