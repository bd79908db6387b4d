//! Sharing independent pieces of work among the kernel threads.

use std::sync::Mutex;

use tensor_core::{Result, parallel_for};

/// Maps the items on several threads. Of several errors, that of the earliest item is returned.
pub(crate) fn try_map<Item: Send, Mapped: Send>(
    items: impl IntoIterator<Item = Item>,
    map: impl Fn(Item) -> Result<Mapped> + Sync,
) -> Result<Vec<Mapped>> {
    const ONE_TASK: &str = "each slot belongs to one task, and a panic in it is passed on";

    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    parallel_for(slots.len(), |index| {
        let (item, mapped) = &mut *slots[index].lock().expect(ONE_TASK);
        *mapped = item.take().map(&map);
    });
    slots.into_iter().map(|slot| slot.into_inner().expect(ONE_TASK).1.expect(ONE_TASK)).collect()
}
