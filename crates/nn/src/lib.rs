//! Layers, initialisers and losses, for Gradine.

#![forbid(unsafe_code)]
