//! Tests of the public API. Each op's agreement with PyTorch is tested by the op table in `xtask`.

mod accuracy;
mod errors;
mod file;
mod kernels;
mod panics;
mod pool;
mod precision;
mod printing;
mod process;
mod random;
mod sharing;
mod threads;
mod values;
