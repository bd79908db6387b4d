//! Adadelta.

use tensor_core::Result;
use tensor_core::formula::{AdadeltaStep, Descent, Update};

use super::rule::{Clock, Rule};
use crate::options::{fraction, non_negative};
use crate::{FirstOrder, FirstOrderBuilder};

/// Adadelta: the gradient scaled by the size of recent changes over that of recent gradients. The
/// usual rate is 1. Its options are `rho`, `eps`, `weight_decay` and `maximize`.
pub type Adadelta<T = f32> = FirstOrder<AdadeltaRule, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`Adadelta`].
    pub struct AdadeltaRule {
        /// How much of each mean square a step keeps.
        rho: f64 = 0.9,
        /// Added under both roots.
        eps: f64 = 1e-6,
    }
    set on FirstOrderBuilder<AdadeltaRule, T> where T: Float
}

impl Rule for AdadeltaRule {
    const NAME: &str = "Adadelta";

    fn check(&self) -> Result<()> {
        fraction("rho", self.rho)?;
        non_negative("eps", self.eps)
    }

    fn state_names(&self) -> &'static [&'static str] {
        &["square_avg", "acc_delta"]
    }

    fn update(&self, descent: Descent, _: &mut Clock) -> Update {
        Update::Adadelta(AdadeltaStep { descent, rho: self.rho, eps: self.eps })
    }
}
