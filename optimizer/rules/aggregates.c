/* Coded rules that build structs, arrays and matrices in fewer steps. */
#include "simplifier.h"

/* Bounds that keep the pass linear. */
enum { MAX_ELEMENTS = 64, MAX_CHAIN = 64 };

static bool is_aggregate(const assay_module *m, assay_id type) {
    uint32_t opcode = assay_opcode_of(m, type);
    return opcode == SpvOpTypeStruct || opcode == SpvOpTypeArray || opcode == SpvOpTypeMatrix;
}

static bool same_words(const assay_inst *a, uint32_t from_a, const assay_inst *b, uint32_t from_b,
                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (assay_word(a, from_a + i) != assay_word(b, from_b + i)) return false;
    return true;
}

/* The insert before this one, if nothing else sees what it made. */
static assay_inst *private_predecessor(const assay_module *m, const assay_inst *insert) {
    assay_inst *base = assay_operand_def(m, insert, 1);
    return base->opcode == SpvOpCompositeInsert && assay_sole_use(m, base->id) ? base : NULL;
}

static bool drop_overwritten(simplifier *s, assay_inst *insert) {
    assay_inst *later = insert, *earlier;
    for (uint32_t i = 0; i < MAX_CHAIN && (earlier = private_predecessor(s->m, later)); i++) {
        if (earlier->count >= insert->count &&
            same_words(earlier, 2, insert, 2, insert->count - 2u) &&
            assay_allow(s->m, "overwritten_insert")) {
            assay_revisit(s, insert);
            assay_change_operand(s, later, 1, assay_word(earlier, 1));
            return true;
        }
        later = earlier;
    }
    return false;
}

/* A chain of inserts that sets or knows every element is one construct. */
static bool chain_as_construct(simplifier *s, assay_inst *last) {
    assay_module *m = s->m;
    uint64_t count = assay_element_count(m, assay_type(last));
    if (!count || count > MAX_ELEMENTS || last->count != 3) return false;
    uint32_t parts[MAX_ELEMENTS] = {0}, known = 0, saved = 0;
    const assay_inst *at = last;
    bool dies = true;
    for (uint32_t i = 0; i < 2 * MAX_ELEMENTS && known < count; i++) {
        if (at->opcode != SpvOpCompositeInsert || at->count != 3) break;
        uint32_t index = assay_word(at, 2);
        if (index >= count) return false;
        known += !parts[index];
        if (!parts[index]) parts[index] = assay_word(at, 0);
        at = assay_operand_def(m, at, 1);
        dies = dies && at->block && assay_sole_use(m, at->id);
        saved +=
            dies && (at->opcode == SpvOpCompositeInsert || at->opcode == SpvOpCompositeConstruct);
    }
    if (!saved) return false;
    bool from_construct = at->opcode == SpvOpCompositeConstruct && at->count == count;
    for (uint32_t i = 0; i < count; i++)
        if (!parts[i] &&
            !(parts[i] = from_construct ? assay_word(at, i) : assay_const_element(m, at->id, i)))
            return false;
    if (!assay_allow(m, "inserts_as_construct")) return false;
    assay_rewrite_value(s, last, SpvOpCompositeConstruct, parts, (uint32_t)count);
    return true;
}

/* A deep insert into a construct goes into the element instead. */
static bool insert_into_element(simplifier *s, assay_inst *insert, const assay_inst *construct) {
    assay_module *m = s->m;
    uint32_t index = assay_word(insert, 2);
    if (insert->count < 4 || construct->opcode != SpvOpCompositeConstruct ||
        index >= construct->count || construct->count > MAX_ELEMENTS ||
        construct->block != insert->block || !assay_sole_use(m, construct->id) ||
        !assay_allow(m, "insert_into_element"))
        return false;
    uint32_t *parts = assay_operand_words(s->arena, construct);
    uint32_t *words = assay_operand_words(s->arena, insert) + 1;
    words[0] = assay_word(insert, 0);
    words[1] = parts[index];
    parts[index] = assay_emit_value(s, insert, SpvOpCompositeInsert, assay_type_of(m, parts[index]),
                                    words, insert->count - 1u, assay_traits(m, insert->id));
    assay_rewrite_value(s, insert, SpvOpCompositeConstruct, parts, construct->count);
    return true;
}

/* Taking an element out, changing it and putting it back is one deep insert. */
static bool insert_in_place(simplifier *s, assay_inst *insert, const assay_inst *element) {
    assay_module *m = s->m;
    if (element->opcode != SpvOpCompositeInsert || !assay_sole_use(m, element->id)) return false;
    const assay_inst *old = assay_operand_def(m, element, 1);
    if (old->opcode != SpvOpCompositeExtract || old->count + 1u != insert->count ||
        !same_words(old, 0, insert, 1, old->count) || !assay_allow(m, "insert_in_place"))
        return false;
    uint32_t count = insert->count + element->count - 2u;
    uint32_t *words = ASSAY_RAW_ARRAY(s->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] =
            i < insert->count ? assay_word(insert, i) : assay_word(element, i - insert->count + 2);
    words[0] = assay_word(element, 0);
    assay_rewrite_value(s, insert, SpvOpCompositeInsert, words, count);
    return true;
}

