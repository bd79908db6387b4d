//! The options that encoder and decoder layers share.

use std::marker::PhantomData;

use super::parts::{FeedForward, Skip};
use crate::layers::uniform_by_fan;
use crate::options::{check_fraction, check_non_negative, check_size};
use crate::{Device, Dropout, Float, LayerNorm, Linear, Module, MultiheadAttention, Relu, Result};

/// The options of `L`, a [`TransformerEncoderLayer`](crate::TransformerEncoderLayer) or a
/// [`TransformerDecoderLayer`](crate::TransformerDecoderLayer).
#[derive(Debug)]
#[must_use]
pub struct TransformerLayerBuilder<L, T: Float = f32> {
    d_model: usize,
    heads: usize,
    feed_forward: usize,
    dropout: f64,
    activation: Box<dyn Module<T>>,
    norm_first: bool,
    layer_norm_eps: f64,
    bias: bool,
    device: Device,
    layer: PhantomData<L>,
}

impl<L, T: Float> TransformerLayerBuilder<L, T> {
    setters! {
        /// The width of the feed-forward network. The default is 2048.
        #[doc(alias = "dim_feedforward")]
        feed_forward: usize,
        /// The probability of every dropout in the layer. The default is 0.1.
        dropout: f64,
        /// Whether each norm comes before its block. By default it comes after the skip connection.
        norm_first: bool,
        /// What the norms add to the variance. The default is 1e-5.
        layer_norm_eps: f64,
        /// Whether the projections and the norms add a bias. By default they do.
        bias: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// The activation of the feed-forward network. The default is [`Relu`].
    pub fn activation(mut self, activation: impl Module<T> + 'static) -> Self {
        self.activation = Box::new(activation);
        self
    }

    pub(super) fn new(d_model: usize, heads: usize) -> Self {
        Self {
            d_model,
            heads,
            feed_forward: 2048,
            dropout: 0.1,
            activation: Box::new(Relu),
            norm_first: false,
            layer_norm_eps: 1e-5,
            bias: true,
            device: Device::Cpu,
            layer: PhantomData,
        }
    }

    /// Checks the options under the names that the user knows them by.
    pub(super) fn check(&self, layer: &str) -> Result<()> {
        check_size(layer, "d_model", self.d_model)?;
        check_size(layer, "feed_forward", self.feed_forward)?;
        check_fraction(layer, "dropout", self.dropout)?;
        check_non_negative(layer, "layer_norm_eps", self.layer_norm_eps)
    }

    pub(super) fn attention(&self, layer: &str) -> Result<MultiheadAttention<T>> {
        let options = MultiheadAttention::builder(self.d_model, self.heads).dropout(self.dropout);
        options.bias(self.bias).device(self.device).build().map_err(|error| error.context(layer))
    }

    pub(super) fn norm(&self) -> Result<LayerNorm<T>> {
        LayerNorm::builder([self.d_model])
            .eps(self.layer_norm_eps)
            .bias(self.bias)
            .device(self.device)
            .build()
    }

    pub(super) fn skip(&self) -> Result<Skip> {
        Ok(Skip { dropout: Dropout::new(self.dropout)?, norm_first: self.norm_first })
    }

    pub(super) fn into_feed_forward(self) -> Result<FeedForward<T>> {
        Ok(FeedForward {
            linear1: self.linear(self.d_model, self.feed_forward)?,
            linear2: self.linear(self.feed_forward, self.d_model)?,
            dropout: Dropout::new(self.dropout)?,
            activation: self.activation,
        })
    }

    /// Starts as in PyTorch. A lone `Linear`'s larger weights would drown the skip connection.
    fn linear(&self, in_features: usize, out_features: usize) -> Result<Linear<T>> {
        let linear =
            Linear::builder(in_features, out_features).bias(self.bias).device(self.device).build()?;
        for parameter in [linear.weight()].into_iter().chain(linear.bias()) {
            uniform_by_fan(parameter, in_features)?;
        }
        Ok(linear)
    }
}
