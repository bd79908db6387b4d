//! The register-tile kernel: a few rows of the result by a few vectors, summed in registers.

use std::hint::black_box;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Addend, Matrix, MatrixMut};
use crate::cpu::simd::{
    MAX_LANES, Scalar, Vector, copy_part, load, prefetch, prefetch_to_write, simd_level, store,
};

/// The rows of a full tile.
pub const ROWS: usize = 6;
/// How many rows ahead a panel is fetched, in case it has left the second-level cache.
const AHEAD: usize = 12;

/// Whether this CPU is one where the tiles beat `matrixmultiply` on large products.
pub fn is_tuned() -> bool {
    simd_level() != "baseline"
}

/// The vectors across a full tile: as many as leave a few of the 16 or 32 registers for operands.
const fn vectors<T: Scalar, S: Simd>() -> usize {
    if Vector::<T, S>::LEN * size_of::<T>() == 64 || cfg!(target_arch = "aarch64") { 4 } else { 2 }
}

/// The elements in a vector, and the columns of a full tile.
pub fn lanes_and_width<T: Scalar>() -> (usize, usize) {
    #[inline(always)]
    fn of<T: Scalar, S: Simd>(_: S) -> (usize, usize) {
        (Vector::<T, S>::LEN, Vector::<T, S>::LEN * vectors::<T, S>())
    }
    vectorized!(|simd| of::<T, _>(simd))
}

/// The right operand as panels of one tile's width. Rows are padded to whole vectors.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    pub start: *const T,
    pub row_stride: usize,
    pub panel_stride: usize,
}

impl<T: Copy> Panels<T> {
    /// A matrix with contiguous rows, where it lies.
    pub fn in_place(matrix: Matrix<'_, T>, width: usize) -> Self {
        Self { start: matrix.at(0, 0), row_stride: matrix.row_stride, panel_stride: width }
    }
}

/// What to add to a tile's sums.
#[derive(Clone, Copy)]
pub struct Finish<'a, T> {
    accumulate: bool,
    bias: Option<&'a [T]>,
}

impl<'a, T> Finish<'a, T> {
    /// For the pass that sums `span` out of all `terms`. The bias comes last, as it would after `matmul`.
    pub fn of(addend: Addend<'a, T>, span: &Range<usize>, terms: usize) -> Self {
        let accumulate = span.start > 0 || matches!(addend, Addend::Output);
        match addend {
            Addend::Bias(bias) if span.end == terms => Self { accumulate, bias: Some(bias) },
            _ => Self { accumulate, bias: None },
        }
    }
}

/// `out = a × b`, finished as asked.
///
/// # Safety
/// `b` must hold `a.columns` rows of `out.columns`, rounded up to whole vectors.
pub unsafe fn multiply<T: Scalar>(
    a: Matrix<'_, T>,
    b: Panels<T>,
    finish: Finish<'_, T>,
    mut out: MatrixMut<'_, T>,
) {
    assert!(a.rows == out.rows && finish.bias.is_none_or(|bias| bias.len() == out.columns));
    // Two rows alone would leave the arithmetic units waiting, so eight go as four and four.
    let full = if a.rows % ROWS == 2 { a.rows.saturating_sub(8) } else { a.rows / ROWS * ROWS };
    let fours = full + (a.rows - full) / 4 * 4;
    let twos = fours + (a.rows - fours) / 2 * 2;
    let mut run = |rows: Range<usize>, strips: Strips<T>| {
        if !rows.is_empty() {
            // SAFETY: the caller's promise, and the rows are whole strips of that height.
            unsafe {
                strips(&a.block(rows.clone(), 0..a.columns), &b, &finish, &out.block(rows, 0..out.columns))
            };
        }
    };
    run(0..full, strips::<T, ROWS>);
    run(full..fours, strips::<T, 4>);
    run(fours..twos, strips::<T, 2>);
    run(twos..a.rows, strips::<T, 1>);
}

