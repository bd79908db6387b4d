//! Runs the targets in `fuzz/`.

use std::process::Command;

use autograd::{Error, Result};
use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::check::succeed;
use crate::root;

/// Each target, and the folders of its seeds.
const TARGETS: &[(&str, &[&str])] = &[
    ("checkpoint", &["crates/train/tests/fixtures"]),
    ("csv", &["fuzz/seeds/csv"]),
    ("idx", &["fuzz/seeds/idx"]),
    ("model", &["crates/train/tests/fixtures", "crates/tensor-core/tests/fixtures"]),
    ("npy", &["crates/data/tests/fixtures"]),
];

#[derive(Args)]
pub struct Options {
    /// The readers to fuzz [default: all]
    #[arg(value_name = "READER", value_parser = PossibleValuesParser::new(TARGETS.iter().map(|(name, _)| name)))]
    readers: Vec<String>,
    /// How long to fuzz each one
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(Options { readers, seconds }: &Options) -> Result<()> {
    let is_chosen = |name: &str| readers.is_empty() || readers.iter().any(|chosen| chosen == name);
    for (target, seeds) in TARGETS.iter().filter(|(name, _)| is_chosen(name)) {
        // New inputs go to the first folder that is named, and so not among the seeds.
        let corpus = root().join("fuzz/corpus").join(target);
        std::fs::create_dir_all(&corpus).map_err(|error| Error::io(&corpus, error))?;

        // The readers are safe Rust, so a sanitizer would only slow them down.
        let mut cargo = Command::new("cargo");
        cargo.current_dir(root()).env("GRADINE_NUM_THREADS", "1");
        cargo.args([
            "fuzz",
            "run",
            "--release",
            "--sanitizer=none",
            "--codegen-units=4",
            "--target-dir=target/fuzz",
        ]);
        cargo.arg(target).arg(corpus).args(*seeds);
        cargo.args(["--", "-max_len=8192", "-timeout=90", "-rss_limit_mb=1024", "-print_final_stats=1"]);
        succeed(cargo.arg(format!("-max_total_time={seconds}")))?;
    }
    Ok(())
}
