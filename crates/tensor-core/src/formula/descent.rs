//! One step of each optimizer, as a single formula.

use super::{Evaluator, Real};

/// What the steps of all optimizers share. By itself, it is a step of plain gradient descent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descent {
    /// The learning rate.
    pub rate: f64,
    /// Whether to climb the gradient instead.
    pub maximize: bool,
    /// The multiple of the weight that joins the gradient.
    pub coupled_decay: f64,
    /// The fraction of the weight that decoupled decay leaves.
    pub weight_kept: f64,
}

impl Descent {
    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        let step = self;
        formula!(evaluator, (step: Descent), |weight, gradient| {
            [step.moved(weight, step.slope(weight, gradient))]
        })
    }

    /// The gradient of what is minimised, decay included.
    #[inline(always)]
    fn slope<R: Real>(self, weight: R, gradient: R) -> R {
        let gradient = if self.maximize { -gradient } else { gradient };
        // Zero times an infinite weight would be NaN.
        if self.coupled_decay == 0.0 { gradient } else { weight.mul_add(self.coupled_decay, gradient) }
    }

    #[inline(always)]
    fn moved<R: Real>(self, weight: R, uphill: R) -> R {
        uphill.mul_add(-self.rate, weight * self.weight_kept)
    }
}

/// A step of gradient descent with momentum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MomentumStep {
    /// The rate and the decay.
    pub descent: Descent,
    /// How much of the velocity each step keeps.
    pub momentum: f64,
    /// How much of the gradient joins the velocity.
    pub gain: f64,
    /// Whether to look one step ahead.
    pub nesterov: bool,
}

impl MomentumStep {
    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        let step = self;
        formula!(evaluator, (step: MomentumStep), |weight, velocity, gradient| {
            let slope = step.descent.slope(weight, gradient);
            let velocity = velocity * step.momentum + slope * step.gain;
            let uphill = if step.nesterov { slope + velocity * step.momentum } else { velocity };
            [step.descent.moved(weight, uphill), velocity]
        })
    }
}

/// A step of Adam, AdamW, AMSGrad or NAdam.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamStep {
    /// The rate and the decay.
    pub descent: Descent,
    /// How much of the mean and of the mean square each step keeps.
    pub betas: (f64, f64),
    /// The share of the mean in the step, corrected for its bias.
    pub mean_share: f64,
    /// The share of the gradient itself, which is zero except in NAdam.
    pub gradient_share: f64,
    /// One over the root of the bias correction of the mean square.
    pub root_correction: f64,
    /// Added to the denominator.
    pub eps: f64,
    /// Whether to divide by the largest mean square so far.
    pub amsgrad: bool,
}

impl AdamStep {
    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        let step = self;
        if self.amsgrad {
            formula!(evaluator, (step: AdamStep), |weight, mean, square, largest, gradient| {
                step.apply(weight, mean, square, Some(largest), gradient)
            })
        } else {
            formula!(evaluator, (step: AdamStep), |weight, mean, square, gradient| {
                let [weight, mean, square, _] = step.apply(weight, mean, square, None, gradient);
                [weight, mean, square]
            })
        }
    }

    #[inline(always)]
    fn apply<R: Real>(self, weight: R, mean: R, square: R, largest: Option<R>, gradient: R) -> [R; 4] {
        let slope = self.descent.slope(weight, gradient);
        let mean = averaged(mean, slope, self.betas.0);
        let square = averaged(square, slope * slope, self.betas.1);
        let largest = match largest {
            Some(largest) => square.at_least(largest),
            None => square,
        };
        let scale = largest.sqrt().mul_add(self.root_correction, self.eps);
        let uphill = mean.mul_add(self.mean_share, slope * self.gradient_share) / scale;
        [self.descent.moved(weight, uphill), mean, square, largest]
    }
}

/// A step of RMSprop, or of Adagrad, which keeps every square in full.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RmsPropStep {
    /// The rate and the decay.
    pub descent: Descent,
    /// How much of the mean square, and of the mean, each step keeps.
    pub kept: f64,
    /// How much of the gradient's square joins the mean square.
    pub gain: f64,
    /// Added to the denominator.
    pub eps: f64,
    /// Whether to divide by the standard deviation rather than the root mean square.
    pub centered: bool,
    /// How much of the velocity each step keeps.
    pub momentum: f64,
}

impl RmsPropStep {
    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        let step = self;
        match (self.centered, self.momentum != 0.0) {
            (false, false) => formula!(evaluator, (step: RmsPropStep), |weight, square, gradient| {
                let [weight, square, ..] = step.apply(weight, square, None, None, gradient);
                [weight, square]
            }),
            (true, false) => formula!(evaluator, (step: RmsPropStep), |weight, square, mean, gradient| {
                let [weight, square, mean, _] = step.apply(weight, square, Some(mean), None, gradient);
                [weight, square, mean]
            }),
            (false, true) => formula!(evaluator, (step: RmsPropStep), |weight, square, velocity, gradient| {
                let [weight, square, _, velocity] = step.apply(weight, square, None, Some(velocity), gradient);
                [weight, square, velocity]
            }),
            (true, true) => {
                formula!(evaluator, (step: RmsPropStep), |weight, square, mean, velocity, gradient| {
                    step.apply(weight, square, Some(mean), Some(velocity), gradient)
                })
            }
        }
    }

    #[inline(always)]
    fn apply<R: Real>(
        self,
        weight: R,
        square: R,
        mean: Option<R>,
        velocity: Option<R>,
        gradient: R,
    ) -> [R; 4] {
        let slope = self.descent.slope(weight, gradient);
        let square = (slope * slope).mul_add(self.gain, square * self.kept);
        let (mean, spread) = match mean {
            Some(mean) => {
                let mean = averaged(mean, slope, self.kept);
                // Rounding can take the variance of a steady gradient below zero.
                (mean, (square - mean * mean).at_least(0.0))
            }
            None => (slope, square),
        };
        let scaled = slope / (spread.sqrt() + self.eps);
        let velocity = match velocity {
            Some(velocity) => velocity * self.momentum + scaled,
            None => scaled,
        };
        [self.descent.moved(weight, velocity), square, mean, velocity]
    }
}

/// A step of Adadelta.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdadeltaStep {
    /// The rate and the decay.
    pub descent: Descent,
    /// How much of each mean square a step keeps.
    pub rho: f64,
    /// Added under both roots.
    pub eps: f64,
}

impl AdadeltaStep {
    pub(super) fn results<E: Evaluator>(self, evaluator: E) -> E::Output {
        let step = self;
        formula!(evaluator, (step: AdadeltaStep), |weight, square, change_square, gradient| {
            let slope = step.descent.slope(weight, gradient);
            let square = averaged(square, slope * slope, step.rho);
            let change = slope * ((change_square + step.eps) / (square + step.eps)).sqrt();
            [step.descent.moved(weight, change), square, averaged(change_square, change * change, step.rho)]
        })
    }
}

#[inline(always)]
fn averaged<R: Real>(average: R, latest: R, kept: f64) -> R {
    latest.mul_add(1.0 - kept, average * kept)
}
