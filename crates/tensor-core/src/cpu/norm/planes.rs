//! The loops over a plane: neighbouring values that share a weight.

use super::{projected, scaled};
use crate::cpu::fold::sum_row;
use crate::cpu::simd::Scalar;

#[inline(always)]
pub fn normalize<T: Scalar>(x: &[T], y: &mut [T], coefficients: [T; 3]) {
    in_blocks!(y.len(), [16, 4, 1], |at| at.set(y, at.of(x).map(|x| scaled(x, coefficients))));
}

/// The sums of `grad (x - mean)` and of `grad`.
#[inline(always)]
pub fn sums<T: Scalar>([grad, x]: [&[T]; 2], mean: T, scratch: &mut [T]) -> [T; 2] {
    in_blocks!(scratch.len(), [16, 4, 1], |at| at.set(scratch, at.of(grad) * (at.of(x) - at.splat(mean))));
    [sum_row(scratch), sum_row(grad)]
}

/// [`projected`] of `grad` times `weight`.
#[inline(always)]
pub fn project<T: Scalar>(
    [grad, x]: [&[T]; 2],
    weight: T,
    out: &mut [T],
    coefficients: [T; 4],
    is_given: bool,
) {
    let project = |grad: T, x: T| projected(grad * weight, x, coefficients, is_given);
    in_blocks!(out.len(), [16, 4, 1], |at| at.set(out, at.of(grad).zip(at.of(x), project)));
}
