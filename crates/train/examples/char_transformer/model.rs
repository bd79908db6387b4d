//! A small GPT.

use nn::prelude::*;

/// How many characters the model sees.
pub const CONTEXT: usize = 64;

const WIDTH: usize = 128;
const HEADS: usize = 4;
const LAYERS: usize = 2;

#[derive(Parameters)]
pub struct Gpt {
    characters: Embedding,
    positions: Embedding,
    layers: Vec<TransformerEncoderLayer>,
    norm: LayerNorm,
    head: Linear,
}

impl Gpt {
    pub fn new(alphabet_size: usize, dropout: f64) -> Result<Self> {
        let layer = |_| {
            TransformerEncoderLayer::builder(WIDTH, HEADS)
                .feed_forward(4 * WIDTH)
                .activation(Gelu)
                .dropout(dropout)
                .norm_first(true)
                .build()
        };
        let model = Self {
            characters: Embedding::new(alphabet_size, WIDTH)?,
            positions: Embedding::new(CONTEXT, WIDTH)?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: LayerNorm::new([WIDTH])?,
            head: Linear::new(WIDTH, alphabet_size)?,
        };
        // Small embeddings learn sooner, and a small head starts from even odds.
        for weight in [model.characters.weight(), model.positions.weight(), model.head.weight()] {
            init::normal(weight, 0.0, 0.02)?;
        }
        Ok(model)
    }

    /// Scores for the character that follows each of `ids`: from `[*, length]` to `[*, length, alphabet]`.
    pub fn forward(&self, ids: &Tensor<i64>) -> Result<Variable> {
        let positions = self.positions.weight().narrow(0, 0, ids.size(-1)?)?;
        let mut x = self.characters.forward(ids)? + positions;
        for layer in &self.layers {
            x = layer.forward_with(&x, &AttentionMask::new().causal(true))?;
        }
        self.head.forward(&self.norm.forward(&x)?)
    }

    /// The mean loss of each next character in `windows`, which is `[batch, CONTEXT + 1]`.
    pub fn loss(&self, windows: &Tensor<i64>) -> Result<Variable> {
        let scores = self.forward(&windows.narrow(1, 0, CONTEXT)?)?;
        loss::cross_entropy(&scores.as_rows()?, &windows.narrow(1, 1, CONTEXT)?.flatten(0, -1)?)
    }

    /// Draws the character that follows `ids`. A lower `temperature` favours the likely ones.
    pub fn sample(&self, ids: &[i64], temperature: f64) -> Result<i64> {
        let recent = &ids[ids.len().saturating_sub(CONTEXT)..];
        let scores = no_grad(|| self.forward(&Tensor::from_slice(recent, [recent.len()])?))?;
        let scores = scores.value().select(0, recent.len() - 1)?;
        // The largest score after adding Gumbel noise is a draw from the softmax.
        let noise = -(-Tensor::rand(scores.shape()).ln()).ln();
        (scores + noise * temperature).argmax(0)?.item()
    }
}
