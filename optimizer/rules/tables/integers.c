/* Integer arithmetic, minima and conversions. Everything wraps; a rule may assume that a division
 * on its left side is defined, but must not make one that is not. */
#include "notation.h"

/* clang-format off */
RULES(SNegate,
    RULE(neg_neg, SNegate(SNegate(X)), X),
    RULE(neg_sub, SNegate(ISub(X, Y)), ISub(Y, X)),
    RULE(neg_not, SNegate(Not(X)), IAdd(X, One)),
    RULE(neg_add_const, SNegate(IAdd(X, C)), ISub(SNegate(C), X)),
    RULE_WITH(neg_mul_const, ALL_DIE, SNegate(IMul(X, C)), IMul(X, SNegate(C))),
    /* The least integer is its own negation, and must not be divided by -1. */
    RULE_WITH_IF(neg_sdiv_const, ALL_DIE, SNegate(SDiv(X, C)),
                 Both(INotEqual(C, IntMin), INotEqual(C, One)), SDiv(X, SNegate(C))));

RULES(IAdd,
    RULE(add_zero, IAdd(X, Zero), X),
    RULE(add_sub_cancel, IAdd(ISub(X, Y), Y), X),
    RULE(add_neg, IAdd(X, SNegate(Y)), ISub(X, Y)),
    RULE(add_not_self, IAdd(X, Not(X)), Ones),
    RULE(add_not_one, IAdd(Not(X), One), SNegate(X)),
    RULE(add_not_const, IAdd(Not(X), C), ISub(ISub(C, One), X)),
    RULE(add_add_const, IAdd(IAdd(X, C), D), IAdd(X, IAdd(C, D))),
    RULE(add_sub_const, IAdd(ISub(X, C), D), IAdd(X, ISub(D, C))),
    RULE(add_const_sub, IAdd(ISub(C, X), D), ISub(IAdd(C, D), X)),
    RULE(add_differences, IAdd(ISub(X, Y), ISub(Y, Z)), ISub(X, Z)),
    RULE(add_sum_difference, IAdd(IAdd(X, Y), ISub(Z, Y)), IAdd(X, Z)),
    RULE_WITH(add_two_offsets, ALL_DIE, IAdd(IAdd(X, C), IAdd(Y, D)), IAdd(IAdd(X, Y), IAdd(C, D))),
    RULE_WITH(add_mul_self, ALL_DIE, IAdd(IMul(X, C), X), IMul(X, IAdd(C, One))),
    RULE_WITH(add_common_factor, ALL_DIE, IAdd(IMul(X, Y), IMul(X, Z)), IMul(X, IAdd(Y, Z))),
    RULE_WITH(add_common_shift, ALL_DIE, IAdd(Shl(X, Z), Shl(Y, Z)), Shl(IAdd(X, Y), Z)),
    RULE_WITH(add_scaled_offset, ALL_DIE, IAdd(IMul(IAdd(X, C), D), E),
              IAdd(IMul(X, D), IAdd(IMul(C, D), E))),
    RULE(add_and_or, IAdd(And(X, Y), Or(X, Y)), IAdd(X, Y)),
    RULE(add_and_xor, IAdd(And(X, Y), Xor(X, Y)), Or(X, Y)),
    RULE_IF(add_disjoint_masks, IAdd(And(X, C), And(X, D)), IsZero(And(C, D)), And(X, Or(C, D))),
    RULE(add_udiv_umod, IAdd(IMul(UDiv(X, Y), Y), UMod(X, Y)), X),
    RULE(add_sdiv_srem, IAdd(IMul(SDiv(X, Y), Y), SRem(X, Y)), X),
    RULE(add_smin_smax, IAdd(SMin(X, Y), SMax(X, Y)), IAdd(X, Y)),
    RULE(add_umin_umax, IAdd(UMin(X, Y), UMax(X, Y)), IAdd(X, Y)));

