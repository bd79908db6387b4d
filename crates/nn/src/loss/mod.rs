//! Losses, with PyTorch's meaning and defaults.
//!
//! Each loss has two forms. The function gives the mean with the default options. The struct has a
//! builder, which sets the [`Reduction`] and the other options.
//!
//! ```
//! use autograd::{Tensor, Variable};
//! use nn::loss::{self, HuberLoss, Reduction};
//!
//! let prediction: Variable = Variable::parameter(Tensor::from_vec(vec![1.0, 4.0], [2])?);
//! let target = Variable::constant(Tensor::zeros([2]));
//! assert_eq!(loss::huber(&prediction, &target)?.item()?, 2.0);
//!
//! let huber = HuberLoss::builder().delta(2.0).reduction(Reduction::None).build()?;
//! assert_eq!(huber.forward(&prediction, &target)?.value().to_vec(), [0.5, 6.0]);
//! # Ok::<(), autograd::Error>(())
//! ```
//!
//! | To learn | Function | Struct |
//! |---|---|---|
//! | numbers | [`mse`], [`rmse`], [`l1`], [`huber`] | [`MseLoss`], [`RmseLoss`], [`L1Loss`], [`HuberLoss`] |
//! | yes or no | [`bce_with_logits`], [`bce`], [`hinge`] | [`BceWithLogitsLoss`], [`BceLoss`], [`HingeLoss`] |
//! | a class | [`cross_entropy`], [`nll`] | [`CrossEntropyLoss`], [`NllLoss`] |
//! | a distribution | [`soft_cross_entropy`], [`kl_div`] | [`CrossEntropyLoss`], [`KlDivLoss`] |
//! | an embedding | [`cosine_embedding`], [`triplet_margin`] | [`CosineEmbeddingLoss`], [`TripletMarginLoss`] |
//! | small weights | [`l1_penalty`], [`l2_penalty`] | |
//!
//! A target is never broadcast: `[N]` against a prediction of `[N, 1]` is a `Shape` error. A label
//! that names no class is an `Index` error. A probability outside `[0, 1]`, a sign that is not ±1 and
//! an option outside its range are `InvalidParameter` errors.

#[macro_use]
mod builder;
mod binary;
mod check;
mod class_rows;
mod classification;
mod divergence;
mod divisor;
mod embedding;
mod penalty;
mod reduction;
mod regression;

pub use binary::{BceLoss, BceWithLogitsLoss, HingeLoss, bce, bce_with_logits, hinge};
pub use builder::Builder;
pub use classification::{CrossEntropyLoss, NllLoss, cross_entropy, nll, soft_cross_entropy};
pub use divergence::{KlDivLoss, kl_div};
pub use divisor::with_divisor;
pub use embedding::{CosineEmbeddingLoss, TripletMarginLoss, cosine_embedding, triplet_margin};
pub use penalty::{l1_penalty, l2_penalty};
pub use reduction::Reduction;
pub use regression::{HuberLoss, L1Loss, MseLoss, RmseLoss, huber, l1, mse, rmse};
