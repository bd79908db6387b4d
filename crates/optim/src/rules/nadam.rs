//! NAdam.

use tensor_core::Result;
use tensor_core::formula::{AdamStep, Descent, Update};

use super::adam::check_betas;
use super::rule::{Clock, Rule};
use crate::options::non_negative;
use crate::{FirstOrder, FirstOrderBuilder};

/// Adam with Nesterov momentum. Its options are `betas`, `eps`, `momentum_decay`, `weight_decay`,
/// `decoupled_weight_decay` and `maximize`.
pub type NAdam<T = f32> = FirstOrder<NAdamRule, T>;

options! {
    /// What makes a [`FirstOrder`] optimizer [`NAdam`].
    pub struct NAdamRule {
        /// How much of the mean and of the mean square each step keeps.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// How quickly the momentum rises from half of the first beta to all of it.
        momentum_decay: f64 = 4e-3,
        /// Whether decay shrinks the weights directly, as in AdamW.
        decoupled_weight_decay: bool = false,
    }
    set on FirstOrderBuilder<NAdamRule, T> where T: Float
}

impl Rule for NAdamRule {
    const NAME: &str = "NAdam";

    fn check(&self) -> Result<()> {
        check_betas(self.betas)?;
        non_negative("eps", self.eps)?;
        non_negative("momentum_decay", self.momentum_decay)
    }

    fn state_names(&self) -> &'static [&'static str] {
        &["exp_avg", "exp_avg_sq"]
    }

    fn update(&self, descent: Descent, clock: &mut Clock) -> Update {
        let Self { betas, eps, momentum_decay, .. } = *self;
        let momentum_at = |step: u64| betas.0 * (1.0 - 0.5 * 0.96_f64.powf(step as f64 * momentum_decay));
        let (now, next) = (momentum_at(clock.steps), momentum_at(clock.steps.saturating_add(1)));
        clock.mu_product *= now;
        Update::Adam(AdamStep {
            descent,
            betas,
            mean_share: next / (1.0 - clock.mu_product * next),
            gradient_share: (1.0 - now) / (1.0 - clock.mu_product),
            root_correction: clock.bias_correction(betas.1).sqrt().recip(),
            eps,
            amsgrad: false,
        })
    }

    fn decouples_decay(&self) -> bool {
        self.decoupled_weight_decay
    }

    fn momentum_mut(&mut self) -> Option<&mut f64> {
        Some(&mut self.betas.0)
    }
}
