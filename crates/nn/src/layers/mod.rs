//! The built-in layers. What is exported here is also in the prelude.

mod activation;
mod dropout;
mod linear;
mod norm;
mod sliding;

pub use activation::*;
pub use dropout::Dropout;
pub use linear::{Linear, LinearBuilder};
pub use norm::*;
pub use sliding::*;
