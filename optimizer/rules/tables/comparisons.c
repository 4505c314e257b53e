/* Comparisons. A rule on "less" or "at most" also serves the mirrored "greater" or "at least". No
 * rule assumes NaN away in a test that may be there to find one. */
#include "notation.h"

/* clang-format off */
RULES(IEqual,
    RULE(eq_self, IEqual(X, X), True),
    RULE(eq_not_self, IEqual(X, Not(X)), False),
    RULE(eq_difference_zero, IEqual(ISub(X, Y), Zero), IEqual(X, Y)),
    RULE(eq_xor_zero, IEqual(Xor(X, Y), Zero), IEqual(X, Y)),
    RULE(eq_abs_zero, IEqual(SAbs(X), Zero), IEqual(X, Zero)),
    RULE_WITH(eq_add_const, ALL_DIE, IEqual(IAdd(X, C), D), IEqual(X, ISub(D, C))),
    RULE_WITH(eq_sub_const, ALL_DIE, IEqual(ISub(X, C), D), IEqual(X, IAdd(D, C))),
    RULE_WITH(eq_const_sub, ALL_DIE, IEqual(ISub(C, X), D), IEqual(X, ISub(C, D))),
    RULE(eq_xor_const, IEqual(Xor(X, C), D), IEqual(X, Xor(C, D))),
    RULE(eq_not_const, IEqual(Not(X), C), IEqual(X, Not(C))),
    RULE(eq_neg_const, IEqual(SNegate(X), C), IEqual(X, SNegate(C))),
    RULE(eq_nots, IEqual(Not(X), Not(Y)), IEqual(X, Y)),
    RULE(eq_negs, IEqual(SNegate(X), SNegate(Y)), IEqual(X, Y)),
    RULE(eq_own_sum, IEqual(IAdd(X, Y), X), IEqual(Y, Zero)),
    RULE(eq_common_addend, IEqual(IAdd(X, Z), IAdd(Y, Z)), IEqual(X, Y)),
    RULE(eq_common_xor, IEqual(Xor(X, Z), Xor(Y, Z)), IEqual(X, Y)),
    RULE_IF(eq_outside_mask, IEqual(And(X, C), D), INotEqual(And(C, D), D), False),
    RULE_IF(eq_without_set_bits, IEqual(Or(X, C), D), INotEqual(And(C, D), C), False));

RULES(INotEqual,
    RULE(ne_self, INotEqual(X, X), False),
    RULE(ne_not_self, INotEqual(X, Not(X)), True),
    RULE(ne_difference_zero, INotEqual(ISub(X, Y), Zero), INotEqual(X, Y)),
    RULE(ne_xor_zero, INotEqual(Xor(X, Y), Zero), INotEqual(X, Y)),
    RULE(ne_abs_zero, INotEqual(SAbs(X), Zero), INotEqual(X, Zero)),
    RULE_WITH(ne_add_const, ALL_DIE, INotEqual(IAdd(X, C), D), INotEqual(X, ISub(D, C))),
    RULE_WITH(ne_sub_const, ALL_DIE, INotEqual(ISub(X, C), D), INotEqual(X, IAdd(D, C))),
    RULE_WITH(ne_const_sub, ALL_DIE, INotEqual(ISub(C, X), D), INotEqual(X, ISub(C, D))),
    RULE(ne_xor_const, INotEqual(Xor(X, C), D), INotEqual(X, Xor(C, D))),
    RULE(ne_not_const, INotEqual(Not(X), C), INotEqual(X, Not(C))),
    RULE(ne_neg_const, INotEqual(SNegate(X), C), INotEqual(X, SNegate(C))),
    RULE(ne_nots, INotEqual(Not(X), Not(Y)), INotEqual(X, Y)),
    RULE(ne_negs, INotEqual(SNegate(X), SNegate(Y)), INotEqual(X, Y)),
    RULE(ne_own_sum, INotEqual(IAdd(X, Y), X), INotEqual(Y, Zero)),
    RULE(ne_common_addend, INotEqual(IAdd(X, Z), IAdd(Y, Z)), INotEqual(X, Y)),
    RULE(ne_common_xor, INotEqual(Xor(X, Z), Xor(Y, Z)), INotEqual(X, Y)),
    RULE_IF(ne_outside_mask, INotEqual(And(X, C), D), INotEqual(And(C, D), D), True),
    RULE_IF(ne_without_set_bits, INotEqual(Or(X, C), D), INotEqual(And(C, D), C), True));

RULES(SLessThan,
    RULE(slt_self, SLess(X, X), False),
    RULE(slt_least, SLess(X, IntMin), False),
    RULE(slt_from_greatest, SLess(IntMax, X), False),
    RULE(slt_nots, SLess(Not(X), Not(Y)), SLess(Y, X)),
    RULE(slt_own_min, SLess(X, SMin(X, Y)), False),
    RULE(slt_from_own_max, SLess(SMax(X, Y), X), False),
    RULE(slt_from_own_min, SLess(SMin(X, Y), X), SLess(Y, X)),
    RULE(slt_own_max, SLess(X, SMax(X, Y)), SLess(X, Y)));

RULES(SLessThanEqual,
    RULE(sle_self, SAtMost(X, X), True),
    RULE(sle_greatest, SAtMost(X, IntMax), True),
    RULE(sle_from_least, SAtMost(IntMin, X), True),
    RULE(sle_nots, SAtMost(Not(X), Not(Y)), SAtMost(Y, X)),
    RULE(sle_own_max, SAtMost(X, SMax(X, Y)), True),
    RULE(sle_from_own_min, SAtMost(SMin(X, Y), X), True));

