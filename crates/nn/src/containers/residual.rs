//! A skip connection.

use tensor_core::ensure;

use crate::trace::{run, traced};
use crate::{Float, Module, Parameters, Result, Variable};

/// `x + inner(x)`. The inner layer must keep the shape, and its names start with `inner.`.
#[derive(Debug, Parameters)]
pub struct Residual<M> {
    inner: M,
}

impl<M> Residual<M> {
    /// Puts a skip connection around `inner`.
    pub fn new(inner: M) -> Self {
        Self { inner }
    }

    /// The layer inside.
    pub fn inner(&self) -> &M {
        &self.inner
    }
}

impl<T: Float, M: Module<T>> Module<T> for Residual<M> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            let change = traced(&self.inner, || self.inner.forward(x))?;
            let (needed, given) = (x.shape(), change.shape());
            ensure!(
                needed == given,
                Shape,
                "expected the inner layer to keep shape {needed:?}, got {given:?}"
            );
            x.try_add(&change)
        })
    }
}
