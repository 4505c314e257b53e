#include "reports.h"
#include <assay/unstable/array_refs.h>
#include <assay/unstable/channels.h>
#include <assay/unstable/uniformity.h>
#include <inttypes.h>

enum { MOST_RANGES = 1 << 16 };
/* Each store may reach each load, so a report of readers can grow as the square of the module. It
 * stops searching after this many readers, or this many instructions searched for stores. */
enum { MOST_READERS = 1 << 17, MOST_SEARCHED = 1 << 24 };

#define PRINT(r, ...) assay_text_printf((r)->arena, &(r)->text, __VA_ARGS__)

static const char *id_text(analysis_report *r, assay_id id) {
    return assay_id_text(r->arena, r->m, id);
}

/* Its OpName, else what the source text calls it, else its number. */
static const char *name_of(analysis_report *r, assay_id id) {
    const char *name = assay_name(r->arena, r->m, id);
    return name && *name ? name : id_text(r, id) + 1;
}

static const char *printable(analysis_report *r, const char *name) {
    char *copy = assay_format(r->arena, "%s", name);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F) *at = '?';
    return copy;
}

static json_t *id_or_null(assay_id id) { return id ? json_integer(id) : json_null(); }

static json_t *describe(const assay_inst *inst, const char *text) {
    return json_pack("{sossso}", "id", id_or_null(inst->id), "opcode",
                     assay_opcode_name(inst->opcode), "text", assay_json_string(text));
}

/* ---- Uses ---- */

typedef struct use_report {
    analysis_report *report;
    json_t *definitions, *uses;
} use_report;

static void report_use(void *user, assay_inst *def, const assay_use *use) {
    static const char *const classes[] = {"value", "note", "debug"};
    use_report *u = user;
    analysis_report *r = u->report;
    const assay_inst *inst = use ? use->user : def;
    const char *text = assay_inst_text(r->arena, r->m, inst);
    json_t *entry = describe(inst, text);
    if (!use) {
        PRINT(r, "%s\n", text);
        u->uses = json_array();
        json_object_set_new(entry, "name", assay_json_string(name_of(r, def->id)));
        json_object_set_new(entry, "uses", u->uses);
        json_array_append_new(u->definitions, entry);
        return;
    }
    bool is_type = use->index == ASSAY_TYPE_OPERAND;
    if (is_type)
        PRINT(r, "    type of       %s\n", text);
    else
        PRINT(r, "    operand %u of  %s\n", use->index, text);
    json_object_set_new(entry, "operand", is_type ? json_null() : json_integer(use->index));
    json_object_set_new(entry, "class", json_string(classes[use->use_class]));
    json_array_append_new(u->uses, entry);
}

json_t *cli_report_uses(analysis_report *r) {
    use_report u = {r, json_array()};
    assay_walk_def_use(r->m, report_use, &u);
    return json_pack("{so}", "definitions", u.definitions);
}

/* ---- Readers ---- */

static const char *mask_text(analysis_report *r, assay_channels mask) {
    char text[ASSAY_MAX_LANES + 1] = "";
    for (uint32_t i = 0, length = 0; i < ASSAY_MAX_LANES; i++)
        if (mask >> i & 1) text[length++] = "xyzw456789abcdef"[i];
    return assay_format(r->arena, "%s", text);
}

static bool is_writer(const assay_module *m, const assay_inst *inst) {
    if (inst->opcode != SpvOpStore) return assay_type(inst) && assay_bit_width(m, assay_type(inst));
    const assay_inst *root = assay_pointer_root(m, assay_word(inst, 0));
    return root->opcode == SpvOpVariable && root->block;
}

typedef struct reader_budget {
    int64_t readers, searched;
} reader_budget;

