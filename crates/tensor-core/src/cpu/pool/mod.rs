//! Pooling, with vectors across the channels or along the rows.

mod planar;
mod tabled;

use super::simd::Scalar;
use crate::fused::Pooling;
use crate::ops::Windows;

/// The first of equal values wins, and NaN beats everything.
pub fn max<T: Scalar>(pooling: &Pooling<T>, input: &[T], output: &mut [T], winners: Option<&mut [T]>) {
    match &pooling.windows {
        Windows::Tabled(table) => tabled::max(table, input, output, winners),
        Windows::Planar { planes, .. } => planar::max(planes, input, output, winners),
    }
}

pub fn output<T: Scalar>(pooling: &Pooling<T>, input: &[T], output: &mut [T]) {
    let winners = pooling.winners.as_ref().map(|winners| winners.dense_values());
    match &pooling.windows {
        Windows::Tabled(table) => tabled::output(table, winners, input, output),
        Windows::Planar { planes, counted } => planar::output([planes, counted], winners, input, output),
    }
}

/// Windows may overlap, so a task owns whole images.
pub fn input<T: Scalar>(pooling: &Pooling<T>, output: &[T], input: &mut [T]) {
    let winners = pooling.winners.as_ref().map(|winners| winners.dense_values());
    match &pooling.windows {
        Windows::Tabled(table) => tabled::input(table, winners, output, input),
        Windows::Planar { planes, counted } => planar::input([planes, counted], winners, output, input),
    }
}

/// The parts of `output`, each with its position and the same part of `winners`.
fn parts<'a, T>(
    output: &'a mut [T],
    winners: Option<&'a mut [T]>,
    len: usize,
) -> impl Iterator<Item = (usize, &'a mut [T], Option<&'a mut [T]>)> {
    let mut winners = winners.into_iter().flat_map(move |winners| winners.chunks_mut(len));
    (0..).step_by(len).zip(output.chunks_mut(len)).map(move |(first, output)| (first, output, winners.next()))
}
