/* Applies each edit both to a module and to a plain list of instructions, and after each compares
 * the module's def-use with what a scan of the list gives. */
#include <assay/unstable/edit.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/types.h>

enum { MAX_ENTRIES = 96, MAX_WORDS = 8, MAX_EDITS = 200, TYPE_COUNT = 2 };

/* A value, all of whose words are ids, or a decoration, whose first is. */
typedef struct entry {
    assay_inst *inst;
    assay_id id, type;
    uint32_t words[MAX_WORDS], count;
    bool dead;
} entry;

typedef struct model {
    assay_arena *arena;
    const uint8_t *data, *end;
    assay_module *m;
    assay_block *blocks[2];
    assay_id types[TYPE_COUNT];
    entry entries[MAX_ENTRIES];
    uint32_t count;
} model;

#define EXPECT(x, condition)                                                                       \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : assay_fail((x)->arena->context, ASSAY_BROKEN, "def-use model: not %s", #condition))
#define FOREACH_LIVE(e, x)                                                                         \
    for (entry *e = (x)->entries; e < (x)->entries + (x)->count; e++)                              \
        if (!e->dead)

static uint32_t below(model *x, uint32_t limit) {
    return x->data < x->end ? *x->data++ % limit : 0;
}
static uint32_t id_count(const entry *e) { return e->id ? e->count : 1; }

/* The first entry is never killed, so there is one. */
static entry *live_value(model *x) {
    entry *e = &x->entries[below(x, x->count)];
    while (e->dead || !e->id) e--;
    return e;
}

static void choose_words(model *x, entry *e) {
    e->count = below(x, MAX_WORDS / 2 + 1);
    for (uint32_t i = 0; i < e->count; i++) e->words[i] = live_value(x)->id;
}

static void place(model *x, assay_inst *inst) {
    assay_inst *position = live_value(x)->inst;
    uint32_t how = position == inst ? below(x, 2) : below(x, 4);
    if (how == 0) assay_prepend(x->m, inst, x->blocks[below(x, 2)]);
    if (how == 1) assay_append(x->m, inst, x->blocks[below(x, 2)]);
    if (how == 2) assay_insert_before(x->m, inst, position);
    if (how == 3) assay_insert_after(x->m, inst, position);
}

static void add_value(model *x) {
    entry e = {.type = x->types[below(x, TYPE_COUNT)]};
    choose_words(x, &e);
    e.inst = assay_create(x->m, SpvOpCompositeConstruct, e.type, e.words, e.count);
    e.id = e.inst->id;
    place(x, e.inst);
    x->entries[x->count++] = e;
}

static void add_decoration(model *x, assay_id target) {
    entry e = {.words = {target, SpvDecorationRelaxedPrecision}, .count = 2};
    e.inst = assay_emit_global(x->m, ASSAY_ANNOTATIONS, SpvOpDecorate, ASSAY_NO_ID, e.words, 2);
    x->entries[x->count++] = e;
}

static bool replace_in_model(model *x, assay_id from, assay_id to, bool in_decorations) {
    bool replaced = false;
    FOREACH_LIVE(e, x) {
        for (uint32_t i = 0; from != to && (e->id || in_decorations) && i < id_count(e); i++) {
            replaced |= e->words[i] == from;
            if (e->words[i] == from) e->words[i] = to;
        }
    }
    return replaced;
}

static void replace_and_kill(model *x, entry *victim, assay_id heir) {
    if (victim == x->entries || victim->id == heir) return;
    replace_in_model(x, victim->id, heir, false);
    if (below(x, 2)) {
        assay_replace(x->m, victim->inst, heir);
    } else {
        assay_replace_uses(x->m, victim->id, heir);
        EXPECT(x, assay_kill_def(x->m, victim->id));
    }
    EXPECT(x, !assay_kill_def(x->m, victim->id));
    FOREACH_LIVE(e, x) e->dead = e == victim || (!e->id && e->words[0] == victim->id);
}

