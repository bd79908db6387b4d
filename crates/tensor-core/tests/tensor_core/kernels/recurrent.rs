use proptest::sample::select;
use tensor_core::fused::{Cell, Recurrence, Scan};
use tensor_core::{Float, Result, Tensor};

use super::slopes::Run;
use super::{Draw, around, holds};

/// The next state, from the gates' shares of the input and of the hidden state.
fn step(cell: Cell, x: &[Tensor<f64>], h: &[Tensor<f64>], state: &[Tensor<f64>]) -> Result<Tensor<f64>> {
    let sum = |gate: usize| &x[gate] + &h[gate];
    Ok(match cell {
        Cell::Tanh => sum(0).tanh(),
        Cell::Relu => sum(0).relu(),
        Cell::Gru => {
            let (update, candidate) = (sum(1).sigmoid(), (&x[2] + sum(0).sigmoid() * &h[2]).tanh());
            (1.0 - &update) * candidate + update * &state[0]
        }
        Cell::Lstm => {
            let memory = sum(1).sigmoid() * &state[1] + sum(0).sigmoid() * sum(2).tanh();
            Tensor::cat(&[&(sum(3).sigmoid() * memory.tanh()), &memory], 1)?
        }
    })
}

/// The inputs are the projected input, the weight, the initial state and perhaps the bias.
fn reference(scan: &Scan, inputs: &[Tensor<f64>]) -> Result<Tensor<f64>> {
    let (projected, weight, mut state) = (&inputs[0], &inputs[1], inputs[2].clone());
    let (batch, steps, hidden) = (projected.size(0)?, projected.size(1)?, weight.size(1)?);
    let mut outputs = Tensor::zeros([batch, steps, hidden]);
    for count in 0..steps {
        let time = if scan.reverse { steps - 1 - count } else { count };
        let is_padding = |row: usize| scan.lengths.as_ref().is_some_and(|lengths| time >= lengths[row]);
        let is_padding = Tensor::from_fn([batch, 1], is_padding)?;
        let parts = state.split(hidden, 1)?;
        let shares = parts[0].linear(weight, inputs.get(3))?.split(hidden, 1)?;
        let next = step(scan.cell, &projected.select(1, time)?.split(hidden, 1)?, &shares, &parts)?;
        let output = next.narrow(1, 0, hidden)?.masked_fill(&is_padding, 0.0)?;
        outputs += output.unsqueeze(1)?.pad(1, time, steps - 1 - time, 0.0)?;
        state = state.where_(&is_padding, &next)?;
    }
    Tensor::cat(&[&outputs.flatten(0, -1)?, &state.flatten(0, -1)?], 0)
}

#[test]
fn recurrence_and_its_gradients() {
    let cells = select(&[Cell::Tanh, Cell::Relu, Cell::Gru, Cell::Lstm][..]);
    let sizes = [around(&[1, 4, 8, 13, 32]), around(&[1, 3, 5]), around(&[2, 4, 8, 16, 32, 64, 128])];
    holds(60, (cells, sizes), [check::<f32>, check::<f64>]);
}

fn check<T: Float>(draw: &mut Draw, (cell, [batch, steps, hidden]): (Cell, [usize; 3])) -> Result<()> {
    let width = cell.gates() * hidden;
    let mut inputs = vec![
        draw.reals::<T>(&[batch, steps, width])?.0,
        draw.view(&[width, hidden], |uniform| (2.0 * uniform - 1.0) / hidden as f64)?.0,
        draw.reals(&[batch, cell.states() * hidden])?.0,
    ];
    if !draw.one_in(3) {
        inputs.push(draw.reals(&[width])?.0);
    }
    let lengths = draw.one_in(2).then(|| (0..batch).map(|_| draw.below(steps + 1)).collect());
    let scan = Scan { cell, reverse: draw.one_in(2), lengths };

    let (output, recurrence) =
        Recurrence::run(scan.clone(), &inputs[0], &inputs[1], inputs.get(3), &inputs[2])?;
    let upstream = draw.reals(output.shape())?.0;
    let found = recurrence.gradients(&upstream)?;
    let of_weight = recurrence.weight_gradient(&found)?;
    let mut gradients = vec![found.projected, of_weight, found.state, found.hidden_projection];
    gradients.truncate(inputs.len());
    Run { inputs: &inputs, output, upstream, gradients }
        .assert_matches(draw, |inputs| reference(&scan, inputs))
}
