//! Stochastic gradient descent.

use tensor_core::formula::{Descent, MomentumStep, Update};
use tensor_core::{Result, ensure};

use super::rule::{Clock, Rule};
use crate::options::{fraction, non_negative};
use crate::{FirstOrder, FirstOrderBuilder};

/// Stochastic gradient descent. Its options are `momentum`, `dampening`, `nesterov`, `weight_decay`
/// and `maximize`.
pub type Sgd<T = f32> = FirstOrder<SgdRule, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`Sgd`].
    pub struct SgdRule {
        /// How much of the velocity each step keeps.
        momentum: f64 = 0.0,
        /// How much of the gradient is withheld from the velocity, after the first step.
        dampening: f64 = 0.0,
        /// Whether momentum looks one step ahead.
        nesterov: bool = false,
    }
    set on FirstOrderBuilder<SgdRule, T> where T: Float
}

impl Rule for SgdRule {
    const NAME: &str = "Sgd";

    fn check(&self) -> Result<()> {
        let Self { momentum, dampening, nesterov } = *self;
        non_negative("momentum", momentum)?;
        fraction("dampening", dampening)?;
        ensure!(
            !nesterov || (momentum > 0.0 && dampening == 0.0),
            InvalidParameter,
            "nesterov needs a momentum above 0 and no dampening, got {momentum} and {dampening}"
        );
        Ok(())
    }

    fn state_names(&self) -> &'static [&'static str] {
        if self.momentum == 0.0 { &[] } else { &["momentum_buffer"] }
    }

    fn update(&self, descent: Descent, clock: &mut Clock) -> Update {
        let Self { momentum, dampening, nesterov } = *self;
        if momentum == 0.0 {
            return Update::Sgd(descent);
        }
        let gain = if clock.steps == 1 { 1.0 } else { 1.0 - dampening };
        Update::Momentum(MomentumStep { descent, momentum, gain, nesterov })
    }

    fn momentum_mut(&mut self) -> Option<&mut f64> {
        Some(&mut self.momentum)
    }
}
