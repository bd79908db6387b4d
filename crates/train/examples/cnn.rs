//! Trains a small convolutional network on MNIST or Fashion-MNIST.
//!
//! `cargo run --release --example cnn -- DIR`

mod cli;
mod idx;

use std::process::ExitCode;

use data::DataLoader;
use idx::Options;
use nn::prelude::*;
use optim::{Adam, CosineAnnealingLr};
use train::{ConfusionMatrix, Every, Trainer};

const EPOCHS: usize = 10;
const IMAGE: [usize; 3] = [1, 28, 28];

fn main() -> ExitCode {
    cli::run(&idx::usage("cnn", EPOCHS), |parser| idx::parse(parser, EPOCHS), train)
}

fn train(Options { folder, seed, epochs }: Options) -> Result<()> {
    manual_seed(seed);
    let (train, test) = (idx::load(&folder, "train", &IMAGE)?, idx::load(&folder, "t10k", &IMAGE)?);

    let model: Sequential = Sequential::new()
        .add_layer(Conv2d::builder(1, 16, 3).padding(1).build()?)
        .add_layer(Relu)
        .add_layer(MaxPool2d::new(2)?)
        .add_layer(Conv2d::builder(16, 32, 3).padding(1).build()?)
        .add_layer(Relu)
        .add_layer(MaxPool2d::new(2)?)
        .add_layer(Flatten)
        .add_layer(Linear::new(32 * 7 * 7, 10)?);
    println!("{}\n", model.summary_for(&test.inputs().narrow(0, 0, 1)?.into())?);

    let adam = Adam::new(model.parameters(), 3e-3)?;
    let mut trainer = Trainer::builder(&model, adam, loss::cross_entropy)
        .schedule(Every::Epochs(1), CosineAnnealingLr::new(epochs, 0.0)?)
        .build()?;
    trainer.fit(&mut DataLoader::shuffled(train, 64)?, epochs)?;

    let confusion = ConfusionMatrix::new(&trainer.predict(test.inputs(), 256)?, test.targets())?;
    println!("\n{confusion}\n\ntest accuracy: {:.2}%", 100.0 * confusion.accuracy());
    Ok(())
}
