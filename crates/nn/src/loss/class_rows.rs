//! Brings the scores of a classifier, whatever their rank, to one row for each prediction.

use autograd::Variable;
use tensor_core::shape::Dims;
use tensor_core::{Float, Result, Tensor, ensure};

use super::Reduction;

/// Scores `[C]`, `[N, C]` or `[N, C, d1, …]` as `[rows, C]`.
pub struct ClassRows<T: Float> {
    loss: &'static str,
    pub scores: Variable<T>,
    pub classes: usize,
    /// The shape of the scores without the class dim, which is that of the labels and of the terms.
    shape: Dims,
}

impl<T: Float> ClassRows<T> {
    pub fn new(loss: &'static str, scores: &Variable<T>) -> Result<Self> {
        let class_dim = usize::from(scores.rank() > 1);
        let mut shape = Dims::from(scores.shape());
        ensure!(
            shape.get(class_dim).is_some_and(|&classes| classes > 0),
            Shape,
            "{loss}: expected scores of shape [classes] or [batch, classes, ...] with at least one class, got {shape:?}"
        );
        let classes = shape.remove(class_dim);
        let scores = match scores.rank() as isize {
            1 => scores.unsqueeze(0)?,
            2 => scores.clone(),
            rank => {
                scores.permute([0].into_iter().chain(2..rank).chain([1]).collect::<Vec<_>>())?.as_rows()?
            }
        };
        Ok(Self { loss, scores, classes, shape })
    }

    /// The labels as `[rows]`.
    pub fn labels(&self, labels: &Tensor<i64>) -> Result<Tensor<i64>> {
        ensure!(
            labels.shape() == &*self.shape,
            Shape,
            "{}: expected labels of shape {:?}, one for each set of {} class scores, got {:?}",
            self.loss,
            self.shape,
            self.classes,
            labels.shape()
        );
        if labels.rank() == 1 { Ok(labels.clone()) } else { labels.reshape([labels.numel()]) }
    }

    /// Scales each class's column of `values`.
    pub fn weighted(&self, values: Variable<T>, weight: &Option<Tensor<T>>) -> Result<Variable<T>> {
        let Some(weight) = weight else { return Ok(values) };
        self.check_weight(weight)?;
        values.try_mul(&weight.clone().into())
    }

    /// Scales each row's term by the weight of its label, and totals the weights of the labels that count.
    pub fn weigh(
        &self,
        terms: Variable<T>,
        labels: &Tensor<i64>,
        ignored: i64,
        weight: &Option<Tensor<T>>,
    ) -> Result<(Variable<T>, f64)> {
        let Some(weight) = weight else { return Ok((terms, labels.ne(ignored)?.count_nonzero() as f64)) };
        self.check_weight(weight)?;
        let weights = weight.expand(self.scores.shape())?.at_labels(self.loss, labels, ignored)?;
        let total = weights.sum().item()?.as_f64();
        Ok((terms.try_mul(&weights.into())?, total))
    }

    /// Reduces one term for each row. The mean is over `total_weight`.
    pub fn reduce(&self, reduction: Reduction, terms: Variable<T>, total_weight: f64) -> Result<Variable<T>> {
        if reduction == Reduction::Mean {
            super::divisor::note(total_weight);
        }
        Ok(match reduction {
            Reduction::Mean if total_weight == terms.numel() as f64 => terms.mean(),
            // As in PyTorch, the mean of nothing is NaN, and yet its gradient is zero.
            Reduction::Mean if total_weight == 0.0 => terms.sum() + f64::NAN,
            Reduction::Mean => terms.sum() / total_weight,
            _ => reduction.apply(terms.reshape(&self.shape)?),
        })
    }

    fn check_weight(&self, weight: &Tensor<T>) -> Result<()> {
        let (loss, classes, given) = (self.loss, self.classes, weight.shape());
        ensure!(
            given == [classes],
            Shape,
            "{loss}: expected a weight for each of {classes} classes, got shape {given:?}"
        );
        Ok(())
    }
}
