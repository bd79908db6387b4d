//! Scaled dot-product attention that takes memory linear in the length.

use crate::shape::{copy_dims, element_count, with_size};
use crate::{Float, Generator, Result, Tensor, bail, ensure};

/// The memory order of results `[batch, heads, length, size]`, in which merging the heads is a view.
const HEADS_INSIDE: [usize; 4] = [0, 2, 1, 3];

/// One attention whose shapes have been checked: all that its backward pass needs.
#[derive(Clone, Debug)]
pub struct Attention<T: Float> {
    /// The queries, keys and values, each `[batch, heads, length, size]`.
    pub(crate) inputs: [Tensor<T>; 3],
    /// Added to the scores, each expanded to `[batch, heads, queries, keys]`.
    pub(crate) masks: Vec<Tensor<T>>,
    pub(crate) settings: AttentionSettings,
    /// Lets the backward pass draw the forward's dropout again.
    pub(crate) seed: u64,
    /// The softmax of the scores, if it was kept, in an order that the kernel chose. Otherwise the backward pass computes it again.
    pub(crate) weights: Option<Tensor<T>>,
}

/// The numbers and switches of an [`Attention`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AttentionSettings {
    /// Whether query `i` sees only keys `0..=i`.
    pub is_causal: bool,
    /// The probability of dropping each attention weight.
    pub dropout: f64,
    /// What scores are multiplied by. `None` is one over the root of the head size.
    pub scale: Option<f64>,
}

impl<T: Float> Attention<T> {
    /// For queries `[batch, heads, L, E]`, keys `[batch, heads, S, E]`, values `[batch, heads, S, V]`
    /// and additive masks that broadcast to `[batch, heads, L, S]`.
    pub fn new(inputs: [Tensor<T>; 3], masks: &[Tensor<T>], mut settings: AttentionSettings) -> Result<Self> {
        let shapes @ [query, key, value] = inputs.each_ref().map(Tensor::shape);
        if shapes.iter().any(|shape| shape.len() != 4)
            || query[..2] != key[..2]
            || query[3] != key[3]
            || key[..3] != value[..3]
        {
            bail!(
                Shape,
                "attention: expected shapes [batch, heads, L, E], [batch, heads, S, E] and [batch, heads, S, V], got {query:?}, {key:?} and {value:?}"
            );
        }
        let AttentionSettings { dropout, scale, .. } = settings;
        ensure!(
            (0.0..=1.0).contains(&dropout),
            InvalidParameter,
            "attention: dropout must be between 0 and 1, got {dropout}"
        );
        let scale = scale.unwrap_or((query[3].max(1) as f64).powf(-0.5));
        ensure!(scale.is_finite(), InvalidParameter, "attention: the scale must be finite, got {scale}");
        settings.scale = Some(scale);

        let scores = [query[0], query[1], query[2], key[2]];
        element_count(&scores).map_err(|error| error.context("attention: the scores"))?;
        let expanded =
            |mask: &Tensor<T>| mask.expand(scores).map_err(|error| error.context("attention: the mask"));
        let masks = masks.iter().map(expanded).collect::<Result<_>>()?;
        let seed = if dropout > 0.0 { Generator::with_current(Generator::next_u64) } else { 0 };
        Ok(Self { inputs, masks, settings, seed, weights: None })
    }

    /// The weighted values, `[batch, heads, L, V]`. A query that may see no key gets zeros.
    ///
    /// If gradients will be wanted, it keeps weights that take no more memory than the operands do.
    pub fn output(&mut self, wants_gradients: bool) -> Result<Tensor<T>> {
        let (shape @ [batch, heads, queries, _], key) = (self.output_shape(), self.inputs[1].shape());
        let mut output = Tensor::recycled_in_order(&shape, &HEADS_INSIDE)?;
        let is_kept = wants_gradients && key[2] <= 3 * key[3];
        let mut weights = is_kept.then(|| Tensor::recycled(&[batch, heads, queries, key[2]])).transpose()?;
        T::arithmetic().attend(self, &mut output, weights.as_mut());
        self.weights = weights;
        Ok(output)
    }

    /// The gradients of the queries, keys and values, and then that of the scores if it is asked for.
    /// Only that last one takes memory quadratic in the length.
    ///
    /// If `is_packed`, the first three come as one tensor, joined along the heads.
    pub fn gradients(&self, grad: &Tensor<T>, is_packed: bool, of_scores: bool) -> Result<Vec<Tensor<T>>> {
        let shape @ [batch, heads, queries, _] = self.output_shape();
        ensure!(
            grad.shape() == shape,
            Shape,
            "attention: expected a gradient of shape {shape:?}, got {:?}",
            grad.shape()
        );
        let mut shapes = self.inputs.iter().map(|input| copy_dims(input.shape())).collect::<Vec<_>>();
        if is_packed {
            ensure!(
                shapes.iter().all(|other| **other == shape),
                Shape,
                "attention: cannot pack shapes {shapes:?}"
            );
            shapes = vec![with_size(&shape, 1, heads.saturating_mul(3))];
        }
        let gradients = shapes.iter().map(|shape| Tensor::recycled_in_order(shape, &HEADS_INSIDE));
        let mut gradients = gradients.collect::<Result<Vec<_>>>()?;
        let keys = self.inputs[1].shape()[2];
        let mut scores = of_scores.then(|| Tensor::try_zeros([batch, heads, queries, keys])).transpose()?;
        T::arithmetic().attend_backward(self, grad, &mut gradients, scores.as_mut());
        Ok(gradients.into_iter().chain(scores).collect())
    }

    fn output_shape(&self) -> [usize; 4] {
        let (query, value) = (self.inputs[0].shape(), self.inputs[2].shape());
        [query[0], query[1], query[2], value[3]]
    }
}
