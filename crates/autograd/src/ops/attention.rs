//! Scaled dot-product attention.

use tensor_core::fused::{Attention, AttentionSettings};
use tensor_core::shape::{broadcast, with_size};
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
    let operands =
        [query, key, value].into_iter().map(|x| in_four_dims(x, &leading)).collect::<Result<Vec<_>>>()?;
    let shape = [leading.as_slice(), &[query.size(-2)?, value.size(-1)?]].concat();
    attend(&operands, [0, 1, 2].map(|input| operands[input].value()), &leading, options)?.reshape(shape)
}

/// [`scaled_dot_product_attention`] for queries, keys and values that are joined along the heads, as
/// `[*, 3 × heads, L, E]`. Their gradient is then written in one piece.
#[doc(hidden)]
pub fn packed_attention<T: Float>(
    packed: &Variable<T>,
    options: &AttentionOptions<T>,
) -> Result<Variable<T>> {
    let (heads, given) = (packed.size(-3)? / 3, packed.shape());
    ensure!(
        3 * heads == packed.size(-3)?,
        Shape,
        "attention: expected shape [*, 3 × heads, L, E], got {given:?}"
    );
    let shape = with_size(given, given.len() - 3, heads);
    let packed = in_four_dims(packed, &given[..given.len() - 2])?;
    let part = |input: usize| packed.tensor().narrow(1, input * heads, heads);
    let inputs = [part(0)?, part(1)?, part(2)?];
    attend(&[packed], inputs, &shape[..shape.len() - 2], options)?.reshape(shape)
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

/// `x` as `[batch, heads, rows, columns]`, after it is expanded to the `leading` dims.
fn in_four_dims<T: Float>(x: &Variable<T>, leading: &[usize]) -> Result<Variable<T>> {
    let (&heads, batch) = leading.split_last().unwrap_or((&1, &[]));
    // Merging the leading dims may copy, so the last two of a mask stay as small as they are.
    let [rows, columns] = [-2, -1].map(|dim| x.size(dim).unwrap_or(1));
    x.expand([leading, &[rows, columns]].concat())?.reshape([batch.iter().product(), heads, rows, columns])
}

/// `inputs` are the values of three `operands`, or the parts of one.
fn attend<T: Float>(
    operands: &[Variable<T>],
    inputs: [Tensor<T>; 3],
    leading: &[usize],
    options: &AttentionOptions<T>,
) -> Result<Variable<T>> {
    let masks = options.masks.iter().map(|mask| in_four_dims(mask, leading)).collect::<Result<Vec<_>>>();
    let masks = masks.map_err(|error| error.context("attention: the mask"))?;
    let mask_values: Vec<_> = masks.iter().map(Variable::value).collect();
    let mut attention = Attention::new(inputs, &mask_values, options.settings)?;
    let op = Op::new("attention", operands.iter().chain(&masks));
    let (output, mask_inputs) =
        (attention.output(op.is_tracked())?, operands.len()..operands.len() + masks.len());
    Ok(op.record_first_order(output, move |grad, inputs| {
        let (first_mask, of_scores) = (mask_inputs.start, mask_inputs.clone().any(|mask| inputs.wants(mask)));
        let gradients = attention.gradients(&grad.tensor(), first_mask == 1, of_scores)?;
        // Each mask gets the gradient of the scores.
        (0..mask_inputs.end)
            .try_for_each(|input| inputs.set(input, || Ok(gradients[input.min(first_mask)].clone().into())))
    }))
}
