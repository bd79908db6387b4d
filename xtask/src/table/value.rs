//! What a row's function takes and gives.

use autograd::{Float, Result, Tensor, Variable};

#[derive(Clone)]
pub enum Value<T: Float> {
    Float(Variable<T>),
    Indices(Tensor<i64>),
    Mask(Tensor<bool>),
}

impl<T: Float> Value<T> {
    pub fn parameter(value: Tensor<T>) -> Self {
        Self::Float(Variable::parameter(value))
    }

    pub fn variable(&self) -> &Variable<T> {
        let Self::Float(variable) = self else { panic!("expected floats") };
        variable
    }

    pub fn indices(&self) -> &Tensor<i64> {
        let Self::Indices(indices) = self else { panic!("expected indices") };
        indices
    }

    pub fn mask(&self) -> &Tensor<bool> {
        let Self::Mask(mask) = self else { panic!("expected a mask") };
        mask
    }

    /// The variable, if it wants a gradient.
    pub fn tracked(&self) -> Option<&Variable<T>> {
        match self {
            Self::Float(variable) if variable.requires_grad() => Some(variable),
            _ => None,
        }
    }
}

impl<T: Float> From<Tensor<T>> for Value<T> {
    fn from(constant: Tensor<T>) -> Self {
        Self::Float(Variable::constant(constant))
    }
}

/// Lets a row's expression end in whatever the op returns.
pub trait Returned<T: Float> {
    fn into_value(self) -> Result<Value<T>>;
}

impl<T: Float> Returned<T> for Variable<T> {
    fn into_value(self) -> Result<Value<T>> {
        Ok(Value::Float(self))
    }
}

impl<T: Float> Returned<T> for Tensor<i64> {
    fn into_value(self) -> Result<Value<T>> {
        Ok(Value::Indices(self))
    }
}

impl<T: Float> Returned<T> for Tensor<bool> {
    fn into_value(self) -> Result<Value<T>> {
        Ok(Value::Mask(self))
    }
}

impl<T: Float> Returned<T> for bool {
    fn into_value(self) -> Result<Value<T>> {
        Tensor::scalar(self).into_value()
    }
}

impl<T: Float, R: Returned<T>> Returned<T> for Result<R> {
    fn into_value(self) -> Result<Value<T>> {
        self?.into_value()
    }
}
