//! Normalises each channel of `[samples, channels, plane]` where it lies.

use super::inverse_std;
use crate::cpu::fold::sum_row;
use crate::cpu::reduce::{reduce, sum_over_tasks};
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, share};
use crate::fused::{Norm, NormKind};
use crate::kernels::Fold;
use crate::{Result, Tensor};

pub fn forward<T: Scalar>(
    norm: &mut Norm<T>,
    x: &Tensor<T>,
    weight: &[T],
    bias: &[T],
    y: &mut [T],
) -> Result<()> {
    let (channels, plane) = (weight.len(), x.shape()[2]);
    if norm.kind == NormKind::Batch {
        let mean_of =
            |fold, centres| reduce(fold, x, centres, &[0, 2], &[channels])?.shared_among(y.len() / channels);
        let mean = mean_of(Fold::Sum, None)?;
        let centres = mean.reshape([1, channels, 1])?;
        (norm.variance, norm.mean) = (mean_of(Fold::SumOfSquares, Some(&centres))?, mean);
    }
    let (x, means, variances) = (x.dense_values(), norm.mean.dense_values(), norm.variance.dense_values());
    let per_task = even_rows_per_task(x.len() / plane, plane);
    share(2 * x.len(), (0..).step_by(per_task).zip(y.chunks_mut(per_task * plane)), |(first, y)| {
        vectorized!(|_| for (number, y) in (first..).zip(y.chunks_mut(plane)) {
            let (x, channel) = (&x[number * plane..][..y.len()], number % channels);
            let (mean, shift) = (means[channel], bias[channel]);
            let scale = inverse_std(variances[channel], norm.eps) * weight[channel];
            in_blocks!(y.len(), [16, 4, 1], |at| at.set(y, at.of(x).map(|x| (x - mean) * scale + shift)));
        });
    });
    Ok(())
}

pub fn backward<T: Scalar>(
    norm: &Norm<T>,
    [grad, x]: [&[T]; 2],
    plane: usize,
    weight: &[T],
    (x_grad, sums): (&mut [T], &mut [T]),
) -> Result<()> {
    let (channels, planes) = (weight.len(), x.len() / plane);
    let (means, variances) = (norm.mean.dense_values(), norm.variance.dense_values());
    let operands =
        |number: usize| (&grad[number * plane..][..plane], &x[number * plane..][..plane], number % channels);
    // Each task has sums for all the channels, which must be few beside its work.
    let per_task = even_rows_per_task(planes, plane).max((8 * channels).div_ceil(plane));
    let tasks = (0..).step_by(per_task).zip(x_grad.chunks_mut(per_task * plane));
    sum_over_tasks(2 * x.len(), tasks, planes.div_ceil(per_task), sums, |(first, terms), sums| {
        vectorized!(|_| for number in first..first + terms.len() / plane {
            let ((grad, x, channel), terms) = (operands(number), &mut terms[..plane]);
            let (mean, scale) = (means[channel], inverse_std(variances[channel], norm.eps));
            in_blocks!(plane, [16, 4, 1], |at| at.set(terms, at.of(grad) * (at.of(x) - at.splat(mean))));
            sums[channel] += sum_row(terms) * scale;
            sums[channels + channel] += sum_row(grad);
        });
    })?;

    let (is_batch, count) = (norm.kind == NormKind::Batch, T::from_f64((x.len() / channels) as f64));
    share(2 * x.len(), (0..).step_by(per_task).zip(x_grad.chunks_mut(per_task * plane)), |(first, out)| {
        vectorized!(|_| for (number, out) in (first..).zip(out.chunks_mut(plane)) {
            let (grad, x, channel) = operands(number);
            let (mean, scale) = (means[channel], inverse_std(variances[channel], norm.eps));
            let (offset, slope) = (sums[channels + channel] / count, sums[channel] / count * scale);
            let projected = |grad: T, x: T| if is_batch { grad - offset - (x - mean) * slope } else { grad };
            let factor = scale * weight[channel];
            in_blocks!(plane, [16, 4, 1], |at| at
                .set(out, at.of(grad).zip(at.of(x), projected) * at.splat(factor)));
        });
    });
    Ok(())
}
