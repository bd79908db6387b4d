//! Loops over a short run of channels in blocks of fixed width.
//!
//! The compiler vectorises a plain loop for long runs, and leaves 16 channels to its scalar
//! remainder. A block of fixed width becomes vector registers at any SIMD level.

use std::ops::{Add, Mul, Sub};

/// Runs the body for blocks that cover `0..len`, the widest first. The last width must be 1.
macro_rules! in_blocks {
    ($len:expr, [$($width:literal),+], |$at:ident| $body:expr) => {{
        let mut start = 0;
        $(while $len - start >= $width {
            let $at = $crate::cpu::blocks::At::<$width>(start);
            $body;
            start += $width;
            // A block is a vector already. Vectorising this loop too would only make it longer.
            std::hint::black_box(());
        })+
    }};
}

/// The position of a block of `N` values.
#[derive(Clone, Copy)]
pub struct At<const N: usize>(pub usize);

impl<const N: usize> At<N> {
    #[inline(always)]
    pub fn of<T: Copy>(self, values: &[T]) -> Block<T, N> {
        Block(values[self.0..self.0 + N].try_into().expect("the range is N long"))
    }

    #[inline(always)]
    pub fn set<T: Copy>(self, values: &mut [T], block: Block<T, N>) {
        values[self.0..self.0 + N].copy_from_slice(&block.0);
    }

    #[inline(always)]
    pub fn splat<T: Copy>(self, value: T) -> Block<T, N> {
        Block([value; N])
    }

    /// The same block in a run that starts at `offset`.
    #[inline(always)]
    pub fn after(self, offset: usize) -> Self {
        Self(offset + self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Block<T, const N: usize>(pub [T; N]);

impl<T: Copy, const N: usize> Block<T, N> {
    #[inline(always)]
    pub fn map(self, change: impl Fn(T) -> T) -> Self {
        self.zip(self, |value, _| change(value))
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, join: impl Fn(T, T) -> T) -> Self {
        for i in 0..N {
            self.0[i] = join(self.0[i], other.0[i]);
        }
        self
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),+) => {$(
        impl<T: Copy + $trait<Output = T>, const N: usize> $trait for Block<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, T::$method)
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul);
