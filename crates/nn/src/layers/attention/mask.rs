//! Which keys each query may see.

use autograd::AttentionOptions;
use tensor_core::{bail, ensure};

use crate::{Float, Result, Tensor, Variable};

/// The masks of one call of an attention layer. All that are set apply.
///
/// As in PyTorch's layers, **`true` hides** a key. `L` is the number of queries and `S` that of keys.
/// A query that may see no key attends to nothing, and gives no NaN.
#[derive(Clone, Debug)]
#[must_use]
pub struct AttentionMask<T: Float = f32> {
    causal: bool,
    key_padding: Option<Tensor<bool>>,
    hidden: Option<Tensor<bool>>,
    additive: Option<Variable<T>>,
}

impl<T: Float> Default for AttentionMask<T> {
    fn default() -> Self {
        Self { causal: false, key_padding: None, hidden: None, additive: None }
    }
}

impl<T: Float> AttentionMask<T> {
    /// Every query sees every key.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Lets query `i` see only keys `0..=i`, with no mask in memory.
        causal: bool,
    }

    /// Hides the keys where `is_padding` is true. It is `[batch, S]`, or `[S]` without a batch.
    pub fn key_padding_mask(mut self, is_padding: &Tensor<bool>) -> Self {
        self.key_padding = Some(is_padding.clone());
        self
    }

    /// Hides a key from a query where `is_hidden` is true.
    ///
    /// It is `[L, S]`, `[batch × heads, L, S]`, or has four dims that broadcast to `[batch, heads, L, S]`.
    pub fn attn_mask(mut self, is_hidden: &Tensor<bool>) -> Self {
        self.hidden = Some(is_hidden.clone());
        self
    }

    /// Adds `bias` to the scores. It is shaped like an [`attn_mask`](Self::attn_mask), and may be trained.
    pub fn additive_mask(mut self, bias: &Variable<T>) -> Self {
        self.additive = Some(bias.clone());
        self
    }

    /// These masks for scores `[batch, heads, L, S]` or `[heads, L, S]`.
    pub(super) fn options(&self, scores: &[usize]) -> Result<AttentionOptions<T>> {
        let mut options = AttentionOptions::new().causal(self.causal);
        if let Some(is_padding) = &self.key_padding {
            let (batch, keys) = (&scores[..scores.len() - 3], scores[scores.len() - 1]);
            let (needed, given) = ([batch, &[keys]].concat(), is_padding.shape());
            ensure!(needed == given, Shape, "expected a key_padding_mask of shape {needed:?}, got {given:?}");
            options = options.mask(&is_padding.logical_not().reshape([batch, &[1, 1, keys]].concat())?);
        }
        if let Some(is_hidden) = &self.hidden {
            let shape = aligned("attn_mask", is_hidden.shape(), scores)?;
            options = options.mask(&is_hidden.logical_not().reshape(shape)?);
        }
        if let Some(bias) = &self.additive {
            options =
                options.additive_mask(&bias.reshape(aligned("additive_mask", bias.shape(), scores)?)?);
        }
        Ok(options)
    }
}

/// The shape in which a mask broadcasts to `scores`.
///
/// Three dims never broadcast: a `[batch, L, S]` would silently be taken for one mask for each head.
fn aligned<'a>(name: &str, mask: &'a [usize], scores: &'a [usize]) -> Result<&'a [usize]> {
    let (leading, matrix) = scores.split_at(scores.len() - 2);
    let stacked = [leading.iter().product(), matrix[0], matrix[1]];
    let broadcasts = || mask.iter().zip(scores).all(|(&size, &needed)| size == needed || size == 1);
    if mask == stacked {
        Ok(scores)
    } else if mask == matrix || (mask.len() == scores.len() && broadcasts()) {
        Ok(mask)
    } else {
        bail!(
            Shape,
            "expected an {name} of shape {matrix:?} or {stacked:?}, or with {} dims that broadcast to \
             {scores:?}, got {mask:?}",
            scores.len()
        )
    }
}
