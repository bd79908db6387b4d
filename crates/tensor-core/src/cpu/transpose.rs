//! Transposes a matrix in registers.

use fearless_simd::prelude::*;
use fearless_simd::{u32x4, u64x2};

use super::simd::{load, store};
use super::walk::for_each_start;
use crate::Element;

/// Writes the transpose of a matrix of the given shape. `strides` are the two row strides.
///
/// # Safety
/// Both matrices must be in bounds, and nobody else may use the target.
pub unsafe fn transpose<T: Element>(
    source: *const T,
    target: *mut T,
    shape: [usize; 2],
    strides: [usize; 2],
) {
    // SAFETY: the caller's promise. Elements move as integers of their own size.
    unsafe {
        match size_of::<T>() {
            4 if shape[0].min(shape[1]) >= 4 => transpose_words(source.cast(), target.cast(), shape, strides),
            8 if shape[0].min(shape[1]) >= 2 => transpose_longs(source.cast(), target.cast(), shape, strides),
            _ => transpose_elements(source, target, shape, strides),
        }
    }
}

unsafe fn transpose_words(source: *const u32, target: *mut u32, shape: [usize; 2], strides: [usize; 2]) {
    // SAFETY: the caller's promise.
    vectorized!(|simd| unsafe { transpose_blocks::<_, u32x4<_>, 4>(simd, source, target, shape, strides) });
}

unsafe fn transpose_longs(source: *const u64, target: *mut u64, shape: [usize; 2], strides: [usize; 2]) {
    // SAFETY: the caller's promise.
    vectorized!(|simd| unsafe { transpose_blocks::<_, u64x2<_>, 2>(simd, source, target, shape, strides) });
}

/// [`transpose`] in square blocks of `N` vectors, which overlap at the far edges. No side is below `N`.
#[inline(always)]
unsafe fn transpose_blocks<S: Simd, V: SimdCombine<S>, const N: usize>(
    simd: S,
    source: *const V::Element,
    target: *mut V::Element,
    [rows, columns]: [usize; 2],
    [from_stride, to_stride]: [usize; 2],
) {
    // Two blocks, one below the other, fill a wide vector.
    let below = if rows >= 2 * N { N } else { 0 };
    for_each_start(
        N + below,
        rows - N - below,
        #[inline(always)]
        |row| {
            for_each_start(
                N,
                columns - N,
                #[inline(always)]
                |column| {
                    let from = source.wrapping_add(row.wrapping_mul(from_stride)).wrapping_add(column);
                    let to = target.wrapping_add(column.wrapping_mul(to_stride)).wrapping_add(row);
                    // SAFETY: the blocks lie in the matrix.
                    unsafe {
                        let upper = transposed::<S, V, N>(simd, from, from_stride);
                        if below == 0 {
                            return (0..N)
                                .for_each(|i| store(upper[i], to.wrapping_add(to_stride.wrapping_mul(i))));
                        }
                        let lower = transposed::<S, V, N>(
                            simd,
                            from.wrapping_add(from_stride.wrapping_mul(N)),
                            from_stride,
                        );
                        for i in 0..N {
                            store(upper[i].combine(lower[i]), to.wrapping_add(to_stride.wrapping_mul(i)));
                        }
                    }
                },
            )
        },
    );
}

/// The columns of the square block at `source`.
#[inline(always)]
unsafe fn transposed<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    source: *const V::Element,
    stride: usize,
) -> [V; N] {
    let mut block = [V::splat(simd, Default::default()); N];
    for (i, vector) in block.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *vector = unsafe { load(simd, source.wrapping_add(stride.wrapping_mul(i))) };
    }
    // Interleaving the two halves log₂ N times transposes the block.
    for _ in 0..N.ilog2() {
        let before = block;
        for i in 0..N / 2 {
            (block[2 * i], block[2 * i + 1]) = before[i].interleave(before[i + N / 2]);
        }
    }
    block
}

/// [`transpose`], one element at a time.
unsafe fn transpose_elements<T: Copy>(
    source: *const T,
    target: *mut T,
    [rows, columns]: [usize; 2],
    [from_stride, to_stride]: [usize; 2],
) {
    for row in 0..rows {
        for column in 0..columns {
            // SAFETY: the caller's promise.
            unsafe { *target.add(column * to_stride + row) = *source.add(row * from_stride + column) };
        }
    }
}
