//! The memory behind tensors and kernel scratch space.

mod block;
mod pool;

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

pub use pool::{MemoryStats, empty_cache, memory_stats};

use crate::{DType, Element, Result, bail, or_panic};
use block::Block;
use pool::Purpose;

/// A 64-byte-aligned slice on loan from the pool.
pub struct Buffer<T> {
    block: ManuallyDrop<Block>,
    len: usize,
    purpose: Purpose,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// `len` valid but arbitrary values, for the caller to overwrite.
    #[inline]
    pub fn recycled(len: usize) -> Result<Self> {
        Self::take(len, Purpose::Values)
    }

    /// [`recycled`](Self::recycled) for a task's own use. Panics if memory runs out.
    pub fn scratch(len: usize) -> Self {
        or_panic(Self::take(len, Purpose::Scratch))
    }

    #[inline]
    fn take(len: usize, purpose: Purpose) -> Result<Self> {
        let Some(block) = len.checked_mul(size_of::<T>()).and_then(|bytes| pool::take(bytes, purpose)) else {
            let gigabytes = len as f64 * size_of::<T>() as f64 / 1e9;
            bail!(OutOfMemory, "cannot allocate {len} {} values ({gigabytes:.1} GB)", T::DTYPE);
        };
        if T::DTYPE == DType::Bool {
            // SAFETY: the block holds at least `len` bytes. Old bytes need not be valid `bool`s.
            unsafe { block.start().write_bytes(0, len) };
        }
        Ok(Self { block: ManuallyDrop::new(block), len, purpose, element: PhantomData })
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the block is aligned, large enough and initialised, and `recycled` saw to it
        // that its bytes are valid values of `T`.
        unsafe { std::slice::from_raw_parts(self.block.start().cast(), self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and this buffer is the block's only owner.
        unsafe { std::slice::from_raw_parts_mut(self.block.start().cast(), self.len) }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        pool::give_back(unsafe { ManuallyDrop::take(&mut self.block) }, self.purpose);
    }
}
