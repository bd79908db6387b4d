//! Normalises each column of a matrix, or each channel of `[samples, channels, plane]`.

use super::{inverse_std, planes, projected, rows_per_task, scaled};
use crate::cpu::reduce::{reduce, sum_over_tasks};
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, share};
use crate::fused::{Norm, NormKind};
use crate::kernels::Fold;
use crate::storage::Buffer;
use crate::{Result, Tensor};

/// How a tensor is cut into tasks.
#[derive(Clone, Copy)]
struct Cut {
    channels: usize,
    plane: usize,
    task_len: usize,
    /// About how many elements the tasks pass over.
    elements: usize,
}

impl Cut {
    fn of<T: Scalar>(x: &Tensor<T>) -> Self {
        let (len, channels, plane) = (x.numel(), x.shape()[1], x.shape().get(2).copied().unwrap_or(1));
        if plane == 1 {
            return Self {
                channels,
                plane,
                task_len: rows_per_task(len, channels) * channels,
                elements: len,
            };
        }
        // In the backward pass a task has sums for all the channels, which must be few beside its work.
        let planes = even_rows_per_task(len / plane, plane).max((8 * channels).div_ceil(plane));
        Self { channels, plane, task_len: planes * plane, elements: 2 * len }
    }

    /// Each task's part of `out`, and where that starts.
    fn tasks<T>(self, out: &mut [T]) -> impl Iterator<Item = (usize, &mut [T])> {
        (0..).step_by(self.task_len).zip(out.chunks_mut(self.task_len))
    }

    /// The channel of each plane from `start` on.
    #[inline(always)]
    fn channels_from(self, start: usize) -> impl Iterator<Item = usize> {
        (start / self.plane..).map(move |plane| plane % self.channels)
    }
}

pub fn forward<T: Scalar>(
    norm: &mut Norm<T>,
    x: &Tensor<T>,
    weight: &[T],
    bias: &[T],
    y: &mut [T],
) -> Result<()> {
    let cut @ Cut { channels, plane, .. } = Cut::of(x);
    if norm.kind == NormKind::Batch {
        let (dims, shape) = (&[0, 2][..x.rank() - 1], &[1, channels, 1][..x.rank()]);
        let mean_of =
            |fold, centres| reduce(fold, x, centres, dims, &[channels])?.shared_among(y.len() / channels);
        let mean = mean_of(Fold::Sum, None)?;
        let centres = mean.reshape(shape)?;
        (norm.variance, norm.mean) = (mean_of(Fold::SumOfSquares, Some(&centres))?, mean);
    }
    let (x, mean, variance) = (x.dense_values(), norm.mean.dense_values(), norm.variance.dense_values());
    let scale = per_channel(channels, |i| inverse_std(variance[i], norm.eps) * weight[i])?;
    share(cut.elements, cut.tasks(y), |(start, y)| {
        vectorized!(|_| if plane == 1 {
            for (x, y) in x[start..].chunks(channels).zip(y.chunks_mut(channels)) {
                in_blocks!(channels, [16, 4, 1], |at| at
                    .set(y, scaled(at.of(x), [at.of(mean), at.of(&scale), at.of(bias)])));
            }
        } else {
            for ((x, y), i) in x[start..].chunks(plane).zip(y.chunks_mut(plane)).zip(cut.channels_from(start))
            {
                planes::normalize(x, y, [mean[i], scale[i], bias[i]]);
            }
        });
    });
    Ok(())
}

pub fn backward<T: Scalar>(
    norm: &Norm<T>,
    grad: &[T],
    x: &Tensor<T>,
    weight: &[T],
    (x_grad, sums): (&mut [T], &mut [T]),
) -> Result<()> {
    let cut @ Cut { channels, plane, .. } = Cut::of(x);
    let (x, mean, variance) = (x.dense_values(), norm.mean.dense_values(), norm.variance.dense_values());
    let runs = |start: usize, len: usize| grad[start..].chunks(len).zip(x[start..].chunks(len));
    sum_over_tasks(
        cut.elements,
        cut.tasks(x_grad),
        x.len().div_ceil(cut.task_len),
        sums,
        |(start, out), sums| {
            let (products, totals) = sums.split_at_mut(channels);
            vectorized!(|_| if plane == 1 {
                for (grad, x) in runs(start, channels).take(out.len() / channels) {
                    in_blocks!(channels, [16, 4, 1], |at| {
                        at.set(products, at.of(products) + at.of(grad) * (at.of(x) - at.of(mean)));
                        at.set(totals, at.of(totals) + at.of(grad));
                    });
                }
            } else {
                for ((grad, x), i) in runs(start, plane).zip(cut.channels_from(start)).take(out.len() / plane)
                {
                    let [product, total] = planes::sums([grad, x], mean[i], &mut out[..plane]);
                    (products[i], totals[i]) = (products[i] + product, totals[i] + total);
                }
            });
        },
    )?;

    let inverse_std = per_channel(channels, |i| inverse_std(variance[i], norm.eps))?;
    let ((weight_grad, bias_grad), count) =
        (sums.split_at_mut(channels), T::from_f64((x.len() / channels) as f64));
    weight_grad.iter_mut().zip(inverse_std.iter()).for_each(|(sum, &factor)| *sum *= factor);
    let scale = per_channel(channels, |i| inverse_std[i] * weight[i])?;
    let offset = per_channel(channels, |i| bias_grad[i] / count)?;
    let slope = per_channel(channels, |i| weight_grad[i] / count * inverse_std[i])?;
    let is_given = norm.kind == NormKind::Given;
    share(cut.elements, cut.tasks(x_grad), |(start, out)| {
        vectorized!(|_| if plane == 1 {
            for ((grad, x), out) in runs(start, channels).zip(out.chunks_mut(channels)) {
                in_blocks!(channels, [16, 4, 1], |at| at.set(
                    out,
                    projected(
                        at.of(grad),
                        at.of(x),
                        [at.of(mean), at.of(&offset), at.of(&slope), at.of(&scale)],
                        is_given
                    )
                ));
            }
        } else {
            for (((grad, x), out), i) in
                runs(start, plane).zip(out.chunks_mut(plane)).zip(cut.channels_from(start))
            {
                planes::project([grad, x], T::one(), out, [mean[i], offset[i], slope[i], scale[i]], is_given);
            }
        });
    });
    Ok(())
}

fn per_channel<T: Scalar>(len: usize, value: impl Fn(usize) -> T) -> Result<Buffer<T>> {
    let mut values = Buffer::<T>::recycled(len)?;
    values.iter_mut().enumerate().for_each(|(i, slot)| *slot = value(i));
    Ok(values)
}