RULES(ISub,
    RULE(sub_zero, ISub(X, Zero), X),
    RULE(sub_self, ISub(X, X), Zero),
    RULE(sub_from_zero, ISub(Zero, X), SNegate(X)),
    RULE(sub_from_ones, ISub(Ones, X), Not(X)),
    RULE(sub_neg, ISub(X, SNegate(Y)), IAdd(X, Y)),
    RULE(sub_addend, ISub(IAdd(X, Y), Y), X),
    RULE(sub_own_sum, ISub(X, IAdd(X, Y)), SNegate(Y)),
    RULE(sub_own_difference, ISub(X, ISub(X, Y)), Y),
    RULE(sub_minuend, ISub(ISub(X, Y), X), SNegate(Y)),
    RULE(sub_common_addend, ISub(IAdd(X, Y), IAdd(X, Z)), ISub(Y, Z)),
    RULE(sub_common_minuend, ISub(ISub(X, Y), ISub(X, Z)), ISub(Z, Y)),
    RULE(sub_common_subtrahend, ISub(ISub(X, Z), ISub(Y, Z)), ISub(X, Y)),
    RULE(sub_nots, ISub(Not(X), Not(Y)), ISub(Y, X)),
    RULE(sub_neg_const, ISub(SNegate(X), C), ISub(SNegate(C), X)),
    RULE(sub_add_const, ISub(IAdd(X, C), D), IAdd(X, ISub(C, D))),
    RULE(sub_sub_const, ISub(ISub(X, C), D), ISub(X, IAdd(C, D))),
    RULE(sub_const_sub, ISub(ISub(C, X), D), ISub(ISub(C, D), X)),
    RULE(const_sub_add, ISub(D, IAdd(X, C)), ISub(ISub(D, C), X)),
    RULE(const_sub_sub, ISub(D, ISub(X, C)), ISub(IAdd(D, C), X)),
    RULE(const_sub_const_sub, ISub(D, ISub(C, X)), IAdd(X, ISub(D, C))),
    RULE(const_sub_not, ISub(C, Not(X)), IAdd(X, IAdd(C, One))),
    RULE_WITH(sub_mul_self, ALL_DIE, ISub(IMul(X, C), X), IMul(X, ISub(C, One))),
    RULE_WITH(sub_own_multiple, ALL_DIE, ISub(X, IMul(X, C)), IMul(X, ISub(One, C))),
    RULE_WITH(sub_common_factor, ALL_DIE, ISub(IMul(X, Y), IMul(X, Z)), IMul(X, ISub(Y, Z))),
    RULE_WITH(sub_as_umod, ALL_DIE, ISub(X, IMul(UDiv(X, Y), Y)), UMod(X, Y)),
    RULE(sub_own_bits, ISub(X, And(X, C)), And(X, Not(C))),
    RULE(sub_or_and, ISub(Or(X, Y), And(X, Y)), Xor(X, Y)),
    RULE(sub_or_xor, ISub(Or(X, Y), Xor(X, Y)), And(X, Y)));

RULES(IMul,
    RULE(mul_zero, IMul(X, Zero), Zero),
    RULE(mul_one, IMul(X, One), X),
    RULE(mul_minus_one, IMul(X, MinusOne), SNegate(X)),
    RULE(mul_negs, IMul(SNegate(X), SNegate(Y)), IMul(X, Y)),
    RULE(mul_neg_const, IMul(SNegate(X), C), IMul(X, SNegate(C))),
    RULE(mul_mul_const, IMul(IMul(X, C), D), IMul(X, IMul(C, D))),
    RULE(mul_shl_const, IMul(Shl(X, C), D), IMul(X, Shl(D, C))),
    RULE(mul_doubled_const, IMul(IAdd(X, X), C), IMul(X, IAdd(C, C))),
    RULE(mul_by_shifted_one, IMul(X, Shl(One, Y)), Shl(X, Y)),
    RULE(mul_abs_squared, IMul(SAbs(X), SAbs(X)), IMul(X, X)),
    RULE(mul_abs_sign, IMul(SAbs(X), SSign(X)), X),
    RULE_WITH(mul_two_scaled, ALL_DIE, IMul(IMul(X, C), IMul(Y, D)), IMul(IMul(X, Y), IMul(C, D))));

RULES(UDiv,
    RULE(udiv_one, UDiv(X, One), X),
    RULE(udiv_of_zero, UDiv(Zero, X), Zero),
    RULE(udiv_self, UDiv(X, X), One),
    RULE(udiv_of_umod, UDiv(UMod(X, Y), Y), Zero),
    RULE_IF(udiv_by_pow2, UDiv(X, C), IsPow2(C), Shr(X, FindILsb(C))),
    RULE(udiv_by_shifted_one, UDiv(X, Shl(One, Y)), Shr(X, Y)),
    RULE_IF(udiv_udiv_const, UDiv(UDiv(X, C), D), UAtMost(D, UDiv(Ones, C)), UDiv(X, IMul(C, D))));

RULES(SDiv,
    RULE(sdiv_one, SDiv(X, One), X),
    RULE(sdiv_minus_one, SDiv(X, MinusOne), SNegate(X)),
    RULE(sdiv_of_zero, SDiv(Zero, X), Zero),
    RULE(sdiv_self, SDiv(X, X), One),
    RULE(sdiv_of_srem, SDiv(SRem(X, Y), Y), Zero),
    RULE_IF(sdiv_sdiv_const, SDiv(SDiv(X, C), D),
            Both(SLess(Zero, SMin(C, D)), SAtMost(D, SDiv(IntMax, C))), SDiv(X, IMul(C, D))));

