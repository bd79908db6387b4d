//! Normalises each column of a matrix.

use super::{inverse_std, rows_per_task};
use crate::Result;
use crate::cpu::reduce::{fold_middle, sum_over_tasks};
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::share;
use crate::fused::{Norm, NormKind};
use crate::kernels::Fold;
use crate::storage::Buffer;

pub fn forward<T: Scalar>(norm: &mut Norm<T>, x: &[T], weight: &[T], bias: &[T], y: &mut [T]) -> Result<()> {
    let len = weight.len();
    let (task_len, count) = (rows_per_task(x.len(), len) * len, T::from_f64((x.len() / len) as f64));
    if norm.kind == NormKind::Batch {
        let (mean, variance) = (norm.mean.storage_mut(), norm.variance.storage_mut());
        fold_middle(Fold::Sum, x, x.len() / len, len, mean)?;
        mean.iter_mut().for_each(|sum| *sum /= count);
        sum_over_tasks(x.len(), x.chunks(task_len), x.len().div_ceil(task_len), variance, |x, sums| {
            vectorized!(|_| for x in x.chunks(len) {
                in_blocks!(len, [16, 4, 1], |at| {
                    let deviation = at.of(x) - at.of(mean);
                    at.set(sums, at.of(sums) + deviation * deviation);
                });
            });
        })?;
        variance.iter_mut().for_each(|sum| *sum /= count);
    }
    let (mean, variance) = (norm.mean.dense_values(), norm.variance.dense_values());
    let scale = per_column(len, |i| inverse_std(variance[i], norm.eps) * weight[i])?;
    share(x.len(), x.chunks(task_len).zip(y.chunks_mut(task_len)), |(x, y)| {
        vectorized!(|_| for (x, y) in x.chunks(len).zip(y.chunks_mut(len)) {
            in_blocks!(len, [16, 4, 1], |at| at
                .set(y, (at.of(x) - at.of(mean)) * at.of(&scale) + at.of(bias)));
        });
    });
    Ok(())
}

pub fn backward<T: Scalar>(
    norm: &Norm<T>,
    grad: &[T],
    x: &[T],
    weight: &[T],
    (x_grad, sums): (&mut [T], &mut [T]),
) -> Result<()> {
    let len = weight.len();
    let (task_len, count) = (rows_per_task(x.len(), len) * len, T::from_f64((x.len() / len) as f64));
    let (mean, variance) = (norm.mean.dense_values(), norm.variance.dense_values());
    let tasks = || grad.chunks(task_len).zip(x.chunks(task_len));
    sum_over_tasks(x.len(), tasks(), x.len().div_ceil(task_len), sums, |(grad, x), sums| {
        let (products, totals) = sums.split_at_mut(len);
        vectorized!(|_| for (grad, x) in grad.chunks(len).zip(x.chunks(len)) {
            in_blocks!(len, [16, 4, 1], |at| {
                at.set(products, at.of(products) + at.of(grad) * (at.of(x) - at.of(mean)));
                at.set(totals, at.of(totals) + at.of(grad));
            });
        });
    })?;

    let inverse_std = per_column(len, |i| inverse_std(variance[i], norm.eps))?;
    let (weight_grad, bias_grad) = sums.split_at_mut(len);
    weight_grad.iter_mut().zip(inverse_std.iter()).for_each(|(sum, &factor)| *sum *= factor);
    let scale = per_column(len, |i| inverse_std[i] * weight[i])?;
    let offset = per_column(len, |i| bias_grad[i] / count)?;
    let slope = per_column(len, |i| weight_grad[i] / count * inverse_std[i])?;
    share(x.len(), tasks().zip(x_grad.chunks_mut(task_len)), |((grad, x), out)| {
        vectorized!(
            |_| for ((grad, x), out) in grad.chunks(len).zip(x.chunks(len)).zip(out.chunks_mut(len)) {
                in_blocks!(len, [16, 4, 1], |at| {
                    let mut grad = at.of(grad);
                    if norm.kind == NormKind::Batch {
                        grad = grad - at.of(&offset) - (at.of(x) - at.of(mean)) * at.of(&slope);
                    }
                    at.set(out, grad * at.of(&scale));
                });
            }
        );
    });
    Ok(())
}

fn per_column<T: Scalar>(len: usize, value: impl Fn(usize) -> T) -> Result<Buffer<T>> {
    let mut values = Buffer::<T>::recycled(len)?;
    values.iter_mut().enumerate().for_each(|(i, slot)| *slot = value(i));
    Ok(values)
}
