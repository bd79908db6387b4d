//! The public ops: each checks its arguments and then makes a view or calls a kernel.

mod compare;
mod create;
mod elementwise;
mod index;
mod matmul;
mod norm;
mod reduce;
mod softmax;
mod view;

pub use compare::Comparand;
pub use elementwise::tensor_add;
pub use matmul::tensor_matmul;
pub use norm::{Norm, NormKind};
pub use reduce::Reduction;
pub use view::Slice;
