//! Softmax.

use crate::formula::Unary;
use crate::kernels::SoftmaxForm;
use crate::shape::resolve_index;
use crate::{Float, Result, Tensor};

impl<T: Float> Tensor<T> {
    /// `exp(x) / sum(exp(x))` along `dim`.
    pub fn softmax(&self, dim: isize) -> Result<Self> {
        if self.is_across_rows(dim) {
            let powers = self.try_sub(&self.max_keepdim(dim)?)?.unary(Unary::Exp)?;
            return powers.try_mul(&powers.sum_keepdim(dim)?.unary(Unary::Reciprocal)?);
        }
        self.along("softmax", dim, |rows| T::arithmetic().softmax_rows(SoftmaxForm::Plain, rows))
    }

    /// The logarithm of [`softmax`](Self::softmax), exact where that underflows.
    pub fn log_softmax(&self, dim: isize) -> Result<Self> {
        if self.is_across_rows(dim) {
            let shifted = self.try_sub(&self.max_keepdim(dim)?)?;
            return shifted.try_sub(&shifted.unary(Unary::Exp)?.sum_keepdim(dim)?.unary(Unary::Ln)?);
        }
        self.along("log_softmax", dim, |rows| T::arithmetic().softmax_rows(SoftmaxForm::Log, rows))
    }

    /// Whether the steps of `dim` are long rows in memory, or repeats. A few passes along those beat transposing.
    #[doc(hidden)]
    pub fn is_across_rows(&self, dim: isize) -> bool {
        let is_long = |dim: usize| self.shape()[dim] > 1 && !(1..32).contains(&self.strides()[dim]);
        self.numel() > 0 && resolve_index(dim, self.rank()).is_some_and(is_long)
    }

    /// Turns the gradient of `y = softmax(x)` into that of `x`.
    #[doc(hidden)]
    pub fn softmax_gradient(&self, y: &Self, dim: isize) -> Result<Self> {
        self.softmax_form_gradient(SoftmaxForm::Plain, y, dim)
    }

    /// Turns the gradient of `y = log_softmax(x)` into that of `x`.
    #[doc(hidden)]
    pub fn log_softmax_gradient(&self, y: &Self, dim: isize) -> Result<Self> {
        self.softmax_form_gradient(SoftmaxForm::Log, y, dim)
    }

    fn softmax_form_gradient(&self, form: SoftmaxForm, y: &Self, dim: isize) -> Result<Self> {
        self.check_same_shape("softmax", y)?;
        self.along("softmax", dim, |grad| {
            T::arithmetic().softmax_rows_gradient(form, &y.transpose(dim, -1)?, grad)
        })
    }
}
