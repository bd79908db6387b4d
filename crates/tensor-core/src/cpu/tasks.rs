//! How kernels cut their work, and when they share it out.

use std::cell::Cell;
use std::ops::Range;

use crate::threads::{distance, parallel_each};

/// About how many elements make a memory-bound task.
pub const TASK_ELEMENTS: usize = 16 << 10;

/// Work is counted in multiply-adds of a matrix product. A cheap pass over an element takes this many.
pub const ELEMENT_WORK: usize = 6;
/// Work that is worth the threads by itself: about six microseconds.
const LARGE_WORK: usize = 320 << 10;
/// Work that is worth them if its operands are in their caches already.
const FOLLOWING_WORK: usize = 8192 * ELEMENT_WORK;
/// How many smaller jobs are taken to follow from a large one.
const FOLLOWERS: u8 = 16;

thread_local!(static FOLLOWERS_LEFT: Cell<u8> = const { Cell::new(0) });

/// `whole` in pieces of at most `len`.
#[inline(always)]
pub fn pieces(whole: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(whole.start), move |start| Some(start + len));
    starts.take_while(move |&start| start < whole.end).map(move |start| start..whole.end.min(start + len))
}

/// How many rows of `row_len` elements make a task.
pub fn rows_per_task(row_len: usize) -> usize {
    (TASK_ELEMENTS / row_len.max(1)).max(1)
}

/// [`rows_per_task`] such that the tasks are equal and their count is a power of two. The ops of a
/// step then give each thread the same rows, whatever their width.
pub fn even_rows_per_task(rows: usize, row_len: usize) -> usize {
    let tasks = match rows.saturating_mul(row_len) {
        len if len < FOLLOWING_WORK / ELEMENT_WORK => 1,
        len => len.div_ceil(TASK_ELEMENTS).next_power_of_two().max(2),
    };
    rows.div_ceil(tasks).max(1)
}

/// Whether a job of this size should go to the threads.
///
/// A job of a microsecond or two gains nothing by itself. But after a large job its operands lie in
/// the threads' caches, and fetching them to one thread would take longer than the job.
#[inline]
pub fn is_worth_sharing(work: usize) -> bool {
    let followers = FOLLOWERS_LEFT.get();
    match work {
        LARGE_WORK.. => FOLLOWERS_LEFT.set(FOLLOWERS),
        FOLLOWING_WORK.. if followers > 0 && work >= FOLLOWING_WORK * distance() => {
            FOLLOWERS_LEFT.set(followers - 1)
        }
        _ => return false,
    }
    true
}

/// A product's work as [`is_worth_sharing`] should count it. Each thread reads what the others wrote, so
/// the farther apart the cores are, the less there is to gain.
#[inline]
pub fn net_of_distance(work: usize) -> usize {
    if work < LARGE_WORK { work } else { work / distance() }
}

/// Runs tasks that together make a pass over `elements`, on the threads if that is worth it.
pub fn share<I: Send>(elements: usize, items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    /// One copy of the task serves both ways, which keeps the build short.
    #[inline(never)]
    fn run<I>(task: &impl Fn(I), item: I) {
        task(item);
    }

    if is_worth_sharing(elements.saturating_mul(ELEMENT_WORK)) {
        return parallel_each(items, move |item| run(&task, item));
    }
    for item in items {
        run(&task, item);
    }
}
