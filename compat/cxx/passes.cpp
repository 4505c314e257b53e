/* Every Create...Pass function from SPIRV-Tools 2023.1 on, whichever header this is built with: one
 * that was missing would come from the real library, whose tokens our optimizer cannot read. */
#include "token.h"

#include <locale>
#include <sstream>

namespace spvtools {

using Token = Optimizer::PassToken;

Token::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Token::PassToken(std::unique_ptr<opt::Pass> && /*pass*/)
    : impl_(new Impl{{}, "Assay cannot run a pass that is written for SPIRV-Tools' own IR"}) {}
/* The header declares these two without noexcept. */
Token::PassToken(PassToken &&) = default;        // NOLINT(performance-noexcept-move-constructor)
Token &Token::operator=(PassToken &&) = default; // NOLINT(performance-noexcept-move-constructor)
Token::~PassToken() = default;

namespace {

Token with_flags(std::vector<std::string> flags) {
    return {std::make_unique<Token::Impl>(Token::Impl{std::move(flags), {}})};
}

template <typename... Parts> std::string joined(const Parts &...parts) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << std::fixed;
    (text << ... << parts);
    return text.str();
}

template <typename... Parts> Token with_flag(const Parts &...parts) {
    return with_flags({joined(parts...)});
}

Token lacking(const char *function, const char *advice = "") {
    return {
        std::make_unique<Token::Impl>(Token::Impl{{}, joined("Assay lacks ", function, advice)})};
}

} // namespace

#define FLAG(name, flag)                                                                           \
    Token Create##name##Pass() { return with_flags({"--" flag}); }
FLAG(AmdExtToKhr, "amd-ext-to-khr")
FLAG(BlockMerge, "merge-blocks")
FLAG(CCP, "ccp")
FLAG(CFGCleanup, "cfg-cleanup")
FLAG(CanonicalizeIds, "canonicalize-ids")
FLAG(CodeSinking, "code-sink")
FLAG(CombineAccessChains, "combine-access-chains")
FLAG(CompactIds, "compact-ids")
FLAG(ConvertRelaxedToHalf, "convert-relaxed-to-half")
FLAG(ConvertToUntyped, "convert-to-untyped")
FLAG(CopyPropagateArrays, "copy-propagate-arrays")
FLAG(DeadBranchElim, "eliminate-dead-branches")
FLAG(DeadInsertElim, "eliminate-dead-inserts")
FLAG(DeadVariableElimination, "eliminate-dead-variables")
FLAG(DescriptorArrayScalarReplacement, "descriptor-array-scalar-replacement")
FLAG(DescriptorCompositeScalarReplacement, "descriptor-composite-scalar-replacement")
FLAG(DescriptorScalarReplacement, "descriptor-scalar-replacement")
FLAG(EliminateDeadConstant, "eliminate-dead-const")
FLAG(EliminateDeadFunctions, "eliminate-dead-functions")
FLAG(EliminateDeadInputComponentsSafe, "eliminate-dead-input-components")
FLAG(EliminateDeadMembers, "eliminate-dead-members")
FLAG(FixFuncCallArguments, "fix-func-call-param")
FLAG(FixStorageClass, "fix-storage-class")
FLAG(FlattenDecoration, "flatten-decorations")
FLAG(FoldSpecConstantOpAndComposite, "fold-spec-const-op-composite")
FLAG(FreezeSpecConstantValue, "freeze-spec-const")
FLAG(GraphicsRobustAccess, "graphics-robust-access")
FLAG(IfConversion, "if-conversion")
FLAG(InlineExhaustive, "inline-entry-points-exhaustive")
FLAG(InlineOpaque, "inline-entry-points-opaque")
FLAG(InsertExtractElim, "eliminate-insert-extract")
FLAG(InterpolateFixup, "interpolate-fixup")
FLAG(InvocationInterlockPlacement, "place-interlocks")
FLAG(LegalizeMultidimArray, "legalize-multidim-array")
FLAG(LocalAccessChainConvert, "convert-local-access-chains")
FLAG(LocalMultiStoreElim, "eliminate-local-multi-store")
FLAG(LocalRedundancyElimination, "local-redundancy-elimination")
FLAG(LocalSingleBlockLoadStoreElim, "eliminate-local-single-block")
FLAG(LocalSingleStoreElim, "eliminate-local-single-store")
FLAG(LoopInvariantCodeMotion, "loop-invariant-code-motion")
FLAG(LoopPeeling, "loop-peeling")
FLAG(LoopUnswitch, "loop-unswitch")
FLAG(MergeReturn, "merge-return")
FLAG(OpExtInstWithForwardReferenceFixup, "fix-opextinst-opcodes")
FLAG(PrivateToLocal, "private-to-local")
FLAG(RedundancyElimination, "redundancy-elimination")
FLAG(RelaxFloatOps, "relax-float-ops")
FLAG(RemoveDontInline, "remove-dont-inline")
FLAG(RemoveDuplicates, "remove-duplicates")
FLAG(RemoveUnusedInterfaceVariables, "remove-unused-interface-variables")
FLAG(ReplaceDescArrayAccessUsingVarIndex, "replace-desc-array-access-using-var-index")
FLAG(ReplaceInvalidOpcode, "replace-invalid-opcode")
FLAG(ResolveBindingConflicts, "resolve-binding-conflicts")
FLAG(SSARewrite, "ssa-rewrite")
FLAG(Simplification, "simplify-instructions")
FLAG(SplitCombinedImageSampler, "split-combined-image-sampler")
FLAG(SpreadVolatileSemantics, "spread-volatile-semantics")
FLAG(StrengthReduction, "strength-reduction")
FLAG(StripDebugInfo, "strip-debug")
FLAG(StripNonSemanticInfo, "strip-nonsemantic")
FLAG(StripReflectInfo, "strip-reflect")
FLAG(TrimCapabilities, "trim-capabilities")
FLAG(UnifyConstant, "unify-const")
FLAG(UpgradeMemoryModel, "upgrade-memory-model")
FLAG(VectorDCE, "vector-dce")
FLAG(Workaround1209, "workaround-1209")
FLAG(WrapOpKill, "wrap-opkill")

