//! Recurrent layers. `m` counts the steps.

use nn::prelude::*;

use crate::table::{Check, Row};

/// Python for `layer(x, $state)` on rows of the [`lengths`], as the outputs and then the state in one vector.
macro_rules! packed {
    ($state:literal) => {
        concat!(
            "(lambda y, state: torch.cat([",
            "nn.utils.rnn.pad_packed_sequence(y, True, total_length=m)[0].flatten(), ",
            "*(part.flatten() for part in state)]))(*layer(nn.utils.rnn.pack_padded_sequence(",
            "x, [1 + (1 + row) % m for row in range(b)], True, False), ",
            $state,
            "))"
        )
    };
}

pub fn rows() -> Vec<Row> {
    let rows = [
        layer!("Rnn", (x: real("bmk")) => |k, n| new Rnn::<T>::new(k, n)?, "nn.RNN(k, n, batch_first=True)";
            layer => layer.forward(x), "layer(x)[0]"),
        layer!("Lstm", (x: real("bm2")) => |n| new Lstm::<T>::new(2, n)?, "nn.LSTM(2, n, batch_first=True)";
            layer => layer.forward(x), "layer(x)[0]"),
        layer!("Gru", (x: real("bm2")) => |n| new Gru::<T>::new(2, n)?, "nn.GRU(2, n, batch_first=True)";
            layer => layer.forward(x), "layer(x)[0]"),
        layer!("Rnn relu, stacked, padded", (x: real("bm2"), h: real("4b3"))
            => new Rnn::<T>::builder(2, 3).nonlinearity(Nonlinearity::Relu).num_layers(2)
                .bidirectional(true).build()?,
            "nn.RNN(2, 3, 2, 'relu', batch_first=True, bidirectional=True)";
            layer => layer.forward_with(x, Some(h), Some(&lengths(x)?)).and_then(|(y, h)| joined(&[y, h])),
            packed!("h")),
        layer!("Lstm stacked, padded", (x: real("bm3"), h: real("4b2"), c: real("4b2"))
            => new Lstm::<T>::builder(3, 2).num_layers(2).bidirectional(true).build()?,
            "nn.LSTM(3, 2, 2, batch_first=True, bidirectional=True)";
            layer => layer.forward_with(x, Some(&(h.clone(), c.clone())), Some(&lengths(x)?))
                .and_then(|(y, (h, c))| joined(&[y, h, c])),
            packed!("(h, c)")),
        layer!("Gru stacked, padded", (x: real("bm3"), h: real("4b2"))
            => new Gru::<T>::builder(3, 2).num_layers(2).bidirectional(true).build()?,
            "nn.GRU(3, 2, 2, batch_first=True, bidirectional=True)";
            layer => layer.forward_with(x, Some(h), Some(&lengths(x)?)).and_then(|(y, h)| joined(&[y, h])),
            packed!("h")),
        layer!("Lstm unbatched, no bias", (x: real("53"), h: real("22"), c: real("22"))
            => new Lstm::<T>::builder(3, 2).num_layers(2).bias(false).build()?,
            "nn.LSTM(3, 2, 2, bias=False)";
            layer => layer.forward_with(x, Some(&(h.clone(), c.clone())), None)
                .and_then(|(y, (h, c))| Variable::cat(&[&y, &h, &c], 0)),
            "(lambda y, state: torch.cat([y, *state]))(*layer(x, (h, c)))"),
        layer!("Gru final state, no bias", (x: real("bm3"))
            => new Gru::<T>::builder(3, 2).bidirectional(true).bias(false).build()?,
            "nn.GRU(3, 2, bias=False, batch_first=True, bidirectional=True)";
            layer => layer.forward_with(x, None, None)?.1, "layer(x)[1]"),
        // With certain dropout, PyTorch's other random numbers make no difference.
        layer!("Gru dropout between layers", (x: real("bm3"))
            => new Gru::<T>::builder(3, 2).num_layers(2).dropout(1.0).build()?,
            "nn.GRU(3, 2, 2, dropout=1.0, batch_first=True)";
            layer => layer.forward_with(x, None, None).and_then(|(y, h)| joined(&[y, h])),
            "torch.cat([part.flatten() for part in layer(x)])"),
    ];
    rows.into_iter().map(|row| row.check(Check::FirstOrder)).collect()
}

/// Lengths from 1 to all the steps, in no order.
fn lengths<T: Float>(x: &Variable<T>) -> Result<Vec<usize>> {
    let steps = x.size(1)?;
    Ok((0..x.size(0)?).map(|row| 1 + (1 + row) % steps).collect())
}

fn joined<T: Float>(parts: &[Variable<T>]) -> Result<Variable<T>> {
    let vectors = parts.iter().map(|part| part.flatten(0, -1)).collect::<Result<Vec<_>>>()?;
    Variable::cat(&vectors, 0)
}
