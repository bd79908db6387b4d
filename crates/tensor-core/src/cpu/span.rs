//! Runs a formula along rows of contiguous values. Its loop is all that is compiled for each formula.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::SharedPtr;
use super::lanes::Lanes;
use super::simd::{MAX_LANES, Scalar, Vector, copy_part, load, store};
use crate::formula::{Evaluator, Formula};

/// The most inputs, and the most outputs, that a formula has.
const MAX_OPERANDS: usize = 9;

/// Where a formula's inputs start, or its outputs.
#[derive(Clone, Copy)]
pub struct Pointers<T> {
    pub starts: [SharedPtr<T>; MAX_OPERANDS],
    pub count: usize,
}

impl<T: Copy> Pointers<T> {
    pub fn new() -> Self {
        Self { starts: [SharedPtr(std::ptr::null_mut()); MAX_OPERANDS], count: 0 }
    }

    pub fn push(&mut self, start: *const T) {
        self.starts[self.count] = SharedPtr(start.cast_mut());
        self.count += 1;
    }

    /// The first few pointers, each moved on by its offset.
    pub fn moved<const N: usize>(mut self, offsets: [usize; N]) -> Self {
        self.starts.iter_mut().zip(offsets).for_each(|(start, offset)| *start = SharedPtr(start.at(offset)));
        self
    }
}

/// Up to this many inputs can broadcast without being copied.
pub const BROADCAST_INPUTS: usize = 3;

/// Rows of the outputs, which follow one another in memory, and how the inputs go with them.
#[derive(Clone, Copy)]
pub struct Rows {
    pub count: usize,
    /// The columns from here up to `len` are computed.
    pub first: usize,
    pub len: usize,
    /// How far each input moves from a row to the next.
    pub strides: [usize; BROADCAST_INPUTS],
    /// Whether it has one value for a whole row.
    pub is_constant: [bool; BROADCAST_INPUTS],
}

impl Rows {
    /// A part of one row, for which each input has all its values.
    pub fn span(Range { start, end }: Range<usize>) -> Self {
        Self { count: 1, first: start, len: end, strides: [0; _], is_constant: [false; _] }
    }
}

/// A formula, compiled to a loop.
pub trait Kernel<T>: Sync {
    /// A row's last vector overlaps the one before it.
    ///
    /// # Safety
    /// As for [`run_rows`], with at least [`MAX_LANES`] columns: a multiple of that, if an output is an input.
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, rows: &Rows);
}

pub struct Compiled<F, const INPUTS: usize>(pub F);

impl<T: Scalar, F: Formula<INPUTS>, const INPUTS: usize> Kernel<T> for Compiled<F, INPUTS> {
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, rows: &Rows) {
        // SAFETY: the caller's promise.
        vectorized!(|simd| unsafe { apply(simd, self.0, *inputs, *outputs, *rows) });
    }
}

/// The arguments are copies, so that they stay in registers: no store can change them.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "iterators would double the time that this takes to compile")]
unsafe fn apply<T: Scalar, S: Simd, const INPUTS: usize>(
    simd: S,
    formula: impl Formula<INPUTS>,
    inputs: Pointers<T>,
    outputs: Pointers<T>,
    rows: Rows,
) {
    let broadcasts = const { INPUTS > 1 && INPUTS <= BROADCAST_INPUTS };
    let last = rows.len.wrapping_sub(Vector::<T, S>::LEN);
    let mut row = 0_usize;
    loop {
        let mut next = rows.first;
        loop {
            let column = if next < last { next } else { last };
            let mut values = [Lanes::<T, S>::splat(simd, 0.0); INPUTS];
            for i in 0..INPUTS {
                let start =
                    inputs.starts[i].at(if broadcasts { row.wrapping_mul(rows.strides[i]) } else { 0 });
                // SAFETY: the caller's promise.
                values[i] = Lanes(unsafe {
                    if broadcasts && rows.is_constant[i] {
                        Vector::<T, S>::splat(simd, start.read())
                    } else {
                        load(simd, start.wrapping_add(column))
                    }
                });
            }
            let results = formula.apply(values);
            let results = results.as_ref();
            assert!(inputs.count == INPUTS && outputs.count == results.len());
            for i in 0..results.len() {
                // SAFETY: the caller's promise.
                unsafe {
                    store(results[i].0, outputs.starts[i].at(row.wrapping_mul(rows.len)).wrapping_add(column))
                };
            }
            next = next.wrapping_add(Vector::<T, S>::LEN);
            if next >= rows.len {
                break;
            }
        }
        row = row.wrapping_add(1);
        if !broadcasts || row >= rows.count {
            return;
        }
    }
}

