/* Writes a job as a script that Amber itself can run. */
#include "script.h"

#include <assay/unstable/text.h>
#include <inttypes.h>

enum { FLOAT_SLACK_ULPS = 1 << 13 };

static const struct {
    uint32_t capability;
    const char *feature;
} features[] = {
    {SpvCapabilityFloat64, "shaderFloat64"},
    {SpvCapabilityGeometry, "geometryShader"},
    {SpvCapabilityVulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"},
    {SpvCapabilityInt64, "shaderInt64"},
    {SpvCapabilityInt16, "shaderInt16"},
    {SpvCapabilityFloat16, "Float16Int8Features.shaderFloat16"},
    {SpvCapabilityInt8, "Float16Int8Features.shaderInt8"},
    {SpvCapabilityStorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess,
     "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess"},
    {SpvCapabilityStorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess,
     "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"},
    {SpvCapabilityVariablePointers, "VariablePointerFeatures.variablePointers"},
    {SpvCapabilityVariablePointersStorageBuffer,
     "VariablePointerFeatures.variablePointersStorageBuffer"},
    {SpvCapabilityGroupNonUniform, "SubgroupSizeControl.subgroupSizeControl"},
};

void assay_amber_write_shader(assay_arena *arena, assay_text *out, const char *type_and_name,
                              const assay_binary *module) {
    for (uint32_t i = 0; i < module->inst_count && module->insts[i].opcode == SpvOpCapability; i++)
        for (size_t k = 0; k < ASSAY_COUNT(features); k++)
            if (features[k].capability == *assay_raw_operands(module, &module->insts[i]))
                assay_text_printf(arena, out, "DEVICE_FEATURE %s\n", features[k].feature);
    assay_text text = assay_disassemble(arena, module, ASSAY_DIS_NO_HEADER);
    unsigned minor = module->version >> 8 & 0xFF;
    /* Amber ends a shader at the first END anywhere, as in a name or in embedded source. */
    bool as_hex = strstr(text.items, "END") != NULL;
    assay_text_printf(arena, out, "\nSHADER %s %s TARGET_ENV spv1.%u\n%s", type_and_name,
                      as_hex ? "SPIRV-HEX" : "SPIRV-ASM", minor, as_hex ? "" : text.items);
    for (uint32_t i = 0; as_hex && i < module->word_count * 4; i++)
        assay_text_printf(arena, out, "0x%02x%c", module->words[i / 4] >> i % 4 * 8 & 0xFF,
                          i % 16 == 15 || i + 1 == module->word_count * 4 ? '\n' : ' ');
    assay_text_printf(arena, out, "END\n\n");
}

/* Amber specializes only with 32 bits, so a value of any other size becomes the module's default.
 */
static bool amber_can_give(const assay_specialization *value) { return value->size == 4; }

static void set_default(const assay_binary *module, uint32_t *words, assay_id id, uint64_t bits) {
    const assay_raw_inst *constant = assay_raw_def(module, id);
    assay_number_format format = assay_raw_number_format(module, constant->type);
    if (constant->opcode != SpvOpSpecConstant || !format.width) return;
    uint64_t sign = 1ull << (format.width - 1);
    bits &= 2 * sign - 1;
    if (format.is_signed) bits = (bits ^ sign) - sign;
    for (uint32_t i = 0; i < constant->count; i++, bits >>= 32)
        words[assay_raw_first_operand(constant) + i] = (uint32_t)bits;
}

static const assay_binary *with_defaults(assay_arena *arena, const assay_job *job) {
    const assay_binary *module = job->module;
    assay_binary *copy = assay_copy(arena, module, sizeof *module);
    uint32_t *words = assay_copy(arena, module->words, module->word_count * sizeof *words);
    copy->words = words;
    for (uint32_t i = 0; i < module->inst_count; i++) {
        const uint32_t *operands = assay_raw_operands(module, &module->insts[i]);
        if (module->insts[i].opcode != SpvOpDecorate || operands[1] != SpvDecorationSpecId)
            continue;
        assay_foreach (assay_specialization, value, &job->specializations)
            if (value->id == operands[2] && !amber_can_give(value))
                set_default(module, words, operands[0], value->bits);
    }
    return copy;
}

void assay_amber_write_buffer(assay_arena *arena, assay_text *out, const assay_store *store) {
    size_t count = store->size / 4, zeros = 0;
    while (zeros < store->size && !store->bytes[zeros]) zeros++;
    assay_text_printf(arena, out, "BUFFER %s DATA_TYPE uint32 ", store->name);
    if (zeros == store->size) {
        assay_text_printf(arena, out, "SIZE %zu FILL 0\n", count);
        return;
    }
    assay_text_printf(arena, out, "DATA");
    for (size_t i = 0; i < count; i++)
        assay_text_printf(arena, out, "%c%#" PRIx64, i % 8 ? ' ' : '\n',
                          assay_store_bits(store, 4 * i));
    assay_text_printf(arena, out, "\nEND\n");
}

static const char *descriptor_type(const assay_attachment *a) {
    switch (a->kind) {
    case ASSAY_ATTACH_UNIFORM: return "uniform";
    case ASSAY_ATTACH_STORAGE_IMAGE: return "storage_image";
    case ASSAY_ATTACH_SAMPLED_IMAGE:
        return a->sampler ? "combined_image_sampler SAMPLER linear" : "sampled_image";
    default: return "storage";
    }
}

const assay_attachment *assay_amber_write_binding(assay_arena *arena, assay_text *out,
                                                  const assay_attachment *first,
                                                  const assay_attachment *end) {
    const assay_attachment *next = first + 1;
    while (next != end && next->element) next++;
    assay_text_printf(arena, out, "  BIND %s", next - first > 1 ? "BUFFER_ARRAY" : "BUFFER");
    for (const assay_attachment *a = first; a != next; a++)
        assay_text_printf(arena, out, " %s", a->store->name);
    if (first->kind == ASSAY_ATTACH_PUSH_CONSTANTS)
        assay_text_printf(arena, out, " AS push_constant\n");
    else
        assay_text_printf(arena, out, " AS %s DESCRIPTOR_SET %u BINDING %u\n",
                          descriptor_type(first), first->set, first->binding);
    return next;
}

void assay_amber_expect_word(assay_arena *arena, assay_text *out, const assay_store *store,
                             uint32_t offset, assay_value right, uint32_t wrong) {
    const char *start = assay_format(arena, "EXPECT %s IDX %u", store->name, offset);
    const char *text = assay_word_text(arena, right.type, right.bits);
    /* A device may round otherwise, so a float gets a range of bits that leaves out the wrong one.
     */
    uint32_t gap = right.bits > wrong ? right.bits - wrong : wrong - right.bits;
    uint32_t slack =
        ASSAY_MIN(ASSAY_MIN(gap ? gap / 2 : UINT32_MAX, FLOAT_SLACK_ULPS), right.bits & 0x7FFFFFFF);
    if (right.type == ASSAY_WORD_FLOAT && slack && right.bits + slack > right.bits)
        assay_text_printf(arena, out, "%s GE %u # near %s\n%s LE %u\n", start, right.bits - slack,
                          text, start, right.bits + slack);
    else
        assay_text_printf(arena, out, "%s EQ %u # %s\n", start, right.bits, text);
}

assay_text assay_amber_write(assay_arena *arena, const assay_job *job) {
    assay_text out = {0};
    assay_text_printf(arena, &out, "#!amber\n");
    assay_amber_write_shader(arena, &out, "compute shader", with_defaults(arena, job));
    assay_foreach (assay_attachment, a, &job->attachments)
        assay_amber_write_buffer(arena, &out, a->store);
    assay_text_printf(arena, &out, "\nPIPELINE compute pipeline\n  ATTACH shader ENTRY_POINT %s",
                      job->entry);
    assay_foreach (assay_specialization, value, &job->specializations)
        if (amber_can_give(value))
            assay_text_printf(arena, &out, " SPECIALIZE %u AS uint32 %u", value->id,
                              (uint32_t)value->bits);
    assay_text_printf(arena, &out, "\n");
    if (job->subgroup_size)
        assay_text_printf(arena, &out, "  SUBGROUP shader\n    REQUIRED_SIZE %u\n  END\n",
                          job->subgroup_size);
    const assay_attachment *first = job->attachments.items;
    for (const assay_attachment *a = first; a && a != first + job->attachments.count;)
        a = assay_amber_write_binding(arena, &out, a, first + job->attachments.count);
    assay_text_printf(arena, &out, "END\n\nRUN pipeline %u %u %u\n\n", job->groups[0],
                      job->groups[1], job->groups[2]);
    return out;
}
