//! One direction of one recurrent layer, over a whole batch of sequences.

use crate::{Float, Result, Tensor, bail, ensure};

/// What a recurrent layer computes at each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// `tanh` of the summed projections.
    Tanh,
    /// ReLU of the summed projections.
    Relu,
    /// A gated recurrent unit.
    Gru,
    /// Long short-term memory.
    Lstm,
}

impl Cell {
    /// The name of the op, for messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tanh | Self::Relu => "rnn",
            Self::Gru => "gru",
            Self::Lstm => "lstm",
        }
    }

    /// How many rows of its weights each hidden unit has.
    pub fn gates(self) -> usize {
        match self {
            Self::Tanh | Self::Relu => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    /// How many vectors of the hidden size its state has: the hidden state, then an LSTM's cell state.
    pub fn states(self) -> usize {
        if self == Self::Lstm { 2 } else { 1 }
    }
}

/// How a cell runs over padded sequences.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    /// What each step computes.
    pub cell: Cell,
    /// Whether each sequence is read from its own last step to its first.
    pub reverse: bool,
    /// The steps in each sequence, if they are not all full. Outputs past its end are zero.
    pub lengths: Option<Vec<usize>>,
}

/// A finished forward pass: what its backward pass needs.
#[derive(Clone, Debug)]
pub struct Recurrence<T: Float> {
    pub(crate) scan: Scan,
    /// The batch, the steps and the hidden size.
    pub(crate) shape: [usize; 3],
    pub(crate) weight: Tensor<T>,
    /// `[batch, steps, gates × hidden]`, after their activations.
    pub(crate) gates: Tensor<T>,
    /// `[batch, steps, 2, hidden]`: the hidden state before each step, and then an LSTM's cell state
    /// or the hidden state's share of a GRU's candidate.
    pub(crate) before: Tensor<T>,
}

/// The gradients of the arguments of [`Recurrence::run`].
#[derive(Clone, Debug)]
pub struct RecurrenceGradients<T: Float> {
    /// That of the projected input.
    pub projected: Tensor<T>,
    /// That of the hidden state's projection, `[batch × steps, gates × hidden]`. Its sum is the bias's.
    pub hidden_projection: Tensor<T>,
    /// That of the initial state.
    pub state: Tensor<T>,
}

impl<T: Float> Recurrence<T> {
    /// Runs a cell over an input that is already projected to `[batch, steps, gates × hidden]`.
    ///
    /// The weight is `[gates × hidden, hidden]` and the initial state `[batch, states × hidden]`.
    /// The result is one vector: the outputs `[batch, steps, hidden]`, and then the final state.
    pub fn run(
        scan: Scan,
        projected: &Tensor<T>,
        weight: &Tensor<T>,
        bias: Option<&Tensor<T>>,
        state: &Tensor<T>,
    ) -> Result<(Tensor<T>, Self)> {
        let (cell, op) = (scan.cell, scan.cell.name());
        let (&[batch, steps, width], &[rows, hidden]) = (projected.shape(), weight.shape()) else {
            bail!(
                Shape,
                "{op}: expected a 3-D input and a 2-D weight, got shapes {:?} and {:?}",
                projected.shape(),
                weight.shape()
            );
        };
        ensure!(
            hidden > 0 && rows == width && hidden.checked_mul(cell.gates()) == Some(width),
            Shape,
            "{op}: a weight of shape {:?} does not fit {} gates and a projected input of shape {:?}",
            weight.shape(),
            cell.gates(),
            projected.shape()
        );
        if let Some(lengths) = &scan.lengths {
            ensure!(lengths.len() == batch, Shape, "{op}: expected {batch} lengths, got {}", lengths.len());
            if let Some(row) = lengths.iter().position(|&length| length > steps) {
                bail!(Index, "{op}: row {row} has length {}, but the input has {steps} steps", lengths[row]);
            }
        }
        let state = state.arranged(
            format_args!("{op}: the initial state"),
            &[batch, cell.states() * hidden],
            &[0, 1],
        )?;
        let bias =
            bias.map(|bias| bias.arranged(format_args!("{op}: the bias"), &[width], &[0])).transpose()?;

        let (gates, before) =
            (Tensor::recycled(projected.shape())?, Tensor::recycled(&[batch, steps, 2, hidden])?);
        let mut recurrence =
            Self { scan, shape: [batch, steps, hidden], weight: weight.clone(), gates, before };
        let result =
            T::arithmetic().recur(&mut recurrence, &projected.try_contiguous()?, bias.as_ref(), &state)?;
        Ok((result, recurrence))
    }

    /// Backpropagates through time from the gradient of the result.
    pub fn gradients(&self, grad: &Tensor<T>) -> Result<RecurrenceGradients<T>> {
        T::arithmetic()
            .recur_backward(self, &grad.arranged(self.scan.cell.name(), &[self.result_len()], &[0])?)
    }

    /// The weight's gradient, as one product over all steps.
    pub fn weight_gradient(&self, gradients: &RecurrenceGradients<T>) -> Result<Tensor<T>> {
        gradients.hidden_projection.t()?.matmul(&self.before.select(2, 0)?.as_rows()?)
    }

    pub(crate) fn result_len(&self) -> usize {
        let [batch, steps, hidden] = self.shape;
        batch * (steps + self.scan.cell.states()) * hidden
    }
}
