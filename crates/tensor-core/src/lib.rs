//! Strided tensors and their kernels, for Gradine.

mod error;

pub use error::{Error, ErrorKind, Result, or_panic};
