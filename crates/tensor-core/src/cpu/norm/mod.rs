//! Normalises the rows or the columns of a matrix. Variances take two passes, so they never cancel.

mod channels;
mod planes;
mod rows;

use std::ops::{Add, Mul, Sub};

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
    let (weight, bias) = (weight.dense_values(), bias.dense_values());
    match norm.kind {
        _ if x.numel() == 0 => {}
        NormKind::Layer | NormKind::Rms | NormKind::Group { .. } => {
            rows::forward(norm, x.dense_values(), weight, bias, y.storage_mut())
        }
        NormKind::Batch | NormKind::Given => channels::forward(norm, &x, weight, bias, y.storage_mut())?,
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
    let (grad, weight) = (grad.dense_values(), weight.dense_values());
    let mut sums = Tensor::try_zeros([2, weight.len()])?;
    let outputs = (x_grad.storage_mut(), sums.storage_mut());
    match norm.kind {
        _ if x.numel() == 0 => {}
        NormKind::Layer | NormKind::Rms | NormKind::Group { .. } => {
            rows::backward(norm, grad, x.dense_values(), weight, outputs)?
        }
        NormKind::Batch | NormKind::Given => channels::backward(norm, grad, &x, weight, outputs)?,
    }
    Ok([x_grad, sums.select(0, 0)?, sums.select(0, 1)?])
}

/// The result, for a value or a block.
#[inline(always)]
fn scaled<V: Sub<Output = V> + Mul<Output = V> + Add<Output = V>>(x: V, [mean, scale, shift]: [V; 3]) -> V {
    (x - mean) * scale + shift
}

/// The gradient of `x`: that of the result, less what the moments take up unless they are given.
#[inline(always)]
fn projected<V: Sub<Output = V> + Mul<Output = V>>(
    grad: V,
    x: V,
    [mean, offset, slope, scale]: [V; 4],
    is_given: bool,
) -> V {
    (if is_given { grad } else { grad - offset - (x - mean) * slope }) * scale
}

#[inline(always)]
fn inverse_std<T: Scalar>(variance: T, eps: f64) -> T {
    (variance + T::from_f64(eps)).sqrt().recip()
}
