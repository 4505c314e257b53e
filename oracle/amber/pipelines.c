/* PIPELINE, DERIVE_PIPELINE and SAMPLER. */
#include "script.h"

enum { MAX_ATTACHMENTS = 4096, MAX_SPECIALIZATIONS = 4096 };

static void attach_shader(amber_parser *p, amber_pipeline *pipeline) {
    assay_job *job = &pipeline->job;
    pipeline->shader = assay_amber_reference(p, "shader");
    if (assay_amber_accept(p, "TYPE")) assay_amber_require(p, "compute");
    job->entry = assay_amber_accept(p, "ENTRY_POINT") ? assay_amber_word(p, "a name") : "main";
    job->specializations.count = 0;
    while (assay_amber_accept(p, "SPECIALIZE")) {
        uint32_t id = assay_amber_count(p, "a SpecId");
        assay_amber_require(p, "AS");
        assay_item_format format = assay_amber_data_type(p);
        if (format.rows > 1) assay_amber_fail(p, "a specialization constant must be a scalar");
        if (job->specializations.count == MAX_SPECIALIZATIONS)
            assay_amber_fail(p, "more than %d specializations", MAX_SPECIALIZATIONS);
        assay_specialization value = {id, format.width / 8, assay_amber_value(p, &format).bits};
        assay_push(p->arena, &job->specializations, value);
    }
}

static assay_attachment_kind attachment_kind(amber_parser *p) {
    const char *word = assay_amber_word(p, "a buffer type");
    if (!strcmp(word, "storage") || !strcmp(word, "storage_dynamic")) return ASSAY_ATTACH_STORAGE;
    if (!strcmp(word, "uniform") || !strcmp(word, "uniform_dynamic")) return ASSAY_ATTACH_UNIFORM;
    if (!strcmp(word, "push_constant")) return ASSAY_ATTACH_PUSH_CONSTANTS;
    if (!strcmp(word, "storage_image")) return ASSAY_ATTACH_STORAGE_IMAGE;
    if (!strcmp(word, "sampled_image") || !strcmp(word, "combined_image_sampler"))
        return ASSAY_ATTACH_SAMPLED_IMAGE;
    if (!strcmp(word, "uniform_texel_buffer") || !strcmp(word, "storage_texel_buffer"))
        return ASSAY_ATTACH_TEXEL_BUFFER;
    assay_amber_fail(p, "'%.40s' is no buffer type of a compute pipeline", word);
}

/* Narrows each element to the part that OFFSET, DESCRIPTOR_OFFSET and DESCRIPTOR_RANGE give. */
static void read_ranges(amber_parser *p, assay_attachment *elements, uint32_t count) {
    if (assay_amber_accept(p, "BASE_MIP_LEVEL") && assay_amber_count(p, "a level"))
        assay_amber_unsupported(p, "BASE_MIP_LEVEL");
    for (;;) {
        bool is_range = assay_amber_accept(p, "DESCRIPTOR_RANGE");
        if (!is_range && !assay_amber_accept(p, "OFFSET") &&
            !assay_amber_accept(p, "DESCRIPTOR_OFFSET"))
            return;
        for (assay_attachment *element = elements; element != elements + count; element++) {
            if (is_range && assay_amber_accept(p, "-1")) continue;
            size_t amount = assay_amber_count(p, "a number of bytes");
            if (amount > element->size || assay_holds_texels(element->kind))
                assay_amber_fail(p, "buffer '%.80s' has no such part", element->store->name);
            element->offset += is_range ? 0 : amount;
            element->size = is_range ? amount : element->size - amount;
        }
    }
}

static void read_binding(amber_parser *p, uint32_t *set, uint32_t *binding) {
    assay_amber_require(p, "DESCRIPTOR_SET");
    *set = assay_amber_count(p, "a set");
    assay_amber_require(p, "BINDING");
    *binding = assay_amber_count(p, "a binding");
}

/* The interpreter keeps the way of sampling with the image, so all of these must agree. */
static void bind_sampler(amber_parser *p, assay_job *job) {
    const assay_sampler *sampler = assay_amber_reference(p, "sampler"), *other = job->sampler;
    if (other && (other->linear != sampler->linear || other->repeat != sampler->repeat))
        assay_amber_unsupported(p, "a second kind of separate sampler");
    job->sampler = sampler;
    uint32_t set, binding;
    read_binding(p, &set, &binding);
}

static void bind(amber_parser *p, assay_job *job) {
    if (assay_amber_accept(p, "SAMPLER_ARRAY")) assay_amber_unsupported(p, "SAMPLER_ARRAY");
    bool is_array = assay_amber_accept(p, "BUFFER_ARRAY");
    if (!is_array) assay_amber_require(p, "BUFFER");
    ASSAY_VEC(assay_attachment) elements = {0};
    do {
        assay_store *store = assay_amber_reference(p, "buffer");
        assay_attachment element = {.element = elements.count, .store = store, .size = store->size};
        assay_push(p->arena, &elements, element);
    } while (is_array && !assay_amber_accept(p, "AS"));
    if (!is_array) assay_amber_require(p, "AS");

    assay_attachment_kind kind = attachment_kind(p);
    uint32_t set = UINT32_MAX, binding = UINT32_MAX;
    const assay_sampler *sampler =
        assay_amber_accept(p, "SAMPLER") ? assay_amber_reference(p, "sampler") : NULL;
    if (kind != ASSAY_ATTACH_PUSH_CONSTANTS) read_binding(p, &set, &binding);
    assay_foreach (assay_attachment, element, &elements) {
        if (assay_holds_texels(kind) && (!element->size || element->store->format.columns > 1))
            assay_amber_fail(p, "buffer '%.80s' holds no texels", element->store->name);
        element->kind = kind;
        element->sampler = sampler;
        element->set = set;
        element->binding = binding;
    }
    read_ranges(p, elements.items, elements.count);

    /* A derived pipeline may bind the same place anew. */
    uint32_t kept = 0;
    assay_foreach (assay_attachment, old, &job->attachments)
        if (old->set != set || old->binding != binding) job->attachments.items[kept++] = *old;
    job->attachments.count = kept;
    if (kept + elements.count > MAX_ATTACHMENTS)
        assay_amber_fail(p, "more than %d buffers in one pipeline", MAX_ATTACHMENTS);
    assay_foreach (assay_attachment, element, &elements)
        assay_push(p->arena, &job->attachments, *element);
}

