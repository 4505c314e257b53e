/* A function that a continue construct calls cannot be inlined while it holds an OpKill or an
 * OpTerminateInvocation. Each becomes a call of a function that holds nothing else. */
#include "declarations.h"

static assay_funcs called_from_continue_constructs(assay_run *run) {
    assay_module *m = run->module;
    assay_funcs funcs = {0};
    assay_foreach_func (f, m) {
        if (f->entry) assay_require(f, ASSAY_CFG);
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block)
                if (inst->opcode == SpvOpFunctionCall && block->placed && block->in_continue)
                    assay_push(run->scratch, &funcs, assay_func_of(m, assay_word(inst, 0)));
    }
    assay_add_callees(run->scratch, m, &funcs);
    return funcs;
}

static assay_id add_wrapper(assay_module *m, uint32_t opcode) {
    assay_id void_type = assay_void_type(m);
    assay_id type = assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, &void_type, 1);
    assay_func *f = assay_add_func(m, void_type, SpvFunctionControlMaskNone, type);
    assay_emit_at_end(m, assay_add_block(m, f, NULL), opcode, ASSAY_NO_ID, NULL, 0);
    return f->id;
}

static void wrap_opkill(assay_run *run) {
    assay_module *m = run->module;
    assay_id wrappers[2] = {ASSAY_NO_ID, ASSAY_NO_ID};
    assay_funcs funcs = called_from_continue_constructs(run);
    assay_foreach (assay_func *, f, &funcs) {
        assay_foreach_block (block, *f) {
            assay_inst *end = assay_terminator(block);
            if (end->opcode != SpvOpKill && end->opcode != SpvOpTerminateInvocation) continue;
            bool is_wrapper = (*f)->entry->insts.first == end;
            if (is_wrapper) continue;
            assay_id *wrapper = &wrappers[end->opcode == SpvOpKill];
            if (!*wrapper) *wrapper = add_wrapper(m, end->opcode);
            assay_emit(m, end, SpvOpFunctionCall, assay_void_type(m), wrapper, 1);
            assay_rewrite_as_return(m, end);
        }
    }
}

const assay_pass assay_pass_wrap_opkill = {
    .name = "wrap-opkill",
    .summary = "Move each OpKill that a continue construct can reach into a function of its own",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = wrap_opkill,
};
