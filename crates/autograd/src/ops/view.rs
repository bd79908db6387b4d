//! Views and joins. The gradient of each is the same move in reverse.

use std::borrow::Borrow;

use tensor_core::shape::{inverse_permutation, resolve_dims, same_dims};
use tensor_core::{Device, Float, Result, Slice, Tensor};

use crate::Variable;
use crate::graph::Op;

impl<T: Float> Variable<T> {
    tensor_core::rearranging_methods!();

    /// See [`Tensor::reshape`].
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        if same_dims(shape.as_ref(), self.shape()) {
            return Ok(self.snapshot());
        }
        Ok(Op::new("reshape", [self]).record(self.tensor().reshape(shape)?, |grad, inputs| {
            let shape = inputs.shape(0);
            inputs.set(0, || grad.reshape(shape))
        }))
    }

    /// See [`Tensor::transpose`].
    pub fn transpose(&self, dim0: isize, dim1: isize) -> Result<Self> {
        let value = self.tensor().transpose(dim0, dim1)?;
        Ok(Op::new("transpose", [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.transpose(dim0, dim1))))
    }

    /// See [`Tensor::permute`].
    pub fn permute(&self, dims: impl AsRef<[isize]>) -> Result<Self> {
        let value = self.tensor().permute(&dims)?;
        let order = resolve_dims("permute", dims.as_ref(), self.rank())?;
        let inverse: Vec<isize> = inverse_permutation(&order).iter().map(|&dim| dim as isize).collect();
        Ok(Op::new("permute", [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.permute(inverse.as_slice()))))
    }

    /// See [`Tensor::expand`].
    pub fn expand(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        Ok(self.same_values("expand", self.tensor().expand(shape)?))
    }

    /// See [`Tensor::contiguous`].
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        self.same_values("contiguous", self.tensor().contiguous())
    }

    /// This variable's value on `device`, with gradients flowing back.
    pub fn to_device(&self, device: Device) -> Result<Self> {
        let home = self.device();
        let value = self.tensor().to_device(device)?;
        Ok(Op::new("to_device", [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.to_device(home))))
    }

    /// See [`Tensor::take_slice`].
    pub fn take_slice(&self, dim: isize, slice: Slice) -> Result<Self> {
        let (value, size) = (self.tensor().take_slice(dim, slice)?, self.size(dim)?);
        Ok(Op::new("narrow", [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.spread_slice(dim, slice, size, 0.0))))
    }

    /// See [`Tensor::spread_slice`].
    pub fn spread_slice(&self, dim: isize, slice: Slice, size: usize, fill: f64) -> Result<Self> {
        let value = self.tensor().spread_slice(dim, slice, size, fill)?;
        Ok(Op::new("pad", [self])
            .record(value, move |grad, inputs| inputs.set(0, || grad.take_slice(dim, slice))))
    }

    /// See [`Tensor::cat`].
    pub fn cat(parts: &[impl Borrow<Self>], dim: isize) -> Result<Self> {
        let parts = parts.iter().map(Borrow::<Self>::borrow);
        let value = Tensor::cat(&parts.clone().map(Self::value).collect::<Vec<_>>(), dim)?;
        let sizes = parts.clone().map(|part| part.size(dim)).collect::<Result<Vec<_>>>()?;
        Ok(Op::new("cat", parts).record(value, move |grad, inputs| {
            let mut start = 0;
            for (input, &size) in sizes.iter().enumerate() {
                inputs.set(input, || grad.narrow(dim, start, size))?;
                start += size;
            }
            Ok(())
        }))
    }

    fn same_values(&self, name: &'static str, value: Tensor<T>) -> Self {
        Op::new(name, [self]).record(value, |grad, inputs| inputs.set(0, || Ok(grad)))
    }
}
