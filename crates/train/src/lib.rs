//! The training loop, metrics and checkpoints, for Gradine.

#![forbid(unsafe_code)]
