//! Published models, built from Gradine's public layers and loaded from their own files.
//!
//! Each model has a program in `src/bin`, and a script in `reference` that records what PyTorch
//! computes. `cargo xtask pretrained` holds the one to the other.

pub mod bert;
pub mod photo;
pub mod resnet;
pub mod tokens;

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use encoding_rs_io::DecodeReaderBytesBuilder;
use nn::prelude::*;
use serde::de::DeserializeOwned;

/// The file in a model's folder that holds its weights.
pub const WEIGHTS: &str = "model.safetensors";

/// Reads one of the JSON files in a model's folder.
pub fn read_json<C: DeserializeOwned>(path: &Path) -> Result<C> {
    let bytes = std::fs::read(path).map_err(|error| Error::io(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))
}

/// Reads a text file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let decoded = |file| DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file);
    File::open(path)
        .and_then(|file| io::read_to_string(decoded(file)))
        .map_err(|error| Error::io(path, error))
}

/// Prints a program's error, if it had one, and gives its exit code.
pub fn finish(outcome: Result<()>) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Format, format!("{}: {cause}", path.display()))
}
