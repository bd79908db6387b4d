//! The options and the data of the examples that train on MNIST or Fashion-MNIST.

use std::path::{Path, PathBuf};

use data::{TensorDataset, read_idx};
use lexopt::prelude::*;
use nn::prelude::*;

pub struct Options {
    pub folder: PathBuf,
    pub seed: u64,
    pub epochs: usize,
}

pub fn usage(example: &str, epochs: usize) -> String {
    format!(
        "\
usage: {example} DIR [--seed N] [--epochs N]

DIR holds train-images-idx3-ubyte, train-labels-idx1-ubyte and the two files that
begin with t10k, plain or as .gz. The defaults are seed 0 and {epochs} epochs."
    )
}

pub fn parse(mut parser: lexopt::Parser, mut epochs: usize) -> Result<Options, lexopt::Error> {
    let (mut folder, mut seed) = (None, 0);
    while let Some(argument) = parser.next()? {
        match argument {
            Value(path) if folder.is_none() => folder = Some(path.into()),
            Long("seed") => seed = parser.value()?.parse()?,
            Long("epochs") => epochs = parser.value()?.parse()?,
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Options { folder: folder.ok_or("DIR is missing")?, seed, epochs })
}

/// Images of the given shape with pixels from 0 to 1, and their labels.
pub fn load(folder: &Path, part: &str, shape: &[usize]) -> Result<TensorDataset<Tensor, Tensor<i64>>> {
    let read = |name: &str| {
        let plain = folder.join(format!("{part}-{name}-ubyte"));
        read_idx(if plain.is_file() { plain } else { plain.with_extension("gz") })
    };
    let images = read("images-idx3")?;
    let images = images.reshape([&[images.size(0)?], shape].concat())?;
    TensorDataset::new(images.cast::<f32>() / 255.0, read("labels-idx1")?.cast())
}
