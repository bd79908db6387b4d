//! Losses for choosing one class among several.

use autograd::Variable;
use tensor_core::{Float, Result, Tensor, ensure};

use super::check;
use super::class_rows::ClassRows;
use crate::options::check_fraction;

const DEFAULT_IGNORE_INDEX: i64 = -100;

/// The mean of `-log_softmax(logits)` at each label. Labels of -100 are left out.
///
/// Logits `[N, C]` take labels `[N]`, logits `[C]` one label of rank 0, and logits `[N, C, d1, …]`
/// labels `[N, d1, …]`.
///
/// ```
/// use autograd::{Tensor, Variable};
///
/// let logits: Variable = Variable::parameter(Tensor::zeros([2, 4]));
/// let loss = nn::loss::cross_entropy(&logits, &Tensor::from_vec(vec![3, 0], [2])?)?;
/// assert!((loss.item()? - 4f32.ln()).abs() < 1e-6);
/// # Ok::<(), autograd::Error>(())
/// ```
pub fn cross_entropy<T: Float>(logits: &Variable<T>, labels: &Tensor<i64>) -> Result<Variable<T>> {
    CrossEntropyLoss::new().forward(logits, labels)
}

/// [`cross_entropy`] with a probability for each class in place of each label.
pub fn soft_cross_entropy<T: Float>(logits: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    CrossEntropyLoss::new().forward_soft(logits, target)
}

loss! {
    /// The cross-entropy of logits: [`cross_entropy`] and [`soft_cross_entropy`] with options.
    CrossEntropyLoss<T> {
        /// The weight of each class, `[C]`. The mean over labels is then a weighted mean.
        weight: Option<Tensor<T>> = None => check::weights,
        /// The label that adds nothing to the loss and does not count in the mean. The default is -100.
        ignore_index: i64 = DEFAULT_IGNORE_INDEX,
        /// The share of each target that is spread evenly over all classes. The default is 0.
        label_smoothing: f64 = 0.0 => check_fraction,
    }
}

impl<T: Float> CrossEntropyLoss<T> {
    /// The loss of logits and labels, shaped as for [`cross_entropy`].
    pub fn forward(&self, logits: &Variable<T>, labels: &Tensor<i64>) -> Result<Variable<T>> {
        let rows = ClassRows::new("cross_entropy", logits)?;
        let labels = rows.labels(labels)?;
        let terms = rows.scores.cross_entropy_rows(&labels, self.ignore_index)?;
        let (mut terms, total_weight) = rows.weigh(terms, &labels, self.ignore_index, &self.weight)?;
        if self.label_smoothing > 0.0 {
            let uniform = rows.weighted(rows.scores.log_softmax(1)?, &self.weight)?.mean_dim(1)?;
            let uniform = uniform.masked_fill(&labels.eq(self.ignore_index)?, 0.0)?;
            terms = terms * (1.0 - self.label_smoothing) - uniform * self.label_smoothing;
        }
        rows.reduce(self.reduction, terms, total_weight)
    }

    /// The loss of logits and class probabilities of the same shape.
    pub fn forward_soft(&self, logits: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        let (name, ignored) = ("soft_cross_entropy", self.ignore_index);
        ensure!(
            ignored < 0,
            InvalidParameter,
            "{name}: ignore_index {ignored} needs labels, got probabilities"
        );
        check::target_shape(name, logits, target)?;
        check::target_probabilities("soft_cross_entropy: the target", target)?;
        let rows = ClassRows::new(name, logits)?;
        let mut target = ClassRows::new(name, target)?.scores;
        if self.label_smoothing > 0.0 {
            target = target * (1.0 - self.label_smoothing) + self.label_smoothing / rows.classes as f64;
        }
        let target = rows.weighted(target, &self.weight)?;
        let log_probabilities = rows.scores.log_softmax(1)?;
        // A class that is masked out and not wanted adds zero, not 0 × ∞.
        let is_absent = log_probabilities.eq(f64::NEG_INFINITY)?.logical_and(&target.eq(0.0)?)?;
        let terms = -log_probabilities.masked_fill(&is_absent, 0.0)?.try_mul(&target)?.sum_dim(1)?;
        let count = terms.numel() as f64;
        rows.reduce(self.reduction, terms, count)
    }
}

/// The mean of `-log_probabilities` at each label: [`cross_entropy`] after the `log_softmax`.
pub fn nll<T: Float>(log_probabilities: &Variable<T>, labels: &Tensor<i64>) -> Result<Variable<T>> {
    NllLoss::new().forward(log_probabilities, labels)
}

loss! {
    /// The negative log-likelihood: [`nll`] with options.
    NllLoss<T> {
        /// The weight of each class, `[C]`. The mean is then a weighted mean.
        weight: Option<Tensor<T>> = None => check::weights,
        /// The label that adds nothing to the loss and does not count in the mean. The default is -100.
        ignore_index: i64 = DEFAULT_IGNORE_INDEX,
    }
}

impl<T: Float> NllLoss<T> {
    /// The loss of log-probabilities and labels, shaped as for [`cross_entropy`].
    pub fn forward(&self, log_probabilities: &Variable<T>, labels: &Tensor<i64>) -> Result<Variable<T>> {
        let rows = ClassRows::new("nll", log_probabilities)?;
        let labels = rows.labels(labels)?;
        let terms = 0.0 - rows.scores.at_labels("nll", &labels, self.ignore_index)?;
        let (terms, total_weight) = rows.weigh(terms, &labels, self.ignore_index, &self.weight)?;
        rows.reduce(self.reduction, terms, total_weight)
    }
}
