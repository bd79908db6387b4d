//! Automatic differentiation over [`Tensor`]s.
//!
//! A [`Variable`] has the methods of a tensor, and remembers how it was computed.
//!
//! ```
//! use autograd::{Tensor, Variable};
//!
//! let x: Variable = Variable::parameter(Tensor::from_vec(vec![1.0, 2.0], [2])?);
//! let y = x.powf(3.0).sum();
//!
//! // `grad` returns derivatives that can be differentiated again.
//! let slope = autograd::grad(&y, &[&x])?.remove(0);
//! assert_eq!(slope.value().to_vec(), [3.0, 12.0]);
//!
//! // `backward` adds the gradient into each parameter.
//! slope.sum().backward()?;
//! assert_eq!(x.grad().unwrap().to_vec(), [6.0, 12.0]);
//! # Ok::<(), autograd::Error>(())
//! ```

#![forbid(unsafe_code)]

mod checkpoint;
mod custom;
mod differentiate;
mod engine;
mod gradcheck;
mod graph;
mod mode;
mod ops;
mod rerun;
mod variable;

pub use checkpoint::checkpoint;
pub use custom::{Context, custom_op, differentiable_custom_op};
pub use differentiate::{backward, grad, gradients};
pub use gradcheck::{gradcheck, gradgradcheck};
pub use mode::{enable_grad, is_grad_enabled, no_grad};
pub use ops::{
    AttentionOptions, BatchStatistics, add, attention_weights, matmul, packed_attention,
    scaled_dot_product_attention,
};
pub use rerun::is_recomputing;
pub use tensor_core::fused::{Cell, PoolOptions, Scan, Window};
pub use tensor_core::{Device, Error, ErrorKind, Float, Reduction, Result, Tensor, manual_seed};
pub use variable::Variable;
