//! Runs a recurrent cell through time.
//!
//! Sequences are independent, so each thread takes some through all their steps and never waits.
//! The weight is packed once for all steps.

use super::gemm::{Addend, Matrix, MatrixMut, Packed, matrix_at};
use super::sharing::Load;
use super::simd::Scalar;
use super::span::Slices;
use super::tasks::{ELEMENT_WORK, share_load};
use crate::formula::cell;
use crate::fused::{Cell, Recurrence, RecurrenceGradients, Scan};
use crate::storage::Scratch;
use crate::threads::available_threads;
use crate::{Result, Tensor};

/// The sizes of a recurrence, and the order of its steps.
#[derive(Clone, Copy)]
struct Plan<'a> {
    scan: &'a Scan,
    steps: usize,
    hidden: usize,
    /// The values in one step's gates, and in one sequence's state.
    width: usize,
    state_len: usize,
    /// The sequences in one task. A row's result does not depend on the others in its product.
    rows: usize,
    load: Load,
}

impl<'a> Plan<'a> {
    fn new(scan: &'a Scan, [batch, steps, hidden]: [usize; 3]) -> Self {
        let (width, state_len) = (scan.cell.gates() * hidden, scan.cell.states() * hidden);
        // A gate takes a product with the state, and then its activation.
        let load = Load::Pass((batch * steps * width).saturating_mul(hidden + 8 * ELEMENT_WORK));
        Self { scan, steps, hidden, width, state_len, rows: batch.div_ceil(available_threads()).max(1), load }
    }

    fn times(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.steps).map(move |step| if self.scan.reverse { self.steps - 1 - step } else { step })
    }

    fn is_padding(self, sequence: usize, time: usize) -> bool {
        self.scan.lengths.as_ref().is_some_and(|lengths| time >= lengths[sequence])
    }

    /// Each task's part of a tensor that has `len` values for each step of each sequence.
    fn parts<T>(self, values: &mut [T], len: usize) -> impl Iterator<Item = &mut [T]> {
        values.chunks_mut((self.rows * self.steps * len).max(1))
    }
}

pub fn forward<T: Scalar>(
    recurrence: &mut Recurrence<T>,
    projected: &[T],
    bias: Option<&[T]>,
    initial: &[T],
) -> Result<Tensor<T>> {
    let mut result = Tensor::recycled(&[recurrence.result_len()])?;
    let Recurrence { scan, shape, weight, gates, before } = recurrence;
    let plan @ Plan { steps, hidden, width, state_len, load, .. } = Plan::new(scan, *shape);
    let weight = Packed::new(matrix_at(weight, weight.layout().offset).transposed())?;
    let (outputs, states) = result.storage_mut().split_at_mut(shape[0] * steps * hidden);
    states.copy_from_slice(initial);

    let saved = plan.parts(gates.storage_mut(), width).zip(plan.parts(before.storage_mut(), 2 * hidden));
    let tasks = (0..)
        .step_by(plan.rows)
        .zip(states.chunks_mut(plan.rows * state_len))
        .zip(plan.parts(outputs, hidden))
        .zip(saved);
    share_load(load, tasks, |(((first, states), outputs), (gates, before))| {
        let rows = states.len() / state_len;
        let mut shares = Scratch::new(rows * width);
        for time in plan.times() {
            let hidden_states = Matrix::strided(states, [rows, hidden], [state_len, 1]);
            let addend = bias.map_or(Addend::Nothing, Addend::Bias);
            weight.multiply(hidden_states, addend, MatrixMut::row_major(&mut shares, [rows, width]));
            for (row, (state, share)) in states.chunks_mut(state_len).zip(shares.chunks(width)).enumerate() {
                let at = row * steps + time;
                let (before, output) = (nth_mut(before, at, 2 * hidden), nth_mut(outputs, at, hidden));
                before[..state_len].copy_from_slice(state);
                if plan.is_padding(first + row, time) {
                    output.fill(T::zero());
                    continue;
                }
                let input = nth(projected, first * steps + at, width);
                step(scan.cell, [input, share], before, nth_mut(gates, at, width), state);
                output.copy_from_slice(&state[..hidden]);
            }
        }
    });
    Ok(result)
}

/// One step of one sequence, from the state in `before` to `state`.
fn step<T: Scalar>(
    cell: Cell,
    [input, share]: [&[T]; 2],
    before: &mut [T],
    gates: &mut [T],
    state: &mut [T],
) {
    let [old_hidden, extra] = split_mut(before);
    match cell {
        Cell::Lstm => {
            let ([xi, xf, xg, xo], [hi, hf, hg, ho]) = (split(input), split(share));
            let ([i, f, g, o], [hidden, cell]) = (split_mut(gates), split_mut(state));
            cell::lstm(Slices {
                inputs: [xi, xf, xg, xo, hi, hf, hg, ho, &*extra],
                outputs: [i, f, g, o, cell, hidden],
            });
        }
        Cell::Gru => {
            let ([xr, xz, xn], [hr, hz, hn], [r, z, n]) = (split(input), split(share), split_mut(gates));
            extra.copy_from_slice(hn);
            cell::gru(Slices { inputs: [xr, xz, xn, hr, hz, hn, &*old_hidden], outputs: [r, z, n, state] });
        }
        Cell::Tanh | Cell::Relu => {
            cell::elman(cell == Cell::Relu, Slices { inputs: [input, share], outputs: [&mut *state] });
            gates.copy_from_slice(state);
        }
    }
}

