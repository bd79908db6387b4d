//! Views, which copy nothing, and the copies that put views together.

use std::borrow::Borrow;
use std::ops::{Bound, RangeBounds};

use crate::layout::Layout;
use crate::shape::{Dims, element_count, resolve_dim, resolve_dims, same_dims, with_size};
use crate::{Element, Result, Tensor, bail, ensure};

/// Evenly spaced positions along one dim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first position.
    pub start: usize,
    /// How many positions there are.
    pub len: usize,
    /// How far apart they are.
    pub step: usize,
}

impl Slice {
    /// Python's `[start:end:step]` over `size` things: negative bounds count from the end, and
    /// bounds past either end are cut back.
    pub fn of(range: impl RangeBounds<isize>, step: usize, size: usize) -> Result<Self> {
        ensure!(step > 0, InvalidParameter, "slice: the step must be at least 1, got 0");
        let position = |index: isize, past: isize| {
            let from_start = if index < 0 { index + size as isize } else { index };
            from_start.saturating_add(past).clamp(0, size as isize) as usize
        };
        let start = match range.start_bound() {
            Bound::Included(&index) => position(index, 0),
            Bound::Excluded(&index) => position(index, 1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&index) => position(index, 1),
            Bound::Excluded(&index) => position(index, 0),
            Bound::Unbounded => size,
        };
        Ok(Self { start, len: end.saturating_sub(start).div_ceil(step), step })
    }

    fn apply(self, op: &str, layout: &Layout, dim: usize) -> Result<Layout> {
        let Self { start, len, step } = self;
        let extent =
            if len == 0 { Some(0) } else { (len - 1).checked_mul(step).and_then(|span| span.checked_add(1)) };
        let end = extent.and_then(|extent| extent.checked_add(start));
        ensure!(
            step > 0 && end.is_some_and(|end| end <= layout.shape[dim]),
            Index,
            "{op}: {len} elements from position {start} do not fit in dim {dim} of shape {:?}",
            layout.shape
        );
        Ok(layout.slice(dim, start, len, step))
    }
}

impl<T: Element> Tensor<T> {
    crate::rearranging_methods!();

    /// The same values in row-major order under a new shape: a view if the strides allow.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.reshaped(shape.as_ref())
    }

    /// Compiled once, whatever the type of the shape.
    fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        if same_dims(shape, self.shape()) {
            return Ok(self.clone());
        }
        ensure!(
            element_count(shape).is_ok_and(|count| count == self.numel()),
            Shape,
            "reshape: shape {:?} has {} elements, which do not fill shape {shape:?}",
            self.shape(),
            self.numel()
        );
        match self.layout().reshape(shape) {
            Some(layout) => Ok(self.view(layout)),
            None => self.try_contiguous()?.reshaped(shape),
        }
    }

    /// A view with two dims swapped.
    pub fn transpose(&self, dim0: isize, dim1: isize) -> Result<Self> {
        let (a, b) =
            (resolve_dim("transpose", dim0, self.rank())?, resolve_dim("transpose", dim1, self.rank())?);
        Ok(self.view(self.layout().transpose(a, b)))
    }

    /// A view whose dim `i` is this tensor's dim `dims[i]`.
    pub fn permute(&self, dims: impl AsRef<[isize]>) -> Result<Self> {
        let (dims, shape) = (dims.as_ref(), self.shape());
        ensure!(
            dims.len() == shape.len(),
            Shape,
            "permute: expected each dim of shape {shape:?} once, got {dims:?}"
        );
        Ok(self.view(self.layout().permute(&resolve_dims("permute", dims, shape.len())?)))
    }

    /// A view that repeats dims of size 1, and adds leading dims, to reach `shape`.
    pub fn expand(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        element_count(shape)?;
        match self.layout().expand(shape) {
            Some(layout) => Ok(self.view(layout)),
            None => bail!(
                Shape,
                "expand: cannot expand shape {:?} to {shape:?}: only dims of size 1 can grow",
                self.shape()
            ),
        }
    }

    /// A view of the positions that `slice` names along `dim`.
    pub fn take_slice(&self, dim: isize, slice: Slice) -> Result<Self> {
        let dim = resolve_dim("narrow", dim, self.rank())?;
        Ok(self.view(slice.apply("narrow", self.layout(), dim)?))
    }

    /// The reverse of [`take_slice`](Self::take_slice): `dim` grows to `size`, these values go to
    /// the positions that `slice` names, and the rest are `fill`.
    pub fn spread_slice(&self, dim: isize, slice: Slice, size: usize, fill: f64) -> Result<Self> {
        let dim = resolve_dim("pad", dim, self.rank())?;
        let (shape, len) = (self.shape(), slice.len);
        ensure!(shape[dim] == len, Shape, "pad: expected {len} elements in dim {dim}, got shape {shape:?}");
        let mut result = Self::try_full(with_size(shape, dim, size), T::from_f64(fill))?;
        let region = slice.apply("pad", result.layout(), dim)?;
        T::movement().copy(self, &mut result, &region);
        Ok(result)
    }

    /// Joins tensors along `dim`. Their other dims must be equal.
    pub fn cat(parts: &[impl Borrow<Self>], dim: isize) -> Result<Self> {
        let parts = parts.iter().map(Borrow::<Self>::borrow);
        let Some(leader) = parts.clone().map(Self::layout).next() else {
            bail!(InvalidParameter, "cat: expected at least one tensor");
        };
        let first = leader.shape.as_slice();
        let dim = resolve_dim("cat", dim, first.len())?;
        let mut shape: Dims = with_size(first, dim, 0);
        for (number, part) in parts.clone().map(Self::shape).enumerate() {
            ensure!(
                part.len() == first.len() && with_size(part, dim, first[dim]).as_slice() == first,
                Shape,
                "cat: shapes must be equal except in dim {dim}, but tensor 0 is {first:?} and tensor {number} is {part:?}"
            );
            shape[dim] = shape[dim].saturating_add(part[dim]);
        }
        // Channels-last images stay so.
        let mut result = if leader.is_expanded() {
            Self::recycled(&shape)?
        } else {
            Self::recycled_in_order(&shape, &leader.memory_order())?
        };
        T::movement().join(&parts.collect::<Vec<_>>(), dim, &mut result);
        Ok(result)
    }

    /// Applies a kernel that works on the last dim to `dim`.
    pub(super) fn along<U: Element>(
        &self,
        op: &str,
        dim: isize,
        kernel: impl FnOnce(&Self) -> Result<Tensor<U>>,
    ) -> Result<Tensor<U>> {
        if resolve_dim(op, dim, self.rank())? == self.rank() - 1 {
            return kernel(self);
        }
        kernel(&self.transpose(dim, -1)?)?.transpose(dim, -1)
    }
}