RULES(UMod,
    RULE(umod_one, UMod(X, One), Zero),
    RULE(umod_of_zero, UMod(Zero, X), Zero),
    RULE(umod_self, UMod(X, X), Zero),
    RULE(umod_twice, UMod(UMod(X, Y), Y), UMod(X, Y)),
    RULE_IF(umod_by_pow2, UMod(X, C), IsPow2(C), And(X, ISub(C, One))),
    RULE_IF(umod_by_divisor, UMod(UMod(X, C), D), IsZero(UMod(C, D)), UMod(X, D)));

RULES(SRem,
    RULE(srem_one, SRem(X, One), Zero),
    RULE(srem_minus_one, SRem(X, MinusOne), Zero),
    RULE(srem_of_zero, SRem(Zero, X), Zero),
    RULE(srem_self, SRem(X, X), Zero),
    RULE(srem_twice, SRem(SRem(X, Y), Y), SRem(X, Y)));

RULES(SMod,
    RULE(smod_one, SMod(X, One), Zero),
    RULE(smod_minus_one, SMod(X, MinusOne), Zero),
    RULE(smod_of_zero, SMod(Zero, X), Zero),
    RULE(smod_self, SMod(X, X), Zero),
    RULE(smod_twice, SMod(SMod(X, Y), Y), SMod(X, Y)),
    RULE_IF(smod_by_pow2, SMod(X, C), Both(IsPow2(C), SLess(Zero, C)), And(X, ISub(C, One))));

RULES(SAbs,
    RULE(sabs_twice, SAbs(SAbs(X)), SAbs(X)),
    RULE(sabs_neg, SAbs(SNegate(X)), SAbs(X)));

RULES(SSign,
    RULE(ssign_twice, SSign(SSign(X)), SSign(X)));

RULES(SMin,
    RULE(smin_self, SMin(X, X), X),
    RULE(smin_least, SMin(X, IntMin), IntMin),
    RULE(smin_greatest, SMin(X, IntMax), X),
    RULE(smin_twice, SMin(SMin(X, Y), Y), SMin(X, Y)),
    RULE(smin_absorb, SMin(SMax(X, Y), X), X),
    RULE(smin_smin_const, SMin(SMin(X, C), D), SMin(X, SMin(C, D))),
    RULE_IF(smin_below_smax, SMin(SMax(X, C), D), SAtMost(D, C), D),
    RULE_WITH_IF(smin_as_clamp, ALL_DIE, SMin(SMax(X, C), D), SAtMost(C, D), SClamp(X, C, D)),
    RULE_IF(smin_of_clamp, SMin(SClamp(X, C, D), E), SAtMost(C, E), SClamp(X, C, SMin(D, E))));

RULES(SMax,
    RULE(smax_self, SMax(X, X), X),
    RULE(smax_least, SMax(X, IntMin), X),
    RULE(smax_greatest, SMax(X, IntMax), IntMax),
    RULE(smax_twice, SMax(SMax(X, Y), Y), SMax(X, Y)),
    RULE(smax_absorb, SMax(SMin(X, Y), X), X),
    RULE(smax_as_abs, SMax(X, SNegate(X)), SAbs(X)),
    RULE(smax_smax_const, SMax(SMax(X, C), D), SMax(X, SMax(C, D))),
    RULE_IF(smax_above_smin, SMax(SMin(X, C), D), SAtMost(C, D), D),
    RULE_WITH_IF(smax_as_clamp, ALL_DIE, SMax(SMin(X, D), C), SAtMost(C, D), SClamp(X, C, D)),
    RULE_IF(smax_of_clamp, SMax(SClamp(X, C, D), E), SAtMost(E, D), SClamp(X, SMax(C, E), D)));

RULES(UMin,
    RULE(umin_self, UMin(X, X), X),
    RULE(umin_least, UMin(X, Zero), Zero),
    RULE(umin_greatest, UMin(X, Ones), X),
    RULE(umin_twice, UMin(UMin(X, Y), Y), UMin(X, Y)),
    RULE(umin_absorb, UMin(UMax(X, Y), X), X),
    RULE(umin_umin_const, UMin(UMin(X, C), D), UMin(X, UMin(C, D))),
    RULE_IF(umin_below_umax, UMin(UMax(X, C), D), UAtMost(D, C), D),
    RULE_WITH_IF(umin_as_clamp, ALL_DIE, UMin(UMax(X, C), D), UAtMost(C, D), UClamp(X, C, D)),
    RULE_IF(umin_of_clamp, UMin(UClamp(X, C, D), E), UAtMost(C, E), UClamp(X, C, UMin(D, E))));

