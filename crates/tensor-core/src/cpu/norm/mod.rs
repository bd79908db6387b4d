//! Normalises the rows or the columns of a matrix. Variances take two passes, so they never cancel.

mod columns;
mod planes;
mod rows;

use super::simd::Scalar;
use super::tasks::even_rows_per_task;
use crate::fused::{Norm, NormKind};
use crate::{Result, Tensor};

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
    let (planes, plane) = (&x, x.shape().get(2).copied().unwrap_or(1));
    let (x, weight, bias) = (x.dense_values(), weight.dense_values(), bias.dense_values());
    match norm.kind {
        _ if x.is_empty() => {}
        NormKind::Layer | NormKind::Rms | NormKind::Group { .. } => {
            rows::forward(norm, x, weight, bias, y.storage_mut())
        }
        _ if plane > 1 => planes::forward(norm, planes, weight, bias, y.storage_mut())?,
        NormKind::Batch | NormKind::Given => columns::forward(norm, x, weight, bias, y.storage_mut())?,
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
    let plane = x.shape().get(2).copied().unwrap_or(1);
    let (grad, x, weight) = (grad.dense_values(), x.dense_values(), weight.dense_values());
    let mut sums = Tensor::try_zeros([2, weight.len()])?;
    let outputs = (x_grad.storage_mut(), sums.storage_mut());
    match norm.kind {
        _ if x.is_empty() => {}
        NormKind::Layer | NormKind::Rms | NormKind::Group { .. } => {
            rows::backward(norm, grad, x, weight, outputs)?
        }
        _ if plane > 1 => planes::backward(norm, [grad, x], plane, weight, outputs)?,
        NormKind::Batch | NormKind::Given => columns::backward(norm, grad, x, weight, outputs)?,
    }
    Ok([x_grad, sums.select(0, 0)?, sums.select(0, 1)?])
}

#[inline(always)]
fn inverse_std<T: Scalar>(variance: T, eps: f64) -> T {
    (variance + T::from_f64(eps)).sqrt().recip()
}
