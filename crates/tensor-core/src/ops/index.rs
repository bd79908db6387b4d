//! Ops that read or write by index, and those that find indices.

use crate::formula::Binary;
use crate::layout::Layout;
use crate::shape::{resolve_dim, with_size};
use crate::{Element, Error, Float, Ranks, Result, Tensor, bail, ensure};

impl<T: Element> Tensor<T> {
    /// Picks values along `dim`: for dim 0, `out[i][j] = self[index[i][j]][j]`.
    ///
    /// The result has the shape of `index`, whose other dims may not be larger than this tensor's.
    pub fn gather(&self, dim: isize, index: &Tensor<i64>) -> Result<Self> {
        let dim = self.check_index("gather", dim, index)?;
        T::movement().gather(self, dim, index)?.ok_or_else(|| index.out_of_range("gather", self.shape()[dim]))
    }

    /// The indices that sort `dim`. Equal values keep their order, and NaN is the largest.
    pub fn argsort(&self, dim: isize, descending: bool) -> Result<Tensor<i64>> {
        let all = self.size(dim)?;
        self.ranks("sort", dim, if descending { Ranks::Largest(all) } else { Ranks::Smallest(all) })
    }

    /// Where the largest value along `dim` is: the first of equals, or the first NaN. Drops the dim.
    pub fn argmax(&self, dim: isize) -> Result<Tensor<i64>> {
        self.ranks("argmax", dim, Ranks::Largest(1))?.squeeze(dim)
    }

    /// Some of the indices of [`argsort`](Self::argsort). An error starts with `op`.
    #[doc(hidden)]
    pub fn ranks(&self, op: &str, dim: isize, wanted: Ranks) -> Result<Tensor<i64>> {
        let (position, shape, count) = (resolve_dim(op, dim, self.rank())?, self.shape(), wanted.count());
        ensure!(
            count <= shape[position],
            Shape,
            "{op}: cannot take {count} from dim {position} of shape {shape:?}"
        );
        // Rows that are repeats of one another are sorted once, and a row of repeats is in order already.
        let distinct = self.view(self.layout().unexpanded());
        let ranks = match wanted {
            _ if distinct.shape()[position] == shape[position] => {
                distinct.along(op, dim, |rows| T::movement().rank_rows(rows, wanted))?
            }
            Ranks::Median => {
                let middle = Tensor::scalar((shape[position] as i64 - 1) / 2);
                let is_nan = distinct.ne(&distinct)?;
                Tensor::scalar(0).where_(&is_nan, &middle)?
            }
            _ => Tensor::from_fn(with_size(&vec![1; shape.len()], position, count), |rank| rank as i64)?,
        };
        ranks.expand(with_size(shape, position, count))
    }

    fn check_index(&self, op: &str, dim: isize, index: &Tensor<i64>) -> Result<usize> {
        let (dim, shape) = (resolve_dim(op, dim, self.rank())?, self.shape());
        let fits = |other: usize| other == dim || index.shape()[other] <= shape[other];
        ensure!(
            index.rank() == self.rank() && (0..self.rank()).all(fits),
            Shape,
            "{op}: an index of shape {:?} does not fit in shape {shape:?} outside dim {dim}",
            index.shape()
        );
        Ok(dim)
    }
}

impl<T: Float> Tensor<T> {
    /// Where the smallest value along `dim` is: the first of equals, or the first NaN. Drops the dim.
    pub fn argmin(&self, dim: isize) -> Result<Tensor<i64>> {
        self.binary_scalar(Binary::Mul, -1.0)?.ranks("argmin", dim, Ranks::Largest(1))?.squeeze(dim)
    }

    /// The reverse of [`gather`](Self::gather): for dim 0, `out[index[i][j]][j] += source[i][j]`.
    ///
    /// `source` has the shape of `index`. Repeated indices add up.
    pub fn scatter_add(&self, dim: isize, index: &Tensor<i64>, source: &Self) -> Result<Self> {
        let dim = self.check_index("scatter_add", dim, index)?;
        ensure!(
            source.shape() == index.shape(),
            Shape,
            "scatter_add: expected a source of the index's shape {:?}, got {:?}",
            index.shape(),
            source.shape()
        );
        let mut sums = self.copy_into(Layout::row_major(self.shape()))?;
        let is_valid = T::arithmetic().scatter_add(&mut sums, dim, index, source);
        if is_valid { Ok(sums) } else { Err(index.out_of_range("scatter_add", self.shape()[dim])) }
    }
}

impl Tensor<i64> {
    /// Checks that each value is at least 0 and below `size`. An error starts with `op`.
    pub fn check_indices(&self, op: &str, size: usize) -> Result<()> {
        let distinct = self.view(self.layout().unexpanded()).dense()?;
        let indices = distinct.dense_values();
        if !all_below(indices, size) {
            let index =
                indices.iter().find(|&&index| !all_below(&[index], size)).expect("one is out of range");
            bail!(Index, "{op}: index {index} is out of range for size {size}");
        }
        Ok(())
    }

    #[cold]
    fn out_of_range(&self, op: &str, size: usize) -> Error {
        self.check_indices(op, size).expect_err("a kernel met an index that is out of range")
    }

    /// This list of positions along `dim` of `shape`, repeated over the other dims for `gather`.
    #[doc(hidden)]
    pub fn spread_indices(&self, op: &str, dim: isize, shape: &[usize]) -> Result<Self> {
        let dim = resolve_dim(op, dim, shape.len())?;
        ensure!(self.rank() <= 1, Shape, "{op}: expected a list of indices, got shape {:?}", self.shape());
        self.check_indices(op, shape[dim])?;
        self.reshape(with_size(&vec![1; shape.len()], dim, self.numel()))?.expand(with_size(
            shape,
            dim,
            self.numel(),
        ))
    }
}

/// Whether each index is at least 0 and below `size`.
#[inline]
pub(super) fn all_below(indices: &[i64], size: usize) -> bool {
    // An index is in range if neither it nor its distance from the last is negative. Without an
    // early exit the loop is vectorised.
    let last = i64::try_from(size).unwrap_or(i64::MAX) - 1;
    indices.iter().fold(0, |signs, &index| signs | index | last.wrapping_sub(index)) >= 0
}
