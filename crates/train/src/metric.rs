//! Measures of how good a model's outputs are.

use std::fmt::{self, Debug, Formatter};

use autograd::Variable;
use tensor_core::{Float, Result, Tensor, ensure};

/// The label that the classification losses pass over by default.
const IGNORED_LABEL: i64 = -100;

/// Which way a number moves when a model improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// As for an error.
    Lower,
    /// As for accuracy.
    Higher,
}

/// A sum, and how many things are in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub sum: f64,
    pub count: f64,
}

impl Tally {
    /// The mean of nothing is NaN, and yet adds nothing.
    pub fn of_mean(mean: f64, count: f64) -> Self {
        Self { sum: if count == 0.0 { 0.0 } else { mean * count }, count }
    }

    pub fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    pub fn mean(self) -> f64 {
        self.sum / self.count
    }
}

type Measure<Y, T> = Box<dyn Fn(&Tensor<T>, &Y) -> Result<Tally>>;

/// A named measure of outputs against targets of type `Y`. It does not depend on the batch size.
pub struct Metric<Y, T: Float = f32> {
    pub(crate) name: String,
    pub(crate) better: Better,
    pub(crate) measure: Measure<Y, T>,
    /// Applied to the mean over all batches.
    pub(crate) finish: fn(f64) -> f64,
}

impl<Y, T: Float> Metric<Y, T> {
    /// A metric of your own. `mean` gives the mean over the rows of one batch of outputs and targets.
    pub fn new(name: &str, better: Better, mean: impl Fn(&Tensor<T>, &Y) -> Result<f64> + 'static) -> Self {
        Self::tallied(name, better, move |output, target| {
            Ok(Tally::of_mean(mean(output, target)?, output.size(0)? as f64))
        })
    }

    fn tallied(
        name: &str,
        better: Better,
        measure: impl Fn(&Tensor<T>, &Y) -> Result<Tally> + 'static,
    ) -> Self {
        Self { name: name.into(), better, measure: Box::new(measure), finish: |mean| mean }
    }
}

impl<T: Float> Metric<Tensor<i64>, T> {
    /// `accuracy`: the share of labels whose class has the highest score. Labels of -100 are passed over.
    pub fn accuracy() -> Self {
        Self::accuracy_ignoring(IGNORED_LABEL)
    }

    /// [`accuracy`](Self::accuracy), passing over a loss's `ignore_index` too.
    pub fn accuracy_ignoring(ignore_index: i64) -> Self {
        Self::tallied("accuracy", Better::Higher, move |scores, labels| {
            let labels = match ignore_index {
                IGNORED_LABEL => labels,
                _ => &labels.masked_fill(&labels.eq(ignore_index)?, IGNORED_LABEL as f64)?,
            };
            let mut tally = Tally::default();
            for (label, predicted) in outcomes(scores, labels)? {
                tally.add(Tally::of_mean(f64::from(label == predicted), 1.0));
            }
            Ok(tally)
        })
    }
}

impl<T: Float> Metric<Variable<T>, T> {
    /// `rmse`: the root of the mean squared error.
    pub fn rmse() -> Self {
        let squares = Self::elementwise("rmse", Better::Lower, Tensor::squared_error);
        Self { finish: f64::sqrt, ..squares }
    }

    /// `mae`: the mean absolute error.
    pub fn mae() -> Self {
        Self::elementwise("mae", Better::Lower, Tensor::absolute_error)
    }

    /// `accuracy`: the share of logits that are positive just where the target is above one half.
    pub fn binary_accuracy() -> Self {
        Self::elementwise("accuracy", Better::Higher, |logits, target| {
            Ok(logits.gt(0.0)?.eq(&target.gt(0.5)?)?.cast())
        })
    }

    fn elementwise(
        name: &str,
        better: Better,
        terms: fn(&Tensor<T>, &Tensor<T>) -> Result<Tensor<T>>,
    ) -> Self {
        Self::tallied(name, better, move |output, target| {
            let (given, needed) = (output.shape(), target.shape());
            ensure!(
                given == needed,
                Shape,
                "expected outputs of the target's shape {needed:?}, got {given:?}"
            );
            let sum = terms(output, &target.value())?.sum().item()?.as_f64();
            Ok(Tally { sum, count: output.numel() as f64 })
        })
    }
}

impl<Y, T: Float> Debug for Metric<Y, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metric").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Each label that is not ignored, with the class that scores highest for it.
pub fn outcomes<T: Float>(
    scores: &Tensor<T>,
    labels: &Tensor<i64>,
) -> Result<impl Iterator<Item = (usize, usize)>> {
    let shape = scores.shape();
    ensure!(
        shape.get(1).is_some_and(|&classes| classes >= 2),
        Shape,
        "expected scores of shape [batch, classes, ...] with at least two classes, got {shape:?}"
    );
    let predicted = scores.argmax(1)?;
    let (given, needed) = (labels.shape(), predicted.shape());
    ensure!(given == needed, Shape, "expected labels of shape {needed:?}, got {given:?}");
    let (labels, classes) = (labels.to_vec(), shape[1]);
    for &label in &labels {
        let is_known = label == IGNORED_LABEL || (0..classes as i64).contains(&label);
        ensure!(is_known, Index, "label {label} is out of range for {classes} classes");
    }
    let counted = labels.into_iter().zip(predicted.to_vec()).filter(|&(label, _)| label != IGNORED_LABEL);
    Ok(counted.map(|(label, predicted)| (label as usize, predicted as usize)))
}
