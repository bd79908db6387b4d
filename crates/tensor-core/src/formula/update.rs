//! Formulas that replace tensors in place: accumulation and optimizer steps.

use super::{Evaluator, Real};

/// An in-place update for [`Tensor::update`](crate::Tensor::update).
///
/// Each variant lists its targets, then a bar, then the inputs that it only reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Update {
    /// `x | y`: adds `y`.
    Add,
    /// `x | y`: moves the given fraction of the way to `y`.
    Lerp(f64),
    /// `weight, mean, mean square | gradient`
    Adam(AdamStep),
}

/// The numbers that one Adam step needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamStep {
    /// The learning rate over the bias correction of the mean.
    pub step_size: f64,
    /// One over the root of the bias correction of the mean square.
    pub root_correction: f64,
    /// How much of the mean and of the mean square each step keeps.
    pub betas: (f64, f64),
    /// Added to the denominator.
    pub eps: f64,
    /// The multiple of the weight that joins the gradient.
    pub coupled_decay: f64,
    /// The fraction of the weight that decoupled decay leaves.
    pub weight_kept: f64,
}

impl Update {
    /// How many targets and inputs the formula takes.
    pub(crate) fn arity(self) -> (usize, usize) {
        match self {
            Self::Add | Self::Lerp(_) => (1, 1),
            Self::Adam(_) => (3, 1),
        }
    }

    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        match self {
            Self::Add => super::Binary::Add.value(evaluator),
            Self::Lerp(weight) => formula!(evaluator, (weight: f64), |x, y| [lerp(x, y, weight)]),
            Self::Adam(step) => formula!(evaluator, (step: AdamStep), |weight, mean, square, gradient| {
                let gradient = gradient + weight * step.coupled_decay;
                let mean = mean + (gradient - mean) * (1.0 - step.betas.0);
                let square = square * step.betas.1 + gradient * gradient * (1.0 - step.betas.1);
                let scale = square.sqrt() * step.root_correction + step.eps;
                [weight * step.weight_kept - mean * step.step_size / scale, mean, square]
            }),
        }
    }
}

/// Measured from the nearer end, so that weights 0 and 1 are exact.
#[inline(always)]
fn lerp<R: Real>(from: R, to: R, weight: f64) -> R {
    if weight < 0.5 { from + (to - from) * weight } else { to - (to - from) * (1.0 - weight) }
}
