/* The parameters of a set-up, and the inputs that one stands for. */
#include "setup.h"

static parameter *find(const parameters *all, assay_place place) {
    for (uint32_t i = 0; i < all->count; i++)
        if (assay_same_place(all->items[i].place, place)) return (parameter *)&all->items[i];
    return NULL;
}

/* Several constants may have one SpecId, as a workgroup's size and a name for it do. */
static void add(const pair *p, parameters *all, parameter next) {
    parameter *known = find(all, next.place);
    if (known) {
        known->uses |= next.uses;
        known->is_structural |= next.is_structural;
        known->usual = ASSAY_MAX(known->usual, next.usual);
    } else if (all->count < MOST_PARAMETERS && !judge_is_pinned(p, next.place)) {
        all->items[all->count++] = next;
    }
}

static void add_setting(const pair *p, parameters *all, assay_dispatch_setting setting) {
    add(p, all, (parameter){assay_dispatch_place(setting), .type = ASSAY_WORD_UINT});
}

static void add_dispatch(const pair *p, parameters *all) {
    if (judge_has_workgroups(p)) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            add_setting(p, all, ASSAY_DISPATCH_FIRST_GROUP_X + axis);
            add_setting(p, all, ASSAY_DISPATCH_GROUPS_X + axis);
        }
        if (!judge_needs_whole_group(p)) add_setting(p, all, ASSAY_DISPATCH_FIRST_INVOCATION);
    }
    if (!judge_needs_whole_group(p)) add_setting(p, all, ASSAY_DISPATCH_INVOCATIONS);
    add_setting(p, all, ASSAY_DISPATCH_SUBGROUP_SIZE);
    all->of_dispatch = all->count;
}

/* The integers that a load at a fixed place of a buffer or the push constants gives. */
static void add_loaded(const pair *p, parameters *all, const interp_op *op) {
    const assay_program *program = judge_program(p, BEFORE);
    if (op->code != OP_LOAD || !(op->flags & FIXED_POINTER) || !(op->flags & EXPLICIT)) return;
    uint64_t space = program->variables.items[op->c >> HANDLE_SHIFT].space + (op->c & ELEMENT_MASK);
    if (space >> 56 == ASSAY_PLACE_WORKGROUP) return;
    for (const interp_leaf *leaf = op->data; leaf < (const interp_leaf *)op->data + op->n; leaf++)
        if (leaf->bytes == 4 && leaf->uses &&
            (leaf->type <= ASSAY_WORD_INT || leaf->type == ASSAY_WORD_BYTES))
            add(p, all, (parameter){{space, op->a + leaf->offset}, 0, leaf->uses, leaf->type});
}

parameters *judge_list_parameters(const pair *p) {
    const assay_program *program = judge_program(p, BEFORE);
    parameters *all = ASSAY_NEW(p->judge->arena, parameters);
    add_dispatch(p, all);
    assay_foreach (interp_spec, spec, &program->specs) {
        if (spec->bits == 32 && spec->type != ASSAY_WORD_FLOAT)
            add(p, all,
                (parameter){assay_spec_place(spec->id, 0), spec->value, spec->uses, spec->type,
                            spec->structural});
    }
    assay_foreach (interp_op, op, &program->ops) add_loaded(p, all, op);
    for (uint32_t i = all->of_dispatch; i < all->count; i++) {
        all->sizes += (all->items[i].uses & (USED_AS_BOUND | USED_AS_INDEX | USED_AS_DIVISOR)) != 0;
        all->structural += all->items[i].is_structural;
    }
    return all;
}

const uint64_t *judge_sizing_taints(const pair *p, assay_arena *arena) {
    const assay_program *program = judge_program(p, BEFORE);
    const assay_binary *binary = program->binary;
    uint64_t *taints = ASSAY_NEW_ARRAY(arena, uint64_t, binary->id_limit), group = 0;
    for (const interp_op *op = program->ops.items; op->code != OP_END; op++)
        if (op->code == OP_SPEC)
            taints[binary->insts[op->inst].id] =
                interp_taint_of(assay_spec_place(program->specs.items[op->a].id, 0));
    const uint32_t *block_of = judge_flow(p, BEFORE)->block_of;
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i], *type = assay_raw_def(binary, inst->type);
        bool is_pointer = type && type->opcode == SpvOpTypePointer;
        uint32_t count = !inst->id ? 0 : !block_of[i] ? inst->count : is_pointer && inst->count;
        for (uint32_t k = 0; k < count; k++)
            if (assay_kind_is_id(assay_raw_kinds(binary, inst)[k]))
                taints[inst->id] |= taints[assay_raw_operands(binary, inst)[k]];
        if (inst->id) taints[inst->id] |= taints[inst->type];
    }
    for (const assay_raw_inst *inst = binary->insts; inst->opcode != SpvOpFunction; inst++) {
        const uint32_t *words = assay_raw_operands(binary, inst);
        if (inst->opcode == SpvOpDecorate && words[1] == SpvDecorationBuiltIn &&
            words[2] == SpvBuiltInWorkgroupSize)
            group |= taints[words[0]];
        if (inst->opcode == SpvOpExecutionModeId && words[1] == SpvExecutionModeLocalSizeId)
            group |= taints[words[2]] | taints[words[3]] | taints[words[4]];
    }
    taints[ASSAY_NO_ID] = group;
    return taints;
}

