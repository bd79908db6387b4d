//! Copies operands into the order that the kernels read them in.

use super::Matrix;
use super::tile::{Panels, ROWS};
use crate::cpu::simd::{MAX_LANES, Scalar, copy_block, copy_part, prefetch};
use crate::cpu::transpose::transpose;

/// Copies a matrix with contiguous columns into column-major strips of [`ROWS`] rows. Where it lies,
/// a strip would take a few values from each of many cache lines.
pub fn pack_strips<T: Scalar>(matrix: Matrix<'_, T>, scratch: &mut [T]) {
    /// A few columns at a time: the reads are then few streams, and the writes fill whole lines.
    const COLUMNS: usize = 8;
    assert!(matrix.row_stride == 1 && matrix.rows.next_multiple_of(ROWS) * matrix.columns <= scratch.len());
    let (whole_rows, whole_columns) = (matrix.rows / ROWS * ROWS, matrix.columns / COLUMNS * COLUMNS);
    let (target, strip_len) = (scratch.as_mut_ptr(), ROWS * matrix.columns);
    let place = |row: usize, column: usize| target.wrapping_add(row * matrix.columns + column * ROWS);
    // SAFETY: the rows are in the matrix, and the scratch space has room for every strip.
    unsafe {
        for first in (0..whole_columns).step_by(COLUMNS) {
            let (mut from, mut to) = (matrix.at(0, first), place(0, first));
            for _ in 0..whole_rows / ROWS {
                for i in 0..COLUMNS {
                    copy_block::<T, ROWS>(
                        from.wrapping_add(matrix.column_stride.wrapping_mul(i)),
                        to.wrapping_add(i * ROWS),
                    );
                }
                (from, to) = (from.wrapping_add(ROWS), to.wrapping_add(strip_len));
            }
        }
        for column in 0..matrix.columns {
            let first = if column < whole_columns { whole_rows } else { 0 };
            for row in (first..matrix.rows).step_by(ROWS) {
                copy_part(matrix.at(row, column), place(row, column), ROWS.min(matrix.rows - row));
            }
        }
    }
}

/// Copies `matrix` into row-major panels of `width` columns, padded with zeros.
pub fn pack<T: Scalar>(matrix: Matrix<'_, T>, width: usize, scratch: &mut [T]) -> Panels<T> {
    let panel_stride = matrix.rows.strict_mul(width);
    let packed = &mut scratch[..matrix.columns.div_ceil(width).strict_mul(panel_stride)];
    if !matrix.columns.is_multiple_of(width) {
        packed[matrix.columns / width * panel_stride..].fill(T::zero());
    }
    let target = packed.as_mut_ptr();
    // SAFETY: `matrix` is in bounds, and `packed` has room for each of its panels.
    unsafe {
        if matrix.column_stride == 1 {
            vectorized!(|_| match width {
                ..8 => pack_rows::<T, 1>(matrix, width, target),
                8 => pack_rows::<T, 8>(matrix, width, target),
                _ => pack_rows::<T, MAX_LANES>(matrix, width, target),
            });
        } else {
            for (panel, first) in (0..matrix.columns).step_by(width).enumerate() {
                let source = matrix.block(0..matrix.rows, first..matrix.columns.min(first + width));
                pack_panel(source, width, target.add(panel * panel_stride));
            }
        }
    }
    Panels { start: target, row_stride: width, panel_stride }
}

/// [`pack`] for contiguous rows, read in order, in moves of `N` values. `width` is a power of two.
#[inline(always)]
unsafe fn pack_rows<T: Scalar, const N: usize>(matrix: Matrix<'_, T>, width: usize, target: *mut T) {
    assert!(width.is_power_of_two() && N <= width);
    // Short rows, or pieces of rows, end before the CPU has learnt to fetch them.
    let (whole, ahead) = (matrix.columns / N * N, matrix.row_stride.wrapping_mul(8));
    for row in 0..matrix.rows {
        let (source, target) = (matrix.at(row, 0), target.wrapping_add(row * width));
        let place = |column: usize| {
            let panel_start = column & !width.wrapping_sub(1);
            target.wrapping_add(panel_start.wrapping_mul(matrix.rows)).wrapping_add(column ^ panel_start)
        };
        // SAFETY: these elements lie in this row of the matrix, and in this row of a panel.
        unsafe {
            for column in (0..whole / N).map(|block| block.wrapping_mul(N)) {
                prefetch(source.wrapping_add(column).wrapping_add(ahead));
                copy_block::<T, N>(source.wrapping_add(column), place(column));
            }
            if whole < matrix.columns {
                copy_part(source.add(whole), place(whole), matrix.columns - whole);
            }
        }
    }
}

/// [`pack`] for one panel whose rows are not contiguous.
unsafe fn pack_panel<T: Scalar>(source: Matrix<'_, T>, width: usize, target: *mut T) {
    // SAFETY: the source is in bounds, and the target has `source.rows` rows of `width`.
    unsafe {
        if source.row_stride == 1 {
            return transpose(
                source.at(0, 0),
                target,
                [source.columns, source.rows],
                [source.column_stride, width],
            );
        }
        for row in 0..source.rows {
            (0..source.columns)
                .for_each(|column| *target.add(row * width + column) = *source.at(row, column));
        }
    }
}
