//! The tensor type, and the ways to get values in and out.

use std::sync::Arc;

use crate::layout::Layout;
use crate::shape::element_count;
use crate::storage::Buffer;
use crate::{Device, Element, Result, ensure, or_panic};

/// An n-dimensional array: shared storage seen through a shape, strides and an offset.
///
/// Cloning is cheap. A tensor is a value: whatever writes to one copies first if the storage is
/// shared. Ops without a `Result` panic only if memory runs out.
#[derive(Clone)]
pub struct Tensor<T = f32> {
    buffer: Arc<Buffer<T>>,
    pub(crate) layout: Layout,
}

impl<T: Element> Tensor<T> {
    /// A tensor of the given shape from values in row-major order.
    pub fn from_vec(values: Vec<T>, shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::from_slice(&values, shape)
    }

    /// [`from_vec`](Self::from_vec) for borrowed values.
    pub fn from_slice(values: &[T], shape: impl AsRef<[usize]>) -> Result<Self> {
        let (shape, given) = (shape.as_ref(), values.len());
        let needed = element_count(shape)?;
        ensure!(given == needed, Shape, "from_vec: shape {shape:?} needs {needed} values, got {given}");
        Self::written_by(shape, |out| out.copy_from_slice(values))
    }

    /// A tensor whose row-major values `fill` writes in place. They start as zeros.
    pub fn try_filled_by(
        shape: impl AsRef<[usize]>,
        fill: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<Self> {
        let mut tensor = Self::try_zeros(shape)?;
        fill(tensor.storage_mut())?;
        Ok(tensor)
    }

    /// The size of each dim.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// How many elements apart in storage the neighbours along each dim are.
    pub fn strides(&self) -> &[usize] {
        &self.layout.strides
    }

    /// Where the values live.
    pub fn device(&self) -> Device {
        Device::Cpu
    }

    /// This tensor on `device`.
    pub fn to_device(&self, device: Device) -> Result<Self> {
        device.check_available()?;
        Ok(self.clone())
    }

    /// Whether the elements lie in row-major order without gaps. No op needs them to.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_row_major()
    }

    /// The same values in row-major order without gaps, copied only if they are not so already.
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        or_panic(self.try_contiguous())
    }

    /// [`contiguous`](Self::contiguous), with running out of memory as an error.
    pub fn try_contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.copy_into(Layout::row_major(self.shape())) }
    }

    /// The values, if the tensor is contiguous.
    pub fn as_slice(&self) -> Option<&[T]> {
        self.is_contiguous().then(|| self.dense_values())
    }

    /// The values in row-major order.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        self.contiguous().dense_values().to_vec()
    }

    /// The value of a tensor that has exactly one.
    pub fn item(&self) -> Result<T> {
        ensure!(self.numel() == 1, Shape, "item: expected one element, got shape {:?}", self.shape());
        Ok(self.buffer[self.layout.offset])
    }

    /// The values converted as [`Element::from_f64`] does.
    #[track_caller]
    pub fn cast<U: Element>(&self) -> Tensor<U> {
        or_panic(self.try_cast())
    }

    /// [`cast`](Self::cast), with running out of memory as an error.
    pub fn try_cast<U: Element>(&self) -> Result<Tensor<U>> {
        let converted = T::movement().cast(self, U::DTYPE)?;
        Ok(*converted.downcast().expect("the kernel returns the type asked for"))
    }

    /// Whether the two are views of the same storage.
    pub fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
    }
}

/// What kernels use to reach storage.
impl<T: Element> Tensor<T> {
    /// New storage of arbitrary values, which the caller overwrites.
    pub(crate) fn recycled(shape: &[usize]) -> Result<Self> {
        element_count(shape)?;
        Self::recycled_as(Layout::row_major(shape))
    }

    /// [`recycled`](Self::recycled) in a dense layout of the caller's choice.
    pub(crate) fn recycled_as(layout: Layout) -> Result<Self> {
        let buffer = Buffer::recycled(layout.len())
            .map_err(|error| error.context(format_args!("a tensor of shape {:?}", layout.shape)))?;
        Ok(Self { buffer: Arc::new(buffer), layout })
    }

    /// A new row-major tensor, every element of which `write` sets.
    pub(crate) fn written_by(shape: &[usize], write: impl FnOnce(&mut [T])) -> Result<Self> {
        let mut tensor = Self::recycled(shape)?;
        write(tensor.storage_mut());
        Ok(tensor)
    }

    /// A copy in new storage with the given dense layout.
    pub(crate) fn copy_into(&self, layout: Layout) -> Result<Self> {
        let mut copy = Self::recycled_as(layout.clone())?;
        T::movement().copy(self, &mut copy, &layout);
        Ok(copy)
    }

    #[inline]
    pub(crate) fn view(&self, layout: Layout) -> Self {
        Self { buffer: Arc::clone(&self.buffer), layout }
    }

    /// The whole storage, which the layout indexes.
    #[inline]
    pub(crate) fn storage(&self) -> &[T] {
        &self.buffer
    }

    #[inline]
    pub(crate) fn storage_mut(&mut self) -> &mut [T] {
        Arc::get_mut(&mut self.buffer).expect("only a storage's one owner writes to it")
    }

    /// The values of a dense tensor, in memory order.
    #[inline]
    pub(crate) fn dense_values(&self) -> &[T] {
        debug_assert!(self.layout.is_dense());
        &self.buffer[self.layout.offset..][..self.layout.len()]
    }

    /// Whether writing to the elements would change nothing but this tensor.
    pub(crate) fn is_writable(&self) -> bool {
        Arc::strong_count(&self.buffer) == 1 && self.layout.is_dense()
    }
}

/// Equal shapes and equal values. As with floats, NaN is equal to nothing.
impl<T: Element> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.contiguous().as_slice() == other.contiguous().as_slice()
    }
}
