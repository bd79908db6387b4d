//! The tensor type, and the ways to get values in and out.

use std::fmt::Display;
use std::sync::Arc;

use crate::layout::Layout;
use crate::shape::{element_count, same_dims};
use crate::storage::Buffer;
use crate::{Device, Element, Result, ensure, or_panic};

/// An n-dimensional array: shared storage seen through a shape, strides and an offset.
///
/// Cloning is cheap. A tensor is a value: whatever writes to one copies first if the storage is
/// shared. Ops without a `Result` panic only if memory runs out.
#[derive(Clone)]
pub struct Tensor<T = f32>(Arc<Header<T>>);

// Behind one pointer, because a small training step clones and moves tensors hundreds of times.
struct Header<T> {
    layout: Layout,
    storage: Storage<T>,
}

enum Storage<T> {
    Own(Buffer<T>),
    /// That of another tensor, which has its own.
    ViewOf(Arc<Header<T>>),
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
        // An empty tensor can be a view of storage that is not empty.
        let len = tensor.numel();
        fill(&mut tensor.storage_mut()[..len])?;
        Ok(tensor)
    }

    /// The size of each dim.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout().shape
    }

    /// How many elements apart in storage the neighbours along each dim are.
    pub fn strides(&self) -> &[usize] {
        &self.layout().strides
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
        self.layout().is_row_major()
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

    /// The same values, in the memory order of `other`, which has this shape. A copy only if needed.
    pub fn with_layout_of(&self, other: &Self) -> Result<Self> {
        self.arranged("with_layout_of", other.shape(), &other.layout().memory_order())
    }

    /// The values, if the tensor is contiguous.
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        let layout = self.layout();
        layout.row_major_len().map(|len| &self.storage()[layout.offset..][..len])
    }

    /// The values in row-major order.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        self.contiguous().dense_values().to_vec()
    }

    /// The value of a tensor that has exactly one.
    pub fn item(&self) -> Result<T> {
        ensure!(self.numel() == 1, Shape, "item: expected one element, got shape {:?}", self.shape());
        Ok(self.storage()[self.layout().offset])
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
        Arc::ptr_eq(self.owner(), other.owner())
    }
}

/// What kernels use to reach storage.
impl<T: Element> Tensor<T> {
    pub(crate) fn check_same_shape(&self, op: &str, other: &Self) -> Result<()> {
        let (a, b) = (self.shape(), other.shape());
        ensure!(same_dims(a, b), Shape, "{op}: expected equal shapes, got {a:?} and {b:?}");
        Ok(())
    }

    /// New storage of arbitrary values, which the caller overwrites.
    pub(crate) fn recycled(shape: &[usize]) -> Result<Self> {
        let buffer = Self::buffer(element_count(shape)?, shape)?;
        Ok(Self(Arc::new(Header { layout: Layout::row_major(shape), storage: Storage::Own(buffer) })))
    }

    /// [`recycled`](Self::recycled) in a dense layout of the caller's choice.
    pub(crate) fn recycled_as(layout: Layout) -> Result<Self> {
        let buffer = Self::buffer(layout.len(), &layout.shape)?;
        Ok(Self(Arc::new(Header { layout, storage: Storage::Own(buffer) })))
    }

    #[inline]
    fn buffer(len: usize, shape: &[usize]) -> Result<Buffer<T>> {
        Buffer::recycled(len).map_err(|error| error.context(format_args!("a tensor of shape {shape:?}")))
    }

    /// This tensor, which must have `shape`, with its dims in the given memory order.
    pub(crate) fn arranged(&self, op: impl Display, shape: &[usize], order: &[usize]) -> Result<Self> {
        ensure!(self.shape() == shape, Shape, "{op}: expected shape {shape:?}, got {:?}", self.shape());
        let layout = Layout::dense(shape, order);
        if self.layout().steps_like(&layout) { Ok(self.clone()) } else { self.copy_into(layout) }
    }

    /// [`recycled`](Self::recycled) with its dims in the given memory order.
    pub(crate) fn recycled_in_order(shape: &[usize], order: &[usize]) -> Result<Self> {
        element_count(shape)?;
        Self::recycled_as(Layout::dense(shape, order))
    }

    /// A new row-major tensor, every element of which `write` sets.
    pub(crate) fn written_by(shape: &[usize], write: impl FnOnce(&mut [T])) -> Result<Self> {
        let mut tensor = Self::recycled(shape)?;
        write(tensor.storage_mut());
        Ok(tensor)
    }

    /// These values without gaps or repeats, in whatever order needs no copy.
    pub(crate) fn dense(&self) -> Result<Self> {
        if self.layout().is_dense() { Ok(self.clone()) } else { self.try_contiguous() }
    }

    /// A copy in new storage with the given dense layout.
    #[inline(never)]
    pub(crate) fn copy_into(&self, layout: Layout) -> Result<Self> {
        let mut copy = Self::recycled_as(layout.clone())?;
        T::movement().copy(self, &mut copy, &layout);
        Ok(copy)
    }

    #[inline]
    pub(crate) fn view(&self, layout: Layout) -> Self {
        Self(Arc::new(Header { layout, storage: Storage::ViewOf(Arc::clone(self.owner())) }))
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    #[inline]
    fn owner(&self) -> &Arc<Header<T>> {
        match &self.0.storage {
            Storage::Own(_) => &self.0,
            Storage::ViewOf(owner) => owner,
        }
    }

    /// The whole storage, which the layout indexes.
    #[inline]
    pub(crate) fn storage(&self) -> &[T] {
        match &self.owner().storage {
            Storage::Own(buffer) => buffer,
            Storage::ViewOf(_) => unreachable!("a view points at the storage's owner"),
        }
    }

    #[inline]
    pub(crate) fn storage_mut(&mut self) -> &mut [T] {
        let mut header = &mut self.0;
        loop {
            match &mut Arc::get_mut(header).expect("only a storage's one user writes to it").storage {
                Storage::Own(buffer) => return buffer,
                Storage::ViewOf(owner) => header = owner,
            }
        }
    }

    /// The values of a dense tensor, in memory order.
    #[inline]
    pub(crate) fn dense_values(&self) -> &[T] {
        debug_assert!(self.layout().is_dense());
        &self.storage()[self.layout().offset..][..self.layout().len()]
    }

    /// Whether no other tensor uses this one's storage.
    #[inline]
    pub(crate) fn is_unique(&self) -> bool {
        Arc::strong_count(&self.0) == 1 && Arc::strong_count(self.owner()) == 1
    }

    /// Whether the elements can be replaced where they lie.
    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        self.is_unique() && self.layout().is_dense()
    }
}

/// Equal shapes and equal values. As with floats, NaN is equal to nothing.
impl<T: Element> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.contiguous().as_slice() == other.contiguous().as_slice()
    }
}
