#include "newer.h"

static uint64_t key_of(const char *name) { return assay_hash_bytes(0, name, strlen(name)) >> 1; }

static assay_map known_extensions(assay_arena *arena) {
    /* These add no word to the grammar, and are older than any that we build with. */
    static const char *const wordless[] = {"SPV_KHR_non_semantic_info", "SPV_AMD_gpu_shader_int16",
                                           "SPV_AMD_gpu_shader_half_float"};
    assay_map known = {0};
    for (size_t i = 0; i < ASSAY_COUNT(wordless); i++)
        *assay_map_at(arena, &known, key_of(wordless[i])) = true;
    const assay_kind_info *last = &assay_grammar_kinds[ASSAY_KIND_COUNT - 1];
    for (uint32_t i = 0; i < (uint32_t)last->first_entry + last->entry_count; i++) {
        const assay_entry *entry = &assay_grammar_entries[i];
        for (unsigned k = 0; k < entry->extension_count; k++)
            *assay_map_at(arena, &known, key_of(assay_entry_extension(entry, k))) = true;
    }
    return known;
}

static bool is_extension_name(const char *name) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    return strncmp(name, "SPV_", 4) == 0 && !name[strspn(name, letters)];
}

const char *assay_unknown_declaration(assay_arena *arena, const assay_binary *binary) {
    assay_map known = known_extensions(arena);
    const char *capability = NULL;
    for (uint32_t at = ASSAY_HEADER_WORDS; at < binary->word_count; at += binary->words[at] >> 16) {
        const uint32_t *words = &binary->words[at];
        uint32_t opcode = words[0] & 0xFFFF, length = words[0] >> 16;
        if (opcode != SpvOpCapability && opcode != SpvOpExtension) break;
        if (length < 2) return NULL;
        if (opcode == SpvOpCapability) {
            if (!capability && !assay_entry_by_number(ASSAY_KIND_Capability, words[1]))
                capability = assay_format(arena, "capability %u", words[1]);
        } else if (words[length - 1] >> 24 == 0) { /* so the string ends */
            const char *name = assay_string_decode(arena, words + 1);
            if (is_extension_name(name) && !assay_map_get(&known, key_of(name)))
                return assay_format(arena, "the extension %s", name);
        }
    }
    return capability;
}

static void require(assay_arena *arena, bool condition, const assay_raw_inst *inst,
                    const char *cause) {
    if (!condition)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "word %u: %s %s", inst->offset,
                   assay_opcode_name(inst->opcode), cause);
}

void assay_check_outline(assay_arena *arena, const assay_binary *binary) {
    const assay_raw_inst *open_function = NULL, *end = binary->insts + binary->inst_count;
    for (const assay_raw_inst *inst = binary->insts; inst != end; inst++) {
        require(arena, !inst->id || assay_raw_def(binary, inst->id) == inst, inst,
                "defines an id that is already defined");
        if (inst->opcode == SpvOpFunction || inst->opcode == SpvOpFunctionEnd) {
            bool begins = inst->opcode == SpvOpFunction;
            require(arena, begins == !open_function, inst, "is out of place");
            open_function = begins ? inst : NULL;
        } else if (inst->opcode == SpvOpEntryPoint || inst->opcode == SpvOpFunctionCall) {
            assay_id named = assay_raw_operands(binary, inst)[inst->opcode == SpvOpEntryPoint];
            const assay_raw_inst *function = assay_raw_def(binary, named);
            require(arena, function && function->opcode == SpvOpFunction, inst,
                    "names no function: is the file truncated?");
        }
    }
    require(arena, !open_function, open_function, "has no end: is the file truncated?");
}
