//! Automatic differentiation, for Gradine.

#![forbid(unsafe_code)]
