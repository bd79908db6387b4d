//! A closure as a layer.

use std::fmt::{self, Debug, Formatter};

use crate::trace::run;
use crate::{Float, Module, Parameters, Result, Variable};

type Function<T> = dyn Fn(&Variable<T>) -> Result<Variable<T>> + Send + Sync;

/// A closure as a layer. What it captures is neither trained nor saved: derive a struct for that.
///
/// ```
/// use nn::prelude::*;
///
/// let model: Sequential = Sequential::new().add_layer(Lambda::new(|x| x.mean_dim(1)));
/// assert_eq!(model.forward(&Variable::constant(Tensor::ones([2, 5, 3])))?.shape(), [2, 3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Parameters)]
pub struct Lambda<T: Float = f32> {
    #[parameters(skip)]
    function: Box<Function<T>>,
}

impl<T: Float> Lambda<T> {
    /// The layer whose `forward` is `function`.
    pub fn new(function: impl Fn(&Variable<T>) -> Result<Variable<T>> + Send + Sync + 'static) -> Self {
        Self { function: Box::new(function) }
    }
}

impl<T: Float> Module<T> for Lambda<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || (self.function)(x))
    }
}

impl<T: Float> Debug for Lambda<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("Lambda")
    }
}
