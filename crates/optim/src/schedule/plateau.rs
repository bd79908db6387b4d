//! A schedule that follows a metric rather than the clock.

use tensor_core::{Result, StateDict, bail};

use super::Schedule;
use crate::options::{below_one, checked, non_negative};

/// Lowers the rate whenever a metric has stopped improving.
///
/// Give it the metric with [`Scheduler::step_on`](crate::Scheduler::step_on).
#[derive(Clone, Debug)]
pub struct ReduceLrOnPlateau {
    options: Options,
    /// Negated if the metric is maximised, so that lower is better.
    best: f64,
    bad_steps: usize,
    cooldown_left: usize,
    reductions: usize,
}

/// The options of [`ReduceLrOnPlateau`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ReduceLrOnPlateauBuilder {
    options: Options,
}

options! {
    struct Options {
        /// Whether a higher metric is the better one, as for accuracy.
        maximize: bool = false,
        /// What a reduction multiplies the rate by.
        factor: f64 = 0.1,
        /// How many steps without improvement are borne. The next one reduces the rate.
        patience: usize = 10,
        /// By how much the metric must beat its best to count as improved.
        threshold: f64 = 1e-4,
        /// Whether the threshold is a share of the best metric's size, rather than an amount.
        relative_threshold: bool = true,
        /// How many steps after a reduction do not count against the patience.
        cooldown: usize = 0,
        /// The rate is never reduced below this.
        min_lr: f64 = 0.0,
        /// A reduction smaller than this is not made.
        eps: f64 = 1e-8,
    }
    set on ReduceLrOnPlateauBuilder
}

impl ReduceLrOnPlateauBuilder {
    /// The schedule, or an `InvalidParameter` error that names the option that is out of range.
    pub fn build(self) -> Result<ReduceLrOnPlateau> {
        let options = self.options;
        let checks = [
            below_one("factor", options.factor),
            non_negative("threshold", options.threshold),
            non_negative("min_lr", options.min_lr),
            non_negative("eps", options.eps),
        ];
        let schedule =
            ReduceLrOnPlateau { options, best: f64::INFINITY, bad_steps: 0, cooldown_left: 0, reductions: 0 };
        checked("ReduceLrOnPlateau", checks, schedule)
    }
}

impl ReduceLrOnPlateau {
    /// A schedule with the default options.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts a schedule with other options.
    pub fn builder() -> ReduceLrOnPlateauBuilder {
        ReduceLrOnPlateauBuilder { options: Options::default() }
    }

    fn bar_to_beat(&self) -> f64 {
        let is_relative = self.options.relative_threshold && self.best.is_finite();
        self.best - self.options.threshold * if is_relative { self.best.abs() } else { 1.0 }
    }
}

impl Schedule for ReduceLrOnPlateau {
    fn rate(&self, initial: f64, _step: usize) -> f64 {
        let Options { factor, min_lr, eps, .. } = self.options;
        let reduce = |&rate: &f64| Some((rate * factor).max(min_lr)).filter(|lower| rate - lower > eps);
        std::iter::successors(reduce(&initial), reduce).take(self.reductions).last().unwrap_or(initial)
    }

    fn observe(&mut self, _step: usize, metric: Option<f64>) -> Result<()> {
        let Some(metric) = metric else {
            bail!(
                InvalidParameter,
                "ReduceLrOnPlateau: each step needs a metric, so call step_on(metric, ..)"
            );
        };
        let metric = if self.options.maximize { -metric } else { metric };
        if metric < self.bar_to_beat() {
            (self.best, self.bad_steps) = (metric, 0);
        } else {
            self.bad_steps = self.bad_steps.saturating_add(1);
        }
        if self.cooldown_left > 0 {
            (self.cooldown_left, self.bad_steps) = (self.cooldown_left - 1, 0);
        }
        if self.bad_steps > self.options.patience {
            self.reductions = self.reductions.saturating_add(1);
            (self.cooldown_left, self.bad_steps) = (self.options.cooldown, 0);
        }
        Ok(())
    }

    fn state_dict(&self) -> StateDict {
        let mut saved = StateDict::new();
        saved.set_value("best", self.best);
        saved.set_value("bad_steps", self.bad_steps);
        saved.set_value("cooldown_left", self.cooldown_left);
        saved.set_value("reductions", self.reductions);
        saved
    }

    fn load_state_dict(&mut self, saved: &StateDict) -> Result<()> {
        *self = Self {
            options: self.options,
            best: saved.value("best")?,
            bad_steps: saved.value("bad_steps")?,
            cooldown_left: saved.value("cooldown_left")?,
            reductions: saved.value("reductions")?,
        };
        Ok(())
    }
}
