//! Where a tensor's elements sit in its storage. A view is a new layout over the same storage.

use std::cmp::Reverse;

use crate::shape::{Dims, copy_dims};

/// Element `[i, j, …]` is at `offset + i * strides[0] + j * strides[1] + …`.
#[derive(Debug)]
pub struct Layout {
    pub shape: Dims,
    pub strides: Dims,
    pub offset: usize,
}

impl Clone for Layout {
    // `SmallVec::clone` goes element by element, which shows in small training steps.
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: copy_dims(&self.shape), strides: copy_dims(&self.strides), offset: self.offset }
    }
}

impl Layout {
    #[inline(always)]
    pub fn row_major(shape: &[usize]) -> Self {
        // Small training steps make dozens of these, and the general way would show.
        let strides = match *shape {
            [] => Dims::new(),
            [_] => copy_dims(&[1]),
            [_, columns] => copy_dims(&[columns.max(1), 1]),
            _ => Self::dense(shape, &(0..shape.len()).collect::<Dims>()).strides,
        };
        Self { shape: copy_dims(shape), strides, offset: 0 }
    }

    /// A layout without gaps whose dims, outermost first, lie in memory in the given order.
    pub fn dense(shape: &[usize], order: &[usize]) -> Self {
        let mut strides = copy_dims(shape);
        let mut stride = 1;
        for &dim in order.iter().rev() {
            strides[dim] = stride;
            stride *= shape[dim].max(1);
        }
        Self { shape: copy_dims(shape), strides, offset: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Where the last element of a non-empty layout lies.
    pub fn last_offset(&self) -> usize {
        self.offset + self.dims().map(|(size, stride)| (size - 1) * stride).sum::<usize>()
    }

    /// The size and stride of each dim.
    #[inline]
    fn dims(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    #[inline]
    pub fn is_row_major(&self) -> bool {
        self.row_major_len().is_some()
    }

    /// The number of elements, if they lie in row-major order without gaps.
    #[inline]
    pub fn row_major_len(&self) -> Option<usize> {
        let (mut len, mut is_in_order) = (1, true);
        for (size, stride) in self.dims().rev() {
            is_in_order &= size == 1 || stride == len;
            len *= size;
        }
        (is_in_order || len == 0).then_some(len)
    }

    /// Whether the elements fill one stretch of storage, in any order.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.is_row_major() || self.permute(&self.memory_order()).is_row_major()
    }

    /// Whether several positions share an element.
    #[inline]
    pub fn is_expanded(&self) -> bool {
        self.dims().any(|(size, stride)| size > 1 && stride == 0)
    }

    /// Whether all positions share one element.
    #[inline]
    pub fn is_constant(&self) -> bool {
        self.dims().all(|(size, stride)| size == 1 || stride == 0)
    }

    /// Whether both layouts have one shape and step through it alike.
    #[inline]
    pub fn steps_like(&self, other: &Self) -> bool {
        self.shape.len() == other.shape.len()
            && self.dims().zip(other.dims()).all(|(a, b)| a == b || (a.0 == 1 && b.0 == 1))
    }

    /// The dims from outermost in memory to innermost.
    pub fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.shape.len()).collect();
        if !self.is_row_major() {
            order.sort_by_key(|&dim| Reverse(self.strides[dim]));
        }
        order
    }

    #[inline]
    pub fn transpose(&self, a: usize, b: usize) -> Self {
        let swapped = |dims: &[usize]| match *dims {
            [first, second] if a != b => copy_dims(&[second, first]),
            _ => {
                let mut dims = copy_dims(dims);
                dims.swap(a, b);
                dims
            }
        };
        Self { shape: swapped(&self.shape), strides: swapped(&self.strides), offset: self.offset }
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        Self {
            shape: order.iter().map(|&dim| self.shape[dim]).collect(),
            strides: order.iter().map(|&dim| self.strides[dim]).collect(),
            offset: self.offset,
        }
    }

    pub fn slice(&self, dim: usize, start: usize, len: usize, step: usize) -> Self {
        let mut layout = self.clone();
        layout.shape[dim] = len;
        // An empty view keeps the offset, which so never points outside the storage.
        if layout.len() > 0 {
            layout.offset += start * self.strides[dim];
        }
        if len > 1 {
            layout.strides[dim] *= step;
        }
        layout
    }

    /// `None` if the shapes do not broadcast this way.
    pub fn expand(&self, shape: &[usize]) -> Option<Self> {
        let new_dims = shape.len().checked_sub(self.shape.len())?;
        let mut strides = Dims::from_iter(shape.iter().map(|_| 0));
        for (dim, (size, stride)) in (new_dims..).zip(self.dims()) {
            if size == shape[dim] {
                strides[dim] = stride;
            } else if size != 1 {
                return None;
            }
        }
        Some(Self { shape: copy_dims(shape), strides, offset: self.offset })
    }

    /// The same elements with each expanded dim back at size 1.
    pub fn unexpanded(&self) -> Self {
        let shape = self.dims().map(|(size, stride)| if stride == 0 { size.min(1) } else { size });
        Self { shape: shape.collect(), ..self.clone() }
    }

    /// The same elements in a shape of the same length, or `None` if strides cannot express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let mut layout = Self { offset: self.offset, ..Self::row_major(shape) };
        if self.is_row_major() {
            return Some(layout);
        }
        // From the inside out, carve each new dim out of a run of evenly spaced elements.
        let mut old_dims = self.dims().rev().filter(|&(size, _)| size != 1);
        let (mut run, mut stride) = (1, 1);
        for (slot, &size) in layout.strides.iter_mut().zip(shape).rev() {
            while run % size != 0 {
                let (next_size, next_stride) = old_dims.next()?;
                if run == 1 {
                    stride = next_stride;
                } else if next_stride != run * stride {
                    return None;
                }
                run *= next_size;
            }
            *slot = stride;
            run /= size;
            stride *= size;
        }
        Some(layout)
    }
}
