//! The memory behind tensors and kernel scratch space.

mod block;
mod pages;
mod pool;

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

pub use pool::{MemoryStats, empty_cache, memory_stats};

use crate::{DType, Element, Result, bail, or_panic};
use block::Block;

/// A 64-byte-aligned slice on loan from the pool.
pub struct Buffer<T, const IS_SCRATCH: bool = false> {
    block: ManuallyDrop<Box<Block>>,
    len: usize,
    element: PhantomData<T>,
}

/// A task's own working space. A thread keeps it apart, because a block that held a tensor may lie in
/// another core's cache.
pub type Scratch<T> = Buffer<T, true>;

impl<T: Element> Scratch<T> {
    /// [`recycled`](Self::recycled), but it panics if memory runs out.
    pub fn new(len: usize) -> Self {
        or_panic(Self::recycled(len))
    }
}

impl<T: Element, const IS_SCRATCH: bool> Buffer<T, IS_SCRATCH> {
    /// `len` valid but arbitrary values, for the caller to overwrite.
    #[inline]
    pub fn recycled(len: usize) -> Result<Self> {
        let Some(mut block) = len.checked_mul(size_of::<T>()).and_then(|bytes| pool::take(bytes, IS_SCRATCH))
        else {
            let gigabytes = len as f64 * size_of::<T>() as f64 / 1e9;
            bail!(OutOfMemory, "cannot allocate {len} {} values ({gigabytes:.1} GB)", T::DTYPE);
        };
        if T::DTYPE != DType::Bool {
            block.valid_bools = 0;
        } else if block.valid_bools < len {
            // SAFETY: the block holds at least `len` bytes.
            unsafe { block.start().write_bytes(0, len) };
            block.valid_bools = len;
        }
        Ok(Self { block: ManuallyDrop::new(block), len, element: PhantomData })
    }
}

impl<T, const IS_SCRATCH: bool> Deref for Buffer<T, IS_SCRATCH> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the block is aligned, large enough and initialised, and `recycled` saw to it
        // that its bytes are valid values of `T`.
        unsafe { std::slice::from_raw_parts(self.block.start().cast(), self.len) }
    }
}

impl<T, const IS_SCRATCH: bool> DerefMut for Buffer<T, IS_SCRATCH> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and this buffer is the block's only owner.
        unsafe { std::slice::from_raw_parts_mut(self.block.start().cast(), self.len) }
    }
}

impl<T, const IS_SCRATCH: bool> Drop for Buffer<T, IS_SCRATCH> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        pool::give_back(unsafe { ManuallyDrop::take(&mut self.block) }, IS_SCRATCH);
    }
}