static json_t *report_writer(analysis_report *r, assay_arena *scratch, const assay_inst *writer,
                             assay_channels mask, reader_budget *left) {
    unsigned flags = cli_has(r->args, "--stop-at-ambiguity") ? ASSAY_STOP_AT_AMBIGUITY : 0;
    bool is_exact = left->readers > 0 && (writer->opcode != SpvOpStore || left->searched > 0);
    assay_readers readers = {.is_ambiguous = true};
    if (is_exact) readers = assay_find_readers(scratch, r->m, writer, mask, flags);
    left->readers -= readers.list.count;
    if (writer->opcode == SpvOpStore) left->searched -= writer->block->func->placements;
    const char *text = assay_inst_text(scratch, r->m, writer);
    PRINT(r, "%s  ; writes %s%s\n", text, mask_text(r, mask),
          !is_exact              ? ", readers not searched: the report is too long"
          : readers.is_ambiguous ? ", ambiguous"
                                 : "");
    json_t *entry = describe(writer, text), *list = json_array();
    json_object_update_new(entry, json_pack("{sssbso}", "mask", mask_text(r, mask), "ambiguous",
                                            readers.is_ambiguous, "readers", list));
    if (!is_exact) json_object_set_new(entry, "exact", json_false());
    assay_foreach (const assay_reader, reader, &readers.list) {
        const assay_use *source = reader->source;
        text = assay_inst_text(scratch, r->m, source->user);
        PRINT(r, "    %-4s  operand %u of  %s%s\n", mask_text(r, reader->mask), source->index, text,
              reader->is_ambiguous ? "  ; ambiguous" : "");
        json_t *item = describe(source->user, text);
        json_object_update_new(item, json_pack("{sisssb}", "operand", (int)source->index, "mask",
                                               mask_text(r, reader->mask), "ambiguous",
                                               reader->is_ambiguous));
        json_array_append_new(list, item);
    }
    return entry;
}

json_t *cli_report_readers(analysis_report *r) {
    const char *half = cli_value(r->args, "--half");
    assay_channels part = !half ? ASSAY_ALL_CHANNELS : *half == 'a' ? ASSAY_ALPHA : ASSAY_COLOUR;
    json_t *writers = json_array();
    reader_budget left = {MOST_READERS, MOST_SEARCHED};
    assay_arena *scratch = assay_arena_create(r->arena->context);
    assay_mark empty = assay_arena_mark(scratch);
    assay_foreach_func (f, r->m) {
        assay_foreach_block (block, f) {
            assay_foreach_inst (inst, block) {
                assay_channels mask = assay_write_mask(r->m, inst) & part;
                if (!mask || !is_writer(r->m, inst)) continue;
                json_array_append_new(writers, report_writer(r, scratch, inst, mask, &left));
                assay_arena_rewind(scratch, empty);
            }
        }
    }
    assay_arena_destroy(scratch);
    return json_pack("{so}", "writers", writers);
}

/* ---- Array references ---- */

typedef struct variable_report {
    analysis_report *report;
    json_t *variables;
} variable_report;

static json_t *report_ranges(analysis_report *r, const assay_element_ranges *ranges) {
    json_t *elements = json_array();
    assay_foreach (const assay_element_range, range, &ranges->list) {
        PRINT(r, "%s%" PRIu64, range == ranges->list.items ? ", elements " : ", ", range->first);
        if (range->last == ASSAY_NO_LAST_ELEMENT)
            PRINT(r, " and up");
        else if (range->last != range->first)
            PRINT(r, "-%" PRIu64, range->last);
        json_array_append_new(elements,
                              json_pack("[II]", (json_int_t)range->first, (json_int_t)range->last));
    }
    PRINT(r, "%s\n", ranges->is_exact ? "" : " (too many to list: the last range covers the rest)");
    return elements;
}

static void report_variable(void *user, assay_inst *inst) {
    analysis_report *r = ((variable_report *)user)->report;
    if (inst->opcode != SpvOpVariable && inst->opcode != SpvOpUntypedVariableKHR &&
        (inst->opcode != SpvOpFunctionParameter || !assay_pointee(r->m, assay_type(inst))))
        return;
    const assay_array_refs *refs = assay_find_array_refs(r->arena, r->m, inst, 0);
    const char *name = name_of(r, inst->id);
    PRINT(r, "%s", id_text(r, inst->id));
    json_t *sizes = json_array();
    for (uint32_t i = 0; i < refs->dimensions; i++) {
        if (refs->sizes[i] == ASSAY_UNKNOWN_SIZE)
            PRINT(r, "[]");
        else
            PRINT(r, "[%" PRIu64 "]", refs->sizes[i]);
        json_array_append_new(
            sizes, json_integer((json_int_t)ASSAY_MIN(refs->sizes[i], ASSAY_NO_LAST_ELEMENT)));
    }
    if (strcmp(name, id_text(r, inst->id) + 1) != 0) PRINT(r, " \"%s\"", printable(r, name));
    PRINT(r, ": %s", refs->is_referenced ? "referenced" : "not referenced");
    assay_element_ranges ranges = {.is_exact = true};
    if (refs->dimensions) ranges = assay_referenced_ranges(r->arena, refs, MOST_RANGES);
    json_t *entry = json_pack("{sosIsbsoso}", "name", assay_json_string(name), "id",
                              (json_int_t)inst->id, "referenced", refs->is_referenced, "sizes",
                              sizes, "elements", report_ranges(r, &ranges));
    if (!ranges.is_exact) json_object_set_new(entry, "exact", json_false());
    json_array_append_new(((variable_report *)user)->variables, entry);
}

