//! Kaiming and Xavier: draws whose spread keeps a signal's variance from layer to layer.

use tensor_core::bail;

use super::{normal, uniform};
use crate::options::check_non_negative;
use crate::{Float, Result, Variable};

/// The factor that makes up for the variance which an activation takes away.
pub mod gain {
    /// For no activation, and for a sigmoid.
    pub const LINEAR: f64 = 1.0;
    /// For tanh.
    pub const TANH: f64 = 5.0 / 3.0;
    /// For ReLU.
    pub const RELU: f64 = std::f64::consts::SQRT_2;

    /// For a leaky ReLU with this slope below zero.
    pub fn leaky_relu(negative_slope: f64) -> f64 {
        (2.0 / (1.0 + negative_slope * negative_slope)).sqrt()
    }
}

/// Which side of a weight `[out, in, kernel…]` sets the spread of a Kaiming draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fan {
    /// `in` times the kernel's size. It keeps the variance of the forward pass.
    In,
    /// `out` times the kernel's size. It keeps the variance of the backward pass.
    Out,
}

impl Fan {
    fn of(self, op: &str, shape: &[usize]) -> Result<f64> {
        let [outputs, inputs, kernel @ ..] = shape else {
            bail!(Shape, "{op}: expected a weight with at least 2 dims, got shape {shape:?}");
        };
        let side = if self == Self::In { inputs } else { outputs };
        // An empty weight gets no values, so any fan will do.
        Ok((side * kernel.iter().product::<usize>()).max(1) as f64)
    }
}

/// Draws from N(0, 2 / fan-in), which suits ReLU.
pub fn kaiming_normal<T: Float>(weight: &Variable<T>) -> Result<()> {
    kaiming_normal_with(weight, gain::RELU, Fan::In)
}

/// Draws from N(0, gain² / fan).
pub fn kaiming_normal_with<T: Float>(weight: &Variable<T>, gain: f64, fan: Fan) -> Result<()> {
    normal(weight, 0.0, spread("kaiming_normal", weight.shape(), gain, &[fan])?)
}

/// Draws uniformly, with variance 2 / fan-in.
pub fn kaiming_uniform<T: Float>(weight: &Variable<T>) -> Result<()> {
    kaiming_uniform_with(weight, gain::RELU, Fan::In)
}

/// Draws uniformly, with variance gain² / fan.
pub fn kaiming_uniform_with<T: Float>(weight: &Variable<T>, gain: f64, fan: Fan) -> Result<()> {
    centered_uniform(weight, spread("kaiming_uniform", weight.shape(), gain, &[fan])?)
}

/// Draws from N(0, 2 / (fan-in + fan-out)).
pub fn xavier_normal<T: Float>(weight: &Variable<T>) -> Result<()> {
    xavier_normal_with(weight, gain::LINEAR)
}

/// [`xavier_normal`], times `gain`.
pub fn xavier_normal_with<T: Float>(weight: &Variable<T>, gain: f64) -> Result<()> {
    normal(weight, 0.0, spread("xavier_normal", weight.shape(), gain, &[Fan::In, Fan::Out])?)
}

/// Draws uniformly, with variance 2 / (fan-in + fan-out).
pub fn xavier_uniform<T: Float>(weight: &Variable<T>) -> Result<()> {
    xavier_uniform_with(weight, gain::LINEAR)
}

/// [`xavier_uniform`], times `gain`.
pub fn xavier_uniform_with<T: Float>(weight: &Variable<T>, gain: f64) -> Result<()> {
    centered_uniform(weight, spread("xavier_uniform", weight.shape(), gain, &[Fan::In, Fan::Out])?)
}

/// The standard deviation: `gain` over the root of the mean of `fans`.
fn spread(op: &str, shape: &[usize], gain: f64, fans: &[Fan]) -> Result<f64> {
    check_non_negative(op, "gain", gain)?;
    let total = fans.iter().map(|fan| fan.of(op, shape)).sum::<Result<f64>>()?;
    Ok(gain / (total / fans.len() as f64).sqrt())
}

fn centered_uniform<T: Float>(weight: &Variable<T>, std: f64) -> Result<()> {
    let bound = std * 3f64.sqrt();
    uniform(weight, -bound, bound)
}
