//! Normalises the rows or the columns of a matrix. Variances take two passes, so they never cancel.

use super::fold::{sum_row, sum_squares_about};
use super::reduce::{fold_middle, sum_over_tasks};
use super::simd::Scalar;
use super::tasks::{even_rows_per_task, share};
use crate::fused::{Norm, NormKind};
use crate::kernels::Fold;
use crate::storage::Buffer;
use crate::{Result, Tensor};

/// How often the row kernels go over each row.
const ROW_PASSES: usize = 4;
/// About how many values stay in the first-level cache from one pass to the next.
const BAND: usize = 2048;

/// Enough rows that a task's partial sums are small beside its work, and few enough to sum accurately.
fn rows_per_task(elements: usize, columns: usize) -> usize {
    even_rows_per_task(elements / columns, columns).clamp(16, 512)
}

pub fn forward<T: Scalar>(
    norm: &mut Norm<T>,
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: &Tensor<T>,
) -> Result<Tensor<T>> {
    let (x, mut y) = (x.try_contiguous()?, Tensor::recycled(x.shape())?);
    let (x, weight, bias) = (x.dense_values(), weight.dense_values(), bias.dense_values());
    match norm.kind {
        _ if x.is_empty() => {}
        NormKind::Layer | NormKind::Rms => rows_forward(norm, x, weight, bias, y.storage_mut()),
        NormKind::Batch | NormKind::Given => columns_forward(norm, x, weight, bias, y.storage_mut())?,
    }
    Ok(y)
}

pub fn gradients<T: Scalar>(
    norm: &Norm<T>,
    grad: &Tensor<T>,
    x: &Tensor<T>,
    weight: &Tensor<T>,
) -> Result<[Tensor<T>; 3]> {
    let (grad, x, mut x_grad) = (grad.try_contiguous()?, x.try_contiguous()?, Tensor::recycled(x.shape())?);
    let (grad, x, weight) = (grad.dense_values(), x.dense_values(), weight.dense_values());
    let mut sums = Tensor::try_zeros([2, weight.len()])?;
    let outputs = (x_grad.storage_mut(), sums.storage_mut());
    match norm.kind {
        _ if x.is_empty() => {}
        NormKind::Layer | NormKind::Rms => rows_backward(norm, grad, x, weight, outputs)?,
        NormKind::Batch | NormKind::Given => columns_backward(norm, grad, x, weight, outputs)?,
    }
    Ok([x_grad, sums.select(0, 0)?, sums.select(0, 1)?])
}

fn rows_forward<T: Scalar>(norm: &mut Norm<T>, x: &[T], weight: &[T], bias: &[T], y: &mut [T]) {
    let (len, rows) = (weight.len(), even_rows_per_task(x.len() / weight.len(), weight.len()));
    let (is_centred, eps, count) = (norm.kind == NormKind::Layer, norm.eps, T::from_f64(len as f64));
    let moments = norm.mean.storage_mut().chunks_mut(rows).zip(norm.variance.storage_mut().chunks_mut(rows));
    let tasks = x.chunks(rows * len).zip(y.chunks_mut(rows * len)).zip(moments);
    share(ROW_PASSES * x.len(), tasks, |((x, y), (means, variances))| {
        // Each step of a row waits for the one before, so a band of rows takes each step together.
        let band = BAND.div_ceil(len);
        let moments = means.chunks_mut(band).zip(variances.chunks_mut(band));
        vectorized!(|_| for ((x, y), (means, variances)) in
            x.chunks(band * len).zip(y.chunks_mut(band * len)).zip(moments)
        {
            for (x, mean) in x.chunks(len).zip(&mut *means) {
                *mean = if is_centred { sum_row(x) / count } else { T::zero() };
            }
            for ((x, &mean), variance) in x.chunks(len).zip(&*means).zip(&mut *variances) {
                *variance = sum_squares_about(x, mean) / count;
            }
            for ((x, y), (&mean, &variance)) in
                x.chunks(len).zip(y.chunks_mut(len)).zip(means.iter().zip(&*variances))
            {
                let scale = inverse_std(variance, eps);
                in_blocks!(len, [16, 4, 1], |at| at
                    .set(y, (at.of(x) - at.splat(mean)) * at.splat(scale) * at.of(weight) + at.of(bias)));
            }
        });
    });
}

fn rows_backward<T: Scalar>(
    norm: &Norm<T>,
    grad: &[T],
    x: &[T],
    weight: &[T],
    (x_grad, sums): (&mut [T], &mut [T]),
) -> Result<()> {
    let (len, rows) = (weight.len(), rows_per_task(x.len(), weight.len()));
    let (means, variances, count) =
        (norm.mean.dense_values(), norm.variance.dense_values(), T::from_f64(len as f64));
    let tasks = (0..).step_by(rows).zip(x_grad.chunks_mut(rows * len));
    sum_over_tasks(ROW_PASSES * x.len(), tasks, means.len().div_ceil(rows), sums, |(first, x_grad), sums| {
        let (weight_grad, bias_grad) = sums.split_at_mut(len);
        vectorized!(|_| for (row, out) in (first..).zip(x_grad.chunks_mut(len)) {
            let (x, grad) = (&x[row * len..][..len], &grad[row * len..][..len]);
            let (out, bias_grad) = (&mut out[..len], &mut bias_grad[..len]);
            let (mean, scale) = (means[row], inverse_std(variances[row], norm.eps));
            for i in 0..len {
                out[i] = grad[i] * weight[i];
                bias_grad[i] += grad[i];
            }
            let offset = if norm.kind == NormKind::Layer { sum_row(out) / count } else { T::zero() };
            for i in 0..len {
                let normalised = (x[i] - mean) * scale;
                out[i] *= normalised;
                weight_grad[i] += grad[i] * normalised;
            }
            let slope = sum_row(out) / count * scale;
            for i in 0..len {
                out[i] = (grad[i] * weight[i] - offset - (x[i] - mean) * slope) * scale;
            }
        });
    })
}

fn columns_forward<T: Scalar>(
    norm: &mut Norm<T>,
    x: &[T],
    weight: &[T],
    bias: &[T],
    y: &mut [T],
) -> Result<()> {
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

fn columns_backward<T: Scalar>(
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

#[inline(always)]
fn inverse_std<T: Scalar>(variance: T, eps: f64) -> T {
    (variance + T::from_f64(eps)).sqrt().recip()
}

fn per_column<T: Scalar>(len: usize, value: impl Fn(usize) -> T) -> Result<Buffer<T>> {
    let mut values = Buffer::<T>::recycled(len)?;
    values.iter_mut().enumerate().for_each(|(i, slot)| *slot = value(i));
    Ok(values)
}
