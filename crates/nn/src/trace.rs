//! What happens around a layer's forward pass: naming it in errors, and noting its output's shape.

use std::cell::{Cell, RefCell};

use crate::outline::LayerId;
use crate::{Float, Layer, Result, Variable};

/// One forward pass of one layer.
pub(crate) struct Call {
    pub layer: LayerId,
    pub shape: Vec<usize>,
}

thread_local! {
    // Apart from `CALLS` because it needs no destructor, which makes reading it one instruction.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static CALLS: RefCell<Vec<Call>> = const { RefCell::new(Vec::new()) };
}

/// Runs the body of a built-in layer's `forward`. An error starts with the layer's label.
#[inline]
pub(crate) fn run<T: Float>(
    layer: &impl Layer,
    forward: impl FnOnce() -> Result<Variable<T>>,
) -> Result<Variable<T>> {
    traced(layer, forward).map_err(|error| error.context(layer.outline().into_id().label))
}

/// Runs `forward`, and notes the call if [`record`] is running.
#[inline]
pub(crate) fn traced<T: Float>(
    layer: &(impl Layer + ?Sized),
    forward: impl FnOnce() -> Result<Variable<T>>,
) -> Result<Variable<T>> {
    if IS_RECORDING.get() { noted(layer, forward) } else { forward() }
}

#[cold]
fn noted<T: Float>(
    layer: &(impl Layer + ?Sized),
    forward: impl FnOnce() -> Result<Variable<T>>,
) -> Result<Variable<T>> {
    let earlier_calls = calls_so_far();
    let output = forward()?;
    note(Call { layer: layer.outline().into_id(), shape: output.shape().to_vec() }, earlier_calls);
    Ok(output)
}

fn calls_so_far() -> usize {
    CALLS.with_borrow(Vec::len)
}

fn note(call: Call, earlier_calls: usize) {
    CALLS.with_borrow_mut(|calls| {
        // A container notes its children, since a user's layer does not note itself. A built-in one has.
        if calls[earlier_calls..].last().is_some_and(|last| last.layer == call.layer) {
            calls.pop();
        }
        calls.push(call);
    });
}

/// The calls that `action` makes on this thread, in the order that they end.
pub(crate) fn record<R>(action: impl FnOnce() -> Result<R>) -> Result<Vec<Call>> {
    struct Restore(bool, Vec<Call>);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_RECORDING.set(self.0);
            CALLS.set(std::mem::take(&mut self.1));
        }
    }

    let _outer = Restore(IS_RECORDING.replace(true), CALLS.take());
    action()?;
    Ok(CALLS.take())
}
