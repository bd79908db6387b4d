//! One step of the optimizer, which numbers that are not finite never get past.

use std::collections::HashMap;

use autograd::{Variable, enable_grad};
use nn::{IntBuffer, Parameters};
use optim::{Optimizer, clip_grad_norm, clip_grad_value};
use tensor_core::{Float, Result, Tensor, ensure};

use crate::batch::{Batch, FromBatch};
use crate::metric::Tally;
use crate::objective::Objective;
use crate::ranks::Ranks;

pub struct Stepper<'a, T: Float> {
    pub optimizer: Box<dyn Optimizer<T> + 'a>,
    pub max_norm: Option<f64>,
    pub max_value: Option<f64>,
    /// The optimizer's parameters, and the model's name for each that is the model's.
    parameters: Vec<Variable<T>>,
    names: Vec<Option<String>>,
    buffers: Vec<Variable<T>>,
    int_buffers: Vec<IntBuffer>,
}

impl<'a, T: Float> Stepper<'a, T> {
    pub fn new(model: &dyn Parameters<T>, optimizer: Box<dyn Optimizer<T> + 'a>) -> Self {
        let mut names: HashMap<_, _> = model
            .named_parameters()
            .into_iter()
            .map(|(name, parameter)| (parameter.leaf_id(), name))
            .collect();
        let parameters = optimizer.parameters().to_vec();
        Self {
            optimizer,
            max_norm: None,
            max_value: None,
            names: parameters.iter().map(|parameter| names.remove(&parameter.leaf_id())).collect(),
            parameters,
            buffers: model.named_buffers().into_iter().map(|(_, buffer)| buffer).collect(),
            int_buffers: model.named_int_buffers().into_iter().map(|(_, buffer)| buffer).collect(),
        }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.names.iter().any(Option::is_some),
            InvalidParameter,
            "the optimizer holds none of this model's parameters"
        );
        for limit in [self.max_norm, self.max_value].into_iter().flatten() {
            ensure!(limit > 0.0, InvalidParameter, "gradients must be clipped to above 0, got {limit}");
        }
        Ok(())
    }

    /// Steps on the loss that every rank's `batches` would have as one batch, and returns that loss.
    pub fn step<X: FromBatch, Y: FromBatch>(
        &mut self,
        objective: &Objective<X, Y, T>,
        batches: &[Batch<X, Y>],
        tallies: &mut [Tally],
        ranks: &mut dyn Ranks,
    ) -> Result<f64> {
        // L-BFGS evaluates many times. Only the first, at the weights of before the step, is tallied.
        let mut tallies = Some(tallies);
        let differentiate = &mut || {
            let mean_loss = backpropagate(objective, batches, &self.parameters, tallies.take(), ranks)?;
            check_finite("the gradient of", &self.parameters, &self.names, Variable::grad)?;
            self.max_value.map(|limit| clip_grad_value(&self.parameters, limit)).transpose()?;
            self.max_norm.map(|limit| clip_grad_norm(&self.parameters, limit)).transpose()?;
            Ok(T::from_f64(mean_loss))
        };

        // A forward pass has moved the running statistics before its loss can be seen.
        let statistics: Vec<_> = self.buffers.iter().map(Variable::value).collect();
        let counts: Vec<_> = self.int_buffers.iter().map(IntBuffer::value).collect();
        let stepped = self.optimizer.step_with_gradients(differentiate);
        if stepped.is_err() {
            self.optimizer.zero_grad();
            self.buffers.iter().zip(statistics).try_for_each(|(buffer, value)| buffer.set_value(value))?;
            self.int_buffers.iter().zip(counts).try_for_each(|(buffer, value)| buffer.set_value(value))?;
        }
        Ok(stepped?.as_f64())
    }

    /// Finite gradients can still overflow a weight, which no checkpoint or finished run may hold.
    pub fn check_weights(&self) -> Result<()> {
        let trained = |parameter: &Variable<T>| parameter.requires_grad().then(|| parameter.value());
        check_finite("the value of", &self.parameters, &self.names, trained)
    }
}

/// Gives `parameters` the gradients of the weighted mean of all batches' losses, and returns that mean.
fn backpropagate<X: FromBatch, Y: FromBatch, T: Float>(
    objective: &Objective<X, Y, T>,
    batches: &[Batch<X, Y>],
    parameters: &[Variable<T>],
    mut tallies: Option<&mut [Tally]>,
    ranks: &mut dyn Ranks,
) -> Result<f64> {
    let rows: usize = batches.iter().map(|batch| batch.rows).sum();
    // The total weight is known only after the last batch. Until then the rows stand in for it.
    let mut assumed_weight = rows as f64;
    let mut own = Tally::default();
    for batch in batches {
        let (loss, weight) = enable_grad(|| objective.loss(batch, tallies.as_deref_mut()))?;
        let value = loss.item()?.as_f64();
        ensure!(value.is_finite() || weight == 0.0, NonFinite, "the loss is {value}");
        if batches.len() == 1 {
            assumed_weight = weight;
        }
        let share = if weight == 0.0 { 0.0 } else { weight / assumed_weight };
        loss.backward_with(Tensor::try_full(loss.shape(), T::from_f64(share))?, false)?;
        own.add(Tally::of_mean(value, weight));
    }
    if own.count > 0.0 && own.count != assumed_weight {
        for parameter in parameters {
            let Some(gradient) = parameter.grad() else { continue };
            parameter.set_grad(gradient * (assumed_weight / own.count))?;
        }
    }

    let mut all = own;
    ranks.sum(std::slice::from_mut(&mut all))?;
    ensure!(all.count > 0.0, NonFinite, "the loss is NaN, since every label is ignored or weighs nothing");
    ranks.combine(rows, own.count)?;
    Ok(all.mean())
}

fn check_finite<T: Float>(
    what: &str,
    parameters: &[Variable<T>],
    names: &[Option<String>],
    tensor_of: impl Fn(&Variable<T>) -> Option<Tensor<T>>,
) -> Result<()> {
    for (parameter, name) in parameters.iter().zip(names) {
        let Some(tensor) = tensor_of(parameter) else { continue };
        // A finite sum proves it at the speed of reading. Any other may have merely overflowed.
        let is_finite = tensor.sum().item()?.is_finite() || tensor.isfinite().all();
        let name = name.as_deref().unwrap_or("a parameter outside the model");
        ensure!(is_finite, NonFinite, "{what} {name} is infinite or NaN");
    }
    Ok(())
}
