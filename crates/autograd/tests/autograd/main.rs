//! Tests of the engine and its contracts. Each op's rule is tested by the op table in `xtask`.

mod backward;
mod custom;
mod grad;
mod lifetimes;
mod panics;
mod pitfalls;
mod threads;

use autograd::{Result, Tensor, Variable};

fn vector(values: &[f32]) -> Tensor {
    Tensor::from_slice(values, [values.len()]).unwrap()
}

fn parameter(values: &[f32]) -> Variable {
    Variable::parameter(vector(values))
}

#[track_caller]
fn grad_of(leaf: &Variable) -> Vec<f32> {
    leaf.grad().expect("the leaf has no gradient").to_vec()
}

/// The message and the kind of an error.
#[track_caller]
fn failure<T>(result: Result<T>) -> String {
    format!("{:?}", result.err().expect("the call succeeded"))
}