static void subgroup_block(amber_parser *p, assay_job *job) {
    assay_amber_reference(p, "shader");
    while (assay_amber_in_block(p, "SUBGROUP")) {
        if (assay_amber_accept(p, "FULLY_POPULATED") || assay_amber_accept(p, "VARYING_SIZE")) {
            if (!assay_amber_accept(p, "off")) assay_amber_require(p, "on");
            continue;
        }
        assay_amber_require(p, "REQUIRED_SIZE");
        if (assay_amber_accept(p, "MIN") || assay_amber_accept(p, "MAX")) continue;
        uint32_t size = job->subgroup_size = assay_amber_count(p, "a subgroup size");
        if (!size || size > 128 || size & (size - 1))
            assay_amber_fail(p, "a subgroup size is a power of two up to 128");
    }
}

void assay_amber_parse_sampler(amber_parser *p) {
    assay_sampler *sampler = ASSAY_NEW(p->arena, assay_sampler);
    assay_amber_declare(p, "sampler", assay_amber_word(p, "a name"), sampler);
    unsigned linear = 0, clamped = 0; /* how many filters and axes */
    while (!assay_amber_line_ends(p)) {
        const char *option = assay_amber_word(p, "an option");
        if (!strcmp(option, "NORMALIZED_COORDS")) continue;
        if (!strcmp(option, "MAG_FILTER") || !strcmp(option, "MIN_FILTER")) {
            if (assay_amber_accept(p, "nearest")) continue;
            assay_amber_require(p, "linear");
            linear++;
        } else if (!strncmp(option, "ADDRESS_MODE_", strlen("ADDRESS_MODE_"))) {
            if (assay_amber_accept(p, "repeat")) continue;
            if (!assay_amber_accept(p, "clamp_to_edge"))
                assay_amber_unsupported(p, assay_amber_word(p, "an address mode"));
            clamped++;
        } else {
            assay_amber_unsupported(p, option);
        }
    }
    if (linear == 1 || clamped % 3)
        assay_amber_unsupported(p, "a sampler that mixes filters or address modes");
    *sampler = (assay_sampler){linear > 0, clamped == 0};
}

static void derive(amber_parser *p, amber_pipeline *pipeline) {
    assay_amber_require(p, "FROM");
    const amber_pipeline *parent = assay_amber_reference(p, "pipeline");
    *pipeline = (amber_pipeline){parent->shader,
                                 {.entry = parent->job.entry,
                                  .subgroup_size = parent->job.subgroup_size,
                                  .sampler = parent->job.sampler}};
    assay_foreach (assay_attachment, attachment, &parent->job.attachments)
        assay_push(p->arena, &pipeline->job.attachments, *attachment);
    assay_foreach (assay_specialization, value, &parent->job.specializations)
        assay_push(p->arena, &pipeline->job.specializations, *value);
}

void assay_amber_parse_pipeline(amber_parser *p, bool derived) {
    if (!derived) {
        if (assay_amber_accept(p, "graphics") || assay_amber_accept(p, "raytracing"))
            assay_amber_unsupported(p, "a pipeline other than compute");
        assay_amber_require(p, "compute");
    }
    amber_pipeline *pipeline = ASSAY_NEW(p->arena, amber_pipeline);
    const char *name = assay_amber_word(p, "a name");
    if (derived) derive(p, pipeline);
    assay_amber_declare(p, "pipeline", name, pipeline);
    assay_amber_end_line(p);
    while (assay_amber_in_block(p, "PIPELINE")) {
        const char *word = assay_amber_word(p, "a command");
        if (!strcmp(word, "ATTACH")) {
            attach_shader(p, pipeline);
        } else if (!strcmp(word, "BIND")) {
            (assay_amber_accept(p, "SAMPLER") ? bind_sampler : bind)(p, &pipeline->job);
        } else if (!strcmp(word, "SUBGROUP")) {
            subgroup_block(p, &pipeline->job);
        } else if (!strcmp(word, "SHADER_OPTIMIZATION") || !strcmp(word, "COMPILE_OPTIONS")) {
            assay_amber_reference(p, "shader");
            assay_amber_raw_block(p);
        } else if (!strcmp(word, "FRAMEBUFFER_SIZE")) {
            assay_amber_count(p, "a width");
            assay_amber_count(p, "a height");
        } else {
            assay_amber_fail(p, "'%.40s' is no command of a compute pipeline", word);
        }
        assay_amber_end_line(p);
    }
    if (!pipeline->shader) assay_amber_fail(p, "pipeline '%.80s' has no ATTACH", name);
}
