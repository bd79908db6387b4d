//! A text file as numbered characters.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use nn::prelude::*;
use tensor_core::bail;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark, with plain line ends.
pub fn read(path: &Path) -> Result<String> {
    let decoded = |file| DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file);
    let text = File::open(path).and_then(|file| io::read_to_string(decoded(file)));
    Ok(text.map_err(|error| Error::io(path, error))?.replace("\r\n", "\n"))
}

/// The different characters of a text, in order.
pub struct Alphabet(Vec<char>);

impl Alphabet {
    pub fn of(text: &str) -> Self {
        let mut seen = BTreeSet::new();
        seen.extend(text.chars());
        Self(seen.into_iter().collect())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn encode(&self, text: &str) -> Result<Vec<i64>> {
        let id = |character| match self.0.binary_search(&character) {
            Ok(id) => Ok(id as i64),
            Err(_) => bail!(InvalidParameter, "the file has no {character:?}"),
        };
        text.chars().map(id).collect()
    }

    pub fn decode(&self, ids: &[i64]) -> String {
        ids.iter().map(|&id| self.0[id as usize]).collect()
    }
}
