//! How far apart the cores are.
//!
//! Handing over a job takes five times longer between two dies than within one, and a scheduler or a
//! hypervisor may move the threads at any time. So it is timed now and then.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{available_threads, team};

/// An empty job takes these two between cores that share a cache. Only the second grows with distance.
const SETTING_UP: Duration = Duration::from_nanos(100);
const NEAR: Duration = Duration::from_nanos(110);
const FARTHEST: u32 = 4;
/// A worker that takes this long is asleep or has lost its core, which says nothing of its distance.
const PATIENCE: Duration = Duration::from_micros(3);
/// The first few of every so many calls each time a job, and the quickest counts.
const PERIOD: u32 = 4096;
const PROBES: u32 = 32;

#[derive(Clone, Copy)]
struct Estimate {
    distance: u32,
    calls: u32,
    quickest: Duration,
}

thread_local! {
    static ESTIMATE: Cell<Estimate> = const { Cell::new(Estimate { distance: 1, calls: 0, quickest: PATIENCE }) };
}

/// How many times longer a job takes to reach a worker than between neighbouring cores: from 1 to 4.
pub fn distance() -> usize {
    let mut estimate = ESTIMATE.get();
    if available_threads() > 1 {
        if estimate.calls < PROBES {
            estimate.quickest = estimate.quickest.min(round_trip());
        } else if estimate.quickest < PATIENCE {
            let travel = estimate.quickest.saturating_sub(SETTING_UP);
            estimate.distance = (travel.div_duration_f32(NEAR) as u32).clamp(1, FARTHEST);
            estimate.quickest = PATIENCE;
        }
        estimate.calls = (estimate.calls + 1) % PERIOD;
        ESTIMATE.set(estimate);
    }
    estimate.distance as usize
}

fn round_trip() -> Duration {
    let (start, has_come) = (Instant::now(), AtomicBool::new(false));
    team::run(2, 2, &|seat| match seat {
        0 => {
            while !has_come.load(Relaxed) && start.elapsed() < PATIENCE {
                std::hint::spin_loop()
            }
        }
        _ => has_come.store(true, Relaxed),
    });
    start.elapsed()
}
