//! Layers, initialisers and losses, for Gradine.
//!
//! A model is a [`Sequential`] of layers, or a plain struct that derives [`Parameters`] and
//! implements [`Module`].
//!
//! ```
//! use nn::prelude::*;
//!
//! #[derive(Parameters)]
//! struct Block {
//!     up: Linear,
//!     down: Linear,
//! }
//!
//! impl Module for Block {
//!     fn forward(&self, x: &Variable) -> Result<Variable> {
//!         let hidden = self.up.forward(x)?.relu();
//!         Ok(x + &self.down.forward(&hidden)?)
//!     }
//! }
//!
//! let model: Sequential = Sequential::new()
//!     .add_layer(Block { up: Linear::new(4, 16)?, down: Linear::new(16, 4)? })
//!     .add_layer(Relu)
//!     .add_layer(Linear::new(4, 2)?);
//! let y = model.forward(&Variable::constant(Tensor::randn([8, 4])))?;
//! assert_eq!(y.shape(), [8, 2]);
//! assert_eq!(model.named_parameters()[0].0, "0.up.weight");
//! # Ok::<(), Error>(())
//! ```

#![forbid(unsafe_code)]

// The derive writes `::nn::…`, in this crate too.
extern crate self as nn;

#[macro_use]
mod options;

mod checkpoint;
mod child;
mod containers;
mod field;
mod freezing;
pub mod init;
mod int_buffer;
mod layer;
mod layers;
pub mod loss;
mod members;
mod mode;
mod module;
mod outline;
mod parameters;
mod summary;
mod trace;
mod visitor;

pub use autograd::{Variable, custom_op, gradcheck, is_recomputing, no_grad};
pub use checkpoint::{LoadOptions, LoadReport, Persist, RESERVED_PREFIX};
pub use child::Child;
pub use containers::*;
pub use field::Field;
pub use int_buffer::IntBuffer;
pub use layer::Layer;
pub use layers::*;
pub use mode::{EvalGuard, Mode};
pub use module::Module;
pub use nn_derive::Parameters;
pub use outline::Outline;
pub use parameters::Parameters;
pub use tensor_core::{DType, Device, Error, ErrorKind, Float, Result, StateDict, Tensor, manual_seed};
pub use visitor::Visitor;

/// What a program that builds and trains models needs: `use nn::prelude::*`.
pub mod prelude {
    pub use crate::containers::*;
    pub use crate::layers::*;
    pub use crate::{DType, Device, Error, ErrorKind, Float, Result, Tensor, Variable, manual_seed, no_grad};
    pub use crate::{IntBuffer, Layer, LoadOptions, Mode, Module, Parameters, Persist, StateDict};
    pub use crate::{custom_op, gradcheck, init, loss};
    // Keeps `eval` and `summary` working in a program that has a `Layer` of its own.
    pub use crate::Layer as _;
}
