//! Ops on rows of class scores, each with a label.

use super::index::all_below;
use crate::{Float, Result, Tensor, bail, ensure};

impl<T: Float> Tensor<T> {
    /// The cross-entropy of each row of logits `[rows, classes]` with its label, and the derivative
    /// of each row's loss. Both are zero in the rows whose label is `ignored`.
    #[doc(hidden)]
    pub fn cross_entropy_rows(&self, labels: &Tensor<i64>, ignored: i64) -> Result<[Self; 2]> {
        self.check_labels("cross_entropy", labels, ignored)?;
        T::arithmetic().cross_entropy(self, labels, ignored)
    }

    /// The value of each row of `[rows, classes]` at its label, or zero where that is `ignored`.
    #[doc(hidden)]
    pub fn at_labels(&self, op: &str, labels: &Tensor<i64>, ignored: i64) -> Result<Self> {
        self.check_labels(op, labels, ignored)?;
        T::arithmetic().pick(self, labels, ignored)
    }

    fn check_labels(&self, op: &str, labels: &Tensor<i64>, ignored: i64) -> Result<()> {
        let &[rows, classes] = self.shape() else {
            bail!(Shape, "{op}: expected logits of shape [rows, classes], got {:?}", self.shape());
        };
        ensure!(
            labels.shape() == [rows],
            Shape,
            "{op}: expected labels of shape [{rows}] for logits {:?}, got {:?}",
            self.shape(),
            labels.shape()
        );
        let labels = labels.try_contiguous()?;
        if all_below(labels.dense_values(), classes) {
            return Ok(());
        }
        let is_wrong =
            |&(_, &label): &(usize, &i64)| label != ignored && !(0..classes as i64).contains(&label);
        if let Some((row, label)) = labels.dense_values().iter().enumerate().find(is_wrong) {
            bail!(Index, "{op}: label {label} in row {row} is out of range for {classes} classes");
        }
        Ok(())
    }
}
