//! The parts that the state dicts of optimizers and schedulers share.

use tensor_core::{Float, Result, StateDict, Tensor, ensure};

/// A new state dict that says whose it is, and holds a rate for each group.
pub fn with_rates(identity: String, rates: &[f64]) -> StateDict {
    let mut saved = StateDict::new();
    saved.set_value("kind", identity);
    saved.set_value("groups", rates.len());
    for (group, rate) in rates.iter().enumerate() {
        saved.set_value(format!("lr.{group}"), rate);
    }
    saved
}

/// The rates that [`with_rates`] stored, if it was for the same identity.
pub fn rates(saved: &StateDict, identity: &str) -> Result<Vec<f64>> {
    let kind: String = saved.value("kind")?;
    ensure!(kind == identity, Format, "expected the state of {identity}, got that of {kind}");
    (0..saved.value::<usize>("groups")?).map(|group| saved.value(&format!("lr.{group}"))).collect()
}

pub fn tensor<T: Float>(saved: &StateDict, name: &str, shape: &[usize]) -> Result<Tensor<T>> {
    let tensor = saved.tensor(name)?;
    ensure!(tensor.shape() == shape, Shape, "expected `{name}` of shape {shape:?}, got {:?}", tensor.shape());
    Ok(tensor)
}