pub fn backward<T: Scalar>(recurrence: &Recurrence<T>, grad: &[T]) -> Result<RecurrenceGradients<T>> {
    let Recurrence { scan, shape, weight, gates, before } = recurrence;
    let plan @ Plan { steps, hidden, width, state_len, load, .. } = Plan::new(scan, *shape);
    let weight = Packed::new(matrix_at(weight, weight.layout().offset))?;
    let (output_grads, final_grad) = grad.split_at(shape[0] * steps * hidden);
    let mut state = Tensor::from_slice(final_grad, [shape[0], state_len])?;
    let mut projected = Tensor::recycled(gates.shape())?;
    // Only a GRU treats the hidden state's share of a gate unlike the input's.
    let mut shares = (scan.cell == Cell::Gru).then(|| Tensor::recycled(gates.shape())).transpose()?;

    let mut share_parts = shares.as_mut().map(|shares| plan.parts(shares.storage_mut(), width));
    let parts = plan
        .parts(projected.storage_mut(), width)
        .map(|part| (part, share_parts.as_mut().and_then(Iterator::next)));
    let tasks =
        (0..).step_by(plan.rows).zip(state.storage_mut().chunks_mut(plan.rows * state_len)).zip(parts);
    share_load(load, tasks, |((first, state_grads), (input_grads, mut share_grads))| {
        let rows = state_grads.len() / state_len;
        let mut incoming = Scratch::new(state_len);
        for time in plan.times().rev() {
            for (row, state_grad) in state_grads.chunks_mut(state_len).enumerate() {
                let (at, global) = (row * steps + time, (first + row) * steps + time);
                let input_grad = nth_mut(input_grads, at, width);
                let share_grad = share_grads.as_mut().map_or(&mut [][..], |grads| nth_mut(grads, at, width));
                if plan.is_padding(first + row, time) {
                    input_grad.fill(T::zero());
                    share_grad.fill(T::zero());
                    continue;
                }
                incoming.copy_from_slice(state_grad);
                incoming
                    .iter_mut()
                    .zip(nth(output_grads, global, hidden))
                    .for_each(|(sum, &term)| *sum += term);
                let saved = [
                    nth(gates.dense_values(), global, width),
                    nth(before.dense_values(), global, 2 * hidden),
                ];
                step_backward(scan.cell, saved, &incoming, [input_grad, share_grad, state_grad]);
            }
            let share_grads = &share_grads.as_deref().unwrap_or(input_grads)[time * width..];
            let hidden_grads = MatrixMut::strided(state_grads, [rows, hidden], state_len);
            weight.multiply(
                Matrix::strided(share_grads, [rows, width], [steps * width, 1]),
                Addend::Output,
                hidden_grads,
            );
        }
    });
    drop(share_parts);
    let hidden_projection = shares.as_ref().unwrap_or(&projected).as_rows()?;
    Ok(RecurrenceGradients { projected, hidden_projection, state })
}

/// Undoes one step of one sequence. `state_grad` gets all but what passes through the weight.
fn step_backward<T: Scalar>(
    cell: Cell,
    [gates, before]: [&[T]; 2],
    incoming: &[T],
    [input_grad, share_grad, state_grad]: [&mut [T]; 3],
) {
    let [old_hidden, extra] = split(before);
    match cell {
        Cell::Lstm => {
            let ([i, f, g, o], [hidden, cell]) = (split(gates), split(incoming));
            let ([di, df, dg, d_o], [old_hidden, old_cell]) = (split_mut(input_grad), split_mut(state_grad));
            cell::lstm_gradient(Slices {
                inputs: [i, f, g, o, extra, hidden, cell],
                outputs: [di, df, dg, d_o, old_cell],
            });
            old_hidden.fill(T::zero());
        }
        Cell::Gru => {
            let ([r, z, n], [dr, dz, dn]) = (split(gates), split_mut(input_grad));
            let (shared, candidate) = share_grad.split_at_mut(2 * incoming.len());
            cell::gru_gradient(Slices {
                inputs: [r, z, n, extra, old_hidden, incoming],
                outputs: [dr, dz, dn, candidate, state_grad],
            });
            shared.copy_from_slice(&input_grad[..shared.len()]);
        }
        Cell::Tanh | Cell::Relu => {
            cell::elman_gradient(
                cell == Cell::Relu,
                Slices { inputs: [gates, incoming], outputs: [input_grad] },
            );
            state_grad.fill(T::zero());
        }
    }
}

fn nth<T>(values: &[T], n: usize, len: usize) -> &[T] {
    &values[n * len..][..len]
}

fn nth_mut<T>(values: &mut [T], n: usize, len: usize) -> &mut [T] {
    &mut values[n * len..][..len]
}

#[inline(always)]
fn split<T, const N: usize>(values: &[T]) -> [&[T]; N] {
    std::array::from_fn(|part| nth(values, part, values.len() / N))
}

#[inline(always)]
fn split_mut<T, const N: usize>(values: &mut [T]) -> [&mut [T]; N] {
    let mut parts = values.chunks_mut(values.len() / N);
    std::array::from_fn(|_| parts.next().expect("there are N parts"))
}
