//! Trains on MNIST or Fashion-MNIST with a hand-written loop.
//!
//! `cargo run --release --example mnist -- DIR`

mod cli;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use data::{DataLoader, Dataset, TensorDataset, read_idx};
use lexopt::prelude::*;
use nn::prelude::*;
use optim::{Adam, Optimizer};
use train::ConfusionMatrix;

const USAGE: &str = "\
usage: mnist DIR [--seed N] [--epochs N]

DIR holds train-images-idx3-ubyte, train-labels-idx1-ubyte and the two files that
begin with t10k, plain or as .gz. The defaults are seed 0 and 40 epochs.";

struct Options {
    folder: PathBuf,
    seed: u64,
    epochs: usize,
}

fn main() -> ExitCode {
    cli::run(USAGE, parse, train)
}

fn parse(mut parser: lexopt::Parser) -> Result<Options, lexopt::Error> {
    let (mut folder, mut seed, mut epochs) = (None, 0, 40);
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

fn train(Options { folder, seed, epochs }: Options) -> Result<()> {
    manual_seed(seed);
    let (train, test) = (load(&folder, "train")?, load(&folder, "t10k")?);
    let mut loader = DataLoader::shuffled(&train, 64)?;

    let model: Sequential =
        Sequential::new().add_layer(Linear::new(784, 128)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    println!("{}\n", model.summary());
    let mut adam = Adam::new(model.parameters(), 5e-4)?;

    for epoch in 1..=epochs {
        let start = Instant::now();
        let mut total_loss = 0.0;
        for batch in loader.iter() {
            let (images, labels) = batch?;
            adam.zero_grad();
            let loss = loss::cross_entropy(&model.forward(&images.into())?, &labels)?;
            loss.backward()?;
            adam.step()?;
            total_loss += f64::from(loss.item()?) * labels.numel() as f64;
        }
        let loss = total_loss / train.len() as f64;
        println!("epoch {epoch:2}/{epochs}  loss {loss:.5}  {:.0?}", start.elapsed());
    }

    let scores = no_grad(|| model.forward(&test.inputs().clone().into()))?;
    let confusion = ConfusionMatrix::new(&scores.value(), test.targets())?;
    println!("\n{confusion}\n\ntest accuracy: {:.2}%", 100.0 * confusion.accuracy());
    Ok(())
}

/// Rows of pixels from 0 to 1, and their labels.
fn load(folder: &Path, part: &str) -> Result<TensorDataset<Tensor, Tensor<i64>>> {
    let read = |name: &str| {
        let plain = folder.join(format!("{part}-{name}-ubyte"));
        read_idx(if plain.is_file() { plain } else { plain.with_extension("gz") })
    };
    let images = read("images-idx3")?.flatten(1, -1)?.cast::<f32>() / 255.0;
    TensorDataset::new(images, read("labels-idx1")?.cast())
}
