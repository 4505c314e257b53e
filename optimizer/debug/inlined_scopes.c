/* Inlined code keeps the callee's scopes, each extended by where it was called from:
 *     DebugScope %callee   =>   DebugScope %callee (DebugInlinedAt LINE %caller) */
#include "debug/debug_info.h"

/* Operands of DebugScope, DebugInlinedAt and DebugLine. */
enum { SCOPE = 2, SCOPE_INLINED_AT = 3, OUTER_INLINED_AT = 4, LINE_START = 3 };

typedef struct inlined_call {
    assay_module *module;
    assay_arena *arena;
    const assay_location *site;
    assay_id inlined_at; /* made on first use */
    assay_map links;     /* by the id of a DebugInlinedAt in the callee: its copy */
    assay_map scopes;    /* the same for a DebugScope */
} inlined_call;

static bool is_live(const assay_inst *marker) { return marker && !assay_is_dead(marker); }

static assay_id optional_id(const assay_inst *inst, uint32_t index) {
    return index < inst->count ? assay_word(inst, index) : ASSAY_NO_ID;
}

static void put_optional_id(assay_module *m, assay_inst *inst, uint32_t index, assay_id id) {
    if (index < inst->count)
        assay_set_operand(m, inst, index, id);
    else
        assay_add_operand(m, inst, ASSAY_KIND_IdRef, id);
}

static assay_id call_site(inlined_call *c) {
    if (c->inlined_at) return c->inlined_at;
    const assay_inst *scope = c->site->scope;
    uint32_t line = is_live(c->site->line) ? assay_word(c->site->line, 1) : 0;
    /* The older sets take a literal. */
    if (scope->set == ASSAY_KIND_SetShaderDebugInfo)
        line = is_live(c->site->debug_line) ? assay_word(c->site->debug_line, LINE_START)
                                            : assay_const_uint(c->module, line);
    uint32_t words[] = {assay_word(scope, 0), ShaderDebugInfoDebugInlinedAt, line,
                        assay_word(scope, SCOPE), optional_id(scope, SCOPE_INLINED_AT)};
    return c->inlined_at =
               assay_emit_global(c->module, ASSAY_GLOBALS, SpvOpExtInst, assay_type(scope), words,
                                 OUTER_INLINED_AT + (words[OUTER_INLINED_AT] != 0))
                   ->id;
}

/* A copy of the chain of calls that starts at `innermost`, with this call at its outer end. */
static assay_id extended_chain(inlined_call *c, assay_id innermost) {
    assay_module *m = c->module;
    assay_insts uncopied = {0};
    assay_id outer = call_site(c);
    for (assay_id link = innermost; link;) {
        uint64_t *copy = assay_map_at(c->arena, &c->links, link);
        if (*copy) {
            outer = (assay_id)*copy;
            break;
        }
        /* For now; it ends a chain that is a cycle. */
        *copy = outer;
        assay_inst *def = assay_def(m, link);
        if (!assay_is_debug_info(def) || assay_word(def, 1) != ShaderDebugInfoDebugInlinedAt) break;
        assay_push(c->arena, &uncopied, def);
        link = optional_id(def, OUTER_INLINED_AT);
    }
    while (uncopied.count) {
        const assay_inst *link = assay_pop(&uncopied);
        assay_inst *copy = assay_clone(m, link);
        put_optional_id(m, copy, OUTER_INLINED_AT, outer);
        assay_append_global(m, copy, ASSAY_GLOBALS);
        *assay_map_at(c->arena, &c->links, link->id) = outer = copy->id;
    }
    return outer;
}

static assay_inst *inlined_scope(inlined_call *c, const assay_inst *scope) {
    assay_module *m = c->module;
    uint64_t *known = assay_map_at(c->arena, &c->scopes, scope->id);
    if (*known) return assay_def(m, (assay_id)*known);
    assay_inst *copy = assay_clone(m, scope);
    *known = copy->id;
    put_optional_id(m, copy, SCOPE_INLINED_AT,
                    extended_chain(c, optional_id(scope, SCOPE_INLINED_AT)));
    assay_append_global(m, copy, ASSAY_MARKERS);
    return copy;
}

static void relocate(inlined_call *c, assay_inst *inst) {
    if (!c->site || !is_live(c->site->scope)) return;
    assay_location location = inst->location ? *inst->location : *c->site;
    location.scope = inst->location && is_live(location.scope) ? inlined_scope(c, location.scope)
                                                               : c->site->scope;
    assay_set_location(c->module, inst, assay_copy(c->module->arena, &location, sizeof location));
}

void assay_debug_note_inlined(assay_module *m, const assay_inst *call, assay_block *first,
                              assay_block *last) {
    if (!m->has_records && !(call->location && call->location->scope)) return;
    inlined_call c = {m, assay_arena_create(m->arena->context), call->location};
    for (assay_block *block = first; block != last->next; block = block->next) {
        assay_foreach_inst (inst, block) {
            relocate(&c, inst);
            ASSAY_FOREACH_FROM(record, inst->records, true) {
                if (assay_word(record, 1) == ShaderDebugInfoDebugFunctionDefinition)
                    assay_kill(m, record);
                else
                    relocate(&c, record);
            }
        }
    }
    assay_arena_destroy(c.arena);
}
