//! Kernels that follow indices. Their callers have checked that each index is in range.

use super::simd::Scalar;
use super::tasks::TASK_ELEMENTS;
use super::walk::{Walk, read_run};
use crate::layout::Layout;
use crate::shape::with_size;
use crate::threads::parallel_each;
use crate::{Element, Result, Tensor};

/// `layout` over the shape of `index`, standing still along the indexed dim.
fn pinned(layout: &Layout, dim: usize, index: &Tensor<i64>) -> Layout {
    Layout { shape: index.shape().into(), strides: with_size(&layout.strides, dim, 0), offset: layout.offset }
}

pub fn gather<T: Element>(x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Tensor<T>> {
    let walk = Walk::new([&pinned(x.layout(), dim, index), index.layout()]);
    let (values, indices, pitch) = (x.storage(), index.storage(), x.strides()[dim]);
    let [value_stride, index_stride] = walk.run.strides;
    Tensor::written_by(index.shape(), |out| {
        parallel_each((0..).step_by(TASK_ELEMENTS).zip(out.chunks_mut(TASK_ELEMENTS)), |(first, out)| {
            walk.for_each_run(first..first + out.len(), |run, [value, index]| {
                let out = &mut out[run.start - first..run.end - first];
                if index_stride == 0 {
                    return read_run(&values[value + indices[index] as usize * pitch..], value_stride, out);
                }
                for (i, out) in out.iter_mut().enumerate() {
                    *out =
                        values[value + i * value_stride + indices[index + i * index_stride] as usize * pitch];
                }
            });
        });
    })
}

/// One thread, so that repeated indices add up in a fixed order.
pub fn scatter_add<T: Scalar>(target: &mut Tensor<T>, dim: usize, index: &Tensor<i64>, source: &Tensor<T>) {
    let walk = Walk::new([&pinned(target.layout(), dim, index), index.layout(), source.layout()]);
    let pitch = target.strides()[dim];
    let (sums, indices, terms) = (target.storage_mut(), index.storage(), source.storage());
    let strides @ [sum_stride, index_stride, term_stride] = walk.run.strides;
    walk.for_each_run(0..index.numel(), |run, [sum, index, term]| {
        if strides == [1, 0, 1] {
            let sums = &mut sums[sum + indices[index] as usize * pitch..][..run.len()];
            return sums.iter_mut().zip(&terms[term..]).for_each(|(sum, &term)| *sum += term);
        }
        for i in 0..run.len() {
            let place = sum + i * sum_stride + indices[index + i * index_stride] as usize * pitch;
            sums[place] += terms[term + i * term_stride];
        }
    });
}
