//! Pooling over images that are `[pixel, channel]` in memory, a block of channels at a time.

use std::ops::Range;

use super::parts;
use crate::cpu::blocks::{At, Block};
use crate::cpu::fold::sum_row;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, share};
use crate::ops::Table;

/// A window takes about this many cheap passes over its inputs.
const PASSES: usize = 3;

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
    /// Where each row of taps lies, if they are contiguous.
    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.taps[0])
            .map(move |row| self.start + row * self.strides[0])
            .map(move |start| start..start + self.taps[1])
    }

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

impl Table {
    /// The values in one row of the output, and in one image of the input.
    fn row_and_image_len(&self) -> (usize, usize) {
        (self.spans[1].len() * self.channels, self.image[0] * self.image[1] * self.channels)
    }

    fn has_contiguous_taps(&self) -> bool {
        self.channels == 1 && self.dilation[1] == 1
    }

    /// How many outputs make a task: whole rows.
    fn task_len(&self, inputs: usize, outputs: usize) -> usize {
        let (row_len, _) = self.row_and_image_len();
        even_rows_per_task(outputs / row_len, row_len * inputs.div_ceil(outputs.max(1))) * row_len
    }

    /// The windows of `len` outputs from `first` on, which may go on into later images.
    #[inline(always)]
    fn for_each_window(&self, first: usize, len: usize, mut visit: impl FnMut(usize, Window)) {
        let Self { channels, image: [height, width], spans: [ref rows, ref columns], .. } = *self;
        let strides = [self.dilation[0] * width * channels, self.dilation[1] * channels];
        let (mut row, mut place) = (first / (columns.len() * channels), 0);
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

pub fn max<T: Scalar>(table: &Table, input: &[T], output: &mut [T], winners: Option<&mut [T]>) {
    let task_len = table.task_len(input.len(), output.len());
    share(PASSES * input.len(), parts(output, winners, task_len), |(first, output, mut winners)| {
        vectorized!(|_| table.for_each_window(
            first,
            output.len(),
            #[inline(always)]
            |place, window| in_blocks!(table.channels, [16, 4, 1], |at| {
                let (best, winner) = largest(at, window, input);
                at.after(place).set(output, best);
                if let Some(winners) = &mut winners {
                    at.after(place).set(winners, winner);
                }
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

pub fn output<T: Scalar>(table: &Table, winners: Option<&[T]>, input: &[T], output: &mut [T]) {
    let task_len = table.task_len(input.len(), output.len());
    share(PASSES * input.len(), parts(output, None, task_len), |(first, output, _)| {
        if table.has_contiguous_taps() && winners.is_none() {
            return table.for_each_window(first, output.len(), |place, window| {
                let sum = window.rows().fold(T::zero(), |sum, row| sum + sum_row(&input[row]));
                output[place] = sum * T::from_f64(window.share);
            });
        }
        vectorized!(|_| table.for_each_window(
            first,
            output.len(),
            #[inline(always)]
            |place, window| in_blocks!(table.channels, [16, 4, 1], |at| {
                let weights = Weights::of(at.after(first + place), window, winners);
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

pub fn input<T: Scalar>(table: &Table, winners: Option<&[T]>, output: &[T], input: &mut [T]) {
    let (row_len, image_len) = table.row_and_image_len();
    let images = even_rows_per_task(input.len() / image_len, image_len);
    let output_len = images * table.spans[0].len() * row_len;
    let outputs = (0..).step_by(output_len).zip(output.chunks(output_len));
    share(
        PASSES * input.len(),
        outputs.zip(input.chunks_mut(images * image_len)),
        |((first, output), input)| {
            input.fill(T::zero());
            if table.has_contiguous_taps() && winners.is_none() {
                return table.for_each_window(0, output.len(), |place, window| {
                    let term = output[place] * T::from_f64(window.share);
                    window.rows().for_each(|row| input[row].iter_mut().for_each(|sum| *sum += term));
                });
            }
            vectorized!(|_| table.for_each_window(
                0,
                output.len(),
                #[inline(always)]
                |place, window| in_blocks!(table.channels, [16, 4, 1], |at| {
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
        },
    );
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
