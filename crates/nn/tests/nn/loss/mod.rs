//! The losses at their edges. The op table compares their ordinary values and gradients with PyTorch's.

mod classification;
mod elementwise;
mod embedding;
mod errors;

use nn::prelude::*;

fn parameter(values: &[f32], shape: impl AsRef<[usize]>) -> Variable {
    Variable::parameter(Tensor::from_slice(values, shape).unwrap())
}

fn labels(values: &[i64], shape: impl AsRef<[usize]>) -> Tensor<i64> {
    Tensor::from_slice(values, shape).unwrap()
}

fn weights(values: &[f32]) -> Tensor {
    Tensor::from_slice(values, [values.len()]).unwrap()
}

/// The gradient of the sum of `loss`.
fn gradient(loss: &Variable, of: &Variable) -> Tensor {
    of.zero_grad();
    loss.sum().backward().unwrap();
    of.grad().unwrap()
}
