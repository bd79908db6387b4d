//! Runs a derivative formula as `Variable` ops, so that it can be differentiated in turn.

use std::cell::RefCell;

use tensor_core::formula::{Binary, Comparison, Recorder, Slot, Unary};
use tensor_core::{Error, Float, Result, Tensor};

use crate::Variable;

/// The value of the formula that `trace` records, in the shape of the first input.
pub(super) fn replay<T: Float, const N: usize>(
    inputs: [&Variable<T>; N],
    trace: impl FnOnce(&dyn Recorder) -> Slot,
) -> Result<Variable<T>> {
    let tape = Tape { values: RefCell::new(inputs.map(Variable::clone).into()), error: RefCell::new(None) };
    let result = trace(&tape);
    match tape.error.into_inner() {
        Some(error) => Err(error),
        None => tape.values.into_inner()[result].expand(inputs[0].shape()),
    }
}

struct Tape<T: Float> {
    values: RefCell<Vec<Variable<T>>>,
    /// A formula cannot fail halfway, so an error waits here until it ends.
    error: RefCell<Option<Error>>,
}

impl<T: Float> Tape<T> {
    fn push(&self, op: impl FnOnce(&[Variable<T>]) -> Result<Variable<T>>) -> Slot {
        let mut values = self.values.borrow_mut();
        match op(&values) {
            Ok(value) => values.push(value),
            Err(error) => _ = self.error.borrow_mut().get_or_insert(error),
        }
        values.len() - 1
    }
}

impl<T: Float> Recorder for Tape<T> {
    fn constant(&self, value: f64) -> Slot {
        self.push(|_| Ok(Tensor::scalar(T::from_f64(value)).into()))
    }

    fn unary(&self, op: Unary, x: Slot) -> Slot {
        self.push(|values| values[x].unary(op))
    }

    fn binary(&self, op: Binary, a: Slot, b: Slot) -> Slot {
        self.push(|values| values[a].binary(op, &values[b]))
    }

    fn select(&self, op: Comparison, [left, right]: [Slot; 2], [if_true, if_false]: [Slot; 2]) -> Slot {
        self.push(|values| {
            values[if_true].where_(&values[left].compare(op, &values[right])?, &values[if_false])
        })
    }
}