RULES(UMax,
    RULE(umax_self, UMax(X, X), X),
    RULE(umax_least, UMax(X, Zero), X),
    RULE(umax_greatest, UMax(X, Ones), Ones),
    RULE(umax_twice, UMax(UMax(X, Y), Y), UMax(X, Y)),
    RULE(umax_absorb, UMax(UMin(X, Y), X), X),
    RULE(umax_umax_const, UMax(UMax(X, C), D), UMax(X, UMax(C, D))),
    RULE_IF(umax_above_umin, UMax(UMin(X, C), D), UAtMost(C, D), D),
    RULE_WITH_IF(umax_as_clamp, ALL_DIE, UMax(UMin(X, D), C), UAtMost(C, D), UClamp(X, C, D)),
    RULE_IF(umax_of_clamp, UMax(UClamp(X, C, D), E), UAtMost(E, D), UClamp(X, UMax(C, E), D)));

RULES(SClamp,
    RULE(sclamp_to_point, SClamp(X, Y, Y), Y),
    RULE(sclamp_no_floor, SClamp(X, IntMin, Y), SMin(X, Y)),
    RULE(sclamp_no_ceiling, SClamp(X, Y, IntMax), SMax(X, Y)),
    RULE(sclamp_twice, SClamp(SClamp(X, Y, Z), Y, Z), SClamp(X, Y, Z)),
    RULE_IF(sclamp_below_floor, SClamp(C, D, X), SAtMost(C, D), D),
    RULE_IF(sclamp_above_ceiling, SClamp(C, X, D), SAtMost(D, C), D));

RULES(UClamp,
    RULE(uclamp_to_point, UClamp(X, Y, Y), Y),
    RULE(uclamp_no_floor, UClamp(X, Zero, Y), UMin(X, Y)),
    RULE(uclamp_no_ceiling, UClamp(X, Y, Ones), UMax(X, Y)),
    RULE(uclamp_twice, UClamp(UClamp(X, Y, Z), Y, Z), UClamp(X, Y, Z)),
    RULE_IF(uclamp_below_floor, UClamp(C, D, X), UAtMost(C, D), D),
    RULE_IF(uclamp_above_ceiling, UClamp(C, X, D), UAtMost(D, C), D));

/* A conversion to the width that a value already has is that value. */
RULES(SConvert,
    RULE_WITH(sconvert_sext, WIDENS, SConvert(SConvert(X)), SConvert(X)),
    RULE_WITH(sconvert_zext, WIDENS, SConvert(UConvert(X)), UConvert(X)),
    RULE_WITH(truncate_sconvert, NARROWS, SConvert(SConvert(X)), SConvert(X)),
    RULE_WITH(truncate_uconvert, NARROWS, SConvert(UConvert(X)), UConvert(X)));

RULES(UConvert,
    RULE_WITH(uconvert_zext, WIDENS, UConvert(UConvert(X)), UConvert(X)),
    RULE_WITH(utruncate_sconvert, NARROWS, UConvert(SConvert(X)), SConvert(X)),
    RULE_WITH(utruncate_uconvert, NARROWS, UConvert(UConvert(X)), UConvert(X)));

RULES(ConvertSToF,
    RULE_WITH(stof_sext, WIDENS, ConvertSToF(SConvert(X)), ConvertSToF(X)),
    RULE_WITH(stof_zext, WIDENS, ConvertSToF(UConvert(X)), ConvertUToF(X)));

RULES(ConvertUToF,
    RULE_WITH(utof_zext, WIDENS, ConvertUToF(UConvert(X)), ConvertUToF(X)));

RULES(ConvertFToS,
    RULE(ftos_trunc, ConvertFToS(Trunc(X)), ConvertFToS(X)),
    RULE_WITH(ftos_widened, WIDENS, ConvertFToS(FConvert(X)), ConvertFToS(X)),
    RULE_WITH(ftos_stof, WIDENS, ConvertFToS(ConvertSToF(X)), SConvert(X)));

RULES(ConvertFToU,
    RULE(ftou_trunc, ConvertFToU(Trunc(X)), ConvertFToU(X)),
    RULE_WITH(ftou_widened, WIDENS, ConvertFToU(FConvert(X)), ConvertFToU(X)),
    RULE_WITH(ftou_utof, WIDENS, ConvertFToU(ConvertUToF(X)), UConvert(X)));
/* clang-format on */
