//! Compares Gradine's training steps with its peers'.
//!
//! The engines take turns, each keeps its best median, and each peer gets its better thread count.

use std::num::NonZeroUsize;

use autograd::Result;
use clap::{Args, ValueEnum, value_parser};

use super::report::{self, Report};
use super::worker::Worker;
use super::{Engine, Ratios, mlps};

const WORKLOADS: [&str; 8] = ["tiny", "housing", "mnist", "wide", "infer1", "cnn", "encoder", "lstm"];
const LEGEND: &str = "The ratio is the best peer's figure, in bold, over Gradine's.";

#[derive(Args)]
pub struct Workloads {
    /// tiny, housing, mnist, wide, infer1, cnn, encoder, lstm, or an MLP such as mlp:64:784-128-10:f32
    /// [default: the first eight]
    #[arg(value_name = "WORKLOAD", value_parser = parse_workload)]
    chosen: Vec<String>,
}

impl Workloads {
    pub fn names(&self) -> Vec<String> {
        if self.chosen.is_empty() { WORKLOADS.map(String::from).into() } else { self.chosen.clone() }
    }
}

#[derive(Args)]
pub struct Turns {
    /// How many turns each engine gets
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(3..))]
    rounds: u32,
    /// How long a turn lasts
    #[arg(long, default_value_t = 1.0, value_parser = parse_seconds)]
    pub seconds: f64,
}

impl Turns {
    pub fn start(&self, engine: Engine, threads: Option<NonZeroUsize>) -> Result<Worker> {
        Worker::start(engine, threads, &["--seconds", &self.seconds.to_string()])
    }

    pub fn caption(&self) -> String {
        format!("Microseconds a step: the best median of {} turns of {} s.", self.rounds, self.seconds)
    }

    /// The least figure in each column, when `round` gives every column its turn.
    pub fn best(&self, mut round: impl FnMut() -> Result<Vec<Option<f64>>>) -> Result<Vec<Option<f64>>> {
        let mut best = round()?;
        for _ in 1..self.rounds {
            for (best, figure) in best.iter_mut().zip(round()?) {
                *best = report::least([*best, figure]);
            }
        }
        Ok(best)
    }
}

#[derive(Args)]
pub struct Comparison {
    /// The peers to compare with, separated by commas [default: all]
    #[arg(long, value_delimiter = ',')]
    peers: Vec<Engine>,
    #[command(flatten)]
    turns: Turns,
    /// The thread counts to try each peer at, separated by commas [default: one and all]
    #[arg(long, value_delimiter = ',')]
    peer_threads: Vec<NonZeroUsize>,
    /// Compare the peak memory that a step adds, not its time; with eager PyTorch by default (Linux only)
    #[arg(long)]
    memory: bool,
}

impl Comparison {
    /// Prints a Markdown table, a row at a time.
    pub fn run(&self, workloads: &[String], build: bool) -> Result<Ratios> {
        let engines = self.installed_engines();
        if build {
            engines.iter().try_for_each(|engine| engine.build())?;
        }
        if self.memory {
            compare_memory(workloads, &engines)
        } else {
            self.compare_times(workloads, &engines)
        }
    }

    fn compare_times(&self, workloads: &[String], engines: &[Engine]) -> Result<Ratios> {
        let mut teams = Vec::new();
        for &engine in engines {
            // Gradine runs as it comes.
            let counts = if engine == Engine::Gradine { vec![None] } else { self.peer_threads() };
            let team = counts.into_iter().map(|threads| self.turns.start(engine, threads));
            teams.push(team.collect::<Result<Vec<_>>>()?);
        }
        teams.iter_mut().flatten().try_for_each(Worker::wait_until_ready)?;

        start_report(&self.turns.caption(), engines).fill(workloads, |workload| {
            let fastest = |team: &mut Vec<Worker>| {
                let times = team.iter_mut().map(|worker| worker.measure(workload, "us"));
                Ok(report::least(times.collect::<Result<Vec<_>>>()?))
            };
            self.turns.best(|| teams.iter_mut().map(fastest).collect())
        })
    }

    /// Gradine, and then the chosen peers that are installed.
    fn installed_engines(&self) -> Vec<Engine> {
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
        engines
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

/// Each figure needs a fresh process, which has no freed memory to reuse.
fn compare_memory(workloads: &[String], engines: &[Engine]) -> Result<Ratios> {
    let report = start_report("Peak megabytes that the steps add to a built model and its batches.", engines);
    report.fill(workloads, |workload| {
        let bytes = |&engine| Worker::start(engine, None, &["--memory"])?.measure(workload, "bytes");
        engines.iter().map(|engine| Ok(bytes(engine)?.map(|bytes| bytes / 1e6))).collect()
    })
}

fn start_report(caption: &str, engines: &[Engine]) -> Report {
    let titles: Vec<_> = engines.iter().map(|engine| engine.title()).collect();
    Report::start(&format!("{caption} {LEGEND}"), &titles)
}

fn parse_workload(name: &str) -> Result<String, String> {
    if WORKLOADS.contains(&name) || mlps::is_name(name) {
        return Ok(name.into());
    }
    Err(format!("expected one of {}, or mlp:BATCH:WIDTH-WIDTH-..:f32|f64", WORKLOADS.join(", ")))
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0);
    seconds.ok_or("expected a number of seconds above 0")
}
