//! The digits example on several processes. Kill it, start it again on any number of them, and it goes on.
//!
//! ```sh
//! cargo build --release --features mpi --example distributed
//! mpirun -n 2 target/release/examples/distributed
//! ```

mod bundled;

use data::DataLoader;
use nn::prelude::*;
use optim::Adam;
use train::{Every, Metric, Trainer, World};

fn main() -> Result<()> {
    let world = World::init()?;
    manual_seed(0);
    let (train, test) = bundled::digits()?;

    let model: Sequential =
        Sequential::new().add_layer(Linear::new(64, 128)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    let mut trainer = Trainer::builder(&model, Adam::new(model.parameters(), 1e-3)?, loss::cross_entropy)
        .metric(Metric::accuracy())
        .checkpoint(Every::Epochs(5), "distributed.safetensors")
        .distributed(&world)
        .build()?;
    trainer.resume(&mut DataLoader::shuffled(train, 32)?, 50)?;

    if world.is_root() {
        println!("held-out digits: {}", trainer.evaluate(&test, 256)?);
    }
    Ok(())
}
