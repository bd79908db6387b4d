//! RMSprop.

use tensor_core::Result;
use tensor_core::formula::{Descent, RmsPropStep, Update};

use super::rule::{Clock, Rule};
use crate::options::{fraction, non_negative};
use crate::{FirstOrder, FirstOrderBuilder};

/// RMSprop: the gradient over the root of its mean square. Its options are `alpha`, `eps`,
/// `momentum`, `centered`, `weight_decay` and `maximize`.
pub type RmsProp<T = f32> = FirstOrder<RmsPropRule, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`RmsProp`].
    pub struct RmsPropRule {
        /// How much of the mean square each step keeps.
        alpha: f64 = 0.99,
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// How much of the velocity each step keeps.
        momentum: f64 = 0.0,
        /// Whether to divide by the gradient's standard deviation instead.
        centered: bool = false,
    }
    set on FirstOrderBuilder<RmsPropRule, T> where T: Float
}

impl Rule for RmsPropRule {
    const NAME: &str = "RmsProp";

    fn check(&self) -> Result<()> {
        fraction("alpha", self.alpha)?;
        non_negative("eps", self.eps)?;
        non_negative("momentum", self.momentum)
    }

    fn state_names(&self) -> &'static [&'static str] {
        match (self.centered, self.momentum != 0.0) {
            (false, false) => &["square_avg"],
            (true, false) => &["square_avg", "grad_avg"],
            (false, true) => &["square_avg", "momentum_buffer"],
            (true, true) => &["square_avg", "grad_avg", "momentum_buffer"],
        }
    }

    fn update(&self, descent: Descent, _: &mut Clock) -> Update {
        let Self { alpha, eps, momentum, centered } = *self;
        Update::RmsProp(RmsPropStep { descent, kept: alpha, gain: 1.0 - alpha, eps, centered, momentum })
    }

    fn momentum_mut(&mut self) -> Option<&mut f64> {
        Some(&mut self.momentum)
    }
}
