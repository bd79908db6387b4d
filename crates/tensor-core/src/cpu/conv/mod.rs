//! Convolution as matrix products over a few hundred patches at a time.
//!
//! Images are `[pixel, channel]` in memory and weights `[tap, channel, filter]`. Scratch space
//! depends on the kernel and the thread count, never on the batch.

mod depthwise;
mod patches;
mod planar;

use std::ops::Range;

use super::gemm::{Addend, Matrix, MatrixMut, multiply};
use super::reduce::sum_over_tasks;
use super::sharing::Load;
use super::simd::Scalar;
use super::tasks::{ELEMENT_WORK, share_load};
use crate::fused::Convolution;
use crate::ops::Span;
use crate::threads::available_threads;
use crate::{Result, Tensor};
use patches::Patches;

/// The most partial sums that the weight's gradient is cut into, and the most bytes in all of them.
const MAX_PARTS: usize = 16;
const PARTS_BYTES: usize = 2 << 20;

pub fn output<T: Scalar>(
    conv: &Convolution,
    input: &Tensor<T>,
    weight: &[T],
    bias: Option<&[T]>,
    output: &mut [T],
) {
    if let Some(planes) = &conv.planes {
        return planar::output(conv, planes, input, weight, bias, output);
    }
    let (input, chunk) = (input.dense_values(), conv.chunk_pixels::<T>());
    let chunks = (0..).step_by(chunk).zip(output.chunks_mut(chunk * conv.filters));
    outer_or_inner(conv, conv.pixels().div_ceil(chunk), chunks, |(first, output)| {
        let pixels = first..first + output.len() / conv.filters;
        if conv.is_depthwise() {
            return depthwise::output(conv, pixels, input, weight, bias, output);
        }
        let mut patches = Patches::new(conv, pixels.len());
        for (group, filters) in conv.filter_groups() {
            let addend = bias.map_or(Addend::Nothing, |bias| Addend::Bias(&bias[filters.clone()]));
            let out =
                MatrixMut::strided(&mut output[filters.start..], [pixels.len(), filters.len()], conv.filters);
            multiply(
                patches.gather(input, pixels.clone(), group),
                conv.columns(weight, filters),
                addend,
                out,
            );
        }
    });
}

/// Patches overlap, so a task owns whole images.
pub fn input<T: Scalar>(conv: &Convolution, output: &[T], weight: &[T], input: &mut [T]) {
    if let Some(planes) = &conv.planes {
        return planar::input(conv, planes, [output, weight], input);
    }
    if input.is_empty() {
        return;
    }
    let (chunk, image_pixels, image_len) =
        (conv.chunk_pixels::<T>(), conv.pixels() / conv.batch, input.len() / conv.batch);
    let images = (chunk / image_pixels).max(1);
    let tasks = input.chunks_mut(images * image_len).zip(output.chunks(images * image_pixels * conv.filters));
    outer_or_inner(conv, conv.batch.div_ceil(images), tasks, |(input, output)| {
        input.fill(T::zero());
        if conv.is_depthwise() {
            return depthwise::input(conv, output, weight, input);
        }
        let mut patches = Patches::new(conv, chunk.min(output.len() / conv.filters));
        for (first, output) in (0..).step_by(chunk).zip(output.chunks(chunk * conv.filters)) {
            let pixels = first..first + output.len() / conv.filters;
            for (group, filters) in conv.filter_groups() {
                let (output, weight) = (conv.columns(output, filters.clone()), conv.columns(weight, filters));
                multiply(output, weight.transposed(), Addend::Nothing, patches.matrix_mut(pixels.len()));
                patches.scatter(input, pixels.clone(), group);
            }
        }
    });
}

