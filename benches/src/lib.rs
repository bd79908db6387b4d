//! The workloads on which Gradine is compared with its peers, and the method that measures them.

pub mod method;
mod workloads;

pub use workloads::{WORKLOADS, any_mlp, mlp};
