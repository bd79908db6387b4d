//! Steps through several layouts of one shape together, a run of elements at a time.

use std::ops::Range;

use smallvec::SmallVec;

use super::simd::copy_block;
use crate::layout::Layout;

/// How many elements of a short run are moved at a time.
const BLOCK: usize = 16;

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
        let (first_run, mut skipped) = (positions.start / self.run.size, positions.start % self.run.size);
        let single = Axis { size: 1, strides: [0; N] };
        let (&near, far) = self.outer.split_first().unwrap_or((&single, &[]));
        let (mut round, mut step, mut position) =
            (first_run / near.size, first_run % near.size, positions.start);
        while position < positions.end {
            let (mut run_start, mut rest) = (near.forward(self.offsets, step), round);
            for axis in far {
                (run_start, rest) = (axis.forward(run_start, rest % axis.size), rest / axis.size);
            }
            while step < near.size && position < positions.end {
                let end = positions.end.min(position + self.run.size - skipped);
                visit(position..end, self.run.forward(run_start, skipped));
                (position, skipped, step, run_start) = (end, 0, step + 1, near.forward(run_start, 1));
            }
            (round, step) = (round + 1, 0);
        }
    }
}

impl Walk<1> {
    /// One run of evenly spaced elements.
    pub fn single(size: usize, stride: usize, offset: usize) -> Self {
        Self { outer: SmallVec::new(), run: Axis { size, strides: [stride] }, offsets: [offset] }
    }
}

impl<const N: usize> Axis<N> {
    #[inline(always)]
    pub fn forward(&self, offsets: [usize; N], steps: usize) -> [usize; N] {
        std::array::from_fn(|layout| offsets[layout] + steps * self.strides[layout])
    }
}

/// Fills `target` from every `stride`-th element of `source`.
#[inline(always)]
pub fn read_run<T: Copy>(source: &[T], stride: usize, target: &mut [T]) {
    let Some(last) = target.len().checked_sub(1) else { return };
    let source = &source[..=last * stride];
    match stride {
        0 | 1 if size_of::<T>() >= 4 && (BLOCK..256).contains(&target.len()) => {
            let (from, to, last_block) = (source.as_ptr(), target.as_mut_ptr(), target.len() - BLOCK);
            // SAFETY: each block lies in the target, and at stride 1 in the source too.
            unsafe {
                if stride == 0 {
                    let block = [source[0]; BLOCK];
                    in_overlapping_blocks(last_block, |at| {
                        to.wrapping_add(at).cast::<[T; BLOCK]>().write(block)
                    });
                } else {
                    in_overlapping_blocks(last_block, |at| {
                        copy_block::<T, BLOCK>(from.wrapping_add(at), to.wrapping_add(at))
                    });
                }
            }
        }
        0 => target.fill(source[0]),
        1 => target.copy_from_slice(source),
        // As pairs, the compiler reads whole vectors.
        2 => {
            target.iter_mut().zip(source.as_chunks::<2>().0).for_each(|(slot, pair)| *slot = pair[0]);
            target[last] = source[2 * last];
        }
        _ => target.iter_mut().zip(source.chunks(stride)).for_each(|(slot, step)| *slot = step[0]),
    }
}

/// Visits the start of each block up to `last`. For a short run that costs less than a call or a tail.
#[inline(always)]
fn in_overlapping_blocks(last: usize, visit: impl Fn(usize)) {
    let mut at = 0;
    loop {
        visit(at.min(last));
        if at >= last {
            return;
        }
        at += BLOCK;
    }
}
