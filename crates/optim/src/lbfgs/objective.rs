//! What L-BFGS minimises, and how it moves the parameters.

use autograd::Variable;
use tensor_core::formula::Update;
use tensor_core::{Float, Result, Tensor};

/// The loss as a function of one flat vector.
pub struct Objective<'a, T: Float> {
    pub parameters: &'a [Variable<T>],
    pub differentiate: &'a mut dyn FnMut() -> Result<T>,
    pub evaluations: usize,
}

impl<T: Float> Objective<'_, T> {
    /// The loss and the flat gradient.
    pub fn evaluate(&mut self) -> Result<(f64, Tensor<T>)> {
        self.evaluations += 1;
        self.parameters.iter().for_each(Variable::zero_grad);
        let loss = (self.differentiate)()?.as_f64();
        let parts = self.parameters.iter().map(|parameter| match parameter.grad() {
            Some(gradient) => gradient.reshape([gradient.numel()]),
            None => Tensor::try_zeros([parameter.numel()]),
        });
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        Ok((loss, Tensor::cat(&parts, 0)?))
    }

    pub fn position(&self) -> Vec<Tensor<T>> {
        self.parameters.iter().map(Variable::value).collect()
    }

    pub fn go_to(&self, position: &[Tensor<T>]) -> Result<()> {
        self.parameters.iter().zip(position).try_for_each(|(leaf, value)| leaf.set_value(value.clone()))
    }

    pub fn go_along(&self, origin: &[Tensor<T>], direction: &Tensor<T>, length: f64) -> Result<()> {
        self.go_to(origin)?;
        let mut offset = 0;
        for parameter in self.parameters {
            let part = direction.narrow(0, offset, parameter.numel())?.reshape(parameter.shape())?;
            offset += parameter.numel();
            // The memory may hold moves from before it was frozen.
            if parameter.requires_grad() {
                parameter.update(Update::AddScaled(length), &mut [], &[&part])?;
            }
        }
        Ok(())
    }
}
