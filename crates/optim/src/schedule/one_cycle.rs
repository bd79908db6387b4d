//! The one-cycle policy.

use tensor_core::Result;

use super::{Schedule, cosine, linear};
use crate::options::{at_least_one, below_one, checked, fraction, positive};

/// Raises the rate to a peak and then lowers it almost to zero, while momentum does the opposite.
///
/// The peak, PyTorch's `max_lr`, is the rate that each group of the optimizer was given. Step the
/// scheduler after every batch. After `total_steps` the rate stays at its last value.
#[derive(Clone, Debug)]
pub struct OneCycleLr {
    total_steps: usize,
    options: Options,
}

/// The options of [`OneCycleLr`].
#[derive(Clone, Debug)]
#[must_use]
pub struct OneCycleLrBuilder {
    total_steps: usize,
    options: Options,
}

options! {
    struct Options {
        /// The share of the steps in which the rate rises.
        pct_start: f64 = 0.3,
        /// The peak rate over the first.
        div_factor: f64 = 25.0,
        /// The first rate over the last.
        final_div_factor: f64 = 1e4,
        /// Whether to move along straight lines rather than cosines.
        linear: bool = false,
        /// Whether the rate first falls back as fast as it rose, and only then goes below its start.
        three_phase: bool = false,
        /// Whether to set the momentum too, which the optimizer must then have.
        cycle_momentum: bool = true,
        /// The momentum at the peak.
        base_momentum: f64 = 0.85,
        /// The momentum at the start and at the end.
        max_momentum: f64 = 0.95,
    }
    set on OneCycleLrBuilder
}

impl OneCycleLrBuilder {
    /// The schedule, or an `InvalidParameter` error that names the option that is out of range.
    pub fn build(self) -> Result<OneCycleLr> {
        let Self { total_steps, options } = self;
        let checks = [
            at_least_one("total_steps", total_steps),
            fraction("pct_start", options.pct_start),
            positive("div_factor", options.div_factor),
            positive("final_div_factor", options.final_div_factor),
            below_one("base_momentum", options.base_momentum),
            below_one("max_momentum", options.max_momentum),
        ];
        checked("OneCycleLr", checks, OneCycleLr { total_steps, options })
    }
}

impl OneCycleLr {
    /// A cycle with the default options.
    pub fn new(total_steps: usize) -> Result<Self> {
        Self::builder(total_steps).build()
    }

    /// Starts a cycle with other options.
    pub fn builder(total_steps: usize) -> OneCycleLrBuilder {
        OneCycleLrBuilder { total_steps, options: Options::default() }
    }

    /// The curve through a value for the start, one for the peak and one for the end.
    fn curve(&self, [start, peak, end]: [f64; 3], step: usize) -> f64 {
        let peak_step = self.options.pct_start * self.total_steps as f64 - 1.0;
        let last_step = self.total_steps as f64 - 1.0;
        let descent = if self.options.three_phase { (2.0 * peak_step, start) } else { (peak_step, peak) };
        let knots = [(0.0, start), (peak_step, peak), descent, (last_step, end)];

        let step = (step as f64).min(last_step);
        let anneal = if self.options.linear { linear } else { cosine };
        let mut phases = knots.into_iter().zip(knots.into_iter().skip(1));
        match phases.find(|(from, to)| from.0 < to.0 && step <= to.0) {
            Some((from, to)) => anneal(from.1, to.1, (step - from.0) / (to.0 - from.0)),
            None => end,
        }
    }
}

impl Schedule for OneCycleLr {
    fn rate(&self, peak: f64, step: usize) -> f64 {
        let start = peak / self.options.div_factor;
        self.curve([start, peak, start / self.options.final_div_factor], step)
    }

    fn momentum(&self, step: usize) -> Option<f64> {
        let Options { cycle_momentum, base_momentum, max_momentum, .. } = self.options;
        cycle_momentum.then(|| self.curve([max_momentum, base_momentum, max_momentum], step))
    }
}
