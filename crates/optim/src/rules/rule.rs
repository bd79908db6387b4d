//! What sets one first-order optimizer apart from another.

use tensor_core::formula::{Descent, Update};
use tensor_core::{Result, bail};

/// An optimizer's own options, and the update that they stand for.
pub trait Rule: Copy + Default + Send + Sync {
    const NAME: &str;
    const WEIGHT_DECAY: f64 = 0.0;

    /// An `InvalidParameter` error if an option is out of range.
    fn check(&self) -> Result<()>;

    /// PyTorch's names for the update's targets after the weight. One that momentum brings comes last.
    fn state_names(&self) -> &'static [&'static str];

    /// The update for step number `clock.steps`, counted from one.
    fn update(&self, descent: Descent, clock: &mut Clock) -> Update;

    /// The value that state starts with.
    fn initial_state(&self) -> f64 {
        0.0
    }

    /// Whether decay shrinks the weight itself, rather than joining the gradient.
    fn decouples_decay(&self) -> bool {
        false
    }

    /// The option that a schedule sets as the momentum.
    fn momentum_mut(&mut self) -> Option<&mut f64> {
        None
    }

    fn with_momentum(mut self, momentum: f64) -> Result<Self> {
        match self.momentum_mut() {
            Some(own) => *own = momentum,
            None => bail!(InvalidParameter, "this optimizer has no momentum to set"),
        }
        self.check().map(|()| self)
    }
}

/// How far one parameter has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    pub steps: u64,
    /// The product of the momenta of all steps so far, which NAdam corrects by.
    pub mu_product: f64,
}

impl Clock {
    /// The weight that an average which keeps `kept` of itself has gathered, having started at zero.
    pub fn bias_correction(&self, kept: f64) -> f64 {
        1.0 - kept.powf(self.steps as f64)
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self { steps: 0, mu_product: 1.0 }
    }
}
