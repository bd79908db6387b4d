//! The options of the recurrent layers.

use std::marker::PhantomData;

use autograd::Cell;

use super::layer::{Direction, Recurrent};
use super::{RecurrentKind, RnnKind};
use crate::layers::zeros;
use crate::options::{check_fraction, check_size};
use crate::{Device, Dropout, Float, Result};

/// The activation of an [`Rnn`](crate::Rnn).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nonlinearity {
    /// The hyperbolic tangent.
    Tanh,
    /// `max(x, 0)`
    Relu,
}

/// The options of a [`Recurrent`] layer.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecurrentBuilder<K, T: Float = f32> {
    cell: Cell,
    input_size: usize,
    hidden_size: usize,
    num_layers: usize,
    bidirectional: bool,
    dropout: f64,
    bias: bool,
    device: Device,
    layer: PhantomData<(K, T)>,
}

impl<K: RecurrentKind, T: Float> Recurrent<K, T> {
    /// One layer that reads forwards, with biases.
    pub fn new(input_size: usize, hidden_size: usize) -> Result<Self> {
        Self::builder(input_size, hidden_size).build()
    }

    /// Starts a layer with other options.
    pub fn builder(input_size: usize, hidden_size: usize) -> RecurrentBuilder<K, T> {
        RecurrentBuilder {
            cell: K::CELL,
            input_size,
            hidden_size,
            num_layers: 1,
            bidirectional: false,
            dropout: 0.0,
            bias: true,
            device: Device::Cpu,
            layer: PhantomData,
        }
    }
}

impl<T: Float> RecurrentBuilder<RnnKind, T> {
    /// The activation. The default is tanh.
    pub fn nonlinearity(mut self, nonlinearity: Nonlinearity) -> Self {
        self.cell = match nonlinearity {
            Nonlinearity::Tanh => Cell::Tanh,
            Nonlinearity::Relu => Cell::Relu,
        };
        self
    }
}

impl<K: RecurrentKind, T: Float> RecurrentBuilder<K, T> {
    setters! {
        /// How many layers are stacked. The default is 1.
        num_layers: usize,
        /// Whether each layer also reads backwards, which doubles its outputs. By default it does not.
        bidirectional: bool,
        /// The probability of dropout between stacked layers, so never after the last. The default is 0.
        dropout: f64,
        /// Whether the gates have biases. By default they do.
        bias: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<Recurrent<K, T>> {
        check_size(K::NAME, "input_size", self.input_size)?;
        check_size(K::NAME, "hidden_size", self.hidden_size)?;
        check_size(K::NAME, "num_layers", self.num_layers)?;
        check_fraction(K::NAME, "dropout", self.dropout)?;

        let directions = if self.bidirectional { 2 } else { 1 };
        let layer = |depth| {
            let inputs = if depth == 0 { self.input_size } else { directions * self.hidden_size };
            (0..directions).map(|_| self.direction(inputs)).collect()
        };
        let recurrent = Recurrent {
            cell: self.cell,
            layers: (0..self.num_layers).map(layer).collect::<Result<_>>()?,
            dropout: (self.dropout > 0.0).then(|| Dropout::new(self.dropout)).transpose()?,
            kind: PhantomData,
        };
        recurrent.initialize()?;
        Ok(recurrent)
    }

    fn direction(&self, inputs: usize) -> Result<Direction<T>> {
        let rows = self.hidden_size.saturating_mul(self.cell.gates());
        let bias = || self.bias.then(|| zeros(&[rows], self.device)).transpose();
        Ok(Direction {
            weight_ih: zeros(&[rows, inputs], self.device)?,
            weight_hh: zeros(&[rows, self.hidden_size], self.device)?,
            bias_ih: bias()?,
            bias_hh: bias()?,
        })
    }
}
