//! Optimizers, schedules and clipping against PyTorch, and against faults that other libraries had.

mod clip;
mod first_order;
mod lbfgs;
mod schedule;

use std::collections::HashMap;
use std::fmt::Debug;

use autograd::{Float, Tensor, Variable};
use optim::{ErrorKind, Result};
use tensor_core::StateDict;

/// The parameters that every case of `fixtures/pytorch.py` starts from.
fn start<T: Float>() -> Vec<Variable<T>> {
    [Tensor::linspace(-1.0, 2.0, 6), Tensor::linspace(0.5, 1.0, 2)].map(Variable::parameter).to_vec()
}

fn joined<T: Float>(parameters: &[Variable<T>]) -> Variable<T> {
    Variable::cat(parameters, 0).unwrap()
}

fn values<T: Float>(parameters: &[Variable<T>]) -> Vec<f64> {
    joined(parameters).value().cast().to_vec()
}

fn bowl<T: Float>(parameters: &[Variable<T>], step: usize) -> Variable<T> {
    let x = joined(parameters);
    ((&x - 0.1 * step as f64).square() + x.sin()).sum()
}

/// One weight with a gradient.
fn weight(value: f32, gradient: f32) -> Variable {
    let weight = Variable::parameter(Tensor::scalar(value));
    weight.set_grad(Tensor::scalar(gradient)).unwrap();
    weight
}

fn through_a_file(state: &StateDict) -> Result<StateDict> {
    StateDict::from_bytes(&state.to_bytes()?)
}

#[track_caller]
fn assert_matches_pytorch(case: &str, ours: &[f64], tolerance: f64) {
    let cases: HashMap<String, Vec<f64>> =
        serde_json::from_str(include_str!("../fixtures/pytorch.json")).unwrap();
    let theirs = &cases[case];
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    assert!(
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_close),
        "{case}:\n{ours:?}\n{theirs:?}"
    );
}

#[track_caller]
fn assert_invalid(result: Result<impl Debug>, message: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::InvalidParameter, message));
}
