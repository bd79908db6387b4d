//! Activation checkpointing, which must change nothing that PyTorch gives without it.

use autograd::checkpoint;
use nn::prelude::*;

use crate::table::{Check, Row};

pub fn rows() -> Vec<Row> {
    vec![
        op!("checkpoint", (x: real("mn"), w: real("nk"))
            => checkpoint(&[x, w], |inputs| Ok(inputs[0].matmul(&inputs[1])?.tanh())), "(x @ w).tanh()"),
        op!("checkpoint of an argument", (x: real("mn"))
            => checkpoint(&[x], |inputs| Ok(inputs[0].clone())), "x * 1"),
        op!("checkpoint that captures", (x: real("mn"), y: real("mn")) => capturing(x, y),
            "(x.sin() * y * (x * y).exp()).tanh() + (x * y).exp()"),
        layer!("Checkpointed", (x: real("bn"))
            => |n, k| new Checkpointed::new(Sequential::<T>::new()
                .add_layer(Checkpointed::new(Linear::new(n, k)?))
                .add_layer(Tanh)
                .add_layer(Linear::new(k, 2)?)),
            "nn.Sequential(nn.Linear(n, k), nn.Tanh(), nn.Linear(k, 2))"),
        layer!("Checkpointed Lstm", (x: real("bm3")) => new Checkpointed::new(Lstm::<T>::new(3, 2)?),
            "nn.LSTM(3, 2, batch_first=True)"; layer => layer.forward(x), "layer(x)[0]")
        .check(Check::FirstOrder),
        layer!("Checkpointed Dropout", (x: real("bn"))
            => |n| new Checkpointed::new(Sequential::<T>::new()
                .add_layer(Linear::new(n, n)?)
                .add_layer(Dropout::new(0.5)?)
                .add_layer(Tanh)),
            "")
        .check(Check::Random),
    ]
}

/// Nested checkpoints that capture a leaf, and a result that depends on their argument and is used again.
fn capturing<T: Float>(x: &Variable<T>, y: &Variable<T>) -> Result<Variable<T>> {
    let shared = x.try_mul(y)?.exp();
    let (leaf, result) = (y.clone(), shared.clone());
    let outer = checkpoint(&[x], move |inputs| {
        let leaf = leaf.clone();
        let inner = checkpoint(&[&inputs[0]], move |inputs| inputs[0].sin().try_mul(&leaf))?;
        Ok(inner.try_mul(&result)?.tanh())
    })?;
    outer.try_add(&shared)
}
