//! Recurrent cells.

use tensor_core::fused::{Recurrence, Scan};
use tensor_core::{Float, Result};

use crate::Variable;
use crate::graph::Op;

impl<T: Float> Variable<T> {
    /// Runs a recurrent cell over this input, which is already projected to `[batch, steps, gates × hidden]`.
    ///
    /// `weight` `[gates × hidden, hidden]` and `bias` project the hidden state. `state` is
    /// `[batch, hidden]`, or for an LSTM `[batch, 2 × hidden]` with the cell state second. Returns
    /// the outputs `[batch, steps, hidden]` and the final state. There is no second derivative.
    pub fn scan(&self, scan: Scan, weight: &Self, bias: Option<&Self>, state: &Self) -> Result<(Self, Self)> {
        let op = Op::with_optional(scan.cell.name(), [Some(self), Some(weight), bias, Some(state)]);
        let (value, recurrence) = Recurrence::run(
            scan,
            &self.tensor(),
            &weight.tensor(),
            bias.map(Self::tensor).as_deref(),
            &state.tensor(),
        )?;
        // A node has one result, so both are views of one vector.
        let both = op.record_first_order(value, move |grad, inputs| {
            let gradients = recurrence.gradients(&grad.tensor())?;
            inputs.set(1, || Ok(recurrence.weight_gradient(&gradients)?.into()))?;
            inputs.set(0, || Ok(gradients.projected.into()))?;
            inputs.set(2, || Ok(gradients.hidden_projection.into()))?;
            inputs.set(3, || Ok(gradients.state.into()))
        });
        let outputs_len = both.numel() - state.numel();
        let outputs =
            both.narrow(0, 0, outputs_len)?.reshape([self.shape()[0], self.shape()[1], weight.shape()[1]])?;
        Ok((outputs, both.narrow(0, outputs_len, state.numel())?.reshape(state.shape())?))
    }
}
