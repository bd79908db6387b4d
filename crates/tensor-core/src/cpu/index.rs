//! Kernels that follow or produce indices. Their callers have checked that each index is in range.

use std::cmp::Ordering;

use super::simd::Scalar;
use super::tasks::{TASK_ELEMENTS, rows_per_task};
use super::walk::{Walk, read_run};
use crate::layout::Layout;
use crate::shape::with_size;
use crate::threads::parallel_each;
use crate::{Element, Result, Tensor};

/// `layout` over the shape of `index`, standing still along the indexed dim.
fn pinned(layout: &Layout, dim: usize, index: &Tensor<i64>) -> Layout {
    Layout { shape: index.shape().into(), strides: with_size(&layout.strides, dim, 0), offset: layout.offset }
}

pub fn gather<T: Element>(x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Tensor<T>> {
    let walk = Walk::new([&pinned(x.layout(), dim, index), index.layout()]);
    let (values, indices, pitch) = (x.storage(), index.storage(), x.strides()[dim]);
    let [value_stride, index_stride] = walk.run.strides;
    Tensor::written_by(index.shape(), |out| {
        parallel_each((0..).step_by(TASK_ELEMENTS).zip(out.chunks_mut(TASK_ELEMENTS)), |(first, out)| {
            walk.for_each_run(first..first + out.len(), |run, [value, index]| {
                let out = &mut out[run.start - first..run.end - first];
                if index_stride == 0 {
                    return read_run(&values[value + indices[index] as usize * pitch..], value_stride, out);
                }
                for (i, out) in out.iter_mut().enumerate() {
                    *out =
                        values[value + i * value_stride + indices[index + i * index_stride] as usize * pitch];
                }
            });
        });
    })
}

/// One thread, so that repeated indices add up in a fixed order.
pub fn scatter_add<T: Scalar>(target: &mut Tensor<T>, dim: usize, index: &Tensor<i64>, source: &Tensor<T>) {
    let walk = Walk::new([&pinned(target.layout(), dim, index), index.layout(), source.layout()]);
    let pitch = target.strides()[dim];
    let (sums, indices, terms) = (target.storage_mut(), index.storage(), source.storage());
    let strides @ [sum_stride, index_stride, term_stride] = walk.run.strides;
    walk.for_each_run(0..index.numel(), |run, [sum, index, term]| {
        if strides == [1, 0, 1] {
            let sums = &mut sums[sum + indices[index] as usize * pitch..][..run.len()];
            return sums.iter_mut().zip(&terms[term..]).for_each(|(sum, &term)| *sum += term);
        }
        for i in 0..run.len() {
            let place = sum + i * sum_stride + indices[index + i * index_stride] as usize * pitch;
            sums[place] += terms[term + i * term_stride];
        }
    });
}

pub fn rank_rows<T: Element>(x: &Tensor<T>, count: usize, descending: bool) -> Result<Tensor<i64>> {
    let x = x.try_contiguous()?;
    let last = x.rank() - 1;
    let mut ranks = Tensor::recycled(&with_size(x.shape(), last, count))?;
    if ranks.numel() == 0 {
        return Ok(ranks);
    }
    let row_len = x.shape()[last];
    let rows = rows_per_task(row_len);
    let tasks = x.dense_values().chunks(rows * row_len).zip(ranks.storage_mut().chunks_mut(rows * count));
    parallel_each(tasks, |(values, ranks)| {
        let mut entries = Vec::new();
        for (row, ranks) in values.chunks(row_len).zip(ranks.chunks_mut(count)) {
            rank_row(row, ranks, descending, &mut entries);
        }
    });
    Ok(ranks)
}

fn rank_row<T: Element>(row: &[T], ranks: &mut [i64], descending: bool, entries: &mut Vec<(T, i64)>) {
    let order = |a: &(T, i64), b: &(T, i64)| {
        let by_value = if descending { nan_last(&b.0, &a.0) } else { nan_last(&a.0, &b.0) };
        by_value.then(a.1.cmp(&b.1))
    };
    let all = row.iter().copied().zip(0..);
    if let [first] = ranks {
        *first = all.min_by(order).expect("the row is not empty").1;
        return;
    }
    entries.clear();
    entries.extend(all);
    if ranks.len() < row.len() {
        entries.select_nth_unstable_by(ranks.len(), order);
    }
    entries[..ranks.len()].sort_unstable_by(order);
    ranks.iter_mut().zip(entries.iter()).for_each(|(rank, entry)| *rank = entry.1);
}

#[inline(always)]
fn nan_last<T: Element>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.as_f64().is_nan().cmp(&b.as_f64().is_nan()))
}
