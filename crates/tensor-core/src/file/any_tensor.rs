//! A tensor whose element type is known only at run time.

use std::any::Any;

use half::{bf16, f16};

use crate::{DType, Element, Float, Result, Tensor, ensure, or_panic};

/// A tensor of any element type, as a file holds it.
///
/// ```
/// use tensor_core::{AnyTensor, DType, ErrorKind, Tensor};
///
/// let any = AnyTensor::from(Tensor::from_vec(vec![0.5f64, 2.0], [2])?);
/// assert_eq!(any.dtype(), DType::F64);
/// assert_eq!(any.to_float::<f32>()?.to_vec(), [0.5, 2.0]);
/// assert_eq!(any.typed::<i64>().unwrap_err().kind(), ErrorKind::DType);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyTensor {
    /// Single-precision floats.
    F32(Tensor<f32>),
    /// Double-precision floats.
    F64(Tensor<f64>),
    /// IEEE half-precision floats.
    F16(Tensor<f16>),
    /// Brain floats: the range of `f32` in half the bits.
    Bf16(Tensor<bf16>),
    /// Indices, labels and counts.
    I64(Tensor<i64>),
    /// Bytes.
    U8(Tensor<u8>),
    /// Masks.
    Bool(Tensor<bool>),
}

macro_rules! with_tensor {
    ($any:expr, $tensor:ident => $body:expr) => {
        match $any {
            AnyTensor::F32($tensor) => $body,
            AnyTensor::F64($tensor) => $body,
            AnyTensor::F16($tensor) => $body,
            AnyTensor::Bf16($tensor) => $body,
            AnyTensor::I64($tensor) => $body,
            AnyTensor::U8($tensor) => $body,
            AnyTensor::Bool($tensor) => $body,
        }
    };
}

impl AnyTensor {
    /// The element type.
    pub fn dtype(&self) -> DType {
        fn dtype_of<T: Element>(_: &Tensor<T>) -> DType {
            T::DTYPE
        }
        with_tensor!(self, tensor => dtype_of(tensor))
    }

    /// The size of each dim.
    pub fn shape(&self) -> &[usize] {
        with_tensor!(self, tensor => tensor.shape())
    }

    /// The tensor itself, without a copy. Any element type but `T` is a `DType` error.
    pub fn typed<T: Element>(&self) -> Result<Tensor<T>> {
        ensure!(self.dtype() == T::DTYPE, DType, "expected {}, got {}", T::DTYPE, self.dtype());
        Ok(self.cast())
    }

    /// A float tensor of any precision as `T`. Integers and masks are a `DType` error.
    pub fn to_float<T: Float>(&self) -> Result<Tensor<T>> {
        ensure!(self.dtype().is_float(), DType, "expected a float tensor, got {}", self.dtype());
        Ok(self.cast())
    }

    /// Converts to `T` whatever the element type is, as [`Tensor::cast`] does.
    pub fn cast<T: Element>(&self) -> Tensor<T> {
        *self.boxed(T::DTYPE).downcast().expect("the kernel returns the type asked for")
    }

    /// [`cast`](Self::cast) to an element type chosen at run time.
    pub fn to_dtype(&self, dtype: DType) -> Self {
        Self::unboxed(self.boxed(dtype), dtype)
    }

    // These two are not generic, so that they are not compiled for each pair of types.
    fn boxed(&self, dtype: DType) -> Box<dyn Any> {
        fn cast<T: Element>(tensor: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>> {
            T::movement().cast(tensor, dtype)
        }
        or_panic(with_tensor!(self, tensor => cast(tensor, dtype)))
    }

    fn unboxed(tensor: Box<dyn Any>, dtype: DType) -> Self {
        let any = match dtype {
            DType::F32 => tensor.downcast().map(|tensor| Self::F32(*tensor)),
            DType::F64 => tensor.downcast().map(|tensor| Self::F64(*tensor)),
            DType::F16 => tensor.downcast().map(|tensor| Self::F16(*tensor)),
            DType::Bf16 => tensor.downcast().map(|tensor| Self::Bf16(*tensor)),
            DType::I64 => tensor.downcast().map(|tensor| Self::I64(*tensor)),
            DType::U8 => tensor.downcast().map(|tensor| Self::U8(*tensor)),
            DType::Bool => tensor.downcast().map(|tensor| Self::Bool(*tensor)),
        };
        any.expect("the kernel returns the type asked for")
    }
}

impl<T: Element> From<Tensor<T>> for AnyTensor {
    fn from(tensor: Tensor<T>) -> Self {
        Self::from(&tensor)
    }
}

impl<T: Element> From<&Tensor<T>> for AnyTensor {
    fn from(tensor: &Tensor<T>) -> Self {
        Self::unboxed(Box::new(tensor.clone()), T::DTYPE)
    }
}
