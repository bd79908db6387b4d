//! Ways to fill a parameter. Each replaces the value of a variable that already exists.
//!
//! ```
//! use nn::prelude::*;
//!
//! let layer: Linear = Linear::new(64, 32)?;
//! init::xavier_uniform_with(layer.weight(), init::gain::TANH)?;
//! init::constant(layer.bias().unwrap(), 0.1)?;
//! # Ok::<(), Error>(())
//! ```

mod orthogonal;
mod scaled;
mod truncated;

use tensor_core::ensure;
use tensor_core::formula::Binary;

pub use orthogonal::{orthogonal, orthogonal_with};
pub use scaled::*;
pub use truncated::trunc_normal;

use crate::options::{check_finite, check_non_negative};
use crate::{Float, Result, Tensor, Variable};

/// Sets every value to zero.
pub fn zeros<T: Float>(variable: &Variable<T>) -> Result<()> {
    constant(variable, 0.0)
}

/// Sets every value to one.
pub fn ones<T: Float>(variable: &Variable<T>) -> Result<()> {
    constant(variable, 1.0)
}

/// Sets every value to `value`.
pub fn constant<T: Float>(variable: &Variable<T>, value: f64) -> Result<()> {
    fill(variable, Tensor::try_full(variable.shape(), T::from_f64(value))?)
}

/// Draws uniformly between `low` and `high`.
pub fn uniform<T: Float>(variable: &Variable<T>, low: f64, high: f64) -> Result<()> {
    ensure!(
        low <= high && (high - low).is_finite(),
        InvalidParameter,
        "uniform: expected finite bounds with low at most high, got {low} and {high}"
    );
    fill(variable, stretch(Tensor::try_rand(variable.shape())?, high - low, low)?)
}

/// Draws from a normal distribution.
pub fn normal<T: Float>(variable: &Variable<T>, mean: f64, std: f64) -> Result<()> {
    check_finite("normal", "mean", mean)?;
    check_non_negative("normal", "std", std)?;
    fill(variable, stretch(Tensor::try_randn(variable.shape())?, std, mean)?)
}

fn stretch<T: Float>(draws: Tensor<T>, scale: f64, shift: f64) -> Result<Tensor<T>> {
    draws.binary_scalar(Binary::Mul, scale)?.binary_scalar(Binary::Add, shift)
}

/// Values are drawn on the CPU, so that one seed gives the same model on every device.
fn fill<T: Float>(variable: &Variable<T>, values: Tensor<T>) -> Result<()> {
    variable.set_value(values.to_device(variable.device())?)
}
