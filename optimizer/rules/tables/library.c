/* The float instructions of GLSL.std.450. */
#include "notation.h"

/* clang-format off */
RULES(FAbs,
    RULE_WITH(fabs_twice, EXACT, FAbs(FAbs(X)), FAbs(X)),
    RULE_WITH(fabs_neg, EXACT, FAbs(FNegate(X)), FAbs(X)),
    RULE_WITH(fabs_square, EXACT, FAbs(FMul(X, X)), FMul(X, X)),
    RULE_WITH(fabs_length, EXACT, FAbs(Length(X)), Length(X)),
    RULE_WITH(fabs_exp, EXACT, FAbs(Exp(X)), Exp(X)),
    RULE_WITH(fabs_exp2, EXACT, FAbs(Exp2(X)), Exp2(X)),
    RULE(fabs_utof, FAbs(ConvertUToF(X)), ConvertUToF(X)),
    RULE_WITH_IF(fabs_clamped, FINITE, FAbs(FClamp(X, C, D)),
                 FOrdAtMost(Zero, C), FClamp(X, C, D)));

RULES(FSign,
    RULE_WITH(fsign_twice, EXACT, FSign(FSign(X)), FSign(X)));

#define OF_WHOLE_NUMBERS(name, Op) \
    RULE(name##_of_floor, Op(Floor(X)), Floor(X)), \
    RULE(name##_of_ceil, Op(Ceil(X)), Ceil(X)), \
    RULE(name##_of_trunc, Op(Trunc(X)), Trunc(X)), \
    RULE(name##_of_round, Op(Round(X)), Round(X)), \
    RULE(name##_of_roundeven, Op(RoundEven(X)), RoundEven(X)), \
    RULE(name##_of_stof, Op(ConvertSToF(X)), ConvertSToF(X)), \
    RULE(name##_of_utof, Op(ConvertUToF(X)), ConvertUToF(X))

RULES(Floor, OF_WHOLE_NUMBERS(floor, Floor));
RULES(Ceil, OF_WHOLE_NUMBERS(ceil, Ceil));
RULES(Trunc, OF_WHOLE_NUMBERS(trunc, Trunc));
RULES(Round, OF_WHOLE_NUMBERS(round, Round));
RULES(RoundEven, OF_WHOLE_NUMBERS(roundeven, RoundEven));

RULES(Fract,
    RULE_WITH(fract_of_floor, FINITE, Fract(Floor(X)), Zero),
    RULE_WITH(fract_of_stof, FINITE, Fract(ConvertSToF(X)), Zero),
    RULE_WITH(fract_of_utof, FINITE, Fract(ConvertUToF(X)), Zero));

RULES(Sqrt,
    RULE_WITH(sqrt_square, LIBRARY, Sqrt(FMul(X, X)), FAbs(X)),
    RULE_WITH(sqrt_as_length, LIBRARY | ALL_DIE, Sqrt(Dot(X, X)), Length(X)));

RULES(InverseSqrt,
    RULE_WITH(inversesqrt_reciprocal, LIBRARY | ALL_DIE, InverseSqrt(FDiv(One, X)), Sqrt(X)));

RULES(Normalize,
    RULE_WITH(normalize_twice, LIBRARY, Normalize(Normalize(X)), Normalize(X)),
    RULE_WITH(normalize_negated_unit, LIBRARY, Normalize(FNegate(Normalize(X))),
              FNegate(Normalize(X))),
    RULE_WITH_IF(normalize_scaled, LIBRARY, Normalize(Scale(X, C)),
                 Both(FOrdAtMost(Num(0.25), C), FOrdAtMost(C, Num(4))), Normalize(X)));

RULES(Length,
    RULE_WITH(length_neg, EXACT, Length(FNegate(X)), Length(X)),
    RULE_WITH(length_abs, EXACT, Length(FAbs(X)), Length(X)),
    RULE_WITH(length_of_scalar, LIBRARY, Length(X), FAbs(X)),
    RULE_WITH(length_as_distance, LIBRARY | ALL_DIE, Length(FSub(X, Y)), Distance(X, Y)));

RULES(Distance,
    RULE_WITH(distance_self, FINITE, Distance(X, X), Zero),
    RULE_WITH(distance_zero, LIBRARY, Distance(X, Zero), Length(X)));

RULES(Sin,
    RULE_WITH(sin_asin, LIBRARY, Sin(Asin(X)), X));

RULES(Cos,
    RULE_WITH(cos_neg, LIBRARY, Cos(FNegate(X)), Cos(X)),
    RULE_WITH(cos_abs, LIBRARY, Cos(FAbs(X)), Cos(X)),
    RULE_WITH(cos_acos, LIBRARY, Cos(Acos(X)), X));

RULES(Cosh,
    RULE_WITH(cosh_neg, LIBRARY, Cosh(FNegate(X)), Cosh(X)));

RULES(Exp2,
    RULE_WITH(exp2_log2, LIBRARY, Exp2(Log2(X)), X),
    RULE_WITH(exp2_as_pow, LIBRARY | ALL_DIE, Exp2(FMul(Log2(X), Y)), Pow(X, Y)));

RULES(Log,
    RULE_WITH(log_exp, LIBRARY, Log(Exp(X)), X));

RULES(Log2,
    RULE_WITH(log2_exp2, LIBRARY, Log2(Exp2(X)), X));

RULES(Radians,
    RULE_WITH(radians_degrees, LIBRARY, Radians(Degrees(X)), X),
    RULE_WITH(radians_mul_const, LIBRARY | ALL_DIE, Radians(FMul(X, C)), FMul(X, Radians(C))));

RULES(Degrees,
    RULE_WITH(degrees_radians, LIBRARY, Degrees(Radians(X)), X),
    RULE_WITH(degrees_mul_const, LIBRARY | ALL_DIE, Degrees(FMul(X, C)), FMul(X, Degrees(C))));

RULES(Pow,
    RULE_WITH(pow_zero, LIBRARY, Pow(X, Zero), One),
    RULE_WITH(pow_one, LIBRARY, Pow(X, One), X),
    RULE_WITH(pow_two, LIBRARY, Pow(X, Num(2)), FMul(X, X)),
    RULE_WITH(pow_half, LIBRARY, Pow(X, Num(0.5)), Sqrt(X)),
    RULE_WITH(pow_minus_half, LIBRARY, Pow(X, Num(-0.5)), InverseSqrt(X)),
    RULE_WITH(pow_minus_one, LIBRARY, Pow(X, MinusOne), FDiv(One, X)),
    RULE_WITH(pow_of_one, LIBRARY, Pow(One, X), One),
    RULE_WITH(pow_of_two, LIBRARY, Pow(Num(2), X), Exp2(X)),
    /* A root would bring back what the inner power had let underflow. */
    RULE_WITH_IF(pow_pow_const, LIBRARY | ALL_DIE, Pow(Pow(X, C), D),
                 Both(FOrdLess(Zero, C), FOrdLess(One, D)),
                 Pow(X, FMul(C, D))));

RULES(FMin,
    RULE_WITH(fmin_self, EXACT, FMin(X, X), X),
    RULE_WITH(fmin_twice, FINITE, FMin(FMin(X, Y), Y), FMin(X, Y)),
    RULE_WITH(fmin_absorb, FINITE, FMin(FMax(X, Y), X), X),
    RULE_WITH(fmin_fmin_const, FINITE, FMin(FMin(X, C), D), FMin(X, FMin(C, D))),
    RULE_WITH(fmin_negs, FINITE | ALL_DIE, FMin(FNegate(X), FNegate(Y)), FNegate(FMax(X, Y))),
    RULE_WITH_IF(fmin_below_fmax, FINITE, FMin(FMax(X, C), D), FOrdAtMost(D, C), D),
    RULE_WITH_IF(fmin_as_clamp, FINITE | ALL_DIE, FMin(FMax(X, C), D), FOrdAtMost(C, D),
                 FClamp(X, C, D)),
    RULE_WITH_IF(fmin_of_clamp, FINITE, FMin(FClamp(X, C, D), E), FOrdAtMost(C, E),
                 FClamp(X, C, FMin(D, E))));

RULES(FMax,
    RULE_WITH(fmax_self, EXACT, FMax(X, X), X),
    RULE_WITH(fmax_twice, FINITE, FMax(FMax(X, Y), Y), FMax(X, Y)),
    RULE_WITH(fmax_absorb, FINITE, FMax(FMin(X, Y), X), X),
    RULE_WITH(fmax_as_abs, FINITE, FMax(X, FNegate(X)), FAbs(X)),
    RULE_WITH(fmax_abs_zero, FINITE, FMax(FAbs(X), Zero), FAbs(X)),
    RULE_WITH(fmax_fmax_const, FINITE, FMax(FMax(X, C), D), FMax(X, FMax(C, D))),
    RULE_WITH(fmax_negs, FINITE | ALL_DIE, FMax(FNegate(X), FNegate(Y)), FNegate(FMin(X, Y))),
    RULE_WITH_IF(fmax_above_fmin, FINITE, FMax(FMin(X, C), D), FOrdAtMost(C, D), D),
    RULE_WITH_IF(fmax_as_clamp, FINITE | ALL_DIE, FMax(FMin(X, D), C), FOrdAtMost(C, D),
                 FClamp(X, C, D)),
    RULE_WITH_IF(fmax_of_clamp, FINITE, FMax(FClamp(X, C, D), E), FOrdAtMost(E, D),
                 FClamp(X, FMax(C, E), D)));

/* These three exist to drop a NaN, so their rules keep that. */
RULES(NMin,
    RULE_WITH(nmin_self, EXACT, NMin(X, X), X),
    RULE_WITH(nmin_twice, ANY_ZERO, NMin(NMin(X, Y), Y), NMin(X, Y)),
    RULE_WITH(nmin_nmin_const, ANY_ZERO, NMin(NMin(X, C), D), NMin(X, NMin(C, D))),
    RULE_WITH_IF(nmin_as_clamp, ANY_ZERO | ALL_DIE, NMin(NMax(X, C), D), FOrdAtMost(C, D),
                 NClamp(X, C, D)));

RULES(NMax,
    RULE_WITH(nmax_self, EXACT, NMax(X, X), X),
    RULE_WITH(nmax_twice, ANY_ZERO, NMax(NMax(X, Y), Y), NMax(X, Y)),
    RULE_WITH(nmax_nmax_const, ANY_ZERO, NMax(NMax(X, C), D), NMax(X, NMax(C, D))));

RULES(NClamp,
    RULE_WITH(nclamp_twice, ANY_ZERO, NClamp(NClamp(X, Y, Z), Y, Z), NClamp(X, Y, Z)));

RULES(FClamp,
    RULE_WITH(fclamp_to_point, FINITE, FClamp(X, Y, Y), Y),
    RULE_WITH(fclamp_twice, FINITE, FClamp(FClamp(X, Y, Z), Y, Z), FClamp(X, Y, Z)),
    RULE_WITH_IF(fclamp_below_floor, FINITE, FClamp(C, D, X), FOrdAtMost(C, D), D),
    RULE_WITH_IF(fclamp_above_ceiling, FINITE, FClamp(C, X, D), FOrdAtMost(D, C), D),
    RULE_WITH_IF(fclamp_of_fmax, FINITE, FClamp(FMax(X, E), C, D), FOrdAtMost(E, C),
                 FClamp(X, C, D)),
    RULE_WITH_IF(fclamp_of_fmin, FINITE, FClamp(FMin(X, E), C, D), FOrdAtMost(D, E),
                 FClamp(X, C, D)),
    RULE_WITH(fclamp_step, FINITE, FClamp(Step(X, Y), Zero, One), Step(X, Y)),
    RULE_WITH(fclamp_fract, FINITE, FClamp(Fract(X), Zero, One), Fract(X)));

RULES(FMix,
    RULE_WITH(mix_at_zero, LIBRARY, FMix(X, Y, Zero), X),
    RULE_WITH(mix_at_one, LIBRARY, FMix(X, Y, One), Y),
    RULE_WITH(mix_same, LIBRARY, FMix(X, X, Y), X),
    RULE_WITH(mix_from_zero, LIBRARY, FMix(Zero, X, Y), FMul(X, Y)),
    RULE_WITH(mix_reversed, LIBRARY, FMix(X, Y, FSub(One, Z)), FMix(Y, X, Z)),
    RULE_WITH(mix_as_select, LIBRARY, FMix(X, Y, Select(W, One, Zero)), Select(W, Y, X)));

RULES(Fma,
    RULE_WITH(fma_times_one, EXACT, Fma(X, One, Y), FAdd(X, Y)),
    RULE_WITH(fma_times_minus_one, EXACT, Fma(X, MinusOne, Y), FSub(Y, X)),
    RULE_WITH(fma_times_zero, FINITE, Fma(X, Zero, Y), Y),
    RULE_WITH(fma_plus_zero, ANY_ZERO, Fma(X, Y, Zero), FMul(X, Y)),
    RULE_WITH(fma_negs, EXACT, Fma(FNegate(X), FNegate(Y), Z), Fma(X, Y, Z)),
    RULE_WITH(fma_neg_const, EXACT, Fma(FNegate(X), C, Z), Fma(X, FNegate(C), Z)),
    RULE_WITH(fma_mul_const, REALS, Fma(FMul(X, C), D, Z), Fma(X, FMul(C, D), Z)),
    RULE_WITH(fma_const_product, REALS, Fma(C, D, V), FAdd(V, FMul(C, D))));
/* clang-format on */