RULES(ULessThan,
    RULE(ult_self, ULess(X, X), False),
    RULE(ult_least, ULess(X, Zero), False),
    RULE(ult_from_greatest, ULess(Ones, X), False),
    RULE(ult_nots, ULess(Not(X), Not(Y)), ULess(Y, X)),
    RULE(ult_own_min, ULess(X, UMin(X, Y)), False),
    RULE(ult_from_own_max, ULess(UMax(X, Y), X), False),
    RULE(ult_own_bits, ULess(X, And(X, Y)), False),
    RULE(ult_modulus, ULess(UMod(X, Y), Y), True),
    RULE_IF(ult_above_mask, ULess(And(X, C), D), ULess(C, D), True));

RULES(ULessThanEqual,
    RULE(ule_self, UAtMost(X, X), True),
    RULE(ule_greatest, UAtMost(X, Ones), True),
    RULE(ule_from_least, UAtMost(Zero, X), True),
    RULE(ule_nots, UAtMost(Not(X), Not(Y)), UAtMost(Y, X)),
    RULE(ule_own_max, UAtMost(X, UMax(X, Y)), True),
    RULE(ule_from_own_min, UAtMost(UMin(X, Y), X), True),
    RULE(ule_from_own_bits, UAtMost(And(X, Y), X), True),
    RULE(ule_from_modulus, UAtMost(Y, UMod(X, Y)), False));

RULES(FOrdLessThan,
    RULE(folt_self, FOrdLess(X, X), False),
    RULE(folt_negs, FOrdLess(FNegate(X), FNegate(Y)), FOrdLess(Y, X)),
    RULE(folt_neg_const, FOrdLess(FNegate(X), C), FOrdLess(FNegate(C), X)),
    RULE(folt_const_neg, FOrdLess(C, FNegate(X)), FOrdLess(X, FNegate(C))),
    RULE(folt_abs_zero, FOrdLess(FAbs(X), Zero), False),
    RULE_WITH(folt_zero_abs, EXACT, FOrdLess(Zero, FAbs(X)), FOrdNotEqual(X, Zero)),
    /* With denormals kept, a difference is zero only between equals. */
    RULE_WITH(folt_difference_zero, EXACT | ALL_DIE, FOrdLess(FSub(X, Y), Zero), FOrdLess(X, Y)),
    RULE_WITH(folt_zero_difference, EXACT | ALL_DIE, FOrdLess(Zero, FSub(X, Y)), FOrdLess(Y, X)));

RULES(FOrdLessThanEqual,
    RULE(fole_negs, FOrdAtMost(FNegate(X), FNegate(Y)), FOrdAtMost(Y, X)),
    RULE(fole_neg_const, FOrdAtMost(FNegate(X), C), FOrdAtMost(FNegate(C), X)),
    RULE(fole_const_neg, FOrdAtMost(C, FNegate(X)), FOrdAtMost(X, FNegate(C))),
    RULE_WITH(fole_abs_zero, EXACT, FOrdAtMost(FAbs(X), Zero), FOrdEqual(X, Zero)));

RULES(FUnordLessThan,
    RULE(fult_negs, FUnordLess(FNegate(X), FNegate(Y)), FUnordLess(Y, X)));

RULES(FUnordLessThanEqual,
    RULE(fule_self, FUnordAtMost(X, X), True),
    RULE(fule_negs, FUnordAtMost(FNegate(X), FNegate(Y)), FUnordAtMost(Y, X)));

RULES(FOrdEqual,
    RULE(foeq_negs, FOrdEqual(FNegate(X), FNegate(Y)), FOrdEqual(X, Y)),
    RULE(foeq_neg_const, FOrdEqual(FNegate(X), C), FOrdEqual(X, FNegate(C))),
    RULE_WITH(foeq_abs_zero, EXACT, FOrdEqual(FAbs(X), Zero), FOrdEqual(X, Zero)),
    RULE(foeq_stof_zero, FOrdEqual(ConvertSToF(X), Zero), IEqual(X, Zero)),
    RULE(foeq_utof_zero, FOrdEqual(ConvertUToF(X), Zero), IEqual(X, Zero)));

RULES(FUnordEqual,
    RULE(fueq_self, FUnordEqual(X, X), True));

RULES(FOrdNotEqual,
    RULE(fone_self, FOrdNotEqual(X, X), False),
    RULE(fone_negs, FOrdNotEqual(FNegate(X), FNegate(Y)), FOrdNotEqual(X, Y)));

RULES(FUnordNotEqual,
    RULE(fune_negs, FUnordNotEqual(FNegate(X), FNegate(Y)), FUnordNotEqual(X, Y)),
    RULE(fune_neg_const, FUnordNotEqual(FNegate(X), C), FUnordNotEqual(X, FNegate(C))),
    RULE_WITH(fune_abs_zero, EXACT, FUnordNotEqual(FAbs(X), Zero), FUnordNotEqual(X, Zero)),
    RULE(fune_stof_zero, FUnordNotEqual(ConvertSToF(X), Zero), INotEqual(X, Zero)),
    RULE(fune_utof_zero, FUnordNotEqual(ConvertUToF(X), Zero), INotEqual(X, Zero)));

RULES(IsNan,
    RULE(isnan_neg, IsNan(FNegate(X)), IsNan(X)),
    RULE(isnan_abs, IsNan(FAbs(X)), IsNan(X)),
    RULE(isnan_stof, IsNan(ConvertSToF(X)), False),
    RULE(isnan_utof, IsNan(ConvertUToF(X)), False));

RULES(IsInf,
    RULE(isinf_neg, IsInf(FNegate(X)), IsInf(X)),
    RULE(isinf_abs, IsInf(FAbs(X)), IsInf(X)));
/* clang-format on */
