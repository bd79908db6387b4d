//! The backward pass. It names no op.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tensor_core::shape::same_dims;
use tensor_core::{Float, Result};

use crate::graph::{Node, Source};
use crate::{Variable, is_grad_enabled};

/// Gradients by the id of their source.
pub(crate) type Gradients<T> = BTreeMap<u64, (Source<T>, Variable<T>)>;

/// Which gradients a pass is after.
pub(crate) enum Goal {
    AllLeaves,
    Only {
        targets: BTreeSet<u64>,
        /// The targets, and the nodes through which the root reaches one.
        on_the_way: BTreeSet<u64>,
        /// The pass enters no node older than this.
        first_id: u64,
    },
}

impl Goal {
    /// Those of `targets` that `root` depends on.
    pub fn only<T: Float>(root: &Source<T>, targets: BTreeSet<u64>) -> Self {
        let oldest = targets.first().copied().unwrap_or(u64::MAX);
        Self::boundary(root, targets, oldest)
    }

    /// [`only`](Self::only), without passing through any node older than `first_id`.
    pub fn boundary<T: Float>(root: &Source<T>, targets: BTreeSet<u64>, first_id: u64) -> Self {
        let is_new = |source: &Source<T>| source.id() >= first_id;
        let mut on_the_way = BTreeSet::new();
        for (id, source) in reachable([root], is_new) {
            let leads_on = is_new(source) && inputs_of(source).any(|input| on_the_way.contains(&input.id()));
            if leads_on || targets.contains(&id) {
                on_the_way.insert(id);
            }
        }
        Self::Only { targets, on_the_way, first_id }
    }

    pub fn wants<T: Float>(&self, source: &Source<T>) -> bool {
        match (self, source) {
            (Self::AllLeaves, Source::Leaf(leaf)) => leaf.requires_grad(),
            (Self::AllLeaves, Source::Node(_)) => true,
            (Self::Only { on_the_way, .. }, _) => on_the_way.contains(&source.id()),
        }
    }

    fn enters(&self, id: u64) -> bool {
        !matches!(self, Self::Only { first_id, .. } if id < *first_id)
    }

    fn is_target(&self, id: u64) -> bool {
        matches!(self, Self::Only { targets, .. } if targets.contains(&id))
    }
}

/// The sources that `roots` lead to, by id, going on only from those that `enters` accepts.
pub(crate) fn reachable<'a, T: Float>(
    roots: impl IntoIterator<Item = &'a Source<T>>,
    enters: impl Fn(&Source<T>) -> bool,
) -> BTreeMap<u64, &'a Source<T>> {
    let (mut reached, mut unvisited) = (BTreeMap::new(), Vec::from_iter(roots));
    while let Some(source) = unvisited.pop() {
        if reached.insert(source.id(), source).is_none() && enters(source) {
            unvisited.extend(inputs_of(source));
        }
    }
    reached
}

fn inputs_of<T: Float>(source: &Source<T>) -> impl Iterator<Item = &Source<T>> {
    let inputs = match source {
        Source::Leaf(_) => &[],
        Source::Node(node) => node.inputs.as_slice(),
    };
    inputs.iter().flatten()
}

/// Sends `seed` back from `root`. While the thread is recording, the pass itself is recorded.
pub(crate) fn run<T: Float>(
    root: Source<T>,
    seed: Variable<T>,
    goal: &Goal,
    keep_graph: bool,
) -> Result<Gradients<T>> {
    let (pending, collected, grads) = (Gradients::new(), Gradients::new(), Vec::new());
    let mut pass = Pass { goal, keep_graph, newest: None, pending, collected, grads };
    if goal.wants(&root) {
        pass.send(root, seed)?;
    }
    // The newest node's gradient is complete: nothing that is left can depend on it.
    while let Some((source, grad)) = pass.newest.take().or_else(|| Some(pass.pending.pop_last()?.1)) {
        let id = source.id();
        if goal.is_target(id) {
            pass.collected.insert(id, (source.clone(), grad.clone()));
        }
        if let (Source::Node(node), true) = (source, goal.enters(id)) {
            pass.through(&node, grad)
                .map_err(|error| error.context(format_args!("backward through {}", node.name)))?;
        }
    }
    Ok(pass.collected)
}

struct Pass<'a, T: Float> {
    goal: &'a Goal,
    keep_graph: bool,
    /// The next node, while it is the only one: a chain of ops then never touches `pending`.
    newest: Option<(Source<T>, Variable<T>)>,
    /// The nodes that are still to be passed through.
    pending: Gradients<T>,
    collected: Gradients<T>,
    /// What a rule gives for each input. It is all `None` between nodes.
    grads: Vec<Option<Variable<T>>>,
}

impl<T: Float> Pass<'_, T> {
    fn through(&mut self, node: &Arc<Node<T>>, grad: Variable<T>) -> Result<()> {
        if !node.inputs.iter().flatten().any(|source| self.goal.wants(source)) {
            return Ok(());
        }
        node.differentiate(grad, self.goal, self.keep_graph, &mut self.grads)?;
        for (number, input) in node.inputs.iter().enumerate() {
            if let (Some(source), Some(grad)) = (input, self.grads[number].take()) {
                let shape = source.shape();
                let grad = if same_dims(grad.shape(), shape) { grad } else { grad.sum_to_shape(shape)? };
                self.send(source.clone(), grad)?;
            }
        }
        Ok(())
    }

    /// A leaf that is wanted is wanted for itself.
    #[inline]
    fn send(&mut self, source: Source<T>, grad: Variable<T>) -> Result<()> {
        if let Source::Leaf(_) = source {
            return add(&mut self.collected, source, grad);
        }
        match self.newest.take() {
            None if self.pending.is_empty() => self.newest = Some((source, grad)),
            earlier => {
                self.pending.extend(earlier.map(|entry| (entry.0.id(), entry)));
                add(&mut self.pending, source, grad)?;
            }
        }
        Ok(())
    }
}

fn add<T: Float>(sums: &mut Gradients<T>, source: Source<T>, grad: Variable<T>) -> Result<()> {
    let id = source.id();
    let sum = match sums.entry(id) {
        Entry::Vacant(entry) => {
            entry.insert((source, grad));
            return Ok(());
        }
        Entry::Occupied(entry) if is_grad_enabled() => entry.get().1.try_add(&grad)?,
        Entry::Occupied(entry) => entry.remove().1.into_tensor().accumulate(grad.into_tensor())?.into(),
    };
    sums.insert(id, (source, sum));
    Ok(())
}
