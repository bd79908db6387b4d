//! The sine, the cosine and the angle of a point.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

use fearless_simd::prelude::*;

use super::coefficients::{ATAN, COS, HALF_PI, SIN};
use super::{horner, nearest_integer};
use crate::cpu::lanes::{Lanes, Mask};
use crate::cpu::simd::Scalar;
use crate::formula::Real;

/// Beyond this, a multiple of the parts of π/2 is not exact, and the C library takes over.
const LARGEST_ANGLE: f64 = 12_000.0;

/// Within 3 ULP.
#[inline(always)]
pub fn sin<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    // The polynomial would lose the sign of a zero.
    x.eq(0.0).select(x, shifted_sine(x, 0.0)).where_else(is_moderate(x), [x, x], |x, _| x.sin())
}

/// Within 3 ULP.
#[inline(always)]
pub fn cos<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Lanes<T, S> {
    shifted_sine(x, 1.0).where_else(is_moderate(x), [x, x], |x, _| x.cos())
}

/// Within 4 ULP.
#[inline(always)]
pub fn atan2<T: Scalar, S: Simd>(y: Lanes<T, S>, x: Lanes<T, S>) -> Lanes<T, S> {
    let (height, width) = (y.abs(), x.abs());
    let is_steep = height.gt(width);
    let slope = is_steep.select(width, height) / is_steep.select(height, width);
    // Two zeros or two infinities have no quotient.
    let slope = height.eq(width).select(width.sign(), slope);
    let angle = (slope * slope * slope).mul_add(horner(slope * slope, &ATAN), slope);
    let angle = is_steep.select(x.constant(FRAC_PI_2) - angle, angle);
    x.constant(1.0).with_sign_of(x).lt(0.0).select(x.constant(PI) - angle, angle).with_sign_of(y)
}

#[inline(always)]
fn is_moderate<T: Scalar, S: Simd>(x: Lanes<T, S>) -> Mask<T, S> {
    x.abs().0.simd_le(x.constant(LARGEST_ANGLE).0)
}

/// The sine of `x` plus a number of quarter turns.
#[inline(always)]
fn shifted_sine<T: Scalar, S: Simd>(x: Lanes<T, S>, shift: f64) -> Lanes<T, S> {
    let quarters = nearest_integer(x * FRAC_2_PI);
    let mut r = x;
    for &part in HALF_PI.of::<T>() {
        r = quarters.mul_add(x.constant(-part), r);
    }
    let z = r * r;
    let sine = (r * z).mul_add(horner(z, &SIN), r);
    let cosine = z.mul_add(horner(z, &COS), x.constant(1.0));

    // From -1 to 2: the offset breaks the tie of rounding a half.
    let quadrant = quarters + shift - nearest_integer((quarters + (shift - 0.5)) * 0.25) * 4.0;
    let is_odd = quadrant.abs().eq(1.0);
    is_odd.select(cosine, sine) * is_odd.select(quadrant, quadrant.complement())
}
