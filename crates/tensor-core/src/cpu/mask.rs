//! Counts and finds the true values of a mask.

use super::tasks::{even_rows_per_task, share};
use crate::{Result, Tensor};

/// For each pattern of eight bits, the places of those that are set.
static PLACES: [[i64; 8]; 256] = {
    let (mut table, mut pattern) = ([[0; 8]; 256], 0);
    while pattern < 256 {
        let (mut rest, mut found) = (pattern as u8, 0);
        while rest != 0 {
            table[pattern][found] = rest.trailing_zeros() as i64;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        pattern += 1;
    }
    table
};
/// Multiplying by this brings the low bit of each byte into the top byte.
const BYTES_TO_BITS: u64 = 0x0102_0408_1020_4080;

pub fn count(mask: &[bool]) -> usize {
    // Counting in bytes fills the vectors.
    let in_block = |block: &[bool]| block.iter().fold(0_u8, |count, &value| count.wrapping_add(value.into()));
    mask.chunks(224).map(|block| usize::from(in_block(block))).sum()
}

pub fn true_positions(mask: &[bool]) -> Result<Tensor<i64>> {
    let task_len = even_rows_per_task(mask.len(), 1);
    let counts: Vec<_> = mask.chunks(task_len).map(count).collect();
    Tensor::written_by(&[counts.iter().sum()], |mut out| {
        let parts = counts.into_iter().filter_map(|count| out.split_off_mut(..count));
        let tasks = (0..).step_by(task_len).zip(mask.chunks(task_len)).zip(parts);
        share(2 * mask.len(), tasks, |((first, mask), out)| {
            vectorized!(|_| write_positions(first, mask, out))
        });
    })
}

/// `out` has room for exactly the true values.
#[inline(always)]
fn write_positions(mut first: i64, mut mask: &[bool], mut out: &mut [i64]) {
    // Eight positions are written at each step and only the true ones are kept, so nothing branches.
    while let (Some((eight, rest)), Some(places)) = (mask.split_first_chunk::<8>(), out.first_chunk_mut()) {
        let pattern = u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(BYTES_TO_BITS) >> 56;
        *places = PLACES[pattern as usize].map(|place| first + place);
        (first, mask, out) = (first + 8, rest, &mut out[pattern.count_ones() as usize..]);
    }
    let last = (first..).zip(mask).filter(|(_, is_true)| **is_true);
    out.iter_mut().zip(last).for_each(|(out, (position, _))| *out = position);
}

pub fn unravel(positions: &[i64], shape: &[usize]) -> Result<Tensor<i64>> {
    let (rank, (&columns, leading)) = (shape.len(), shape.split_last().unwrap_or((&1, &[])));
    Tensor::written_by(&[positions.len(), rank], |out| {
        let (mut row_start, mut index) = (0, vec![0; rank]);
        for (out, &position) in out.chunks_mut(rank.max(1)).zip(positions) {
            if position - row_start >= columns as i64 {
                let mut row = position / columns as i64;
                row_start = row * columns as i64;
                for (index, &size) in index.iter_mut().zip(leading).rev() {
                    (*index, row) = (row % size as i64, row / size as i64);
                }
            }
            out.iter_mut().zip(&index).for_each(|(out, &index)| *out = index);
            out[rank - 1] = position - row_start;
        }
    })
}
