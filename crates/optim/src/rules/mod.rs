//! The first-order optimizers. Each is its options, the names of its state, and the formula they select.

mod adadelta;
mod adagrad;
mod adam;
mod nadam;
mod rmsprop;
pub(crate) mod rule;
mod sgd;
pub(crate) mod state;

pub use adadelta::{Adadelta, AdadeltaRule};
pub use adagrad::{Adagrad, AdagradRule};
pub use adam::{Adam, AdamRule, AdamW};
pub use nadam::{NAdam, NAdamRule};
pub use rmsprop::{RmsProp, RmsPropRule};
pub use sgd::{Sgd, SgdRule};
