//! Integers that are part of a model's state.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tensor_core::{Result, Tensor, ensure};

/// An integer tensor that is saved and loaded with a model, such as a count of batches.
///
/// A clone is the same buffer.
#[derive(Clone, Debug)]
pub struct IntBuffer(Arc<Mutex<Tensor<i64>>>);

impl IntBuffer {
    /// A buffer that starts as `value`.
    pub fn new(value: Tensor<i64>) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// The value as it is now.
    pub fn value(&self) -> Tensor<i64> {
        self.lock().clone()
    }

    /// Replaces the value by one of the same shape.
    pub fn set_value(&self, value: Tensor<i64>) -> Result<()> {
        let mut current = self.lock();
        let (needed, given) = (current.shape(), value.shape());
        ensure!(needed == given, Shape, "set_value: expected shape {needed:?}, got {given:?}");
        *current = value;
        Ok(())
    }

    /// Adds one to a buffer of rank 0, and gives the new count.
    pub(crate) fn increment(&self) -> Result<i64> {
        let mut current = self.lock();
        let count = current.item()?.saturating_add(1);
        *current = Tensor::scalar(count);
        Ok(count)
    }

    /// A number that only the handles to this buffer share.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    // A panic cannot leave half a value, so a poisoned lock is still good.
    fn lock(&self) -> MutexGuard<'_, Tensor<i64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
