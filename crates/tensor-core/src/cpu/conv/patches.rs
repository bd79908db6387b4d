//! Copies the inputs under each window into the rows of a matrix, and adds such rows back.

use std::ops::Range;

use crate::Result;
use crate::cpu::gemm::{Matrix, MatrixMut};
use crate::cpu::rows_per_task;
use crate::cpu::simd::Scalar;
use crate::fused::Convolution;
use crate::ops::Span;
use crate::storage::Buffer;
use crate::threads::parallel_each;

/// Runs are copied in whole blocks of this many values. The excess lands where the next run will.
const BLOCK: usize = 8;

/// Scratch space for the patches of some pixels, each `[tap down, tap across, channel]`.
pub struct Patches<'a, T> {
    conv: &'a Convolution,
    values: Buffer<T>,
    /// A row, with room for the excess of its last run.
    pitch: usize,
}

impl<'a, T: Scalar> Patches<'a, T> {
    pub fn new(conv: &'a Convolution, pixels: usize) -> Result<Self> {
        let pitch = (conv.patch_len() + BLOCK - 1).next_multiple_of(BLOCK);
        Ok(Self { conv, values: Buffer::recycled(pixels * pitch)?, pitch })
    }

    pub fn matrix_mut(&mut self, pixels: usize) -> MatrixMut<'_, T> {
        MatrixMut::strided(&mut self.values, [pixels, self.conv.patch_len()], self.pitch)
    }

    /// The patches of `pixels` in one group's channels, with zeros for padding.
    pub fn gather<'b>(&'b mut self, input: &'b [T], pixels: Range<usize>, group: usize) -> Matrix<'b, T> {
        let (conv, pitch, len) = (self.conv, self.pitch, self.conv.patch_len());
        let first_channel = group * (conv.channels / conv.groups);
        if conv.axes.iter().all(|axis| {
            axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.inputs == axis.outputs
        }) {
            let start = pixels.start * conv.channels + first_channel;
            return Matrix::strided(&input[start..], [pixels.len(), len], [conv.channels, 1]);
        }
        let rows = rows_per_task(pitch);
        let tasks =
            pixels.clone().step_by(rows).zip(self.values[..pixels.len() * pitch].chunks_mut(rows * pitch));
        parallel_each(tasks, |(first, patches)| {
            let runs = Runs::of(conv);
            vectorized!(|_| conv.for_each_window(
                first..first + patches.len() / pitch,
                #[inline(always)]
                |row, start, spans| {
                    let patch = &mut patches[row * pitch..][..pitch];
                    if spans[0].taps < conv.axes[0].kernel || spans[1].taps < conv.axes[1].kernel {
                        patch.fill(T::zero());
                        runs.for_each(start + first_channel, spans, |from, to, len| {
                            patch[to..to + len].copy_from_slice(&input[from..from + len]);
                        });
                    } else {
                        runs.for_each(
                            start + first_channel,
                            spans,
                            #[inline(always)]
                            |from, to, len| copy_with_excess(&input[from..], &mut patch[to..], len),
                        );
                    }
                }
            ));
        });
        Matrix::strided(&self.values, [pixels.len(), len], [pitch, 1])
    }

    /// Adds each patch to the inputs that [`gather`](Self::gather) would read it from.
    pub fn scatter(&self, input: &mut [T], pixels: Range<usize>, group: usize) {
        let (conv, runs) = (self.conv, Runs::of(self.conv));
        let first_channel = group * (conv.channels / conv.groups);
        vectorized!(|_| conv.for_each_window(
            pixels,
            #[inline(always)]
            |row, start, spans| {
                let patch = &self.values[row * self.pitch..][..self.pitch];
                runs.for_each(
                    start + first_channel,
                    spans,
                    #[inline(always)]
                    |from, to, len| {
                        let (sums, terms) = (&mut input[from..from + len], &patch[to..to + len]);
                        in_blocks!(len, [16, 4, 1], |at| at.set(sums, at.of(sums) + at.of(terms)));
                    },
                );
            }
        ));
    }
}

/// Cuts a window into the runs that are contiguous both in the input and in its patch.
#[derive(Clone, Copy)]
struct Runs {
    tap_strides: [usize; 2],
    tap_len: usize,
    kernel_width: usize,
}

impl Runs {
    fn of(conv: &Convolution) -> Self {
        Self {
            tap_strides: conv.tap_strides(),
            tap_len: conv.channels / conv.groups,
            kernel_width: conv.axes[1].kernel,
        }
    }

    /// Calls `visit` with each run's place in the input, its place in the patch and its length.
    #[inline(always)]
    fn for_each(self, start: usize, [down, across]: [Span; 2], mut visit: impl FnMut(usize, usize, usize)) {
        for row in 0..down.taps {
            let from = start + row * self.tap_strides[0];
            let to = ((down.skipped + row) * self.kernel_width + across.skipped) * self.tap_len;
            if self.tap_strides[1] == self.tap_len {
                visit(from, to, across.taps * self.tap_len);
            } else {
                for tap in 0..across.taps {
                    visit(from + tap * self.tap_strides[1], to + tap * self.tap_len, self.tap_len);
                }
            }
        }
    }
}

/// Copies at least `len` values. A short run then costs one move, where `memcpy` costs a call.
#[inline(always)]
fn copy_with_excess<T: Copy>(source: &[T], target: &mut [T], len: usize) {
    match source.first_chunk::<BLOCK>() {
        Some(block) if len <= BLOCK => target[..BLOCK].copy_from_slice(block),
        _ => target[..len].copy_from_slice(&source[..len]),
    }
}
