/* The IR itself: lists are linked, each id has one definition, and the use lists hold exactly the
 * id operands of the instructions that are in the module. */
#include "verifier.h"

typedef struct rebuild {
    verifier *v;
    uint32_t *unmatched; /* by id: operands that name it, less the nodes of its use lists */
    uint64_t *defined;
    bool check_kinds;
    assay_words words;
    ASSAY_VEC(assay_kind) kinds;
} rebuild;

static bool is_note(const assay_use *use) { return use->use_class == ASSAY_USE_NOTE; }

static void count_use(rebuild *r, const assay_inst *inst, const assay_use *use, uint32_t index) {
    verifier *v = r->v;
    assay_id id = use->word;
    REQUIRE(v, id != ASSAY_NO_ID && id < v->m->ids.count, "def-use", "%u is not an id", id);
    REQUIRE(v, use->user == inst && use->index == index, "def-use",
            "the use of %s is recorded at another instruction or operand", id_text(v, id));
    const assay_inst *def = assay_def(v->m, id);
    REQUIRE(v, def && def->home < ASSAY_DETACHED, is_note(use) ? "dead-id" : "def-use",
            "%s is %s but has no definition in the module", id_text(v, id),
            is_note(use) ? "named, decorated or listed" : "used");
    REQUIRE(v, use->use_class == assay_class_of_use(inst, index), "def-use",
            "the use of %s is in the wrong class of list", id_text(v, id));
    const assay_use *head = v->m->ids.items[id].uses[use->use_class];
    bool is_linked =
        head == use || (use->previous && use->previous->next == use && use->previous->word == id);
    REQUIRE(v, is_linked, "def-use", "the use list of %s lacks this use", id_text(v, id));
    r->unmatched[id]++;
}

static uint8_t words_of_number(const assay_module *m, assay_id type) {
    const assay_inst *def = type < m->ids.count ? assay_def(m, type) : NULL;
    if (!def || (def->opcode != SpvOpTypeInt && def->opcode != SpvOpTypeFloat)) return 0;
    return (uint8_t)((assay_word(def, 0) + 31) / 32);
}

/* Which operands are ids is itself cached, in their kinds. */
static void check_kinds(rebuild *r, const assay_inst *inst, const assay_entry *entry) {
    verifier *v = r->v;
    assay_operand_hints hints = {inst->set, 0};
    if (inst->opcode == SpvOpConstant || inst->opcode == SpvOpSpecConstant)
        hints.number_words = words_of_number(v->m, assay_type(inst));
    if (inst->opcode == SpvOpSwitch && inst->count && assay_is_id(inst, 0))
        hints.number_words =
            words_of_number(v->m, assay_type_of(v->m, assay_word(inst, 0))) == 2 ? 2 : 1;

    assay_reserve(v->scratch, &r->words, inst->count + 1u);
    assay_reserve(v->scratch, &r->kinds, inst->count + 1u);
    for (uint32_t i = 0; i < inst->count; i++) r->words.items[i] = assay_word(inst, i);
    assay_operand_error error;
    if (!assay_classify_operands(entry, r->words.items, inst->count, hints, r->kinds.items, &error))
        assay_violate(v, "operands", "the instruction %s", error.cause);
    for (uint32_t i = 0; i < inst->count; i++)
        REQUIRE(v, assay_kind_is_id(r->kinds.items[i]) == assay_is_id(inst, i), "def-use",
                "the grammar and the IR disagree on whether operand %u is an id", i);
}

static void check_inst(rebuild *r, const assay_inst *inst, assay_home home,
                       const assay_block *block) {
    verifier *v = r->v;
    v->inst = inst;
    REQUIRE(v, inst->home == home, "lists", "the instruction is not where it says it is");
    REQUIRE(v, home == ASSAY_AS_RECORD || inst->block == block, "instruction-to-block",
            "the instruction is not in the block that it names");
    const assay_entry *entry = assay_opcode_entry(inst->opcode);
    REQUIRE(v, entry, "operands", "opcode %u is unknown", inst->opcode);
    REQUIRE(v, entry->has_result == !!inst->id && entry->has_type == !!assay_type(inst), "operands",
            "the result or its type does not fit the opcode");
    if (inst->id) {
        REQUIRE(v,
                inst->id < v->m->ids.count && assay_def(v->m, inst->id) == inst &&
                    !assay_bit(r->defined, inst->id),
                "single-definition", "the id has another definition");
        assay_bit_set(r->defined, inst->id);
    }
    if (assay_type(inst)) count_use(r, inst, &inst->type, ASSAY_TYPE_OPERAND);
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_is_id(inst, i)) count_use(r, inst, &inst->operands[i], i);
    if (r->check_kinds) check_kinds(r, inst, entry);
    if (home == ASSAY_AS_RECORD) return;
    for (const assay_inst *record = inst->records; record; record = record->next)
        check_inst(r, record, ASSAY_AS_RECORD, block);
}

