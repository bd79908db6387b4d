//! How kernels cut their work into tasks, and hand them out.

use std::cell::Cell;
use std::ops::Range;

use super::sharing::{FOLLOWING_WORK, Load, Whereabouts};
use crate::threads::{available_threads, distance, run_each};

/// About how many elements make a memory-bound task.
pub const TASK_ELEMENTS: usize = 16 << 10;

/// Work is counted in multiply-adds of a matrix product. A cheap pass over an element takes this many.
pub const ELEMENT_WORK: usize = 6;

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

/// Whether a job should go to the threads. The answer is taken to be acted on.
#[inline]
pub fn is_worth_sharing(load: Load) -> bool {
    thread_local!(static WHEREABOUTS: Cell<Whereabouts> = const { Cell::new(Whereabouts::Unknown) });
    let (Load::Pass(work) | Load::Product(work)) = load;
    if work < FOLLOWING_WORK || available_threads() == 1 {
        return false;
    }
    let (is_shared, after) = load.decide(WHEREABOUTS.get(), distance());
    WHEREABOUTS.set(after);
    is_shared
}

/// Runs tasks that together make a pass over `elements`, on the threads if that is worth it.
pub fn share<I: Send>(elements: usize, items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    share_load(Load::Pass(elements.saturating_mul(ELEMENT_WORK)), items, task);
}

/// [`share`] for any kind of work.
pub fn share_load<I: Send>(load: Load, items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    run_each(is_worth_sharing(load), items, task);
}