json_t *cli_report_array_refs(analysis_report *r) {
    variable_report v = {r, json_array()};
    assay_walk_insts(r->m, report_variable, &v);
    return json_pack("{so}", "variables", v.variables);
}

/* ---- Control flow ---- */

static json_t *report_link(analysis_report *r, const char *role, const assay_block *block) {
    if (block) PRINT(r, "; %s %s", role, id_text(r, block->id));
    return id_or_null(block ? block->id : ASSAY_NO_ID);
}

static json_t *report_block(analysis_report *r, assay_block *block) {
    json_t *successors = json_array(), *predecessors = json_array();
    PRINT(r, "  %s ->", id_text(r, block->id));
    assay_foreach_successor (target, block) {
        assay_block *to = assay_block_of(r->m, target->word);
        if (to->scratch == block->id) continue;
        to->scratch = block->id;
        PRINT(r, " %s", id_text(r, to->id));
        json_array_append_new(successors, json_integer(to->id));
    }
    if (!json_array_size(successors))
        PRINT(r, " %s", assay_opcode_name(assay_terminator(block)->opcode));
    assay_foreach_predecessor (pred, block)
        json_array_append_new(predecessors, json_integer(pred->id));
    json_t *entry =
        json_pack("{sIsosbsoso}", "id", (json_int_t)block->id, "name",
                  assay_json_string(name_of(r, block->id)), "reachable", block->reachable,
                  "successors", successors, "predecessors", predecessors);
    const assay_block *loop = block->placed && block->loop ? block->loop->header : NULL;
    json_object_set_new(entry, "dominator",
                        report_link(r, "dominator", block->reachable ? block->idom : NULL));
    json_object_set_new(entry, "merge", report_link(r, "merge", assay_merge_block(block)));
    json_object_set_new(entry, "continue", report_link(r, "continue", assay_continue_block(block)));
    json_object_set_new(entry, "loop", report_link(r, "in loop", loop));
    PRINT(r, "%s\n", block->reachable ? "" : "; unreachable");
    return entry;
}

json_t *cli_report_cfg(analysis_report *r) {
    json_t *functions = json_array();
    assay_foreach_func (f, r->m) {
        if (!f->entry) continue;
        assay_require(f, ASSAY_CONTROL_FLOW);
        PRINT(r, "function %s\n", id_text(r, f->id));
        json_t *blocks = json_array();
        assay_foreach_block (block, f) block->scratch = ASSAY_NO_ID;
        assay_foreach_block (block, f) json_array_append_new(blocks, report_block(r, block));
        json_array_append_new(functions,
                              json_pack("{sIsoso}", "id", (json_int_t)f->id, "name",
                                        assay_json_string(name_of(r, f->id)), "blocks", blocks));
    }
    return json_pack("{so}", "functions", functions);
}

/* ---- Uniformity ---- */

static json_t *report_block_uniformity(analysis_report *r, const assay_block *block) {
    const char *own = assay_uniformity_name(assay_block_uniformity(block));
    PRINT(r, "  %s: %s\n", id_text(r, block->id), own);
    json_t *values = json_array();
    assay_foreach_inst (inst, block) {
        if (!inst->id) continue;
        const char *scope = assay_uniformity_name(assay_uniformity_at(r->m, inst->id, block));
        const char *text = assay_inst_text(r->arena, r->m, inst);
        PRINT(r, "    %-9s  %s\n", scope, text);
        json_t *entry = describe(inst, text);
        json_object_set_new(entry, "uniformity", json_string(scope));
        json_array_append_new(values, entry);
    }
    return json_pack("{sIsossso}", "id", (json_int_t)block->id, "name",
                     assay_json_string(name_of(r, block->id)), "uniformity", own, "values", values);
}

json_t *cli_report_uniformity(analysis_report *r) {
    json_t *functions = json_array();
    assay_foreach_func (f, r->m) {
        if (!f->entry) continue;
        assay_find_uniformity(f);
        PRINT(r, "function %s\n", id_text(r, f->id));
        json_t *blocks = json_array();
        assay_foreach_reachable_block (block, f)
            json_array_append_new(blocks, report_block_uniformity(r, block));
        json_array_append_new(functions,
                              json_pack("{sIsoso}", "id", (json_int_t)f->id, "name",
                                        assay_json_string(name_of(r, f->id)), "blocks", blocks));
    }
    return json_pack("{so}", "functions", functions);
}
