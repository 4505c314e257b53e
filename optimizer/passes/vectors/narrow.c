/* Narrows vector arithmetic to its live channels:
 *     (a + b * c).xz   =>   a.xz + b.xz * c.xz
 * Operations and phis that feed each other and have the same live channels narrow as one group, so
 * only the group's inputs need a shuffle. */
#include "lanes.h"

typedef struct narrower {
    assay_run *run;
    assay_module *m;
    assay_map group_of; /* by id: UNGROUPED for a candidate, else the group's number */
    uint32_t number;
    assay_insts group, moves;
    assay_channels mask;
    uint32_t count, channels[ASSAY_MAX_LANES]; /* the live ones */
    assay_map narrowed;                        /* by input and mask */
    assay_map counted;                         /* by id: the last group that it was an input of */
} narrower;

enum { UNGROUPED = 1, MOST_NARROWED = 4 /* the widest vector that every module may declare */ };

static uint32_t count_channels(uint32_t mask) {
    uint32_t count = 0;
    for (; mask; mask &= mask - 1) count++;
    return count;
}

static bool is_vector(const assay_module *m, assay_id id) { return assay_channel_count(m, id) > 1; }

static bool is_candidate(const assay_module *m, const assay_inst *inst) {
    if (!assay_type(inst) || !inst->scratch || inst->scratch == assay_channels_of(m, inst->id) ||
        count_channels(inst->scratch) > MOST_NARROWED || !assay_is_channelwise(m, inst) ||
        !assay_can_shuffle(m, assay_type(inst)))
        return false;
    assay_foreach_id_operand (use, inst) {
        const assay_inst *def = assay_def(m, use->word);
        if (def->block && !def->block->reachable && def->opcode == SpvOpLabel) return false;
        if (assay_type(def) && !assay_can_shuffle(m, assay_type(def))) return false;
    }
    return true;
}

static bool is_member(const narrower *n, assay_id id) {
    return assay_map_get(&n->group_of, id) == n->number;
}

static void admit(narrower *n, assay_inst *inst) {
    if (assay_map_get(&n->group_of, inst->id) != UNGROUPED || inst->scratch != n->mask) return;
    *assay_map_at(n->run->scratch, &n->group_of, inst->id) = n->number;
    assay_push(n->run->scratch, &n->group, inst);
}

static void gather_group(narrower *n, assay_inst *seed) {
    n->number++;
    n->mask = (assay_channels)seed->scratch;
    n->group.count = n->count = 0;
    for (uint32_t i = 0; n->mask >> i; i++)
        if (n->mask >> i & 1) n->channels[n->count++] = i;
    admit(n, seed);
    for (uint32_t i = 0; i < n->group.count; i++) {
        const assay_inst *member = n->group.items[i];
        assay_foreach_id_operand (use, member) admit(n, assay_def(n->m, use->word));
        assay_foreach_use (use, n->m, member->id) admit(n, use->user);
    }
}

/* ---- What it costs, in instructions ---- */

/* Whether the live channels of `value` are constants, or some value as it is. */
static bool is_at_hand(const narrower *n, assay_id value) {
    lane first = assay_trace_lane(n->m, value, n->channels[0], MOST_MOVES);
    bool is_constant = true,
         is_whole = first.kind >= LANE_SCALAR && assay_channel_count(n->m, first.value) == n->count;
    for (uint32_t i = 0; i < n->count; i++) {
        lane l = assay_trace_lane(n->m, value, n->channels[i], MOST_MOVES);
        is_constant &= l.kind <= LANE_CONSTANT;
        is_whole &= l.value == first.value && l.channel == i;
    }
    return is_constant || is_whole;
}

static bool is_selection(const narrower *n, const assay_inst *inst, assay_id value) {
    if (inst->opcode == SpvOpCompositeExtract)
        return n->count == 1 && assay_word(inst, 1) == n->channels[0];
    bool is_same = inst->opcode == SpvOpVectorShuffle && inst->count == 2 + n->count &&
                   assay_word(inst, 0) == value;
    for (uint32_t i = 0; is_same && i < n->count; i++)
        is_same = assay_word(inst, 2 + i) == n->channels[i];
    return is_same;
}

static int input_cost(const narrower *n, assay_id value) {
    const assay_inst *def = assay_def(n->m, value);
    bool dies = assay_is_move(n->m, def);
    assay_foreach_use (use, n->m, value)
        if (!(dies = dies && is_member(n, use->user->id))) break;
    /* What is left of a construct or a shuffle takes one instruction again. */
    if (is_at_hand(n, value)) return dies ? -1 : 0;
    return !(dies && def->opcode != SpvOpCompositeInsert);
}

static int output_cost(const narrower *n, const assay_inst *member) {
    int cost = 0;
    bool needs_widening = false;
    assay_foreach_use (use, n->m, member->id) {
        const assay_inst *user = use->user;
        if (is_member(n, user->id)) continue;
        if (is_selection(n, user, member->id)) {
            cost -= use->index == 0;
        } else if (user->opcode == SpvOpVectorShuffle) {
            /* A scalar cannot be shuffled with another vector. */
            needs_widening |= n->count == 1 && assay_word(user, 0) != assay_word(user, 1);
        } else {
            needs_widening |= user->opcode != SpvOpCompositeExtract;
        }
    }
    return cost + needs_widening;
}

