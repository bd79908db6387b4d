//! The options of multi-head attention.

use std::marker::PhantomData;

use tensor_core::ensure;

use super::multihead::{InputWeights, MultiheadAttention};
use crate::layers::zeros;
use crate::options::{check_fraction, check_size};
use crate::{Device, Float, Linear, Mode, Result};

/// The options of [`MultiheadAttention`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MultiheadAttentionBuilder<T: Float = f32> {
    embed_dim: usize,
    num_heads: usize,
    dropout: f64,
    bias: bool,
    kdim: usize,
    vdim: usize,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> MultiheadAttention<T> {
    /// A layer with biases and no dropout. `num_heads` must divide `embed_dim`.
    pub fn new(embed_dim: usize, num_heads: usize) -> Result<Self> {
        Self::builder(embed_dim, num_heads).build()
    }

    /// Starts a layer with other options.
    pub fn builder(embed_dim: usize, num_heads: usize) -> MultiheadAttentionBuilder<T> {
        MultiheadAttentionBuilder {
            embed_dim,
            num_heads,
            dropout: 0.0,
            bias: true,
            kdim: embed_dim,
            vdim: embed_dim,
            device: Device::Cpu,
            element: PhantomData,
        }
    }
}

impl<T: Float> MultiheadAttentionBuilder<T> {
    setters! {
        /// The probability of dropping an attention weight in training. The default is 0.
        dropout: f64,
        /// Whether the projections add a bias. By default they do.
        bias: bool,
        /// The number of features of a key. The default is `embed_dim`.
        kdim: usize,
        /// The number of features of a value. The default is `embed_dim`.
        vdim: usize,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<MultiheadAttention<T>> {
        const NAME: &str = "MultiheadAttention";
        let Self { embed_dim, num_heads, dropout, bias, kdim, vdim, device, .. } = self;
        for (name, size) in
            [("embed_dim", embed_dim), ("num_heads", num_heads), ("kdim", kdim), ("vdim", vdim)]
        {
            check_size(NAME, name, size)?;
        }
        ensure!(
            embed_dim.is_multiple_of(num_heads),
            InvalidParameter,
            "{NAME}: {num_heads} heads do not divide {embed_dim} features"
        );
        check_fraction(NAME, "dropout", dropout)?;

        let packed_rows = embed_dim.saturating_mul(3);
        let weights = if kdim == embed_dim && vdim == embed_dim {
            InputWeights::Packed(zeros(&[packed_rows, embed_dim], device)?)
        } else {
            let [query, key, value] = [embed_dim, kdim, vdim].map(|size| zeros(&[embed_dim, size], device));
            InputWeights::Apart([query?, key?, value?])
        };
        let layer = MultiheadAttention {
            weights,
            in_proj_bias: bias.then(|| zeros(&[packed_rows], device)).transpose()?,
            out_proj: Linear::builder(embed_dim, embed_dim).bias(bias).device(device).build()?,
            mode: Mode::default(),
            num_heads,
            dropout,
        };
        layer.initialize()?;
        Ok(layer)
    }
}
