//! Steps through several layouts of one shape together, a run of elements at a time.

use std::ops::Range;

use smallvec::SmallVec;

use crate::layout::Layout;
use crate::shape::Dims;

/// A dim, with its stride in each layout.
#[derive(Clone, Copy)]
pub struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [usize; N],
}

/// The elements of `N` layouts in row-major order, with dims merged wherever all layouts allow.
pub struct Walk<const N: usize> {
    /// The dims around the run, innermost first.
    pub outer: SmallVec<[Axis<N>; 3]>,
    pub run: Axis<N>,
    offsets: [usize; N],
}

impl<const N: usize> Walk<N> {
    pub fn new(layouts: [&Layout; N]) -> Self {
        let mut axes: SmallVec<[Axis<N>; 4]> = SmallVec::new();
        for (dim, &size) in layouts[0].shape.iter().enumerate().rev().filter(|&(_, &size)| size != 1) {
            let strides = layouts.map(|layout| layout.strides[dim]);
            match axes.last_mut() {
                Some(inner) if inner.strides.map(|stride| stride * inner.size) == strides => {
                    inner.size *= size
                }
                _ => axes.push(Axis { size, strides }),
            }
        }
        let single = Axis { size: 1, strides: [0; N] };
        let (&run, outer) = axes.split_first().unwrap_or((&single, &[]));
        Self { outer: SmallVec::from_slice(outer), run, offsets: layouts.map(|layout| layout.offset) }
    }

    pub fn runs(&self) -> usize {
        self.outer.iter().map(|axis| axis.size).product()
    }

    /// Where the element at a row-major position lies in each layout.
    pub fn offsets_at(&self, position: usize) -> [usize; N] {
        let mut found = self.offsets;
        self.for_each_run(position..position + 1, |_, offsets| found = offsets);
        found
    }

    /// Calls `visit` with each part of `positions` that lies in one run, and where that part starts
    /// in each layout. Its elements are `self.run.strides` apart.
    #[inline(always)]
    pub fn for_each_run(&self, positions: Range<usize>, mut visit: impl FnMut(Range<usize>, [usize; N])) {
        if positions.is_empty() {
            return;
        }
        let (mut run_number, mut skipped) =
            (positions.start / self.run.size, positions.start % self.run.size);
        let mut run_start = self.offsets;
        let mut odometer = Dims::new();
        for axis in &self.outer {
            odometer.push(run_number % axis.size);
            run_start = axis.forward(run_start, run_number % axis.size);
            run_number /= axis.size;
        }

        let (outer, odometer) = (self.outer.as_slice(), odometer.as_mut_slice());
        let mut position = positions.start;
        while position < positions.end {
            let end = positions.end.min(position + self.run.size - skipped);
            visit(position..end, self.run.forward(run_start, skipped));
            (position, skipped) = (end, 0);
            for (axis, digit) in outer.iter().zip(odometer.iter_mut()) {
                if *digit + 1 < axis.size {
                    *digit += 1;
                    run_start = axis.forward(run_start, 1);
                    break;
                }
                run_start = axis.back(run_start, *digit);
                *digit = 0;
            }
        }
    }
}

impl<const N: usize> Axis<N> {
    #[inline(always)]
    pub fn forward(&self, offsets: [usize; N], steps: usize) -> [usize; N] {
        std::array::from_fn(|layout| offsets[layout] + steps * self.strides[layout])
    }

    #[inline(always)]
    fn back(&self, offsets: [usize; N], steps: usize) -> [usize; N] {
        std::array::from_fn(|layout| offsets[layout] - steps * self.strides[layout])
    }
}

/// Fills `target` from every `stride`-th element of `source`.
#[inline(always)]
pub fn read_run<T: Copy>(source: &[T], stride: usize, target: &mut [T]) {
    match stride {
        0 => target.fill(source[0]),
        1 => target.copy_from_slice(&source[..target.len()]),
        _ => target.iter_mut().enumerate().for_each(|(step, slot)| *slot = source[step * stride]),
    }
}
