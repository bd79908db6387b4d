//! File readers, preprocessing and batching, for Gradine.

#![forbid(unsafe_code)]
