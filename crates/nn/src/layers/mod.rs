//! The built-in layers. What is exported here is also in the prelude.

mod activation;
mod attention;
mod dropout;
mod embedding;
mod linear;
mod norm;
mod recurrent;
mod sliding;
mod transformer;

pub use activation::*;
pub use attention::*;
pub use dropout::Dropout;
pub use embedding::{Embedding, EmbeddingBuilder};
pub use linear::{Linear, LinearBuilder};
pub use norm::*;
pub use recurrent::*;
pub use sliding::*;
pub use transformer::*;

use crate::{Device, Float, Result, Tensor, Variable, init};

/// A parameter that is yet to be initialised.
fn zeros<T: Float>(shape: &[usize], device: Device) -> Result<Variable<T>> {
    Ok(Variable::parameter(Tensor::try_zeros(shape)?.to_device(device)?))
}

/// Draws uniformly within `±1 / √fan`, as most of PyTorch's layers start.
fn uniform_by_fan<T: Float>(parameter: &Variable<T>, fan: usize) -> Result<()> {
    let bound = (fan as f64).sqrt().recip();
    init::uniform(parameter, -bound, bound)
}
