//! Compares Gradine's speed with its peers', and with what the machine can do.
//!
//! Timings on a shared machine swing widely, so only a ratio from one run counts.

mod chart;
mod distributed;
mod engine;
mod mlps;
mod ops;
mod report;
mod steps;
mod threads;
mod worker;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use autograd::Result;
use clap::{Args, Subcommand};
use tensor_core::ensure;

use engine::Engine;
use steps::{Comparison, Turns, Workloads};

/// Labelled ratios, in which more is better.
type Ratios = Vec<(String, f64)>;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "$PYTHON names the Python that has torch and jax (default: python3).\n\
    $PEERS_TARGET_DIR names the folder that burn and candle are built in (default: target/peers).")]
pub struct Options {
    #[command(subcommand)]
    tool: Option<Tool>,
    #[command(flatten)]
    workloads: Workloads,
    #[command(flatten)]
    comparison: Comparison,
    /// Also draw the ratios as a bar chart, in this SVG file
    #[arg(long, global = true, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Run the programs as they were last built
    #[arg(long, global = true)]
    no_build: bool,
}

#[derive(Subcommand)]
enum Tool {
    /// Time every op, layer, loss and optimizer beside PyTorch's, and list the worst ratios first
    Ops(ops::Options),
    /// Time the steps of MLPs whose batch sizes and widths are drawn from a seed
    Mlps {
        /// Chooses the MLPs
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many MLPs to draw. Each runs in f32 and in f64
        #[arg(long, default_value_t = 10)]
        count: usize,
        #[command(flatten)]
        comparison: Comparison,
    },
    /// Compare large matrix products with the multiply-add peak of the level that $GRADINE_SIMD allows
    Peak {
        /// The rows and columns of each matrix
        #[arg(long, default_value = "2048")]
        size: NonZeroUsize,
    },
    /// Compare two MPI ranks with one, and with PyTorch's DistributedDataParallel on gloo
    Distributed {
        #[command(flatten)]
        turns: Turns,
    },
    /// Compare two threads with one, and two processes at once with one after the other
    Threads {
        #[command(flatten)]
        workloads: Workloads,
        #[command(flatten)]
        turns: Turns,
    },
}

/// Prints Markdown tables.
pub fn run(options: &Options) -> Result<()> {
    let build = !options.no_build;
    let ratios = match &options.tool {
        None => options.comparison.run(&options.workloads.names(), build)?,
        Some(Tool::Ops(_)) if build && cfg!(debug_assertions) => return engine::rerun_optimised(),
        Some(Tool::Ops(sweep)) => sweep.run()?,
        Some(Tool::Mlps { seed, count, comparison }) => comparison.run(&mlps::draw(*seed, *count), build)?,
        Some(Tool::Peak { size }) => {
            ensure!(options.chart.is_none(), InvalidParameter, "`bench peak` draws no chart");
            return engine::run_benchmark("peak", &size.to_string(), build);
        }
        Some(Tool::Distributed { turns }) => distributed::run(turns, build)?,
        Some(Tool::Threads { workloads, turns }) => threads::run(&workloads.names(), turns, build)?,
    };
    options.chart.as_ref().map_or(Ok(()), |path| chart::draw(&ratios, path))
}
