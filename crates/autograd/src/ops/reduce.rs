//! Reductions.

use tensor_core::formula::{Binary, Unary};
use tensor_core::{Float, Reduction, Result};

use crate::Variable;
use crate::graph::Op;

impl<T: Float> Variable<T> {
    tensor_core::reduction_methods!();

    /// Reduces each of `dims` to size 1. Equal extremes share the gradient evenly.
    pub fn reduce_keepdim(&self, op: Reduction, dims: &[isize]) -> Result<Self> {
        let x = self.snapshot();
        let y = x.tensor().reduce_keepdim(op, dims)?;
        let count = x.numel() / y.numel().max(1);
        let recorded = Op::new(op.name(), [&x]);
        if let Reduction::Sum | Reduction::Mean = op {
            return Ok(recorded.record(y, move |grad, inputs| {
                let share =
                    if op == Reduction::Sum { grad } else { grad.binary_scalar(Binary::Div, count as f64)? };
                let shape = inputs.shape(0);
                inputs.set(0, || share.expand(shape))
            }));
        }
        let dims = dims.to_vec();
        Ok(recorded.record(y.clone(), move |grad, inputs| {
            let y = inputs.output(&y);
            inputs.set(0, || slope(op, &x, &y, &dims, count)?.try_mul(&grad))
        }))
    }

    /// The running sum along `dim`.
    pub fn cumsum(&self, dim: isize) -> Result<Self> {
        Ok(Op::new("cumsum", [self]).record(self.tensor().cumsum(dim)?, move |grad, inputs| {
            inputs.set(0, || grad.flip(dim)?.cumsum(dim)?.flip(dim))
        }))
    }
}

/// The derivative of `y = op(x)` by each element of `x`, for the reductions that are not linear.
fn slope<T: Float>(
    op: Reduction,
    x: &Variable<T>,
    y: &Variable<T>,
    dims: &[isize],
    count: usize,
) -> Result<Variable<T>> {
    let scaled_deviation = |correction: usize| {
        let deviation = x.try_sub(&x.reduce_keepdim(Reduction::Mean, dims)?)?;
        deviation.binary_scalar(Binary::Div, count.saturating_sub(correction) as f64)
    };
    match op {
        Reduction::Max | Reduction::Min => {
            let is_nan = x.ne(x)?;
            let winners = x.eq(y)?.logical_or(&is_nan)?.try_cast::<T>()?;
            Ok(winners.try_div(&winners.reduce_keepdim(Reduction::Sum, dims)?)?.into())
        }
        Reduction::Var { correction } => scaled_deviation(correction)?.binary_scalar(Binary::Mul, 2.0),
        Reduction::Std { correction } => scaled_deviation(correction)?.binary(Binary::DivOrZero, y),
        Reduction::Norm => x.binary(Binary::DivOrZero, y),
        Reduction::LogSumExp => x.try_sub(y)?.unary(Unary::Exp),
        Reduction::Sum | Reduction::Mean => unreachable!("linear reductions save no input"),
    }
}
