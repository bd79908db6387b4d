//! Keeps a schedule's time, and hands its rates to an optimizer.

use std::fmt::{self, Debug, Formatter};

use tensor_core::{Float, Result, StateDict};

use super::Schedule;
use crate::{Optimizer, saved};

const NAME: &str = "Scheduler";

/// Sets an optimizer's rates by a [`Schedule`]. Step it after the optimizer, each epoch or each batch.
///
/// It owns the rates: one that is set by hand lasts until the scheduler's next step.
///
/// ```
/// use autograd::{Tensor, Variable};
/// use optim::{LinearLr, Optimizer, Schedule, Scheduler, Sgd, StepLr};
///
/// let mut sgd: Sgd = Sgd::new([Variable::parameter(Tensor::ones([2]))], 1.0)?;
/// let warm_up = LinearLr::new(0.5, 1.0, 2)?;
/// let mut scheduler = Scheduler::new(&mut sgd, warm_up.then(2, StepLr::new(1, 0.5)?))?;
/// let mut rates = Vec::new();
/// for _epoch in 0..5 {
///     rates.push(sgd.learning_rates()[0]);
///     scheduler.step(&mut sgd)?;
/// }
/// assert_eq!(rates, [0.5, 0.75, 1.0, 0.5, 0.25]);
/// # Ok::<(), optim::Error>(())
/// ```
pub struct Scheduler {
    schedule: Box<dyn Schedule>,
    initial_rates: Vec<f64>,
    steps: usize,
}

impl Scheduler {
    /// Takes the optimizer's rates as the initial ones, and sets those of step zero.
    pub fn new<T: Float>(
        optimizer: &mut dyn Optimizer<T>,
        schedule: impl Schedule + 'static,
    ) -> Result<Self> {
        let mut scheduler = Self { schedule: Box::new(schedule), initial_rates: Vec::new(), steps: 0 };
        scheduler.apply(optimizer)?;
        Ok(scheduler)
    }

    /// Moves on by one step.
    pub fn step<T: Float>(&mut self, optimizer: &mut dyn Optimizer<T>) -> Result<()> {
        self.advance(None, optimizer)
    }

    /// Moves on by one step, with the metric that [`ReduceLrOnPlateau`](crate::ReduceLrOnPlateau) follows.
    pub fn step_on<T: Float>(&mut self, metric: f64, optimizer: &mut dyn Optimizer<T>) -> Result<()> {
        self.advance(Some(metric), optimizer)
    }

    /// The initial rates, the number of steps, and what the schedule remembers.
    pub fn state_dict(&self) -> StateDict {
        let mut saved = saved::with_rates(NAME.into(), &self.initial_rates);
        saved.set_value("step", self.steps);
        saved.nest("schedule", self.schedule.state_dict());
        saved
    }

    /// Goes on from where a scheduler with the same schedule was saved, and sets that step's rates.
    pub fn load_state_dict<T: Float>(
        &mut self,
        saved: &StateDict,
        optimizer: &mut dyn Optimizer<T>,
    ) -> Result<()> {
        let (initial_rates, steps) = (saved::rates(saved, NAME)?, saved.value("step")?);
        self.schedule.load_state_dict(&saved.nested("schedule"))?;
        (self.initial_rates, self.steps) = (initial_rates, steps);
        self.apply(optimizer)
    }

    fn advance<T: Float>(&mut self, metric: Option<f64>, optimizer: &mut dyn Optimizer<T>) -> Result<()> {
        let step = self.steps.saturating_add(1);
        self.schedule.observe(step, metric)?;
        self.steps = step;
        self.apply(optimizer)
    }

    fn apply<T: Float>(&mut self, optimizer: &mut dyn Optimizer<T>) -> Result<()> {
        // A group that is new since the last step joins with the rate that it was given.
        self.initial_rates.extend(optimizer.learning_rates().into_iter().skip(self.initial_rates.len()));
        if let Some(momentum) = self.schedule.momentum(self.steps) {
            optimizer
                .set_momentum(momentum)
                .map_err(|error| error.context("the schedule cycles momentum"))?;
        }
        let rates = self.initial_rates.iter().map(|&initial| self.schedule.rate(initial, self.steps));
        optimizer
            .set_learning_rates(&rates.collect::<Vec<_>>())
            .map_err(|error| error.context(format!("step {} of the schedule", self.steps)))
    }
}

impl Debug for Scheduler {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { initial_rates, steps, .. } = self;
        f.debug_struct(NAME)
            .field("initial_rates", initial_rates)
            .field("steps", steps)
            .finish_non_exhaustive()
    }
}
