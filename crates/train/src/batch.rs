//! From the tensors that a dataset gives to the arguments that a model or a loss takes.

use autograd::Variable;
use data::Rows;
use tensor_core::{Element, Float, Tensor};

/// What a model can take as its input, or a loss as its target: a variable, a tensor such as class
/// labels, or a tuple of these.
pub trait FromBatch {
    /// The tensors that a dataset holds for it.
    type Batch: Rows;

    /// Wraps the tensors without copying them.
    fn from_batch(batch: Self::Batch) -> Self;
}

impl<T: Float> FromBatch for Variable<T> {
    type Batch = Tensor<T>;

    fn from_batch(batch: Tensor<T>) -> Self {
        batch.into()
    }
}

impl<T: Element> FromBatch for Tensor<T> {
    type Batch = Self;

    fn from_batch(batch: Self) -> Self {
        batch
    }
}

macro_rules! tuple_from_batch {
    ($($part:ident $index:tt),+) => {
        impl<$($part: FromBatch),+> FromBatch for ($($part,)+) {
            type Batch = ($($part::Batch,)+);

            fn from_batch(batch: Self::Batch) -> Self {
                ($($part::from_batch(batch.$index),)+)
            }
        }
    };
}
tuple_from_batch!(A 0, B 1);
tuple_from_batch!(A 0, B 1, C 2);
tuple_from_batch!(A 0, B 1, C 2, D 3);

/// Inputs and targets, ready for the model and the loss.
pub struct Batch<X, Y> {
    pub input: X,
    pub target: Y,
    /// What it counts for, which is nothing if another rank has the same rows.
    pub rows: usize,
}

impl<X: FromBatch, Y: FromBatch> Batch<X, Y> {
    pub fn new((tensors, rows): ((X::Batch, Y::Batch), usize)) -> Self {
        let (input, target) = <(X, Y)>::from_batch(tensors);
        Self { input, target, rows }
    }
}
