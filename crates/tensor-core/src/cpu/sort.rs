//! Finds where the values of each row stand in sorted order.

use super::tasks::rows_per_task;
use crate::shape::with_size;
use crate::threads::parallel_each;
use crate::{Element, Result, Tensor};

/// The low bits of a sort key that are free for a position, if the value has 32 bits or fewer.
const SPARE_BITS: u32 = 29;

pub fn rank_rows<T: Element>(x: &Tensor<T>, count: usize, descending: bool) -> Result<Tensor<i64>> {
    let x = x.try_contiguous()?;
    let last = x.rank() - 1;
    let mut ranks = Tensor::recycled(&with_size(x.shape(), last, count))?;
    if ranks.numel() == 0 {
        return Ok(ranks);
    }
    let row_len = x.shape()[last];
    let rows = rows_per_task(row_len);
    let tasks = x.dense_values().chunks(rows * row_len).zip(ranks.storage_mut().chunks_mut(rows * count));
    parallel_each(tasks, |(values, ranks)| {
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for (row, ranks) in values.chunks(row_len).zip(ranks.chunks_mut(count)) {
            // A key with its position below it sorts as one integer, and stably.
            let keys = row.iter().map(|value| if descending { !value.sort_key() } else { value.sort_key() });
            if count == 1 && descending {
                ranks[0] = vectorized!(|_| first_largest(row)) as i64;
            } else if size_of::<T>() <= 4 && row_len < 1 << SPARE_BITS {
                narrow.clear();
                narrow
                    .extend(keys.zip(0..).map(|(key, position)| key >> SPARE_BITS << SPARE_BITS | position));
                rank(&mut narrow, ranks, |entry| (entry % (1 << SPARE_BITS)) as i64);
            } else {
                wide.clear();
                wide.extend(keys.zip(0..).map(|(key, position)| u128::from(key) << 64 | position));
                rank(&mut wide, ranks, |entry| entry as i64);
            }
        }
    });
    Ok(ranks)
}

fn rank<E: Copy + Ord>(entries: &mut [E], ranks: &mut [i64], position: fn(E) -> i64) {
    if ranks.len() < entries.len() {
        entries.select_nth_unstable(ranks.len());
    }
    entries[..ranks.len()].sort_unstable();
    ranks.iter_mut().zip(entries).for_each(|(rank, entry)| *rank = position(*entry));
}

/// Most blocks hold no new record, which a vector comparison shows at once.
#[inline(always)]
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "NaN beats every number")]
fn first_largest<T: Element>(row: &[T]) -> usize {
    const BLOCK: usize = 32;
    let (mut place, mut record) = (0, row[0]);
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
}
