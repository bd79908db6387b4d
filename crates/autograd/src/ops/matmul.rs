//! Matrix products.

use tensor_core::{Float, Result};

use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

/// The product of `a` and `b`, as [`Variable::matmul`] gives it.
pub fn matmul<T: Float>(a: &Variable<T>, b: &Variable<T>) -> Result<Variable<T>> {
    a.matmul(b)
}

impl<T: Float> Variable<T> {
    /// The matrix product, as `torch.matmul`. See [`Tensor::matmul`](tensor_core::Tensor::matmul).
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.snapshot(), other.snapshot());
        let value = a.tensor().matmul(&b.tensor())?;
        Ok(Op::new("matmul", [&a, &b]).record(value, move |grad, inputs| {
            if a.rank() == 1 && b.rank() == 1 {
                inputs.set(0, || b.try_mul(&grad))?;
                return inputs.set(1, || a.try_mul(&grad));
            }
            // Give vectors back the dims that the product dropped.
            let (grad, right) =
                if b.rank() == 1 { (grad.unsqueeze(-1)?, b.unsqueeze(1)?) } else { (grad, b.clone()) };
            let (grad, left) =
                if a.rank() == 1 { (grad.unsqueeze(-2)?, a.unsqueeze(0)?) } else { (grad, a.clone()) };
            inputs.set(0, || grad.matmul(&right.t()?))?;
            inputs.set(1, || match right.rank() {
                // One product over all rows, instead of one for each matrix and then their sum.
                2 => left.as_rows()?.t()?.matmul(&grad.as_rows()?)?.reshape(b.shape()),
                _ => left.t()?.matmul(&grad),
            })
        }))
    }

    /// `self × weightᵀ + bias` as one op, for `[*, in]`, a weight `[out, in]` and a bias `[out]`.
    pub fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        let (x, weight) = (self.snapshot(), weight.snapshot());
        let value = x.tensor().linear(&weight.tensor(), bias.map(Self::tensor).as_deref())?;
        Ok(Op::with_optional("linear", [Some(&x), Some(&weight), bias]).record(value, move |grad, inputs| {
            inputs.set(0, || grad.matmul(&weight))?;
            inputs.set(1, || {
                if is_grad_enabled() {
                    return grad.as_rows()?.t()?.matmul(&x.as_rows()?);
                }
                Ok(grad.tensor().weight_gradient(&x.tensor())?.into())
            })?;
            inputs.set(2, || Ok(grad))
        }))
    }
}
