//! Pooling over images that are `[pixel, channel]` in memory, a block of channels at a time.

use super::blocks::{At, Block};
use super::simd::Scalar;
use super::tasks::rows_per_task;
use crate::fused::Pooling;
use crate::threads::parallel_each;

/// One position of the window in the input.
#[derive(Clone, Copy)]
struct Window {
    start: usize,
    taps: [usize; 2],
    strides: [usize; 2],
    /// The weight of each tap in an average.
    share: f64,
}

impl Window {
    /// Calls `visit` with each tap's number, and where it lies.
    #[inline(always)]
    fn for_each_tap<T: Scalar>(self, mut visit: impl FnMut(T, usize)) {
        let mut number = T::zero();
        for row in 0..self.taps[0] {
            for column in 0..self.taps[1] {
                visit(number, self.start + row * self.strides[0] + column * self.strides[1]);
                number += T::one();
            }
        }
    }
}

impl<T: Scalar> Pooling<T> {
    fn channels(&self) -> usize {
        self.input_shape[1]
    }

    /// The values in one row of the output, and in one image of the input.
    fn row_and_image_len(&self) -> (usize, usize) {
        (self.windows[1].len() * self.channels(), self.input_shape[1..].iter().product())
    }

    /// The windows of the output rows from `first` on, which may go on into later images.
    #[inline(always)]
    fn for_each_window(&self, first: usize, len: usize, mut visit: impl FnMut(usize, Window)) {
        let ([_, channels, height, width], [rows, columns]) = (self.input_shape, &self.windows);
        let strides = [self.dilation[0] * width * channels, self.dilation[1] * channels];
        let (mut row, mut place) = (first, 0);
        while place < len {
            let (image, (down, down_share)) = (row / rows.len(), rows[row % rows.len()]);
            for &(across, share) in columns {
                let start = ((image * height + down.first) * width + across.first) * channels;
                visit(
                    place,
                    Window { start, taps: [down.taps, across.taps], strides, share: down_share * share },
                );
                place += channels;
            }
            row += 1;
        }
    }
}

/// The first of equal values wins, and NaN beats everything.
pub fn max<T: Scalar>(pooling: &Pooling<T>, input: &[T], output: &mut [T], winners: &mut [T]) {
    let (row_len, _) = pooling.row_and_image_len();
    let rows = rows_per_task(4 * row_len);
    let tasks =
        (0..).step_by(rows).zip(output.chunks_mut(rows * row_len).zip(winners.chunks_mut(rows * row_len)));
    parallel_each(tasks, |(first, (output, winners))| {
        vectorized!(|_| pooling.for_each_window(
            first,
            output.len(),
            #[inline(always)]
            |place, window| in_blocks!(pooling.channels(), [16, 4, 1], |at| {
                let (best, winner) = largest(at, window, input);
                at.after(place).set(output, best);
                at.after(place).set(winners, winner);
            })
        ));
    });
}

#[inline(always)]
fn largest<T: Scalar, const N: usize>(at: At<N>, window: Window, input: &[T]) -> (Block<T, N>, Block<T, N>) {
    let (mut best, mut winner) = (at.splat(T::neg_infinity()), at.splat(T::zero()));
    window.for_each_tap(
        #[inline(always)]
        |number, tap| {
            let values = at.after(tap).of(input).0;
            for (i, value) in values.into_iter().enumerate() {
                let wins = (value > best.0[i]) | value.is_nan();
                best.0[i] = if wins { value } else { best.0[i] };
                winner.0[i] = if wins { number } else { winner.0[i] };
            }
        },
    );
    (best, winner)
}

pub fn output<T: Scalar>(pooling: &Pooling<T>, input: &[T], output: &mut [T]) {
    let (row_len, _) = pooling.row_and_image_len();
    let (rows, winners) =
        (rows_per_task(4 * row_len), pooling.winners.as_ref().map(|winners| winners.dense_values()));
    parallel_each((0..).step_by(rows).zip(output.chunks_mut(rows * row_len)), |(first, output)| {
        vectorized!(|_| pooling.for_each_window(
            first,
            output.len(),
            #[inline(always)]
            |place, window| in_blocks!(pooling.channels(), [16, 4, 1], |at| {
                let weights = Weights::of(at.after(first * row_len + place), window, winners);
                let mut sum = at.splat(T::zero());
                window.for_each_tap(
                    #[inline(always)]
                    |number, tap| sum = sum + weights.times(number, at.after(tap).of(input)),
                );
                at.after(place).set(output, sum);
            })
        ));
    });
}

/// Windows may overlap, so a task owns whole images.
pub fn input<T: Scalar>(pooling: &Pooling<T>, output: &[T], input: &mut [T]) {
    let (row_len, image_len) = pooling.row_and_image_len();
    let (images, winners) =
        (rows_per_task(image_len), pooling.winners.as_ref().map(|winners| winners.dense_values()));
    let output_len = images * pooling.windows[0].len() * row_len;
    let outputs = (0..).step_by(output_len).zip(output.chunks(output_len));
    parallel_each(outputs.zip(input.chunks_mut(images * image_len)), |((first, output), input)| {
        input.fill(T::zero());
        vectorized!(|_| pooling.for_each_window(
            0,
            output.len(),
            #[inline(always)]
            |place, window| in_blocks!(pooling.channels(), [16, 4, 1], |at| {
                let (weights, values) =
                    (Weights::of(at.after(first + place), window, winners), at.after(place).of(output));
                window.for_each_tap(
                    #[inline(always)]
                    |number, tap| {
                        at.after(tap).set(input, at.after(tap).of(input) + weights.times(number, values))
                    },
                );
            })
        ));
    });
}

/// The weights of one window's taps, for a block of channels.
#[derive(Clone, Copy)]
enum Weights<T, const N: usize> {
    Equal(T),
    Winners(Block<T, N>),
}

impl<T: Scalar, const N: usize> Weights<T, N> {
    #[inline(always)]
    fn of(output: At<N>, window: Window, winners: Option<&[T]>) -> Self {
        match winners {
            Some(winners) => Self::Winners(output.of(winners)),
            None => Self::Equal(T::from_f64(window.share)),
        }
    }

    #[inline(always)]
    fn times(self, tap: T, values: Block<T, N>) -> Block<T, N> {
        match self {
            Self::Equal(share) => values * Block([share; N]),
            Self::Winners(winners) => {
                values.zip(winners, |value, winner| if winner == tap { value } else { T::zero() })
            }
        }
    }
}
