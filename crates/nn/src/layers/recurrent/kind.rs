//! What tells the recurrent layers apart: their cell, and the parts of their state.

use autograd::Cell;

use crate::{Float, Result, Variable};

/// The kind of a [`Recurrent`](crate::Recurrent) layer.
pub trait RecurrentKind: sealed::Sealed + Send + Sync {
    /// What the layer carries from step to step. Each variable is `[layers × directions, batch, hidden]`.
    type State<T: Float>: sealed::Parts<T>;
}

/// The kind of an [`Rnn`](crate::Rnn).
#[derive(Clone, Debug)]
pub enum RnnKind {}

/// The kind of an [`Lstm`](crate::Lstm).
#[derive(Clone, Debug)]
pub enum LstmKind {}

/// The kind of a [`Gru`](crate::Gru).
#[derive(Clone, Debug)]
pub enum GruKind {}

impl RecurrentKind for RnnKind {
    type State<T: Float> = Variable<T>;
}

impl RecurrentKind for LstmKind {
    type State<T: Float> = (Variable<T>, Variable<T>);
}

impl RecurrentKind for GruKind {
    type State<T: Float> = Variable<T>;
}

pub(super) mod sealed {
    use super::*;

    pub trait Sealed {
        const NAME: &str;
        const CELL: Cell;
    }

    impl Sealed for RnnKind {
        const NAME: &str = "Rnn";
        const CELL: Cell = Cell::Tanh;
    }

    impl Sealed for LstmKind {
        const NAME: &str = "Lstm";
        const CELL: Cell = Cell::Lstm;
    }

    impl Sealed for GruKind {
        const NAME: &str = "Gru";
        const CELL: Cell = Cell::Gru;
    }

    /// A state as a list, with the hidden state first.
    pub trait Parts<T: Float>: Sized {
        fn parts(&self) -> Vec<&Variable<T>>;
        fn from_parts(part: impl Fn(usize) -> Result<Variable<T>>) -> Result<Self>;
    }

    impl<T: Float> Parts<T> for Variable<T> {
        fn parts(&self) -> Vec<&Variable<T>> {
            vec![self]
        }

        fn from_parts(part: impl Fn(usize) -> Result<Variable<T>>) -> Result<Self> {
            part(0)
        }
    }

    impl<T: Float> Parts<T> for (Variable<T>, Variable<T>) {
        fn parts(&self) -> Vec<&Variable<T>> {
            vec![&self.0, &self.1]
        }

        fn from_parts(part: impl Fn(usize) -> Result<Variable<T>>) -> Result<Self> {
            Ok((part(0)?, part(1)?))
        }
    }
}
