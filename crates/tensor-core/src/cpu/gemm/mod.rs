//! Matrix products: picks a kernel by shape and strides, and cuts the result among the threads.
//!
//! Threads never share a sum, and the order of each sum is fixed before the cut, so the number of
//! threads changes no bit.

mod batched;
mod dots;
mod general;
mod matrix;
mod pack;
mod panels;
mod sparse;
mod tile;

use std::ops::Range;

pub use batched::{batched, matrix_at};
pub use matrix::{Matrix, MatrixMut};
pub use panels::Packed;
use smallvec::SmallVec;

use super::sharing::Load;
use super::simd::Scalar;
use super::tasks::{ELEMENT_WORK, is_worth_sharing};
use crate::threads::{available_threads, parallel_each};

/// The fewest multiply-adds in a task.
const TASK_WORK: usize = 32 << 10;
/// A product with no more rows or columns than this reads each element too rarely to repay packing.
const THIN: usize = 4;

/// What is added to a product before it is stored.
#[derive(Clone, Copy)]
pub enum Addend<'a, T> {
    Nothing,
    /// One value for each column.
    Bias(&'a [T]),
    /// What the output holds already.
    Output,
}

impl<T> Addend<'_, T> {
    fn columns(self, columns: Range<usize>) -> Self {
        match self {
            Self::Bias(bias) => Self::Bias(&bias[columns]),
            other => other,
        }
    }
}

/// `out = a × b + addend`
struct Product<'a, T> {
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    addend: Addend<'a, T>,
    out: MatrixMut<'a, T>,
}

#[derive(Clone, Copy)]
enum Kernel {
    Dots { is_single: bool },
    Tiles { depth: usize },
    Sparse { depth: usize },
    General,
}

impl Kernel {
    /// Threads get multiples of this many columns.
    fn column_unit<T: Scalar>(self) -> usize {
        if matches!(self, Self::Sparse { .. }) { sparse::width::<T>() } else { 16 }
    }
}

/// `out = a × b + addend`. Inside a task it stays on that task's thread.
pub fn multiply<T: Scalar>(a: Matrix<'_, T>, b: Matrix<'_, T>, addend: Addend<'_, T>, out: MatrixMut<'_, T>) {
    assert!(a.columns == b.rows && a.rows == out.rows && b.columns == out.columns);
    let mut product = Product { a, b, addend: addend.columns(0..b.columns), out };
    if a.rows == 0 || b.columns == 0 {
        return;
    }
    let is_column = b.columns == 1 && product.out.row_stride == 1 && !matches!(addend, Addend::Bias(_));
    if is_column && a.column_stride != 1 {
        // As a row, the result can be computed a vector at a time.
        product = Product { a: b.transposed(), b: a.transposed(), addend, out: product.out.column_as_row() };
    }
    let kernel = product.kernel();
    let work = product.work();
    let threads = if work < 2 * TASK_WORK { 1 } else { available_threads().min(work / TASK_WORK) };
    // A thread of a thin product reads little but its own part of the larger operand.
    let load = if matches!(kernel, Kernel::Dots { .. }) { Load::Pass(work) } else { Load::Product(work) };
    if threads < 2 || !is_worth_sharing(load) {
        return product.run(kernel);
    }
    parallel_each(product.split(threads, kernel.column_unit::<T>()), move |part| part.run(kernel));
}

impl<T: Scalar> Product<'_, T> {
    /// In multiply-adds. A thin product is bound by memory, and takes as long as a thicker one.
    fn work(&self) -> usize {
        let sides = [self.a.rows, self.a.columns, self.b.columns];
        sides.into_iter().fold(1, |work, side| work.saturating_mul(side.max(ELEMENT_WORK)))
    }

    fn kernel(&self) -> Kernel {
        let Self { a, b, .. } = self;
        let is_scattered = |matrix: &Matrix<'_, T>| matrix.row_stride > 1 && matrix.column_stride > 1;
        let is_thin = a.rows.min(b.columns) <= THIN;
        if is_thin && a.column_stride == 1 && b.row_stride == 1 && a.columns >= dots::MIN_DEPTH {
            Kernel::Dots { is_single: a.rows == 1 && b.columns == 1 }
        } else if !is_thin
            && self.work() >= 4 * TASK_WORK
            && (is_scattered(a) || is_scattered(b) || !tile::is_tuned())
        {
            Kernel::General
        } else if sparse::is_worthwhile(*a, *b) {
            Kernel::Sparse { depth: panels::depth(a, b) }
        } else {
            Kernel::Tiles { depth: panels::depth(a, b) }
        }
    }

    #[inline]
    fn run(self, kernel: Kernel) {
        match kernel {
            Kernel::Dots { is_single } => dots::multiply(self, is_single),
            Kernel::Tiles { depth } => panels::multiply(self, depth),
            Kernel::Sparse { depth } => {
                let whole_blocks = self.b.columns - self.b.columns % sparse::width::<T>();
                let [blocks, rest] = self.split_columns(whole_blocks);
                if blocks.b.columns > 0 {
                    sparse::multiply(blocks, depth);
                }
                if rest.b.columns > 0 {
                    panels::multiply(rest, depth);
                }
            }
            Kernel::General => general::multiply(self),
        }
    }

    /// Up to `count` parts of about equal work.
    fn split(self, count: usize, column_unit: usize) -> SmallVec<Self, 2> {
        if count == 1 {
            return SmallVec::from([self]);
        }
        let (rows, columns, depth) = (self.a.rows, self.b.columns, self.a.columns);
        // Zero means no cut. Rounding can also reach the far edge, which would leave an empty part.
        let share = |size: usize, unit: usize| (size * (count / 2) / count + unit / 2) / unit * unit % size;
        let (row, column) = (share(rows, 2), share(columns, column_unit));
        // A transposed `a` makes a weight gradient. Cutting its rows gives each thread the weights
        // that it reads in the forward product and writes in the update.
        let is_weight_gradient = self.a.column_stride != 1 && rows >= 32;
        // Otherwise, cutting columns is for when each thread can read all of `a` more cheaply than all of `b`.
        let by_columns = row == 0 || (!is_weight_gradient && depth * columns > rows * (depth + columns / 2));
        // A unit that is large beside the columns can leave the parts uneven.
        let is_even = row == 0 || (column * count).abs_diff(columns * (count / 2)) <= columns * count / 16;
        let [first, second] = match (row, column) {
            (_, 1..) if by_columns && is_even => self.split_columns(column),
            (1.., _) => self.split_rows(row),
            _ => return SmallVec::from([self]),
        };
        let mut parts = first.split(count / 2, column_unit);
        parts.extend(second.split(count - count / 2, column_unit));
        parts
    }

    fn split_rows(self, row: usize) -> [Self; 2] {
        let Self { a, b, addend, out } = self;
        let [top, bottom] = out.split_rows(row);
        let part = |rows, out| Self { a: a.block(rows, 0..a.columns), b, addend, out };
        [part(0..row, top), part(row..a.rows, bottom)]
    }

    fn split_columns(self, column: usize) -> [Self; 2] {
        let Self { a, b, addend, out } = self;
        let [left, right] = out.split_columns(column);
        let part = |columns: Range<usize>, out| Self {
            a,
            b: b.block(0..b.rows, columns.clone()),
            addend: addend.columns(columns),
            out,
        };
        [part(0..column, left), part(column..b.columns, right)]
    }
}
