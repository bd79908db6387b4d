//! Learning rates that change as training goes on.

mod curves;
mod one_cycle;
mod plateau;
mod scheduler;

use tensor_core::{Result, StateDict};

pub use self::curves::{CosineAnnealingLr, ExponentialLr, LinearLr, MultiStepLr, SequentialLr, StepLr};
pub use self::one_cycle::{OneCycleLr, OneCycleLrBuilder};
pub use self::plateau::{ReduceLrOnPlateau, ReduceLrOnPlateauBuilder};
pub use self::scheduler::Scheduler;

/// The learning rate as a function of time. A [`Scheduler`] applies it to an optimizer.
///
/// A closure from the step to a factor of the initial rate is a schedule, like PyTorch's `LambdaLR`.
pub trait Schedule: Send + Sync {
    /// The rate, after `step` steps of the scheduler, of a group that began at `initial`.
    fn rate(&self, initial: f64, step: usize) -> f64;

    /// The momentum after `step` steps, if this schedule sets it.
    fn momentum(&self, _step: usize) -> Option<f64> {
        None
    }

    /// Hears of each step before its rate is asked for, with the metric if one was given.
    fn observe(&mut self, _step: usize, _metric: Option<f64>) -> Result<()> {
        Ok(())
    }

    /// What [`observe`](Self::observe) has remembered.
    fn state_dict(&self) -> StateDict {
        StateDict::new()
    }

    /// Restores what [`state_dict`](Self::state_dict) gave.
    fn load_state_dict(&mut self, _state: &StateDict) -> Result<()> {
        Ok(())
    }

    /// This schedule until step `milestone`, and from there `next`, which counts from zero again.
    fn then<Next: Schedule>(self, milestone: usize, next: Next) -> SequentialLr<Self, Next>
    where
        Self: Sized,
    {
        SequentialLr { first: self, milestone, next }
    }
}

impl<F: Fn(usize) -> f64 + Send + Sync> Schedule for F {
    fn rate(&self, initial: f64, step: usize) -> f64 {
        initial * self(step)
    }
}

/// Half a cosine wave, from `start` at progress 0 to `end` at 1.
fn cosine(start: f64, end: f64, progress: f64) -> f64 {
    linear(start, end, (1.0 - (std::f64::consts::PI * progress).cos()) / 2.0)
}

fn linear(start: f64, end: f64, progress: f64) -> f64 {
    start * (1.0 - progress) + end * progress
}
