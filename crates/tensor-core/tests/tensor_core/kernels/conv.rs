//! The values are small whole numbers, so every sum is exact in any order.

use proptest::prelude::Strategy;
use proptest::sample::select;
use tensor_core::fused::{Convolution, Window};
use tensor_core::{Float, Result, Tensor, empty_cache, memory_stats};

use super::reference::Array;
use super::window::{Geometry, grid};
use super::{Draw, around, holds};
use crate::process::{WITH_POOL, isolated};

/// An empty batch, one image, less than a task, and several tasks.
const WORK: &[usize] = &[0, 1, 20_000, 200_000];

/// The channels and the filters are those of one group.
#[derive(Clone, Copy, Debug)]
struct Sizes {
    batch: usize,
    groups: usize,
    channels: usize,
    filters: usize,
}

/// A random window, over the batch that takes about `work` multiplications.
fn check_any_window<T: Float>(draw: &mut Draw, [work, groups, channels, filters]: [usize; 4]) -> Result<()> {
    let geometry = Geometry::draw(draw, |kernel| kernel);
    let taps: usize = geometry.outputs().into_iter().chain(geometry.kernel).product();
    let batch = work.div_ceil(taps * groups * channels * filters);
    check_products::<T>(draw, geometry, Sizes { batch, groups, channels, filters })
}

fn check_products<T: Float>(draw: &mut Draw, geometry: Geometry, sizes: Sizes) -> Result<()> {
    let (Sizes { batch, groups, channels, filters }, Geometry { image, kernel, window }) = (sizes, geometry);
    let mut operand = |outer: [usize; 2], inner: [usize; 2]| {
        draw.view::<T>(&[outer, inner].concat(), |uniform| (7.0 * uniform).floor() - 3.0)
    };
    let (input, x) = operand([batch, groups * channels], image)?;
    let (weight, w) = operand([groups * filters, channels], kernel)?;
    let (output, y) = operand([batch, groups * filters], geometry.outputs())?;
    let (bias, b) = draw.integers::<T>(&[groups * filters], 9)?;

    let mut new_y = Array::new(&[groups * filters, 1, 1], b.values).expand(&y.shape);
    let (mut new_x, mut new_w, windows) = (x.map(|_| 0.0), w.map(|_| 0.0), geometry.windows());
    for [sample, filter] in grid([batch, groups * filters]) {
        for channel in 0..channels {
            let x_plane = ((sample * groups + filter / filters) * channels + channel) * image[0] * image[1];
            let w_plane = (filter * channels + channel) * kernel[0] * kernel[1];
            for (at, taps) in ((sample * groups * filters + filter) * windows.len()..).zip(&windows) {
                for &(tap, pixel) in taps {
                    new_y.values[at] += x.values[x_plane + pixel] * w.values[w_plane + tap];
                    new_x.values[x_plane + pixel] += y.values[at] * w.values[w_plane + tap];
                    new_w.values[w_plane + tap] += x.values[x_plane + pixel] * y.values[at];
                }
            }
        }
    }

    let conv = Convolution::new("conv2d", &x.shape, &w.shape, window, groups)?;
    new_y.assert_equal(&conv.output(&input, &weight, Some(&bias))?);
    new_x.assert_equal(&conv.input(&output, &weight)?);
    new_w.assert_equal(&conv.weight(&input, &output)?);
    Ok(())
}

#[test]
fn any_window_and_grouping() {
    let sizes = [
        select(WORK),
        select(&[1, 1, 2, 3]),
        select(&[1, 2, 3, 4, 8, 9, 17]),
        select(&[1, 2, 5, 16, 17, 33]),
    ];
    holds(80, sizes, [check_any_window::<f32>, check_any_window::<f64>]);
}

#[test]
fn depthwise() {
    let sizes = (select(WORK), around(&[3, 16, 21, 32])).prop_map(|(work, groups)| [work, groups, 1, 1]);
    holds(20, sizes, [check_any_window::<f32>, check_any_window::<f64>]);
}

/// Patches of this length go 240 to a chunk.
#[test]
fn pixels_around_whole_chunks() {
    fn check<T: Float>(draw: &mut Draw, pixels: usize) -> Result<()> {
        let (batch, height) = if draw.one_in(2) { (pixels, 1) } else { (1, pixels) };
        let window = Window { padding: [[1; 2], [0; 2]], ..Window::default() };
        let geometry = Geometry { image: [height, 3], kernel: [3, 3], window };
        check_products::<T>(draw, geometry, Sizes { batch, groups: 1, channels: 16, filters: 5 })
    }
    holds(12, around(&[240, 480, 1920]), [check::<f32>, check::<f64>]);
}

/// Few filters take the pixels in blocks of about 1,000, and the taps in blocks of 32.
#[test]
fn few_filters_over_long_signals() {
    fn check<T: Float>(draw: &mut Draw, (length, taps): (usize, usize)) -> Result<()> {
        let window =
            Window { padding: [[0; 2], [taps / 2; 2]], stride: [1, 1 + draw.below(2)], ..Window::default() };
        let geometry = Geometry { image: [1, length], kernel: [1, taps], window };
        let [batch, groups, channels, filters] = [3, 2, 2, 4].map(|most| 1 + draw.below(most));
        check_products::<T>(draw, geometry, Sizes { batch, groups, channels, filters })
    }
    holds(10, (around(&[240, 1008, 2016]), around(&[2, 16, 32])), [check::<f32>, check::<f64>]);
}

#[test]
fn a_weight_too_large_for_partial_sums() -> Result<()> {
    let geometry = Geometry { image: [3, 5], kernel: [3, 3], window: Window::default() };
    check_products::<f64>(
        &mut Draw::new(0),
        geometry,
        Sizes { batch: 2, groups: 1, channels: 128, filters: 129 },
    )
}

#[test]
fn scratch_memory_does_not_grow_with_the_batch() {
    fn scratch_bytes(batch: usize) -> Result<usize> {
        let images = Tensor::<f32>::ones([batch, 16, 16, 16]).permute([0, 3, 1, 2])?;
        let weight = Convolution::arrange_weight(&Tensor::ones([16, 16, 3, 3]))?;
        let window = Window { padding: [[1; 2]; 2], ..Window::default() };
        let conv = Convolution::new("conv2d", images.shape(), weight.shape(), window, 1)?;
        let results = [
            conv.output(&images, &weight, None)?,
            conv.input(&images, &weight)?,
            conv.weight(&images, &images)?,
        ];

        // The scratch space has gone back to the pool, which keeps it until it is emptied.
        let with_scratch = memory_stats().reserved_bytes;
        empty_cache();
        let scratch = with_scratch - memory_stats().reserved_bytes;
        drop((images, weight, results));
        empty_cache();
        Ok(scratch)
    }

    isolated(&[WITH_POOL, ("GRADINE_NUM_THREADS", "1")], || {
        let [small, large] = [64, 1024].map(|batch| scratch_bytes(batch).unwrap());
        assert!(0 < large && large <= small, "{small} bytes for 64 images, and {large} for 1,024");
    });
}
