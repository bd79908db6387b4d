//! Logic between masks, and finding their true values.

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
        let count = |block: &[bool]| {
            usize::from(block.iter().fold(0_u8, |count, &value| count.wrapping_add(value.into())))
        };
        // Counting in bytes fills the vectors.
        or_panic(self.dense()).dense_values().chunks(224).map(count).sum()
    }

    /// Where the true values are, as `[count, rank]`: the indices of each, in row-major order.
    pub fn nonzero(&self) -> Result<Tensor<i64>> {
        let (positions, rank) = (self.true_positions()?, self.rank());
        let (&columns, leading) = self.shape().split_last().unwrap_or((&1, &[]));
        Tensor::written_by(&[positions.numel(), rank], |out| {
            let (mut row_start, mut index) = (0, vec![0; rank]);
            for (out, &position) in out.chunks_mut(rank.max(1)).zip(positions.dense_values()) {
                if position - row_start >= columns as i64 {
                    let mut row = position / columns as i64;
                    row_start = row * columns as i64;
                    for (index, &size) in index.iter_mut().zip(leading).rev() {
                        (*index, row) = (row % size as i64, row / size as i64);
                    }
                }
                out.iter_mut().zip(&index).for_each(|(out, &index)| *out = index);
                out[rank - 1] = position - row_start;
            }
        })
    }

    /// The row-major position of each true value.
    #[doc(hidden)]
    pub fn true_positions(&self) -> Result<Tensor<i64>> {
        let (mask, mut count) = (self.try_contiguous()?, 0);
        // Every position is written and only the true ones are kept, so no branch is guessed wrong.
        let positions = Tensor::written_by(&[mask.count_nonzero() + 1], |out| {
            let mut note = |first: usize, values: &[bool]| {
                for (position, &is_true) in (first as i64..).zip(values) {
                    out[count] = position;
                    count += usize::from(is_true);
                }
            };
            // Eight are read at once, before any is written.
            let (eights, rest) = mask.dense_values().as_chunks::<8>();
            for (number, &eight) in eights.iter().enumerate().filter(|(_, eight)| **eight != [false; 8]) {
                note(8 * number, &eight);
            }
            note(8 * eights.len(), rest);
        });
        positions?.narrow(0, 0, count)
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
        let no = Self::scalar(false);
        self.eq(&no)?.any_dim(dim)?.eq(&no)
    }
}
