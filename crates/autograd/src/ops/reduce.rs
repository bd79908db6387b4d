//! Reductions.

use tensor_core::formula::{Binary, Unary};
use tensor_core::shape::{copy_dims, with_ones};
use tensor_core::{Float, Reduction, Result};

use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

impl<T: Float> Variable<T> {
    tensor_core::reduction_methods!();

    /// Equal extremes, or medians, share the gradient evenly.
    fn reduced(&self, op: Reduction, dims: &[usize], shape: &[usize]) -> Result<Self> {
        let x = self.snapshot();
        let y = x.tensor().reduced(op, dims, shape)?;
        let recorded = Op::new(op.name(), [&x]);
        if !recorded.is_tracked() {
            return Ok(y.into());
        }
        let (dims, kept) = (copy_dims(dims), with_ones(x.shape(), dims));
        if let Reduction::Sum | Reduction::Mean = op {
            let count = x.numel() / y.numel().max(1);
            return Ok(recorded.record(y, move |grad, inputs| {
                let share = match op {
                    Reduction::Sum => grad,
                    _ if is_grad_enabled() => grad.binary_scalar(Binary::Div, count as f64)?,
                    _ => grad.into_tensor().shared_among(count)?.into(),
                };
                let share = if share.rank() == 0 { share } else { share.reshape(&kept)? };
                let shape = inputs.shape(0);
                inputs.set(0, || share.expand(shape))
            }));
        }
        if op == Reduction::Prod && x.eq(0.0)?.any() {
            return dims.iter().try_fold(x, |x, &dim| product_by_halves(x, dim as isize))?.reshape(shape);
        }
        Ok(recorded.record(y.clone(), move |grad, inputs| {
            let y = inputs.output(&y).reshape(&kept)?;
            inputs.set(0, || gradient(op, &dims, &x, &y, &grad.reshape(&kept)?))
        }))
    }

    /// The running sum along `dim`.
    pub fn cumsum(&self, dim: isize) -> Result<Self> {
        Ok(Op::new("cumsum", [self]).record(self.tensor().cumsum(dim)?, move |grad, inputs| {
            inputs.set(0, || grad.flip(dim)?.cumsum(dim)?.flip(dim))
        }))
    }
}

/// The gradient of `x` for `y = op(x)`, for the reductions that are not linear. The small factors
/// are joined first, so that few passes are as large as `x`.
fn gradient<T: Float>(
    op: Reduction,
    dims: &[usize],
    x: &Variable<T>,
    y: &Variable<T>,
    grad: &Variable<T>,
) -> Result<Variable<T>> {
    let deviation_times = |factor: Variable<T>, correction: usize| {
        let count = (x.numel() / y.numel().max(1)).saturating_sub(correction);
        let deviation = x.try_sub(&x.reduced(Reduction::Mean, dims, y.shape())?)?;
        deviation.try_mul(&factor.binary_scalar(Binary::Div, count as f64)?)
    };
    match op {
        Reduction::Max | Reduction::Min | Reduction::Median => {
            let winners = Variable::from(x.tensor().ties(&y.tensor())?);
            winners.try_mul(&grad.try_div(&winners.reduced(Reduction::Sum, dims, y.shape())?)?)
        }
        Reduction::Prod => grad.try_mul(y)?.try_div(x),
        Reduction::Var { correction } => deviation_times(grad.try_add(grad)?, correction),
        Reduction::Std { correction } => deviation_times(grad.div_or_zero(y)?, correction),
        Reduction::Norm => x.try_mul(&grad.div_or_zero(y)?),
        Reduction::LogSumExp => x.try_sub(y)?.unary(Unary::Exp)?.try_mul(grad),
        Reduction::Sum | Reduction::Mean => unreachable!("linear reductions save no input"),
    }
}

/// A product whose derivatives need no division, for an `x` that holds zeros.
fn product_by_halves<T: Float>(x: Variable<T>, dim: isize) -> Result<Variable<T>> {
    let halved = match x.size(dim)? {
        1 => return Ok(x),
        size if size % 2 == 1 => x.pad(dim, 0, 1, 1.0)?,
        size => x.narrow(dim, 0, size / 2)?.try_mul(&x.narrow(dim, size / 2, size / 2)?)?,
    };
    product_by_halves(halved, dim)
}
