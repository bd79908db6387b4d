//! A BERT encoder that gives each sentence one vector, as `sentence-transformers/all-MiniLM-L6-v2` does.

use std::path::Path;

use nn::prelude::*;
use serde::Deserialize;
use tensor_core::ensure;

use crate::tokens::Tokens;
use crate::{WEIGHTS, read_json};

/// Our name for each part of a layer, by its name in the file.
const RENAMED: [(&str, &str); 6] = [
    ("attention.output.dense", "self_attn.out_proj"),
    ("attention.output.LayerNorm", "norm1"),
    ("intermediate.dense", "linear1"),
    ("output.dense", "linear2"),
    ("output.LayerNorm", "norm2"),
    ("encoder.layer", "layers"),
];

/// What we need of `config.json`.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    pad_token_id: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f64,
}

/// The encoder, without dropout.
#[derive(Parameters)]
pub struct Bert<T: Float = f32> {
    embeddings: Embeddings<T>,
    layers: Vec<TransformerEncoderLayer<T>>,
}

#[derive(Parameters)]
struct Embeddings<T: Float> {
    word_embeddings: Embedding<T>,
    position_embeddings: Embedding<T>,
    token_type_embeddings: Embedding<T>,
    #[parameters(rename = "LayerNorm")]
    norm: LayerNorm<T>,
}

impl<T: Float> Bert<T> {
    /// Loads the model from a folder with its `config.json` and `model.safetensors`.
    pub fn from_folder(folder: &Path) -> Result<Self> {
        let (config, weights) = (folder.join("config.json"), folder.join(WEIGHTS));
        let model = Self::new(&read_json(&config)?).map_err(|error| error.context(config.display()))?;
        translate::<T>(StateDict::load(&weights)?)
            .and_then(|state| model.load_state_dict(&state))
            .map_err(|error| error.context(weights.display()))?;
        Ok(model)
    }

    fn new(config: &Config) -> Result<Self> {
        let Config { model_type, hidden_act, .. } = config;
        ensure!(
            model_type == "bert" && hidden_act == "gelu",
            Format,
            "expected a bert model with gelu, got {model_type} with {hidden_act}"
        );
        let (width, eps) = (config.hidden_size, config.layer_norm_eps);
        let embeddings = Embeddings {
            word_embeddings: Embedding::builder(config.vocab_size, width)
                .padding_idx(config.pad_token_id)
                .build()?,
            position_embeddings: Embedding::new(config.max_position_embeddings, width)?,
            token_type_embeddings: Embedding::new(config.type_vocab_size, width)?,
            norm: LayerNorm::builder([width]).eps(eps).build()?,
        };
        let layer = |_| {
            TransformerEncoderLayer::builder(width, config.num_attention_heads)
                .feed_forward(config.intermediate_size)
                .activation(Gelu)
                .dropout(0.0)
                .layer_norm_eps(eps)
                .build()
        };
        Ok(Self { embeddings, layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()? })
    }

    /// A vector for each token: `[sentences, length, hidden_size]`.
    pub fn forward(&self, tokens: &Tokens) -> Result<Variable<T>> {
        let mask = AttentionMask::new().key_padding_mask(&tokens.is_padding);
        let x = self.embeddings.forward(&tokens.ids)?;
        self.layers.iter().try_fold(x, |x, layer| layer.forward_with(&x, &mask))
    }

    /// A vector of length 1 for each sentence, in the direction of the mean of its tokens' vectors.
    pub fn embed(&self, tokens: &Tokens) -> Result<Variable<T>> {
        let sums = self.forward(tokens)?.masked_fill(&tokens.is_padding.unsqueeze(-1)?, 0.0)?.sum_dim(1)?;
        sums.try_div(&sums.square().sum_keepdim(-1)?.sqrt())
    }
}

impl<T: Float> Embeddings<T> {
    fn forward(&self, ids: &Tensor<i64>) -> Result<Variable<T>> {
        let positions = Tensor::from_fn([ids.size(-1)?], |position| position as i64)?;
        let first_segment = self.token_type_embeddings.forward(&Tensor::scalar(0))?;
        let words = self.word_embeddings.forward(ids)? + first_segment;
        self.norm.forward(&(words + self.position_embeddings.forward(&positions)?))
    }
}

/// Turns tensors under the names that `transformers` gives them into those that [`Bert`] loads.
pub fn translate<T: Float>(mut saved: StateDict) -> Result<StateDict> {
    let is_query = |name: &&str| name.contains(".attention.self.query.");
    for query in Vec::from_iter(saved.names().filter(is_query).map(String::from)) {
        // The file has three projections where `MultiheadAttention` has one of three times the rows.
        let names = ["query", "key", "value"].map(|part| query.replace("query", part));
        let [q, k, v] = names.map(|name| take::<T>(&mut saved, &name));
        saved.insert(
            query.replace("attention.self.query.", "self_attn.in_proj_"),
            Tensor::cat(&[&q?, &k?, &v?], 0)?,
        );
    }
    let is_unused = |name: &str| name.starts_with("pooler.") || name == "embeddings.position_ids";
    let rename = |name: &str| RENAMED.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to));
    Ok(saved
        .iter()
        .filter(|(name, _)| !is_unused(name))
        .map(|(name, tensor)| (rename(name), tensor.clone()))
        .collect())
}

fn take<T: Float>(saved: &mut StateDict, name: &str) -> Result<Tensor<T>> {
    let missing = || Error::new(ErrorKind::Format, format!("`{name}` is missing"));
    saved.remove(name).ok_or_else(missing)?.to_float()
}
