//! Products that skip the zeros of their left operand, which a ReLU or a dropout has left there.
//!
//! One row of the result is summed at a time, from a block of `b` that lies in the first-level
//! cache. The terms that remain are added in the tiles' order, so the sums are the same.

use fearless_simd::prelude::*;

use super::pack::pack;
use super::tile::{self, Finish, Panels};
use super::{Matrix, MatrixMut, Product};
use crate::cpu::simd::{Scalar, Vector, load, prefetch, store};
use crate::cpu::tasks::pieces;
use crate::storage::Scratch;

/// The vectors across a block of `b`: enough sums at once to keep the arithmetic units busy.
const VECTORS: usize = 8;
const BLOCK_BYTES: usize = 16 << 10;
/// The rows of `a` that are packed at a time.
const PACKED_ROWS: usize = 256;
/// With fewer rows or terms, packing would cost what skipping saves.
const MIN_SIDE: usize = 32;

/// The columns of a block of `b`.
pub fn width<T: Scalar>() -> usize {
    VECTORS * tile::lanes_and_width::<T>().0
}

/// Whether two fifths of `a` seem to be zeros. Skipping breaks even at three tenths.
pub fn is_worthwhile<T: Scalar>(a: Matrix<'_, T>, b: Matrix<'_, T>) -> bool {
    const SAMPLE: usize = 64;
    if a.rows.min(a.columns).min(b.columns) < MIN_SIDE || b.columns < width::<T>() || !tile::is_tuned() {
        return false;
    }
    // Two runs of neighbours, in the half that this thread is likely to have in its cache.
    let a = if a.column_stride == 1 { a } else { a.transposed() };
    let Some(runs) = a.row(a.rows / 7).zip(a.row(a.rows / 3)) else { return false };
    let len = SAMPLE.min(a.columns);
    let zeros = |run: &[T]| run[..len].iter().filter(|value| value.is_zero()).count();
    5 * (zeros(runs.0) + zeros(&runs.1[(a.columns - len) / 4..])) >= 2 * 2 * len
}

/// For a multiple of [`width`] columns. Like the tiles, it stores after each `depth` terms.
pub fn multiply<T: Scalar>(Product { a, b, addend, mut out }: Product<'_, T>, depth: usize) {
    let (width, terms, most_rows) = (width::<T>(), a.columns, a.rows.min(PACKED_ROWS));
    let chunk = BLOCK_BYTES / (width * size_of::<T>());
    assert!(b.columns.is_multiple_of(width));
    let mut left = Scratch::new(most_rows * depth.next_multiple_of(chunk));
    let mut nonzeros = Scratch::new(most_rows * depth.div_ceil(chunk));
    let (mut right, mut sums) = (Scratch::new(chunk * width), Scratch::new(most_rows * width));

    for rows in pieces(0..a.rows, PACKED_ROWS) {
        for span in pieces(0..terms, depth) {
            pack(a.block(rows.clone(), span.clone()), chunk, &mut left);
            let nonzeros = &mut nonzeros[..rows.len() * span.len().div_ceil(chunk)];
            vectorized!(|simd| mark_nonzeros(simd, &left, chunk, nonzeros));
            for columns in pieces(0..b.columns, width) {
                let finish = Finish::of(addend.columns(columns.clone()), &span, terms);
                let out = out.block(rows.clone(), columns.clone());
                for (number, part) in pieces(span.clone(), chunk).enumerate() {
                    let block = b.block(part.clone(), columns.clone());
                    let step = Step {
                        left: &left[number * rows.len() * chunk..][..rows.len() * chunk],
                        nonzeros: &nonzeros[number * rows.len()..][..rows.len()],
                        right: if fits_cache(block) {
                            Panels::in_place(block, width)
                        } else {
                            pack(block, width, &mut right)
                        },
                        terms: part.len(),
                        is_first: number == 0,
                        ending: (part.end == span.end).then_some((finish, &out)),
                    };
                    // SAFETY: the block has `width` columns and these rows, and so has the output.
                    vectorized!(|simd| unsafe { step.run(simd, &mut sums) });
                }
            }
        }
    }
}