bool assay_simplify_insert(simplifier *s, assay_inst *insert) {
    assay_module *m = s->m;
    const assay_inst *object = assay_operand_def(m, insert, 0);
    const assay_inst *base = assay_operand_def(m, insert, 1);
    if (insert->count < 3) return false;
    if (object->opcode == SpvOpUndef ||
        (object->opcode == SpvOpCompositeExtract && object->count + 1u == insert->count &&
         same_words(object, 0, insert, 1, object->count)))
        return assay_try_replace(s, insert, base->id, "insert_changes_nothing");
    if (!is_aggregate(m, assay_type(insert))) return false;
    return drop_overwritten(s, insert) || chain_as_construct(s, insert) ||
           insert_into_element(s, insert, base) || insert_in_place(s, insert, object);
}

enum { MOST_TYPES_COMPARED = 256 }; /* types that share members can make the walk exponential */

/* Whether OpCopyLogical converts between the two. */
static bool match_logically(const assay_module *m, assay_id a, assay_id b, uint32_t *budget) {
    if (a == b) return true;
    const assay_inst *x = assay_def(m, a), *y = assay_def(m, b);
    if (x->opcode != y->opcode || x->count != y->count || !*budget) return false;
    --*budget;
    if (x->opcode == SpvOpTypeArray)
        return assay_word(x, 1) == assay_word(y, 1) &&
               match_logically(m, assay_word(x, 0), assay_word(y, 0), budget);
    if (x->opcode != SpvOpTypeStruct) return false;
    for (uint32_t i = 0; i < x->count; i++)
        if (!match_logically(m, assay_word(x, i), assay_word(y, i), budget)) return false;
    return true;
}

static const assay_inst *before_logical_copy(const assay_module *m, const assay_inst *construct,
                                             uint32_t i) {
    const assay_inst *def = assay_operand_def(m, construct, i);
    return def->opcode == SpvOpCopyLogical ? assay_operand_def(m, def, 0) : def;
}

/* An aggregate made of another's elements, in order, is that aggregate. */
static bool rebuild_as_copy(simplifier *s, assay_inst *construct) {
    assay_module *m = s->m;
    const assay_inst *first = before_logical_copy(m, construct, 0);
    if (first->opcode != SpvOpCompositeExtract || first->count < 2) return false;
    uint32_t prefix = first->count - 1u, budget = MOST_TYPES_COMPARED;
    for (uint32_t i = 0; i < construct->count; i++) {
        const assay_inst *part = before_logical_copy(m, construct, i);
        if (part->opcode != SpvOpCompositeExtract || part->count != first->count ||
            assay_word(part, prefix) != i || !same_words(part, 0, first, 0, prefix))
            return false;
    }
    assay_id whole = assay_word(first, 0), type = assay_type_of(m, whole);
    for (uint32_t i = 1; i < prefix; i++) type = assay_element_type(m, type, assay_word(first, i));
    bool same = type == assay_type(construct);
    if (same && prefix == 1) return assay_try_replace(s, construct, whole, "rebuilt_aggregate");
    if (!same && (m->version < SPIRV_1_4 || !assay_may_be_constant(m, type) ||
                  (prefix > 1 && !assay_sole_use(m, first->id)) ||
                  !match_logically(m, type, assay_type(construct), &budget)))
        return false;
    if (!assay_allow(m, "rebuilt_aggregate")) return false;
    uint32_t *words = assay_operand_words(s->arena, first);
    if (same) {
        assay_rewrite_value(s, construct, SpvOpCompositeExtract, words, prefix);
        return true;
    }
    if (prefix > 1)
        whole = assay_emit_value(s, construct, SpvOpCompositeExtract, type, words, prefix, 0);
    assay_rewrite_value(s, construct, SpvOpCopyLogical, &whole, 1);
    return true;
}

bool assay_simplify_construct(simplifier *s, assay_inst *construct) {
    assay_module *m = s->m;
    if (!construct->count || !is_aggregate(m, assay_type(construct))) return false;
    uint32_t undefined = 0;
    while (undefined < construct->count &&
           assay_opcode_of(m, assay_word(construct, undefined)) == SpvOpUndef)
        undefined++;
    if (undefined == construct->count)
        return assay_try_replace(s, construct, assay_undef(m, assay_type(construct)), "undefined");
    return rebuild_as_copy(s, construct);
}

bool assay_simplify_logical_copy(simplifier *s, assay_inst *copy) {
    assay_module *m = s->m;
    const assay_inst *source = assay_operand_def(m, copy, 0);
    assay_id type = assay_type(copy);
    if (source->opcode == SpvOpUndef)
        return assay_try_replace(s, copy, assay_undef(m, type), "undefined");
    if (source->opcode == SpvOpCopyLogical) {
        assay_id origin = assay_word(source, 0);
        if (assay_type_of(m, origin) == type)
            return assay_try_replace(s, copy, origin, "logical_copy_and_back");
        if (!assay_allow(m, "logical_copy_twice")) return false;
        assay_change_operand(s, copy, 0, origin);
        return true;
    }
    if (source->opcode != SpvOpCompositeConstruct || !assay_sole_use(m, source->id)) return false;
    for (uint32_t i = 0; i < source->count; i++)
        if (assay_type_of(m, assay_word(source, i)) != assay_element_type(m, type, i)) return false;
    if (!assay_allow(m, "logical_copy_of_construct")) return false;
    assay_rewrite_value(s, copy, SpvOpCompositeConstruct, assay_operand_words(s->arena, source),
                        source->count);
    return true;
}
