//! One layer of a transformer's decoder.

use std::fmt::{self, Display, Formatter};

use super::TransformerLayerBuilder;
use super::parts::{FeedForward, Skip};
use crate::trace::run;
use crate::{AttentionMask, Float, LayerNorm, Module, MultiheadAttention, Parameters, Result, Variable};

const NAME: &str = "TransformerDecoderLayer";

/// Self-attention, attention to an encoder's output, and then a feed-forward network.
///
/// It takes two inputs, so it has a `forward` of its own and is not a [`Module`].
/// It has no second derivative.
///
/// ```
/// use nn::prelude::*;
///
/// let layer: TransformerDecoderLayer = TransformerDecoderLayer::builder(16, 4).feed_forward(64).build()?;
/// let target = Variable::constant(Tensor::randn([2, 10, 16]));
/// let memory = Variable::constant(Tensor::randn([2, 7, 16]));
/// let y = layer.forward_with(&target, &memory, &AttentionMask::new().causal(true), &AttentionMask::new())?;
/// assert_eq!(y.shape(), [2, 10, 16]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct TransformerDecoderLayer<T: Float = f32> {
    self_attn: MultiheadAttention<T>,
    multihead_attn: MultiheadAttention<T>,
    #[parameters(flatten)]
    feed_forward: FeedForward<T>,
    norm1: LayerNorm<T>,
    norm2: LayerNorm<T>,
    norm3: LayerNorm<T>,
    #[parameters(rename = "dropout")]
    skip: Skip,
}

impl<T: Float> TransformerDecoderLayer<T> {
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

    /// The attention to the encoder's output.
    pub fn multihead_attn(&self) -> &MultiheadAttention<T> {
        &self.multihead_attn
    }

    /// The output for `target` `[batch, L, d_model]` and `memory` `[batch, S, d_model]`, with no masks.
    /// Both may leave out the batch.
    pub fn forward(&self, target: &Variable<T>, memory: &Variable<T>) -> Result<Variable<T>> {
        self.forward_with(target, memory, &AttentionMask::new(), &AttentionMask::new())
    }

    /// [`forward`](Self::forward), with a mask on the self-attention and one on the attention to `memory`.
    pub fn forward_with(
        &self,
        target: &Variable<T>,
        memory: &Variable<T>,
        target_mask: &AttentionMask<T>,
        memory_mask: &AttentionMask<T>,
    ) -> Result<Variable<T>> {
        let to_itself = |x: &Variable<T>| self.self_attn.forward_with(x, x, x, target_mask);
        let to_memory = |x: &Variable<T>| self.multihead_attn.forward_with(x, memory, memory, memory_mask);
        run(self, || {
            let x = self.skip.around(target, &self.norm1, to_itself)?;
            let x = self.skip.around(&x, &self.norm2, to_memory)?;
            self.skip.around(&x, &self.norm3, |x| self.feed_forward.forward(x))
        })
    }
}

impl<T: Float> TransformerLayerBuilder<TransformerDecoderLayer<T>, T> {
    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<TransformerDecoderLayer<T>> {
        self.check(NAME)?;
        Ok(TransformerDecoderLayer {
            self_attn: self.attention(NAME)?,
            multihead_attn: self.attention(NAME)?,
            norm1: self.norm()?,
            norm2: self.norm()?,
            norm3: self.norm()?,
            skip: self.skip()?,
            feed_forward: self.into_feed_forward()?,
        })
    }
}

impl<T: Float> Display for TransformerDecoderLayer<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{NAME}(d_model={}, norm_first={})", self.self_attn.embed_dim(), self.skip.norm_first)
    }
}