/* The header says that these do nothing. */
Token CreateNullPass() { return with_flags({}); }
Token CreatePropagateLineInfoPass() { return with_flags({}); }
Token CreateRedundantLineInfoElimPass() { return with_flags({}); }

Token CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
    std::vector<std::string> flags = {"--eliminate-dead-code-aggressive"};
    if (preserve_interface)
        flags.emplace_back("--preserve-interface");
    else if (remove_outputs)
        flags.emplace_back("--remove-unused-interface-variables");
    return with_flags(std::move(flags));
}
Token CreateAggressiveDCEPass(bool preserve_interface) {
    return CreateAggressiveDCEPass(preserve_interface, false);
}
Token CreateAggressiveDCEPass() { return CreateAggressiveDCEPass(false, false); }

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string> &id_value_map) {
    std::string pairs;
    for (const auto &[id, value] : id_value_map)
        pairs += joined(pairs.empty() ? "" : " ", id, ':', value);
    if (pairs.empty()) return CreateNullPass();
    return with_flag("--set-spec-const-default-value=", pairs);
}

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>> &id_value_map) {
    std::unordered_map<uint32_t, std::string> texts;
    for (const auto &[id, words] : id_value_map) {
        if (words.empty() || words.size() > 2)
            return lacking(__func__, " for other than one or two words");
        texts[id] = joined('!', words[0] | (words.size() > 1 ? uint64_t{words[1]} << 32 : 0));
    }
    return CreateSetSpecConstantDefaultValuePass(texts);
}

Token CreateLoopFissionPass(size_t threshold) { return with_flag("--loop-fission=", threshold); }
Token CreateLoopFusionPass(size_t max_registers_per_loop) {
    return with_flag("--loop-fusion=", max_registers_per_loop);
}
Token CreateLoopUnrollPass(bool fully_unroll, int factor) {
    if (fully_unroll) return with_flag("--loop-unroll");
    return with_flag("--loop-unroll-partial=", factor);
}
Token CreateModifyMaximalReconvergencePass(bool add) {
    return with_flag("--modify-maximal-reconvergence=", add ? "add" : "remove");
}
Token CreateReduceLoadSizePass(double load_replacement_threshold) {
    return with_flag("--reduce-load-size=", load_replacement_threshold);
}
Token CreateScalarReplacementPass(uint32_t size_limit) {
    return with_flag("--scalar-replacement=", size_limit);
}
Token CreateStructPackingPass(const char *structToPack, const char *packingRule) {
    return with_flag("--struct-packing=", structToPack, ':', packingRule);
}
Token CreateSwitchDescriptorSetPass(uint32_t ds_from, uint32_t ds_to) {
    return with_flag("--switch-descriptorset=", ds_from, ':', ds_to);
}

/* ---- Passes that Assay lacks ---- */

/* The public header leaves the type of the pairs incomplete. */
Token CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding> & /*pairs*/) {
    return lacking(__func__, "; register the flag --convert-to-sampled-image");
}
Token CreateEliminateDeadInputComponentsPass() {
    return lacking(__func__, "; it has CreateEliminateDeadInputComponentsSafePass");
}

using Numbers = std::unordered_set<uint32_t>;
#define LACKING(name, ...)                                                                         \
    Token Create##name##Pass(__VA_ARGS__) { return lacking(__func__); }
LACKING(AnalyzeLiveInput, Numbers *, Numbers *)
LACKING(EliminateDeadOutputComponents, )
LACKING(EliminateDeadOutputStores, Numbers *, Numbers *)
LACKING(InstBindlessCheck, uint32_t, uint32_t, bool, bool, bool, bool)
LACKING(InstBuffAddrCheck, uint32_t, uint32_t)
LACKING(InstDebugPrintf, uint32_t, uint32_t)
LACKING(InterfaceVariableScalarReplacement, )

} // namespace spvtools
