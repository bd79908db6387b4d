//! Optimizers, learning-rate schedules and gradient clipping, with PyTorch's meanings and defaults.
//!
//! ```
//! use autograd::{Tensor, Variable};
//! use optim::{Optimizer, Sgd};
//!
//! let x: Variable = Variable::parameter(Tensor::zeros([1]));
//! let mut sgd = Sgd::builder([x.clone()], 0.1).momentum(0.5).build()?;
//! for _ in 0..100 {
//!     sgd.zero_grad();
//!     (&x - 3.0).square().sum().backward()?;
//!     sgd.step()?;
//! }
//! assert!((x.item()? - 3.0).abs() < 1e-5);
//! # Ok::<(), optim::Error>(())
//! ```

#![forbid(unsafe_code)]

#[macro_use]
mod options;

mod clip;
mod first_order;
mod lbfgs;
mod optimizer;
mod rules;
mod saved;
mod schedule;

pub use clip::{clip_grad_norm, clip_grad_value};
pub use first_order::{FirstOrder, FirstOrderBuilder};
pub use lbfgs::{Lbfgs, LbfgsBuilder};
pub use optimizer::Optimizer;
pub use rules::*;
pub use schedule::*;
pub use tensor_core::{Error, ErrorKind, Result};
