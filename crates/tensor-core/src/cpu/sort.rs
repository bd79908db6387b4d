//! Finds where the values of each row stand in sorted order.

use super::tasks::{even_rows_per_task, share};
use crate::shape::with_size;
use crate::{Element, Ranks, Result, Tensor};

/// The low bits of a sort key that are free for a position, if the value has 32 bits or fewer.
const SPARE_BITS: u32 = 29;
/// Up to this many of the largest values are found in one pass, without sorting.
const FEW: usize = 8;
/// A value takes about this many cheap passes to place.
const PASSES: usize = 8;

pub fn rank_rows<T: Element>(x: &Tensor<T>, wanted: Ranks) -> Result<Tensor<i64>> {
    let (x, last, count) = (x.try_contiguous()?, x.rank() - 1, wanted.count());
    let mut ranks = Tensor::recycled(&with_size(x.shape(), last, count))?;
    if ranks.numel() == 0 {
        return Ok(ranks);
    }
    let row_len = x.shape()[last];
    let rows = even_rows_per_task(x.numel() / row_len, PASSES * row_len);
    let tasks = x.dense_values().chunks(rows * row_len).zip(ranks.storage_mut().chunks_mut(rows * count));
    share(x.numel().saturating_mul(PASSES), tasks, |(values, ranks)| {
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for (row, ranks) in values.chunks(row_len).zip(ranks.chunks_mut(count)) {
            let has_nan =
                || row.iter().fold(false, |found, value| found | value.partial_cmp(value).is_none());
            let flip = if matches!(wanted, Ranks::Largest(_)) { u64::MAX } else { 0 };
            // A key with its position below it sorts as one integer, and stably.
            let keys = row.iter().map(|value| value.sort_key() ^ flip).zip(0..row_len as u64);
            match wanted {
                Ranks::Largest(1) => ranks[0] = first_largest(row) as i64,
                Ranks::Median if has_nan() => ranks[0] = first_largest(row) as i64,
                Ranks::Largest(..=FEW) => few_largest(row, ranks),
                _ if size_of::<T>() <= 4 && row_len < 1 << SPARE_BITS => {
                    narrow.clear();
                    narrow.extend(keys.map(|(key, position)| key >> SPARE_BITS << SPARE_BITS | position));
                    rank(&mut narrow, wanted, ranks, |entry| (entry % (1 << SPARE_BITS)) as i64);
                }
                // Wide keys are selected alone, which moves half as much.
                Ranks::Median => {
                    narrow.clear();
                    narrow.extend(keys.clone().map(|(key, _)| key));
                    let (lower, &mut middle, _) = narrow.select_nth_unstable((row_len - 1) / 2);
                    let earlier = lower.iter().filter(|&&key| key == middle).count();
                    let found = keys.filter(|&(key, _)| key == middle).nth(earlier);
                    ranks[0] = found.expect("the middle key is in the row").1 as i64;
                }
                _ => {
                    wide.clear();
                    wide.extend(keys.map(|(key, position)| u128::from(key) << 64 | u128::from(position)));
                    rank(&mut wide, wanted, ranks, |entry| entry as i64);
                }
            }
        }
    });
    Ok(ranks)
}

fn rank<E: Copy + Ord>(entries: &mut [E], wanted: Ranks, ranks: &mut [i64], position: fn(E) -> i64) {
    if wanted == Ranks::Median {
        ranks[0] = position(*entries.select_nth_unstable((entries.len() - 1) / 2).1);
        return;
    }
    if ranks.len() < entries.len() {
        entries.select_nth_unstable(ranks.len());
    }
    entries[..ranks.len()].sort_unstable();
    ranks.iter_mut().zip(entries).for_each(|(rank, entry)| *rank = position(*entry));
}

/// Keeps the best so far in order. Few values beat the last of those.
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "NaN beats every number")]
fn few_largest<T: Element>(row: &[T], best: &mut [i64]) {
    let (last, mut values) = (best.len() - 1, [row[0]; FEW]);
    let mut insert = |mut place: usize, position: usize, value: T| {
        let is_number = |other: T| other.partial_cmp(&other).is_some();
        while place > 0 && !(value <= values[place - 1]) && is_number(values[place - 1]) {
            (values[place], best[place]) = (values[place - 1], best[place - 1]);
            place -= 1;
        }
        (values[place], best[place]) = (value, position as i64);
        is_number(values[last]).then_some(values[last])
    };
    let mut worst = (0..=last).fold(None, |_, position| insert(position, position, row[position]));
    let mut next = last + 1;
    while let Some(skipped) = worst.and_then(|worst| row[next..].iter().position(|&value| !(value <= worst)))
    {
        worst = insert(last, next + skipped, row[next + skipped]);
        next += skipped + 1;
    }
}

/// Most blocks hold no new record, which a vector comparison shows at once.
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "NaN beats every number")]
fn first_largest<T: Element>(row: &[T]) -> usize {
    const BLOCK: usize = 32;
    let (mut place, mut record) = (0, row[0]);
    vectorized!(|_| {
        for (start, block) in (0..).step_by(BLOCK).zip(row.chunks(BLOCK)) {
            if block.iter().fold(false, |beaten, &value| beaten | !(value <= record)) {
                for (position, &value) in (start..).zip(block) {
                    if value.partial_cmp(&value).is_none() {
                        return position;
                    }
                    (place, record) =
                        std::hint::select_unpredictable(value > record, (position, value), (place, record));
                }
            }
        }
        place
    })
}
