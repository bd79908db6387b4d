//! Element-wise ops. Their derivatives are the formulas in `tensor_core::formula`.

use tensor_core::formula::{Binary, Saved, Side, Unary};
use tensor_core::{Float, Result, Tensor};

use super::replay::replay;
use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

/// `a + b`, broadcast.
pub fn add<T: Float>(a: &Variable<T>, b: &Variable<T>) -> Result<Variable<T>> {
    a.try_add(b)
}

impl<T: Float> Variable<T> {
    tensor_core::unary_methods!();
    tensor_core::binary_methods!();
    tensor_core::elementwise_methods!();

    /// Applies `op` to each element.
    pub fn unary(&self, op: Unary) -> Result<Self> {
        let x = self.snapshot();
        let y = x.tensor().unary(op)?;
        let recorded = Op::new(op.name(), [&x]);
        Ok(match op.saved() {
            Saved::Input => {
                recorded.record(y, move |grad, inputs| inputs.set(0, || unary_gradient(op, grad, &x)))
            }
            Saved::Output => recorded.record(y.clone(), move |grad, inputs| {
                let y = inputs.output(&y);
                inputs.set(0, || unary_gradient(op, grad, &y))
            }),
            Saved::Nothing => recorded.record(y, |grad, inputs| {
                inputs.set(0, || Ok(Tensor::scalar(T::zero()).expand(grad.shape())?.into()))
            }),
        })
    }

    /// Applies `op` to each pair of elements, broadcast.
    pub fn binary(&self, op: Binary, other: &Self) -> Result<Self> {
        let (a, b) = (self.snapshot(), other.snapshot());
        let value = a.tensor().binary(op, &b.tensor())?;
        let recorded = Op::new(op.name(), [&a, &b]);
        // Sums and products keep only what their gradients read.
        Ok(match op {
            Binary::Add | Binary::Sub => recorded.record(value, move |grad, inputs| {
                inputs.set(0, || Ok(grad.clone()))?;
                inputs.set(1, || {
                    if op == Binary::Add { Ok(grad) } else { grad.binary_scalar(Binary::Mul, -1.0) }
                })
            }),
            Binary::Mul => {
                let factors = [recorded.tracks(0).then_some(b), recorded.tracks(1).then_some(a)];
                recorded.record(value, move |grad, inputs| {
                    let mut factors =
                        (0..).zip(&factors).filter_map(|(input, factor)| Some((input, factor.as_ref()?)));
                    factors.try_for_each(|(input, factor)| inputs.set(input, || grad.try_mul(factor)))
                })
            }
            _ => recorded.record(value, move |grad, inputs| {
                inputs.set(0, || binary_gradient(op, Side::Left, &grad, &a, &b))?;
                inputs.set(1, || binary_gradient(op, Side::Right, &grad, &a, &b))
            }),
        })
    }

    pub(super) fn triangle(&self, op: &'static str, diagonal: isize, keeps_upper: bool) -> Result<Self> {
        let value = self.tensor().triangle(op, diagonal, keeps_upper)?;
        Ok(Op::new(op, [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.triangle(op, diagonal, keeps_upper))))
    }

    /// This variable's value where `condition` holds and `other`'s elsewhere. All three broadcast.
    pub fn where_(&self, condition: &Tensor<bool>, other: &Self) -> Result<Self> {
        let value = self.tensor().where_(condition, &other.tensor())?;
        let condition = condition.clone();
        Ok(Op::new("where", [self, other]).record(value, move |grad, inputs| {
            let zero = Self::from(Tensor::scalar(T::zero()));
            inputs.set(0, || grad.where_(&condition, &zero))?;
            inputs.set(1, || zero.where_(&condition, &grad))
        }))
    }
}

tensor_core::arithmetic_operators!(Variable);

fn unary_gradient<T: Float>(op: Unary, grad: Variable<T>, saved: &Variable<T>) -> Result<Variable<T>> {
    if is_grad_enabled() {
        return replay([&grad, saved], |recorder| op.trace_gradient(recorder));
    }
    Ok(grad.into_tensor().unary_gradient(op, &saved.tensor())?.into())
}

fn binary_gradient<T: Float>(
    op: Binary,
    side: Side,
    grad: &Variable<T>,
    a: &Variable<T>,
    b: &Variable<T>,
) -> Result<Variable<T>> {
    if is_grad_enabled() {
        return replay([grad, a, b], |recorder| op.trace_gradient(side, recorder));
    }
    Ok(grad.tensor().binary_gradient(op, side, &a.tensor(), &b.tensor())?.into())
}