static void check_list(rebuild *r, const assay_list *list, assay_home home,
                       const assay_block *block) {
    const assay_inst *previous = NULL;
    for (const assay_inst *inst = list->first; inst; previous = inst, inst = inst->next) {
        check_inst(r, inst, home, block);
        REQUIRE(r->v, inst->previous == previous, "lists", "the backward link is wrong");
    }
    REQUIRE(r->v, list->last == previous, "lists", "the list does not end at its last instruction");
}

static void check_block(rebuild *r, const assay_block *block, const assay_func *f) {
    check_inst(r, block->label, ASSAY_AS_LABEL, block);
    REQUIRE(r->v, block->func == f, "instruction-to-block",
            "the block is not in the function that it names");
    check_list(r, &block->insts, ASSAY_IN_BLOCK, block);
    if (block->merge) check_inst(r, block->merge, ASSAY_AS_MERGE, block);
    for (const assay_inst *record = block->trailing_records; record; record = record->next)
        check_inst(r, record, ASSAY_AS_RECORD, block);
}

static void check_function(rebuild *r, const assay_func *f) {
    check_block(r, &f->signature, f);
    const assay_block *previous = NULL;
    for (const assay_block *block = f->entry; block; previous = block, block = block->next) {
        r->v->inst = block->label;
        REQUIRE(r->v, block->previous == previous && block->id == block->label->id, "lists",
                "the block's id or backward link is wrong");
        check_block(r, block, f);
    }
    REQUIRE(r->v, f->last == previous, "lists", "the function does not end at its last block");
}

static void check_use_lists(rebuild *r, assay_id id) {
    verifier *v = r->v;
    const assay_id_info *info = &v->m->ids.items[id];
    v->inst = info->def;
    REQUIRE(v, !info->def || assay_is_dead(info->def) || assay_bit(r->defined, id), "def-use",
            "the definition of %s is nowhere in the module", id_text(v, id));
    for (unsigned use_class = 0; use_class < ASSAY_USE_CLASSES; use_class++) {
        for (const assay_use *use = info->uses[use_class]; use; use = use->next) {
            const assay_inst *user = v->inst = use->user;
            bool is_operand =
                use == &user->type || (use->index < user->count && assay_is_id(user, use->index) &&
                                       use == &user->operands[use->index]);
            REQUIRE(v,
                    is_operand && use->word == id && user->home < ASSAY_DETACHED &&
                        use->use_class == use_class && r->unmatched[id]--,
                    "def-use", "the use list of %s holds a stale use", id_text(v, id));
        }
    }
    v->inst = info->def;
    REQUIRE(v, !r->unmatched[id], "def-use", "the use list of %s lacks a use", id_text(v, id));
}

void assay_verify_representation(verifier *v, uint64_t since) {
    const assay_module *m = v->m;
    rebuild r = {.v = v,
                 .unmatched = ASSAY_NEW_ARRAY(v->scratch, uint32_t, m->ids.count),
                 .defined = assay_bits_create(v->scratch, m->ids.count),
                 .check_kinds = true};
    for (unsigned section = 0; section < ASSAY_SECTION_COUNT; section++)
        check_list(&r, &m->sections[section], section, NULL);
    const assay_func *previous = NULL;
    for (const assay_func *f = m->first_func; f; previous = f, f = f->next) {
        v->inst = f->signature.label;
        REQUIRE(v, f->previous == previous, "lists", "the function's backward link is wrong");
        r.check_kinds = f->changed_at >= since;
        check_function(&r, f);
    }
    for (assay_id id = 1; id < m->ids.count; id++) check_use_lists(&r, id);
}
