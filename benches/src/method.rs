//! How a step is measured, and the command line that every engine shares.
//!
//! The Rust peers compile this same file, so it uses the standard library alone.
//! `peers/python/method.py` is its twin.

use std::error::Error;
use std::time::Instant;
use std::{env, fs, io};

/// How many distinct batches a workload visits in turn.
pub const BATCHES: usize = 16;

const ROUND_SECONDS: f64 = 0.05;
const MIN_ROUNDS: usize = 5;
const WARM_UP_STEPS: usize = 3;
const USAGE: &str = "options: [--seconds S] [--memory] [--stdin | WORKLOAD...]";

/// Each engine has its own error type.
pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs one step on the batch of the given number.
pub type Step = Box<dyn FnMut(usize) -> Result<()>>;

/// A name, and the function that builds the model and the batches.
pub type Workload = (&'static str, fn() -> Result<Step>);

/// The workload `mlp:BATCH:WIDTH-WIDTH-..:f32` or `:f64`: ReLU between linear layers, MSE and Adam.
pub struct Mlp {
    /// The rows in a batch.
    pub batch: usize,
    /// The features of the input, of each hidden layer and of the output.
    pub widths: Vec<usize>,
    /// Whether it computes in `f64`.
    pub double: bool,
}

impl Mlp {
    fn parse(name: &str) -> Option<Self> {
        let ["mlp", batch, widths, dtype @ ("f32" | "f64")] = name.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let widths: Vec<_> = widths.split('-').map(|width| width.parse().ok()).collect::<Option<_>>()?;
        Some(Self { batch: batch.parse().ok()?, widths, double: dtype == "f64" })
            .filter(|mlp| mlp.widths.len() > 1)
    }

    /// The shapes of a batch's inputs and of its targets.
    pub fn shapes(&self) -> [[usize; 2]; 2] {
        [[self.batch, self.widths[0]], [self.batch, self.widths[self.widths.len() - 1]]]
    }
}

/// Measures the workloads named on the command line, or all, and prints a line of JSON for each.
///
/// The figure is `us`, the median microseconds a step over `--seconds`, or with `--memory` the
/// peak `bytes` that the steps add. It is `null` for a workload that this engine lacks. With
/// `--stdin` the names come one a line, and a repeated name is timed again without being rebuilt.
pub fn main(engine: &str, workloads: &[Workload], mlp: fn(&Mlp) -> Option<Result<Step>>) -> Result<()> {
    let options = Options::parse()?;
    let names: Box<dyn Iterator<Item = io::Result<String>>> = if options.stdin {
        Box::new(io::stdin().lines())
    } else if options.names.is_empty() {
        Box::new(workloads.iter().map(|(name, _)| Ok(name.to_string())))
    } else {
        Box::new(options.names.into_iter().map(Ok))
    };
    let build = |name: &str| match workloads.iter().find(|(known, _)| *known == name) {
        Some((_, build)) => build().map(Some),
        None => Mlp::parse(name).as_ref().and_then(mlp).transpose(),
    };
    if options.memory {
        // The engine's own start-up is no part of a step, so the first workload takes it.
        workloads[0].1()?(0)?;
    }
    let mut timer: Option<Timer> = None;
    let mut last_name = String::new();
    for name in names {
        let name = name?;
        let figure = if options.memory {
            build(&name)?.as_mut().map(added_peak_bytes).transpose()?.map(|bytes| bytes.to_string())
        } else {
            if name != last_name {
                drop(timer.take());
                timer = build(&name)?.map(Timer::warm_up).transpose()?;
                last_name.clone_from(&name);
            }
            let seconds = timer.as_mut().map(|timer| timer.median_seconds(options.seconds)).transpose()?;
            seconds.map(|seconds| format!("{:.3}", seconds * 1e6))
        };
        let figure = figure.unwrap_or("null".into());
        let unit = if options.memory { "bytes" } else { "us" };
        println!(r#"{{"engine": {engine:?}, "workload": {name:?}, "{unit}": {figure}}}"#);
    }
    Ok(())
}

struct Options {
    names: Vec<String>,
    seconds: f64,
    memory: bool,
    stdin: bool,
}

impl Options {
    fn parse() -> Result<Self> {
        let mut options = Self { names: Vec::new(), seconds: 1.0, memory: false, stdin: false };
        let mut arguments = env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--seconds" => {
                    options.seconds = arguments.next().and_then(|s| s.parse().ok()).ok_or(USAGE)?
                }
                "--memory" => options.memory = true,
                "--stdin" => options.stdin = true,
                flag if flag.starts_with('-') => return Err(USAGE.into()),
                _ => options.names.push(argument),
            }
        }
        Ok(options)
    }
}

/// Times a step in rounds that are long enough to hide the clock.
struct Timer {
    step: Step,
    batch: usize,
    steps_per_round: usize,
}

impl Timer {
    fn warm_up(step: Step) -> Result<Self> {
        let mut timer = Self { step, batch: 0, steps_per_round: WARM_UP_STEPS };
        timer.round()?;
        timer.steps_per_round = ((ROUND_SECONDS / timer.round()?) as usize).max(2);
        Ok(timer)
    }

    fn median_seconds(&mut self, duration: f64) -> Result<f64> {
        // Another engine has had the caches since the last call.
        self.round()?;
        let (start, mut rounds) = (Instant::now(), Vec::new());
        while rounds.len() < MIN_ROUNDS || start.elapsed().as_secs_f64() < duration {
            rounds.push(self.round()?);
        }
        rounds.sort_by(f64::total_cmp);
        Ok(rounds[rounds.len() / 2])
    }

    /// The mean seconds a step.
    fn round(&mut self) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..self.steps_per_round {
            (self.step)(self.batch)?;
            self.batch = (self.batch + 1) % BATCHES;
        }
        Ok(start.elapsed().as_secs_f64() / self.steps_per_round as f64)
    }
}

/// How far one pass over the batches lifts resident memory, not counting code that it pages in.
///
/// Memory that an earlier workload freed would be reused unseen, so give each its own process.
fn added_peak_bytes(step: &mut Step) -> Result<u64> {
    const RESET_PEAK: &str = "5";
    fs::write("/proc/self/clear_refs", RESET_PEAK)
        .map_err(|error| format!("--memory needs Linux: {error}"))?;
    let before = resident_bytes("VmRSS:")? - resident_bytes("RssFile:")?;
    (0..BATCHES).try_for_each(step)?;
    Ok(resident_bytes("VmHWM:")?.saturating_sub(resident_bytes("RssFile:")? + before))
}

fn resident_bytes(field: &str) -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix(field));
    let kibibytes = line.ok_or(format!("/proc/self/status has no {field}"))?.trim_end_matches("kB");
    Ok(kibibytes.trim().parse::<u64>()? * 1024)
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use super::*;

    #[test]
    fn memory_that_a_step_frees_still_counts_in_its_peak() -> Result<()> {
        const SIZE: u64 = 64 << 20;
        let mut step: Step = Box::new(|_| {
            std::hint::black_box(vec![1u8; SIZE as usize]);
            Ok(())
        });
        let peak = added_peak_bytes(&mut step)?;
        assert!(peak.abs_diff(SIZE) < SIZE / 8, "{peak}");
        Ok(())
    }
}
