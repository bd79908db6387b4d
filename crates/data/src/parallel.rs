//! Sharing independent pieces of work among the kernel threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use tensor_core::{Result, num_threads, parallel_for};

/// Maps the items on several threads. Of several errors, that of the earliest item is returned.
///
/// Each thread draws its own items, so one can be reading a file while the others work.
pub(crate) fn try_map<Item, Mapped: Send>(
    items: impl Iterator<Item = Item> + Send,
    map: impl Fn(Item) -> Result<Mapped> + Sync,
) -> Result<Vec<Mapped>> {
    let threads = num_threads().min(items.size_hint().1.unwrap_or(usize::MAX));
    let (queue, results) = (Mutex::new(Some(items.fuse().enumerate())), Mutex::new(Vec::new()));
    let next = || lock(&queue).as_mut()?.next();
    parallel_for(threads, |_| {
        while let Some((index, item)) = next() {
            let result = map(item).inspect_err(|_| *lock(&queue) = None);
            let mut results = lock(&results);
            if results.len() <= index {
                results.resize_with(index + 1, || None);
            }
            results[index] = Some(result);
        }
    });
    std::mem::take(&mut *lock(&results)).into_iter().flatten().collect()
}

/// Whether `holds` is true of every item, tried on several threads.
pub(crate) fn all<Item: Sync>(items: &[Item], holds: impl Fn(&Item) -> bool + Sync) -> bool {
    let so_far = AtomicBool::new(true);
    parallel_for(items.len(), |index| {
        if so_far.load(Relaxed) && !holds(&items[index]) {
            so_far.store(false, Relaxed);
        }
    });
    so_far.into_inner()
}

pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no other task has panicked")
}
