//! Ways to rearrange a tensor. Built on `reshape`, `transpose`, `expand`, `take_slice`,
//! `spread_slice`, `cat` and `gather`.

#[doc(hidden)]
#[macro_export]
macro_rules! rearranging_methods {
    () => {
        /// The number of dims.
        #[inline]
        pub fn rank(&self) -> usize {
            self.shape().len()
        }

        /// The number of elements.
        #[inline]
        pub fn numel(&self) -> usize {
            self.shape().iter().product()
        }

        /// The size of `dim`.
        pub fn size(&self, dim: isize) -> $crate::Result<usize> {
            Ok(self.shape()[$crate::shape::resolve_dim("size", dim, self.rank())?])
        }

        /// A view with the last two dims swapped.
        pub fn t(&self) -> $crate::Result<Self> {
            self.transpose(-2, -1)
        }

        /// A view without `dim` if its size is 1, and else the same tensor.
        pub fn squeeze(&self, dim: isize) -> $crate::Result<Self> {
            let dim = $crate::shape::resolve_dim("squeeze", dim, self.rank())?;
            let mut shape = $crate::shape::Dims::from(self.shape());
            if shape[dim] == 1 {
                shape.remove(dim);
            }
            self.reshape(shape)
        }

        /// A view with a new dim of size 1 at `dim`.
        pub fn unsqueeze(&self, dim: isize) -> $crate::Result<Self> {
            let mut shape = $crate::shape::Dims::from(self.shape());
            shape.insert($crate::shape::resolve_dim("unsqueeze", dim, self.rank() + 1)?, 1);
            self.reshape(shape)
        }

        /// Merges the dims from `first` to `last` into one. `flatten(0, -1)` gives a vector.
        pub fn flatten(&self, first: isize, last: isize) -> $crate::Result<Self> {
            let shape = if self.rank() == 0 { &[1] } else { self.shape() };
            let first = $crate::shape::resolve_dim("flatten", first, shape.len())?;
            let last = $crate::shape::resolve_dim("flatten", last, shape.len())?;
            $crate::ensure!(first <= last, InvalidParameter, "flatten: dim {first} comes after dim {last}");
            let mut merged = $crate::shape::with_size(shape, first, shape[first..=last].iter().product());
            merged.drain(first + 1..=last);
            self.reshape(merged)
        }

        /// A matrix with one row for each index of the dims before the last.
        pub fn as_rows(&self) -> $crate::Result<Self> {
            let (&columns, leading) = self.shape().split_last().unwrap_or((&1, &[]));
            self.reshape([leading.iter().product(), columns])
        }

        /// A view of `len` positions along `dim`, from `start` on.
        pub fn narrow(&self, dim: isize, start: usize, len: usize) -> $crate::Result<Self> {
            self.take_slice(dim, $crate::Slice { start, len, step: 1 })
        }

        /// A view of every `step`-th position of `range` along `dim`, as Python's `[start:end:step]`.
        pub fn slice(
            &self,
            dim: isize,
            range: impl std::ops::RangeBounds<isize>,
            step: usize,
        ) -> $crate::Result<Self> {
            let size = self.shape()[$crate::shape::resolve_dim("slice", dim, self.rank())?];
            self.take_slice(dim, $crate::Slice::of(range, step, size)?)
        }

        /// A view of one position along `dim`, without that dim.
        pub fn select(&self, dim: isize, index: usize) -> $crate::Result<Self> {
            let (position, shape) = ($crate::shape::resolve_dim("select", dim, self.rank())?, self.shape());
            $crate::ensure!(
                index < shape[position],
                Index,
                "select: index {index} is out of range for dim {position} of shape {shape:?}"
            );
            self.narrow(dim, index, 1)?.squeeze(dim)
        }

        /// Views of `size` positions each along `dim`. The last may be shorter.
        pub fn split(&self, size: usize, dim: isize) -> $crate::Result<Vec<Self>> {
            $crate::ensure!(size > 0, InvalidParameter, "split: the size must be at least 1, got 0");
            let total = self.shape()[$crate::shape::resolve_dim("split", dim, self.rank())?];
            let starts = (0..total.max(1)).step_by(size);
            let (mut parts, count) = (Vec::new(), starts.len());
            $crate::ensure!(
                parts.try_reserve(count).is_ok(),
                OutOfMemory,
                "split: cannot hold {count} parts"
            );
            for start in starts {
                parts.push(self.narrow(dim, start, size.min(total - start))?);
            }
            Ok(parts)
        }

        /// Joins tensors of one shape along a new dim.
        pub fn stack(parts: &[impl std::borrow::Borrow<Self>], dim: isize) -> $crate::Result<Self> {
            let join = || {
                let parts = parts.iter().map(|part| part.borrow().unsqueeze(dim));
                Self::cat(&parts.collect::<$crate::Result<Vec<_>>>()?, dim)
            };
            join().map_err(|error| error.context("stack"))
        }

        /// The positions along `dim` that the vector `index` lists, in its order.
        pub fn index_select(&self, dim: isize, index: &$crate::Tensor<i64>) -> $crate::Result<Self> {
            self.gather(dim, &index.spread_indices("index_select", dim, self.shape())?)
        }

        /// Reverses the order along `dim`.
        pub fn flip(&self, dim: isize) -> $crate::Result<Self> {
            let size = self.shape()[$crate::shape::resolve_dim("flip", dim, self.rank())?];
            self.index_select(dim, &$crate::Tensor::from_fn([size], |i| (size - 1 - i) as i64)?)
        }

        /// Repeats the whole tensor along its last dims, as `torch.tile`.
        pub fn tile(&self, repeats: impl AsRef<[usize]>) -> $crate::Result<Self> {
            let rank = self.rank().max(repeats.as_ref().len());
            let padded = |dims: &[usize]| [&vec![1; rank - dims.len()], dims].concat();
            let pairs = || padded(repeats.as_ref()).into_iter().zip(padded(self.shape()));
            let spaced = self.reshape(pairs().flat_map(|(_, size)| [1, size]).collect::<Vec<_>>())?;
            let repeated =
                spaced.expand(pairs().flat_map(|(count, size)| [count, size]).collect::<Vec<_>>())?;
            repeated.reshape(pairs().map(|(count, size)| count * size).collect::<Vec<_>>())
        }

        /// Adds `before` and `after` positions of `value` around `dim`.
        pub fn pad(&self, dim: isize, before: usize, after: usize, value: f64) -> $crate::Result<Self> {
            let len = self.shape()[$crate::shape::resolve_dim("pad", dim, self.rank())?];
            let size = len.saturating_add(before).saturating_add(after);
            self.spread_slice(dim, $crate::Slice { start: before, len, step: 1 }, size, value)
        }

        /// The values in order along `dim`, and where each came from. See `argsort` for ties.
        pub fn sort(&self, dim: isize, descending: bool) -> $crate::Result<(Self, $crate::Tensor<i64>)> {
            let indices = self.argsort(dim, descending)?;
            Ok((self.gather(dim, &indices)?, indices))
        }

        /// The `k` largest values along `dim`, largest first, and where each came from.
        pub fn topk(&self, k: usize, dim: isize) -> $crate::Result<(Self, $crate::Tensor<i64>)> {
            let indices = self.ranks("topk", dim, $crate::Ranks::Largest(k))?;
            Ok((self.gather(dim, &indices)?, indices))
        }
    };
}
