//! What every layer can do, whatever its element type.

use std::sync::Arc;

use crate::{EvalGuard, Mode, Outline, summary};

/// The part of [`Parameters`](crate::Parameters) that needs no element type. The derive implements it.
pub trait Layer: Send + Sync {
    /// This layer's label, and the layers inside it. By hand, write [`Outline::of`].
    fn outline(&self) -> Outline;

    /// Puts this layer and all inside it in training mode, which is how they start.
    fn train(&self) {
        self.outline().modes().iter().for_each(|mode| mode.set_training(true));
    }

    /// Puts this layer and all inside it in evaluation mode: no dropout, and fixed statistics.
    fn eval(&self) {
        self.outline().modes().iter().for_each(|mode| mode.set_training(false));
    }

    /// [`eval`](Self::eval) until the guard is dropped. Then each layer has the mode it had before.
    ///
    /// Where scopes overlap, as those of threads that share a model do, the last to end does that.
    fn eval_scope(&self) -> EvalGuard {
        EvalGuard::new(self.outline().modes())
    }

    /// Whether any layer in here is in training mode. Only layers with a [`Mode`] can be.
    fn is_training(&self) -> bool {
        self.outline().modes().iter().any(Mode::is_training)
    }

    /// One line for each layer, with its settings and its number of parameters.
    fn summary(&self) -> String {
        summary::render(&self.outline(), &|_| None)
    }
}

macro_rules! through_pointer {
    ($($pointer:ty),+) => {$(
        impl<M: Layer + ?Sized> Layer for $pointer {
            fn outline(&self) -> Outline {
                (**self).outline()
            }
        }
    )+};
}

through_pointer!(&M, Box<M>, Arc<M>);
