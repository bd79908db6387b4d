//! Reductions over dims.

use crate::formula::{Binary, Unary};
use crate::kernels::Fold;
use crate::shape::{Dims, resolve_dims};
use crate::{Float, Result, Tensor, ensure};

/// A way to reduce many values to one. See [`Tensor::reduce`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    /// The sum.
    Sum,
    /// The mean.
    Mean,
    /// The product.
    Prod,
    /// The largest value, or NaN if there is one.
    Max,
    /// The smallest value, or NaN if there is one.
    Min,
    /// The variance: squared deviations over their count less the correction.
    Var {
        /// 1 for the unbiased estimate, 0 for the population's variance.
        correction: usize,
    },
    /// The root of [`Var`](Self::Var).
    Std {
        /// As for the variance.
        correction: usize,
    },
    /// The Euclidean norm.
    Norm,
    /// `ln(sum(exp(x)))`, without overflow.
    LogSumExp,
}

impl Reduction {
    /// The name of the method, for messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::Prod => "prod",
            Self::Max => "max",
            Self::Min => "min",
            Self::Var { .. } => "var",
            Self::Std { .. } => "std",
            Self::Norm => "norm",
            Self::LogSumExp => "logsumexp",
        }
    }
}

impl<T: Float> Tensor<T> {
    crate::reduction_methods!();

    /// Reduces each of `dims` to size 1.
    pub fn reduce_keepdim(&self, op: Reduction, dims: &[isize]) -> Result<Self> {
        self.reduced(op, &resolve_dims(op.name(), dims, self.rank())?)
    }

    /// The running sum along `dim`.
    pub fn cumsum(&self, dim: isize) -> Result<Self> {
        self.along("cumsum", dim, |rows| T::arithmetic().cumsum_rows(rows))
    }

    fn reduced(&self, op: Reduction, dims: &Dims) -> Result<Self> {
        let count: usize = dims.iter().map(|&dim| self.shape()[dim]).product();
        let fold = |fold, x: &Self| T::arithmetic().reduce(fold, x, dims);
        match op {
            Reduction::Sum => fold(Fold::Sum, self),
            Reduction::Mean => fold(Fold::Sum, self)?.binary_scalar(Binary::Div, count as f64),
            Reduction::Max | Reduction::Min => {
                ensure!(
                    count > 0,
                    Shape,
                    "{}: dims {dims:?} of shape {:?} hold no values",
                    op.name(),
                    self.shape()
                );
                fold(if op == Reduction::Max { Fold::Max } else { Fold::Min }, self)
            }
            // Two passes: the one-pass form cancels when the mean is large.
            Reduction::Var { correction } => {
                let squares = self.binary(Binary::SquaredError, &self.reduced(Reduction::Mean, dims)?)?;
                fold(Fold::Sum, &squares)?.binary_scalar(Binary::Div, count.saturating_sub(correction) as f64)
            }
            Reduction::Std { correction } => {
                self.reduced(Reduction::Var { correction }, dims)?.unary(Unary::Sqrt)
            }
            Reduction::Prod => fold(Fold::Product, self),
            Reduction::Norm if dims.is_empty() => self.unary(Unary::Abs),
            Reduction::Norm => fold(Fold::SumOfSquares, self)?.unary(Unary::Sqrt),
            Reduction::LogSumExp => {
                let max = fold(Fold::Max, self)?;
                let shift =
                    max.where_(&max.unary(Unary::Abs)?.lt(f64::INFINITY)?, &Self::scalar(T::zero()))?;
                fold(Fold::Sum, &self.try_sub(&shift)?.unary(Unary::Exp)?)?.unary(Unary::Ln)?.try_add(&shift)
            }
        }
    }
}
