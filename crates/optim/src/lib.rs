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

mod first_order;
mod optimizer;
mod rules;

pub use first_order::{FirstOrder, FirstOrderBuilder};
pub use optimizer::Optimizer;
pub use rules::*;
pub use tensor_core::{Error, ErrorKind, Result};
