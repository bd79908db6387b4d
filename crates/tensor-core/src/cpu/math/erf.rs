//! The error function.

use fearless_simd::Simd;

use super::coefficients::{ERF, ERFC_DENOMINATOR, ERFC_NUMERATOR};
use super::exp::{gaussian, gaussian_argument};
use super::horner;
use crate::cpu::lanes::Lanes;
use crate::cpu::simd::Scalar;
use crate::formula::Real;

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
    let size = gaussian_argument(x);
    horner(size, &ERFC_NUMERATOR) / horner(size, &ERFC_DENOMINATOR) * gaussian(x)
}
