//! One saved tensor of a model.

use std::collections::HashSet;

use tensor_core::formula::Update;
use tensor_core::{AnyTensor, DType, Tensor, ensure};

use crate::members::{Member, Members};
use crate::{Float, IntBuffer, Result, Variable};

pub enum Entry<T: Float> {
    Floats(Variable<T>),
    Integers(IntBuffer),
}

/// Every parameter and buffer, each under its own name. A tied one comes once for each of its names.
pub fn entries<T: Float>(members: Members<T>) -> Result<Vec<(String, Entry<T>)>> {
    let entry = |(name, member)| match member {
        Member::Parameter(variable) | Member::Buffer(variable) => Some((name, Entry::Floats(variable))),
        Member::IntBuffer(buffer) => Some((name, Entry::Integers(buffer))),
        _ => None,
    };
    let entries: Vec<_> = members.0.into_iter().filter_map(entry).collect();
    let mut names = HashSet::new();
    for (name, _) in &entries {
        ensure!(names.insert(name), InvalidParameter, "the model has two tensors named `{name}`");
    }
    Ok(entries)
}

/// What the names of one tied entry have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity {
    Leaf(u64),
    Address(usize),
}

impl<T: Float> Entry<T> {
    pub fn value(&self) -> AnyTensor {
        match self {
            Self::Floats(variable) => variable.value().into(),
            Self::Integers(buffer) => buffer.value().into(),
        }
    }

    /// `None` for the result of an op, whose value cannot be replaced.
    pub fn identity(&self) -> Option<Identity> {
        match self {
            Self::Floats(variable) => variable.leaf_id().map(Identity::Leaf),
            Self::Integers(buffer) => Some(Identity::Address(buffer.address())),
        }
    }

    /// Checks that `tensor` holds this entry's kind of number.
    pub fn check_kind(&self, tensor: &AnyTensor) -> Result<()> {
        let given = tensor.dtype();
        let (fits, needed) = match self {
            Self::Floats(_) => (given.is_float(), "a float tensor"),
            Self::Integers(_) => (given == DType::I64, "i64"),
        };
        ensure!(fits, DType, "expected {needed}, got {given}");
        Ok(())
    }

    /// `tensor` in this entry's type and on its device, so that storing it cannot fail.
    pub fn prepare(&self, tensor: &AnyTensor) -> Result<AnyTensor> {
        Ok(match self {
            Self::Floats(variable) => {
                let values: Tensor<T> = convert(tensor, T::DTYPE)?.typed()?;
                values.try_contiguous()?.to_device(variable.device())?.into()
            }
            Self::Integers(buffer) => tensor.typed::<i64>()?.to_device(buffer.value().device())?.into(),
        })
    }

    pub fn store(&self, tensor: &AnyTensor) -> Result<()> {
        match self {
            Self::Floats(variable) => variable.set_value(tensor.typed()?),
            Self::Integers(buffer) => buffer.set_value(tensor.typed()?),
        }
    }

    /// Integers cannot go part of the way, so they are copied.
    pub fn move_towards(&self, tensor: &AnyTensor, fraction: f64) -> Result<()> {
        match self {
            Self::Floats(variable) => variable.update(Update::Lerp(fraction), &mut [], &[&tensor.typed()?]),
            Self::Integers(_) => self.store(tensor),
        }
    }
}

/// A float tensor in another precision. A value that would overflow to infinity is an error.
pub fn convert(tensor: &AnyTensor, dtype: DType) -> Result<AnyTensor> {
    let converted = tensor.to_dtype(dtype);
    let is_widening =
        matches!((tensor.dtype(), dtype), (_, DType::F64) | (DType::F16 | DType::Bf16, DType::F32));
    if !is_widening && tensor.dtype() != dtype {
        let count_finite = |tensor: &AnyTensor| tensor.cast::<f64>().isfinite().count_nonzero();
        let lost = count_finite(tensor) - count_finite(&converted);
        ensure!(lost == 0, DType, "{lost} of its values are too large for {dtype}");
    }
    Ok(converted)
}
