/* The operations that rules speak of, and the index from each to the rules that start with it. */
#include "rule.h"

#include <assay/unstable/rules.h>

/* Name, code, mirror, arity, signature, result class, operand class, flags. A ROOT has rules. */
/* clang-format off */
#define OPERATIONS(ROOT, INNER) \
    ROOT(SNegate, SpvOpSNegate, 0, 1, SAME, INT, INT, 0) \
    ROOT(Not, SpvOpNot, 0, 1, SAME, INT, INT, 0) \
    ROOT(IAdd, SpvOpIAdd, SpvOpIAdd, 2, SAME, INT, INT, 0) \
    ROOT(ISub, SpvOpISub, 0, 2, SAME, INT, INT, 0) \
    ROOT(IMul, SpvOpIMul, SpvOpIMul, 2, SAME, INT, INT, 0) \
    ROOT(SDiv, SpvOpSDiv, 0, 2, SAME, INT, INT, 0) \
    ROOT(SRem, SpvOpSRem, 0, 2, SAME, INT, INT, 0) \
    ROOT(SMod, SpvOpSMod, 0, 2, SAME, INT, INT, 0) \
    ROOT(BitwiseAnd, SpvOpBitwiseAnd, SpvOpBitwiseAnd, 2, SAME, INT, INT, 0) \
    ROOT(BitwiseOr, SpvOpBitwiseOr, SpvOpBitwiseOr, 2, SAME, INT, INT, 0) \
    ROOT(BitwiseXor, SpvOpBitwiseXor, SpvOpBitwiseXor, 2, SAME, INT, INT, 0) \
    ROOT(UDiv, SpvOpUDiv, 0, 2, SAME, INT, INT, OP_STRICT | OP_UNSIGNED) \
    ROOT(UMod, SpvOpUMod, 0, 2, SAME, INT, INT, OP_STRICT | OP_UNSIGNED) \
    ROOT(ShiftLeftLogical, SpvOpShiftLeftLogical, 0, 2, SHIFT, INT, INT, 0) \
    ROOT(ShiftRightLogical, SpvOpShiftRightLogical, 0, 2, SHIFT, INT, INT, 0) \
    ROOT(ShiftRightArithmetic, SpvOpShiftRightArithmetic, 0, 2, SHIFT, INT, INT, 0) \
    ROOT(BitReverse, SpvOpBitReverse, 0, 1, SAME, INT, INT, OP_STRICT | OP_ONLY_32) \
    ROOT(BitCount, SpvOpBitCount, 0, 1, CONVERT, INT, INT, OP_ONLY_32) \
    ROOT(IEqual, SpvOpIEqual, SpvOpIEqual, 2, COMPARE, BOOL, INT, 0) \
    ROOT(INotEqual, SpvOpINotEqual, SpvOpINotEqual, 2, COMPARE, BOOL, INT, 0) \
    ROOT(SLessThan, SpvOpSLessThan, SpvOpSGreaterThan, 2, COMPARE, BOOL, INT, 0) \
    INNER(SGreaterThan, SpvOpSGreaterThan, SpvOpSLessThan, 2, COMPARE, BOOL, INT, 0) \
    ROOT(SLessThanEqual, SpvOpSLessThanEqual, SpvOpSGreaterThanEqual, 2, COMPARE, BOOL, INT, 0) \
    INNER(SGreaterThanEqual, SpvOpSGreaterThanEqual, SpvOpSLessThanEqual, 2, COMPARE, BOOL, INT, 0) \
    ROOT(ULessThan, SpvOpULessThan, SpvOpUGreaterThan, 2, COMPARE, BOOL, INT, 0) \
    INNER(UGreaterThan, SpvOpUGreaterThan, SpvOpULessThan, 2, COMPARE, BOOL, INT, 0) \
    ROOT(ULessThanEqual, SpvOpULessThanEqual, SpvOpUGreaterThanEqual, 2, COMPARE, BOOL, INT, 0) \
    INNER(UGreaterThanEqual, SpvOpUGreaterThanEqual, SpvOpULessThanEqual, 2, COMPARE, BOOL, INT, 0) \
    ROOT(FOrdLessThan, SpvOpFOrdLessThan, SpvOpFOrdGreaterThan, 2, COMPARE, BOOL, FLOAT, 0) \
    INNER(FOrdGreaterThan, SpvOpFOrdGreaterThan, SpvOpFOrdLessThan, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FOrdLessThanEqual, SpvOpFOrdLessThanEqual, SpvOpFOrdGreaterThanEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    INNER(FOrdGreaterThanEqual, SpvOpFOrdGreaterThanEqual, SpvOpFOrdLessThanEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FUnordLessThan, SpvOpFUnordLessThan, SpvOpFUnordGreaterThan, 2, COMPARE, BOOL, FLOAT, 0) \
    INNER(FUnordGreaterThan, SpvOpFUnordGreaterThan, SpvOpFUnordLessThan, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FUnordLessThanEqual, SpvOpFUnordLessThanEqual, SpvOpFUnordGreaterThanEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    INNER(FUnordGreaterThanEqual, SpvOpFUnordGreaterThanEqual, SpvOpFUnordLessThanEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FOrdEqual, SpvOpFOrdEqual, SpvOpFOrdEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FUnordEqual, SpvOpFUnordEqual, SpvOpFUnordEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FOrdNotEqual, SpvOpFOrdNotEqual, SpvOpFOrdNotEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(FUnordNotEqual, SpvOpFUnordNotEqual, SpvOpFUnordNotEqual, 2, COMPARE, BOOL, FLOAT, 0) \
    ROOT(IsNan, SpvOpIsNan, 0, 1, COMPARE, BOOL, FLOAT, 0) \
    ROOT(IsInf, SpvOpIsInf, 0, 1, COMPARE, BOOL, FLOAT, 0) \
    ROOT(LogicalNot, SpvOpLogicalNot, 0, 1, SAME, BOOL, BOOL, 0) \
    ROOT(LogicalAnd, SpvOpLogicalAnd, SpvOpLogicalAnd, 2, SAME, BOOL, BOOL, 0) \
    ROOT(LogicalOr, SpvOpLogicalOr, SpvOpLogicalOr, 2, SAME, BOOL, BOOL, 0) \
    ROOT(LogicalEqual, SpvOpLogicalEqual, SpvOpLogicalEqual, 2, SAME, BOOL, BOOL, 0) \
    ROOT(LogicalNotEqual, SpvOpLogicalNotEqual, SpvOpLogicalNotEqual, 2, SAME, BOOL, BOOL, 0) \
    ROOT(Any, SpvOpAny, 0, 1, REDUCE, BOOL, BOOL, OP_VECTORS) \
    ROOT(All, SpvOpAll, 0, 1, REDUCE, BOOL, BOOL, OP_VECTORS) \
    ROOT(Select, SpvOpSelect, 0, 3, SELECT, NONE, NONE, OP_STRICT) \
    ROOT(FNegate, SpvOpFNegate, 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(QuantizeToF16, SpvOpQuantizeToF16, 0, 1, SAME, FLOAT, FLOAT, OP_ONLY_32) \
    ROOT(FAdd, SpvOpFAdd, SpvOpFAdd, 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(FSub, SpvOpFSub, 0, 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(FMul, SpvOpFMul, SpvOpFMul, 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(FDiv, SpvOpFDiv, 0, 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(FMod, SpvOpFMod, 0, 2, SAME, FLOAT, FLOAT, 0) \
    INNER(FRem, SpvOpFRem, 0, 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(VectorTimesScalar, SpvOpVectorTimesScalar, 0, 2, SCALE, FLOAT, FLOAT, OP_VECTORS) \
    ROOT(Dot, SpvOpDot, SpvOpDot, 2, REDUCE, FLOAT, FLOAT, OP_VECTORS) \
    ROOT(ConvertFToS, SpvOpConvertFToS, 0, 1, CONVERT, INT, FLOAT, 0) \
    ROOT(ConvertFToU, SpvOpConvertFToU, 0, 1, CONVERT, INT, FLOAT, OP_UNSIGNED) \
    ROOT(ConvertSToF, SpvOpConvertSToF, 0, 1, CONVERT, FLOAT, INT, 0) \
    ROOT(ConvertUToF, SpvOpConvertUToF, 0, 1, CONVERT, FLOAT, INT, 0) \
    ROOT(SConvert, SpvOpSConvert, 0, 1, RESIZE, INT, INT, 0) \
    ROOT(UConvert, SpvOpUConvert, 0, 1, RESIZE, INT, INT, OP_UNSIGNED) \
    ROOT(FConvert, SpvOpFConvert, 0, 1, RESIZE, FLOAT, FLOAT, 0) \
    INNER(Bitcast, SpvOpBitcast, 0, 1, BITCAST, NONE, NONE, 0) \
    ROOT(SAbs, GLSL(SAbs), 0, 1, SAME, INT, INT, 0) \
    ROOT(SSign, GLSL(SSign), 0, 1, SAME, INT, INT, 0) \
    INNER(FindILsb, GLSL(FindILsb), 0, 1, SAME, INT, INT, OP_ONLY_32) \
    INNER(FindUMsb, GLSL(FindUMsb), 0, 1, SAME, INT, INT, OP_ONLY_32) \
    INNER(FindSMsb, GLSL(FindSMsb), 0, 1, SAME, INT, INT, OP_ONLY_32) \
    ROOT(SMin, GLSL(SMin), GLSL(SMin), 2, SAME, INT, INT, 0) \
    ROOT(SMax, GLSL(SMax), GLSL(SMax), 2, SAME, INT, INT, 0) \
    ROOT(UMin, GLSL(UMin), GLSL(UMin), 2, SAME, INT, INT, 0) \
    ROOT(UMax, GLSL(UMax), GLSL(UMax), 2, SAME, INT, INT, 0) \
    ROOT(SClamp, GLSL(SClamp), 0, 3, SAME, INT, INT, 0) \
    ROOT(UClamp, GLSL(UClamp), 0, 3, SAME, INT, INT, 0) \
    ROOT(FAbs, GLSL(FAbs), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(FSign, GLSL(FSign), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Floor, GLSL(Floor), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Ceil, GLSL(Ceil), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Trunc, GLSL(Trunc), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Round, GLSL(Round), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(RoundEven, GLSL(RoundEven), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Fract, GLSL(Fract), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Sqrt, GLSL(Sqrt), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(InverseSqrt, GLSL(InverseSqrt), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Normalize, GLSL(Normalize), 0, 1, SAME, FLOAT, FLOAT, 0) \
    ROOT(Sin, GLSL(Sin), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Cos, GLSL(Cos), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Tan, GLSL(Tan), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Asin, GLSL(Asin), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Acos, GLSL(Acos), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Atan, GLSL(Atan), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Sinh, GLSL(Sinh), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Cosh, GLSL(Cosh), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Tanh, GLSL(Tanh), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Exp, GLSL(Exp), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Exp2, GLSL(Exp2), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Log, GLSL(Log), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Log2, GLSL(Log2), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Radians, GLSL(Radians), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Degrees, GLSL(Degrees), 0, 1, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(Pow, GLSL(Pow), 0, 2, SAME, FLOAT, FLOAT, OP_NARROW) \
    INNER(Atan2, GLSL(Atan2), 0, 2, SAME, FLOAT, FLOAT, OP_NARROW) \
    ROOT(FMin, GLSL(FMin), GLSL(FMin), 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(FMax, GLSL(FMax), GLSL(FMax), 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(NMin, GLSL(NMin), GLSL(NMin), 2, SAME, FLOAT, FLOAT, 0) \
    ROOT(NMax, GLSL(NMax), GLSL(NMax), 2, SAME, FLOAT, FLOAT, 0) \
    INNER(Step, GLSL(Step), 0, 2, SAME, FLOAT, FLOAT, 0) \
    INNER(Reflect, GLSL(Reflect), 0, 2, SAME, FLOAT, FLOAT, 0) \
    INNER(Cross, GLSL(Cross), 0, 2, SAME, FLOAT, FLOAT, OP_VECTORS | OP_THREE) \
    ROOT(FClamp, GLSL(FClamp), 0, 3, SAME, FLOAT, FLOAT, 0) \
    ROOT(NClamp, GLSL(NClamp), 0, 3, SAME, FLOAT, FLOAT, 0) \
    ROOT(FMix, GLSL(FMix), 0, 3, SAME, FLOAT, FLOAT, 0) \
    INNER(SmoothStep, GLSL(SmoothStep), 0, 3, SAME, FLOAT, FLOAT, 0) \
    ROOT(Fma, GLSL(Fma), 0, 3, SAME, FLOAT, FLOAT, OP_COMMUTES) \
    ROOT(Length, GLSL(Length), 0, 1, REDUCE, FLOAT, FLOAT, 0) \
    ROOT(Distance, GLSL(Distance), GLSL(Distance), 2, REDUCE, FLOAT, FLOAT, 0) \
    INNER(Splat, NODE_SPLAT, 0, 1, SPLAT, NONE, NONE, OP_VECTORS)
/* clang-format on */

#define NOTHING(...)
#define DECLARE_RULES(name, ...) extern const rule_list assay_rules_##name;
OPERATIONS(DECLARE_RULES, NOTHING)

#define INDEX(name, ...) INDEX_##name,
enum { OPERATIONS(INDEX, INDEX) OPERATION_COUNT };

#define ROW(rules, code, mirror, arity, shapes, result, operand, flags)                            \
    {code, mirror, arity, SIG_##shapes, CLASS_##result, CLASS_##operand, flags, rules},
#define ROOT_ROW(name, ...) ROW(&assay_rules_##name, __VA_ARGS__)
#define INNER_ROW(name, ...) ROW(NULL, __VA_ARGS__)
const operation assay_operations[] = {OPERATIONS(ROOT_ROW, INNER_ROW)};
const uint32_t assay_operation_count = OPERATION_COUNT;

#define SLOT(code) ((int)(code) >= ASSAY_GLSL ? (code)-ASSAY_GLSL + NODE_SPLAT + 1 : (code))
#define POSITION(name, code, ...) [SLOT(code)] = INDEX_##name + 1,
static const uint8_t positions[] = {OPERATIONS(POSITION, POSITION)};

const operation *assay_find_operation(uint32_t code) {
    if ((code > NODE_SPLAT && code < ASSAY_GLSL) || SLOT(code) >= sizeof positions) return NULL;
    uint32_t position = positions[SLOT(code)];
    return position ? &assay_operations[position - 1] : NULL;
}

static uint32_t rules_before(const operation *end) {
    uint32_t count = 0;
    for (const operation *op = assay_operations; op != end; op++)
        if (op->rules) count += op->rules->count;
    return count;
}

uint32_t assay_rule_count(void) { return rules_before(assay_operations + OPERATION_COUNT); }

uint32_t assay_rule_number(const operation *root, const rule *r) {
    return rules_before(root) + (uint32_t)(r - root->rules->items);
}

const rule *assay_rule_by_number(uint32_t number) {
    for (const operation *op = assay_operations;; op++) {
        if (!op->rules) continue;
        if (number < op->rules->count) return &op->rules->items[number];
        number -= op->rules->count;
    }
}

const char *assay_rule_name(uint32_t number) { return assay_rule_by_number(number)->name; }

unsigned assay_rule_assumes(uint32_t number) {
    return assay_rule_by_number(number)->flags & ASSAY_FP_ALL;
}

const node *assay_skip_expression(const node *expression) {
    for (uint32_t open = 1; open; open--, expression++)
        if (is_operation(*expression)) open += assay_find_operation(*expression)->arity;
    return expression;
}
