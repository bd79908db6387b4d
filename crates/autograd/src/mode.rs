//! Whether the calling thread records a graph.

use std::cell::Cell;

thread_local!(static RECORDING: Cell<bool> = const { Cell::new(true) });

/// Runs `action` without recording a graph, which saves time and memory. Other threads are not affected.
pub fn no_grad<R>(action: impl FnOnce() -> R) -> R {
    with_recording(false, action)
}

/// Runs `action` with recording on, even inside [`no_grad`].
pub fn enable_grad<R>(action: impl FnOnce() -> R) -> R {
    with_recording(true, action)
}

/// Whether ops on this thread record a graph.
#[inline]
pub fn is_grad_enabled() -> bool {
    RECORDING.get()
}

pub(crate) fn with_recording<R>(recording: bool, action: impl FnOnce() -> R) -> R {
    /// Restores the mode after a panic too.
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            RECORDING.set(self.0);
        }
    }

    let _restore = Restore(RECORDING.replace(recording));
    action()
}
