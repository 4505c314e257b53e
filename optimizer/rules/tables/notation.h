/* The notation of the rule tables; docs/rules.md explains it. */
#ifndef ASSAY_RULES_NOTATION_H
#define ASSAY_RULES_NOTATION_H

#include "../rule.h"

/* All the rules whose left side starts with one operation. The first that applies wins. */
#define RULES(root, ...)                                                                           \
    static const rule root##_rules[] = {__VA_ARGS__};                                              \
    const rule_list assay_rules_##root = {root##_rules, ASSAY_COUNT(root##_rules)}

#define KEY(...) KEY_OF_FIRST_TWO(__VA_ARGS__, 0)
#define KEY_OF_FIRST_TWO(root, a, b, ...)                                                          \
    (KEY_OF(a) ? KEY_OF(a) : (int)(a) == (int)(b) ? KEY_TWINS : KEY_OF(b))
#define KEY_OF(n)                                                                                  \
    (!(int)(n)                                            ? KEY_NONE                               \
     : (int)(n) < NODE_VARIABLE || (int)(n) >= ASSAY_GLSL ? KEY_OF_OPERATION(n)                    \
     : (int)(n) >= NODE_CONSTANT                          ? KEY_CONSTANT                           \
                                                          : KEY_NONE)

/* clang-format off */
#define RULE(name, match, build) {KEY(match, 0), {match}, 0, {0}, {build}, #name}
#define RULE_IF(name, match, when, build) {KEY(match, 0), {match}, 0, {when}, {build}, #name}
#define RULE_WITH(name, flags, match, build) {KEY(match, 0), {match}, flags, {0}, {build}, #name}
#define RULE_WITH_IF(name, flags, match, when, build) \
    {KEY(match, 0), {match}, flags, {when}, {build}, #name}
/* clang-format on */

/* X, Y, Z and W match any value, U and V any but a constant, and C, D and E a constant. */
enum { X = NODE_VARIABLE, Y, Z, W, U, V, C, D, E };

/* A literal has the type that its place calls for, and stands in every lane. */
#define Num(value) (node)(NODE_NUMBER + 16 * (value))
enum {
    Zero = NODE_NUMBER,
    One = NODE_NUMBER + 16,
    MinusOne = NODE_NUMBER - 16,
    False = Zero,
    True = One,
    Ones = MinusOne,
    IntMin = NODE_SIGN_BIT,
    IntMax = NODE_SIGNED_MAX,
    MinusZero = NODE_SIGN_BIT,
    Width = NODE_WIDTH /* of X */
};

/* What float rules assume. Most drop or add an instruction that could flush a denormal. */
enum {
    EXACT = ASSAY_FP_FLUSH_OPTIONAL,
    ANY_ZERO = EXACT | ASSAY_FP_ZERO_SIGN_FREE,
    FINITE = ANY_ZERO | ASSAY_FP_FINITE,
    REALS = FINITE | ASSAY_FP_REASSOCIATE | ASSAY_FP_CONTRACT,
    RECIPROCAL = REALS | ASSAY_FP_RECIPROCAL,
    /* To or from a GLSL.std.450 instruction, with an error bound of its own. */
    LIBRARY = REALS | ASSAY_FP_APPROXIMATE
};

#define SNegate(a) SpvOpSNegate, a
#define Not(a) SpvOpNot, a
#define IAdd(a, b) SpvOpIAdd, a, b
#define ISub(a, b) SpvOpISub, a, b
#define IMul(a, b) SpvOpIMul, a, b
#define SDiv(a, b) SpvOpSDiv, a, b
#define SRem(a, b) SpvOpSRem, a, b
#define SMod(a, b) SpvOpSMod, a, b
#define And(a, b) SpvOpBitwiseAnd, a, b
#define Or(a, b) SpvOpBitwiseOr, a, b
#define Xor(a, b) SpvOpBitwiseXor, a, b
#define UDiv(a, b) SpvOpUDiv, a, b
#define UMod(a, b) SpvOpUMod, a, b
#define Shl(a, b) SpvOpShiftLeftLogical, a, b
#define Shr(a, b) SpvOpShiftRightLogical, a, b
#define Sar(a, b) SpvOpShiftRightArithmetic, a, b
#define BitReverse(a) SpvOpBitReverse, a
#define BitCount(a) SpvOpBitCount, a
#define IEqual(a, b) SpvOpIEqual, a, b
#define INotEqual(a, b) SpvOpINotEqual, a, b
#define SLess(a, b) SpvOpSLessThan, a, b
#define SAtMost(a, b) SpvOpSLessThanEqual, a, b
#define ULess(a, b) SpvOpULessThan, a, b
#define UAtMost(a, b) SpvOpULessThanEqual, a, b
#define FOrdLess(a, b) SpvOpFOrdLessThan, a, b
#define FOrdAtMost(a, b) SpvOpFOrdLessThanEqual, a, b
#define FUnordLess(a, b) SpvOpFUnordLessThan, a, b
#define FUnordAtMost(a, b) SpvOpFUnordLessThanEqual, a, b
#define FOrdEqual(a, b) SpvOpFOrdEqual, a, b
#define FUnordEqual(a, b) SpvOpFUnordEqual, a, b
#define FOrdNotEqual(a, b) SpvOpFOrdNotEqual, a, b
#define FUnordNotEqual(a, b) SpvOpFUnordNotEqual, a, b
#define IsNan(a) SpvOpIsNan, a
#define IsInf(a) SpvOpIsInf, a
#define LogicalNot(a) SpvOpLogicalNot, a
#define LogicalAnd(a, b) SpvOpLogicalAnd, a, b
#define LogicalOr(a, b) SpvOpLogicalOr, a, b
#define LogicalEqual(a, b) SpvOpLogicalEqual, a, b
#define LogicalNotEqual(a, b) SpvOpLogicalNotEqual, a, b
#define Any(a) SpvOpAny, a
#define All(a) SpvOpAll, a
#define Select(a, b, c) SpvOpSelect, a, b, c
#define FNegate(a) SpvOpFNegate, a
#define QuantizeToF16(a) SpvOpQuantizeToF16, a
#define FAdd(a, b) SpvOpFAdd, a, b
#define FSub(a, b) SpvOpFSub, a, b
#define FMul(a, b) SpvOpFMul, a, b
#define FDiv(a, b) SpvOpFDiv, a, b
#define FMod(a, b) SpvOpFMod, a, b
#define FRem(a, b) SpvOpFRem, a, b
#define Scale(a, b) SpvOpVectorTimesScalar, a, b
#define Dot(a, b) SpvOpDot, a, b
#define ConvertFToS(a) SpvOpConvertFToS, a
#define ConvertFToU(a) SpvOpConvertFToU, a
#define ConvertSToF(a) SpvOpConvertSToF, a
#define ConvertUToF(a) SpvOpConvertUToF, a
#define SConvert(a) SpvOpSConvert, a
#define UConvert(a) SpvOpUConvert, a
#define FConvert(a) SpvOpFConvert, a
#define Bitcast(a) SpvOpBitcast, a
#define SAbs(a) GLSL(SAbs), a
#define SSign(a) GLSL(SSign), a
#define FindILsb(a) GLSL(FindILsb), a
#define FindUMsb(a) GLSL(FindUMsb), a
#define FindSMsb(a) GLSL(FindSMsb), a
#define SMin(a, b) GLSL(SMin), a, b
#define SMax(a, b) GLSL(SMax), a, b
#define UMin(a, b) GLSL(UMin), a, b
#define UMax(a, b) GLSL(UMax), a, b
#define SClamp(a, b, c) GLSL(SClamp), a, b, c
#define UClamp(a, b, c) GLSL(UClamp), a, b, c
#define FAbs(a) GLSL(FAbs), a
#define FSign(a) GLSL(FSign), a
#define Floor(a) GLSL(Floor), a
#define Ceil(a) GLSL(Ceil), a
#define Trunc(a) GLSL(Trunc), a
#define Round(a) GLSL(Round), a
#define RoundEven(a) GLSL(RoundEven), a
#define Fract(a) GLSL(Fract), a
#define Sqrt(a) GLSL(Sqrt), a
#define InverseSqrt(a) GLSL(InverseSqrt), a
#define Normalize(a) GLSL(Normalize), a
#define Sin(a) GLSL(Sin), a
#define Cos(a) GLSL(Cos), a
#define Tan(a) GLSL(Tan), a
#define Asin(a) GLSL(Asin), a
#define Acos(a) GLSL(Acos), a
#define Atan(a) GLSL(Atan), a
#define Sinh(a) GLSL(Sinh), a
#define Cosh(a) GLSL(Cosh), a
#define Tanh(a) GLSL(Tanh), a
#define Exp(a) GLSL(Exp), a
#define Exp2(a) GLSL(Exp2), a
#define Log(a) GLSL(Log), a
#define Log2(a) GLSL(Log2), a
#define Radians(a) GLSL(Radians), a
#define Degrees(a) GLSL(Degrees), a
#define Pow(a, b) GLSL(Pow), a, b
#define Atan2(a, b) GLSL(Atan2), a, b
#define FMin(a, b) GLSL(FMin), a, b
#define FMax(a, b) GLSL(FMax), a, b
#define NMin(a, b) GLSL(NMin), a, b
#define NMax(a, b) GLSL(NMax), a, b
#define Step(a, b) GLSL(Step), a, b
#define Reflect(a, b) GLSL(Reflect), a, b
#define Cross(a, b) GLSL(Cross), a, b
#define FClamp(a, b, c) GLSL(FClamp), a, b, c
#define NClamp(a, b, c) GLSL(NClamp), a, b, c
#define FMix(a, b, c) GLSL(FMix), a, b, c
#define SmoothStep(a, b, c) GLSL(SmoothStep), a, b, c
#define Fma(a, b, c) GLSL(Fma), a, b, c
#define Length(a) GLSL(Length), a
#define Distance(a, b) GLSL(Distance), a, b
#define Splat(a) NODE_SPLAT, a

/* For conditions. */
#define Both(a, b) SpvOpLogicalAnd, a, b
#define IsPow2(a) SpvOpIEqual, SpvOpBitCount, a, One
#define IsZero(a) SpvOpIEqual, a, Zero
#define IsShift(a) SpvOpULessThan, a, Width

#endif
