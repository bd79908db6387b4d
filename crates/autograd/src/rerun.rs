//! Lets a checkpointed function run a second time as it ran the first.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tensor_core::{Float, Generator, GeneratorState, Tensor};

use crate::graph::next_id;

/// The values that a run read from each leaf, in order. They are tensors of either float type.
pub(crate) type Reads = HashMap<u64, VecDeque<Arc<dyn Any + Send + Sync>>>;

struct Run {
    is_repeat: bool,
    /// A leaf that is newer belongs to this run alone, so nothing is gained by keeping its value.
    first_id: u64,
    reads: Reads,
}

thread_local! {
    /// The checkpointed functions that this thread is inside, outermost first.
    static RUNS: RefCell<Vec<Run>> = const { RefCell::new(Vec::new()) };
}

/// Whether this thread is inside the second run of a [`checkpoint`](crate::checkpoint).
///
/// Leaves ignore writes there by themselves. A layer with other state that `forward` changes,
/// such as a counter, should leave it alone too.
pub fn is_recomputing() -> bool {
    RUNS.with_borrow(|runs| runs.iter().any(|run| run.is_repeat))
}

/// Runs `action` and notes what it reads.
pub(crate) fn first<R>(action: impl FnOnce() -> R) -> (R, Reads) {
    let _guard = Guard::enter(Run { is_repeat: false, first_id: next_id(), reads: Reads::new() }, None);
    let result = action();
    (
        result,
        RUNS.with_borrow_mut(|runs| {
            std::mem::take(&mut runs.last_mut().expect("the guard holds a run").reads)
        }),
    )
}

/// Runs `action` with the reads and the random numbers of its first run.
pub(crate) fn again<R>(reads: &Reads, generator: &GeneratorState, action: impl FnOnce() -> R) -> R {
    let outer =
        Generator::with_current(|current| std::mem::replace(current, Generator::from_state(generator)));
    let _guard =
        Guard::enter(Run { is_repeat: true, first_id: next_id(), reads: reads.clone() }, Some(outer));
    action()
}

/// What a read of the leaf `id`, whose value is now `value`, should see.
#[inline]
pub(crate) fn read<T: Float>(id: u64, mut value: Tensor<T>) -> Tensor<T> {
    RUNS.with_borrow_mut(|runs| {
        for run in runs.iter_mut().filter(|run| id < run.first_id) {
            let reads = run.reads.entry(id).or_default();
            if !run.is_repeat {
                reads.push_back(Arc::new(value.clone()));
            } else if let Some(earlier) = reads.pop_front() {
                value = earlier.downcast_ref::<Tensor<T>>().expect("a leaf keeps its type").clone();
            }
        }
    });
    value
}

/// Ends a run, after a panic too, and gives the thread its own generator back.
struct Guard(Option<Generator>);

impl Guard {
    fn enter(run: Run, outer: Option<Generator>) -> Self {
        RUNS.with_borrow_mut(|runs| runs.push(run));
        Self(outer)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        RUNS.with_borrow_mut(Vec::pop);
        if let Some(outer) = self.0.take() {
            Generator::with_current(|current| *current = outer);
        }
    }
}
