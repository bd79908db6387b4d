//! Whether a layer is training, and whether it is frozen.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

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
}

/// Puts each layer back in its previous mode when dropped. See [`eval_scope`](crate::Layer::eval_scope).
#[derive(Debug)]
#[must_use = "the previous modes come back as soon as this is dropped"]
pub struct EvalGuard {
    were_training: Vec<Mode>,
}

impl EvalGuard {
    pub(crate) fn new(mut modes: Vec<Mode>) -> Self {
        modes.retain(Mode::is_training);
        modes.iter().for_each(|mode| mode.set_training(false));
        Self { were_training: modes }
    }
}

impl Drop for EvalGuard {
    fn drop(&mut self) {
        self.were_training.iter().for_each(|mode| mode.set_training(true));
    }
}
