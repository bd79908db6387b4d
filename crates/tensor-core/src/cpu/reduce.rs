//! Sums, extremes and running sums.
//!
//! A long dim is folded in segments, and the segments' results are folded the same way. That gives
//! the threads work, keeps the rounding error near that of pairwise summation, and depends on the
//! shape alone.

use super::blocks::Block;
use super::simd::{Scalar, prefetch};
use super::tasks::{TASK_ELEMENTS, even_rows_per_task, rows_per_task, share};
use crate::kernels::Fold;
use crate::layout::Layout;
use crate::storage::Buffer;
use crate::threads::parallel_each;
use crate::{Result, Tensor};

/// No accumulator takes in more values than this.
const CHAIN: usize = 128;
/// Independent accumulators along a row: the same at each SIMD level, so that sums are too.
const ACCUMULATORS: usize = 32;
/// How many bytes ahead a row is fetched. One stream by itself would not keep the memory busy.
const AHEAD: usize = 2048;
/// How many columns a task folds at once, so that its accumulators stay in the first-level cache.
const STRIP: usize = 2048;

pub fn reduce<T: Scalar>(mut op: Fold, x: &Tensor<T>, dims: &[usize], shape: &[usize]) -> Result<Tensor<T>> {
    if let (Some(values), Some(&first)) = (x.as_slice(), dims.first())
        && dims.iter().zip(first..).all(|(&dim, next)| dim == next)
    {
        let (folded, inside) = x.shape()[first..].split_at(dims.len());
        let mut result = Tensor::recycled(shape)?;
        fold_middle(op, values, folded.iter().product(), inside.iter().product(), result.storage_mut())?;
        return Ok(result);
    }
    let mut x = x.dense()?;
    let order = x.layout().memory_order();
    // Dims that are neighbours in memory fold together, innermost first.
    for group in order.rsplit(|dim| !dims.contains(dim)).filter(|group| !group.is_empty()) {
        let size = |dims: &[usize]| dims.iter().map(|&dim| x.shape()[dim]).product::<usize>();
        let inside = order.rsplit(|dim| group.contains(dim)).next().unwrap_or_default();
        let mut shape = x.layout().shape.clone();
        group.iter().for_each(|&dim| shape[dim] = 1);
        let mut folded = Tensor::recycled_as(Layout::dense(&shape, &order))?;
        fold_middle(op, x.dense_values(), size(group), size(inside), folded.storage_mut())?;
        (x, op) = (folded, op.of_results());
    }
    x.reshape(shape)
}

/// Folds `[outer, len, inner]` to `[outer, inner]`.
pub fn fold_middle<T: Scalar>(op: Fold, values: &[T], len: usize, inner: usize, out: &mut [T]) -> Result<()> {
    if values.is_empty() {
        out.fill(op.identity());
        return Ok(());
    }
    let segment = match inner {
        1 => CHAIN * ACCUMULATORS,
        // One matrix: a thread sums the rows that it has had in the ops before.
        _ if out.len() == inner => even_rows_per_task(len, inner).clamp(CHAIN / 4, CHAIN),
        _ => CHAIN,
    };
    if len <= segment {
        fold_segments(op, values, [len, segment, inner], out);
        return Ok(());
    }
    let segments = len.div_ceil(segment);
    let mut partial = Buffer::<T>::recycled(out.len() * segments)?;
    fold_segments(op, values, [len, segment, inner], &mut partial);
    fold_middle(op.of_results(), &partial, segments, inner, out)
}

/// Folds `[outer, len, inner]` to `[outer, segments, inner]`.
fn fold_segments<T: Scalar>(op: Fold, values: &[T], [len, segment, inner]: [usize; 3], out: &mut [T]) {
    let segments = len.div_ceil(segment);
    let rows_of = |number: usize| {
        let (outer, first) = (number / segments, number % segments * segment);
        &values[(outer * len + first) * inner..][..segment.min(len - first) * inner]
    };
    let strip = STRIP.max(TASK_ELEMENTS / segment.min(len));
    if inner > strip {
        let strips = out.chunks_mut(inner).enumerate().flat_map(|(number, out)| {
            (0..).step_by(strip).zip(out.chunks_mut(strip)).map(move |(column, out)| (number, column, out))
        });
        return share(values.len(), strips, |(number, column, out)| {
            vectorized!(|_| op.columns(&rows_of(number)[column..], inner, out));
        });
    }
    let per_task = even_rows_per_task(out.len() / inner, segment.min(len) * inner);
    share(values.len(), (0..).step_by(per_task).zip(out.chunks_mut(per_task * inner)), |(first, out)| {
        vectorized!(|_| for (number, out) in (first..).zip(out.chunks_mut(inner)) {
            match out {
                [out] => *out = op.row(rows_of(number)),
                _ => op.columns(rows_of(number), inner, out),
            }
        });
    });
}

