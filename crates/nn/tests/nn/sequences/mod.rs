//! Embedding, attention, recurrent layers and checkpointing. The op table holds their values to PyTorch's.

mod attention;
mod checkpointed;
mod recurrent;
mod texts;

use nn::prelude::*;

/// The gradients of the parameters for a loss on `y`. Their `grad` is left empty.
fn gradients(model: &impl Parameters, y: &Variable) -> Result<Vec<Tensor>> {
    y.sin().sum().backward()?;
    let found = model.parameters().iter().map(|parameter| parameter.grad().expect("no gradient")).collect();
    model.zero_grad();
    Ok(found)
}

/// Whether the values look uniform within `±bound`.
fn fills(values: &Variable, bound: f32) -> Result<bool> {
    let sizes = values.value().abs().flatten(0, -1)?;
    Ok(sizes.max_dim(0)?.item()? <= bound * 1.0001 && (sizes.mean().item()? / bound - 0.5).abs() < 0.1)
}
