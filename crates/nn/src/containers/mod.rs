//! Layers that are built from other layers, or from a closure.

mod checkpointed;
mod hooked;
mod lambda;
mod residual;
mod sequential;

pub use checkpointed::Checkpointed;
pub use hooked::{HookId, Hooked};
pub use lambda::Lambda;
pub use residual::Residual;
pub use sequential::Sequential;
