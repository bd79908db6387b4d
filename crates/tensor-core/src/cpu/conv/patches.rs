//! Copies the inputs under each window into the rows of a matrix, and adds such rows back.

use std::ops::Range;

use crate::cpu::gemm::{Matrix, MatrixMut};
use crate::cpu::simd::{Scalar, copy_block};
use crate::cpu::tasks::{even_rows_per_task, share};
use crate::fused::Convolution;
use crate::storage::Scratch;

/// Runs are copied in whole blocks of this many values. The excess lands where the next run will.
const BLOCK: usize = 8;

/// Scratch space for the patches of some pixels, each `[tap down, tap across, channel]`.
pub struct Patches<'a, T> {
    conv: &'a Convolution,
    values: Scratch<T>,
    /// A row, with room for the excess of its last run.
    pitch: usize,
}

impl<'a, T: Scalar> Patches<'a, T> {
    pub fn new(conv: &'a Convolution, pixels: usize) -> Self {
        let pitch = (conv.patch_len() + BLOCK - 1).next_multiple_of(BLOCK);
        Self { conv, values: Scratch::new(pixels * pitch), pitch }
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
        let rows = even_rows_per_task(pixels.len(), pitch).max(conv.axes[1].outputs);
        let tasks =
            pixels.clone().step_by(rows).zip(self.values[..pixels.len() * pitch].chunks_mut(rows * pitch));
        share(pixels.len() * pitch, tasks, |(first, patches)| {
            let mut line = Line::new(conv);
            vectorized!(|_| line.fill_patches(
                input.get(first_channel..).unwrap_or_default(),
                first,
                patches,
                pitch
            ));
        });
        Matrix::strided(&self.values, [pixels.len(), len], [pitch, 1])
    }

    /// Adds each patch to the inputs that [`gather`](Self::gather) would read it from.
    pub fn scatter(&self, input: &mut [T], pixels: Range<usize>, group: usize) {
        let (conv, tap_len) = (self.conv, self.conv.channels / self.conv.groups);
        let [row_stride, tap_stride] = conv.tap_strides();
        vectorized!(|_| conv.for_each_window(
            pixels,
            #[inline(always)]
            |pixel, start, [down, across]| {
                let (runs, len) =
                    if tap_stride == tap_len { (1, across.taps * tap_len) } else { (across.taps, tap_len) };
                for row in 0..down.taps {
                    for run in 0..runs {
                        let tap = (down.skipped + row) * conv.axes[1].kernel + across.skipped + run;
                        let terms = &self.values[pixel * self.pitch + tap * tap_len..][..len];
                        let sums = &mut input
                            [start + group * tap_len + row * row_stride + run * tap_stride..][..len];
                        in_blocks!(len, [16, 4, 1], |at| at.set(sums, at.of(sums) + at.of(terms)));
                    }
                }
            }
        ));
    }
}

/// One group's channels of one row of the input, with its padding. Copying from here, no window is
/// a special case.
struct Line<'a, T> {
    conv: &'a Convolution,
    values: Scratch<T>,
    tap_len: usize,
}

impl<'a, T: Scalar> Line<'a, T> {
    fn new(conv: &'a Convolution) -> Self {
        let (across, tap_len) = (conv.axes[1], conv.channels / conv.groups);
        let reach = (across.outputs - 1) * across.stride + (across.kernel - 1) * across.dilation + 1;
        let mut values = Scratch::new(reach.max(across.before + across.inputs) * tap_len + BLOCK);
        values.fill(T::zero());
        Self { conv, values, tap_len }
    }

    /// Writes the patches of the pixels from `pixel` on, one row of the output at a time.
    #[inline(always)]
    fn fill_patches(&mut self, input: &[T], mut pixel: usize, mut patches: &mut [T], pitch: usize) {
        let [down, across] = self.conv.axes;
        let row_len = across.inputs * self.conv.channels;
        // Without dilation, all the taps across are one run.
        let (runs, run_len) = if across.dilation == 1 {
            (1, across.kernel * self.tap_len)
        } else {
            (across.kernel, self.tap_len)
        };
        while !patches.is_empty() {
            let (row, column) = (pixel / across.outputs, pixel % across.outputs);
            let (image, span) = (row / down.outputs, self.conv.spans[0][row % down.outputs]);
            let (these, later) = patches.split_at_mut(patches.len().min((across.outputs - column) * pitch));
            for tap in 0..down.kernel {
                let on_image = tap.checked_sub(span.skipped).filter(|&tap| tap < span.taps && row_len > 0);
                self.load(
                    on_image.map(|tap| {
                        &input[(image * down.inputs + span.first + tap * down.dilation) * row_len..]
                    }),
                );
                for run in 0..runs {
                    let source =
                        &self.values[(column * across.stride + run * across.dilation) * self.tap_len..];
                    let target = &mut these[(tap * runs + run) * run_len..];
                    copy_runs(source, target, [across.stride * self.tap_len, pitch], run_len);
                }
            }
            (pixel, patches) = (pixel + across.outputs - column, later);
        }
    }

    /// Takes in a row of the input, or zeros for a row of padding.
    #[inline(always)]
    fn load(&mut self, row: Option<&[T]>) {
        let (across, channels) = (self.conv.axes[1], self.conv.channels);
        let inside = &mut self.values[across.before * self.tap_len..][..across.inputs * self.tap_len];
        match row {
            None => inside.fill(T::zero()),
            Some(row) if channels == self.tap_len => inside.copy_from_slice(&row[..inside.len()]),
            Some(row) => {
                for (tap, pixel) in inside.chunks_mut(self.tap_len).zip(row.chunks(channels)) {
                    tap.copy_from_slice(&pixel[..self.tap_len]);
                }
            }
        }
    }
}

/// Copies at least `len` values to the start of each row of `target`, in whole blocks.
#[inline(always)]
fn copy_runs<T: Copy>(source: &[T], target: &mut [T], [from_step, to_step]: [usize; 2], len: usize) {
    let (last, blocks) = ((target.len() - 1) / to_step, len.div_ceil(BLOCK));
    assert!(
        last * from_step + blocks * BLOCK <= source.len() && last * to_step + blocks * BLOCK <= target.len()
    );
    if blocks > 8 {
        let sources = (0..).step_by(from_step).map(|start| &source[start..][..len]);
        return target
            .chunks_mut(to_step)
            .zip(sources)
            .for_each(|(row, run)| row[..len].copy_from_slice(run));
    }
    // Block by block, so that the inner loop is a single move.
    for start in (0..blocks).map(|block| block * BLOCK) {
        for row in 0..last + 1 {
            // SAFETY: the assertion covers the last block of the last row.
            unsafe {
                copy_block::<T, BLOCK>(
                    source.as_ptr().wrapping_add(row * from_step + start),
                    target.as_mut_ptr().wrapping_add(row * to_step + start),
                );
            }
        }
    }
}
