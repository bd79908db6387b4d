//! Runs a formula along contiguous values. Its loop is all that is compiled for each formula.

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
}

/// A formula, compiled to a loop.
pub trait Kernel<T>: Sync {
    /// # Safety
    /// As for [`run_span`], and the span's length must be a multiple of [`MAX_LANES`].
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, span: Range<usize>);
}

pub struct Compiled<F, const INPUTS: usize>(pub F);

impl<T: Scalar, F: Formula<INPUTS>, const INPUTS: usize> Kernel<T> for Compiled<F, INPUTS> {
    unsafe fn run(&self, inputs: &Pointers<T>, outputs: &Pointers<T>, span: Range<usize>) {
        // SAFETY: the caller's promise.
        vectorized!(|simd| unsafe { apply(simd, self.0, *inputs, *outputs, span) });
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
    span: Range<usize>,
) {
    let mut position = span.start;
    while position < span.end {
        let mut values = [Lanes::<T, S>::splat(simd, 0.0); INPUTS];
        for i in 0..INPUTS {
            // SAFETY: the caller's promise.
            values[i] = Lanes(unsafe { load(simd, inputs.starts[i].at(position)) });
        }
        let results = formula.apply(values);
        let results = results.as_ref();
        assert!(inputs.count == INPUTS && outputs.count == results.len());
        for i in 0..results.len() {
            // SAFETY: the caller's promise.
            unsafe { store(results[i].0, outputs.starts[i].at(position)) };
        }
        position += Vector::<T, S>::LEN;
    }
}

/// Runs the kernel over any length, with the tail padded to a whole vector.
///
/// # Safety
/// There must be a pointer for each input, and each pointer must be valid over `span`. An
/// output may be an input, but may overlap nothing else.
pub unsafe fn run_span<T: Scalar>(
    kernel: &dyn Kernel<T>,
    inputs: &Pointers<T>,
    outputs: &Pointers<T>,
    span: Range<usize>,
) {
    let tail = span.len() % MAX_LANES;
    let body = span.end - tail;
    // SAFETY: the caller's promise, and `tail` is less than a vector.
    unsafe {
        if body > span.start {
            kernel.run(inputs, outputs, span.start..body);
        }
        if tail > 0 {
            // A half is an ordinary argument to every function.
            let mut vectors = [[T::from_f64(0.5); MAX_LANES]; MAX_OPERANDS];
            let starts = vectors.each_mut().map(|vector| SharedPtr(vector.as_mut_ptr()));
            (0..inputs.count).for_each(|i| copy_part(inputs.starts[i].at(body), starts[i].0, tail));
            kernel.run(&Pointers { starts, ..*inputs }, &Pointers { starts, ..*outputs }, 0..MAX_LANES);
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
        unsafe { run_span(&Compiled(formula), &inputs, &outputs, 0..len) };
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
        unsafe { run_span(&Compiled(formula), &values, &values, 0..self.0.len()) };
    }
}
