//! The schedules that are a short formula of the step.

use tensor_core::{Result, StateDict};

use super::{Schedule, cosine, linear};
use crate::options::{at_least_one, checked, fraction, non_negative};

/// Multiplies the rate by `gamma` every `step_size` steps.
#[derive(Clone, Debug)]
pub struct StepLr {
    step_size: usize,
    gamma: f64,
}

impl StepLr {
    /// The usual `gamma` is 0.1.
    pub fn new(step_size: usize, gamma: f64) -> Result<Self> {
        let checks = [at_least_one("step_size", step_size), non_negative("gamma", gamma)];
        checked("StepLr", checks, Self { step_size, gamma })
    }
}

impl Schedule for StepLr {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        initial * self.gamma.powf((step / self.step_size) as f64)
    }
}

/// Multiplies the rate by `gamma` at each of the milestones.
#[derive(Clone, Debug)]
pub struct MultiStepLr {
    milestones: Vec<usize>,
    gamma: f64,
}

impl MultiStepLr {
    /// The usual `gamma` is 0.1.
    pub fn new(milestones: impl Into<Vec<usize>>, gamma: f64) -> Result<Self> {
        checked("MultiStepLr", [non_negative("gamma", gamma)], Self { milestones: milestones.into(), gamma })
    }
}

impl Schedule for MultiStepLr {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        let passed = self.milestones.iter().filter(|&&milestone| milestone <= step).count();
        initial * self.gamma.powf(passed as f64)
    }
}

/// Multiplies the rate by `gamma` at every step.
#[derive(Clone, Debug)]
pub struct ExponentialLr {
    gamma: f64,
}

impl ExponentialLr {
    /// `gamma` is usually a little below 1.
    pub fn new(gamma: f64) -> Result<Self> {
        checked("ExponentialLr", [non_negative("gamma", gamma)], Self { gamma })
    }
}

impl Schedule for ExponentialLr {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        initial * self.gamma.powf(step as f64)
    }
}

/// Lowers the rate along half a cosine wave. As in PyTorch, it rises again after that.
#[derive(Clone, Debug)]
pub struct CosineAnnealingLr {
    t_max: usize,
    eta_min: f64,
}

impl CosineAnnealingLr {
    /// Reaches the rate `eta_min`, usually 0, after `t_max` steps.
    pub fn new(t_max: usize, eta_min: f64) -> Result<Self> {
        let checks = [at_least_one("t_max", t_max), non_negative("eta_min", eta_min)];
        checked("CosineAnnealingLr", checks, Self { t_max, eta_min })
    }
}

impl Schedule for CosineAnnealingLr {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        cosine(initial, self.eta_min, step as f64 / self.t_max as f64)
    }
}

/// Scales the rate by a factor that moves along a straight line, and then stays. It makes a warm-up.
#[derive(Clone, Debug)]
pub struct LinearLr {
    start_factor: f64,
    end_factor: f64,
    total_iters: usize,
}

impl LinearLr {
    /// Goes from `start_factor` to `end_factor`, both from 0 to 1, in `total_iters` steps.
    pub fn new(start_factor: f64, end_factor: f64, total_iters: usize) -> Result<Self> {
        let checks = [
            fraction("start_factor", start_factor),
            fraction("end_factor", end_factor),
            at_least_one("total_iters", total_iters),
        ];
        checked("LinearLr", checks, Self { start_factor, end_factor, total_iters })
    }
}

impl Schedule for LinearLr {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        let progress = step.min(self.total_iters) as f64 / self.total_iters as f64;
        initial * linear(self.start_factor, self.end_factor, progress)
    }
}

/// One schedule and then another: see [`Schedule::then`].
#[derive(Clone, Debug)]
pub struct SequentialLr<First, Next> {
    pub(super) first: First,
    pub(super) milestone: usize,
    pub(super) next: Next,
}

impl<First: Schedule, Next: Schedule> SequentialLr<First, Next> {
    /// The schedule in charge at `step`, and the step by its own count.
    fn in_charge(&self, step: usize) -> (&dyn Schedule, usize) {
        if step < self.milestone { (&self.first, step) } else { (&self.next, step - self.milestone) }
    }
}

impl<First: Schedule, Next: Schedule> Schedule for SequentialLr<First, Next> {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        let (schedule, step) = self.in_charge(step);
        schedule.rate(initial, step)
    }

    fn momentum(&self, step: usize) -> Option<f64> {
        let (schedule, step) = self.in_charge(step);
        schedule.momentum(step)
    }

    fn observe(&mut self, step: usize, metric: Option<f64>) -> Result<()> {
        if step <= self.milestone {
            self.first.observe(step, metric)
        } else {
            self.next.observe(step - self.milestone, metric)
        }
    }

    fn state_dict(&self) -> StateDict {
        let mut saved = StateDict::new();
        saved.nest("first", self.first.state_dict());
        saved.nest("next", self.next.state_dict());
        saved
    }

    fn load_state_dict(&mut self, saved: &StateDict) -> Result<()> {
        self.first.load_state_dict(&saved.nested("first"))?;
        self.next.load_state_dict(&saved.nested("next"))
    }
}
