//! Logic between masks, and finding their true values.

use crate::element::masks;
use crate::{Result, Tensor, or_panic};

impl Tensor<bool> {
    /// Where both hold.
    pub fn logical_and(&self, other: &Self) -> Result<Self> {
        other.where_(self, self)
    }

    /// Where either holds.
    pub fn logical_or(&self, other: &Self) -> Result<Self> {
        self.where_(self, other)
    }

    /// Where exactly one holds.
    pub fn logical_xor(&self, other: &Self) -> Result<Self> {
        self.ne(other)
    }

    /// Where this does not hold.
    #[track_caller]
    pub fn logical_not(&self) -> Self {
        or_panic(self.eq(&Self::scalar(false)))
    }

    /// How many values are true.
    #[track_caller]
    pub fn count_nonzero(&self) -> usize {
        or_panic(masks().count_true(self))
    }

    /// Where the true values are, as `[count, rank]`: the indices of each, in row-major order.
    pub fn nonzero(&self) -> Result<Tensor<i64>> {
        masks().unravel(&self.true_positions()?, self.shape())
    }

    /// The row-major position of each true value.
    #[doc(hidden)]
    pub fn true_positions(&self) -> Result<Tensor<i64>> {
        masks().true_positions(self)
    }

    /// Whether any value is true.
    #[track_caller]
    pub fn any(&self) -> bool {
        self.count_nonzero() > 0
    }

    /// Whether every value is true.
    #[track_caller]
    pub fn all(&self) -> bool {
        self.count_nonzero() == self.numel()
    }

    /// Whether any value along `dim` is true. Drops the dim.
    pub fn any_dim(&self, dim: isize) -> Result<Self> {
        self.try_cast::<f32>()?.sum_dim(dim)?.gt(0.0)
    }

    /// Whether every value along `dim` is true. Drops the dim.
    pub fn all_dim(&self, dim: isize) -> Result<Self> {
        self.try_cast::<f32>()?.prod_dim(dim)?.gt(0.0)
    }
}
