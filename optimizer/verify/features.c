/* Each opcode and enumerant is enabled, by the version, an extension or a capability. */
#include "verifier.h"

/* Leaves out "SPV_VENDOR", since a grammar does not know what an extension was later promoted to.
 */
static uint64_t extension_key(const char *name) {
    const char *vendor = strchr(name, '_'), *subject = vendor ? strchr(vendor + 1, '_') : NULL;
    if (subject) name = subject;
    return assay_hash_bytes(0, name, strlen(name)) >> 1;
}

static void enable(verifier *v, uint32_t capability) {
    if (has_capability(v, capability)) return;
    const assay_entry *entry = assay_entry_by_number(ASSAY_KIND_Capability, capability);
    if (capability < CAPABILITY_LIMIT) assay_bit_set(v->capabilities, capability);
    if (!entry || capability >= CAPABILITY_LIMIT) {
        v->has_unknown_capability = true;
        return;
    }
    for (unsigned i = 0; i < entry->capability_count; i++)
        enable(v, assay_entry_capability(entry, i));
}

static void check_capabilities(verifier *v, const assay_entry *entry) {
    /* A capability that is newer than the grammar may enable anything. */
    if (!entry->capability_count || v->has_unknown_capability) return;
    for (unsigned i = 0; i < entry->capability_count; i++)
        if (has_capability(v, assay_entry_capability(entry, i))) return;
    assay_violate(v, "capabilities", "%s needs the capability %s", assay_entry_text(entry),
                  assay_name_of(ASSAY_KIND_Capability, assay_entry_capability(entry, 0)));
}

static void check_version(verifier *v, const assay_entry *entry) {
    if (is_version(v, entry->minor_version) || v->has_unknown_capability) return;
    for (unsigned i = 0; i < entry->extension_count; i++)
        if (assay_map_get(&v->extensions, extension_key(assay_entry_extension(entry, i)))) return;
    REQUIRE(v, !entry->extension_count, "capabilities", "%s needs the extension %s",
            assay_entry_text(entry), assay_entry_extension(entry, 0));
    REQUIRE(v, entry->minor_version == ASSAY_NOT_IN_CORE, "capabilities", "%s needs SPIR-V 1.%u",
            assay_entry_text(entry), entry->minor_version);
}

/* Compilers declare these without the capability, and extensions enable the rest. */
static bool is_exempt(assay_kind kind, uint32_t value) {
    if (kind == ASSAY_KIND_BuiltIn)
        return value == SpvBuiltInPointSize || value == SpvBuiltInClipDistance ||
               value == SpvBuiltInCullDistance;
    if (kind == ASSAY_KIND_Decoration) return value == SpvDecorationFPRoundingMode;
    return kind == ASSAY_KIND_Capability || kind == ASSAY_KIND_FPRoundingMode ||
           kind == ASSAY_KIND_GroupOperation;
}

static void check_enumerant(verifier *v, assay_kind kind, uint32_t value) {
    const assay_entry *entry = assay_entry_by_number(kind, value);
    if (!entry) return;
    if (!is_exempt(kind, value)) check_capabilities(v, entry);
    check_version(v, entry);
}

void assay_verify_features_of(verifier *v, const assay_inst *inst) {
    if (v->structure_only) return;
    const assay_entry *entry = assay_opcode_entry(inst->opcode);
    /* AMD's extensions enable group instructions without their capability. */
    if (entry->capability_count && entry->opcode_class != ASSAY_CLASS_GROUP)
        check_capabilities(v, entry);
    else if (!entry->capability_count && entry->minor_version)
        check_version(v, entry);
    if (entry->only_ids) return;
    for (uint32_t i = 0; i < inst->count; i++) {
        assay_kind kind = inst->operands[i].kind;
        if (kind <= ASSAY_KIND_Op || kind >= ASSAY_KIND_COUNT) continue;
        uint32_t word = assay_word(inst, i);
        if (assay_grammar_kinds[kind].category == ASSAY_CATEGORY_ENUM)
            check_enumerant(v, kind, word);
        else if (assay_grammar_kinds[kind].category == ASSAY_CATEGORY_MASK)
            for (; word; word &= word - 1) check_enumerant(v, kind, word & (0 - word));
    }
}

void assay_verify_declared_features(verifier *v) {
    const assay_module *m = v->m;
    assay_foreach_global (inst, m, ASSAY_CAPABILITIES) enable(v, assay_word(inst, 0));
    assay_foreach_global (inst, m, ASSAY_EXTENSIONS) {
        if (inst->opcode != SpvOpExtension) continue;
        const char *name = assay_operand_string(v->scratch, inst, 0);
        *assay_map_at(v->scratch, &v->extensions, extension_key(name)) = 1;
    }
    v->is_shader = has_capability(v, SpvCapabilityShader);
    v->has_variable_pointers = has_capability(v, SpvCapabilityVariablePointersStorageBuffer);

    const assay_inst *model = NULL;
    assay_foreach_global (inst, m, ASSAY_MEMORY_MODEL) {
        if (inst->opcode != SpvOpMemoryModel) continue;
        v->inst = inst;
        REQUIRE(v, !model, "layout", "the module has a second OpMemoryModel");
        model = inst;
    }
    v->inst = NULL;
    REQUIRE(v, model, "layout", "the module has no OpMemoryModel; it may be truncated");
    v->addressing = assay_word(model, 0);

    for (unsigned section = ASSAY_CAPABILITIES; section <= ASSAY_MODES; section++) {
        assay_foreach_global (inst, m, section) {
            v->inst = inst;
            assay_verify_features_of(v, inst);
        }
    }
}
