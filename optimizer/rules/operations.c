/* The operations that rules speak of, and the index from each to the rules that start with it. */
#include "rule.h"

#include <assay/unstable/rules.h>

/* A ROOT has rules that start with it; an INNER only occurs in them. The opcode table has the rest.
 */
/* clang-format off */
#define OPERATIONS(ROOT, INNER) \
    ROOT(CORE, SNegate) ROOT(CORE, Not) ROOT(CORE, IAdd) ROOT(CORE, ISub) ROOT(CORE, IMul) \
    ROOT(CORE, SDiv) ROOT(CORE, SRem) ROOT(CORE, SMod) ROOT(CORE, BitwiseAnd) \
    ROOT(CORE, BitwiseOr) ROOT(CORE, BitwiseXor) ROOT(CORE, UDiv) ROOT(CORE, UMod) \
    ROOT(CORE, ShiftLeftLogical) ROOT(CORE, ShiftRightLogical) ROOT(CORE, ShiftRightArithmetic) \
    ROOT(CORE, BitReverse) ROOT(CORE, BitCount) ROOT(CORE, IEqual) ROOT(CORE, INotEqual) \
    ROOT(CORE, SLessThan) INNER(CORE, SGreaterThan) ROOT(CORE, SLessThanEqual) \
    INNER(CORE, SGreaterThanEqual) ROOT(CORE, ULessThan) INNER(CORE, UGreaterThan) \
    ROOT(CORE, ULessThanEqual) INNER(CORE, UGreaterThanEqual) ROOT(CORE, FOrdLessThan) \
    INNER(CORE, FOrdGreaterThan) ROOT(CORE, FOrdLessThanEqual) INNER(CORE, FOrdGreaterThanEqual) \
    ROOT(CORE, FUnordLessThan) INNER(CORE, FUnordGreaterThan) ROOT(CORE, FUnordLessThanEqual) \
    INNER(CORE, FUnordGreaterThanEqual) ROOT(CORE, FOrdEqual) ROOT(CORE, FUnordEqual) \
    ROOT(CORE, FOrdNotEqual) ROOT(CORE, FUnordNotEqual) ROOT(CORE, IsNan) ROOT(CORE, IsInf) \
    ROOT(CORE, LogicalNot) ROOT(CORE, LogicalAnd) ROOT(CORE, LogicalOr) ROOT(CORE, LogicalEqual) \
    ROOT(CORE, LogicalNotEqual) ROOT(CORE, Any) ROOT(CORE, All) ROOT(CORE, Select) \
    ROOT(CORE, FNegate) ROOT(CORE, QuantizeToF16) ROOT(CORE, FAdd) ROOT(CORE, FSub) \
    ROOT(CORE, FMul) ROOT(CORE, FDiv) ROOT(CORE, FMod) INNER(CORE, FRem) \
    ROOT(CORE, VectorTimesScalar) ROOT(CORE, Dot) ROOT(CORE, ConvertFToS) ROOT(CORE, ConvertFToU) \
    ROOT(CORE, ConvertSToF) ROOT(CORE, ConvertUToF) ROOT(CORE, SConvert) ROOT(CORE, UConvert) \
    ROOT(CORE, FConvert) INNER(CORE, Bitcast) ROOT(GLSL, SAbs) ROOT(GLSL, SSign) \
    INNER(GLSL, FindILsb) INNER(GLSL, FindUMsb) INNER(GLSL, FindSMsb) ROOT(GLSL, SMin) \
    ROOT(GLSL, SMax) ROOT(GLSL, UMin) ROOT(GLSL, UMax) ROOT(GLSL, SClamp) ROOT(GLSL, UClamp) \
    ROOT(GLSL, FAbs) ROOT(GLSL, FSign) ROOT(GLSL, Floor) ROOT(GLSL, Ceil) ROOT(GLSL, Trunc) \
    ROOT(GLSL, Round) ROOT(GLSL, RoundEven) ROOT(GLSL, Fract) ROOT(GLSL, Sqrt) \
    ROOT(GLSL, InverseSqrt) ROOT(GLSL, Normalize) ROOT(GLSL, Sin) ROOT(GLSL, Cos) \
    INNER(GLSL, Tan) INNER(GLSL, Asin) INNER(GLSL, Acos) INNER(GLSL, Atan) INNER(GLSL, Sinh) \
    ROOT(GLSL, Cosh) INNER(GLSL, Tanh) INNER(GLSL, Exp) ROOT(GLSL, Exp2) ROOT(GLSL, Log) \
    ROOT(GLSL, Log2) ROOT(GLSL, Radians) ROOT(GLSL, Degrees) ROOT(GLSL, Pow) INNER(GLSL, Atan2) \
    ROOT(GLSL, FMin) ROOT(GLSL, FMax) ROOT(GLSL, NMin) ROOT(GLSL, NMax) INNER(GLSL, Step) \
    INNER(GLSL, Reflect) INNER(GLSL, Cross) ROOT(GLSL, FClamp) ROOT(GLSL, NClamp) \
    ROOT(GLSL, FMix) INNER(GLSL, SmoothStep) ROOT(GLSL, Fma) ROOT(GLSL, Length) \
    ROOT(GLSL, Distance) INNER(OWN, SPLAT)
/* clang-format on */
#define CORE(name) SpvOp##name
#define OWN(name) NODE_##name

#define NOTHING(set, name)
#define DECLARE_RULES(set, name) extern const rule_list assay_rules_##name;
OPERATIONS(DECLARE_RULES, NOTHING)

#define INDEX(set, name) INDEX_##name,
enum { OPERATIONS(INDEX, INDEX) OPERATION_COUNT };

#define CODE(set, name) set(name),
const node assay_operations[] = {OPERATIONS(CODE, CODE)};
const uint32_t assay_operation_count = OPERATION_COUNT;

#define RULES(set, name) [INDEX_##name] = &assay_rules_##name,
static const rule_list *const rules[OPERATION_COUNT] = {OPERATIONS(RULES, NOTHING)};

#define POSITION(set, name) [ASSAY_OP_SLOT((int)set(name))] = INDEX_##name + 1,
static const uint8_t positions[] = {OPERATIONS(POSITION, POSITION)};

static const operation splat = {
    .properties = ASSAY_OP_VECTORS, .code = NODE_SPLAT, .arity = 1, .form = ASSAY_FORM_SPLAT};

const operation *assay_find_operation(uint32_t code) {
    const operation *op = code == NODE_SPLAT ? &splat : assay_op(code);
    uint32_t slot = ASSAY_OP_SLOT(op->code);
    return slot < sizeof positions && positions[slot] ? op : NULL;
}

static uint32_t index_of(const operation *op) { return positions[ASSAY_OP_SLOT(op->code)] - 1u; }

const rule_list *assay_rules_of(const operation *op) { return rules[index_of(op)]; }

static uint32_t rules_before(uint32_t end) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < end; i++)
        if (rules[i]) count += rules[i]->count;
    return count;
}

uint32_t assay_rule_count(void) { return rules_before(OPERATION_COUNT); }

uint32_t assay_rule_number(const operation *root, const rule *r) {
    return rules_before(index_of(root)) + (uint32_t)(r - assay_rules_of(root)->items);
}

const rule *assay_rule_by_number(uint32_t number) {
    for (uint32_t i = 0;; i++) {
        if (!rules[i]) continue;
        if (number < rules[i]->count) return &rules[i]->items[number];
        number -= rules[i]->count;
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