/// Expands the body once for each fold, so that its loops have no branch and can be vectorised.
/// `take` folds a value into a result, and `join` folds two results.
macro_rules! for_fold {
    ($fold:expr, |$take:ident, $join:pat_param| $body:expr) => {{
        let add = |a: T, b: T| a + b;
        let multiply = |a: T, b: T| a * b;
        // Each inner choice is one instruction, which gives `b` if either is NaN.
        let larger = |a: T, b: T| if a.is_nan() { a } else if a > b { a } else { b };
        let smaller = |a: T, b: T| if a.is_nan() { a } else if a < b { a } else { b };
        for_fold!(@match $fold, $take, $join, $body;
            Sum: add, add;
            SumOfSquares: |a: T, b: T| a + b * b, add;
            Product: multiply, multiply;
            Max: larger, larger;
            Min: smaller, smaller;
        )
    }};
    (@match $fold:expr, $take:ident, $join:pat_param, $body:expr; $($name:ident: $taking:expr, $joining:expr;)+) => {
        match $fold {
            $(Fold::$name => {
                let ($take, $join) = ($taking, $joining);
                $body
            })+
        }
    };
}

impl Fold {
    /// The fold that joins this one's partial results.
    fn of_results(self) -> Self {
        if self == Self::SumOfSquares { Self::Sum } else { self }
    }

    #[inline(always)]
    fn identity<T: Scalar>(self) -> T {
        match self {
            Self::Sum | Self::SumOfSquares => T::zero(),
            Self::Product => T::one(),
            Self::Max => T::neg_infinity(),
            Self::Min => T::infinity(),
        }
    }

    /// Folds a slice to one value.
    #[inline(always)]
    pub(super) fn row<T: Scalar>(self, values: &[T]) -> T {
        let (blocks, tail) = values.as_chunks::<ACCUMULATORS>();
        for_fold!(self, |take, join| {
            let mut result = self.identity();
            if !blocks.is_empty() {
                let mut accumulators = [result; ACCUMULATORS];
                for block in blocks {
                    (0..size_of_val(block))
                        .step_by(64)
                        .for_each(|line| prefetch(block.as_ptr().wrapping_byte_add(AHEAD + line)));
                    for i in 0..ACCUMULATORS {
                        accumulators[i] = take(accumulators[i], block[i]);
                    }
                }
                for half in [16, 8, 4, 2, 1] {
                    for i in 0..half {
                        accumulators[i] = join(accumulators[i], accumulators[i + half]);
                    }
                }
                result = accumulators[0];
            }
            // Four chains, because one would wait for each step.
            let (fours, rest) = tail.as_chunks::<4>();
            let mut chains = Block([result, self.identity(), self.identity(), self.identity()]);
            for &four in fours {
                chains = chains.zip(Block(four), take);
            }
            let Block([a, b, c, d]) = chains;
            rest.iter().fold(join(join(a, b), join(c, d)), |a, &b| take(a, b))
        })
    }

    /// Folds the first `out.len()` columns of rows that are `stride` apart.
    #[inline(always)]
    fn columns<T: Scalar>(self, rows: &[T], stride: usize, out: &mut [T]) {
        out.fill(self.identity());
        // A band of rows at a time: few enough streams to prefetch, and far fewer stores than rows.
        let band = if stride * size_of::<T>() <= 512 { CHAIN } else { 8 };
        for_fold!(self, |take, _| for band in rows.chunks(band * stride) {
            in_blocks!(out.len(), [32, 16, 4, 1], |at| {
                let mut accumulators = at.of(out);
                for row in band.chunks(stride) {
                    accumulators = accumulators.zip(at.of(row), take);
                }
                at.set(out, accumulators);
            });
        });
    }
}

/// Runs `count` tasks that together pass over `elements`. Each adds into zeros of its own, and their
/// total goes to `sums`.
pub fn sum_over_tasks<T: Scalar, I: Send>(
    elements: usize,
    tasks: impl IntoIterator<Item = I>,
    count: usize,
    sums: &mut [T],
    task: impl Fn(I, &mut [T]) + Sync,
) -> Result<()> {
    let mut partial = if count > 1 { Some(Buffer::<T>::recycled(count * sums.len())?) } else { None };
    let len = sums.len().max(1);
    share(
        elements,
        tasks.into_iter().zip(partial.as_deref_mut().unwrap_or(sums).chunks_mut(len)),
        |(item, sums)| {
            sums.fill(T::zero());
            task(item, sums);
        },
    );
    partial.map_or(Ok(()), |partial| fold_middle(Fold::Sum, &partial, count, len, sums))
}

/// The sum of a row of any length, as accurate as [`reduce`].
#[inline(always)]
pub fn sum_row<T: Scalar>(values: &[T]) -> T {
    let mut sum = 0.0;
    for segment in values.chunks(CHAIN * ACCUMULATORS) {
        sum += Fold::Sum.row(segment).as_f64();
    }
    T::from_f64(sum)
}

/// Accumulates in `f64`, as PyTorch does.
pub fn cumsum_rows<T: Scalar>(x: &Tensor<T>) -> Result<Tensor<T>> {
    let x = x.try_contiguous()?;
    let row_len = x.shape()[x.rank() - 1].max(1);
    let task_len = rows_per_task(row_len) * row_len;
    Tensor::written_by(x.shape(), |out| {
        parallel_each(x.dense_values().chunks(task_len).zip(out.chunks_mut(task_len)), |(rows, out)| {
            for (row, out) in rows.chunks(row_len).zip(out.chunks_mut(row_len)) {
                let mut sum = 0.0;
                for (value, out) in row.iter().zip(out) {
                    sum += value.as_f64();
                    *out = T::from_f64(sum);
                }
            }
        });
    })
}
