//! Optimizers, schedules and gradient clipping, for Gradine.

#![forbid(unsafe_code)]
