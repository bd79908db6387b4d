//! One step of each recurrent cell for one hidden unit, beside its derivative.
//!
//! Gates are in PyTorch's order. `x` is the input's share of each gate and `h` the hidden state's.

use super::{Evaluator, Real};

/// Returns the four gates, the new cell state and the new hidden state.
pub fn lstm<E: Evaluator>(evaluator: E) -> E::Output {
    formula!(evaluator, (), |xi, xf, xg, xo, hi, hf, hg, ho, cell| {
        let (input, forget, output) = ((xi + hi).sigmoid(), (xf + hf).sigmoid(), (xo + ho).sigmoid());
        let candidate = (xg + hg).tanh();
        let cell = forget * cell + input * candidate;
        [input, forget, candidate, output, cell, output * cell.tanh()]
    })
}

/// Takes the gates, the old cell state and the gradients of the new hidden and cell states.
/// Returns the gradients of the gates before their activations, and of the old cell state.
pub fn lstm_gradient<E: Evaluator>(evaluator: E) -> E::Output {
    formula!(evaluator, (), |input, forget, candidate, output, cell, hidden_grad, cell_grad| {
        let squashed = (forget * cell + input * candidate).tanh();
        let cell_grad = cell_grad + hidden_grad * output * tanh_slope(squashed);
        [
            cell_grad * candidate * sigmoid_slope(input),
            cell_grad * cell * sigmoid_slope(forget),
            cell_grad * input * tanh_slope(candidate),
            hidden_grad * squashed * sigmoid_slope(output),
            cell_grad * forget,
        ]
    })
}

/// Returns the three gates and the new hidden state.
pub fn gru<E: Evaluator>(evaluator: E) -> E::Output {
    formula!(evaluator, (), |xr, xz, xn, hr, hz, hn, hidden| {
        let (reset, update) = ((xr + hr).sigmoid(), (xz + hz).sigmoid());
        let candidate = (xn + reset * hn).tanh();
        [reset, update, candidate, candidate + update * (hidden - candidate)]
    })
}

/// Returns the gradients of `xr`, `xz`, `xn` and `hn`, and what passes straight to the old state.
pub fn gru_gradient<E: Evaluator>(evaluator: E) -> E::Output {
    formula!(evaluator, (), |reset, update, candidate, hn, hidden, grad| {
        let candidate_grad = grad * update.complement() * tanh_slope(candidate);
        [
            candidate_grad * hn * sigmoid_slope(reset),
            grad * (hidden - candidate) * sigmoid_slope(update),
            candidate_grad,
            candidate_grad * reset,
            grad * update,
        ]
    })
}

/// Returns the new hidden state.
pub fn elman<E: Evaluator>(is_relu: bool, evaluator: E) -> E::Output {
    formula!(evaluator, (is_relu: bool), |x, h| {
        [if is_relu { (x + h).at_least(0.0) } else { (x + h).tanh() }]
    })
}

/// Takes the new hidden state and its gradient.
pub fn elman_gradient<E: Evaluator>(is_relu: bool, evaluator: E) -> E::Output {
    formula!(evaluator, (is_relu: bool), |hidden, grad| {
        [if is_relu { hidden.le(0.0).select(0.0, grad) } else { grad * tanh_slope(hidden) }]
    })
}

#[inline(always)]
fn sigmoid_slope<R: Real>(y: R) -> R {
    y * y.complement()
}

#[inline(always)]
fn tanh_slope<R: Real>(y: R) -> R {
    (y * y).complement()
}
