/* Names and decorations, found through each id's notes. */
#include "ir/internal.h"

const char *assay_name(assay_arena *arena, const assay_module *m, assay_id id) {
    assay_foreach_note (use, m, id) {
        if (use->user->opcode == SpvOpName) return assay_operand_string(arena, use->user, 1);
    }
    return NULL;
}

/* Gets the operand that holds the decoration's number. Returns true to end the walk. */
typedef bool decoration_visitor(void *user, int32_t member, const assay_use *decoration);

static inline const assay_use *walk_decorations(const assay_module *m, assay_id id,
                                                decoration_visitor *visit, void *user) {
    assay_foreach_note (use, m, id) {
        const assay_inst *note = use->user;
        if (note->home != ASSAY_ANNOTATIONS) continue;
        if (use->index == 0) {
            bool of_member = assay_is(note, ASSAY_OP_OF_MEMBER);
            const assay_use *decoration = &note->operands[1 + of_member];
            if (visit(user, of_member ? (int32_t)assay_word(note, 1) : ASSAY_NO_MEMBER, decoration))
                return decoration;
            continue;
        }
        int32_t member = note->opcode == SpvOpGroupMemberDecorate
                             ? (int32_t)assay_word(note, use->index + 1u)
                             : ASSAY_NO_MEMBER;
        assay_foreach_note (of_group, m, assay_word(note, 0)) {
            const assay_inst *inner = of_group->user;
            if (inner->home == ASSAY_ANNOTATIONS && of_group->index == 0 &&
                visit(user, member, &inner->operands[1]))
                return &inner->operands[1];
        }
    }
    return NULL;
}

unsigned assay_trait_of(uint32_t decoration) {
    switch (decoration) {
    case SpvDecorationRelaxedPrecision: return ASSAY_TRAIT_RELAXED;
    case SpvDecorationNoContraction: return ASSAY_TRAIT_NO_CONTRACTION;
    case SpvDecorationNonUniform: return ASSAY_TRAIT_NON_UNIFORM;
    case SpvDecorationVolatile: return ASSAY_TRAIT_VOLATILE;
    case SpvDecorationCoherent: return ASSAY_TRAIT_COHERENT;
    case SpvDecorationAliased:
    case SpvDecorationAliasedPointer: return ASSAY_TRAIT_ALIASED;
    case SpvDecorationRestrict:
    case SpvDecorationRestrictPointer: return ASSAY_TRAIT_RESTRICT;
    case SpvDecorationNonWritable: return ASSAY_TRAIT_NON_WRITABLE;
    case SpvDecorationInvariant: return ASSAY_TRAIT_INVARIANT;
    case SpvDecorationBuiltIn: return ASSAY_TRAIT_BUILT_IN;
    case SpvDecorationBlock: return ASSAY_TRAIT_BLOCK;
    case SpvDecorationBufferBlock: return ASSAY_TRAIT_BUFFER_BLOCK;
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap: return ASSAY_TRAIT_NO_WRAP;
    case SpvDecorationFPFastMathMode: return ASSAY_TRAIT_FLOAT_MODE | ASSAY_TRAIT_FAST_MATH;
    case SpvDecorationFPRoundingMode: return ASSAY_TRAIT_FLOAT_MODE | ASSAY_TRAIT_ROUNDING;
    case SpvDecorationSaturatedConversion: return ASSAY_TRAIT_OTHER | ASSAY_TRAIT_SATURATED;
    case SpvDecorationLinkageAttributes: return ASSAY_TRAIT_LINKAGE;
    default: return ASSAY_TRAIT_OTHER;
    }
}

static bool add_trait(void *user, int32_t member, const assay_use *decoration) {
    unsigned *traits = user, trait = assay_trait_of(decoration->word);
    if (member != ASSAY_NO_MEMBER)
        trait = ASSAY_TRAIT_MEMBERS |
                (trait == ASSAY_TRAIT_VOLATILE ? ASSAY_TRAIT_VOLATILE_MEMBER : 0) |
                (trait == ASSAY_TRAIT_COHERENT ? ASSAY_TRAIT_COHERENT_MEMBER : 0);
    *traits |= trait;
    return false;
}

unsigned assay_compute_traits(const assay_module *m, assay_id id) {
    unsigned traits = 0;
    walk_decorations(m, id, add_trait, &traits);
    return traits;
}

void assay_forget_traits(assay_module *m, assay_id id) {
    assay_id_info *info = &m->ids.items[id];
    info->traits = 0;
    if (!info->def || info->def->opcode != SpvOpDecorationGroup) return;
    assay_foreach_use (use, m, id) {
        assay_foreach_id_operand (target, use->user) m->ids.items[target->word].traits = 0;
    }
}

typedef struct wanted_decoration {
    int32_t member;
    uint32_t number;
} wanted_decoration;

static bool is_wanted(void *user, int32_t member, const assay_use *decoration) {
    const wanted_decoration *wanted = user;
    return member == wanted->member && decoration->word == wanted->number;
}

const assay_use *assay_find_decoration(const assay_module *m, assay_id id, int32_t member,
                                       uint32_t decoration) {
    return walk_decorations(m, id, is_wanted, &(wanted_decoration){member, decoration});
}

/* A sum of 64-bit hashes, so that the order of the decorations does not matter. */
static bool add_to_digest(void *user, int32_t member, const assay_use *decoration) {
    uint64_t hash = (uint32_t)member;
    for (uint32_t i = decoration->index; i < decoration->user->count; i++)
        hash = assay_random(&hash) ^ assay_word(decoration->user, i);
    *(uint64_t *)user += assay_random(&hash);
    return false;
}

bool assay_same_decorations(const assay_module *m, assay_id a, assay_id b) {
    unsigned traits = assay_traits(m, a);
    if (traits != assay_traits(m, b)) return false;
    unsigned fully_described =
        ASSAY_TRAIT_RELAXED | ASSAY_TRAIT_NO_CONTRACTION | ASSAY_TRAIT_NON_UNIFORM;
    if (!(traits & ~fully_described)) return true;
    uint64_t digest_a = 0, digest_b = 0;
    walk_decorations(m, a, add_to_digest, &digest_a);
    walk_decorations(m, b, add_to_digest, &digest_b);
    return digest_a == digest_b;
}
