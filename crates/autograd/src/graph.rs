//! The recorded graph, and how an op adds itself to it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use smallvec::SmallVec;
use tensor_core::shape::{Dims, copy_dims};
use tensor_core::{Float, Result, Tensor, bail};

use crate::engine::Goal;
use crate::variable::Leaf;
use crate::{Variable, is_grad_enabled, no_grad};

/// One entry for each input of an op.
type PerInput<E> = SmallVec<E, 3>;

/// Turns the gradient of an op's result into those of its inputs.
type Rule<T> = dyn Fn(Variable<T>, &mut Inputs<'_, T>) -> Result<()> + Send + Sync;

/// Ids grow with time, so a node's id is larger than those of all that it depends on.
pub(crate) fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Where a gradient goes.
#[derive(Clone)]
pub(crate) enum Source<T: Float> {
    Leaf(Arc<Leaf<T>>),
    Node(Arc<Node<T>>),
}

impl<T: Float> Source<T> {
    pub fn id(&self) -> u64 {
        match self {
            Self::Leaf(leaf) => leaf.id,
            Self::Node(node) => node.id,
        }
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Leaf(leaf) => &leaf.shape,
            Self::Node(node) => &node.shape,
        }
    }
}

/// One recorded op.
pub(crate) struct Node<T: Float> {
    id: u64,
    pub name: &'static str,
    shape: Dims,
    pub inputs: PerInput<Option<Source<T>>>,
    /// Holds the saved tensors. `None` once a backward pass has freed them.
    rule: RwLock<Option<Box<Rule<T>>>>,
}

impl<T: Float> Node<T> {
    /// Runs the rule, and leaves in `grads` the gradient of each input that `goal` wants.
    pub fn differentiate(
        self: &Arc<Self>,
        grad: Variable<T>,
        goal: &Goal,
        keep_graph: bool,
        grads: &mut Vec<Option<Variable<T>>>,
    ) -> Result<()> {
        grads.resize_with(self.inputs.len(), || None);
        let mut inputs = Inputs { node: self, goal, grads };
        let run = |rule: Option<&Rule<T>>| match rule {
            Some(rule) => rule(grad, &mut inputs),
            None => bail!(
                Graph,
                "an earlier backward pass has freed this graph: use `backward_keep_graph` for all but the last"
            ),
        };
        if keep_graph {
            run(self.rule.read().unwrap_or_else(PoisonError::into_inner).as_deref())
        } else {
            let rule = self.rule.write().unwrap_or_else(PoisonError::into_inner).take();
            run(rule.as_deref())
        }
    }

    /// Moves out the edges to other nodes.
    fn release(&mut self, edges: &mut PerInput<Arc<Self>>) {
        // The rule's snapshots point at the same sources, so they go first.
        *self.rule.get_mut().unwrap_or_else(PoisonError::into_inner) = None;
        while let Some(input) = self.inputs.pop() {
            if let Some(Source::Node(node)) = input {
                edges.push(node);
            }
        }
    }
}

// A loop, because recursion would overflow the stack on a deep graph.
impl<T: Float> Drop for Node<T> {
    #[inline]
    fn drop(&mut self) {
        if self.inputs.is_empty() {
            return;
        }
        let mut edges = PerInput::new();
        self.release(&mut edges);
        while let Some(edge) = edges.pop() {
            if let Some(orphan) = &mut Arc::into_inner(edge) {
                orphan.release(&mut edges);
            }
        }
    }
}

/// Collects the gradients that a rule computes.
pub(crate) struct Inputs<'a, T: Float> {
    node: &'a Arc<Node<T>>,
    goal: &'a Goal,
    grads: &'a mut [Option<Variable<T>>],
}

impl<T: Float> Inputs<'_, T> {
    pub fn wants(&self, input: usize) -> bool {
        matches!(self.node.inputs.get(input), Some(Some(source)) if self.goal.wants(source))
    }

    /// Computes an input's gradient if anybody wants it. The engine undoes any broadcasting.
    #[inline]
    pub fn set(&mut self, input: usize, gradient: impl FnOnce() -> Result<Variable<T>>) -> Result<()> {
        if self.wants(input) {
            self.grads[input] = Some(gradient()?);
        }
        Ok(())
    }

    /// The shape of an input that is wanted.
    pub fn shape(&self, input: usize) -> Dims {
        copy_dims(self.node.inputs[input].as_ref().expect("a wanted input has a source").shape())
    }

    /// Puts the op's saved result back in its place in the graph. A rule that kept the variable
    /// itself would make a reference cycle.
    pub fn output(&self, value: &Tensor<T>) -> Variable<T> {
        Variable::fixed(value.clone(), Some(Source::Node(Arc::clone(self.node))))
    }
}

/// An op that is about to be recorded.
pub(crate) struct Op<T: Float> {
    name: &'static str,
    /// Empty if there is nothing to record.
    inputs: PerInput<Option<Source<T>>>,
}

impl<T: Float> Op<T> {
    pub fn new<'a>(name: &'static str, inputs: impl IntoIterator<Item = &'a Variable<T>>) -> Self {
        Self::with_optional(name, inputs.into_iter().map(Some))
    }

    /// For ops with inputs that may be absent, such as a bias.
    pub fn with_optional<'a>(
        name: &'static str,
        inputs: impl IntoIterator<Item = Option<&'a Variable<T>>>,
    ) -> Self {
        Self::from_sources(name, inputs.into_iter().map(|input| input?.source()))
    }

    #[inline]
    pub fn from_sources(name: &'static str, sources: impl IntoIterator<Item = Option<Source<T>>>) -> Self {
        let mut inputs = PerInput::new();
        if is_grad_enabled() {
            sources.into_iter().for_each(|source| inputs.push(source));
        }
        Self { name, inputs }
    }

    /// Whether a gradient may be asked for this input, and so whether to save what that needs.
    pub fn tracks(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(Option::is_some)
    }

    pub fn is_tracked(&self) -> bool {
        self.inputs.iter().any(Option::is_some)
    }

    /// The op's result, with a rule written in `Variable` ops, which can be differentiated in turn.
    #[inline]
    pub fn record(
        self,
        value: Tensor<T>,
        rule: impl Fn(Variable<T>, &mut Inputs<'_, T>) -> Result<()> + Send + Sync + 'static,
    ) -> Variable<T> {
        if !self.is_tracked() {
            return value.into();
        }
        let node = Node {
            id: next_id(),
            name: self.name,
            shape: copy_dims(value.shape()),
            inputs: self.inputs,
            rule: RwLock::new(Some(Box::new(rule))),
        };
        Variable::fixed(value, Some(Source::Node(Arc::new(node))))
    }

    /// [`record`](Self::record) for a rule that has no derivative. Asking for one is an error.
    pub fn record_first_order(
        self,
        value: Tensor<T>,
        rule: impl Fn(Variable<T>, &mut Inputs<'_, T>) -> Result<()> + Send + Sync + 'static,
    ) -> Variable<T> {
        let name = self.name;
        self.record(value, move |grad, inputs| {
            let upstream = grad.source();
            no_grad(|| rule(grad, inputs))?;
            for slot in inputs.grads.iter_mut().filter(|_| is_grad_enabled()) {
                let sources = inputs.node.inputs.iter().chain([&upstream]).cloned();
                *slot = slot.take().map(|gradient| {
                    Op::from_sources(name, sources).record(gradient.into_tensor(), |_, _| {
                        bail!(Graph, "this op has no second derivative")
                    })
                });
            }
            Ok(())
        })
    }
}
