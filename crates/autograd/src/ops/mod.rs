//! The differentiable ops, each with its backward rule beside its forward.
//!
//! Rules are written in `Variable` ops, so that recording one gives the second derivative. Where a
//! fused kernel is faster, it runs unless the thread is recording.

mod attention;
mod conv;
mod elementwise;
mod index;
mod matmul;
mod mixed;
mod norm;
mod pool;
mod recurrent;
mod reduce;
mod replay;
mod softmax;
mod view;

pub use attention::{AttentionOptions, attention_weights, packed_attention, scaled_dot_product_attention};
pub use elementwise::add;
pub use matmul::matmul;
pub use norm::BatchStatistics;
