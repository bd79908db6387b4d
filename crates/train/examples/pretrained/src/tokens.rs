//! Turns sentences into the input of [`Bert`](crate::bert::Bert).

use std::path::Path;

use nn::prelude::*;
use serde::Deserialize;
use tokenizers::{EncodeOptions, TruncationParams};

use crate::{read_json, unreadable};

/// A batch of sentences, padded to the longest. Both tensors are `[sentences, length]`.
pub struct Tokens {
    /// Each token's place in the vocabulary.
    pub ids: Tensor<i64>,
    /// Which positions lie past the end of their sentence.
    pub is_padding: Tensor<bool>,
}

/// A model's own tokenizer.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    options: EncodeOptions,
}

#[derive(Deserialize)]
struct Config {
    max_seq_length: usize,
}

impl Tokenizer {
    /// Loads it from a folder with the model's `tokenizer.json` and `sentence_bert_config.json`.
    pub fn from_folder(folder: &Path) -> Result<Self> {
        let Config { max_seq_length } = read_json(&folder.join("sentence_bert_config.json"))?;
        let truncation = TruncationParams::new(max_seq_length);
        let path = folder.join("tokenizer.json");
        Ok(Self {
            inner: tokenizers::from_file(&path).map_err(|error| unreadable(&path, error))?,
            options: EncodeOptions::default().without_padding().with_truncation(truncation),
        })
    }

    /// The tokens of each sentence, up to the most that the model was trained on.
    pub fn encode(&self, sentences: &[&str]) -> Result<Tokens> {
        let rows = self.inner.encode(sentences, &self.options).wait();
        let rows = rows.map_err(|error| Error::new(ErrorKind::Format, format!("tokenizer: {error}")))?;
        let length = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let id = |at: usize| rows[at / length].ids().get(at % length).copied();
        Ok(Tokens {
            ids: Tensor::from_fn([rows.len(), length], |at| id(at).map_or(0, i64::from))?,
            is_padding: Tensor::from_fn([rows.len(), length], |at| id(at).is_none())?,
        })
    }
}
