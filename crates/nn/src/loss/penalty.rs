//! Penalties on the size of weights, to scale and add to a loss.

use autograd::Variable;
use tensor_core::{Float, Result, Tensor};

/// The sum of the absolute values of all `parameters`.
pub fn l1_penalty<T: Float>(parameters: &[Variable<T>]) -> Result<Variable<T>> {
    total(parameters, Variable::abs)
}

/// The sum of the squares of all `parameters`.
///
/// With plain SGD, adding `l2_penalty(..)? * (decay / 2.0)` to the loss is a weight decay of `decay`.
pub fn l2_penalty<T: Float>(parameters: &[Variable<T>]) -> Result<Variable<T>> {
    total(parameters, Variable::square)
}

fn total<T: Float>(parameters: &[Variable<T>], term: fn(&Variable<T>) -> Variable<T>) -> Result<Variable<T>> {
    let zero = Variable::from(Tensor::scalar(T::zero()));
    parameters.iter().try_fold(zero, |sum, parameter| sum.try_add(&term(parameter).sum()))
}
