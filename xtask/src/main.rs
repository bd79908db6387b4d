//! Project chores.

#[macro_use]
mod table;

mod bench;
mod check;
mod fixtures;
mod fuzz;
mod gradcheck;
mod install;
mod pretrained;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

/// Gradine's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Time our training steps beside those of PyTorch, JAX, burn and candle
    Bench(bench::Options),
    /// Run the tests on another platform, or under a memory or thread checker
    Check(check::Options),
    /// Feed the file readers with generated files
    Fuzz(fuzz::Options),
    /// Check each op, loss and layer against central differences, to first and second order
    Gradcheck {
        /// Check only the rows whose name contains this
        filter: Option<String>,
    },
    /// Record PyTorch's results for the op table, and compare ours with them
    Fixtures {
        /// Record only this family: the name of a file in xtask/src/table/rows
        family: Option<String>,
        /// A Python that has torch
        #[arg(long, default_value = "python3")]
        python: PathBuf,
    },
    /// Build and run four first programs on Gradine, from a git URL and from its packages
    InstallCheck,
    /// Compare the outputs and gradients of published models with PyTorch's
    Pretrained(pretrained::Options),
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Bench(options) => bench::run(&options),
        Chore::Check(options) => check::run(&options),
        Chore::Fuzz(options) => fuzz::run(&options),
        Chore::Gradcheck { filter } => gradcheck::run(filter.as_deref().unwrap_or_default()),
        Chore::Fixtures { family, python } => fixtures::run(family.as_deref(), &python),
        Chore::InstallCheck => install::run(),
        Chore::Pretrained(options) => pretrained::run(options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// The top folder of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
