//! Times the `wide` model on the ranks that `mpirun` started, for the seconds that the argument gives.
//!
//! Rank 0 prints the median microseconds a step. `peers/python/torch_distributed.py` is its twin.

use std::time::Instant;

use benches::method::{BATCHES, Result};
use benches::mlp;
use nn::prelude::{Module, Parameters, Tensor, Variable, loss};
use optim::{Adam, Optimizer};
use train::World;

const ROWS_PER_RANK: usize = 1024;
const WIDTHS: [usize; 4] = [1024, 1024, 1024, 10];
const WARM_UP_STEPS: usize = 3;
const MIN_STEPS: usize = 5;

fn main() -> Result<()> {
    let world = World::init()?;
    let seconds: f64 = std::env::args().nth(1).ok_or("expected the seconds to run for")?.parse()?;
    let model = mlp::<f32>(&WIDTHS)?;
    let mut replica = world.replicate(&model)?;
    let mut adam = Adam::new(model.parameters(), 1e-3)?;
    let mut batches = Vec::new();
    for _ in 0..BATCHES {
        let inputs = Variable::constant(Tensor::randn([ROWS_PER_RANK, WIDTHS[0]]));
        batches.push((inputs, Tensor::randint(0, WIDTHS[3] as i64, [ROWS_PER_RANK])?));
    }

    let mut times = Vec::new();
    for (inputs, labels) in batches.iter().cycle() {
        let start = Instant::now();
        adam.zero_grad();
        loss::cross_entropy(&model.forward(inputs)?, labels)?.backward()?;
        replica.average_gradients(ROWS_PER_RANK)?;
        adam.step()?;
        // The ranks' mean, so that all stop after the same step.
        times.push(world.mean(start.elapsed().as_secs_f64(), 1)?);
        let timed = times.get(WARM_UP_STEPS..).unwrap_or_default();
        if timed.len() >= MIN_STEPS && timed.iter().sum::<f64>() >= seconds {
            break;
        }
    }
    let timed = &mut times[WARM_UP_STEPS..];
    timed.sort_by(f64::total_cmp);
    if world.is_root() {
        println!("{:.3}", timed[timed.len() / 2] * 1e6);
    }
    Ok(())
}
