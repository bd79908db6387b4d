//! A layer that is run again in the backward pass, to save memory.

use std::sync::Arc;

use autograd::checkpoint;

use crate::{Float, Layer, Module, Outline, Parameters, Result, Variable, Visitor};

/// A layer that keeps only its input and output for the backward pass, which runs it a second time.
///
/// Its gradients, its names and its summary are those of the layer. Dropout draws the same masks
/// again, and running statistics move once. Hooks inside it run both times, because they may replace
/// a value: one that only watches can skip the second by asking [`is_recomputing`](crate::is_recomputing).
///
/// ```
/// use nn::prelude::*;
///
/// let layer: TransformerEncoderLayer = TransformerEncoderLayer::new(16, 4)?;
/// let block = Checkpointed::new(layer);
/// let x = Variable::constant(Tensor::randn([2, 10, 16]));
/// block.forward(&x)?.sum().backward()?;
///
/// let mask = AttentionMask::new().causal(true);
/// block.call(&[&x], move |layer, inputs| layer.forward_with(&inputs[0], &mask))?.sum().backward()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Checkpointed<M> {
    /// Shared with the graphs that will run it again.
    inner: Arc<M>,
}

impl<M: Send + Sync + 'static> Checkpointed<M> {
    /// Checkpoints each call of `inner`.
    pub fn new(inner: M) -> Self {
        Self { inner: Arc::new(inner) }
    }

    /// The layer inside. Calling it directly keeps its activations.
    pub fn inner(&self) -> &M {
        &self.inner
    }

    /// Checkpoints `forward(layer, inputs)`, for a layer that takes masks or several inputs.
    pub fn call<T: Float>(
        &self,
        inputs: &[&Variable<T>],
        forward: impl Fn(&M, &[Variable<T>]) -> Result<Variable<T>> + Send + Sync + 'static,
    ) -> Result<Variable<T>> {
        let inner = Arc::clone(&self.inner);
        checkpoint(inputs, move |inputs| forward(&inner, inputs))
    }
}

impl<T: Float, M: Module<T> + 'static> Module<T> for Checkpointed<M> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        self.call(&[x], |inner, inputs| inner.forward(&inputs[0]))
    }
}

impl<T: Float, M: Parameters<T>> Parameters<T> for Checkpointed<M> {
    fn visit(&self, visitor: &mut Visitor<T>) {
        self.inner.visit(visitor);
    }
}

impl<M: Layer> Layer for Checkpointed<M> {
    fn outline(&self) -> Outline {
        self.inner.outline()
    }
}
