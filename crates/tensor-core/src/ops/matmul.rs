//! Matrix products.

use crate::kernels::ProductForm;
use crate::shape::{Dims, broadcast, with_size};
use crate::{Float, Result, Tensor, ensure};

/// The product of `a` and `b`, as [`Tensor::matmul`] gives it.
pub fn tensor_matmul<T: Float>(a: &Tensor<T>, b: &Tensor<T>) -> Result<Tensor<T>> {
    a.matmul(b)
}

impl<T: Float> Tensor<T> {
    /// The matrix product, as `torch.matmul`.
    ///
    /// The last two dims are the matrices, and the dims before them broadcast. A vector counts as
    /// a row on the left and a column on the right, and that dim is dropped from the result.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let (a, b) = (self.shape(), other.shape());
        ensure!(
            !a.is_empty() && !b.is_empty(),
            Shape,
            "matmul: expected at least one dim each, got shapes {a:?} and {b:?}"
        );
        let (depth, other_depth) = (a[a.len() - 1], b[b.len().saturating_sub(2)]);
        ensure!(
            depth == other_depth,
            Shape,
            "matmul: cannot multiply shapes {a:?} and {b:?}: the inner sizes {depth} and {other_depth} differ"
        );
        match (a.len(), b.len()) {
            (1, 1) if self.layout().is_expanded() || other.layout().is_expanded() => {
                Ok(self.try_mul(other)?.sum())
            }
            (1, 1) => self
                .try_contiguous()?
                .times_matrix(ProductForm::Plain, &other.try_contiguous()?.unsqueeze(1)?, None)?
                .squeeze(-1),
            (_, 1) => self.matmul(&other.try_contiguous()?.unsqueeze(1)?)?.squeeze(-1),
            (_, 2) => self.times_matrix(ProductForm::Plain, other, None),
            (1, _) => self.unsqueeze(0)?.matmul(other)?.squeeze(-2),
            _ => {
                let leading = broadcast("matmul", &a[..a.len() - 2], &b[..b.len() - 2])
                    .map_err(|error| error.context(format_args!("the leading dims of {a:?} and {b:?}")))?;
                let stacked = |x: &Self| {
                    x.expand(leading.iter().chain(&x.shape()[x.rank() - 2..]).copied().collect::<Dims>())
                };
                T::arithmetic().matmul(ProductForm::Plain, [&stacked(self)?, &stacked(other)?], None)
            }
        }
    }

    /// `self × weightᵀ + bias` in one pass, for `[*, in]`, a weight `[out, in]` and a bias `[out]`.
    pub fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        let &[outputs, inputs] = weight.shape() else {
            crate::bail!(Shape, "linear: expected a weight of shape [out, in], got {:?}", weight.shape());
        };
        let shape = self.shape();
        ensure!(
            shape.last() == Some(&inputs),
            Shape,
            "linear: expected {inputs} features in the last dimension, got shape {shape:?}"
        );
        if let Some(bias) = bias.map(Self::shape) {
            ensure!(bias == [outputs], Shape, "linear: expected a bias of shape [{outputs}], got {bias:?}");
        }
        self.times_matrix(ProductForm::RightTransposed, weight, bias)
    }

    /// Turns the gradient of `linear(x)` into that of the weight.
    #[doc(hidden)]
    pub fn weight_gradient(&self, x: &Self) -> Result<Self> {
        let (grad, x) = (self.as_rows()?, x.as_rows()?);
        let (rows, needed) = (grad.shape()[0], x.shape()[0]);
        ensure!(rows == needed, Shape, "linear: expected a gradient of {needed} rows, got {rows}");
        T::arithmetic().matmul(ProductForm::LeftTransposed, [&grad, &x], None)
    }

    /// Folds the leading dims into the rows, which makes one large product of many small ones.
    fn times_matrix(&self, form: ProductForm, matrix: &Self, bias: Option<&Self>) -> Result<Self> {
        if matrix.shape() == [1, 1] && bias.is_none() {
            return self.try_mul(&matrix.reshape([])?);
        }
        if self.rank() == 2 {
            return T::arithmetic().matmul(form, [self, matrix], bias);
        }
        let product = T::arithmetic().matmul(form, [&self.as_rows()?, matrix], bias)?;
        product.reshape(with_size(self.shape(), self.rank() - 1, product.shape()[1]))
    }
}
