//! A fork-join team for kernels.
//!
//! The caller takes a share of its own job and never runs anybody else's, so user code and its
//! thread-locals stay on their thread. Workers spin between the ops of a step and sleep when the
//! program is idle. A caller that finds the team busy does the whole job itself.

mod distance;
mod team;

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

pub(crate) use distance::distance;
use team::MAX_THREADS;

/// Zero until the first use.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets how many threads an op may use, the caller included. Zero restores the default.
///
/// The default is `GRADINE_NUM_THREADS`, or else the cores that CPU affinity and container quotas
/// allow. Results have the same bits with any number of threads. At most 256 are used.
pub fn set_num_threads(count: usize) {
    THREADS.store(count.min(MAX_THREADS), Relaxed);
}

/// How many threads an op may use. See [`set_num_threads`].
pub fn num_threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let asked = std::env::var("GRADINE_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let default = asked.filter(|&count| count > 0).unwrap_or_else(cores).min(MAX_THREADS);
        let _ = THREADS.compare_exchange(0, default, Relaxed, Relaxed);
    }
    THREADS.load(Relaxed).max(1)
}

/// How many threads a job started here would get. Code that is already parallel gets one.
pub(crate) fn available_threads() -> usize {
    let already_parallel = team::is_in_job() || rayon_core::current_thread_index().is_some();
    if already_parallel { 1 } else { num_threads() }
}

/// Runs `task(0)` to `task(tasks - 1)` on the kernel threads and waits for them.
///
/// Each thread starts on its own stretch of the numbers, the same one on every call, so data stays
/// in the cache that last held it. A panic in a task reaches the caller. Tasks should not rely on
/// thread-local state, such as the random generator.
pub fn parallel_for(tasks: usize, task: impl Fn(usize) + Sync) {
    run_all(true, tasks, &task);
}

/// Not generic, so that a task is compiled once and not again for the loop that runs it alone.
#[inline(never)]
fn run_all(is_shared: bool, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    match if is_shared && tasks > 1 { available_threads().min(tasks) } else { 1 } {
        1 => (0..tasks).for_each(task),
        threads => team::run(tasks, threads, task),
    }
}

/// [`parallel_for`] over items that carry exclusive borrows, such as `chunks_mut` yields.
pub(crate) fn parallel_each<I: Send>(items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    run_each(true, items, task);
}

/// [`parallel_each`] if `is_shared`, and else the same on this thread.
pub(crate) fn run_each<I: Send>(
    is_shared: bool,
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) + Sync,
) {
    struct Slot<I>(MaybeUninit<I>);
    // SAFETY: a slot is only moved out of, by one thread.
    unsafe impl<I: Send> Sync for Slot<I> {}

    // A `SmallVec` for each type of item would be a twentieth of this crate's build.
    let (mut first, mut later, mut count) = ([const { Slot(MaybeUninit::uninit()) }; 2], Vec::new(), 0);
    for item in items {
        let slot = Slot(MaybeUninit::new(item));
        if count < first.len() {
            first[count] = slot
        } else {
            later.push(slot)
        }
        count += 1;
    }
    let later = later.as_slice();
    run_all(is_shared, count, &move |index| {
        let slot = if index < first.len() { &first[index] } else { &later[index - first.len()] };
        // SAFETY: this slot was filled, each task runs at most once, and a slot never drops its item.
        task(unsafe { slot.0.assume_init_read() });
    });
}
