//! What encoder and decoder layers are both made of.

use crate::trace::traced;
use crate::{Dropout, Field, Float, LayerNorm, Linear, Module, Parameters, Result, Variable};

#[derive(Debug, Parameters)]
pub(super) struct FeedForward<T: Float> {
    pub linear1: Linear<T>,
    pub activation: Box<dyn Module<T>>,
    pub dropout: Dropout,
    pub linear2: Linear<T>,
}

impl<T: Float> Module<T> for FeedForward<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        traced(self, || {
            let hidden = self.activation.forward(&self.linear1.forward(x)?)?;
            self.linear2.forward(&self.dropout.forward(&hidden)?)
        })
    }
}

/// How a block is joined to its input.
#[derive(Debug)]
pub(super) struct Skip {
    pub dropout: Dropout,
    pub norm_first: bool,
}

impl Skip {
    /// `x + block(norm(x))` or `norm(x + block(x))`, with dropout on the block's output.
    pub fn around<T: Float>(
        &self,
        x: &Variable<T>,
        norm: &LayerNorm<T>,
        block: impl FnOnce(&Variable<T>) -> Result<Variable<T>>,
    ) -> Result<Variable<T>> {
        let skip = |input: &Variable<T>| x.try_add(&self.dropout.forward(&block(input)?)?);
        if self.norm_first { skip(&norm.forward(x)?) } else { norm.forward(&skip(x)?) }
    }
}

impl<V> Field<V> for Skip
where
    Dropout: Field<V>,
{
    fn accept(&self, visitor: &mut V) {
        self.dropout.accept(visitor);
    }
}
