//! Multi-head attention.

use std::fmt::{self, Display, Formatter};
use std::ptr;

use autograd::{packed_attention, scaled_dot_product_attention};
use tensor_core::{ensure, or_panic};

use super::AttentionMask;
use crate::layers::uniform_by_fan;
use crate::trace::run;
use crate::{Field, Float, Linear, Mode, Module, Outline, Parameters, Result, Variable, Visitor, init};

const INPUT_NAMES: [&str; 3] = ["query", "key", "value"];

/// Attention with several heads, between learned projections.
///
/// As a [`Module`] it is self-attention with no mask, on `[batch, L, embed_dim]` or `[L, embed_dim]`.
/// Its memory is linear in the length. It has no second derivative.
///
/// ```
/// use nn::prelude::*;
///
/// let attention: MultiheadAttention = MultiheadAttention::new(16, 4)?;
/// let target = Variable::constant(Tensor::randn([1, 5, 16]));
/// let source = Variable::constant(Tensor::randn([1, 3, 16]));
/// let is_padding = Tensor::from_vec(vec![false, false, true], [1, 3])?;
///
/// let mask = AttentionMask::new().key_padding_mask(&is_padding);
/// assert_eq!(attention.forward_with(&target, &source, &source, &mask)?.shape(), [1, 5, 16]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct MultiheadAttention<T: Float = f32> {
    #[parameters(flatten)]
    pub(super) weights: InputWeights<T>,
    pub(super) in_proj_bias: Option<Variable<T>>,
    pub(super) out_proj: Linear<T>,
    pub(super) mode: Mode,
    pub(super) num_heads: usize,
    pub(super) dropout: f64,
}

/// The weights that project queries, keys and values. PyTorch packs them if they have one shape.
#[derive(Debug)]
pub(super) enum InputWeights<T: Float> {
    Packed(Variable<T>),
    Apart([Variable<T>; 3]),
}

impl<T: Float> InputWeights<T> {
    fn named(&self) -> impl Iterator<Item = (&'static str, &Variable<T>)> {
        let (names, weights): (&[_], &[_]) = match self {
            Self::Packed(weight) => (&["in_proj_weight"], std::slice::from_ref(weight)),
            Self::Apart(weights) => (&["q_proj_weight", "k_proj_weight", "v_proj_weight"], weights),
        };
        names.iter().copied().zip(weights)
    }
}

impl<T: Float> Field<Visitor<T>> for InputWeights<T> {
    fn accept(&self, visitor: &mut Visitor<T>) {
        self.named().for_each(|(name, weight)| visitor.field(name, weight));
    }
}

impl<T: Float> Field<Outline> for InputWeights<T> {
    fn accept(&self, outline: &mut Outline) {
        self.named().for_each(|(name, weight)| outline.field(name, weight));
    }
}

impl<T: Float> MultiheadAttention<T> {
    /// The number of features of a query, and of the output.
    pub fn embed_dim(&self) -> usize {
        self.out_proj.out_features()
    }

    /// The number of heads.
    pub fn num_heads(&self) -> usize {
        self.num_heads
    }

    /// Lets each `query` `[batch, L, embed_dim]` attend to `key` `[batch, S, kdim]` and `value`
    /// `[batch, S, vdim]`. The output has the query's shape. All three may leave out the batch.
    pub fn forward_with(
        &self,
        query: &Variable<T>,
        key: &Variable<T>,
        value: &Variable<T>,
        mask: &AttentionMask<T>,
    ) -> Result<Variable<T>> {
        run(self, || {
            let scores = self.scores_shape(query, key)?;
            let (keys, values) = (key.shape(), value.shape());
            ensure!(
                keys.len() == values.len() && values.starts_with(&keys[..keys.len() - 1]),
                Shape,
                "expected a value for each key, got keys of shape {keys:?} and values of shape {values:?}"
            );
            let dropout = if self.mode.is_training() { self.dropout } else { 0.0 };
            let options = mask.options(&scores)?.dropout(dropout);
            let heads = match &self.weights {
                InputWeights::Packed(weight) if ptr::eq(query, key) && ptr::eq(key, value) => {
                    let all = self.project(INPUT_NAMES[0], query, weight, self.in_proj_bias.as_ref())?;
                    packed_attention(&all, &options)?
                }
                _ => {
                    let (queries, keys) = (self.heads(0, query)?, self.heads(1, key)?);
                    scaled_dot_product_attention(&queries, &keys, &self.heads(2, value)?, &options)?
                }
            };
            self.out_proj.forward(&heads.transpose(-3, -2)?.reshape(query.shape())?)
        })
    }

