//! Strided tensors and their kernels: the bottom layer of Gradine.
//!
//! A [`Tensor`] is a value. Clones and views share storage, and nothing you hold changes unless you
//! change it. Every op takes every view, and broadcasts as NumPy does.
//!
//! ```
//! use tensor_core::Tensor;
//!
//! let x: Tensor = Tensor::from_vec(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3])?;
//! let gram = x.matmul(&x.transpose(0, 1)?)? + 1.0;
//! assert_eq!(gram.to_vec(), [15.0, 33.0, 33.0, 78.0]);
//! assert_eq!(gram.sum_dim(-1)?.shape(), [2]);
//! # Ok::<(), tensor_core::Error>(())
//! ```

#![deny(unsafe_code)]

// First, because the modules below use its macros.
#[macro_use]
pub mod formula;

#[allow(unsafe_code, reason = "the CPU device")]
mod cpu;
mod device;
mod display;
mod element;
mod error;
mod file;
mod kernels;
mod layout;
mod ops;
mod random;
pub mod shape;
mod shared;
#[allow(unsafe_code, reason = "raw memory")]
mod storage;
mod tensor;
#[allow(unsafe_code, reason = "lends borrowed closures to other threads")]
mod threads;

pub use cpu::simd_level;
pub use device::Device;
pub use element::{DType, Element, Float};
pub use error::{Error, ErrorKind, Result, or_panic};
pub use file::{AnyTensor, StateDict, write_atomically};
pub use half::{bf16, f16};
#[doc(hidden)]
pub use kernels::Ranks;
pub use ops::{Comparand, Reduction, Slice, tensor_add, tensor_matmul};
pub use random::{Generator, GeneratorState, manual_seed};
pub use storage::{MemoryStats, empty_cache, memory_stats};
pub use tensor::Tensor;
pub use threads::{num_threads, parallel_for, set_num_threads};

/// The fused ops behind layers, with their backward kernels. `autograd` wraps each in a method.
pub mod fused {
    pub use crate::ops::{
        Attention, AttentionSettings, Cell, Convolution, Norm, NormKind, PoolOptions, Pooling, Recurrence,
        RecurrenceGradients, Scan, Window,
    };
}
