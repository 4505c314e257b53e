/* spvtools::Optimizer, as a list of flags. */
#include "run.h"
#include "token.h"

#include <cstring>

namespace spvtools {

struct Optimizer::Impl {
    spv_target_env environment;
    MessageConsumer consumer;
    std::vector<std::string> flags, refusals;
    std::ostream *listings, *times;
    bool validates_after_all;

    void say(assay_severity severity, const char *message) const;
    bool add(const std::string &flag);
    bool run(const uint32_t *words, size_t word_count, std::vector<uint32_t> *result,
             const assay_compat_options &options) const;
};

namespace {

using OwnedContext = std::unique_ptr<assay_context, decltype(&assay_context_destroy)>;

OwnedContext create_context() { return {assay_context_create(nullptr), assay_context_destroy}; }

/* Kept until the library's call has returned, since a consumer may throw. */
using Messages = std::vector<std::pair<assay_severity, std::string>>;

void keep_message(void *messages, assay_severity severity, const char *text) {
    static_cast<Messages *>(messages)->emplace_back(severity, text);
}

} // namespace

void Optimizer::Impl::say(assay_severity severity, const char *message) const {
    if (severity == ASSAY_SEVERITY_INFO) {
        /* A listing starts with a comment, and a row of the time report does not. */
        std::ostream *stream = *message == ';' ? listings : times;
        if (stream) {
            *stream << message << '\n';
            return;
        }
    }
    spv_message_level_t level = severity == ASSAY_SEVERITY_ERROR     ? SPV_MSG_ERROR
                                : severity == ASSAY_SEVERITY_WARNING ? SPV_MSG_WARNING
                                                                     : SPV_MSG_INFO;
    if (consumer) consumer(level, "", spv_position_t{}, message);
}

bool Optimizer::Impl::add(const std::string &flag) {
    OwnedContext context = create_context();
    const char *words[] = {flag.c_str(), nullptr};
    if (!context || assay_check_flags(context.get(), words) != ASSAY_OK) {
        say(ASSAY_SEVERITY_ERROR, context ? assay_context_error(context.get()) : "out of memory");
        return false;
    }
    flags.push_back(flag);
    return true;
}

bool Optimizer::Impl::run(const uint32_t *words, size_t word_count, std::vector<uint32_t> *result,
                          const assay_compat_options &options) const {
    for (const std::string &refusal : refusals) say(ASSAY_SEVERITY_ERROR, refusal.c_str());
    if (!refusals.empty()) return false;

    std::vector<const char *> all;
    if (listings) all.push_back("--print-all");
    if (times) all.push_back("--time-report");
    if (validates_after_all) all.push_back("--validate-after-all");
    for (const std::string &flag : flags) all.push_back(flag.c_str());

    Messages messages;
    const assay_compat_request request = {
        environment, all.data(), all.size(), options, {keep_message, &messages}};
    OwnedContext context = create_context();
    assay_output *output = nullptr;
    assay_status status =
        context ? assay_compat_run(context.get(), &request, words, word_count, &output)
                : ASSAY_OUT_OF_MEMORY;
    if (status == ASSAY_OUT_OF_MEMORY && messages.empty())
        say(ASSAY_SEVERITY_ERROR, "out of memory");
    for (const auto &message : messages) say(message.first, message.second.c_str());
    if (status == ASSAY_OK) result->assign(output->words, output->words + output->word_count);
    return status == ASSAY_OK;
}

Optimizer::Optimizer(spv_target_env env) : impl_(new Impl{env}) {}
Optimizer::~Optimizer() = default;

void Optimizer::SetMessageConsumer(MessageConsumer consumer) {
    impl_->consumer = std::move(consumer);
}
const MessageConsumer &Optimizer::consumer() const { return impl_->consumer; }
void Optimizer::SetTargetEnv(const spv_target_env env) { impl_->environment = env; }

Optimizer &Optimizer::SetPrintAll(std::ostream *out) {
    impl_->listings = out;
    return *this;
}

Optimizer &Optimizer::SetTimeReport(std::ostream *out) {
    impl_->times = out;
    return *this;
}

Optimizer &Optimizer::SetValidateAfterAll(bool validate) {
    impl_->validates_after_all = validate;
    return *this;
}

/* This cannot fail, and there may be no consumer yet, so it is Run that refuses a pass. */
Optimizer &Optimizer::RegisterPass(PassToken &&pass) {
    std::unique_ptr<PassToken::Impl> token = std::move(pass.impl_);
    impl_->flags.insert(impl_->flags.end(), token->flags.begin(), token->flags.end());
    if (!token->refusal.empty()) impl_->refusals.push_back(token->refusal);
    return *this;
}

Optimizer &Optimizer::RegisterPerformancePasses() {
    impl_->flags.emplace_back("-O");
    return *this;
}

Optimizer &Optimizer::RegisterSizePasses() {
    impl_->flags.emplace_back("-Os");
    return *this;
}

Optimizer &Optimizer::RegisterLegalizationPasses() {
    impl_->flags.emplace_back("--legalize-hlsl");
    return *this;
}

bool Optimizer::FlagHasValidForm(const std::string &flag) const {
    if (flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0))
        return true;
    impl_->say(ASSAY_SEVERITY_ERROR,
               ("'" + flag + "' is not -O, -Os, --NAME or --NAME=VALUE").c_str());
    return false;
}