    /// How much each query attends to each key, before dropout: `[batch, heads, L, S]`.
    pub fn attention_weights(
        &self,
        query: &Variable<T>,
        key: &Variable<T>,
        mask: &AttentionMask<T>,
    ) -> Result<Variable<T>> {
        run(self, || {
            let options = mask.options(&self.scores_shape(query, key)?)?;
            autograd::attention_weights(&self.heads(0, query)?, &self.heads(1, key)?, &options)
        })
    }

    /// Draws the weights again and zeroes the biases. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_parameters(&self) {
        or_panic(self.initialize());
    }

    pub(super) fn initialize(&self) -> Result<()> {
        self.weights.named().try_for_each(|(_, weight)| init::xavier_uniform(weight))?;
        uniform_by_fan(self.out_proj.weight(), self.embed_dim())?;
        self.in_proj_bias.iter().chain(self.out_proj.bias()).try_for_each(init::zeros)
    }

    fn scores_shape(&self, query: &Variable<T>, key: &Variable<T>) -> Result<Vec<usize>> {
        let (queries, keys) = (query.shape(), key.shape());
        ensure!(
            matches!(queries.len(), 2 | 3),
            Shape,
            "expected a query of shape [batch, length, features] or [length, features], got {queries:?}"
        );
        let batch = &queries[..queries.len() - 2];
        ensure!(
            keys.len() == queries.len() && keys.starts_with(batch),
            Shape,
            "expected queries and keys with the same batch, got shapes {queries:?} and {keys:?}"
        );
        Ok([batch, &[self.num_heads, queries[batch.len()], keys[batch.len()]]].concat())
    }

    /// Projects the queries, keys or values, and views them as `[batch, heads, length, head size]`.
    fn heads(&self, input: usize, x: &Variable<T>) -> Result<Variable<T>> {
        let embed_dim = self.embed_dim();
        // Narrowing the projected input instead would cost a pass over it in the backward pass.
        let part = |packed: &Variable<T>| packed.narrow(0, input * embed_dim, embed_dim);
        let weight = match &self.weights {
            InputWeights::Packed(packed) => part(packed)?,
            InputWeights::Apart(weights) => weights[input].clone(),
        };
        let bias = self.in_proj_bias.as_ref().map(part).transpose()?;
        self.project(INPUT_NAMES[input], x, &weight, bias.as_ref())
    }

    fn project(
        &self,
        name: &str,
        x: &Variable<T>,
        weight: &Variable<T>,
        bias: Option<&Variable<T>>,
    ) -> Result<Variable<T>> {
        let (features, shape, size) = (weight.shape()[1], x.shape(), self.embed_dim() / self.num_heads);
        ensure!(
            shape.last() == Some(&features),
            Shape,
            "expected {features} features in the last dimension of the {name}, got shape {shape:?}"
        );
        let split = [&shape[..shape.len() - 1], &[weight.shape()[0] / size, size]].concat();
        x.linear(weight, bias)?.reshape(split)?.transpose(-3, -2)
    }
}

impl<T: Float> Module<T> for MultiheadAttention<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        self.forward_with(x, x, x, &AttentionMask::new())
    }
}

impl<T: Float> Display for MultiheadAttention<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "MultiheadAttention(embed_dim={}, heads={}, ", self.embed_dim(), self.num_heads)?;
        if let InputWeights::Apart([_, key, value]) = &self.weights {
            write!(f, "kdim={}, vdim={}, ", key.shape()[1], value.shape()[1])?;
        }
        write!(f, "dropout={}, bias={})", self.dropout, self.in_proj_bias.is_some())
    }
}
