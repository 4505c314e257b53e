/* Maps a store to an output onto locations and components, to ask whether the next stage reads it.
 * Whatever is in doubt is live. */
#include <assay/unstable/channels.h>

/* More than any device has; it bounds the walks. */
enum { MOST_LOCATIONS = 4096, MOST_CHAINS = 16, MOST_USES = 4096 };

typedef struct place {
    assay_id type;
    uint32_t location, component;
    bool has_location;
} place;

typedef struct query {
    const assay_module *m;
    const assay_options *options;
    uint32_t budget;
} query;

static bool spend(query *q) { return q->budget && q->budget--; }

static bool is_only_stored(query *q, assay_id pointer, uint32_t depth) {
    assay_foreach_use (use, q->m, pointer) {
        if (!spend(q)) return false;
        if (use->user->opcode == SpvOpStore && use->index == 0) continue;
        if (!assay_is_access_chain(use->user) || depth == MOST_CHAINS ||
            !is_only_stored(q, use->user->id, depth + 1))
            return false;
    }
    return true;
}

static uint32_t location_count(query *q, assay_id type) {
    const assay_module *m = q->m;
    uint32_t width = assay_bit_width(m, type);
    if (width) return width * assay_lane_count(m, type) > 128 ? 2 : 1;
    uint64_t count = assay_element_count(m, type), total = 0;
    if (!count || count > MOST_LOCATIONS) q->budget = 0;
    for (uint32_t i = 0; i < count && spend(q); i++)
        total += location_count(q, assay_element_type(m, type, i));
    return (uint32_t)total;
}

static void apply_decorations(query *q, place *at, assay_id id, int32_t member) {
    const assay_use *location = assay_find_decoration(q->m, id, member, SpvDecorationLocation);
    const assay_use *component = assay_find_decoration(q->m, id, member, SpvDecorationComponent);
    if (location) at->location = location[1].word;
    if (component) at->component = component[1].word & 3;
    at->has_location |= location != NULL;
    /* Transform feedback captures what has an offset. */
    if (assay_find_decoration(q->m, id, member, SpvDecorationOffset) ||
        assay_find_decoration(q->m, id, member, SpvDecorationBuiltIn))
        q->budget = 0;
}

static place element_of(query *q, place whole, uint32_t index) {
    place at = whole;
    at.type = assay_element_type(q->m, whole.type, index);
    if (assay_opcode_of(q->m, whole.type) != SpvOpTypeStruct) {
        at.location += index * location_count(q, at.type);
        return at;
    }
    for (uint32_t i = 0; i <= index && spend(q); i++) {
        if (i) at.location += location_count(q, assay_element_type(q->m, whole.type, i - 1));
        at.component = 0;
        apply_decorations(q, &at, whole.type, (int32_t)i);
    }
    return at;
}

/* For an aggregate: all channels or none. */
static unsigned live_at(query *q, place at) {
    const assay_module *m = q->m;
    const assay_options *options = q->options;
    uint32_t width = assay_bit_width(m, at.type);
    if (width && !at.has_location) return ASSAY_ALL_CHANNELS;
    if (width) {
        unsigned live = options->live_output(options->live_output_user, at.location) & 0xF;
        if (width <= 32) return live >> at.component & ((1u << assay_lane_count(m, at.type)) - 1);
        if (location_count(q, at.type) == 2)
            live |= options->live_output(options->live_output_user, at.location + 1);
        return live ? ASSAY_ALL_CHANNELS : 0;
    }
    uint64_t count = assay_element_count(m, at.type);
    for (uint32_t i = 0; i < count; i++)
        if (!spend(q) || live_at(q, element_of(q, at, i))) return ASSAY_ALL_CHANNELS;
    return count ? 0 : ASSAY_ALL_CHANNELS;
}

/* In these stages the outermost array of an output is indexed by vertex or primitive. Sets the
 * budget to 0 if the entry points disagree. */
static bool is_arrayed(query *q, const assay_inst *variable) {
    unsigned seen = 0;
    assay_foreach_note (use, q->m, variable->id) {
        if (use->user->opcode != SpvOpEntryPoint) continue;
        uint32_t model = assay_word(use->user, 0);
        seen |= 1u << (model == SpvExecutionModelTessellationControl ||
                       model == SpvExecutionModelMeshNV || model == SpvExecutionModelMeshEXT);
    }
    if (seen != 1 && seen != 2) q->budget = 0;
    if (seen != 2) return false;
    assay_id type = assay_pointee(q->m, assay_type(variable));
    if (assay_opcode_of(q->m, type) != SpvOpTypeArray) return false;
    if (assay_find_decoration(q->m, assay_element_type(q->m, type, 0), 0, SpvDecorationPatch))
        q->budget = 0;
    return !assay_find_decoration(q->m, variable->id, ASSAY_NO_MEMBER, SpvDecorationPatch);
}

static unsigned live_through(query *q, const assay_inst *variable, const assay_inst **chains,
                             uint32_t chain_count) {
    const assay_module *m = q->m;
    place at = {assay_pointee(m, assay_type(variable))};
    apply_decorations(q, &at, variable->id, ASSAY_NO_MEMBER);
    bool skips_index = is_arrayed(q, variable);
    if (skips_index) at.type = assay_element_type(m, at.type, 0);
    while (chain_count--) {
        const assay_inst *chain = chains[chain_count];
        for (uint32_t i = 1 + (skips_index && chain->count > 1); i < chain->count; i++) {
            uint64_t index;
            if (!assay_const_bits(m, assay_word(chain, i), &index) ||
                index >= assay_element_count(m, at.type) || index > MOST_LOCATIONS)
                return live_at(q, at) ? ASSAY_ALL_CHANNELS : 0;
            if (assay_opcode_of(m, at.type) == SpvOpTypeVector) return live_at(q, at) >> index & 1;
            at = element_of(q, at, (uint32_t)index);
        }
        skips_index &= chain->count == 1;
    }
    return skips_index && live_at(q, at) ? ASSAY_ALL_CHANNELS : live_at(q, at);
}

assay_channels assay_live_output_channels(const assay_module *m, const assay_options *options,
                                          assay_id pointer) {
    const assay_inst *chains[MOST_CHAINS], *def = assay_def(m, pointer);
    assay_id stored = assay_pointee(m, assay_type(def));
    assay_channels all = (assay_channels)((1u << (stored ? assay_lane_count(m, stored) : 16)) - 1);
    uint32_t chain_count = 0;
    for (; assay_is_access_chain(def) && chain_count < MOST_CHAINS;
         def = assay_operand_def(m, def, 0))
        chains[chain_count++] = def;
    query q = {m, options, MOST_USES};
    if (!options->live_output || def->opcode != SpvOpVariable ||
        assay_word(def, 0) != SpvStorageClassOutput || !is_only_stored(&q, def->id, 0))
        return all;
    q.budget = MOST_LOCATIONS;
    unsigned live = live_through(&q, def, chains, chain_count);
    return q.budget ? live & all : all;
}
