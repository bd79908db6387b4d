//! Compares two single-thread ranks with one, and with PyTorch's `DistributedDataParallel` on gloo.

use std::process::{Command, Stdio};

use autograd::{Error, ErrorKind, Result};

use super::engine::{benchmark, python_script};
use super::{Ratios, Turns};

/// The rows in each rank's batch, as `benches/src/bin/distributed.rs` and its peer have them.
const ROWS_PER_RANK: f64 = 1024.0;

pub fn run(turns: &Turns, build: bool) -> Result<Ratios> {
    let (ours, peer) =
        (Command::new(benchmark("distributed", "mpi", build)?), python_script("torch_distributed.py"));
    let jobs = [("Gradine", &ours, 1), ("Gradine", &ours, 2), ("PyTorch", &peer, 1), ("PyTorch", &peer, 2)];
    let round =
        || jobs.iter().map(|&(_, program, ranks)| time(program, ranks, turns.seconds).map(Some)).collect();
    let times = turns.best(round)?;

    println!("{}\n\n| `wide` | ranks | µs a step | rows a second |\n|---|--:|--:|--:|", turns.caption());
    let mut rates = Vec::new();
    for ((engine, _, ranks), time) in jobs.into_iter().zip(times.into_iter().flatten()) {
        let rate = f64::from(ranks) * ROWS_PER_RANK / time * 1e6;
        println!("| {engine} | {ranks} | {time:.0} | {rate:.0} |");
        rates.push(rate);
    }
    let (scaling, lead) = (rates[1] / rates[0], rates[1] / rates[3]);
    println!("\nTwo ranks have {scaling:.2}× the throughput of one, and {lead:.2}× that of PyTorch's two.");
    Ok(vec![("two ranks against one".into(), scaling), ("against PyTorch's two".into(), lead)])
}

/// The microseconds a step. Both engines start under `mpirun`, with each rank bound to a core.
fn time(program: &Command, ranks: u32, seconds: f64) -> Result<f64> {
    let mut job = Command::new("mpirun");
    job.args(["--allow-run-as-root", "-n", &ranks.to_string()]);
    job.arg(program.get_program()).args(program.get_args()).arg(seconds.to_string());
    job.env("GRADINE_NUM_THREADS", "1").stderr(Stdio::inherit());
    let output = job.output().map_err(|error| Error::io("mpirun".as_ref(), error))?;
    let figure =
        String::from_utf8_lossy(&output.stdout).trim().parse().ok().filter(|_| output.status.success());
    figure.ok_or_else(|| Error::new(ErrorKind::Io, format!("{job:?} gave no figure")))
}
