//! The tables that end a sweep.

use std::collections::BTreeMap;

use super::name;
use super::trial::Trial;
use crate::bench::Ratios;
use crate::bench::report::{geometric_mean, rounded};

const POOR: f64 = 0.8;

/// One pass of one trial.
struct Timing<'a> {
    trial: &'a Trial<'a>,
    pass: &'static str,
    ours: f64,
    torch: f64,
}

impl Timing<'_> {
    fn ratio(&self) -> f64 {
        self.torch / self.ours
    }

    /// The size, the type, the layout and the pass.
    fn groups(&self) -> [String; 4] {
        [name(self.trial.size), name(self.trial.dtype), name(self.trial.layout), self.pass.into()]
    }
}

/// Prints the `top` worst ratios, the mean of each group and the failures, and returns those means.
pub fn print(trials: &[Trial], top: usize) -> Ratios {
    let mut timings = Vec::new();
    for trial in trials {
        timings.extend(trial.times().map(|(pass, ours, torch)| Timing { trial, pass, ours, torch }));
    }
    timings.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    print_worst(&timings[..top.min(timings.len())]);
    let means = print_means(&timings);
    print_failures(trials);
    means
}

fn print_worst(timings: &[Timing]) {
    println!("The ratio is PyTorch's time over Gradine's, and the worst come first.\n");
    println!("| row | shapes | size | dtype | layout | pass | Gradine | PyTorch | ratio |");
    println!("|---|---|---|---|---|---|--:|--:|--:|");
    for timing in timings {
        let (row, shapes, groups) =
            (timing.trial.row.name, &timing.trial.shapes, timing.groups().join(" | "));
        let [ours, torch] = [timing.ours, timing.torch].map(|seconds| rounded(seconds * 1e6));
        println!("| `{row}` | {shapes} | {groups} | {ours} | {torch} | {:.2}× |", timing.ratio());
    }
}

fn print_means(timings: &[Timing]) -> Ratios {
    let mut groups = BTreeMap::<_, Vec<f64>>::new();
    for timing in timings {
        for group in timing.groups().into_iter().chain(["overall".into()]).enumerate() {
            groups.entry(group).or_default().push(timing.ratio());
        }
    }
    println!("\n| group | timings | geometric mean | below {POOR}× |\n|---|--:|--:|--:|");
    let mut means = Vec::new();
    for ((_, group), ratios) in groups {
        let mean = geometric_mean(ratios.iter().copied());
        let poor = ratios.iter().filter(|&&ratio| ratio < POOR).count();
        println!("| {group} | {} | {mean:.2}× | {poor} |", ratios.len());
        means.push((group, mean));
    }
    means
}

fn print_failures(trials: &[Trial]) {
    let failed: Vec<_> = trials.iter().filter(|trial| trial.failure.is_some()).collect();
    if !failed.is_empty() {
        println!("\nNot timed:\n");
    }
    for same_row in failed.chunk_by(|a, b| a.row.name == b.row.name) {
        let Trial { row, size, layout, failure, .. } = same_row[0];
        let (count, cause) = (same_row.len(), failure.as_deref().unwrap_or_default());
        println!("- `{}`, {count} times, first at {} and {}: {cause}", row.name, name(*size), name(*layout));
    }
}
