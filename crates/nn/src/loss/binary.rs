//! Losses for yes-or-no predictions.

use autograd::Variable;
use tensor_core::{Float, Result, Tensor};

use super::check;

/// The mean binary cross-entropy of predicted probabilities with target probabilities.
///
/// A sigmoid that has rounded to 0 or 1 passes no gradient back, so prefer [`bce_with_logits`].
pub fn bce<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    BceLoss::new().forward(prediction, target)
}

loss! {
    /// The binary cross-entropy of probabilities, at most 100 a term: [`bce`] with options.
    BceLoss<T> {
        /// Scales each term. It broadcasts to the target's shape.
        weight: Option<Tensor<T>> = None => check::weights,
    }
}

impl<T: Float> BceLoss<T> {
    /// The loss of a prediction and a target of the same shape, both from 0 to 1.
    pub fn forward(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("bce", prediction, target)?;
        check::probabilities("bce: the prediction", prediction)?;
        check::target_probabilities("bce: the target", target)?;
        Ok(self.reduction.apply(weighted("bce: weight", prediction.bce(target)?, &self.weight)?))
    }
}

/// The mean binary cross-entropy of `sigmoid(logits)` with target probabilities, exact for large logits.
pub fn bce_with_logits<T: Float>(logits: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    BceWithLogitsLoss::new().forward(logits, target)
}

loss! {
    /// The binary cross-entropy of logits: [`bce_with_logits`] with options.
    BceWithLogitsLoss<T> {
        /// Scales each term. It broadcasts to the target's shape.
        weight: Option<Tensor<T>> = None => check::weights,
        /// Scales the loss on positive targets: 3 balances three negatives to each positive. It
        /// broadcasts to the target's shape, so `[classes]` gives each class its own.
        pos_weight: Option<Tensor<T>> = None => check::weights,
    }
}

impl<T: Float> BceWithLogitsLoss<T> {
    /// The loss of logits and a target of the same shape, from 0 to 1.
    pub fn forward(&self, logits: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("bce_with_logits", logits, target)?;
        check::target_probabilities("bce_with_logits: the target", target)?;
        let terms = if self.pos_weight.is_some() {
            // Weighing the positive part moves the target, and scales the loss.
            let positive = weighted("bce_with_logits: pos_weight", target.clone(), &self.pos_weight)?;
            let total = (1.0 - target).try_add(&positive)?;
            logits.bce_with_logits(&positive.div_or_zero(&total)?)?.try_mul(&total)?
        } else {
            logits.bce_with_logits(target)?
        };
        Ok(self.reduction.apply(weighted("bce_with_logits: weight", terms, &self.weight)?))
    }
}

/// The mean of `max(0, 1 - prediction × target)`, where each target is 1 or -1.
pub fn hinge<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    HingeLoss::new().forward(prediction, target)
}

loss! {
    /// The loss of a support vector machine: [`hinge`] with options.
    HingeLoss {}
}

impl HingeLoss {
    /// The loss of a prediction and a target of the same shape that holds 1 or -1.
    pub fn forward<T: Float>(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("hinge", prediction, target)?;
        check::signs("hinge: the target", target)?;
        Ok(self.reduction.apply(prediction.hinge(target)?))
    }
}

/// The weight may broadcast to the terms, but never the terms to the weight.
fn weighted<T: Float>(name: &str, terms: Variable<T>, weight: &Option<Tensor<T>>) -> Result<Variable<T>> {
    let Some(weight) = weight else { return Ok(terms) };
    terms.try_mul(&weight.expand(terms.shape()).map_err(|error| error.context(name))?.into())
}
