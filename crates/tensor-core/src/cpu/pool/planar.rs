//! Pooling over planes, one tap at a time for a block of outputs.

use std::ops::Range;

use super::parts;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{even_rows_per_task, pieces, share};
use crate::ops::Planes;
use crate::storage::Scratch;

/// How many outputs are worked on at a time.
const BLOCK: usize = 1024;

pub fn max<T: Scalar>(planes: &Planes, input: &[T], output: &mut [T], winners: Option<&mut [T]>) {
    let (work, task_len) = (output.len().saturating_mul(2 * planes.taps()), task_len(planes, output));
    share(work, parts(output, winners, task_len), |(start, output, winners)| {
        let mut values = Scratch::new(BLOCK);
        for (first, best, mut winners) in parts(output, winners, BLOCK) {
            let outputs = start + first..start + first + best.len();
            planes.gather(input, 0, outputs.clone(), T::neg_infinity(), best);
            if let Some(winners) = &mut winners {
                first_taps(planes, outputs.clone(), winners);
            }
            for tap in 1..planes.taps() {
                planes.gather(input, tap, outputs.clone(), T::neg_infinity(), &mut values);
                let (number, wins) =
                    (T::from_f64(tap as f64), |value: T, best: T| (value > best) | value.is_nan());
                vectorized!(|_| {
                    for (winner, (&value, &best)) in
                        winners.as_deref_mut().unwrap_or_default().iter_mut().zip(values.iter().zip(&*best))
                    {
                        *winner = if wins(value, best) { number } else { *winner };
                    }
                    for (best, &value) in best.iter_mut().zip(values.iter()) {
                        *best = if wins(value, *best) { value } else { *best };
                    }
                });
            }
        }
    });
}

/// The first tap of each window that is on the image. It wins if they all read -∞.
fn first_taps<T: Scalar>(planes: &Planes, outputs: Range<usize>, numbers: &mut [T]) {
    numbers.fill(T::zero());
    if planes.axes.iter().any(|axis| axis.before > 0) {
        for tap in (0..planes.taps()).rev() {
            planes.for_each_run(tap, outputs.clone(), |run, _| numbers[run].fill(T::from_f64(tap as f64)));
        }
    }
}

pub fn output<T: Scalar>(
    [planes, counted]: [&Planes; 2],
    winners: Option<&[T]>,
    input: &[T],
    output: &mut [T],
) {
    let (work, task_len) = (output.len().saturating_mul(2 * planes.taps()), task_len(planes, output));
    share(work, parts(output, None, task_len), |(start, output, _)| {
        let mut values = Scratch::new(BLOCK);
        for (first, sums, _) in parts(output, None, BLOCK) {
            let outputs = start + first..start + first + sums.len();
            sums.fill(T::zero());
            for tap in 0..planes.taps() {
                planes.gather(input, tap, outputs.clone(), T::zero(), &mut values);
                if let Some(winners) = winners {
                    keep_winners(tap, &winners[outputs.clone()], &mut values);
                }
                vectorized!(|_| sums.iter_mut().zip(values.iter()).for_each(|(sum, &value)| *sum += value));
            }
            if winners.is_none() {
                divide_by_counts(counted, outputs, sums);
            }
        }
    });
}

pub fn input<T: Scalar>(
    [planes, counted]: [&Planes; 2],
    winners: Option<&[T]>,
    output: &[T],
    input: &mut [T],
) {
    let count = even_rows_per_task(input.len() / planes.inputs(), 2 * planes.outputs() * planes.taps());
    let tasks = (0..).step_by(count * planes.outputs()).zip(input.chunks_mut(count * planes.inputs()));
    share(output.len().saturating_mul(2 * planes.taps()), tasks, |(start, input)| {
        input.fill(T::zero());
        let len = input.len() / planes.inputs() * planes.outputs();
        if let Some(winners) = winners {
            return add_to_winners(planes, &winners[start..][..len], &output[start..][..len], input);
        }
        let mut scratch = Scratch::new(BLOCK);
        for outputs in pieces(0..len, BLOCK) {
            let terms = &mut scratch[..outputs.len()];
            terms.copy_from_slice(&output[start..][outputs.clone()]);
            divide_by_counts(counted, outputs.clone(), terms);
            (0..planes.taps()).for_each(|tap| planes.scatter(input, tap, outputs.clone(), terms));
        }
    });
}

/// Adds each term to the input that won its window, in whole planes.
fn add_to_winners<T: Scalar>(planes: &Planes, winners: &[T], terms: &[T], input: &mut [T]) {
    let [down, across] = planes.axes;
    let taps: Vec<_> = (0..planes.taps()).map(|number| planes.tap(number)).collect();
    let rows = winners.chunks(across.outputs).zip(terms.chunks(across.outputs));
    for (number, (winners, terms)) in rows.enumerate() {
        let (plane, row) = (&mut input[number / down.outputs * planes.inputs()..], number % down.outputs);
        for (column, (winner, &term)) in winners.iter().zip(terms).enumerate() {
            let [tap_down, tap_across] = taps[winner.as_f64() as u32 as usize];
            // A dilated window can miss the image altogether.
            if let (Some(y), Some(x)) = (down.on_image(row, tap_down), across.on_image(column, tap_across)) {
                plane[y * across.inputs + x] += term;
            }
        }
    }
}

fn task_len<T>(planes: &Planes, output: &[T]) -> usize {
    even_rows_per_task(output.len(), 2 * planes.taps()).next_multiple_of(64)
}

/// Zeros the values of the outputs that `tap` did not win.
fn keep_winners<T: Scalar>(tap: usize, winners: &[T], values: &mut [T]) {
    let number = T::from_f64(tap as f64);
    vectorized!(|_| for (value, &winner) in values.iter_mut().zip(winners) {
        *value = if winner == number { *value } else { T::zero() };
    });
}

/// Divides the value of each of `outputs` by how many of its taps fall on the `counted` image.
fn divide_by_counts<T: Scalar>(counted: &Planes, outputs: Range<usize>, mut values: &mut [T]) {
    let [down, across] = counted.axes;
    let whole = across.reading_image(0).start..across.reading_image(across.kernel - 1).end;
    let (mut row, mut column) = (outputs.start / across.outputs, outputs.start % across.outputs);
    vectorized!(|_| while !values.is_empty() {
        // Only the windows at either end of a row have counts of their own.
        let len = if whole.contains(&column) { values.len().min(whole.end - column) } else { 1 };
        let factor =
            T::from_f64(1.0 / (down.span(row % down.outputs).taps * across.span(column).taps) as f64);
        values.split_off_mut(..len).into_iter().flatten().for_each(|value| *value *= factor);
        (row, column) = if column + len == across.outputs { (row + 1, 0) } else { (row, column + len) };
    });
}
