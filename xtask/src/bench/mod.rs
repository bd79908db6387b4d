//! Compares Gradine's training steps with its peers'.
//!
//! Timings on a shared machine swing widely, so only a ratio from one run counts. The engines take
//! turns, each keeps its best median, and each peer gets its better thread count.

mod engine;
mod report;
mod worker;

use std::num::NonZeroUsize;

use autograd::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

use engine::Engine;
use report::Report;
use worker::Worker;

const WORKLOADS: [&str; 8] = ["tiny", "housing", "mnist", "wide", "infer1", "cnn", "encoder", "lstm"];

#[derive(Args)]
#[command(after_help = "$PYTHON names the Python that has torch and jax (default: python3).\n\
    $PEERS_TARGET_DIR names the folder that burn and candle are built in (default: target/peers).")]
pub struct Options {
    /// The workloads to run [default: all]
    #[arg(value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(WORKLOADS))]
    workloads: Vec<String>,
    /// The peers to compare with, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    peers: Vec<Engine>,
    /// How many turns each engine gets
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(3..))]
    rounds: u32,
    /// How long a turn lasts
    #[arg(long, default_value_t = 1.0, value_parser = parse_seconds)]
    seconds: f64,
    /// The thread counts to try each peer at, separated by commas [default: one and all]
    #[arg(long, value_delimiter = ',')]
    peer_threads: Vec<NonZeroUsize>,
    /// Compare the peak memory that a step adds, not its time; with eager PyTorch by default (Linux only)
    #[arg(long)]
    memory: bool,
    /// Run the programs as they were last built
    #[arg(long)]
    no_build: bool,
}

/// Prints a Markdown table, a row at a time.
pub fn run(options: &Options) -> Result<()> {
    let engines = options.prepare_engines()?;
    if options.memory { compare_memory(options, &engines) } else { compare_times(options, &engines) }
}

fn compare_times(options: &Options, engines: &[Engine]) -> Result<()> {
    let arguments = ["--seconds", &options.seconds.to_string()];
    let mut teams = Vec::new();
    for &engine in engines {
        // Gradine runs as it comes.
        let counts = if engine == Engine::Gradine { vec![None] } else { options.peer_threads() };
        let team = counts.into_iter().map(|threads| Worker::start(engine, threads, &arguments));
        teams.push(team.collect::<Result<Vec<_>>>()?);
    }
    teams.iter_mut().flatten().try_for_each(Worker::wait_until_ready)?;

    let report = Report::start(
        &format!(
            "Microseconds a step: the best median of {} turns of {} s.",
            options.rounds, options.seconds
        ),
        engines,
    );
    report.fill(&options.workloads(), |workload| {
        let mut best = vec![None; teams.len()];
        for _ in 0..options.rounds {
            for (best, team) in best.iter_mut().zip(&mut teams) {
                for worker in team {
                    *best = report::least([*best, worker.measure(workload, "us")?]);
                }
            }
        }
        Ok(best)
    })
}

/// Each figure needs a fresh process, which has no freed memory to reuse.
fn compare_memory(options: &Options, engines: &[Engine]) -> Result<()> {
    let report =
        Report::start("Peak megabytes that the steps add to a built model and its batches.", engines);
    report.fill(&options.workloads(), |workload| {
        let bytes = |&engine| Worker::start(engine, None, &["--memory"])?.measure(workload, "bytes");
        engines.iter().map(|engine| Ok(bytes(engine)?.map(|bytes| bytes / 1e6))).collect()
    })
}

impl Options {
    /// Gradine, and then the chosen peers that are installed.
    fn prepare_engines(&self) -> Result<Vec<Engine>> {
        let peers = match &self.peers[..] {
            [] if self.memory => &[Engine::Torch],
            [] => Engine::value_variants(),
            peers => peers,
        };
        let mut engines = vec![Engine::Gradine];
        for &peer in peers {
            match peer.how_to_install() {
                Some(command) => {
                    eprintln!("{} is missing, and is left out. To get it: {command}", peer.title())
                }
                None => engines.push(peer),
            }
        }
        if !self.no_build {
            engines.iter().try_for_each(|engine| engine.build())?;
        }
        Ok(engines)
    }

    fn workloads(&self) -> Vec<&str> {
        if self.workloads.is_empty() {
            WORKLOADS.into()
        } else {
            self.workloads.iter().map(String::as_str).collect()
        }
    }

    fn peer_threads(&self) -> Vec<Option<NonZeroUsize>> {
        let mut counts = self.peer_threads.clone();
        if counts.is_empty() {
            counts.push(NonZeroUsize::MIN);
            counts.extend(std::thread::available_parallelism());
            counts.dedup();
        }
        counts.into_iter().map(Some).collect()
    }
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0);
    seconds.ok_or("expected a number of seconds above 0")
}
