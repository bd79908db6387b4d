//! Scaled dot-product attention.

use tensor_core::fused::{Attention, AttentionSettings};
use tensor_core::shape::broadcast;
use tensor_core::{Float, Result, Tensor, ensure};

use crate::Variable;
use crate::graph::Op;

/// What attention is given beside its queries, keys and values. Masks broadcast to `[*, L, S]`, and
/// all of them apply.
#[derive(Clone, Debug)]
pub struct AttentionOptions<T: Float = f32> {
    settings: AttentionSettings,
    masks: Vec<Variable<T>>,
}

impl<T: Float> Default for AttentionOptions<T> {
    fn default() -> Self {
        Self { settings: AttentionSettings::default(), masks: Vec::new() }
    }
}

impl<T: Float> AttentionOptions<T> {
    /// No masks, no dropout, and a scale of one over the root of the head size.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets query `i` see only keys `0..=i`, with no mask in memory.
    #[must_use]
    pub fn causal(mut self, is_causal: bool) -> Self {
        self.settings.is_causal = is_causal;
        self
    }

    /// Drops each attention weight with this probability.
    #[must_use]
    pub fn dropout(mut self, probability: f64) -> Self {
        self.settings.dropout = probability;
        self
    }

    /// Multiplies the scores by `scale`.
    #[must_use]
    pub fn scale(mut self, scale: f64) -> Self {
        self.settings.scale = Some(scale);
        self
    }

    /// Lets a query see only the keys where `visible` is true.
    #[must_use]
    #[track_caller]
    pub fn mask(self, visible: &Tensor<bool>) -> Self {
        let bias = Tensor::scalar(T::zero()).where_(visible, &Tensor::scalar(T::neg_infinity()));
        self.additive_mask(&tensor_core::or_panic(bias).into())
    }

    /// Adds `bias` to the scaled scores. If it wants a gradient, that takes `L × S` values for each head.
    #[must_use]
    pub fn additive_mask(mut self, bias: &Variable<T>) -> Self {
        self.masks.push(bias.clone());
        self
    }
}

/// `softmax(query × keyᵀ * scale + masks) × value`, in memory that is linear in the lengths.
///
/// The shapes are `[*, L, E]`, `[*, S, E]` and `[*, S, V]`, whose leading dims broadcast, and the
/// result is `[*, L, V]`. A query that may see no key gets zeros. There is no second derivative.
pub fn scaled_dot_product_attention<T: Float>(
    query: &Variable<T>,
    key: &Variable<T>,
    value: &Variable<T>,
    options: &AttentionOptions<T>,
) -> Result<Variable<T>> {
    let shapes @ [queries, keys, values] = [query, key, value].map(Variable::shape);
    ensure!(
        shapes.iter().all(|shape| shape.len() >= 2),
        Shape,
        "attention: expected shapes [*, L, E], [*, S, E] and [*, S, V], got {queries:?}, {keys:?} and {values:?}"
    );
    let leading = shapes.map(|shape| &shape[..shape.len() - 2]);
    let leading = broadcast("attention", &broadcast("attention", leading[0], leading[1])?, leading[2])?;
    let (&heads, batch) = leading.split_last().unwrap_or((&1, &[]));
    let in_four_dims = |x: &Variable<T>, matrix: &[usize]| {
        x.expand([&leading, matrix].concat())?.reshape([batch.iter().product(), heads, matrix[0], matrix[1]])
    };

    let mut operands = Vec::new();
    for x in [query, key, value] {
        operands.push(in_four_dims(x, &x.shape()[x.rank() - 2..])?);
    }
    for mask in &options.masks {
        // Merging the leading dims may copy, so the last two stay as small as they are.
        let matrix = [-2, -1].map(|dim| mask.size(dim).unwrap_or(1));
        operands.push(in_four_dims(mask, &matrix).map_err(|error| error.context("attention: the mask"))?);
    }
    let shape = [leading.as_slice(), &[query.size(-2)?, value.size(-1)?]].concat();
    attend(&operands, options.settings)?.reshape(shape)
}

/// The weights `[*, L, S]` that [`scaled_dot_product_attention`] gives its values, before dropout.
pub fn attention_weights<T: Float>(
    query: &Variable<T>,
    key: &Variable<T>,
    options: &AttentionOptions<T>,
) -> Result<Variable<T>> {
    let weights = || {
        let scale = options.settings.scale.unwrap_or((query.size(-1)?.max(1) as f64).powf(-0.5));
        let mut scores = query.matmul(&key.t()?)? * scale;
        for mask in &options.masks {
            scores = scores.try_add(&mask.expand(scores.shape())?)?;
        }
        if options.settings.is_causal {
            let (queries, keys) = (query.size(-2)?, key.size(-2)?);
            let is_later = Tensor::from_fn([queries, keys], |at| at % keys > at / keys)?;
            scores = scores.masked_fill(&is_later, f64::NEG_INFINITY)?;
        }
        let sees_nothing = scores.eq(f64::NEG_INFINITY)?.all_dim(-1)?.unsqueeze(-1)?;
        scores.masked_fill(&sees_nothing, 0.0)?.softmax(-1)?.masked_fill(&sees_nothing, 0.0)
    };
    weights().map_err(|error| error.context("attention_weights"))
}

/// The operands are the queries, the keys, the values and then the masks, all in four dims.
fn attend<T: Float>(operands: &[Variable<T>], settings: AttentionSettings) -> Result<Variable<T>> {
    let masks: Vec<_> = operands[3..].iter().map(Variable::value).collect();
    let mut attention = Attention::new([0, 1, 2].map(|input| operands[input].value()), &masks, settings)?;
    let (count, op) = (operands.len(), Op::new("attention", operands));
    let output = attention.output(op.is_tracked())?;
    Ok(op.record_first_order(output, move |grad, inputs| {
        let gradients = attention.gradients(&grad.tensor(), (3..count).any(|mask| inputs.wants(mask)))?;
        // Each mask gets the gradient of the scores.
        (0..count).try_for_each(|input| inputs.set(input, || Ok(gradients[input.min(3)].clone().into())))
    }))
}