bool Optimizer::RegisterPassFromFlag(const std::string &flag) {
    return FlagHasValidForm(flag) && impl_->add(flag);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string> &flags) {
    for (const std::string &flag : flags)
        if (!RegisterPassFromFlag(flag)) return false;
    return true;
}

Optimizer &Optimizer::RegisterPerformancePasses(bool preserve_interface) {
    if (preserve_interface) impl_->flags.emplace_back("--preserve-interface");
    return RegisterPerformancePasses();
}

Optimizer &Optimizer::RegisterSizePasses(bool preserve_interface) {
    if (preserve_interface) impl_->flags.emplace_back("--preserve-interface");
    return RegisterSizePasses();
}

Optimizer &Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
    if (preserve_interface) impl_->flags.emplace_back("--preserve-interface");
    return RegisterLegalizationPasses();
}

bool Optimizer::RegisterPassFromFlag(const std::string &flag, bool preserve_interface) {
    if (preserve_interface) impl_->flags.emplace_back("--preserve-interface");
    return RegisterPassFromFlag(flag);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string> &flags,
                                        bool preserve_interface) {
    if (preserve_interface) impl_->flags.emplace_back("--preserve-interface");
    return RegisterPassesFromFlags(flags);
}

std::vector<const char *> Optimizer::GetPassNames() const {
    std::vector<const char *> names;
    names.reserve(impl_->flags.size());
    for (const std::string &flag : impl_->flags)
        names.push_back(flag.c_str() + std::strspn(flag.c_str(), "-"));
    return names;
}

bool Optimizer::Run(const uint32_t *original_binary, size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary) const {
    return impl_->run(original_binary, original_binary_size, optimized_binary, {});
}

bool Optimizer::Run(const uint32_t *original_binary, const size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary, const ValidatorOptions &options,
                    bool skip_validation) const {
    assay_compat_options chosen = {};
    chosen.skip_validation = skip_validation;
    chosen.relaxed = assay_compat_options_of(static_cast<spv_validator_options>(options)).relaxed;
    return impl_->run(original_binary, original_binary_size, optimized_binary, chosen);
}

bool Optimizer::Run(const uint32_t *original_binary, const size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary,
                    spv_optimizer_options opt_options) const {
    return impl_->run(original_binary, original_binary_size, optimized_binary,
                      assay_compat_options_of(opt_options));
}

} // namespace spvtools
