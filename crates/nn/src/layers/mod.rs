//! The built-in layers. What is exported here is also in the prelude.

mod activation;
mod dropout;
mod linear;

pub use activation::*;
pub use dropout::Dropout;
pub use linear::{Linear, LinearBuilder};
