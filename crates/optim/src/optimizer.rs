//! What every optimizer can do.

use std::collections::HashSet;

use autograd::{Variable, enable_grad};
use tensor_core::{Float, Result, StateDict, bail, ensure};

/// Changes parameters so as to lower a loss.
///
/// A parameter without a gradient, frozen or unused, is left as it is, and does not decay.
pub trait Optimizer<T: Float = f32>: Send + Sync {
    /// Moves each parameter by its gradient. L-BFGS needs [`step_with`](Self::step_with) instead.
    fn step(&mut self) -> Result<()>;

    /// Sets every gradient back to `None`.
    fn zero_grad(&self) {
        self.parameters().iter().for_each(Variable::zero_grad);
    }

    /// A whole step: clears the gradients, calls `loss`, differentiates its result and moves the
    /// parameters. L-BFGS calls `loss` several times. Returns the loss from before the step.
    fn step_with(&mut self, mut loss: impl FnMut() -> Result<Variable<T>>) -> Result<T>
    where
        Self: Sized,
    {
        self.step_with_gradients(&mut || {
            let loss = enable_grad(&mut loss)?;
            loss.backward()?;
            loss.item()
        })
    }

    /// [`step_with`](Self::step_with) for a closure that calls `backward` itself, so that it can
    /// accumulate or clip the gradients. If the closure fails, no parameter changes.
    fn step_with_gradients(&mut self, differentiate: &mut dyn FnMut() -> Result<T>) -> Result<T> {
        self.zero_grad();
        let loss = differentiate()?;
        self.step()?;
        Ok(loss)
    }

    /// The parameters of all groups, each once.
    fn parameters(&self) -> &[Variable<T>];

    /// The learning rate of each group.
    fn learning_rates(&self) -> Vec<f64>;

    /// Sets the learning rates, one for each group.
    fn set_learning_rates(&mut self, rates: &[f64]) -> Result<()>;

    /// Sets the momentum of every group, which in Adam and its kin is the first of the betas.
    fn set_momentum(&mut self, _momentum: f64) -> Result<()> {
        bail!(InvalidParameter, "set_momentum: this optimizer has no momentum")
    }

    /// The learning rates, and all that past steps left behind. No tensor data is copied.
    fn state_dict(&self) -> Result<StateDict>;

    /// Goes on from the state of an optimizer of the same kind, over parameters of the same shapes.
    /// Options other than the rates stay as they were built. On an error nothing changes.
    fn load_state_dict(&mut self, state: &StateDict) -> Result<()>;
}

macro_rules! through_pointer {
    ($($pointer:ty),+) => {$(
        impl<T: Float, O: Optimizer<T> + ?Sized> Optimizer<T> for $pointer {
            fn step(&mut self) -> Result<()> {
                (**self).step()
            }

            fn zero_grad(&self) {
                (**self).zero_grad();
            }

            fn step_with_gradients(&mut self, differentiate: &mut dyn FnMut() -> Result<T>) -> Result<T> {
                (**self).step_with_gradients(differentiate)
            }

            fn parameters(&self) -> &[Variable<T>] {
                (**self).parameters()
            }

            fn learning_rates(&self) -> Vec<f64> {
                (**self).learning_rates()
            }

            fn set_learning_rates(&mut self, rates: &[f64]) -> Result<()> {
                (**self).set_learning_rates(rates)
            }

            fn set_momentum(&mut self, momentum: f64) -> Result<()> {
                (**self).set_momentum(momentum)
            }

            fn state_dict(&self) -> Result<StateDict> {
                (**self).state_dict()
            }

            fn load_state_dict(&mut self, state: &StateDict) -> Result<()> {
                (**self).load_state_dict(state)
            }
        }
    )+};
}

through_pointer!(&mut O, Box<O>);

/// The variables without repeats, so that a tied weight is stepped, or clipped, once.
pub fn distinct_leaves<T: Float>(variables: &[Variable<T>]) -> Result<Vec<Variable<T>>> {
    let mut seen = HashSet::new();
    let mut leaves = Vec::new();
    for (index, variable) in variables.iter().enumerate() {
        let Some(id) = variable.leaf_id() else {
            bail!(InvalidParameter, "variable {index} is the result of an op, not a parameter");
        };
        if seen.insert(id) {
            leaves.push(variable.clone());
        }
    }
    ensure!(!leaves.is_empty(), InvalidParameter, "expected at least one parameter, got none");
    Ok(leaves)
}

pub fn check_rates(rates: &[f64], groups: usize) -> Result<()> {
    let given = rates.len();
    ensure!(given == groups, InvalidParameter, "expected a rate for each of {groups} groups, got {given}");
    rates.iter().try_for_each(|&rate| crate::options::non_negative("the learning rate", rate))
}