pub fn weight<T: Scalar>(
    conv: &Convolution,
    input: &Tensor<T>,
    output: &[T],
    weight: &mut [T],
) -> Result<()> {
    if let Some(planes) = &conv.planes {
        return planar::weight(conv, planes, input, output, weight);
    }
    let (input, chunk) = (input.dense_values(), conv.chunk_pixels::<T>());
    let parts = conv.weight_parts::<T>(chunk);
    sum_over_tasks(
        output.len().saturating_mul(conv.patch_len()) / 4,
        parts.clone(),
        parts.len(),
        weight,
        |part, sums| {
            if conv.is_depthwise() {
                return depthwise::weight(conv, part, input, output, sums);
            }
            let mut patches = Patches::new(conv, chunk.min(part.len()));
            for first in part.clone().step_by(chunk) {
                let pixels = first..part.end.min(first + chunk);
                let output = &output[first * conv.filters..pixels.end * conv.filters];
                for (group, filters) in conv.filter_groups() {
                    let sums = MatrixMut::strided(
                        &mut sums[filters.start..],
                        [conv.patch_len(), filters.len()],
                        conv.filters,
                    );
                    let patches = patches.gather(input, pixels.clone(), group).transposed();
                    multiply(patches, conv.columns(output, filters), Addend::Output, sums);
                }
            }
        },
    )
}

/// Shares out the tasks if there are enough to keep the threads even, and else leaves the threads
/// to the products inside them.
fn outer_or_inner<I: Send>(
    conv: &Convolution,
    count: usize,
    tasks: impl Iterator<Item = I>,
    task: impl Fn(I) + Sync,
) {
    let threads = available_threads();
    if count >= 4 * threads || count.is_multiple_of(threads) {
        let patches = conv.pixels().saturating_mul(conv.patch_len());
        share_load(Load::Pass(patches.saturating_mul(conv.filters + ELEMENT_WORK * conv.groups)), tasks, task)
    } else {
        tasks.for_each(task)
    }
}

impl Convolution {
    /// The output pixels of the whole batch.
    fn pixels(&self) -> usize {
        self.batch * self.axes[0].outputs * self.axes[1].outputs
    }

    /// The pixels of each partial sum of the weight's gradient: about `least` or more.
    fn weight_parts<T>(&self, least: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let (total, bytes) = (self.pixels(), self.patch_len() * self.filters * size_of::<T>());
        let most = (PARTS_BYTES / bytes).clamp(1, MAX_PARTS);
        // A power of two shares out evenly. One part leaves the threads to the products.
        let parts: usize = 1 << most.min(total.div_ceil(least)).max(1).ilog2();
        (0..parts).map(move |part| part * total / parts..(part + 1) * total / parts)
    }

    /// The inputs that one filter reads for one pixel.
    fn patch_len(&self) -> usize {
        self.axes[0].kernel * self.axes[1].kernel * (self.channels / self.groups)
    }

    fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.groups == self.channels && self.groups == self.filters
    }

    /// Patches that fit the second-level cache, but enough of them to repay packing the weight.
    fn chunk_pixels<T>(&self) -> usize {
        let fitting = (128 << 10) / ((self.patch_len() + self.filters) * size_of::<T>());
        fitting.max(240) / 6 * 6
    }

    fn filter_groups(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let size = self.filters / self.groups;
        (0..self.groups).map(move |group| (group, group * size..(group + 1) * size))
    }

    /// Some columns of a weight or an output, both of which have one column for each filter.
    fn columns<'a, T: Copy>(&self, values: &'a [T], filters: Range<usize>) -> Matrix<'a, T> {
        Matrix::strided(
            &values[filters.start..],
            [values.len() / self.filters, filters.len()],
            [self.filters, 1],
        )
    }

    /// Calls `visit` with each pixel's position in `pixels`, where its first tap on the image lies in
    /// the input, and its taps down and across.
    #[inline(always)]
    fn for_each_window(&self, pixels: Range<usize>, mut visit: impl FnMut(usize, usize, [Span; 2])) {
        let [rows, columns] = &self.spans;
        let (mut image, mut row) =
            (pixels.start / columns.len() / rows.len(), pixels.start / columns.len() % rows.len());
        let mut column = pixels.start % columns.len();
        for position in 0..pixels.len() {
            let (down, across) = (rows[row], columns[column]);
            let pixel = (image * self.axes[0].inputs + down.first) * self.axes[1].inputs + across.first;
            visit(position, pixel * self.channels, [down, across]);
            column += 1;
            if column == columns.len() {
                (column, row) = (0, row + 1);
                if row == rows.len() {
                    (row, image) = (0, image + 1);
                }
            }
        }
    }

    /// How far apart in the input the taps are, down and across.
    fn tap_strides(&self) -> [usize; 2] {
        [self.axes[0].dilation * self.axes[1].inputs * self.channels, self.axes[1].dilation * self.channels]
    }
}
