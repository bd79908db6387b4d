//! The CPU device: SIMD kernels, cut into tasks for the thread team.
//!
//! No result depends on how many threads there are: a sum's order is fixed by its shape.

#[macro_use]
mod blocks;
#[macro_use]
mod simd;

mod attention;
mod compiled;
mod conv;
mod copy;
mod fold;
mod gemm;
mod index;
mod kernels;
mod lanes;
mod map;
mod mask;
mod math;
mod mixed;
mod norm;
mod planes;
mod pool;
mod random;
mod recurrent;
mod reduce;
mod scan;
mod sharing;
mod short_rows;
mod softmax;
mod sort;
mod span;
mod stream;
mod tasks;
mod transpose;
mod traversal;
mod triangle;
mod walk;

pub use kernels::Cpu;
pub use simd::{prefetch, simd_level};

/// A pointer that tasks share. Whoever writes through it shows that the tasks' parts are disjoint.
#[derive(Clone, Copy)]
struct SharedPtr<T>(*mut T);

// SAFETY: moving the address is harmless, and each use of it is `unsafe` with its own reason.
unsafe impl<T: Send> Send for SharedPtr<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for SharedPtr<T> {}

impl<T> SharedPtr<T> {
    #[inline(always)]
    fn at(self, offset: usize) -> *mut T {
        self.0.wrapping_add(offset)
    }
}
