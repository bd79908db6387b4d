//! Reductions over dims.

use crate::formula::{Binary, Unary};
use crate::kernels::{Fold, Ranks};
use crate::layout::Layout;
use crate::shape::{Dims, element_count, resolve_dim, with_ones};
use crate::{Float, Result, Tensor, bail, ensure};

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
    /// The middle value, the lower one if there are two, or NaN if there is one.
    Median,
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
            Self::Median => "median",
            Self::Var { .. } => "var",
            Self::Std { .. } => "std",
            Self::Norm => "norm",
            Self::LogSumExp => "logsumexp",
        }
    }
}

impl<T: Float> Tensor<T> {
    crate::reduction_methods!();

    /// The running sum along `dim`.
    pub fn cumsum(&self, dim: isize) -> Result<Self> {
        let (dim, mut distinct) = (resolve_dim("cumsum", dim, self.rank())?, self.layout().unexpanded());
        // Rows that are repeats of one another are summed once.
        distinct.shape[dim] = self.shape()[dim];
        T::arithmetic().cumsum(&self.view(distinct), dim)?.expand(self.shape())
    }

    /// Reduces `dims`, which are distinct. The values that remain take `shape`.
    #[doc(hidden)]
    pub fn reduced(&self, op: Reduction, dims: &[usize], shape: &[usize]) -> Result<Self> {
        let (name, given) = (op.name(), self.shape());
        let kept = given.iter().enumerate().filter(|(dim, _)| !dims.contains(dim)).map(|(_, size)| size);
        ensure!(
            kept.clone().count() + dims.len() == given.len()
                && kept.product::<usize>() == element_count(shape)?,
            Shape,
            "{name}: dims {dims:?} of shape {given:?} do not reduce to shape {shape:?}"
        );
        let count: usize = dims.iter().map(|&dim| given[dim]).product();
        let fold = |fold, x: &Self| x.folded(fold, None, dims, shape);
        let broadcastable = || with_ones(given, dims);
        match op {
            Reduction::Sum => fold(Fold::Sum, self),
            Reduction::Mean => fold(Fold::Sum, self)?.shared_among(count),
            Reduction::Max | Reduction::Min | Reduction::Median if count == 0 => {
                bail!(Shape, "{name}: dims {dims:?} of shape {given:?} hold no values")
            }
            Reduction::Max => fold(Fold::Max, self),
            Reduction::Min => fold(Fold::Min, self),
            Reduction::Median => self.medians(dims)?.expand(broadcastable())?.reshape(shape),
            // Two passes: the one-pass form cancels when the mean is large.
            Reduction::Var { correction } => {
                let means = self.reduced(Reduction::Mean, dims, &broadcastable())?;
                let squares = match dims {
                    [] => self.squared_error(&means)?.reshape(shape)?,
                    _ => self.folded(Fold::SumOfSquares, Some(&means), dims, shape)?,
                };
                squares.shared_among(count.saturating_sub(correction))
            }
            Reduction::Std { correction } => {
                self.reduced(Reduction::Var { correction }, dims, shape)?.unary(Unary::Sqrt)
            }
            Reduction::Prod => fold(Fold::Product, self),
            Reduction::Norm if dims.is_empty() => self.unary(Unary::Abs)?.reshape(shape),
            Reduction::Norm => fold(Fold::SumOfSquares, self)?.unary(Unary::Sqrt),
            Reduction::LogSumExp => {
                let max = self.folded(Fold::Max, None, dims, &broadcastable())?;
                let shift =
                    max.where_(&max.unary(Unary::Abs)?.lt(f64::INFINITY)?, &Self::scalar(T::zero()))?;
                let total = fold(Fold::Sum, &self.try_sub(&shift)?.unary(Unary::Exp)?)?;
                total.unary(Unary::Ln)?.try_add(&shift.reshape(shape)?)
            }
        }
    }

    /// Repeating each value alike moves no median, so an expanded tensor keeps its repeated dims at size 1.
    fn medians(&self, dims: &[usize]) -> Result<Self> {
        let distinct = self.layout().unexpanded();
        let order: Dims = (0..self.rank()).filter(|dim| !dims.contains(dim)).chain(dims.to_vec()).collect();
        let count: usize = dims.iter().map(|&dim| distinct.shape[dim]).product();
        let rows = self.view(distinct.permute(&order)).reshape([distinct.len() / count, count])?;
        rows.gather(1, &T::movement().rank_rows(&rows, Ranks::Median)?)?
            .reshape(with_ones(&distinct.shape, dims))
    }

    /// Folds each value of an expanded tensor once, and then allows for its repeats.
    fn folded(&self, fold: Fold, centres: Option<&Self>, dims: &[usize], shape: &[usize]) -> Result<Self> {
        if !self.layout().is_expanded() || self.numel() == 0 {
            return T::arithmetic().reduce(fold, self, centres, dims, shape);
        }
        let distinct = self.view(self.layout().unexpanded());
        let kept = with_ones(distinct.shape(), dims);
        let centres = centres.map(|all| all.view(Layout { shape: kept.clone(), ..all.layout().clone() }));
        let once = T::arithmetic().reduce(fold, &distinct, centres.as_ref(), dims, &kept)?;
        let repeats: usize = dims.iter().map(|&dim| self.shape()[dim] / distinct.shape()[dim]).product();
        let whole = match fold {
            Fold::Sum | Fold::SumOfSquares if repeats > 1 => {
                once.binary_scalar(Binary::Mul, repeats as f64)?
            }
            Fold::Product => once.whole_power(repeats)?,
            _ => once,
        };
        whole.expand(with_ones(self.shape(), dims))?.reshape(shape)
    }

    /// By squaring, which keeps the sign however large the exponent is. That is at least 1.
    fn whole_power(&self, exponent: usize) -> Result<Self> {
        (0..exponent.ilog2()).rev().try_fold(self.clone(), |power, bit| {
            let squared = power.unary(Unary::Square)?;
            if exponent >> bit & 1 == 1 { squared.try_mul(self) } else { Ok(squared) }
        })
    }
}
