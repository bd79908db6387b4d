//! The CPU device: SIMD kernels, cut into tasks for the thread team.
//!
//! No result depends on how many threads there are: a sum's order is fixed by its shape.

#[macro_use]
mod blocks;
#[macro_use]
mod simd;

mod coefficients;
mod copy;
mod gemm;
mod index;
mod lanes;
mod map;
mod math;
mod mixed;
mod norm;
mod random;
mod reduce;
mod softmax;
mod traversal;
mod walk;

use std::any::Any;

pub use simd::simd_level;

use crate::formula::{Comparison, Map};
use crate::kernels::{Arithmetic, Distribution, Fold, Movement, SoftmaxForm};
use crate::layout::Layout;
use crate::{DType, Element, Norm, Result, Tensor};
use simd::Scalar;

/// About how many elements make a memory-bound task worth handing to another thread.
const TASK_ELEMENTS: usize = 16 << 10;

/// How many rows of `row_len` elements make a task.
fn rows_per_task(row_len: usize) -> usize {
    (TASK_ELEMENTS / row_len.max(1)).max(1)
}

/// A pointer that tasks share. Whoever writes through it shows that the tasks' parts are disjoint.
#[derive(Clone, Copy)]
struct SharedPtr<T>(*mut T);

// SAFETY: moving the address is harmless, and each use of it is `unsafe` with its own reason.
unsafe impl<T: Send> Send for SharedPtr<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for SharedPtr<T> {}

impl<T> SharedPtr<T> {
    #[inline(always)]
    fn at(self, offset: usize) -> *mut T {
        self.0.wrapping_add(offset)
    }
}

pub struct Cpu;

impl<T: Element> Movement<T> for Cpu {
    fn copy(&self, source: &Tensor<T>, target: &mut Tensor<T>, region: &Layout) {
        copy::copy(source.storage(), source.layout(), target.storage_mut(), region);
    }

    fn cast(&self, x: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>> {
        mixed::cast(x, dtype)
    }

    fn compare(&self, op: Comparison, operands: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<bool>> {
        mixed::compare(op, operands, shape)
    }

    fn select(&self, mask: &Tensor<bool>, choices: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<T>> {
        mixed::select(mask, choices, shape)
    }

    fn gather(&self, x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Tensor<T>> {
        index::gather(x, dim, index)
    }

    fn rank_rows(&self, x: &Tensor<T>, count: usize, descending: bool) -> Result<Tensor<i64>> {
        index::rank_rows(x, count, descending)
    }
}

impl<T: Scalar> Arithmetic<T> for Cpu {
    fn map(&self, op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
        map::map(op, inputs, shape)
    }

    fn update(&self, op: Map, targets: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()> {
        map::update(op, targets, inputs)
    }

    fn random(&self, distribution: Distribution, shape: &[usize]) -> Result<Tensor<T>> {
        random::random(distribution, shape)
    }

    fn reduce(&self, op: Fold, x: &Tensor<T>, dims: &[usize]) -> Result<Tensor<T>> {
        reduce::reduce(op, x, dims)
    }

    fn matmul(&self, a: &Tensor<T>, b: &Tensor<T>, bias: Option<&Tensor<T>>) -> Result<Tensor<T>> {
        gemm::batched(a, b, bias)
    }

    fn scatter_add(&self, target: &mut Tensor<T>, dim: usize, index: &Tensor<i64>, source: &Tensor<T>) {
        index::scatter_add(target, dim, index, source);
    }

    fn cumsum_rows(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        reduce::cumsum_rows(x)
    }

    fn softmax_rows(&self, form: SoftmaxForm, x: &Tensor<T>) -> Result<Tensor<T>> {
        softmax::forward(form, x)
    }

    fn softmax_rows_gradient(&self, form: SoftmaxForm, y: &Tensor<T>, grad: &Tensor<T>) -> Result<Tensor<T>> {
        softmax::gradient(form, y, grad)
    }

    fn normalize(
        &self,
        norm: &mut Norm<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
        bias: &Tensor<T>,
    ) -> Result<Tensor<T>> {
        norm::forward(norm, x, weight, bias)
    }

    fn normalize_gradients(
        &self,
        norm: &Norm<T>,
        grad: &Tensor<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
    ) -> Result<[Tensor<T>; 3]> {
        norm::gradients(norm, grad, x, weight)
    }

    fn cross_entropy(&self, logits: &Tensor<T>, labels: &Tensor<i64>) -> Result<[Tensor<T>; 2]> {
        softmax::cross_entropy(logits, labels)
    }
}
