//! Layers that map one variable to another.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use crate::{Float, Parameters, Result, Variable, no_grad, summary, trace};

/// A layer or a model with one input and one output.
///
/// A model with several inputs derives [`Parameters`] alone, and has a `forward` of its own.
pub trait Module<T: Float = f32>: Parameters<T> {
    /// The output for `x`.
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>>;

    /// [`summary`](crate::Layer::summary), with the shape that each layer gives for `x`.
    ///
    /// It runs `forward` once, in evaluation mode and without gradients, so the model is unchanged.
    fn summary_for(&self, x: &Variable<T>) -> Result<String> {
        let _modes = self.eval_scope();
        let calls = trace::record(|| no_grad(|| trace::traced(self, || self.forward(x))))?;
        Ok(summary::with_shapes(&self.outline(), &calls))
    }
}

impl<T: Float> Debug for dyn Module<T> + '_ {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())
    }
}

macro_rules! through_pointer {
    ($($pointer:ty),+) => {$(
        impl<T: Float, M: Module<T> + ?Sized> Module<T> for $pointer {
            fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
                (**self).forward(x)
            }
        }
    )+};
}

through_pointer!(&M, Box<M>, Arc<M>);
