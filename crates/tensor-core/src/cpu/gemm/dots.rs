//! Thin products as dot products, for operands that are both contiguous along the sum.
//!
//! This is a layer's forward pass on a few samples: it reads each weight once, where it lies.

use fearless_simd::prelude::*;

use super::{Addend, Matrix, Product};
use crate::cpu::blocks::Block;
use crate::cpu::simd::{Scalar, Vector, load};
use crate::kernels::Fold;

/// Shorter sums would spend their time adding up lanes.
pub const MIN_DEPTH: usize = 16;
/// Starting afresh this often keeps long sums accurate.
const SEGMENT: usize = 4096;

/// Stores the dot products of a row of one operand with the rows of the other from a given one on.
type Finish<'a, T> = &'a mut dyn FnMut(usize, usize, &[T]);

/// `is_single` says that the whole product, and not just this thread's part, is one dot product.
pub fn multiply<T: Scalar>(Product { a, b, addend, mut out }: Product<'_, T>, is_single: bool) {
    let is_wide = a.rows <= b.columns;
    let (few, many) = if is_wide { (a, b.transposed()) } else { (b.transposed(), a) };
    // Called through a pointer, because the tiles would each have a copy for every dot product.
    let finish: Finish<'_, T> = &mut |of_few, first_many, dots| {
        for (of_many, &dot) in (first_many..many.rows).zip(dots) {
            let (row, column) = if is_wide { (of_few, of_many) } else { (of_many, of_few) };
            let out = &mut out.row(row)[column];
            *out = match addend {
                Addend::Nothing => dot,
                Addend::Bias(bias) => dot + bias[column],
                Addend::Output => dot + *out,
            };
        }
    };
    if is_single {
        let vectors = [few, many].map(|matrix| matrix.row(0).expect("it is contiguous"));
        return finish(0, 0, &[vectorized!(|_| dot(vectors))]);
    }
    vectorized!(|simd| match few.rows {
        1 => all_pairs::<T, _, 1, 8>(simd, few, many, finish),
        3 => all_pairs::<T, _, 3, 3>(simd, few, many, finish),
        _ => all_pairs::<T, _, 2, 4>(simd, few, many, finish),
    });
}

/// Two vectors, in enough sums that none waits for its last step.
#[inline(always)]
fn dot<T: Scalar>([a, b]: [&[T]; 2]) -> T {
    let mut total = T::zero();
    for (a, b) in a.chunks(SEGMENT).zip(b.chunks(SEGMENT)) {
        let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
        let mut sums = Block([T::zero(); 32]);
        for (&a, &b) in a_blocks.iter().zip(b_blocks) {
            sums = sums + Block(a) * Block(b);
        }
        total += a_rest.iter().zip(b_rest).fold(Fold::Sum.row(&sums.0), |sum, (&a, &b)| sum + a * b);
    }
    total
}

/// Passes `finish` the dot product of each row of `few` with each row of `many`.
#[inline(always)]
fn all_pairs<T: Scalar, S: Simd, const FEW: usize, const MANY: usize>(
    simd: S,
    few: Matrix<'_, T>,
    many: Matrix<'_, T>,
    finish: Finish<'_, T>,
) {
    for first_many in (0..many.rows).step_by(MANY) {
        for first_few in (0..few.rows).step_by(FEW) {
            // A tile that sticks out repeats the last row, and drops those results.
            let left = std::array::from_fn(|i| few.at((first_few + i).min(few.rows - 1), 0));
            let right = std::array::from_fn(|j| many.at((first_many + j).min(many.rows - 1), 0));
            // SAFETY: each pointer starts a contiguous row, and all rows have this length.
            let dots = unsafe { tile::<T, S, FEW, MANY>(simd, left, right, few.columns) };
            for (of_few, dots) in (first_few..few.rows).zip(&dots) {
                finish(of_few, first_many, dots);
            }
        }
    }
}

/// # Safety
/// Each pointer must be valid for `len` elements.
#[inline(always)]
unsafe fn tile<T: Scalar, S: Simd, const FEW: usize, const MANY: usize>(
    simd: S,
    left: [*const T; FEW],
    right: [*const T; MANY],
    len: usize,
) -> [[T; MANY]; FEW] {
    let lanes = Vector::<T, S>::LEN;
    let body = len / lanes * lanes;
    let mut dots = [[T::zero(); MANY]; FEW];
    // SAFETY: every position is below `len`.
    unsafe {
        for start in (0..body).step_by(SEGMENT) {
            let mut sums = [[Vector::<T, S>::splat(simd, T::zero()); MANY]; FEW];
            let (mut position, end) = (start, body.min(start + SEGMENT));
            while position < end {
                for j in 0..MANY {
                    let b: Vector<T, S> = load(simd, right[j].wrapping_add(position));
                    for i in 0..FEW {
                        sums[i][j] = b.mul_add(
                            load::<S, Vector<T, S>>(simd, left[i].wrapping_add(position)),
                            sums[i][j],
                        );
                    }
                }
                position += lanes;
            }
            for i in 0..FEW {
                for j in 0..MANY {
                    dots[i][j] += sums[i][j].reduce_sum();
                }
            }
        }
        for position in body..len {
            // Less than a vector is left, so vectorising this would only lengthen the build.
            std::hint::black_box(());
            for i in 0..FEW {
                for j in 0..MANY {
                    dots[i][j] +=
                        left[i].wrapping_add(position).read() * right[j].wrapping_add(position).read();
                }
            }
        }
    }
    dots
}
