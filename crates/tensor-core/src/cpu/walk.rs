//! Steps through several layouts of one shape together, a run of elements at a time.

use std::ops::Range;

use smallvec::SmallVec;

use super::simd::copy_block;
use crate::layout::Layout;

/// A dim, with its stride in each layout.
#[derive(Clone, Copy)]
pub struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [usize; N],
}

/// The elements of `N` layouts in row-major order, with dims merged wherever all layouts allow.
pub struct Walk<const N: usize> {
    /// The dims around the run, innermost first.
    pub outer: SmallVec<Axis<N>, 3>,
    pub run: Axis<N>,
    offsets: [usize; N],
}

/// Whole runs that are evenly spaced, or a part of one run.
pub struct Stripe<const N: usize> {
    /// The row-major position of the first element.
    pub start: usize,
    pub runs: usize,
    /// The elements in each run.
    pub len: usize,
    /// Where the first element lies in each layout.
    pub offsets: [usize; N],
}

impl<const N: usize> Walk<N> {
    pub fn new(layouts: [&Layout; N]) -> Self {
        let mut axes: SmallVec<Axis<N>, 4> = SmallVec::new();
        for (dim, &size) in layouts[0].shape.iter().enumerate().rev().filter(|&(_, &size)| size != 1) {
            let strides = layouts.map(|layout| layout.strides[dim]);
            match axes.last_mut() {
                Some(inner) if inner.strides.map(|stride| stride * inner.size) == strides => {
                    inner.size *= size
                }
                _ => axes.push(Axis { size, strides }),
            }
        }
        let (&run, outer) = axes.split_first().unwrap_or((&Axis::SINGLE, &[]));
        Self { outer: SmallVec::from(outer), run, offsets: layouts.map(|layout| layout.offset) }
    }

    pub fn runs(&self) -> usize {
        self.outer.iter().map(|axis| axis.size).product()
    }

    /// The dim that leads from one run to the next.
    #[inline]
    pub fn across(&self) -> Axis<N> {
        self.outer.first().copied().unwrap_or(Axis::SINGLE)
    }

    /// Where the element at a row-major position lies in each layout.
    pub fn offsets_at(&self, position: usize) -> [usize; N] {
        self.first_stripe(position..position + 1).offsets
    }

    /// Cuts `positions` into as few stripes as it can.
    #[inline(always)]
    pub fn stripes(&self, mut positions: Range<usize>) -> impl Iterator<Item = Stripe<N>> {
        std::iter::from_fn(move || {
            let stripe = (!positions.is_empty()).then(|| self.first_stripe(positions.clone()))?;
            positions.start += stripe.runs * stripe.len;
            Some(stripe)
        })
    }

    #[inline]
    fn first_stripe(&self, Range { start, end }: Range<usize>) -> Stripe<N> {
        let (size, left) = (self.run.size, end - start);
        let Some((near, far)) = self.outer.split_first() else {
            return Stripe { start, runs: 1, len: left, offsets: self.run.forward(self.offsets, start) };
        };
        let (skipped, step, mut rest) = (start % size, start / size % near.size, start / size / near.size);
        let mut offsets = near.forward(self.run.forward(self.offsets, skipped), step);
        for axis in far {
            (offsets, rest) = (axis.forward(offsets, rest % axis.size), rest / axis.size);
        }
        let len = left.min(size - skipped);
        let runs = if len == size { (left / size).min(near.size - step) } else { 1 };
        Stripe { start, runs, len, offsets }
    }

    /// Calls `visit` with each part of `positions` that lies in one run, and where that part starts
    /// in each layout. Its elements are `self.run.strides` apart.
    #[inline(always)]
    pub fn for_each_run(&self, positions: Range<usize>, mut visit: impl FnMut(Range<usize>, [usize; N])) {
        let across = self.across();
        for Stripe { mut start, runs, len, mut offsets } in self.stripes(positions) {
            for _ in 0..runs {
                visit(start..start + len, offsets);
                (start, offsets) = (start + len, across.forward(offsets, 1));
            }
        }
    }
}

impl<const N: usize> Axis<N> {
    const SINGLE: Self = Self { size: 1, strides: [0; N] };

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
        0 | 1 if (4..8).contains(&target.len()) => read_in_blocks::<T, 4>(source, target),
        0 | 1 if (8..16).contains(&target.len()) => read_in_blocks::<T, 8>(source, target),
        0 | 1 if size_of::<T>() >= 4 && target.len() >= 16 => read_in_blocks::<T, 16>(source, target),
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

/// [`read_run`] from one value or from neighbours, in blocks of which the last overlaps. For a short run
/// that costs less than a call or a tail, and for a long one `memcpy` is erratic on AMD's CPUs.
#[inline(always)]
pub fn read_in_blocks<T: Copy, const N: usize>(source: &[T], target: &mut [T]) {
    assert!(N <= target.len() && (source.len() == 1 || source.len() == target.len()));
    let (from, to, last) = (source.as_ptr(), target.as_mut_ptr(), target.len() - N);
    // SAFETY: each block lies in the target, and in a source of more than one value too.
    unsafe {
        match *source {
            [value] => for_each_start(N, last, |at| to.wrapping_add(at).cast::<[T; N]>().write([value; N])),
            _ => for_each_start(N, last, |at| copy_block::<T, N>(from.wrapping_add(at), to.wrapping_add(at))),
        }
    }
}

/// Visits the multiples of `step` below `last`, and then `last`.
#[inline(always)]
pub fn for_each_start(step: usize, last: usize, mut visit: impl FnMut(usize)) {
    let mut at = 0;
    loop {
        visit(at.min(last));
        if at >= last {
            return;
        }
        at = at.wrapping_add(step);
    }
}