static void edit(model *x) {
    entry *e = live_value(x);
    assay_id other = live_value(x)->id;
    uint32_t index = e->count ? below(x, e->count) : 0;
    switch (below(x, 12)) {
    case 0:
        if (e->count) assay_set_operand(x->m, e->inst, index, e->words[index] = other);
        break;
    case 1: assay_set_type(x->m, e->inst, e->type = x->types[below(x, TYPE_COUNT)]); break;
    case 2:
        choose_words(x, e);
        assay_rewrite(x->m, e->inst, SpvOpCompositeConstruct, e->words, e->count);
        break;
    case 3:
        if (e->count == MAX_WORDS) break;
        e->words[e->count++] = other;
        assay_add_operand(x->m, e->inst, ASSAY_KIND_IdRef, other);
        break;
    case 4: {
        uint32_t count = below(x, e->count - index + 1);
        e->count -= count;
        memmove(e->words + index, e->words + index + count, (e->count - index) * sizeof *e->words);
        assay_remove_operands(x->m, e->inst, index, count);
        break;
    }
    case 5:
        EXPECT(x, assay_replace_all_uses(x->m, e->id, other) ==
                      replace_in_model(x, e->id, other, true));
        break;
    case 6:
        EXPECT(x,
               assay_replace_uses(x->m, e->id, other) == replace_in_model(x, e->id, other, false));
        break;
    case 7: replace_and_kill(x, e, other); break;
    case 8: place(x, e->inst); break;
    case 9: add_decoration(x, other); break;
    default: add_value(x);
    }
}

static void compare_uses(model *x, assay_id id) {
    uint32_t expected[ASSAY_USE_CLASSES] = {0};
    FOREACH_LIVE(e, x) {
        expected[ASSAY_USE_VALUE] += e->type == id;
        for (uint32_t i = 0; i < id_count(e); i++)
            expected[e->id ? ASSAY_USE_VALUE : ASSAY_USE_NOTE] += e->words[i] == id;
    }
    for (int use_class = 0; use_class < ASSAY_USE_CLASSES; use_class++) {
        uint32_t found = 0;
        assay_foreach_use_of_class (use, x->m, id, use_class) {
            const assay_inst *user = use->user;
            EXPECT(x, ++found <= expected[use_class] && use->word == id && !assay_is_dead(user));
            EXPECT(x, use == (use->index == ASSAY_TYPE_OPERAND ? &user->type
                                                               : &user->operands[use->index]));
        }
        EXPECT(x, found == expected[use_class]);
    }
}

static void compare(model *x) {
    uint32_t placed = 0, live = 0;
    for (const entry *e = x->entries; e < x->entries + x->count; e++) {
        EXPECT(x, assay_is_dead(e->inst) == e->dead);
        if (e->id) {
            EXPECT(x, assay_def(x->m, e->id) == (e->dead ? NULL : e->inst));
            compare_uses(x, e->id);
        }
        if (e->dead) continue;
        live += e->id != ASSAY_NO_ID;
        EXPECT(x, e->inst->count == e->count && assay_type(e->inst) == e->type);
        for (uint32_t i = 0; i < e->count; i++) EXPECT(x, assay_word(e->inst, i) == e->words[i]);
    }
    for (uint32_t i = 0; i < TYPE_COUNT; i++) compare_uses(x, x->types[i]);
    for (size_t i = 0; i < ASSAY_COUNT(x->blocks); i++)
        assay_foreach_inst (inst, x->blocks[i])
            EXPECT(x, inst->block == x->blocks[i] && ++placed <= live);
    EXPECT(x, placed == live);
}

void assay_check_edits(assay_arena *arena, const uint8_t *data, size_t size) {
    if (size == 0) return;
    assay_module *m = assay_module_create(arena, 0x10000);
    model *x = ASSAY_NEW(arena, model);
    *x = (model){arena, data, data + size, m};
    x->types[0] = assay_bool_type(m);
    x->types[1] = assay_float_type(m, 32);
    assay_id nothing = assay_void_type(m);
    assay_func *f =
        assay_add_func(m, nothing, 0, assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, &nothing, 1));
    for (size_t i = 0; i < ASSAY_COUNT(x->blocks); i++) x->blocks[i] = assay_add_block(m, f, NULL);
    assay_inst *first =
        assay_emit_at_end(m, x->blocks[0], SpvOpCompositeConstruct, x->types[0], NULL, 0);
    x->entries[x->count++] = (entry){first, first->id, x->types[0]};
    for (uint32_t n = 0; n < MAX_EDITS && x->data < x->end && x->count < MAX_ENTRIES; n++) {
        edit(x);
        compare(x);
    }
}
