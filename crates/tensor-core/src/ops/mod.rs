//! The public ops: each checks its arguments and then makes a view or calls a kernel.

mod assign;
mod attention;
mod compare;
mod conv;
mod convert;
mod create;
mod elementwise;
mod index;
mod labels;
mod mask;
mod matmul;
mod norm;
mod planes;
mod pool;
mod recurrent;
mod reduce;
mod softmax;
mod view;
mod window;

pub use attention::{Attention, AttentionSettings};
pub use compare::Comparand;
pub use conv::Convolution;
pub use elementwise::tensor_add;
pub use matmul::tensor_matmul;
pub use norm::{Norm, NormKind};
pub use planes::Planes;
pub use pool::{PoolOptions, Pooling, Table, Windows};
pub use recurrent::{Cell, Recurrence, RecurrenceGradients, Scan};
pub use reduce::Reduction;
pub use view::Slice;
pub use window::{Span, Window};
