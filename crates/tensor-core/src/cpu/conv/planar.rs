//! Convolution with few filters in a group, as products whose columns are pixels.
//!
//! Images are `[channel, sample, pixel]` in memory. An input that is only read may have its samples outermost.

use std::ops::Range;

use crate::cpu::gemm::{Addend, Matrix, MatrixMut, multiply};
use crate::cpu::reduce::sum_over_tasks;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, pieces, share};
use crate::fused::Convolution;
use crate::ops::Planes;
use crate::storage::Scratch;
use crate::{Result, Tensor};

/// The most rows of patches at a time, and the most values in all of them.
const ROWS: usize = 32;
const VALUES: usize = 8 << 10;

/// A convolution, and scratch space for some rows of its patches.
struct Patches<'a, T> {
    conv: &'a Convolution,
    planes: Planes,
    input: &'a Tensor<T>,
    values: Scratch<T>,
}

impl<'a, T: Scalar> Patches<'a, T> {
    fn new(conv: &'a Convolution, planes: &Planes, input: &'a Tensor<T>) -> Self {
        Self { conv, planes: planes.with_pitch(input.strides()[0]), input, values: Scratch::new(VALUES) }
    }

    /// Calls `visit` with the rows, the pixels and the values of each block of one group's patches.
    fn for_each_block(
        &mut self,
        group: usize,
        pixels: Range<usize>,
        mut visit: impl FnMut(Range<usize>, Range<usize>, Matrix<'_, T>),
    ) {
        let (conv, channels) = (self.conv, self.conv.channels / self.conv.groups);
        let (input, pitch) = (self.input.dense_values(), self.input.strides()[1]);
        let blocks = pixels.len().div_ceil(block_pixels(conv.patch_len())).max(1);
        for pixels in pieces(pixels.clone(), pixels.len().div_ceil(blocks).next_multiple_of(16)) {
            for rows in pieces(0..conv.patch_len(), ROWS) {
                for tap in rows.start / channels..rows.end.div_ceil(channels) {
                    let of_tap = rows.start.max(tap * channels)..rows.end.min((tap + 1) * channels);
                    let first = &input[(group * channels + of_tap.start - tap * channels) * pitch..];
                    let values = &mut self.values[(of_tap.start - rows.start) * pixels.len()..]
                        [..of_tap.len() * pixels.len()];
                    self.planes.gather_channels(first, pitch, tap, pixels.clone(), T::zero(), values);
                }
                visit(
                    rows.clone(),
                    pixels.clone(),
                    Matrix::row_major(&self.values, [rows.len(), pixels.len()]),
                );
            }
        }
    }
}

/// Whole vectors, and not a power of two, whose rows would evict one another.
fn block_pixels(rows: usize) -> usize {
    (VALUES / rows.min(ROWS) / 32 * 32).min(1024) - 16
}

pub fn output<T: Scalar>(
    conv: &Convolution,
    planes: &Planes,
    input: &Tensor<T>,
    weight: &[T],
    bias: Option<&[T]>,
    output: &mut [T],
) {
    let (total, work) = (conv.pixels(), conv.patch_len() * conv.groups);
    let mut rest = Some(MatrixMut::row_major(output, [conv.filters, total]));
    let tasks = pieces(
        0..total,
        even_rows_per_task(total, work).max(total.div_ceil(2).min(256)).next_multiple_of(16),
    )
    .filter_map(|pixels| {
        let [these, later] = rest.take()?.split_columns(pixels.len());
        rest = Some(later);
        Some((pixels, these))
    });
    share(total.saturating_mul(2 * work), tasks, |(all, mut output)| {
        (0..conv.filters)
            .for_each(|filter| output.row(filter).fill(bias.map_or(T::zero(), |bias| bias[filter])));
        let mut patches = Patches::new(conv, planes, input);
        for (group, filters) in conv.filter_groups() {
            let weight = conv.columns(weight, filters.clone()).transposed();
            patches.for_each_block(group, all.clone(), |rows, pixels, patches| {
                let out = output.block(filters.clone(), pixels.start - all.start..pixels.end - all.start);
                multiply(weight.block(0..filters.len(), rows), patches, Addend::Output, out);
            });
        }
    });
}

/// Patches overlap, so a task owns one channel of whole images.
pub fn input<T: Scalar>(conv: &Convolution, planes: &Planes, [output, weight]: [&[T]; 2], input: &mut [T]) {
    let (total, taps) = (conv.pixels(), planes.taps());
    let (channels, filters) = (conv.channels / conv.groups, conv.filters / conv.groups);
    let samples = even_rows_per_task(conv.batch, planes.outputs() * taps);
    let tasks = input.chunks_mut(conv.batch * planes.inputs()).enumerate().flat_map(|(channel, input)| {
        let parts = (0..).step_by(samples).zip(input.chunks_mut(samples * planes.inputs()));
        parts.map(move |(sample, input)| (channel, sample, input))
    });
    share(total.saturating_mul(taps * conv.channels), tasks, |(channel, sample, input)| {
        input.fill(T::zero());
        let (first_filter, len) =
            (channel / channels * filters, input.len() / planes.inputs() * planes.outputs());
        let weight = &weight[channel % channels * conv.filters + first_filter..];
        let weight = Matrix::strided(weight, [taps, filters], [channels * conv.filters, 1]);
        let output = &output[first_filter * total + sample * planes.outputs()..];
        let output = Matrix::strided(output, [filters, len], [total, 1]);
        let mut terms = Scratch::new(VALUES);
        for pixels in pieces(0..len, block_pixels(taps)) {
            for rows in pieces(0..taps, ROWS) {
                let (weight, output) =
                    (weight.block(rows.clone(), 0..filters), output.block(0..filters, pixels.clone()));
                multiply(
                    weight,
                    output,
                    Addend::Nothing,
                    MatrixMut::row_major(&mut terms, [rows.len(), pixels.len()]),
                );
                for (tap, terms) in rows.zip(terms.chunks(pixels.len())) {
                    planes.scatter(input, tap, pixels.clone(), terms);
                }
            }
        }
    });
}

pub fn weight<T: Scalar>(
    conv: &Convolution,
    planes: &Planes,
    input: &Tensor<T>,
    output: &[T],
    weight: &mut [T],
) -> Result<()> {
    let (total, work) = (conv.pixels(), conv.patch_len() * conv.groups);
    let output = Matrix::row_major(output, [conv.filters, total]);
    let parts = conv.weight_parts::<T>(even_rows_per_task(total, work));
    sum_over_tasks(total.saturating_mul(work), parts.clone(), parts.len(), weight, |part, sums| {
        let (mut patches, mut sums) =
            (Patches::new(conv, planes, input), MatrixMut::row_major(sums, [conv.patch_len(), conv.filters]));
        for (group, filters) in conv.filter_groups() {
            patches.for_each_block(group, part.clone(), |rows, pixels, patches| {
                let output = output.block(filters.clone(), pixels).transposed();
                multiply(patches, output, Addend::Output, sums.block(rows, filters.clone()));
            });
        }
    })
}
