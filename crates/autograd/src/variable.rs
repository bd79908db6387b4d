//! A tensor with a place in a graph.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display, Formatter};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};

use smallvec::SmallVec;
use tensor_core::formula::Update;
use tensor_core::shape::Dims;
use tensor_core::{Device, Float, Result, Tensor, bail, ensure};

use crate::graph::{Source, next_id};
use crate::{is_grad_enabled, is_recomputing, rerun};

/// A tensor that remembers how it was computed, so that it can be differentiated.
///
/// A *leaf* is made by [`parameter`](Self::parameter) or [`constant`](Self::constant). Its value can
/// be replaced, and a clone is the same variable. The result of an op never changes.
#[derive(Clone)]
pub struct Variable<T: Float = f32>(Kind<T>);

#[derive(Clone)]
enum Kind<T: Float> {
    Leaf(Arc<Leaf<T>>),
    Fixed { value: Tensor<T>, source: Option<Source<T>> },
}

pub(crate) struct Leaf<T: Float> {
    pub id: u64,
    pub shape: Dims,
    value: RwLock<Tensor<T>>,
    grad: Mutex<Option<Tensor<T>>>,
    requires_grad: AtomicBool,
}

// A lock is poisoned only by a panic between two whole values, so its contents are still good.
impl<T: Float> Leaf<T> {
    fn value(&self) -> Tensor<T> {
        rerun::read(self.id, self.value.read().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn value_mut(&self) -> RwLockWriteGuard<'_, Tensor<T>> {
        self.value.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn grad(&self) -> MutexGuard<'_, Option<Tensor<T>>> {
        self.grad.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn requires_grad(&self) -> bool {
        self.requires_grad.load(Ordering::Relaxed)
    }

    /// Adopts the first gradient without a copy.
    pub fn add_to_grad(&self, gradient: Tensor<T>) -> Result<()> {
        match &mut *self.grad() {
            Some(sum) => Tensor::update(Update::Add, &mut [sum], &[&gradient])?,
            empty => *empty = Some(gradient),
        }
        Ok(())
    }
}

impl<T: Float> Variable<T> {
    /// A leaf that wants a gradient.
    pub fn parameter(value: Tensor<T>) -> Self {
        Self::new_leaf(value, true)
    }

    /// A leaf that wants no gradient.
    pub fn constant(value: Tensor<T>) -> Self {
        Self::new_leaf(value, false)
    }

    /// The size of each dim.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        match &self.0 {
            Kind::Leaf(leaf) => &leaf.shape,
            Kind::Fixed { value, .. } => value.shape(),
        }
    }

    /// The value as it is now. Later updates do not change the tensor that you get.
    pub fn value(&self) -> Tensor<T> {
        self.tensor().into_owned()
    }

    /// The value of a variable that has exactly one element.
    pub fn item(&self) -> Result<T> {
        self.tensor().item()
    }

    /// Where the value lives.
    pub fn device(&self) -> Device {
        self.tensor().device()
    }

    /// Replaces a leaf's value by one of the same shape. Graphs made before keep the old value.
    ///
    /// The leaf keeps its memory order, which a layer may have chosen for speed.
    pub fn set_value(&self, value: Tensor<T>) -> Result<()> {
        self.check_shape("set_value", &value)?;
        let mut current = self.leaf("set_value")?.value_mut();
        if !is_recomputing() {
            *current = value.with_layout_of(&current)?;
        }
        Ok(())
    }

