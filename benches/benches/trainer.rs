//! What `Trainer` adds to an epoch of the `mnist` workload, against the hand-written loop.
//!
//! The two take turns, since only a ratio from one run means anything on a shared machine.

use std::time::Instant;

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{Adam, Optimizer};
use train::{Metric, Trainer};

const ROWS: usize = 60_000;
const ROUNDS: usize = 21;

type Loader = DataLoader<TensorDataset<Tensor, Tensor<i64>>>;

fn main() -> Result<()> {
    manual_seed(0);
    let dataset = TensorDataset::new(Tensor::randn([ROWS, 784]), Tensor::randint(0, 10, [ROWS])?)?;
    let mut loader = DataLoader::shuffled(dataset, 64)?;
    let model: Sequential =
        Sequential::new().add_layer(Linear::new(784, 128)?).add_layer(Relu).add_layer(Linear::new(128, 10)?);
    let mut adam = Adam::new(model.parameters(), 1e-3)?;

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([
            seconds(|| by_hand(&model, &mut adam, &mut loader))?,
            seconds(|| by_trainer(&model, &mut adam, &mut loader, None))?,
            seconds(|| by_trainer(&model, &mut adam, &mut loader, Some(Metric::accuracy())))?,
        ]);
    }
    for (index, name) in ["by hand", "Trainer", "Trainer with accuracy"].into_iter().enumerate() {
        let time = median(rounds.iter().map(|round| round[index]));
        let ratio = median(rounds.iter().map(|round| round[index] / round[0]));
        println!("{name:22} {:6.1} ms an epoch  {ratio:.3}x", 1e3 * time);
    }
    Ok(())
}

fn by_hand(model: &Sequential, adam: &mut Adam, loader: &mut Loader) -> Result<()> {
    for batch in loader.iter() {
        let (x, labels) = batch?;
        adam.zero_grad();
        loss::cross_entropy(&model.forward(&x.into())?, &labels)?.backward()?;
        adam.step()?;
    }
    Ok(())
}

fn by_trainer(
    model: &Sequential,
    adam: &mut Adam,
    loader: &mut Loader,
    metric: Option<Metric<Tensor<i64>>>,
) -> Result<()> {
    let builder = Trainer::builder(model, adam, loss::cross_entropy).silent(true);
    metric
        .into_iter()
        .fold(builder, |builder, metric| builder.metric(metric))
        .build()?
        .fit(loader, 1)
        .map(drop)
}

fn seconds(epoch: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    epoch().map(|()| start.elapsed().as_secs_f64())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
