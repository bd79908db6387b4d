//! Kernels that follow indices. They never follow one that is out of range.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::SharedPtr;
use super::simd::Scalar;
use super::tasks::{even_rows_per_task, pieces, share};
use super::walk::{Walk, read_in_blocks, read_run};
use crate::layout::Layout;
use crate::shape::{Dims, with_size};
use crate::threads::available_threads;
use crate::{Element, Result, Tensor};

/// Following an index takes about this many cheap passes.
const PASSES: usize = 4;

/// `layout` over the shape of `index`, standing still along the indexed dim.
fn pinned(layout: &Layout, dim: usize, index: &Tensor<i64>) -> Layout {
    Layout { shape: index.shape().into(), strides: with_size(&layout.strides, dim, 0), offset: layout.offset }
}

/// Turns indices along one dim into distances in storage.
#[derive(Clone, Copy)]
struct Indexed {
    size: usize,
    stride: usize,
}

impl Indexed {
    fn of(layout: &Layout, dim: usize) -> Self {
        Self { size: layout.shape[dim], stride: layout.strides[dim] }
    }

    #[inline(always)]
    fn distance(self, index: i64) -> Option<usize> {
        ((index as u64) < self.size as u64).then(|| index as usize * self.stride)
    }
}

pub fn gather<T: Element>(x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Option<Tensor<T>>> {
    let (walk, order) = gathering_walk(x.layout(), dim, index);
    let (indexed, is_valid) = (Indexed::of(x.layout(), dim), AtomicBool::new(true));
    let (values, indices, strides) = (x.storage(), index.storage(), walk.run.strides);

    let mut result = Tensor::recycled_in_order(index.shape(), &order)?;
    let passes = if strides == [1, 0] && walk.run.size >= 64 { size_of::<T>().div_ceil(4) } else { PASSES };
    let task_len = even_rows_per_task(index.numel(), passes);
    let tasks = (0..).step_by(task_len).zip(result.storage_mut().chunks_mut(task_len));
    share(index.numel().saturating_mul(passes), tasks, |(first, out)| {
        for stripe in walk.stripes(first..first + out.len()) {
            let ([value, index], out) = (stripe.offsets, &mut out[stripe.start - first..]);
            let (values, out) =
                (values.get(value..).unwrap_or_default(), &mut out[..stripe.runs * stripe.len]);
            let strides = [strides, walk.across().strides];
            if gather_runs(values, &indices[index..], strides, indexed, stripe.len, out).is_none() {
                is_valid.store(false, Relaxed);
            }
        }
    });
    Ok(is_valid.into_inner().then_some(result))
}

/// Through the values and the indices, in the memory order of the operand that is read in full. The
/// result takes that order.
fn gathering_walk(x: &Layout, dim: usize, index: &Tensor<i64>) -> (Walk<2>, Dims) {
    let leader = [index.layout(), x].into_iter().find(|layout| !layout.is_expanded());
    let order = leader.map_or_else(|| (0..x.shape.len()).collect(), Layout::memory_order);
    (Walk::new([&pinned(x, dim, index).permute(&order), &index.layout().permute(&order)]), order)
}

/// The strides are those of the values and the indices: along a run, and from one run to the next.
#[inline(never)]
fn gather_runs<T: Copy>(
    values: &[T],
    indices: &[i64],
    [along, across]: [[usize; 2]; 2],
    indexed: Indexed,
    len: usize,
    out: &mut [T],
) -> Option<()> {
    let runs =
        out.chunks_exact_mut(len).enumerate().map(|(run, out)| (run * across[0], run * across[1], out));
    // For short runs, the way to copy them is chosen once.
    macro_rules! copy_runs {
        (|$source:ident, $out:ident| $copy:expr) => {
            for (value, index, $out) in runs {
                let $source = &values[value + indexed.distance(indices[index])?..];
                $copy;
            }
        };
    }
    match along {
        [1, 0] if (8..32).contains(&len) => {
            copy_runs!(|source, out| read_in_blocks::<T, 8>(&source[..len], out))
        }
        [stride, 0] => copy_runs!(|source, out| read_run(source, stride, out)),
        [0, 1] if indexed.stride == 1 => {
            for (value, index, out) in runs {
                let row = values.get(value..value + indexed.size)?;
                for (out, &index) in out.iter_mut().zip(&indices[index..]) {
                    *out = *row.get(position(index))?;
                }
            }
        }
        [stride, index_stride] => {
            for (value, index, out) in runs {
                for (i, out) in out.iter_mut().enumerate() {
                    *out =
                        values[value + i * stride + indexed.distance(indices[index + i * index_stride])?];
                }
            }
        }
    }
    Some(())
}

/// An index that is negative, or too large for the target, is past the end of every slice.
#[inline(always)]
fn position(index: i64) -> usize {
    usize::try_from(index as u64).unwrap_or(usize::MAX)
}

pub fn pick<T: Scalar>(x: &Tensor<T>, labels: &Tensor<i64>, ignored: i64) -> Result<Tensor<T>> {
    let (labels, classes) = (labels.try_contiguous()?, Indexed::of(x.layout(), 1));
    let (values, row_stride) = (&x.storage()[x.layout().offset..], x.strides()[0]);
    Tensor::written_by(labels.shape(), |out| {
        for (row, (&label, out)) in labels.dense_values().iter().zip(out).enumerate() {
            let class = classes.distance(label).filter(|_| label != ignored);
            *out = class.map_or(T::zero(), |class| values[row * row_stride + class]);
        }
    })
}

/// Tasks take slices of another dim, so that repeated indices add up in one task, in a fixed order.
pub fn scatter_add<T: Scalar>(
    target: &mut Tensor<T>,
    dim: usize,
    index: &Tensor<i64>,
    source: &Tensor<T>,
) -> bool {
    assert!(target.is_contiguous() && target.layout().offset == 0);
    let layouts = [&pinned(target.layout(), dim, index), index.layout(), source.layout()];
    let (indexed, is_valid) = (Indexed::of(target.layout(), dim), AtomicBool::new(true));
    let (sums, indices, terms) =
        (SharedPtr(target.storage_mut().as_mut_ptr()), index.storage(), source.storage());
    let add = |walk: Walk<3>| {
        walk.for_each_run(0..walk.runs() * walk.run.size, |run, [sum, index, term]| {
            let (indices, terms) = (&indices[index..], &terms[term..]);
            // SAFETY: the op checked that the index's other dims fit the target, and no other task has this slice.
            if unsafe { add_run(sums.at(sum), indices, terms, walk.run.strides, indexed, run.len()) }
                .is_none()
            {
                is_valid.store(false, Relaxed);
            }
        });
    };
    match (0..index.rank()).find(|&other| other != dim && index.shape()[other] >= 2 * available_threads()) {
        _ if index.numel() == 0 => {}
        None => add(Walk::new(layouts)),
        Some(cut) => {
            // Whole cache lines, if the slices lie side by side.
            let (size, unit) = (index.shape()[cut], 16_usize.div_ceil(layouts[0].strides[cut]));
            let slices = pieces(0..size, size.div_ceil(available_threads()).next_multiple_of(unit));
            share(index.numel().saturating_mul(PASSES), slices, |slice| {
                add(Walk::new(
                    layouts.map(|layout| layout.slice(cut, slice.start, slice.len(), 1)).each_ref(),
                ));
            });
        }
    }
    is_valid.into_inner()
}

/// # Safety
/// Each of the `len` steps from `sums` must be this task's own, at every index that is in range.
#[inline]
unsafe fn add_run<T: Scalar>(
    sums: *mut T,
    indices: &[i64],
    terms: &[T],
    strides @ [sum_stride, index_stride, term_stride]: [usize; 3],
    indexed: Indexed,
    len: usize,
) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe {
        if strides == [1, 0, 1] {
            let sums = std::slice::from_raw_parts_mut(sums.add(indexed.distance(indices[0])?), len);
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term);
            return Some(());
        }
        if strides == [0, 1, 1] && indexed.stride == 1 {
            return add_to_row(std::slice::from_raw_parts_mut(sums, indexed.size), &indices[..len], terms);
        }
        // Several places at a time, as in `add_to_row`.
        let place = |i: usize| Some(sums.add(indexed.distance(indices[i * index_stride])? + i * sum_stride));
        for first in (0..len / 4).map(|four| 4 * four) {
            let places = [place(first)?, place(first + 1)?, place(first + 2)?, place(first + 3)?];
            (first..).zip(places).for_each(|(i, place)| *place += terms[i * term_stride]);
        }
        for i in len / 4 * 4..len {
            *place(i)? += terms[i * term_stride];
        }
    }
    Some(())
}

/// Reads several indices at a time, because a CPU may hold each load back until the stores before it
/// have their addresses.
#[inline(never)]
fn add_to_row<T: Scalar>(sums: &mut [T], indices: &[i64], terms: &[T]) -> Option<()> {
    let (groups, rest) = indices.as_chunks::<8>();
    for (&group, terms) in groups.iter().zip(terms.as_chunks::<8>().0) {
        for (index, &term) in group.into_iter().zip(terms) {
            *sums.get_mut(position(index))? += term;
        }
    }
    for (&index, &term) in rest.iter().zip(&terms[8 * groups.len()..]) {
        *sums.get_mut(position(index))? += term;
    }
    Some(())
}
