//! The Kullback-Leibler divergence.

use autograd::Variable;
use tensor_core::{Float, Result};

use super::check;

/// The mean of `target × (ln target - log_probabilities)` over all elements, as in PyTorch.
///
/// For the mean divergence of each row, use [`Reduction::BatchMean`](super::Reduction::BatchMean).
pub fn kl_div<T: Float>(log_probabilities: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    KlDivLoss::new().forward(log_probabilities, target)
}

loss! {
    /// The divergence of a predicted distribution from a target one: [`kl_div`] with options.
    KlDivLoss {
        /// Whether the target holds log-probabilities too. The default is `false`.
        log_target: bool = false,
    }
}

impl KlDivLoss {
    /// The loss of predicted log-probabilities and a target of the same shape.
    ///
    /// A target probability of zero adds nothing, whatever the prediction.
    pub fn forward<T: Float>(
        &self,
        log_probabilities: &Variable<T>,
        target: &Variable<T>,
    ) -> Result<Variable<T>> {
        check::target_shape("kl_div", log_probabilities, target)?;
        let terms = if self.log_target {
            let log_ratio = target.try_sub(log_probabilities)?;
            target.exp().try_mul(&log_ratio.masked_fill(&target.eq(f64::NEG_INFINITY)?, 0.0)?)?
        } else {
            check::target_probabilities("kl_div: the target", target)?;
            log_probabilities.kl_div(target)?
        };
        Ok(self.reduction.apply(terms))
    }
}
