//! The loop around a formula: all that is compiled for each one.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::simd::{Scalar, Vector, load, prefetch, store};
use super::span::{BROADCAST_INPUTS, Pointers, Rows};
use crate::formula::Formula;

/// How many bytes ahead three or more inputs are fetched. The CPU falls behind on so many streams.
const AHEAD: usize = 512;

/// A formula, compiled to a loop.
pub trait Kernel<T>: Sync {
    /// A row's last vector overlaps the one before it.
    ///
    /// # Safety
    /// As for [`run_rows`](super::span::run_rows), with at least `MAX_LANES` columns: a multiple of that, if an output is an input.
    /// An input's one value for a row must fill a vector.
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, rows: &Rows);
}

pub struct Compiled<F, const INPUTS: usize>(pub F);

impl<T: Scalar, F: Formula<INPUTS>, const INPUTS: usize> Kernel<T> for Compiled<F, INPUTS> {
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, rows: &Rows) {
        // SAFETY: the caller's promise.
        vectorized!(|simd| unsafe { apply(simd, self.0, Cursor::new(inputs, outputs, rows)) });
    }
}

/// It is compiled a thousand times, so all that does not depend on the formula is in [`Cursor`].
#[inline(always)]
unsafe fn apply<T: Scalar, S: Simd, const INPUTS: usize>(
    simd: S,
    formula: impl Formula<INPUTS>,
    mut cursor: Cursor<T, INPUTS>,
) {
    loop {
        loop {
            // SAFETY: the caller's promise.
            let is_last = unsafe { cursor.write(formula.apply(cursor.read(simd)).as_ref()) };
            if is_last {
                break;
            }
        }
        if !cursor.next_row() {
            return;
        }
    }
}

/// A place in the rows. It holds copies, so that they stay in registers: no store can change them.
struct Cursor<T, const INPUTS: usize> {
    inputs: Pointers<T>,
    outputs: Pointers<T>,
    rows: Rows,
    column: usize,
}

// These loops index, because iterators would double the time that they take to compile.
impl<T: Scalar, const INPUTS: usize> Cursor<T, INPUTS> {
    const BROADCASTS: bool = INPUTS > 1 && INPUTS <= BROADCAST_INPUTS;

    #[inline(always)]
    fn new(inputs: &Pointers<T>, outputs: &Pointers<T>, rows: &Rows) -> Self {
        assert!(inputs.count == INPUTS);
        Self { inputs: *inputs, outputs: *outputs, rows: *rows, column: rows.first }
    }

    #[inline(always)]
    fn start<S: Simd>(&self) -> usize {
        self.column.min(self.rows.len.wrapping_sub(Vector::<T, S>::LEN))
    }

    #[inline(always)]
    unsafe fn read<S: Simd>(&self, simd: S) -> [Lanes<T, S>; INPUTS] {
        let mut values = [Lanes::<T, S>::splat(simd, 0.0); INPUTS];
        for i in 0..INPUTS {
            let mask = if Self::BROADCASTS { self.rows.masks[i] } else { usize::MAX };
            if INPUTS >= 3 {
                prefetch(self.inputs.starts[i].at(self.column).wrapping_byte_add(AHEAD));
            }
            // SAFETY: the caller's promise.
            values[i] = Lanes(unsafe { load(simd, self.inputs.starts[i].at(self.start::<S>() & mask)) });
        }
        values
    }

    /// Moves on, and returns whether that ends the row.
    #[inline(always)]
    unsafe fn write<S: Simd>(&mut self, results: &[Lanes<T, S>]) -> bool {
        assert!(self.outputs.count == results.len());
        for i in 0..results.len() {
            // SAFETY: the caller's promise.
            unsafe { store(results[i].0, self.outputs.starts[i].at(self.start::<S>())) };
        }
        self.column = self.column.wrapping_add(Vector::<T, S>::LEN);
        self.column >= self.rows.len
    }

    /// Whether there is one.
    #[inline(always)]
    fn next_row(&mut self) -> bool {
        if !Self::BROADCASTS || self.rows.count <= 1 {
            return false;
        }
        for i in 0..INPUTS {
            self.inputs.starts[i].0 = self.inputs.starts[i].at(self.rows.strides[i]);
        }
        self.outputs.starts[0].0 = self.outputs.starts[0].at(self.rows.len);
        (self.rows.count, self.column) = (self.rows.count - 1, self.rows.first);
        true
    }
}
