use proptest::sample::select;
use tensor_core::fused::{PoolOptions, Pooling, Window};
use tensor_core::{Float, Result, Tensor};

use super::reference::Array;
use super::window::{Geometry, grid};
use super::{Draw, around, holds};

/// An empty batch, one image, less than a task, and several tasks.
const ELEMENTS: &[usize] = &[0, 1, 3_000, 40_000];
const CHANNELS: &[usize] = &[2, 2, 4, 8, 16, 21, 32];

/// An input of about `elements` values, with many ties, and all below the zeros of padding.
fn images<T: Float>(
    draw: &mut Draw,
    elements: usize,
    channels: usize,
    [height, width]: [usize; 2],
) -> Result<(Tensor<T>, Array)> {
    let shape = [elements.div_ceil(channels * height * width), channels, height, width];
    draw.view(&shape, |uniform| -1.0 - (5.0 * uniform).floor())
}

/// Checks a pooling and its transpose. `terms` is given one channel of one image and the number of
/// an output pixel, and gives the pixels which that output sums, and their common weight.
fn check_map<T: Float>(
    draw: &mut Draw,
    pooling: &Pooling<T>,
    (input, x): &(Tensor<T>, Array),
    outputs: [usize; 2],
    terms: impl Fn(&[f64], usize) -> (Vec<usize>, f64),
) -> Result<()> {
    let (output, y) = draw.reals::<T>(&[x.shape[0], x.shape[1], outputs[0], outputs[1]])?;
    let (mut new_x, mut new_y) = (x.map(|_| 0.0), y.map(|_| 0.0));
    let (x_len, y_len) = (x.shape[2] * x.shape[3], outputs[0] * outputs[1]);
    for [plane, at] in grid([x.shape[0] * x.shape[1], y_len]) {
        let (pixels, weight) = terms(&x.values[plane * x_len..], at);
        for pixel in pixels {
            new_y.values[plane * y_len + at] += weight * x.values[plane * x_len + pixel];
            new_x.values[plane * x_len + pixel] += weight * y.values[plane * y_len + at];
        }
    }
    new_y.assert_near(&pooling.output(input)?, 64.0);
    new_x.assert_near(&pooling.input(&output)?, 64.0);
    Ok(())
}

fn options(Geometry { kernel, window, .. }: Geometry) -> PoolOptions {
    PoolOptions { window, ..PoolOptions::new(kernel) }
}

#[test]
fn maxima() {
    fn check<T: Float>(draw: &mut Draw, (elements, channels): (usize, usize)) -> Result<()> {
        let geometry = Geometry::draw(draw, |kernel| kernel / 2);
        let (x, windows) = (images::<T>(draw, elements, channels, geometry.image)?, geometry.windows());
        let (maxima, pooling) = Pooling::max("max_pool2d", &x.0, options(geometry))?;
        check_map(draw, &pooling, &x, geometry.outputs(), |plane, at| {
            let pixels = windows[at].iter().map(|&(_, pixel)| pixel);
            (
                Vec::from_iter(
                    pixels.reduce(|best, next| if plane[next] > plane[best] { next } else { best }),
                ),
                1.0,
            )
        })?;
        assert_eq!(maxima, Pooling::max_values("max_pool2d", &x.0, options(geometry))?);
        // A dilated window can miss the image, and its maximum is then -∞.
        let picked = pooling.output(&x.0)?;
        assert_eq!(maxima, picked.masked_fill(&picked.ge(0.0)?, f64::NEG_INFINITY)?);
        Ok(())
    }
    holds(40, (select(ELEMENTS), around(CHANNELS)), [check::<f32>, check::<f64>]);
}

#[test]
fn the_first_tap_on_the_image_wins_among_negative_infinities() -> Result<()> {
    let window = Window { stride: [1, 2], padding: [[0; 2], [1; 2]], ..Window::default() };
    for channels in [1, 16] {
        let x = Tensor::full([1, channels, 1, 40], f32::NEG_INFINITY);
        let (y, pooling) =
            Pooling::max("max_pool2d", &x, PoolOptions { window, ..PoolOptions::new([1, 3]) })?;
        let winners = Tensor::from_fn([40], |pixel| f32::from(pixel == 0 || pixel % 2 == 1 && pixel < 39))?;
        assert_eq!(pooling.input(&Tensor::ones(y.shape()))?, winners.expand(x.shape())?);
    }
    Ok(())
}

#[test]
fn averages() {
    fn check<T: Float>(draw: &mut Draw, (elements, channels): (usize, usize)) -> Result<()> {
        let (geometry, count_include_pad) = (Geometry::draw(draw, |kernel| kernel / 2), draw.one_in(2));
        let (x, windows) = (images::<T>(draw, elements, channels, geometry.image)?, geometry.windows());
        let pooling = Pooling::average(
            "avg_pool2d",
            x.0.shape(),
            PoolOptions { count_include_pad, ..options(geometry) },
        )?;
        check_map(draw, &pooling, &x, geometry.outputs(), |_, at| {
            let count =
                if count_include_pad { geometry.kernel[0] * geometry.kernel[1] } else { windows[at].len() };
            (windows[at].iter().map(|&(_, pixel)| pixel).collect(), 1.0 / count as f64)
        })
    }
    holds(40, (select(ELEMENTS), around(CHANNELS)), [check::<f32>, check::<f64>]);
}

#[test]
fn adaptive_averages() {
    fn check<T: Float>(draw: &mut Draw, (elements, channels): (usize, usize)) -> Result<()> {
        let [image, cells] = [12, 5].map(|most| [0; 2].map(|_| 1 + draw.below(most)));
        let x = images::<T>(draw, elements, channels, image)?;
        // A cell averages every pixel that it overlaps, when both are laid over the same square.
        let overlaps = |dim: usize, cell: usize, pixel: usize| {
            pixel * cells[dim] < (cell + 1) * image[dim] && cell * image[dim] < (pixel + 1) * cells[dim]
        };
        let covered = |[row, column]: [usize; 2]| {
            let is_inside =
                |&pixel: &usize| overlaps(0, row, pixel / image[1]) && overlaps(1, column, pixel % image[1]);
            (0..image[0] * image[1]).filter(is_inside).collect()
        };
        let windows: Vec<Vec<_>> = grid(cells).map(covered).collect();
        let pooling = Pooling::adaptive_average("adaptive_avg_pool2d", x.0.shape(), cells)?;
        check_map(draw, &pooling, &x, cells, |_, at| (windows[at].clone(), 1.0 / windows[at].len() as f64))
    }
    holds(16, (select(ELEMENTS), around(CHANNELS)), [check::<f32>, check::<f64>]);
}
