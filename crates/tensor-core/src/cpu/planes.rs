//! Slides a window over planes, for images whose channels are too few to fill a vector.
//!
//! Vectors run along the rows instead: one tap of the window reads an evenly spaced run of a row of the
//! input for a whole row of outputs. Outputs are numbered through all the planes.

use std::ops::Range;

use super::simd::Scalar;
use super::walk::read_run;
use crate::ops::Planes;

impl Planes {
    /// Writes what `tap` reads for each of `outputs`.
    pub(super) fn gather<T: Scalar>(
        &self,
        input: &[T],
        tap: usize,
        outputs: Range<usize>,
        padding: T,
        out: &mut [T],
    ) {
        let len = outputs.len();
        self.gather_channels(input, 0, tap, outputs, padding, &mut out[..len]);
    }

    /// [`gather`](Self::gather) into each row of `out`, from channels that are `pitch` apart.
    pub(super) fn gather_channels<T: Scalar>(
        &self,
        input: &[T],
        pitch: usize,
        tap: usize,
        outputs: Range<usize>,
        padding: T,
        out: &mut [T],
    ) {
        let (mut done, len, stride) = (0, outputs.len(), self.axes[1].stride);
        let channels = out.len() / len.max(1);
        vectorized!(|_| self.for_each_run(
            tap,
            outputs,
            #[inline(always)]
            |run, start| {
                for channel in 0..channels {
                    let (gap, values) = out[channel * len..][done..run.end].split_at_mut(run.start - done);
                    in_blocks!(gap.len(), [4, 1], |at| at.set(gap, at.splat(padding)));
                    read_run(&input[channel * pitch + start..], stride, values);
                }
                done = run.end;
            }
        ));
        if done < len {
            out.chunks_mut(len).for_each(|row| row[done..].fill(padding));
        }
    }

    /// Adds a term for each of `outputs` to the input that `tap` reads there.
    pub(super) fn scatter<T: Scalar>(&self, input: &mut [T], tap: usize, outputs: Range<usize>, terms: &[T]) {
        let stride = self.axes[1].stride;
        vectorized!(|_| self.for_each_run(
            tap,
            outputs,
            #[inline(always)]
            |run, start| {
                let (sums, terms) = (&mut input[start..], &terms[run]);
                match stride {
                    1 => in_blocks!(terms.len(), [16, 4, 1], |at| at.set(sums, at.of(sums) + at.of(terms))),
                    _ => sums.iter_mut().step_by(stride).zip(terms).for_each(|(sum, &term)| *sum += term),
                }
            }
        ));
    }

    /// Calls `visit` with each run of `outputs` whose `tap` falls on the image, counted from the first of
    /// them, and with where the run starts in the input.
    #[inline(always)]
    pub(super) fn for_each_run(
        &self,
        tap: usize,
        outputs: Range<usize>,
        mut visit: impl FnMut(Range<usize>, usize),
    ) {
        let ([down, across], [tap_down, tap_across]) = (self.axes, self.tap(tap));
        let (rows, columns) = (down.reading_image(tap_down), across.reading_image(tap_across));
        let first_row = outputs.start / across.outputs;
        let (mut plane, mut row) = (first_row / down.outputs, first_row % down.outputs);
        let mut row_start = first_row * across.outputs;
        while row_start < outputs.end {
            let run = outputs.start.max(row_start + columns.start)..outputs.end.min(row_start + columns.end);
            if rows.contains(&row) && !run.is_empty() {
                let input_row = plane * self.pitch + down.input(row, tap_down) * across.inputs;
                let start = input_row + across.input(run.start - row_start, tap_across);
                visit(run.start - outputs.start..run.end - outputs.start, start);
            }
            row_start += across.outputs;
            (plane, row) = if row + 1 == down.outputs { (plane + 1, 0) } else { (plane, row + 1) };
        }
    }
}