    /// Runs [`Tensor::update`] with this leaf's value as the first target and `state` as the others.
    pub fn update(&self, op: Update, state: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()> {
        let mut value = self.leaf("update")?.value_mut();
        if is_recomputing() {
            return Ok(());
        }
        let mut targets = SmallVec::<&mut Tensor<T>, 5>::new();
        targets.push(&mut value);
        targets.extend(state.iter_mut().map(|tensor| &mut **tensor));
        Tensor::update(op, &mut targets, inputs)
    }

    /// The sum of the gradients that [`backward`](Self::backward) has brought to this leaf.
    pub fn grad(&self) -> Option<Tensor<T>> {
        self.as_leaf()?.grad().clone()
    }

    /// Replaces a leaf's gradient by one of the same shape.
    pub fn set_grad(&self, grad: Tensor<T>) -> Result<()> {
        self.check_shape("set_grad", &grad)?;
        *self.leaf("set_grad")?.grad() = Some(grad);
        Ok(())
    }

    /// Sets the gradient back to `None`.
    pub fn zero_grad(&self) {
        if let Some(leaf) = self.as_leaf() {
            *leaf.grad() = None;
        }
    }

    /// Whether gradients flow to or through this variable.
    pub fn requires_grad(&self) -> bool {
        match &self.0 {
            Kind::Leaf(leaf) => leaf.requires_grad(),
            Kind::Fixed { source, .. } => source.is_some(),
        }
    }

    /// Freezes or unfreezes a leaf. Freezing drops its gradient, so that no optimizer applies it.
    pub fn set_requires_grad(&self, requires_grad: bool) -> Result<()> {
        self.leaf("set_requires_grad")?.requires_grad.store(requires_grad, Ordering::Relaxed);
        if !requires_grad {
            self.zero_grad();
        }
        Ok(())
    }

    /// A new constant with this value, cut off from the graph.
    pub fn detach(&self) -> Self {
        Self::constant(self.value())
    }

    /// A number that a leaf shares with its clones alone, or `None` for the result of an op.
    pub fn leaf_id(&self) -> Option<u64> {
        self.as_leaf().map(|leaf| leaf.id)
    }

    fn new_leaf(value: Tensor<T>, requires_grad: bool) -> Self {
        Self(Kind::Leaf(Arc::new(Leaf {
            id: next_id(),
            shape: Dims::from(value.shape()),
            value: RwLock::new(value),
            grad: Mutex::new(None),
            requires_grad: AtomicBool::new(requires_grad),
        })))
    }

    fn as_leaf(&self) -> Option<&Leaf<T>> {
        match &self.0 {
            Kind::Leaf(leaf) => Some(leaf),
            Kind::Fixed { .. } => None,
        }
    }

    fn leaf(&self, op: &str) -> Result<&Leaf<T>> {
        match self.as_leaf() {
            Some(leaf) => Ok(leaf),
            None => bail!(Graph, "{op}: expected a parameter or a constant, got the result of an op"),
        }
    }

    fn check_shape(&self, op: &str, tensor: &Tensor<T>) -> Result<()> {
        let (needed, given) = (self.shape(), tensor.shape());
        ensure!(needed == given, Shape, "{op}: expected shape {needed:?}, got {given:?}");
        Ok(())
    }
}

/// What ops and the engine use.
impl<T: Float> Variable<T> {
    pub(crate) fn fixed(value: Tensor<T>, source: Option<Source<T>>) -> Self {
        Self(Kind::Fixed { value, source })
    }

    /// The value of this moment with the same place in the graph. A backward rule keeps snapshots
    /// and never a leaf itself, which an optimizer may change before the rule runs.
    pub(crate) fn snapshot(&self) -> Self {
        Self::fixed(self.value(), if is_grad_enabled() { self.source() } else { None })
    }

    pub(crate) fn tensor(&self) -> Cow<'_, Tensor<T>> {
        match &self.0 {
            Kind::Leaf(leaf) => Cow::Owned(leaf.value()),
            Kind::Fixed { value, .. } => Cow::Borrowed(value),
        }
    }

    pub(crate) fn into_tensor(self) -> Tensor<T> {
        match self.0 {
            Kind::Leaf(leaf) => leaf.value(),
            Kind::Fixed { value, .. } => value,
        }
    }

    /// Where this variable's gradient goes, if it wants one.
    pub(crate) fn source(&self) -> Option<Source<T>> {
        match &self.0 {
            Kind::Leaf(leaf) => leaf.requires_grad().then(|| Source::Leaf(Arc::clone(leaf))),
            Kind::Fixed { source, .. } => source.clone(),
        }
    }
}

/// A value outside any graph. Unlike [`Variable::constant`], it cannot be set later.
impl<T: Float> From<Tensor<T>> for Variable<T> {
    fn from(value: Tensor<T>) -> Self {
        Self::fixed(value, None)
    }
}

impl<T: Float> Display for Variable<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.tensor(), f)
    }
}

impl<T: Float> Debug for Variable<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.source() {
            Some(Source::Leaf(_)) => write!(f, "parameter ")?,
            Some(Source::Node(node)) => write!(f, "result of {}: ", node.name)?,
            None => write!(f, "constant ")?,
        }
        Debug::fmt(&self.tensor(), f)
    }
}
