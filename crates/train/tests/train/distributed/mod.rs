//! Real `mpirun` jobs on this machine. Each test starts itself as the ranks of a job.

mod failures;
mod results;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{Adam, ReduceLrOnPlateau};
use train::{EarlyStopping, Every, History, Metric, Trainer, TrainerBuilder, World};

use crate::regression;

/// Set in the ranks of a job, to a path or a word that tells them what to do.
const ORDER: &str = "GRADINE_TEST_ORDER";
const LAUNCH: &str = "--allow-run-as-root --oversubscribe --bind-to none --timeout 120 \
    --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo";

type Rows = TensorDataset<Tensor<f64>, Tensor<f64>>;
type Builder<'a> = TrainerBuilder<'a, Variable<f64>, Variable<f64>, f64>;

fn order_of_this_rank() -> Option<PathBuf> {
    std::env::var_os(ORDER).map(PathBuf::from)
}

/// Runs the calling test again, as the ranks of a job.
fn job(ranks: usize, order: impl AsRef<Path>) -> Result<Command> {
    let thread = std::thread::current();
    let test = thread.name().expect("a test's thread has its name");
    let mut command = Command::new("mpirun");
    command.args(LAUNCH.split(' ')).args(["-n", &ranks.to_string()]).arg(std::env::current_exe()?);
    command.args([test, "--exact", "--nocapture"]).env(ORDER, order.as_ref());
    command.env_remove("GRADINE_NUM_THREADS").stdin(Stdio::null());
    Ok(command)
}

fn log_of(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// The log of a job in which every rank passes the test.
fn passing_job(ranks: usize, order: impl AsRef<Path>) -> Result<String> {
    let output = job(ranks, order)?.output()?;
    let log = log_of(&output);
    assert!(output.status.success() && log.matches("1 passed").count() == ranks, "{log}");
    Ok(log)
}

/// Runs `check` on every rank of a job of each size.
fn on_ranks(sizes: &[usize], check: impl Fn(&World) -> Result<()>) -> Result<()> {
    if order_of_this_rank().is_some() {
        return check(&World::init()?);
    }
    sizes.iter().try_for_each(|&ranks| passing_job(ranks, "check").map(drop))
}

/// An MLP and 37 rows in batches of 9, so that shares are uneven and the last batch has a single row.
struct Problem {
    model: Sequential<f64>,
    train: Rows,
    validation: Rows,
    seed: u64,
}

impl Problem {
    /// `seed` draws the weights and the shuffles, which the other ranks must take from rank 0.
    fn new(seed: usize) -> Result<Self> {
        manual_seed(100);
        let (train, validation) = (regression(37), regression(11));
        manual_seed(seed as u64);
        let model =
            Sequential::new().add_layer(Linear::new(3, 8)?).add_layer(Tanh).add_layer(Linear::new(8, 1)?);
        Ok(Self { model, train, validation, seed: seed as u64 })
    }

    fn loader(&self) -> Result<DataLoader<&Rows>> {
        DataLoader::builder(&self.train, 9).shuffle(true).seed(self.seed).build()
    }

    fn builder(&self) -> Result<Builder<'_>> {
        Ok(Trainer::builder(&self.model, Adam::new(self.model.parameters(), 0.1)?, loss::mse)
            .metric(Metric::rmse())
            .validation(&self.validation, 5)
            .schedule(Every::Epochs(1), ReduceLrOnPlateau::builder().patience(0).build()?)
            .early_stopping(EarlyStopping::new(3).min_delta(0.01))
            .clip_grad_norm(1.0)
            .silent(true))
    }
}

fn weights(model: &impl Parameters<f64>) -> Vec<f64> {
    model.state_dict().iter().flat_map(|(_, tensor)| tensor.cast::<f64>().to_vec()).collect()
}

fn scores(history: &History) -> Vec<f64> {
    history.names().iter().flat_map(|name| history.column(name).unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-10);
    assert!(is_close && found.len() == expected.len(), "{found:?}\nis not\n{expected:?}");
}
