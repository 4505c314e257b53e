/* Executes each entry point and exported function. */
#include "executor.h"

enum { MODEL_FUNCTION = 0x7FFFFFFF };

/* The built-in, if there is one, overrides the mode. */
static void finish_local_size(executor *x) {
    const term_node *builtin = term_at(x->g, x->workgroup_size);
    uint64_t product = 1, size;
    for (unsigned i = 0; i < 3; i++) {
        if (x->workgroup_size != TERM_FALSE)
            x->local_size[i] =
                builtin->count == 3 && term_is_constant(x->g, builtin->args[i], &size)
                    ? (uint32_t)size
                    : 0;
        product = product > UINT32_MAX ? product : product * x->local_size[i];
    }
    x->local_size[3] = product > UINT32_MAX ? 0 : (uint32_t)product;
}

static void read_modes(executor *x, assay_id function_id) {
    assay_words modes = {0};
    x->float_flags = 0;
    memset(x->local_size, 0, sizeof x->local_size);
    assay_foreach (uint32_t, index, &x->modes) {
        prove_begin_instruction(x, *index);
        if (x->operands[0] != function_id) continue;
        term mode = prove_describe_instruction(x, x->inst, 1);
        assay_push(x->arena, &modes, mode);
        switch (x->operands[1]) {
        case SpvExecutionModeLocalSize:
            memcpy(x->local_size, x->operands + 2, 3 * sizeof(uint32_t));
            break;
        case SpvExecutionModeArithmeticPoisonKHR: prove_unsupported(x);
        case SpvExecutionModeContractionOff:
        case SpvExecutionModeRoundingModeRTE:
        case SpvExecutionModeSignedZeroInfNanPreserve: x->float_flags |= FLOAT_PRECISE; break;
        case SpvExecutionModeDenormPreserve:
        case SpvExecutionModeDenormFlushToZero:
        case SpvExecutionModeRoundingModeRTZ:
        case SpvExecutionModeFPFastMathDefault: x->float_flags |= FLOAT_CONTROLLED; break;
        default: break;
        }
    }
    finish_local_size(x);
    term list = prove_describe_list(x, &modes, true);
    x->summary->interface = term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0,
                                        TERM_LIST(list, x->addressing, x->workgroup_size));
}

static value run_on_parameters(executor *x, function *f) {
    ASSAY_VEC(value) arguments = {0};
    assay_words types = {0};
    const assay_raw_inst *inst = &x->binary->insts[f->first];
    assay_push(x->arena, &types, x->summary->interface);
    for (; inst->opcode != SpvOpLabel; inst++) {
        if (inst->opcode != SpvOpFunction && inst->opcode != SpvOpFunctionParameter) continue;
        const type *t = prove_type(x, inst->type);
        assay_push(x->arena, &types, t->description);
        if (inst->opcode == SpvOpFunction) continue;
        x->opcode = inst->opcode;
        scalar *parts = prove_filled(x, t, TERM_FALSE);
        for (uint32_t i = 0, word = 0; i < t->parts; i++) {
            const type *part = prove_part_type(t, i);
            parts[i].bits =
                term_leaf(x->g, TERM_PARAMETER, part->width, assay_pair(arguments.count, word));
            term_at(x->g, parts[i].bits)->is_float = part->is_float;
            word += part->width == 64 ? 2 : 1;
        }
        assay_push(x->arena, &arguments, (value){t, parts});
    }
    x->summary->interface = prove_describe_list(x, &types, false);
    return prove_call(x, f, arguments.items, arguments.count);
}

static void list_result(executor *x, value result) {
    prove_require(x, !result.type || result.parts);
    for (uint32_t i = 0; result.type && i < result.type->parts; i++) {
        term name = term_leaf(x->g, TERM_RECORD, term_width(x->g, result.parts[i].bits), i);
        assay_push(x->arena, &x->summary->outputs,
                   (output){name, {name, TERM_FALSE}, result.parts[i]});
    }
}

static void run_entry(executor *x, const assay_raw_inst *entry, assay_id function_id) {
    summary *s = x->summary;
    x->last_fault = (assay_map){0};
    x->discarded = NULL;
    x->opaque_locals = 0;
    x->path = TERM_TRUE;
    x->groups = ASSAY_NEW_ARRAY(x->arena, const cells *, x->group_count);
    term outside = term_leaf(x->g, TERM_BLANK, WIDTH_NONE, BLANK_OUTSIDE);
    prove_set_cell(x, CELLS_WORLD, outside);
    prove_set_cell(x, CELLS_EPOCH, outside);
    read_modes(x, function_id);
    prove_start_globals(x, entry);
    value result = run_on_parameters(x, prove_function(x, function_id));
    arrival returned = {x->path, x->groups}, *end = x->discarded;
    s->returns = x->path;
    if (x->path != TERM_FALSE) {
        prove_finish_outputs(x, x->groups);
        list_result(x, result);
        end = prove_join(x, &returned, end);
    }
    s->ends = end ? end->path : TERM_FALSE;
    s->memory = end ? end->groups[CELLS_WORLD]->parts[0].bits : outside;
}

#define MOVE_TO(arena, vec)                                                                        \
    ((vec)->items = (vec)->count                                                                   \
                        ? assay_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items)     \
                        : NULL)

static void keep(assay_arena *arena, summary *s) {
    MOVE_TO(arena, &s->outputs);
    MOVE_TO(arena, &s->faults);
    MOVE_TO(arena, &s->loops);
    assay_foreach (loop, l, &s->loops) MOVE_TO(arena, &l->values);
}

/* Between two calls of an exported function, its private variables keep their values. */
static void refuse_private_variables(executor *x) {
    assay_foreach (uint32_t, index, &x->globals) {
        prove_begin_instruction(x, *index);
        prove_require(x, x->operands[0] != SpvStorageClassPrivate);
    }
}

summaries prove_summarize(graph *g, assay_arena *scratch, const assay_binary *binary,
                          unrolling unroll) {
    executor x = {g, scratch, binary, unroll};
    summaries all = {0};
    g->anchor = NO_TERM;
    g->first_of_module = g->nodes.count;
    prove_read_module(&x);
    assay_foreach (uint32_t, index, &x.entries) {
        const assay_raw_inst *entry = &binary->insts[*index];
        const uint32_t *words = assay_raw_operands(binary, entry);
        bool is_stage = entry->opcode == SpvOpEntryPoint;
        summary s = {assay_string_decode(g->arena, words + 2),
                     is_stage ? words[0] : MODEL_FUNCTION};
        x.summary = &s;
        if (!is_stage) refuse_private_variables(&x);
        run_entry(&x, entry, words[is_stage]);
        keep(g->arena, &s);
        assay_push(g->arena, &all, s);
    }
    x.summary = NULL;
    return all;
}