static int group_cost(narrower *n) {
    int cost = 0;
    assay_foreach (assay_inst *, member, &n->group) {
        cost += output_cost(n, *member);
        assay_foreach_id_operand (use, *member) {
            if (is_member(n, use->word) || !is_vector(n->m, use->word)) continue;
            uint64_t *last = assay_map_at(n->run->scratch, &n->counted, use->word);
            if (*last != n->number) cost += input_cost(n, use->word);
            *last = n->number;
        }
    }
    return cost;
}

/* ---- Rewriting ---- */

static assay_id narrow_type(const narrower *n, assay_id type) {
    return assay_vector_type(n->m, assay_scalar_type(n->m, type), n->count);
}

static assay_inst *emit_move(narrower *n, assay_inst *before, uint32_t opcode, assay_id type,
                             const uint32_t *words, uint32_t count) {
    assay_inst *inst = assay_emit(n->m, before, opcode, type, words, count);
    assay_push(n->run->scratch, &n->moves, inst);
    return inst;
}

static assay_inst *place_after(const assay_func *f, const assay_inst *def) {
    if (!def->block || def->block == &f->signature) return assay_first_ordinary(f->entry);
    return def->opcode == SpvOpPhi ? assay_first_ordinary(def->block) : def->next;
}

static assay_id narrow_input(narrower *n, const assay_func *f, assay_id value) {
    uint64_t *known = assay_map_at(n->run->scratch, &n->narrowed, assay_pair(value, n->mask));
    if (*known) return (assay_id)*known;
    uint32_t words[2 + MOST_NARROWED] = {value, n->count == 1 ? n->channels[0] : value};
    memcpy(words + 2, n->channels, n->count * sizeof *words);
    assay_inst *before = place_after(f, assay_def(n->m, value));
    assay_id type = narrow_type(n, assay_type_of(n->m, value));
    *known = n->count == 1
                 ? emit_move(n, before, SpvOpCompositeExtract, type, words, 2)->id
                 : emit_move(n, before, SpvOpVectorShuffle, type, words, 2 + n->count)->id;
    return (assay_id)*known;
}

/* Gives all users outside the group a vector of the old size. */
static void widen_output(narrower *n, assay_inst *member) {
    assay_module *m = n->m;
    assay_id type = assay_type(member), id = assay_new_id(m);
    assay_foreach_use (use, m, member->id) {
        if (is_member(n, use->user->id)) continue;
        assay_push(n->run->scratch, &n->moves, use->user);
        assay_set_operand(m, use->user, use->index, id);
    }
    assay_foreach_use_of_class (use, m, member->id, ASSAY_USE_DEBUG)
        assay_set_operand(m, use->user, use->index, id);

    uint32_t words[2 + ASSAY_MAX_LANES] = {0}, count = assay_lane_count(m, type);
    for (uint32_t i = 0; i < (n->count == 1 ? count : 2); i++) words[i] = member->id;
    for (uint32_t i = 1; i < n->count; i++) words[2 + n->channels[i]] = i;
    assay_inst *wide = n->count == 1
                           ? assay_create_as(m, id, SpvOpCompositeConstruct, type, words, count)
                           : assay_create_as(m, id, SpvOpVectorShuffle, type, words, 2 + count);
    assay_insert_before(m, wide, place_after(member->block->func, member));
    assay_push(n->run->scratch, &n->moves, wide);
}

static void narrow_group(narrower *n, const assay_func *f) {
    assay_module *m = n->m;
    assay_foreach (assay_inst *, at, &n->group) {
        assay_inst *member = *at;
        widen_output(n, member);
        assay_foreach_id_operand (use, member)
            if (!is_member(n, use->word) && is_vector(m, use->word))
                assay_set_operand(m, member, use->index, narrow_input(n, f, use->word));
        assay_set_type(m, member, narrow_type(n, assay_type(member)));
        if (n->count == 1 && member->opcode == SpvOpVectorTimesScalar)
            assay_rewrite(m, member, SpvOpFMul,
                          ASSAY_WORDS(assay_word(member, 0), assay_word(member, 1)));
    }
}

assay_insts assay_narrow_vectors(assay_run *run, assay_func *f, bool may_grow) {
    narrower n = {.run = run, .m = run->module, .number = UNGROUPED};
    assay_insts candidates = {0};
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!is_candidate(n.m, inst)) continue;
            assay_push(run->scratch, &candidates, inst);
            *assay_map_at(run->scratch, &n.group_of, inst->id) = UNGROUPED;
        }
    }
    /* Users first: their narrowed inputs then make their sources cheaper to narrow. */
    while (candidates.count) {
        assay_inst *seed = assay_pop(&candidates);
        if (assay_map_get(&n.group_of, seed->id) != UNGROUPED) continue;
        gather_group(&n, seed);
        if ((may_grow || group_cost(&n) <= 0) && assay_allow(n.m, "narrow")) narrow_group(&n, f);
    }
    return n.moves;
}
