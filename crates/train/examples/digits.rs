//! Learns to read 8×8 pictures of handwritten digits.
//!
//! `cargo run --release --example digits`

mod bundled;

use data::DataLoader;
use nn::prelude::*;
use optim::Adam;
use train::{ConfusionMatrix, Metric, Trainer};

fn main() -> Result<()> {
    manual_seed(0);
    let (train, test) = bundled::digits()?;

    let model: Sequential =
        Sequential::new().add_layer(Linear::new(64, 128)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    println!("{}\n", model.summary());

    let adam = Adam::new(model.parameters(), 1e-3)?;
    let mut trainer =
        Trainer::builder(&model, adam, loss::cross_entropy).metric(Metric::accuracy()).build()?;
    trainer.fit(&mut DataLoader::shuffled(train, 32)?, 50)?;

    let confusion = ConfusionMatrix::new(&trainer.predict(test.inputs(), 256)?, test.targets())?;
    println!("\n{confusion}\n");
    println!("accuracy on {} held-out digits: {:.2}%", test.targets().numel(), 100.0 * confusion.accuracy());
    Ok(())
}
