//! Comparisons, and choosing values by their results.

use crate::formula::{Binary, Comparison, Unary};
use crate::shape::broadcast;
use crate::{Element, Float, Result, Tensor, ensure, or_panic};

/// The right-hand side of a comparison: a tensor that broadcasts, or one value.
pub trait Comparand<T> {
    /// The values to compare with.
    fn into_tensor(self) -> Tensor<T>;
}

impl<T: Element> Comparand<T> for &Tensor<T> {
    fn into_tensor(self) -> Tensor<T> {
        self.clone()
    }
}

impl<T: Float> Comparand<T> for f64 {
    fn into_tensor(self) -> Tensor<T> {
        Tensor::scalar(T::from_f64(self))
    }
}

impl Comparand<i64> for i64 {
    fn into_tensor(self) -> Tensor<i64> {
        Tensor::scalar(self)
    }
}

impl Comparand<u8> for u8 {
    fn into_tensor(self) -> Tensor<u8> {
        Tensor::scalar(self)
    }
}

impl<T: Element> Tensor<T> {
    crate::comparison_methods!();

    /// Where `op` holds between this tensor and `other`, which broadcast.
    pub fn compare(&self, op: Comparison, other: impl Comparand<T>) -> Result<Tensor<bool>> {
        let other = other.into_tensor();
        T::movement().compare(op, [self, &other], &broadcast("compare", self.shape(), other.shape())?)
    }

    /// This tensor's value where `condition` holds and `other`'s elsewhere. All three broadcast.
    pub fn where_(&self, condition: &Tensor<bool>, other: &Self) -> Result<Self> {
        let shape = broadcast("where", &broadcast("where", self.shape(), other.shape())?, condition.shape())?;
        T::movement().select(condition, [self, other], &shape)
    }

    /// Keeps the last two dims from `diagonal` up, or else below it. An error starts with `op`.
    #[doc(hidden)]
    pub fn triangle(&self, op: &str, diagonal: isize, keeps_upper: bool) -> Result<Self> {
        ensure!(self.rank() >= 2, Shape, "{op}: expected at least two dims, got shape {:?}", self.shape());
        match self.strides() {
            _ if self.numel() == 0 => Ok(self.clone()),
            [.., 1, (2..)] => self.t()?.triangle(op, 1_isize.saturating_sub(diagonal), !keeps_upper)?.t(),
            _ => T::movement().triangle(self, diagonal, keeps_upper),
        }
    }
}

impl<T: Float> Tensor<T> {
    /// Where the value is NaN.
    #[track_caller]
    pub fn isnan(&self) -> Tensor<bool> {
        or_panic(self.ne(self))
    }

    /// Where the value is neither infinite nor NaN.
    #[track_caller]
    pub fn isfinite(&self) -> Tensor<bool> {
        or_panic(self.abs().lt(f64::INFINITY))
    }

    /// Whether `|self - other| <= atol + rtol * |other|` everywhere, or the two are equal.
    ///
    /// PyTorch's defaults are `rtol` 1e-5 and `atol` 1e-8.
    pub fn allclose(&self, other: &Self, rtol: f64, atol: f64) -> Result<bool> {
        let distance = self.try_sub(other)?.unary(Unary::Abs)?;
        let relative = other.unary(Unary::Abs)?.binary_scalar(Binary::Mul, rtol)?;
        let allowed = relative.binary_scalar(Binary::Add, atol)?;
        let is_near = distance.le(&allowed)?.logical_and(&distance.lt(f64::INFINITY)?)?;
        Ok(is_near.logical_or(&self.eq(other)?)?.all())
    }
}
