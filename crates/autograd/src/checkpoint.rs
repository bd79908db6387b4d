//! Activation checkpointing: trades a second forward pass for the memory of the first.

use std::collections::BTreeMap;

use tensor_core::{Float, Generator, Result, Tensor, bail, ensure};

use crate::engine::{self, Goal};
use crate::graph::{Op, Source, next_id};
use crate::rerun;
use crate::{Variable, enable_grad, is_grad_enabled};

/// `function(inputs)`, without keeping the values inside it. The backward pass runs it again.
///
/// The gradients are the same, for the parameters that `function` captures too. The second run draws
/// the same random numbers, sees each parameter as the first run did, and updates no running
/// statistics. If it still gives another result, say after a switch to eval mode, that is a `Graph` error.
///
/// ```
/// use autograd::{Tensor, Variable, checkpoint};
///
/// let x: Variable = Variable::parameter(Tensor::zeros([3]));
/// checkpoint(&[&x], |inputs| Ok(inputs[0].tanh().exp()))?.sum().backward()?;
/// assert_eq!(x.grad(), Some(Tensor::ones([3])));
/// # Ok::<(), autograd::Error>(())
/// ```
pub fn checkpoint<T: Float>(
    inputs: &[&Variable<T>],
    function: impl Fn(&[Variable<T>]) -> Result<Variable<T>> + Send + Sync + 'static,
) -> Result<Variable<T>> {
    let arguments: Vec<_> = inputs.iter().map(|input| input.snapshot()).collect();
    if !is_grad_enabled() {
        return function(&arguments);
    }
    let (first_id, generator) = (next_id(), Generator::with_current(|generator| generator.state()));
    let (result, reads) = rerun::first(|| function(&arguments));
    let (result, outside) = result.map(|result| (result.value(), sources_before(first_id, &result)))?;

    let ids: Vec<u64> = outside.keys().copied().collect();
    Ok(Op::from_sources("checkpoint", outside.into_values().map(Some)).record(
        result.clone(),
        move |grad, inputs| {
            let again = rerun::again(&reads, &generator, || enable_grad(|| function(&arguments)))?;
            check_repeated(&result, &again.tensor())?;
            let Some(root) = again.source() else { bail!(Graph, "the second run depends on no parameter") };
            let wanted =
                (0..ids.len()).filter(|&input| inputs.wants(input)).map(|input| ids[input]).collect();
            // The arguments are older than `first_id`, so what this frees is the second run's alone.
            let mut found =
                engine::run(root.clone(), grad, &Goal::boundary(&root, wanted, first_id), is_grad_enabled())?;
            for (input, id) in ids.iter().enumerate() {
                if let Some((_, gradient)) = found.remove(id) {
                    inputs.set(input, || Ok(gradient))?;
                }
            }
            Ok(())
        },
    ))
}

/// The sources from before `first_id` that `result` reaches through newer ones alone.
fn sources_before<T: Float>(first_id: u64, result: &Variable<T>) -> BTreeMap<u64, Source<T>> {
    let root = result.source();
    let mut reached = engine::reachable(root.iter(), |source| source.id() >= first_id);
    reached.retain(|&id, _| id < first_id);
    reached.into_iter().map(|(id, source)| (id, source.clone())).collect()
}

fn check_repeated<T: Float>(first: &Tensor<T>, second: &Tensor<T>) -> Result<()> {
    let is_same = first.shape() == second.shape() && first.eq(second)?.logical_or(&first.isnan())?.all();
    ensure!(is_same, Graph, "the function gave another result when it was run again");
    Ok(())
}
