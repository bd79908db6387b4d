//! Ops that follow indices, and those that give indices or masks and so have no gradient.

use tensor_core::formula::Comparison;
use tensor_core::{Comparand, Float, Ranks, Result, Tensor};

use crate::Variable;
use crate::graph::Op;

impl<T: Float> Variable<T> {
    tensor_core::comparison_methods!();

    /// See [`Tensor::gather`].
    pub fn gather(&self, dim: isize, index: &Tensor<i64>) -> Result<Self> {
        let (value, index) = (self.tensor().gather(dim, index)?, index.clone());
        Ok(Op::new("gather", [self]).record(value, move |grad, inputs| {
            let shape = inputs.shape(0);
            inputs.set(0, || grad.scattered(&shape, dim, &index))
        }))
    }

    /// See [`Tensor::scatter_add`].
    pub fn scatter_add(&self, dim: isize, index: &Tensor<i64>, source: &Self) -> Result<Self> {
        let (value, index) = (self.tensor().scatter_add(dim, index, &source.tensor())?, index.clone());
        Ok(Op::new("scatter_add", [self, source]).record(value, move |grad, inputs| {
            inputs.set(1, || grad.gather(dim, &index))?;
            inputs.set(0, || Ok(grad))
        }))
    }

    /// See [`Tensor::at_labels`].
    #[doc(hidden)]
    pub fn at_labels(&self, op: &'static str, labels: &Tensor<i64>, ignored: i64) -> Result<Self> {
        let (value, labels) = (self.tensor().at_labels(op, labels, ignored)?, labels.clone());
        Ok(Op::new(op, [self]).record(value, move |grad, inputs| {
            let is_ignored = labels.eq(ignored)?;
            let (classes, terms) =
                (labels.masked_fill(&is_ignored, 0.0)?, grad.masked_fill(&is_ignored, 0.0)?);
            let shape = inputs.shape(0);
            inputs.set(0, || terms.unsqueeze(1)?.scattered(&shape, 1, &classes.unsqueeze(1)?))
        }))
    }

    /// The reverse of [`gather`](Self::gather) from a tensor of `shape`.
    fn scattered(&self, shape: &[usize], dim: isize, index: &Tensor<i64>) -> Result<Self> {
        Self::from(Tensor::scalar(T::zero()).expand(shape)?).scatter_add(dim, index, self)
    }

    /// See [`Tensor::compare`].
    pub fn compare(&self, op: Comparison, other: impl Comparand<T>) -> Result<Tensor<bool>> {
        self.tensor().compare(op, other)
    }

    /// See [`Tensor::isnan`].
    #[track_caller]
    pub fn isnan(&self) -> Tensor<bool> {
        self.tensor().isnan()
    }

    /// See [`Tensor::isfinite`].
    #[track_caller]
    pub fn isfinite(&self) -> Tensor<bool> {
        self.tensor().isfinite()
    }

    /// See [`Tensor::argmax`].
    pub fn argmax(&self, dim: isize) -> Result<Tensor<i64>> {
        self.tensor().argmax(dim)
    }

    /// See [`Tensor::argmin`].
    pub fn argmin(&self, dim: isize) -> Result<Tensor<i64>> {
        self.tensor().argmin(dim)
    }

    /// See [`Tensor::argsort`].
    pub fn argsort(&self, dim: isize, descending: bool) -> Result<Tensor<i64>> {
        self.tensor().argsort(dim, descending)
    }

    pub(super) fn ranks(&self, op: &str, dim: isize, wanted: Ranks) -> Result<Tensor<i64>> {
        self.tensor().ranks(op, dim, wanted)
    }
}

impl<T: Float> Comparand<T> for &Variable<T> {
    fn into_tensor(self) -> Tensor<T> {
        self.value()
    }
}
