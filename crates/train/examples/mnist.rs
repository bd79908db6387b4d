//! Trains on MNIST or Fashion-MNIST with a hand-written loop.
//!
//! `cargo run --release --example mnist -- DIR`

mod cli;
mod idx;

use std::process::ExitCode;
use std::time::Instant;

use data::{DataLoader, Dataset};
use idx::Options;
use nn::prelude::*;
use optim::{Adam, Optimizer};
use train::ConfusionMatrix;

const EPOCHS: usize = 40;

fn main() -> ExitCode {
    cli::run(&idx::usage("mnist", EPOCHS), |parser| idx::parse(parser, EPOCHS), train)
}

fn train(Options { folder, seed, epochs }: Options) -> Result<()> {
    manual_seed(seed);
    let (train, test) = (idx::load(&folder, "train", &[784])?, idx::load(&folder, "t10k", &[784])?);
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
