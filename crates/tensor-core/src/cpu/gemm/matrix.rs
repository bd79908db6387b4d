//! Borrowed matrices whose bounds are checked once, when they are made.

use std::marker::PhantomData;
use std::ops::{AddAssign, Range};

use crate::cpu::SharedPtr;
use crate::cpu::tasks::pieces;

/// A matrix with any strides. Its rows may overlap.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(super) start: SharedPtr<T>,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Copy> Matrix<'a, T> {
    #[inline]
    pub fn strided(values: &'a [T], shape @ [rows, columns]: [usize; 2], strides: [usize; 2]) -> Self {
        assert_fits(values.len(), shape, strides);
        // A dim of size 1 counts as contiguous, whatever its stride.
        let [row_stride, column_stride] = [0, 1].map(|dim| if shape[dim] == 1 { 1 } else { strides[dim] });
        let start = SharedPtr(values.as_ptr().cast_mut());
        Self { start, rows, columns, row_stride, column_stride, borrow: PhantomData }
    }

    pub fn row_major(values: &'a [T], shape: [usize; 2]) -> Self {
        Self::strided(values, shape, [shape[1], 1])
    }

    pub fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self { rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride, ..self }
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = SharedPtr(self.at(rows.start, columns.start).cast_mut());
        Self { start, rows: rows.len(), columns: columns.len(), ..self }
    }

    /// `None` unless the rows are contiguous.
    pub(super) fn row(self, row: usize) -> Option<&'a [T]> {
        assert!(row < self.rows && self.columns > 0);
        // SAFETY: the row is in bounds.
        (self.column_stride == 1)
            .then(|| unsafe { std::slice::from_raw_parts(self.at(row, 0), self.columns) })
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize, column: usize) -> *const T {
        self.start.at(row.wrapping_mul(self.row_stride)).wrapping_add(column.wrapping_mul(self.column_stride))
    }
}

/// A matrix to write to. Each row is contiguous, and rows do not overlap.
pub struct MatrixMut<'a, T> {
    start: SharedPtr<T>,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Copy> MatrixMut<'a, T> {
    pub fn strided(values: &'a mut [T], shape @ [rows, columns]: [usize; 2], row_stride: usize) -> Self {
        assert!(columns <= row_stride);
        assert_fits(values.len(), shape, [row_stride, 1]);
        Self { start: SharedPtr(values.as_mut_ptr()), rows, columns, row_stride, borrow: PhantomData }
    }

    pub fn row_major(values: &'a mut [T], shape: [usize; 2]) -> Self {
        Self::strided(values, shape, shape[1])
    }

    #[inline(always)]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatrixMut<'_, T> {
        self.part(rows, columns)
    }

    pub fn split_rows(self, row: usize) -> [Self; 2] {
        [0..row, row..self.rows].map(|rows| self.part(rows, 0..self.columns))
    }

    /// Bands of `height` rows, each with the numbers of its rows.
    pub(super) fn into_bands(self, height: usize) -> impl Iterator<Item = (Range<usize>, Self)> {
        pieces(0..self.rows, height).map(move |rows| (rows.clone(), self.part(rows, 0..self.columns)))
    }

    pub fn split_columns(self, column: usize) -> [Self; 2] {
        [0..column, column..self.columns].map(|columns| self.part(0..self.rows, columns))
    }

    /// A single contiguous column as a single row.
    pub(super) fn column_as_row(self) -> Self {
        assert!(self.columns == 1 && self.row_stride == 1);
        Self { rows: 1, columns: self.rows, row_stride: self.rows, ..self }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn fill(&mut self, value: T) {
        (0..self.rows).for_each(|row| self.row(row).fill(value));
    }

    pub fn add_to_rows(&mut self, bias: &[T])
    where
        T: AddAssign,
    {
        for row in 0..self.rows {
            self.row(row).iter_mut().zip(bias).for_each(|(out, &bias)| *out += bias);
        }
    }

    pub fn row(&mut self, row: usize) -> &mut [T] {
        assert!(row < self.rows);
        // SAFETY: the row is in bounds, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.at(row, 0), self.columns) }
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize, column: usize) -> *mut T {
        self.start.at(row.wrapping_mul(self.row_stride)).wrapping_add(column)
    }

    /// Private, because the parts that are alive at once must not overlap.
    #[inline(always)]
    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = SharedPtr(self.at(rows.start, columns.start));
        Self {
            start,
            rows: rows.len(),
            columns: columns.len(),
            row_stride: self.row_stride,
            borrow: PhantomData,
        }
    }
}

/// Expanded views can have sizes whose products would wrap round in a release build.
#[inline]
fn assert_fits(len: usize, shape: [usize; 2], strides: [usize; 2]) {
    let reach = |dim: usize| (shape[dim] - 1).saturating_mul(strides[dim]);
    let is_empty = shape[0] == 0 || shape[1] == 0;
    assert!(is_empty || reach(0).saturating_add(reach(1)) < len, "a matrix is out of bounds");
}