/// Runs the kernel over one row of any length, or several of at least [`MAX_LANES`].
///
/// # Safety
/// There must be a pointer for each input, and each pointer must be valid over `rows`. Only a formula
/// of 2 to [`BROADCAST_INPUTS`] inputs may broadcast. An output may be an input if there is one row,
/// and may overlap nothing else.
pub unsafe fn run_rows<T: Scalar>(
    kernel: &dyn Kernel<T>,
    inputs: &Pointers<T>,
    outputs: &Pointers<T>,
    rows: Rows,
) {
    // SAFETY: the caller's promise, and `tail` is less than a vector.
    unsafe {
        if rows.count > 1 {
            return kernel.run(inputs, outputs, &rows);
        }
        let tail = (rows.len - rows.first) % MAX_LANES;
        let body = rows.len - tail;
        if body > rows.first {
            kernel.run(inputs, outputs, &Rows { len: body, ..rows });
        }
        if tail > 0 {
            // A half is an ordinary argument to every function.
            let mut vectors = [[T::from_f64(0.5); MAX_LANES]; MAX_OPERANDS];
            let starts = vectors.each_mut().map(|vector| SharedPtr(vector.as_mut_ptr()));
            for (i, (input, padded)) in inputs.starts[..inputs.count].iter().zip(starts).enumerate() {
                match rows.is_constant.get(i) {
                    Some(true) => padded.0.cast::<[T; MAX_LANES]>().write([input.0.read(); _]),
                    _ => copy_part(input.at(body), padded.0, tail),
                }
            }
            kernel.run(
                &Pointers { starts, ..*inputs },
                &Pointers { starts, ..*outputs },
                &Rows::span(0..MAX_LANES),
            );
            (0..outputs.count).for_each(|i| copy_part(starts[i].0, outputs.starts[i].at(body), tail));
        }
    }
}

/// Runs a formula from slices to slices, all of one length, on this thread.
pub struct Slices<'a, T, const INPUTS: usize, const OUTPUTS: usize> {
    pub inputs: [&'a [T]; INPUTS],
    pub outputs: [&'a mut [T]; OUTPUTS],
}

impl<T: Scalar, const N: usize, const OUTPUTS: usize> Evaluator for Slices<'_, T, N, OUTPUTS> {
    type Output = ();

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) {
        assert!(N == INPUTS);
        let (len, mut inputs, mut outputs) = (self.inputs[0].len(), Pointers::new(), Pointers::new());
        self.inputs.into_iter().for_each(|input| inputs.push(input[..len].as_ptr()));
        self.outputs.into_iter().for_each(|output| outputs.push(output[..len].as_mut_ptr()));
        // SAFETY: the slices are that long, and the outputs are borrowed exclusively.
        unsafe { run_rows(&Compiled(formula), &inputs, &outputs, Rows::span(0..len)) };
    }
}

/// Replaces each value by a formula of it, on this thread.
pub struct InPlace<'a, T>(pub &'a mut [T]);

impl<T: Scalar> Evaluator for InPlace<'_, T> {
    type Output = ();

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) {
        assert!(INPUTS == 1);
        let mut values = Pointers::new();
        values.push(self.0.as_mut_ptr());
        // SAFETY: the slice is that long, and borrowed exclusively.
        unsafe { run_rows(&Compiled(formula), &values, &values, Rows::span(0..self.0.len())) };
    }
}
