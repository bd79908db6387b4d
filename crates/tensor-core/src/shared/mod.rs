//! Methods that `Tensor` and `autograd::Variable` share, written once.
//!
//! Each macro expands inside an `impl` block of both types, and builds on the few primitive methods
//! that both have. So the two keep the same names, and a composed op needs no gradient rule.

mod compare;
mod elementwise;
mod operators;
mod rearrange;
mod reduce;
