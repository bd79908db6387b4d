//! Softmax and cross-entropy.

use tensor_core::formula::Unary;
use tensor_core::{Float, Result, Tensor};

use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

impl<T: Float> Variable<T> {
    /// `exp(x) / sum(exp(x))` along `dim`.
    pub fn softmax(&self, dim: isize) -> Result<Self> {
        let y = self.tensor().softmax(dim)?;
        Ok(Op::new("softmax", [self]).record(y.clone(), move |grad, inputs| {
            let y = inputs.output(&y);
            inputs.set(0, || {
                if is_grad_enabled() || y.tensor().is_across_rows(dim) {
                    return y.try_mul(&grad.try_sub(&grad.try_mul(&y)?.sum_keepdim(dim)?)?);
                }
                Ok(grad.tensor().softmax_gradient(&y.tensor(), dim)?.into())
            })
        }))
    }

    /// The logarithm of [`softmax`](Self::softmax), exact where that underflows.
    pub fn log_softmax(&self, dim: isize) -> Result<Self> {
        let y = self.tensor().log_softmax(dim)?;
        Ok(Op::new("log_softmax", [self]).record(y.clone(), move |grad, inputs| {
            let y = inputs.output(&y);
            inputs.set(0, || {
                if is_grad_enabled() || y.tensor().is_across_rows(dim) {
                    return grad.try_sub(&y.unary(Unary::Exp)?.try_mul(&grad.sum_keepdim(dim)?)?);
                }
                Ok(grad.tensor().log_softmax_gradient(&y.tensor(), dim)?.into())
            })
        }))
    }

    /// The cross-entropy of each row of these logits `[rows, classes]` with its label, or zero
    /// where the label is `ignored`.
    pub fn cross_entropy_rows(&self, labels: &Tensor<i64>, ignored: i64) -> Result<Self> {
        let (logits, labels) = (self.snapshot(), labels.clone());
        let [losses, slopes] = logits.tensor().cross_entropy_rows(&labels, ignored)?;
        Ok(Op::new("cross_entropy", [&logits]).record(losses, move |grad, inputs| {
            let mut slopes = Self::from(slopes.clone());
            if is_grad_enabled() {
                // The slopes are the softmax less a constant, so they take the softmax's derivative.
                let softmax = logits.softmax(1)?.masked_fill(&labels.eq(ignored)?.unsqueeze(1)?, 0.0)?;
                slopes = slopes.try_add(&softmax.try_sub(&softmax.detach())?)?;
            }
            inputs.set(0, || slopes.try_mul(&grad.unsqueeze(1)?))
        }))
    }
}
