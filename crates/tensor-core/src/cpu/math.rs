//! Vector `exp`, `ln`, `tanh` and `erf`, from one body for both float types.
//!
//! Errors are in units in the last place (ULP), and `tests/tensor_core/accuracy.rs` holds each
//! function to its bound. Infinities, NaN and subnormals behave as in the C library.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use fearless_simd::prelude::*;

use super::coefficients::{ERF, ERFC, EXP, LN, Polynomial};
use super::lanes::Lanes;
use super::simd::{Scalar, Vector};
use crate::formula::Real;

/// `ln 2` in two parts. The first is short, so that its product with an exponent is exact.
const LN_2_HEAD: f64 = 0.693359375;
const LN_2_TAIL: f64 = -2.1219444005469057e-4;

/// Within 2 ULP.
#[inline(always)]
pub fn exp<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let x = x.at_least(-overflow_point::<T>() * 1.2).at_most(overflow_point::<T>());
    let (n, excess) = reduce(x);
    // Two factors, because 2ⁿ itself may be out of range when the result is not.
    let half = nearest_integer(n * 0.5);
    let first = power_of_two(half);
    excess.mul_add(first, first) * power_of_two(n - half)
}

/// Within 3 ULP.
#[inline(always)]
pub fn expm1<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, excess) = reduce(x.at_least(-40.0).at_most(overflow_point::<T>()));
    let half_power = power_of_two(n - 1.0);
    n.eq(0.0).select(excess, half_power.mul_add(excess, half_power - 0.5) * 2.0)
}

/// Within 4 ULP.
#[inline(always)]
pub fn tanh<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, excess) = reduce(x.abs().at_most(20.0) * 2.0);
    let power = power_of_two(n);
    let expm1 = power.mul_add(excess, power - 1.0);
    (expm1 / (expm1 + 2.0)).with_sign_of(x)
}

/// Within 2 ULP.
#[inline(always)]
pub fn ln<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let is_subnormal = x.lt(T::min_positive_value().as_f64());
    let (mantissa, exponent) = split(is_subnormal.select(x * integer_grid::<T>(), x));
    let exponent = exponent - is_subnormal.select(f64::from(T::MANTISSA_BITS), 0.0);
    let is_high = mantissa.gt(SQRT_2);
    let exponent = is_high.select(exponent + 1.0, exponent);

    // ln(1 + f) = 2 atanh(s) = f - s (f - s² LN(s²))
    let f = is_high.select(mantissa * 0.5, mantissa) - 1.0;
    let s = f / (f + 2.0);
    let correction = s * (f - s * s * horner(s * s, &LN));
    let result = exponent * LN_2_HEAD + (f - (correction - exponent * LN_2_TAIL));

    let at_most_zero = x.eq(0.0).select(f64::NEG_INFINITY, f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(result, x), at_most_zero)
}

/// Within 3 ULP.
#[inline(always)]
pub fn log1p<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let sum = x + 1.0;
    // What the sum rounded away, to first order. It is NaN only where the logarithm is not finite.
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + lost.is_nan().select(0.0, lost)
}

/// Within 4 ULP.
#[inline(always)]
pub fn erf<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    x.abs().lt(0.5).select(x * horner(x * x, &ERF), erfc_of_size(x).complement().with_sign_of(x))
}

/// Within `6 + x²` ULP.
#[inline(always)]
pub fn erfc<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let tail = erfc_of_size(x);
    x.lt(0.0).select(x.constant(2.0) - tail, tail)
}

/// `erfc(|x|)`
#[inline(always)]
fn erfc_of_size<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let size = x.abs().at_most(30.0);
    let inverse = (size + 3.0).recip();
    horner((size - 3.0) * inverse, &ERFC) * inverse * exp(-(x * x))
}

/// `n` and `excess` such that `exp(x) = 2ⁿ (1 + excess)`.
#[inline(always)]
fn reduce<T: Scalar, S: Simd>(x: Lanes<T, S>) -> (Lanes<T, S>, Lanes<T, S>) {
    let n = nearest_integer(x * LOG2_E);
    let r = n.mul_add(n.constant(-LN_2_TAIL), n.mul_add(n.constant(-LN_2_HEAD), x));
    (n, (r * r).mul_add(horner(r, &EXP), r))
}

#[inline(always)]
fn horner<T: Scalar, S: Simd>(x: Lanes<T, S>, polynomial: &Polynomial) -> Lanes<T, S> {
    let coefficients = if T::IS_SINGLE { polynomial.single } else { polynomial.double };
    let mut sum = x.constant(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, x.constant(coefficient));
    }
    sum
}

/// Just past the largest argument whose exponential is finite.
#[inline(always)]
fn overflow_point<T: Scalar>() -> f64 {
    (f64::from(T::EXPONENT_BIAS) + 1.25) * LN_2
}

/// From this number to twice it, the floats are exactly the integers.
#[inline(always)]
fn integer_grid<T: Scalar>() -> f64 {
    (1u64 << T::MANTISSA_BITS) as f64
}

/// For small `x`. The baseline levels have no rounding instruction.
#[inline(always)]
fn nearest_integer<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let shift = 1.5 * integer_grid::<T>();
    (x + shift) - shift
}

/// `2ⁿ` for a whole `n` in the normal range.
#[inline(always)]
fn power_of_two<T: Scalar, S: Simd>(n: Lanes<T, S>) -> Lanes<T, S> {
    let biased_in_low_bits = n + (integer_grid::<T>() + f64::from(T::EXPONENT_BIAS));
    Lanes(Vector::<T, S>::from_bits(biased_in_low_bits.0.to_bits() << T::MANTISSA_BITS))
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
