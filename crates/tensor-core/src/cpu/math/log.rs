//! Logarithms and powers.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, SQRT_2};

use fearless_simd::prelude::*;

use super::coefficients::LN;
use super::exp::exp_scaled;
use super::{LN_2_HEAD, LN_2_TAIL, horner, integer_grid, nearest_integer};
use crate::cpu::lanes::Lanes;
use crate::cpu::simd::{Scalar, Vector};
use crate::formula::Real;

/// `log10(2)` in two parts, as for `ln 2`.
const LOG10_2_HEAD: f64 = 0.30078125;
const LOG10_2_TAIL: f64 = 2.487456639811952e-4;

/// Within 2 ULP.
#[inline(always)]
pub fn ln<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, f, correction) = reduce(x);
    with_special_values(x, n * LN_2_HEAD + (f - (correction - n * LN_2_TAIL)))
}

/// Within 3 ULP, and exact at powers of two.
#[inline(always)]
pub fn log2<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, f, correction) = reduce(x);
    with_special_values(x, n + (f - correction) * LOG2_E)
}

/// Within 3 ULP, and exact at powers of ten.
#[inline(always)]
pub fn log10<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, f, correction) = reduce(x);
    with_special_values(x, n * LOG10_2_HEAD + ((f - correction) * LOG10_E + n * LOG10_2_TAIL))
}

/// Within 3 ULP.
#[inline(always)]
pub fn log1p<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let sum = x + 1.0;
    // What the sum rounded away, to first order. It is NaN only where the logarithm is not finite.
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + lost.is_nan().select(0.0, lost)
}

/// Within `2 + |y|` ULP for `|y|` up to 8. The C library takes larger exponents, whole ones (whose
/// results users expect to be exact), and bases that are not positive and finite.
#[inline(always)]
pub fn pow<T: Scalar, S: Simd>(x: Lanes<T, S>, y: Lanes<T, S>) -> Lanes<T, S> {
    let (n, f, correction) = reduce(x);
    // The head of `y` is short, so its product with `n` is exact and keeps its fraction.
    let head = nearest_integer(y * 512.0) / 512.0;
    let whole = nearest_integer(head * n);
    let fraction = (head * n - whole) + (y - head) * n;
    let power = exp_scaled(whole, fraction * LN_2 + y * (f - correction));

    let is_ordinary = x.0.simd_gt(x.constant(0.0).0)
        & x.0.is_finite()
        & y.abs().0.simd_le(y.constant(8.0).0)
        & nearest_integer(y).0.simd_ne(y.0);
    power.where_else(is_ordinary, [x, y], T::powf)
}

/// `n`, `f` and `correction` such that `ln(x) = n ln(2) + f - correction`, for a positive, finite `x`.
#[inline(always)]
fn reduce<T: Scalar, S: Simd>(x: Lanes<T, S>) -> (Lanes<T, S>, Lanes<T, S>, Lanes<T, S>) {
    let is_subnormal = x.lt(T::min_positive_value().as_f64());
    let (mantissa, exponent) = split(is_subnormal.select(x * integer_grid::<T>(), x));
    let exponent = exponent - is_subnormal.select(f64::from(T::MANTISSA_BITS), 0.0);
    let is_high = mantissa.gt(SQRT_2);

    // ln(1 + f) = 2 atanh(s) = f - s (f - s² LN(s²))
    let f = is_high.select(mantissa * 0.5, mantissa) - 1.0;
    let s = f / (f + 2.0);
    (is_high.select(exponent + 1.0, exponent), f, s * (f - s * s * horner(s * s, &LN)))
}

#[inline(always)]
fn with_special_values<T: Scalar, S: Simd>(x: Lanes<T, S>, logarithm: Lanes<T, S>) -> Lanes<T, S> {
    let at_most_zero = x.eq(0.0).select(f64::NEG_INFINITY, f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(logarithm, x), at_most_zero)
}

/// The mantissa in `[1, 2)` and the exponent of a positive, normal `x`.
#[inline(always)]
fn split<T: Scalar, S: Simd>(x: Lanes<T, S>) -> (Lanes<T, S>, Lanes<T, S>) {
    let bits = x.0.to_bits();
    let mantissa = bits & !x.constant(f64::INFINITY).0.to_bits() | x.constant(1.0).0.to_bits();
    let on_grid = bits >> T::MANTISSA_BITS | x.constant(integer_grid::<T>()).0.to_bits();
    let exponent =
        Lanes(Vector::<T, S>::from_bits(on_grid)) - (integer_grid::<T>() + f64::from(T::EXPONENT_BIAS));
    (Lanes(Vector::<T, S>::from_bits(mantissa)), exponent)
}
