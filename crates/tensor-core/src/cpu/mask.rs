//! Counts and finds the true values of a mask.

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
    let (total, (eights, rest)) = (count(mask), mask.as_chunks::<8>());
    // Eight positions are written at each step and only the true ones are kept, so nothing branches.
    let positions = Tensor::written_by(&[total + 8], |out| {
        let found = vectorized!(|_| {
            let mut found = 0;
            for (number, eight) in eights.iter().enumerate() {
                let pattern = u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(BYTES_TO_BITS) >> 56;
                let places = PLACES[pattern as usize].map(|place| 8 * number as i64 + place);
                out[found..][..8].copy_from_slice(&places);
                found += pattern.count_ones() as usize;
            }
            found
        });
        let last = (8 * eights.len() as i64..).zip(rest).filter(|(_, is_true)| **is_true);
        out[found..].iter_mut().zip(last).for_each(|(out, (position, _))| *out = position);
    });
    positions?.narrow(0, 0, total)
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
