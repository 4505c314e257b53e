/* The functions that libSPIRV-Tools defines too. Each forwards to it, where it is loaded. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): RTLD_NEXT */
#include "records.h"

#include <assay/spirv_tools.h>
#include <stdlib.h>
#include <string.h>

typedef void any_function(void);

#ifdef _WIN32
/* A program takes each function from a DLL that it names, so none stands in for another. */
static void *real_library(void) { return NULL; }
static any_function *function_of(void *library, const char *name) {
    (void)library;
    (void)name;
    return NULL;
}
#else
#include <dlfcn.h>

static any_function *function_of(void *library, const char *name) {
    void *address = library ? dlsym(library, name) : NULL;
    any_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void *real_library(void) {
    static const char sign[] = "spvValidatorOptionsCreate";
    if (function_of(RTLD_NEXT, sign)) return RTLD_NEXT;
    /* RTLD_NEXT does not see what came with a plugin, such as shaderc in a script's interpreter. */
    void *library = dlopen("libSPIRV-Tools.so", RTLD_LAZY | RTLD_NOLOAD);
    return function_of(library, sign) ? library : NULL;
}
#endif

/* Calls the function that this is written in, as `library` defines it, if it does. */
#define FORWARD(library, parameters, ...)                                                          \
    do {                                                                                           \
        any_function *real = function_of(library, __func__);                                       \
        if (real) ((void(*) parameters)real)(__VA_ARGS__);                                         \
    } while (0)

static void *owner_of(const void *object) {
    const assay_compat_record *record = assay_compat_find(object);
    return record ? record->owner : real_library();
}

/* Standing alone, the record itself serves as the object. */
#define CREATE_AND_DESTROY(Kind, type)                                                             \
    type spv##Kind##OptionsCreate(void) {                                                          \
        assay_compat_record *record = calloc(1, sizeof *record);                                   \
        if (!record) return NULL;                                                                  \
        record->owner = real_library();                                                            \
        any_function *real = function_of(record->owner, __func__);                                 \
        type options = real ? ((type(*)(void))real)() : (type)record;                              \
        record->object = options;                                                                  \
        assay_compat_remember(record);                                                             \
        return options;                                                                            \
    }                                                                                              \
    void spv##Kind##OptionsDestroy(type options) {                                                 \
        void *owner = owner_of(options);                                                           \
        assay_compat_record *record = assay_compat_forget(options);                                \
        FORWARD(owner, (type), options);                                                           \
        free(record);                                                                              \
    }
CREATE_AND_DESTROY(Optimizer, spv_optimizer_options)
CREATE_AND_DESTROY(Validator, spv_validator_options)

#define RECORDED(name, options_type, value_type, assignment)                                       \
    void name(options_type options, value_type value) {                                            \
        FORWARD(owner_of(options), (options_type, value_type), options, value);                    \
        assay_compat_record *record = assay_compat_find(options);                                  \
        if (record) record->options.assignment;                                                    \
    }
#define OF_OPTIMIZER(name, type, assignment)                                                       \
    RECORDED(spvOptimizerOptionsSet##name, spv_optimizer_options, type, assignment)
OF_OPTIMIZER(RunValidator, bool, skip_validation = !value)
OF_OPTIMIZER(MaxIdBound, uint32_t, max_id_bound = value)
OF_OPTIMIZER(PreserveBindings, bool, preserve_bindings = value)
OF_OPTIMIZER(PreserveSpecConstants, bool, preserve_spec_constants = value)
OF_OPTIMIZER(ValidatorOptions, spv_validator_options,
             relaxed = assay_compat_options_of(value).relaxed)

#define RELAXES(name, rule)                                                                        \
    RECORDED(spvValidatorOptionsSet##name, spv_validator_options, bool, relaxed.rule = value)
RELAXES(BeforeHlslLegalization, before_legalization)
RELAXES(RelaxLogicalPointer, logical_pointer)
RELAXES(RelaxStoreStruct, store_struct)

/* The rest concern only the real library's validator. */
#define SWITCH(name)                                                                               \
    void spvValidatorOptionsSet##name(spv_validator_options options, bool value) {                 \
        FORWARD(owner_of(options), (spv_validator_options, bool), options, value);                 \
    }
SWITCH(AllowLocalSizeId)
SWITCH(AllowOffsetTextureOperand)
SWITCH(AllowVulkan32BitBitwise)
SWITCH(FriendlyNames)
SWITCH(RelaxBlockLayout)
SWITCH(ScalarBlockLayout)
SWITCH(SkipBlockLayout)
SWITCH(UniformBufferStandardLayout)
SWITCH(WorkgroupScalarBlockLayout)

#define SETTING(name, type)                                                                        \
    void spvValidatorOptionsSet##name(spv_validator_options options, type first,                   \
                                      uint32_t second) {                                           \
        FORWARD(owner_of(options), (spv_validator_options, type, uint32_t), options, first,        \
                second);                                                                           \
    }
SETTING(UniversalLimit, spv_validator_limit)
SETTING(BufferDescriptorLayout, uint32_t)
SETTING(ImageDescriptorLayout, uint32_t)
SETTING(SamplerDescriptorLayout, uint32_t)
SETTING(TensorDescriptorLayout, uint32_t)

void spvBinaryDestroy(spv_binary binary) {
    assay_compat_record *record = assay_compat_forget(binary);
    if (!record) {
        FORWARD(real_library(), (spv_binary), binary);
        return;
    }
    free(binary->code);
    free(binary);
    free(record);
}
