//! Whether a layer is training, and whether it is frozen.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The field of a layer that acts differently in training, as dropout does.
///
/// [`train`](crate::Layer::train), [`eval`](crate::Layer::eval) and
/// [`freeze`](crate::Parameters::freeze) set it. It starts as training and not frozen. A clone is
/// the same mode.
#[derive(Clone, Debug, Default)]
pub struct Mode(Arc<Flags>);

#[derive(Debug, Default)]
struct Flags {
    evaluating: AtomicBool,
    frozen: AtomicBool,
    /// How many guards keep the layer from training. Those of different threads may end in any order.
    guards: Mutex<usize>,
}

impl Mode {
    /// Whether the layer is in training mode.
    #[inline]
    pub fn is_training(&self) -> bool {
        !self.0.evaluating.load(Relaxed)
    }

    /// Whether the layer is frozen, and so must leave its buffers as they are.
    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.0.frozen.load(Relaxed)
    }

    pub(crate) fn set_training(&self, training: bool) {
        self.0.evaluating.store(!training, Relaxed);
    }

    pub(crate) fn set_frozen(&self, frozen: bool) {
        self.0.frozen.store(frozen, Relaxed);
    }

    /// Evaluates until [`release`](Self::release). It is `false` if the layer was evaluating for good.
    fn hold(&self) -> bool {
        let mut guards = self.guards();
        if self.is_training() {
            self.set_training(false);
            *guards = 1;
        } else if *guards > 0 {
            *guards += 1;
        }
        *guards > 0
    }

    fn release(&self) {
        let mut guards = self.guards();
        *guards = guards.saturating_sub(1);
        if *guards == 0 {
            self.set_training(true);
        }
    }

    fn guards(&self) -> MutexGuard<'_, usize> {
        self.0.guards.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Puts each layer back in its previous mode when dropped. See [`eval_scope`](crate::Layer::eval_scope).
#[derive(Debug)]
#[must_use = "the previous modes come back as soon as this is dropped"]
pub struct EvalGuard {
    held: Vec<Mode>,
}

impl EvalGuard {
    pub(crate) fn new(mut modes: Vec<Mode>) -> Self {
        modes.retain(Mode::hold);
        Self { held: modes }
    }
}

impl Drop for EvalGuard {
    fn drop(&mut self) {
        self.held.iter().for_each(Mode::release);
    }
}
