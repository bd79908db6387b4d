//! Formulas that replace tensors in place: accumulation and optimizer steps.

use super::{AdadeltaStep, AdamStep, Descent, Evaluator, MomentumStep, Real, RmsPropStep};

/// An in-place update for [`Tensor::update`](crate::Tensor::update).
///
/// Each variant lists its targets, then a bar, then the inputs that it only reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Update {
    /// `x | y`: adds `y`.
    Add,
    /// `x | y`: adds the given multiple of `y`.
    AddScaled(f64),
    /// `x | y`: moves the given fraction of the way to `y`.
    Lerp(f64),
    /// `x |`: divides by the given number.
    Divide(f64),
    /// `x |`: zeros what would be subnormal in `f32`, over which many CPUs take a hundred times longer.
    FlushSubnormals,
    /// `weight | gradient`
    Sgd(Descent),
    /// `weight, velocity | gradient`
    Momentum(MomentumStep),
    /// `weight, mean, mean square | gradient`, with the largest mean square as a fourth target for AMSGrad
    Adam(AdamStep),
    /// `weight, mean square | gradient`, then the mean if centered, then the velocity if it has momentum
    RmsProp(RmsPropStep),
    /// `weight, mean square, mean square of the changes | gradient`
    Adadelta(AdadeltaStep),
}

impl Update {
    /// How many targets and inputs the formula takes.
    pub(crate) fn arity(self) -> (usize, usize) {
        let targets = match self {
            Self::Add | Self::AddScaled(_) | Self::Lerp(_) | Self::Sgd(_) => 1,
            Self::Divide(_) | Self::FlushSubnormals => return (1, 0),
            Self::Momentum(_) => 2,
            Self::Adam(step) => 3 + usize::from(step.amsgrad),
            Self::RmsProp(step) => 2 + usize::from(step.centered) + usize::from(step.momentum != 0.0),
            Self::Adadelta(_) => 3,
        };
        (targets, 1)
    }

    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        match self {
            Self::Add => super::Binary::Add.value(evaluator),
            Self::AddScaled(factor) => formula!(evaluator, (factor: f64), |x, y| [x + y * factor]),
            Self::Lerp(weight) => formula!(evaluator, (weight: f64), |x, y| [lerp(x, y, weight)]),
            Self::Divide(divisor) => formula!(evaluator, (divisor: f64), |x| [x / divisor]),
            Self::FlushSubnormals => {
                formula!(evaluator, (), |x| [x.abs().lt(f64::from(f32::MIN_POSITIVE)).select(0.0, x)])
            }
            Self::Sgd(step) => step.results(evaluator),
            Self::Momentum(step) => step.results(evaluator),
            Self::Adam(step) => step.results(evaluator),
            Self::RmsProp(step) => step.results(evaluator),
            Self::Adadelta(step) => step.results(evaluator),
        }
    }
}

/// Measured from the nearer end, so that weights 0 and 1 are exact.
#[inline(always)]
fn lerp<R: Real>(from: R, to: R, weight: f64) -> R {
    if weight < 0.5 { from + (to - from) * weight } else { to - (to - from) * (1.0 - weight) }
}
