//! Adagrad.

use tensor_core::Result;
use tensor_core::formula::{Descent, RmsPropStep, Update};

use super::rule::{Clock, Rule};
use crate::options::non_negative;
use crate::{FirstOrder, FirstOrderBuilder};

/// Adagrad: the gradient over the root of the sum of all its squares. Its options are `lr_decay`,
/// `initial_accumulator_value`, `eps`, `weight_decay` and `maximize`.
pub type Adagrad<T = f32> = FirstOrder<AdagradRule, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`Adagrad`].
    pub struct AdagradRule {
        /// After `n` steps the rate is divided by `1 + n * lr_decay`.
        lr_decay: f64 = 0.0,
        /// What the sum of squares starts at.
        initial_accumulator_value: f64 = 0.0,
        /// Added to the denominator.
        eps: f64 = 1e-10,
    }
    set on FirstOrderBuilder<AdagradRule, T> where T: Float
}

impl Rule for AdagradRule {
    const NAME: &str = "Adagrad";

    fn check(&self) -> Result<()> {
        non_negative("lr_decay", self.lr_decay)?;
        non_negative("initial_accumulator_value", self.initial_accumulator_value)?;
        non_negative("eps", self.eps)
    }

    fn state_names(&self) -> &'static [&'static str] {
        &["sum"]
    }

    fn update(&self, mut descent: Descent, clock: &mut Clock) -> Update {
        descent.rate /= 1.0 + (clock.steps - 1) as f64 * self.lr_decay;
        let eps = self.eps;
        Update::RmsProp(RmsPropStep { descent, kept: 1.0, gain: 1.0, eps, centered: false, momentum: 0.0 })
    }

    fn initial_state(&self) -> f64 {
        self.initial_accumulator_value
    }
}
