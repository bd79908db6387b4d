//! Runs a formula along rows of contiguous values.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::SharedPtr;
use super::compiled::{Compiled, Kernel};
use super::simd::{MAX_LANES, Scalar, copy_part};
use super::tasks::pieces;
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
    /// All ones, or zero if it has one value for a whole row. A branch on that would have each formula's
    /// loop compiled many times.
    pub masks: [usize; BROADCAST_INPUTS],
}

impl Rows {
    /// A part of one row, for which each input has all its values.
    pub fn span(Range { start, end }: Range<usize>) -> Self {
        Self { count: 1, first: start, len: end, strides: [0; _], masks: [usize::MAX; _] }
    }
}

/// Runs the kernel over one row of any length, or several of at least [`MAX_LANES`].
///
/// # Safety
/// There must be a pointer for each input, and each pointer must be valid over `rows`. Only a formula
/// of 2 to [`BROADCAST_INPUTS`] inputs may broadcast. An output may be an input if there is one row,
/// and may overlap nothing else. Several rows have one output.
#[inline]
pub unsafe fn run_rows<T: Scalar>(
    kernel: &dyn Kernel<T>,
    inputs: &Pointers<T>,
    outputs: &Pointers<T>,
    rows: Rows,
) {
    // SAFETY: the caller's promise.
    unsafe {
        if rows.masks.contains(&0) {
            run_with_constants(kernel, inputs, outputs, rows)
        } else {
            run_with_tail(kernel, inputs, outputs, rows)
        }
    }
}

/// Spreads each row's constants over a vector, for a band of rows at a time.
#[inline(never)]
unsafe fn run_with_constants<T: Scalar>(
    kernel: &dyn Kernel<T>,
    inputs: &Pointers<T>,
    outputs: &Pointers<T>,
    rows: Rows,
) {
    const BAND: usize = 32;
    let mut vectors = [[const { MaybeUninit::<[T; MAX_LANES]>::uninit() }; BAND]; BROADCAST_INPUTS];
    for band in pieces(0..rows.count, BAND) {
        let mut inputs = inputs.moved(rows.strides.map(|stride| band.start * stride));
        let mut part = Rows { count: band.len(), ..rows };
        for (i, vectors) in vectors[..inputs.count].iter_mut().enumerate() {
            if rows.masks[i] != 0 {
                continue;
            }
            for (row, vector) in vectors[..band.len()].iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                vector.write([unsafe { inputs.starts[i].at(row * rows.strides[i]).read() }; MAX_LANES]);
            }
            (inputs.starts[i], part.strides[i]) = (SharedPtr(vectors.as_mut_ptr().cast()), MAX_LANES);
        }
        // SAFETY: the caller's promise, for this band.
        unsafe { run_with_tail(kernel, &inputs, &outputs.moved([band.start * rows.len]), part) };
    }
}

/// A single row's tail is padded to a whole vector.
unsafe fn run_with_tail<T: Scalar>(
    kernel: &dyn Kernel<T>,
    inputs: &Pointers<T>,
    outputs: &Pointers<T>,
    rows: Rows,
) {
    let tail = if rows.count > 1 { 0 } else { (rows.len - rows.first) % MAX_LANES };
    let body = rows.len - tail;
    // SAFETY: the caller's promise, and `tail` is less than a vector.
    unsafe {
        if body > rows.first {
            kernel.run(inputs, outputs, &Rows { len: body, ..rows });
        }
        if tail > 0 {
            // A half is an ordinary argument to every function.
            let mut vectors = [[T::from_f64(0.5); MAX_LANES]; MAX_OPERANDS];
            let starts = vectors.each_mut().map(|vector| SharedPtr(vector.as_mut_ptr()));
            let offset = |i: usize| rows.masks.get(i).map_or(body, |mask| body & mask);
            (0..inputs.count).for_each(|i| copy_part(inputs.starts[i].at(offset(i)), starts[i].0, tail));
            let (padded_inputs, padded_outputs) =
                (Pointers { starts, ..*inputs }, Pointers { starts, ..*outputs });
            kernel.run(&padded_inputs, &padded_outputs, &Rows::span(0..MAX_LANES));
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
