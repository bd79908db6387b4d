//! Normalises each row of a matrix.

use std::ops::Range;

use super::{inverse_std, planes, projected, rows_per_task};
use crate::Result;
use crate::cpu::fold::{sum_row, sum_squares_about};
use crate::cpu::reduce::sum_over_tasks;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, share};
use crate::fused::{Norm, NormKind};

/// How often the kernels go over each row.
const PASSES: usize = 4;
/// About how many values stay in the first-level cache from one pass to the next.
const BAND: usize = 2048;

/// How the rows and the weights go together.
#[derive(Clone, Copy)]
struct Rows {
    len: usize,
    groups: usize,
    /// How many weights a row has, and how many neighbouring values share each.
    weights: usize,
    plane: usize,
    is_centred: bool,
}

impl Rows {
    fn of<T: Scalar>(norm: &Norm<T>, x: &[T], weight: &[T]) -> Self {
        let groups = if let NormKind::Group { groups, .. } = norm.kind { groups } else { 1 };
        let (len, weights) = (x.len() / norm.mean.numel(), weight.len() / groups);
        Self { len, groups, weights, plane: len / weights, is_centred: norm.kind != NormKind::Rms }
    }

    #[inline(always)]
    fn weights_of(self, row: usize) -> Range<usize> {
        let first = if self.groups == 1 { 0 } else { row % self.groups * self.weights };
        first..first + self.weights
    }

    #[inline(always)]
    fn mean_of<T: Scalar>(self, sum: T) -> T {
        sum / T::from_f64(self.len as f64)
    }
}

pub fn forward<T: Scalar>(norm: &mut Norm<T>, x: &[T], weight: &[T], bias: &[T], y: &mut [T]) {
    let (rows @ Rows { len, plane, .. }, eps) = (Rows::of(norm, x, weight), norm.eps);
    let per_task = even_rows_per_task(x.len() / len, len);
    let moments =
        norm.mean.storage_mut().chunks_mut(per_task).zip(norm.variance.storage_mut().chunks_mut(per_task));
    let tasks = (0..).step_by(per_task).zip(y.chunks_mut(per_task * len)).zip(moments);
    share(PASSES * x.len(), tasks, |((first, y), (means, variances))| {
        // Each step of a row waits for the one before, so a band of rows takes each step together.
        let band = BAND.div_ceil(len);
        let moments = means.chunks_mut(band).zip(variances.chunks_mut(band));
        let bands = (first..).step_by(band).zip(y.chunks_mut(band * len)).zip(moments);
        vectorized!(|_| for ((first, y), (means, variances)) in bands {
            let x = &x[first * len..][..y.len()];
            for (x, mean) in x.chunks(len).zip(&mut *means) {
                *mean = if rows.is_centred { rows.mean_of(sum_row(x)) } else { T::zero() };
            }
            for ((x, &mean), variance) in x.chunks(len).zip(&*means).zip(&mut *variances) {
                *variance = rows.mean_of(sum_squares_about(x, mean));
            }
            for (row, (x, y)) in x.chunks(len).zip(y.chunks_mut(len)).enumerate() {
                let (mean, scale, own) =
                    (means[row], inverse_std(variances[row], eps), rows.weights_of(first + row));
                let (weight, bias) = (&weight[own.clone()], &bias[own]);
                if plane == 1 {
                    in_blocks!(len, [16, 4, 1], |at| at
                        .set(y, (at.of(x) - at.splat(mean)) * at.splat(scale) * at.of(weight) + at.of(bias)));
                    continue;
                }
                for ((x, y), (&weight, &bias)) in
                    x.chunks(plane).zip(y.chunks_mut(plane)).zip(weight.iter().zip(bias))
                {
                    planes::normalize(x, y, [mean, scale * weight, bias]);
                }
            }
        });
    });
}

pub fn backward<T: Scalar>(
    norm: &Norm<T>,
    grad: &[T],
    x: &[T],
    weight: &[T],
    (x_grad, sums): (&mut [T], &mut [T]),
) -> Result<()> {
    let rows @ Rows { len, plane, .. } = Rows::of(norm, x, weight);
    let (means, variances) = (norm.mean.dense_values(), norm.variance.dense_values());
    let per_task = if plane >= rows.groups.max(16) {
        even_rows_per_task(means.len(), len)
    } else {
        rows_per_task(x.len(), len)
    };
    let tasks = (0..).step_by(per_task).zip(x_grad.chunks_mut(per_task * len));
    sum_over_tasks(PASSES * x.len(), tasks, means.len().div_ceil(per_task), sums, |(first, x_grad), sums| {
        let (weight_grad, bias_grad) = sums.split_at_mut(weight.len());
        vectorized!(|_| for (number, out) in (first..).zip(x_grad.chunks_mut(len)) {
            let own = rows.weights_of(number);
            let row = Row {
                x: &x[number * len..][..len],
                grad: &grad[number * len..][..len],
                weight: &weight[own.clone()],
                mean: means[number],
                scale: inverse_std(variances[number], norm.eps),
            };
            let sums = [&mut weight_grad[own.clone()], &mut bias_grad[own]];
            if plane == 1 { row.backward(rows, out, sums) } else { row.backward_by_planes(rows, out, sums) }
        });
    })
}

/// What the backward pass reads for one row.
#[derive(Clone, Copy)]
struct Row<'a, T> {
    x: &'a [T],
    grad: &'a [T],
    weight: &'a [T],
    mean: T,
    scale: T,
}

impl<T: Scalar> Row<'_, T> {
    #[inline(always)]
    fn backward(self, rows: Rows, out: &mut [T], [weight_grad, bias_grad]: [&mut [T]; 2]) {
        let (Self { mean, scale, .. }, len) = (self, out.len());
        let (x, grad, weight) = (&self.x[..len], &self.grad[..len], &self.weight[..len]);
        let (weight_grad, bias_grad) = (&mut weight_grad[..len], &mut bias_grad[..len]);
        for i in 0..len {
            out[i] = grad[i] * weight[i];
            bias_grad[i] += grad[i];
        }
        let offset = if rows.is_centred { rows.mean_of(sum_row(out)) } else { T::zero() };
        for i in 0..len {
            let normalised = (x[i] - mean) * scale;
            out[i] *= normalised;
            weight_grad[i] += grad[i] * normalised;
        }
        let slope = rows.mean_of(sum_row(out)) * scale;
        for i in 0..len {
            out[i] = projected(grad[i] * weight[i], x[i], [mean, offset, slope, scale], false);
        }
    }

    #[inline(always)]
    fn backward_by_planes(self, rows: Rows, out: &mut [T], [weight_grad, bias_grad]: [&mut [T]; 2]) {
        let (Self { x, grad, weight, mean, scale }, plane) = (self, rows.plane);
        let operands = || grad.chunks(plane).zip(x.chunks(plane)).map(<[&[T]; 2]>::from);
        let (mut offset, mut slope) = (T::zero(), T::zero());
        for (channel, operands) in operands().enumerate() {
            let [products, total] = planes::sums(operands, mean, &mut out[..plane]);
            weight_grad[channel] += products * scale;
            bias_grad[channel] += total;
            (offset, slope) = (offset + total * weight[channel], slope + products * scale * weight[channel]);
        }
        let coefficients = [mean, rows.mean_of(offset), rows.mean_of(slope) * scale, scale];
        for ((out, &weight), operands) in out.chunks_mut(plane).zip(weight).zip(operands()) {
            planes::project(operands, weight, out, coefficients, false);
        }
    }
}
