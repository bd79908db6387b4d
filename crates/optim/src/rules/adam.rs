//! Adam and AdamW.

use tensor_core::Result;
use tensor_core::formula::{AdamStep, Descent, Update};

use super::rule::{Clock, Rule};
use crate::options::{below_one, non_negative};
use crate::{FirstOrder, FirstOrderBuilder};

/// Adam: the mean gradient over the root of its mean square. Its options are `betas`, `eps`,
/// `amsgrad`, `weight_decay` and `maximize`.
pub type Adam<T = f32> = FirstOrder<AdamRule<false>, T>;

/// [`Adam`] with decay that shrinks the weights directly, rather than joining the gradient.
pub type AdamW<T = f32> = FirstOrder<AdamRule<true>, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`Adam`] or [`AdamW`].
    pub struct AdamRule<const DECOUPLED: bool> {
        /// How much of the mean and of the mean square each step keeps.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// Whether to divide by the largest mean square so far.
        amsgrad: bool = false,
    }
    set on FirstOrderBuilder<AdamRule<DECOUPLED>, T> where T: Float
}

impl<const DECOUPLED: bool> Rule for AdamRule<DECOUPLED> {
    const NAME: &str = if DECOUPLED { "AdamW" } else { "Adam" };
    const WEIGHT_DECAY: f64 = if DECOUPLED { 0.01 } else { 0.0 };

    fn check(&self) -> Result<()> {
        check_betas(self.betas)?;
        non_negative("eps", self.eps)
    }

    fn state_names(&self) -> &'static [&'static str] {
        if self.amsgrad { &["exp_avg", "exp_avg_sq", "max_exp_avg_sq"] } else { &["exp_avg", "exp_avg_sq"] }
    }

    fn update(&self, descent: Descent, clock: &mut Clock) -> Update {
        let Self { betas, eps, amsgrad } = *self;
        Update::Adam(AdamStep {
            descent,
            betas,
            mean_share: clock.bias_correction(betas.0).recip(),
            gradient_share: 0.0,
            root_correction: clock.bias_correction(betas.1).sqrt().recip(),
            eps,
            amsgrad,
        })
    }

    fn decouples_decay(&self) -> bool {
        DECOUPLED
    }

    fn momentum_mut(&mut self) -> Option<&mut f64> {
        Some(&mut self.betas.0)
    }
}

pub fn check_betas((first, second): (f64, f64)) -> Result<()> {
    below_one("the first of betas", first)?;
    below_one("the second of betas", second)
}
