//! The exponential, and the functions that are a step away from it.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::coefficients::EXP;
use super::{LN_2_HEAD, LN_2_TAIL, horner, integer_grid};
use crate::cpu::lanes::Lanes;
use crate::cpu::simd::{Scalar, Vector};
use crate::formula::Real;

/// Within 2 ULP.
#[inline(always)]
pub fn exp<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let limit = overflow_point::<T>();
    let (exponents, excess) = reduce_with_bias(x.clamp(-1.2 * limit, limit), 2 * T::EXPONENT_BIAS);
    scale(exponents, excess)
}

/// `exp(-x²)`, within `2 + x²` ULP. It cannot overflow, which makes it quicker than [`exp`].
#[inline(always)]
pub fn gaussian<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    /// Keeps the power of two in the normal range until the last step.
    const HEADROOM: u32 = 100;
    let size = gaussian_argument(x);
    let (exponent, excess) = reduce_with_bias(-(size * size), T::EXPONENT_BIAS + HEADROOM);
    let power = Lanes(Vector::<T, S>::from_bits(exponent.0.to_bits() << T::MANTISSA_BITS));
    excess.mul_add(power, power) * (1.0 / (1_u128 << HEADROOM) as f64)
}

/// `|x|`, up to where [`gaussian`] is zero.
#[inline(always)]
pub(super) fn gaussian_argument<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    x.abs().at_most(if T::IS_SINGLE { 10.25 } else { 27.5 })
}

/// `2ⁿ exp(x)`, for a whole `n` and a small `x`.
#[inline(always)]
pub(super) fn exp_scaled<T: Scalar, S: Simd>(n: Lanes<T, S>, x: Lanes<T, S>) -> Lanes<T, S> {
    let ((more, excess), limit) = (reduce(x), 1.5 * f64::from(T::EXPONENT_BIAS));
    scale((n + more).clamp(-limit, limit) + (integer_grid::<T>() + f64::from(2 * T::EXPONENT_BIAS)), excess)
}

/// `2ⁿ (1 + excess)`, in two factors, because `2ⁿ` itself may be out of range when the result is not.
/// The low bits of `exponents` hold `n` and two biases.
#[inline(always)]
fn scale<T: Scalar, S: Simd>(exponents: Lanes<T, S>, excess: Lanes<T, S>) -> Lanes<T, S> {
    let both_exponents = exponents.0.to_bits();
    let first = both_exponents >> 1 << T::MANTISSA_BITS;
    let second = (both_exponents << T::MANTISSA_BITS) - first;
    let (first, second) = (Lanes(Vector::<T, S>::from_bits(first)), Lanes(Vector::<T, S>::from_bits(second)));
    excess.mul_add(first, first) * second
}

/// Within 3 ULP.
#[inline(always)]
pub fn expm1<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, excess) = reduce(x.clamp(-40.0, overflow_point::<T>()));
    let half_power = power_of_two(n - 1.0);
    n.eq(0.0).select(excess, half_power.mul_add(excess, half_power - 0.5) * 2.0)
}

/// Within 4 ULP.
#[inline(always)]
pub fn tanh<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    let (n, excess) = reduce(x.abs().clamp(0.0, 20.0) * 2.0);
    let power = power_of_two(n);
    let expm1 = power.mul_add(excess, power - 1.0);
    (expm1 / (expm1 + 2.0)).with_sign_of(x)
}

/// `n` and `excess` such that `exp(x) = 2ⁿ (1 + excess)`.
#[inline(always)]
fn reduce<T: Scalar, S: Simd>(x: Lanes<T, S>) -> (Lanes<T, S>, Lanes<T, S>) {
    let (shifted, excess) = reduce_with_bias(x, 0);
    (shifted - 1.5 * integer_grid::<T>(), excess)
}

/// [`reduce`], with `n + bias` in the low bits of its first result.
#[inline(always)]
fn reduce_with_bias<T: Scalar, S: Simd>(x: Lanes<T, S>, bias: u32) -> (Lanes<T, S>, Lanes<T, S>) {
    let shift = 1.5 * integer_grid::<T>() + f64::from(bias);
    let shifted = x.mul_add(LOG2_E, shift);
    let n = shifted - shift;
    let r = n.mul_add(n.constant(-LN_2_TAIL), n.mul_add(n.constant(-LN_2_HEAD), x));
    (shifted, (r * r).mul_add(horner(r, &EXP), r))
}

/// Just past the largest argument whose exponential is finite.
#[inline(always)]
fn overflow_point<T: Scalar>() -> f64 {
    (f64::from(T::EXPONENT_BIAS) + 1.25) * LN_2
}

/// `2ⁿ` for a whole `n` in the normal range.
#[inline(always)]
fn power_of_two<T: Scalar, S: Simd>(n: Lanes<T, S>) -> Lanes<T, S> {
    let biased_in_low_bits = n + (integer_grid::<T>() + f64::from(T::EXPONENT_BIAS));
    Lanes(Vector::<T, S>::from_bits(biased_in_low_bits.0.to_bits() << T::MANTISSA_BITS))
}
