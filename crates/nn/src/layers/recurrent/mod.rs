//! Recurrent layers. One implementation serves the three kinds of cell.

mod builder;
mod kind;
mod layer;

pub use builder::{Nonlinearity, RecurrentBuilder};
pub use kind::{GruKind, LstmKind, RecurrentKind, RnnKind};
pub use layer::Recurrent;

/// An Elman network, with tanh or ReLU. Its state is one variable. See [`Recurrent`].
pub type Rnn<T = f32> = Recurrent<RnnKind, T>;

/// Long short-term memory. Its state is the pair `(hidden, cell)`. See [`Recurrent`].
pub type Lstm<T = f32> = Recurrent<LstmKind, T>;

/// Gated recurrent units. Its state is one variable. See [`Recurrent`].
pub type Gru<T = f32> = Recurrent<GruKind, T>;
