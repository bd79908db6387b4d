//! Convolution with one filter for each channel, where a product would have a single column.

use std::ops::Range;

use crate::cpu::simd::Scalar;
use crate::fused::Convolution;

pub fn output<T: Scalar>(
    conv: &Convolution,
    pixels: Range<usize>,
    input: &[T],
    weight: &[T],
    bias: Option<&[T]>,
    output: &mut [T],
) {
    for pixel in output.chunks_mut(conv.channels) {
        match bias {
            Some(bias) => pixel.copy_from_slice(bias),
            None => pixel.fill(T::zero()),
        }
    }
    add_products(conv, pixels, output, [input, weight], |[input, weight, output]| [output, input, weight]);
}

/// Adds into `input`, which holds the images of `output`.
pub fn input<T: Scalar>(conv: &Convolution, output: &[T], weight: &[T], input: &mut [T]) {
    add_products(conv, 0..output.len() / conv.channels, input, [weight, output], |places| places);
}

/// Adds into `weight`.
pub fn weight<T: Scalar>(
    conv: &Convolution,
    pixels: Range<usize>,
    input: &[T],
    output: &[T],
    weight: &mut [T],
) {
    let output = &output[pixels.start * conv.channels..];
    add_products(conv, pixels, weight, [input, output], |[input, weight, output]| [weight, input, output]);
}

/// `sums += a * b` for each tap of each pixel. `roles` is given the tap's places in the input, the
/// weight and the output, and puts them in the order of `sums`, `a` and `b`.
#[inline(always)]
fn add_products<T: Scalar>(
    conv: &Convolution,
    pixels: Range<usize>,
    sums: &mut [T],
    [a, b]: [&[T]; 2],
    roles: impl Fn([usize; 3]) -> [usize; 3],
) {
    let (len, strides) = (conv.channels, conv.tap_strides());
    vectorized!(|_| conv.for_each_window(
        pixels,
        #[inline(always)]
        |pixel, start, [down, across]| for row in 0..down.taps {
            for column in 0..across.taps {
                let tap = (down.skipped + row) * conv.axes[1].kernel + across.skipped + column;
                let places = roles([start + row * strides[0] + column * strides[1], tap * len, pixel * len]);
                let (sums, a, b) =
                    (&mut sums[places[0]..][..len], &a[places[1]..][..len], &b[places[2]..][..len]);
                in_blocks!(len, [16, 4, 1], |at| at.set(sums, at.of(sums) + at.of(a) * at.of(b)));
            }
        }
    ));
}
