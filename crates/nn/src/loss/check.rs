//! What losses require of their inputs and options. `name` starts the message: `"bce: the target"`.

use autograd::Variable;
use tensor_core::{Float, Result, Tensor, bail, ensure};

/// A target that was computed, such as the mean of several softmaxes, may round to just above 1.
const ROUNDING_ROOM: f64 = 1e-5;

pub fn shape<T: Float>(name: &str, given: &Variable<T>, needed: &[usize]) -> Result<()> {
    ensure!(given.shape() == needed, Shape, "{name} must have shape {needed:?}, got {:?}", given.shape());
    Ok(())
}

pub fn target_shape<T: Float>(loss: &str, prediction: &Variable<T>, target: &Variable<T>) -> Result<()> {
    let (needed, given) = (prediction.shape(), target.shape());
    ensure!(
        needed == given,
        Shape,
        "{loss}: expected a target of the prediction's shape {needed:?}, got {given:?}"
    );
    Ok(())
}

pub fn probabilities<T: Float>(name: &str, values: &Variable<T>) -> Result<()> {
    within(name, "probabilities from 0 to 1", &values.value(), 1.0)
}

pub fn target_probabilities<T: Float>(name: &str, values: &Variable<T>) -> Result<()> {
    within(name, "probabilities from 0 to 1", &values.value(), 1.0 + ROUNDING_ROOM)
}

pub fn signs<T: Float>(name: &str, values: &Variable<T>) -> Result<()> {
    let values = values.value();
    each(name, "1 or -1", &values, &values.abs().eq(1.0)?)
}

pub fn weights<T: Float>(loss: &str, option: &str, weights: Option<Tensor<T>>) -> Result<()> {
    let Some(weights) = weights else { return Ok(()) };
    within(&format!("{loss}: {option}"), "finite numbers of at least 0", &weights, T::max_value().as_f64())
}

pub fn cosine(loss: &str, option: &str, value: f64) -> Result<()> {
    ensure!(value.abs() <= 1.0, InvalidParameter, "{loss}: {option} must be between -1 and 1, got {value}");
    Ok(())
}

pub fn norm_degree(loss: &str, option: &str, value: f64) -> Result<()> {
    ensure!(value >= 1.0, InvalidParameter, "{loss}: {option} must be at least 1, got {value}");
    Ok(())
}

/// NaN fails too, since it equals nothing.
fn within<T: Float>(name: &str, expected: &str, values: &Tensor<T>, max: f64) -> Result<()> {
    each(name, expected, values, &values.clamp(0.0, max).eq(values)?)
}

fn each<T: Float>(name: &str, expected: &str, values: &Tensor<T>, is_valid: &Tensor<bool>) -> Result<()> {
    if is_valid.all() {
        return Ok(());
    }
    let index = is_valid.to_vec().iter().take_while(|&&is_valid| is_valid).count();
    let value = values.to_vec()[index];
    bail!(InvalidParameter, "{name} must hold {expected}, got {value} at element {index}");
}
