//! Checks that threads never hurt: neither a process by itself, nor two that share the cores.

use std::num::NonZeroUsize;
use std::thread;

use autograd::Result;

use super::report::Report;
use super::worker::Worker;
use super::{Engine, Ratios, Turns};

pub fn run(workloads: &[String], turns: &Turns, build: bool) -> Result<Ratios> {
    if build {
        Engine::Gradine.build()?;
    }
    let mut ratios = two_threads_against_one(workloads, turns)?;
    println!();
    let shared = two_processes(workloads, turns)?;
    ratios.extend(shared.into_iter().map(|(workload, ratio)| (format!("{workload}, two processes"), ratio)));
    Ok(ratios)
}

fn two_threads_against_one(workloads: &[String], turns: &Turns) -> Result<Ratios> {
    let start = |threads| turns.start(Engine::Gradine, NonZeroUsize::new(threads));
    let mut workers = [start(2)?, start(1)?];
    let caption = format!("{} A ratio below 0.95 means that the second thread hurts.", turns.caption());
    Report::start(&caption, &["two threads", "one thread"]).fill(workloads, |workload| {
        turns.best(|| workers.iter_mut().map(|worker| worker.measure(workload, "us")).collect())
    })
}

/// Each process takes every core, as it does by default.
fn two_processes(workloads: &[String], turns: &Turns) -> Result<Ratios> {
    let (mut first, mut second) = (turns.start(Engine::Gradine, None)?, turns.start(Engine::Gradine, None)?);
    let caption = "Microseconds until each of two processes has made a step. \
        A ratio below 0.83 means that sharing the cores takes over 1.2 times as long.";
    Report::start(caption, &["at once", "one after the other"]).fill(workloads, |workload| {
        turns.best(|| {
            // This comes first, so that both have built the workload by the time that they race.
            let in_turn = first.measure(workload, "us")?.zip(second.measure(workload, "us")?);
            let at_once = race(&mut first, &mut second, workload)?;
            Ok(vec![at_once, in_turn.map(|(first, second)| first + second)])
        })
    })
}

/// The step time of the slower of the two.
fn race(first: &mut Worker, second: &mut Worker, workload: &str) -> Result<Option<f64>> {
    thread::scope(|scope| {
        let other = scope.spawn(|| second.measure(workload, "us"));
        let times = first.measure(workload, "us")?.zip(other.join().expect("measuring does not panic")?);
        Ok(times.map(|(first, second)| first.max(second)))
    })
}