type Strips<T> = unsafe fn(&Matrix<'_, T>, &Panels<T>, &Finish<'_, T>, &MatrixMut<'_, T>);

/// Strips of `HEIGHT` rows, each from left to right, so that its rows of `a` stay in the nearest cache.
#[inline(never)]
unsafe fn strips<T: Scalar, const HEIGHT: usize>(
    a: &Matrix<'_, T>,
    b: &Panels<T>,
    finish: &Finish<'_, T>,
    out: &MatrixMut<'_, T>,
) {
    vectorized!(|simd| for row in (0..a.rows / HEIGHT).map(|strip| strip * HEIGHT) {
        let a = a.block(row..row + HEIGHT, 0..a.columns);
        // SAFETY: the caller's promise.
        unsafe { strip::<T, _, HEIGHT>(simd, a, *b, *finish, out, row) };
    });
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices keep the rows in registers")]
unsafe fn strip<T: Scalar, S: Simd, const HEIGHT: usize>(
    simd: S,
    a: Matrix<'_, T>,
    mut b: Panels<T>,
    finish: Finish<'_, T>,
    out: &MatrixMut<'_, T>,
    row: usize,
) {
    let (lanes, width) = (Vector::<T, S>::LEN, Vector::<T, S>::LEN * vectors::<T, S>());
    // Seeing that the rows are evenly spaced, the compiler would step from each to the next: a chain of
    // additions that keeps the loads from running ahead.
    let rows: [_; HEIGHT] = black_box(std::array::from_fn(|i| a.at(i, 0)));
    let mut column = 0;
    while column < out.columns {
        for i in 0..HEIGHT {
            prefetch_to_write(simd, out.at(row + i, column + width - 1));
        }
        // A long sum leaves time to fetch a piece of the next strip.
        if a.columns * size_of::<T>() >= 512 {
            let next_strip = (HEIGHT * a.row_stride).wrapping_add((2 * column).wrapping_mul(a.column_stride));
            for i in 0..HEIGHT {
                prefetch(rows[i].wrapping_add(next_strip));
            }
        }
        let corner = [row, column];
        // One row needs more vectors to keep the arithmetic units busy, which panels side by side allow.
        if const { HEIGHT == 1 } && b.panel_stride == width && out.columns - column >= 8 * lanes {
            // SAFETY: the caller's promise, for these panels.
            unsafe { write(simd, sums::<T, S, HEIGHT, 8>(simd, (rows, a), b), finish, out, corner) };
            (column, b.start) = (column + 8 * lanes, b.start.wrapping_add(8 * lanes));
            continue;
        }
        // SAFETY: the caller's promise. Each tile is as many vectors wide as its panel.
        unsafe {
            match (out.columns - column).div_ceil(lanes) {
                4.. if const { vectors::<T, S>() == 4 } => {
                    write(simd, sums::<T, S, HEIGHT, 4>(simd, (rows, a), b), finish, out, corner)
                }
                3 if const { vectors::<T, S>() == 4 } => {
                    write(simd, sums::<T, S, HEIGHT, 3>(simd, (rows, a), b), finish, out, corner)
                }
                2.. => write(simd, sums::<T, S, HEIGHT, 2>(simd, (rows, a), b), finish, out, corner),
                _ => write(simd, sums::<T, S, HEIGHT, 1>(simd, (rows, a), b), finish, out, corner),
            }
        }
        column += width;
        b.start = b.start.wrapping_add(b.panel_stride);
    }
}

/// The product of `HEIGHT` rows of `a` and `WIDTH` vectors of the first panel.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices keep the tile in registers")]
unsafe fn sums<T: Scalar, S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    (rows, a): ([*const T; HEIGHT], Matrix<'_, T>),
    b: Panels<T>,
) -> [[Vector<T, S>; WIDTH]; HEIGHT] {
    let zero = Vector::<T, S>::splat(simd, T::zero());
    let mut sums = [[zero; WIDTH]; HEIGHT];
    let (mut a_column, mut b_row) = (0_usize, b.start);
    let ahead = b.row_stride.wrapping_mul(AHEAD);
    for _ in 0..a.columns {
        if HEIGHT == ROWS {
            for line in 0..size_of::<[Vector<T, S>; WIDTH]>() / 64 {
                prefetch(b_row.wrapping_add(ahead).wrapping_byte_add(64 * line));
            }
        }
        let mut right = [zero; WIDTH];
        for j in 0..WIDTH {
            // SAFETY: the panel's rows have this many vectors.
            right[j] = unsafe { load(simd, b_row.wrapping_add(j * Vector::<T, S>::LEN)) };
        }
        for i in 0..HEIGHT {
            // SAFETY: `a` has this many rows.
            let left = Vector::<T, S>::splat(simd, unsafe { rows[i].wrapping_add(a_column).read() });
            for j in 0..WIDTH {
                sums[i][j] = left.mul_add(right[j], sums[i][j]);
            }
        }
        (a_column, b_row) = (a_column.wrapping_add(a.column_stride), b_row.wrapping_add(b.row_stride));
    }
    sums
}

/// Stores a tile at a corner of `out`, leaving out what sticks out.
///
/// # Safety
/// `out` must have the tile's rows, and a column for each vector to start in.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices keep the tile in registers")]
pub unsafe fn write<T: Scalar, S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    mut sums: [[Vector<T, S>; WIDTH]; HEIGHT],
    finish: Finish<'_, T>,
    out: &MatrixMut<'_, T>,
    [row, column]: [usize; 2],
) {
    let (lanes, corner, row_stride) = (Vector::<T, S>::LEN, out.at(row, column), out.row_stride);
    let place = |i: usize, j: usize| corner.wrapping_add(i.wrapping_mul(row_stride)).wrapping_add(j * lanes);
    let last_fits = column + WIDTH * lanes <= out.columns;
    let fits = |j: usize| j < WIDTH - 1 || last_fits;
    // SAFETY: the caller's promise. The output and the bias have each vector that fits.
    unsafe {
        // All loads come before the stores, which would hold them up.
        if finish.accumulate {
            for j in 0..WIDTH {
                for i in 0..HEIGHT {
                    if fits(j) {
                        sums[i][j] += load::<S, Vector<T, S>>(simd, place(i, j));
                    }
                }
            }
        }
        if let Some(bias) = finish.bias {
            for j in 0..WIDTH {
                if fits(j) {
                    let bias: Vector<T, S> = load(simd, bias.as_ptr().wrapping_add(column + j * lanes));
                    for i in 0..HEIGHT {
                        sums[i][j] += bias;
                    }
                }
            }
        }
        for j in 0..WIDTH {
            for i in 0..HEIGHT {
                if fits(j) {
                    store(sums[i][j], place(i, j));
                }
            }
        }
        if !last_fits {
            let mut spilled = [[T::zero(); MAX_LANES]; HEIGHT];
            for i in 0..HEIGHT {
                sums[i][WIDTH - 1].store_slice(&mut spilled[i][..lanes]);
            }
            write_edge(&mut spilled, finish, out, [row, column + (WIDTH - 1) * lanes]);
        }
    }
}

/// [`write`] for the last columns, which are less than a vector.
#[inline(never)]
unsafe fn write_edge<T: Scalar>(
    sums: &mut [[T; MAX_LANES]],
    finish: Finish<'_, T>,
    out: &MatrixMut<'_, T>,
    [top, first]: [usize; 2],
) {
    let len = out.columns - first;
    let add = |sums: &mut [T], terms: &[T]| {
        in_blocks!(len, [4, 1], |at| at.set(sums, at.of(sums) + at.of(terms)));
    };
    for (row, sums) in (top..).zip(sums) {
        // SAFETY: these columns are in bounds, and the caller owns the output.
        unsafe {
            if finish.accumulate {
                add(sums, std::slice::from_raw_parts(out.at(row, first), len));
            }
            if let Some(bias) = finish.bias {
                add(sums, &bias[first..]);
            }
            copy_part(sums.as_ptr(), out.at(row, first), len);
        }
    }
}
