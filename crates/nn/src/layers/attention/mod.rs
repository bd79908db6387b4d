//! Multi-head attention and its masks.

mod builder;
mod mask;
mod multihead;

pub use builder::MultiheadAttentionBuilder;
pub use mask::AttentionMask;
pub use multihead::MultiheadAttention;