/// Whether the rows of a block are whole cache lines that would not evict one another.
fn fits_cache<T: Scalar>(block: Matrix<'_, T>) -> bool {
    let stride = block.row_stride * size_of::<T>();
    block.column_stride == 1
        && (block.at(0, 0).addr() | stride).is_multiple_of(64)
        && !stride.is_multiple_of(512)
}

/// Sets a bit for each value that is not zero, in one word for each `chunk` of values.
#[inline(always)]
fn mark_nonzeros<T: Scalar, S: Simd>(simd: S, values: &[T], chunk: usize, words: &mut [i64]) {
    let (lanes, zero) = (Vector::<T, S>::LEN, Vector::<T, S>::splat(simd, T::zero()));
    for (values, word) in values.chunks_exact(chunk).zip(words) {
        *word = 0;
        for (number, vector) in values.chunks_exact(lanes).enumerate() {
            let bits = Vector::<T, S>::from_slice(simd, vector).simd_ne(zero).to_bitmask();
            *word |= (bits as i64) << (number * lanes);
        }
    }
}

/// Some rows of `a`, times one block of `b`.
struct Step<'a, T> {
    left: &'a [T],
    nonzeros: &'a [i64],
    right: Panels<T>,
    terms: usize,
    is_first: bool,
    /// Where the sums go, if this is their last block.
    ending: Option<(Finish<'a, T>, &'a MatrixMut<'a, T>)>,
}

impl<T: Scalar> Step<'_, T> {
    /// Goes on from `sums`, which has a row for each row of `a`, unless this is the first block.
    ///
    /// # Safety
    /// `right` must have `terms` rows of [`VECTORS`], and the output one for each row of `a`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices keep the sums in registers")]
    unsafe fn run<S: Simd>(&self, simd: S, sums: &mut [T]) {
        let lanes = Vector::<T, S>::LEN;
        let (width, chunk) = (VECTORS * lanes, BLOCK_BYTES / (VECTORS * lanes * size_of::<T>()));
        assert!((1..=chunk).contains(&self.terms));
        let (all, Panels { start, row_stride, .. }) = (u64::MAX >> (64 - self.terms), self.right);
        // Zero times an infinity is NaN. The first row skips nothing, and so shows whether the others may.
        let mut kept_anyway = all;

        let rows = self.left.chunks_exact(chunk).zip(self.nonzeros).zip(sums.chunks_exact_mut(width));
        for (row, ((left, &nonzeros), sums)) in rows.enumerate() {
            let mut vectors = [Vector::<T, S>::splat(simd, T::zero()); VECTORS];
            let mut remaining = nonzeros as u64 & all | kept_anyway;
            // SAFETY: the caller's promise. Every term is below `terms`, and `sums` is `VECTORS` long.
            unsafe {
                if let Some((_, out)) = self.ending {
                    (0..width)
                        .step_by(64 / size_of::<T>())
                        .for_each(|column| prefetch(out.at(row + 1, column)));
                }
                if !self.is_first {
                    for j in 0..VECTORS {
                        vectors[j] = load(simd, sums.as_ptr().wrapping_add(j * lanes));
                    }
                }
                while remaining != 0 {
                    let term = remaining.trailing_zeros() as usize;
                    let factor = Vector::<T, S>::splat(simd, left.as_ptr().wrapping_add(term).read());
                    let right = start.wrapping_add(term.wrapping_mul(row_stride));
                    for j in 0..VECTORS {
                        let vector: Vector<T, S> = load(simd, right.wrapping_add(j * lanes));
                        vectors[j] = factor.mul_add(vector, vectors[j]);
                    }
                    remaining &= remaining - 1;
                }
                if row == 0 {
                    let mut total = vectors[0];
                    for j in 1..VECTORS {
                        total += vectors[j];
                    }
                    kept_anyway = if total.reduce_sum().is_finite() { 0 } else { all };
                }
                match self.ending {
                    Some((finish, out)) => tile::write(simd, [vectors], finish, out, [row, 0]),
                    None => {
                        for j in 0..VECTORS {
                            store(vectors[j], sums.as_mut_ptr().wrapping_add(j * lanes));
                        }
                    }
                }
            }
        }
    }
}
