//! Vector forms of the C library's functions, from one body for both float types.
//!
//! Errors are in units in the last place (ULP), and `tests/tensor_core/accuracy.rs` holds each
//! function to its bound. Infinities, NaN and subnormals behave as in the C library.

mod coefficients;
mod erf;
mod exp;
mod log;
mod trig;

use fearless_simd::Simd;

pub use erf::{erf, erfc};
pub use exp::{exp, expm1, gaussian, tanh};
pub use log::{ln, log1p, log2, log10, pow};
pub use trig::{atan2, cos, sin};

use super::lanes::Lanes;
use super::simd::Scalar;
use crate::formula::Real;
use coefficients::Constants;

/// `ln 2` in two parts. The first is short, so that its product with an exponent is exact.
const LN_2_HEAD: f64 = 0.693359375;
const LN_2_TAIL: f64 = -2.1219444005469057e-4;

impl Constants {
    #[inline(always)]
    fn of<T: Scalar>(&self) -> &'static [f64] {
        if T::IS_SINGLE { self.single } else { self.double }
    }
}

#[inline(always)]
fn horner<T: Scalar, S: Simd>(x: Lanes<T, S>, polynomial: &Constants) -> Lanes<T, S> {
    let coefficients = polynomial.of::<T>();
    let (leading, last) = coefficients.split_at(coefficients.len() - 2);
    if leading.len() < 6 {
        return every(1, coefficients, x);
    }
    // The small terms go as two chains, odd and even, which halves the wait.
    let (first, second) = (every(2, leading, x * x), every(2, &leading[1..], x * x));
    let head =
        if leading.len().is_multiple_of(2) { first.mul_add(x, second) } else { second.mul_add(x, first) };
    head.mul_add(x, last[0]).mul_add(x, last[1])
}

/// The polynomial of every `step`-th coefficient.
#[inline(always)]
fn every<T: Scalar, S: Simd>(step: usize, coefficients: &[f64], x: Lanes<T, S>) -> Lanes<T, S> {
    let (mut sum, mut next) = (x.constant(coefficients[0]), step);
    while next < coefficients.len() {
        (sum, next) = (sum.mul_add(x, coefficients[next]), next + step);
    }
    sum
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
