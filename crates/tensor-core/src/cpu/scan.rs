//! Running sums. They accumulate in `f64`, as PyTorch's do.

use super::simd::Scalar;
use super::tasks::{even_rows_per_task, share};
use crate::storage::Scratch;
use crate::{Result, Tensor};

/// Rows of at least this many values are added to one another as vectors.
const WIDE: usize = 8;

pub fn cumsum<T: Scalar>(x: &Tensor<T>, dim: usize) -> Result<Tensor<T>> {
    let x = x.dense()?;
    let mut result = Tensor::recycled_in_order(x.shape(), &x.layout().memory_order())?;
    if x.numel() == 0 {
        return Ok(result);
    }
    // In memory it is `[outer, len, inner]`.
    let (len, inner) = (x.shape()[dim], result.strides()[dim]);
    let task_len = even_rows_per_task(x.numel() / (len * inner), len * inner) * len * inner;
    let tasks = x.dense_values().chunks(task_len).zip(result.storage_mut().chunks_mut(task_len));
    share(4 * x.numel(), tasks, |(values, out)| {
        for (values, out) in values.chunks(len * inner).zip(out.chunks_mut(len * inner)) {
            match inner {
                1 => along_run(values.iter().zip(out)),
                WIDE.. => down_columns(values, inner, out),
                _ => (0..inner)
                    .for_each(|column| along_run(values.iter().zip(&mut *out).skip(column).step_by(inner))),
            }
        }
    });
    Ok(result)
}

fn along_run<'a, T: Scalar>(run: impl Iterator<Item = (&'a T, &'a mut T)>) {
    let mut sum = 0.0;
    for (value, out) in run {
        sum += value.as_f64();
        *out = T::from_f64(sum);
    }
}

fn down_columns<T: Scalar>(rows: &[T], columns: usize, out: &mut [T]) {
    let mut sums = Scratch::<f64>::new(columns);
    sums.fill(0.0);
    vectorized!(|_| for (row, out) in rows.chunks(columns).zip(out.chunks_mut(columns)) {
        for ((sum, value), out) in sums.iter_mut().zip(row).zip(out) {
            *sum += value.as_f64();
            *out = T::from_f64(*sum);
        }
    });
}
