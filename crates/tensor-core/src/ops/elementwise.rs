//! Runs formulas over tensors, into new storage or in place.

use crate::formula::{Binary, Map, Side, Unary, Update};
use crate::shape::{broadcast, same_dims};
use crate::{Float, Result, Tensor, ensure};

/// `a + b`, broadcast.
pub fn tensor_add<T: Float>(a: &Tensor<T>, b: &Tensor<T>) -> Result<Tensor<T>> {
    a.try_add(b)
}

impl<T: Float> Tensor<T> {
    unary_methods!();
    binary_methods!();
    crate::elementwise_methods!();

    /// Applies `op` to each element.
    pub fn unary(&self, op: Unary) -> Result<Self> {
        T::arithmetic().map(Map::Unary(op), &[self], self.shape())
    }

    /// Applies `op` to each pair of elements, broadcast.
    pub fn binary(&self, op: Binary, other: &Self) -> Result<Self> {
        if same_dims(self.shape(), other.shape()) {
            return T::arithmetic().map(Map::Binary(op), &[self, other], self.shape());
        }
        let shape = broadcast(op.name(), self.shape(), other.shape())?;
        T::arithmetic().map(Map::Binary(op), &[self, other], &shape)
    }

    /// Turns the gradient of `op`'s result into that of its argument, reusing the storage if it can.
    ///
    /// `saved` is the value that [`Unary::saved`] names.
    #[doc(hidden)]
    pub fn unary_gradient(mut self, op: Unary, saved: &Self) -> Result<Self> {
        self.check_same_shape(op.name(), saved)?;
        if self.is_writable() && self.layout().steps_like(saved.layout()) {
            T::arithmetic().update(Map::UnaryGradient(op), &mut [&mut self], &[saved])?;
            return Ok(self);
        }
        T::arithmetic().map(Map::UnaryGradient(op), &[&self, saved], saved.shape())
    }

    /// Turns the gradient of `op(a, b)` into that of one argument, still in the broadcast shape.
    #[doc(hidden)]
    pub fn binary_gradient(&self, op: Binary, side: Side, a: &Self, b: &Self) -> Result<Self> {
        let shape = broadcast(op.name(), &broadcast(op.name(), a.shape(), b.shape())?, self.shape())?;
        T::arithmetic().map(Map::BinaryGradient(op, side), &[self, a, b], &shape)
    }

    /// The sum of two tensors of one shape, in the storage of either if it is not shared.
    #[doc(hidden)]
    pub fn accumulate(self, other: Self) -> Result<Self> {
        self.check_same_shape("accumulate", &other)?;
        let (mut sum, term) = if self.is_writable() { (self, other) } else { (other, self) };
        if !sum.is_writable() {
            return sum.try_add(&term);
        }
        Self::update(Update::Add, &mut [&mut sum], &[&term])?;
        Ok(sum)
    }

    /// `self / count`, in this tensor's storage if it is not shared.
    #[doc(hidden)]
    pub fn shared_among(mut self, count: usize) -> Result<Self> {
        if !self.is_writable() {
            return self.binary_scalar(Binary::Div, count as f64);
        }
        T::arithmetic().update(Map::Update(Update::Divide(count as f64)), &mut [&mut self], &[])?;
        Ok(self)
    }

    /// Replaces `targets` by a formula of themselves and `inputs`, in one pass.
    ///
    /// This is the only way that values change in place. A target that shares its storage is copied
    /// first. Targets have one shape, and inputs broadcast to it. On an error no value has changed.
    pub fn update(op: Update, targets: &mut [&mut Self], inputs: &[&Self]) -> Result<()> {
        let (given, needed) = ((targets.len(), inputs.len()), op.arity());
        ensure!(
            given == needed,
            InvalidParameter,
            "update: expected {needed:?} targets and inputs, got {given:?}"
        );
        let first = &targets[0];
        targets[1..].iter().try_for_each(|target| first.check_same_shape("update", target))?;
        inputs.iter().try_for_each(|input| first.check_broadcast_from("update", input))?;
        T::arithmetic().update(Map::Update(op), targets, inputs)
    }

    pub(super) fn check_broadcast_from(&self, op: &str, input: &Self) -> Result<()> {
        if !same_dims(input.shape(), self.shape()) {
            input.expand(self.shape()).map_err(|error| error.context(op))?;
        }
        Ok(())
    }
}

crate::arithmetic_operators!(Tensor);