/* It is pairs of sizes that must agree. */
uint64_t judge_allowance(const pair *p) {
    enum { PER_PAIR = 100000, MOST = 8000000 };
    uint64_t sizes = p->corpus->parameters->sizes;
    return ASSAY_MIN(ASSAY_MAX(sizes * sizes / 2, 1) * PER_PAIR, MOST);
}

void judge_apply_setup(const parameters *all, const setup *s, assay_inputs *inputs) {
    for (uint32_t i = 0; i < all->count; i++)
        assay_inputs_set(inputs, all->items[i].place, all->items[i].type, s->values[i]);
}

bool judge_has_later_group(const parameters *all, const setup *s, uint32_t axis) {
    const parameter *group = find(all, assay_dispatch_place(ASSAY_DISPATCH_FIRST_GROUP_X + axis));
    return !group || s->values[group - all->items];
}

void judge_read_setup(const parameters *all, const assay_inputs *inputs, setup *s) {
    for (uint32_t i = 0; i < all->count; i++) {
        const assay_input *input = assay_inputs_find(inputs, all->items[i].place);
        if (input) s->values[i] = input->bits;
        if (!input && assay_kind_of_place(all->items[i].place) == ASSAY_PLACE_SPEC)
            s->values[i] = all->items[i].usual;
    }
}

assay_inputs *judge_inputs_of_setup(pair *p, assay_arena *arena, const setup *s) {
    enum { NUMBER_SHIFT = 40 }; /* past the bits of a seed that shape its style */
    assay_inputs *inputs = judge_new_inputs(p, arena, s->seed, s->style, s->seed >> NUMBER_SHIFT);
    judge_apply_setup(p->corpus->parameters, s, inputs);
    return inputs;
}

bool judge_is_of_setup(const pair *p, assay_place place) {
    return p->corpus->setups.count && assay_kind_of_place(place) <= ASSAY_PLACE_BUFFER &&
           find(p->corpus->parameters, place);
}

static assay_setup setup_of(const pair *p, const assay_inputs *inputs) {
    ASSAY_VEC(assay_input) pins = {0};
    assay_foreach (assay_input, input, &inputs->values)
        if (assay_kind_of_place(input->place) <= ASSAY_PLACE_PUSH ||
            judge_is_of_setup(p, input->place))
            assay_push(p->judge->arena, &pins, *input);
    return (assay_setup){pins.items, pins.count};
}

static const judged_case *reaching_most(pair *p, const uint64_t *covered, uint32_t words) {
    const judged_case *best = NULL;
    uint32_t most = 0;
    assay_foreach (judged_case, judged, &p->judged_cases) {
        uint32_t news = 0;
        for (uint32_t i = 0; i < words; i++)
            news += __builtin_popcountll(judged->before->outcome.blocks[i] & ~covered[i]);
        if (news <= most || !judge_shows_work(p, judged->verdict)) continue;
        best = judged;
        most = news;
    }
    return best;
}

void judge_list_setups(pair *p) {
    enum { MOST_LISTED = 8 }; /* as many as a person would read */
    assay_judgement *judgement = p->judgement;
    uint32_t blocks = judge_program(p, BEFORE)->labels.count, words = blocks / 64 + 1;
    uint64_t *covered = assay_bits_create(p->scratch, blocks);
    assay_setup *all = ASSAY_RAW_ARRAY(p->judge->arena, assay_setup, MOST_LISTED);
    for (uint32_t i = 0; i < judgement->setup_count; i++) all[i] = judgement->setups[i];
    judgement->setups = all;
    for (const judged_case *best;
         judgement->setup_count < MOST_LISTED && (best = reaching_most(p, covered, words));) {
        for (uint32_t i = 0; i < words; i++) covered[i] |= best->before->outcome.blocks[i];
        all[judgement->setup_count++] = setup_of(p, p->corpus->cases.items[best->index].inputs);
    }
}
