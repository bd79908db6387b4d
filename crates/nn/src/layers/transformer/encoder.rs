//! One layer of a transformer's encoder.

use std::fmt::{self, Display, Formatter};

use super::TransformerLayerBuilder;
use super::parts::{FeedForward, Skip};
use crate::trace::run;
use crate::{AttentionMask, Float, LayerNorm, Module, MultiheadAttention, Parameters, Result, Variable};

const NAME: &str = "TransformerEncoderLayer";

/// Self-attention and then a feed-forward network, on `[batch, length, d_model]` or `[length, d_model]`.
///
/// With a causal mask it is the block of a language model such as GPT. It has no second derivative.
///
/// ```
/// use nn::prelude::*;
///
/// let layer: TransformerEncoderLayer =
///     TransformerEncoderLayer::builder(16, 4).feed_forward(64).activation(Gelu).norm_first(true).build()?;
/// let x = Variable::constant(Tensor::randn([2, 10, 16]));
/// assert_eq!(layer.forward_with(&x, &AttentionMask::new().causal(true))?.shape(), [2, 10, 16]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct TransformerEncoderLayer<T: Float = f32> {
    self_attn: MultiheadAttention<T>,
    #[parameters(flatten)]
    feed_forward: FeedForward<T>,
    norm1: LayerNorm<T>,
    norm2: LayerNorm<T>,
    #[parameters(rename = "dropout")]
    skip: Skip,
}

impl<T: Float> TransformerEncoderLayer<T> {
    /// A layer with the default options. `heads` must divide `d_model`.
    pub fn new(d_model: usize, heads: usize) -> Result<Self> {
        Self::builder(d_model, heads).build()
    }

    /// Starts a layer with other options.
    pub fn builder(d_model: usize, heads: usize) -> TransformerLayerBuilder<Self, T> {
        TransformerLayerBuilder::new(d_model, heads)
    }

    /// The self-attention.
    pub fn self_attn(&self) -> &MultiheadAttention<T> {
        &self.self_attn
    }

    /// [`forward`](Module::forward), with a mask on the self-attention.
    pub fn forward_with(&self, x: &Variable<T>, mask: &AttentionMask<T>) -> Result<Variable<T>> {
        run(self, || {
            let x = self.skip.around(x, &self.norm1, |x| self.self_attn.forward_with(x, x, x, mask))?;
            self.skip.around(&x, &self.norm2, |x| self.feed_forward.forward(x))
        })
    }
}

impl<T: Float> TransformerLayerBuilder<TransformerEncoderLayer<T>, T> {
    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<TransformerEncoderLayer<T>> {
        self.check(NAME)?;
        Ok(TransformerEncoderLayer {
            self_attn: self.attention(NAME)?,
            norm1: self.norm()?,
            norm2: self.norm()?,
            skip: self.skip()?,
            feed_forward: self.into_feed_forward()?,
        })
    }
}

impl<T: Float> Module<T> for TransformerEncoderLayer<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        self.forward_with(x, &AttentionMask::new())
    }
}

impl<T: Float> Display for TransformerEncoderLayer<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{NAME}(d_model={}, norm_first={})", self.self_attn.embed_dim(), self.skip.norm_first)
    }
}
