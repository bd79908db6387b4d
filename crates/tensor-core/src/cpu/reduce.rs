//! Sums and extremes of whole tensors.
//!
//! A long dim is folded in segments, and the segments' results are folded the same way. That gives
//! the threads work, keeps the rounding error near that of pairwise summation, and depends on the
//! shape alone.

use smallvec::SmallVec;

use super::fold::{CHAIN, ROW_SEGMENT};
use super::simd::Scalar;
use super::tasks::{TASK_ELEMENTS, even_rows_per_task, share};
use crate::kernels::Fold;
use crate::shape::with_ones;
use crate::storage::Buffer;
use crate::{Result, Tensor};

/// How many columns a task folds at once, so that its accumulators stay in the first-level cache.
const STRIP: usize = 2048;

pub fn reduce<T: Scalar>(
    mut op: Fold,
    x: &Tensor<T>,
    mut centres: Option<&Tensor<T>>,
    dims: &[usize],
    shape: &[usize],
) -> Result<Tensor<T>> {
    if let (Some(values), Some(&first)) = (x.as_slice(), dims.first())
        && dims.iter().zip(first..).all(|(&dim, next)| dim == next)
    {
        let (folded, inside) = x.shape()[first..].split_at(dims.len());
        let (mut result, centres) =
            (Tensor::recycled(shape)?, centres.map(Tensor::try_contiguous).transpose()?);
        let terms = Terms { values, centres: centres.as_ref().map(Tensor::dense_values) };
        fold_terms(op, terms, folded.iter().product(), inside.iter().product(), result.storage_mut())?;
        return Ok(result);
    }
    let size = |x: &Tensor<T>, dims: &[usize]| dims.iter().map(|&dim| x.shape()[dim]).product::<usize>();
    let mut x = x.dense()?;
    let order = x.layout().memory_order();
    // Dims that are neighbours in memory fold together, innermost first unless that makes short rows.
    let mut groups: SmallVec<_, 2> =
        order.rsplit(|dim| !dims.contains(dim)).filter(|group| !group.is_empty()).collect();
    if let [inner, outer, ..] = groups[..]
        && size(&x, inner) < 8 * size(&x, outer).min(16)
    {
        groups.swap(0, 1);
    }
    for group in groups {
        let inside = order.rsplit(|dim| group.contains(dim)).next().unwrap_or_default();
        let shape = with_ones(x.shape(), group);
        let spread = |centres: &Tensor<T>| centres.expand(&shape)?.arranged("reduce", &shape, &order);
        let centres = centres.take().map(spread).transpose()?;
        let terms = Terms { values: x.dense_values(), centres: centres.as_ref().map(Tensor::dense_values) };
        let mut folded = Tensor::recycled_in_order(&shape, &order)?;
        fold_terms(op, terms, size(&x, group), size(&x, inside), folded.storage_mut())?;
        (x, op) = (folded, op.of_results());
    }
    x.reshape(shape)
}

/// Values `[outer, len, inner]`, and perhaps the centres `[outer, inner]` that squares are taken about.
#[derive(Clone, Copy)]
struct Terms<'a, T> {
    values: &'a [T],
    centres: Option<&'a [T]>,
}

/// Folds `[outer, len, inner]` to `[outer, inner]`.
pub fn fold_middle<T: Scalar>(op: Fold, values: &[T], len: usize, inner: usize, out: &mut [T]) -> Result<()> {
    fold_terms(op, Terms { values, centres: None }, len, inner, out)
}

fn fold_terms<T: Scalar>(
    op: Fold,
    terms: Terms<'_, T>,
    len: usize,
    inner: usize,
    out: &mut [T],
) -> Result<()> {
    if terms.values.is_empty() {
        out.fill(op.identity());
        return Ok(());
    }
    let segment = match inner {
        1 => ROW_SEGMENT,
        // One matrix: a thread sums the rows that it has had in the ops before.
        _ if out.len() == inner => even_rows_per_task(len, inner).clamp(CHAIN / 4, CHAIN),
        _ => CHAIN,
    };
    if len <= segment {
        fold_segments(op, terms, [len, segment, inner], out);
        return Ok(());
    }
    let segments = len.div_ceil(segment);
    let mut partial = Buffer::<T>::recycled(out.len() * segments)?;
    fold_segments(op, terms, [len, segment, inner], &mut partial);
    fold_middle(op.of_results(), &partial, segments, inner, out)
}

/// Folds `[outer, len, inner]` to `[outer, segments, inner]`.
fn fold_segments<T: Scalar>(op: Fold, terms: Terms<'_, T>, [len, segment, inner]: [usize; 3], out: &mut [T]) {
    let (Terms { values, centres }, segments) = (terms, len.div_ceil(segment));
    let centres_of = |number: usize, column: usize| Some(&centres?[number / segments * inner + column..]);
    let rows_of = |number: usize| {
        let (outer, first) = (number / segments, number % segments * segment);
        &values[(outer * len + first) * inner..][..segment.min(len - first) * inner]
    };
    let elements = size_of_val(values) / size_of::<f32>();
    let strip = STRIP.max(TASK_ELEMENTS / segment.min(len));
    if inner > strip {
        let strips = out.chunks_mut(inner).enumerate().flat_map(|(number, out)| {
            (0..).step_by(strip).zip(out.chunks_mut(strip)).map(move |(column, out)| (number, column, out))
        });
        return share(elements, strips, |(number, column, out)| {
            op.columns(&rows_of(number)[column..], centres_of(number, column), inner, out);
        });
    }
    let per_task = even_rows_per_task(out.len() / inner, segment.min(len) * inner);
    share(elements, (0..).step_by(per_task).zip(out.chunks_mut(per_task * inner)), |(first, out)| {
        if inner > 1 {
            for (number, out) in (first..).zip(out.chunks_mut(inner)) {
                op.columns(rows_of(number), centres_of(number, 0), inner, out);
            }
            return;
        }
        let centre_of = |number| centres_of(number, 0).map_or(T::zero(), |centres| centres[0]);
        op.rows((first..).map(|number| (rows_of(number), centre_of(number))), out);
    });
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
