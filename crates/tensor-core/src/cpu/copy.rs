//! Copies between any two layouts, transposing in tiles where they disagree.

use super::SharedPtr;
use super::tasks::{TASK_ELEMENTS, even_rows_per_task, pieces, share};
use super::transpose::transpose;
use super::walk::{Axis, Walk, read_run};
use crate::layout::Layout;
use crate::threads::available_threads;
use crate::{Element, Tensor};

/// The side of a transposed tile, whose source and target lines fit in the first-level cache.
const TILE: usize = 64;
/// A copy that does not move whole runs takes about this many cheap passes.
const PASSES: usize = 4;

/// Copies the elements of `source` that `from` names to those of `target` that `to` names.
pub fn copy<T: Element>(source: &[T], from: &Layout, target: &mut [T], to: &Layout) {
    assert!(to.len() == 0 || to.last_offset() < target.len());
    // SAFETY: the region is in the target, which is borrowed exclusively.
    unsafe { copy_to(source, from, SharedPtr(target.as_mut_ptr()), to) };
}

/// A task copies its slice of every part, so that two cores never write to one row.
pub fn join<T: Element>(parts: &[&Tensor<T>], dim: usize, target: &mut Tensor<T>) {
    /// The fewest elements that a task takes from a part, on average.
    const PIECE: usize = 2048;
    let (whole, len) = (target.layout().clone(), target.numel());
    assert!(whole.is_dense() && len <= target.storage().len() && whole.offset == 0);
    assert!(parts.iter().map(|part| part.shape()[dim]).sum::<usize>() == whole.shape[dim]);
    let target = SharedPtr(target.storage_mut().as_mut_ptr());
    let copy_parts = |cut: &dyn Fn(&Layout) -> Layout| {
        let mut start = 0;
        for part in parts {
            let region = whole.slice(dim, start, part.shape()[dim], 1);
            // SAFETY: the region is in the target, and no other task has this slice of it.
            unsafe { copy_to(part.storage(), &cut(part.layout()), target, &cut(&region)) };
            start += part.shape()[dim];
        }
    };
    match whole.memory_order().into_iter().find(|&outer| whole.shape[outer] > 1) {
        Some(outer) if outer != dim && whole.shape[outer] >= 4 * available_threads() && len > 0 => {
            let (size, passes) = (whole.shape[outer], size_of::<T>().div_ceil(4));
            let rows = even_rows_per_task(size, len / size).max((PIECE * parts.len()).div_ceil(len / size));
            share(len * passes, pieces(0..size, rows), |rows| {
                copy_parts(&|layout| layout.slice(outer, rows.start, rows.len(), 1));
            });
        }
        _ => copy_parts(&Layout::clone),
    }
}

/// # Safety
/// The elements that `to` names must be valid, and nobody else may use them.
unsafe fn copy_to<T: Element>(source: &[T], from: &Layout, target: SharedPtr<T>, to: &Layout) {
    if from.len() == 0 {
        return;
    }
    assert!(from.shape == to.shape && !to.is_expanded(), "a copy's layouts must match");
    assert!(from.last_offset() < source.len());
    let order = to.memory_order();
    let mut walk = Walk::new([&from.permute(&order), &to.permute(&order)]);

    let along_source = walk.outer.iter().position(|axis| axis.strides[0] == 1);
    match (walk.run.strides, along_source) {
        ([from_stride, 1], Some(axis)) if from_stride > 1 => {
            let along_source = walk.outer.remove(axis);
            copy_tiles(source, target, &walk, along_source);
        }
        _ => copy_runs(source, target, &walk),
    }
}

fn copy_runs<T: Element>(source: &[T], target: SharedPtr<T>, walk: &Walk<2>) {
    let len = walk.runs() * walk.run.size;
    let [from_stride, to_stride] = walk.run.strides;
    let passes = if from_stride <= 1 && to_stride == 1 { size_of::<T>().div_ceil(4) } else { PASSES };
    share(len.saturating_mul(passes), pieces(0..len, even_rows_per_task(len, passes)), |part| {
        walk.for_each_run(part, |run, [from, to]| {
            // SAFETY: both layouts are in bounds, and the target's names each element once.
            unsafe { copy_run(&source[from..], target.at(to), [from_stride, to_stride], run.len()) };
        });
    });
}

#[inline]
unsafe fn copy_run<T: Copy>(source: &[T], target: *mut T, [from_stride, to_stride]: [usize; 2], len: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if to_stride == 1 {
            return read_run(source, from_stride, std::slice::from_raw_parts_mut(target, len));
        }
        (0..len).for_each(|i| *target.add(i * to_stride) = *source.as_ptr().add(i * from_stride));
    }
}

/// The source is contiguous along `along_source` and the target along the walk's run.
fn copy_tiles<T: Element>(source: &[T], target: SharedPtr<T>, walk: &Walk<2>, along_source: Axis<2>) {
    let along_target = walk.run;
    let (across, down) = (along_target.size.div_ceil(TILE), along_source.size.div_ceil(TILE));
    let tiles = walk.runs() * down * across;
    let per_task = TASK_ELEMENTS / (along_source.size.min(TILE) * along_target.size.min(TILE));
    let elements = walk.runs() * along_source.size * along_target.size;
    share(elements.saturating_mul(PASSES), pieces(0..tiles, per_task), |tiles| {
        for tile in tiles {
            let (plane, column, row) =
                (tile / (across * down), tile / across % down * TILE, tile % across * TILE);
            let corner = walk.offsets_at(plane * along_target.size);
            let [from, to] = along_source.forward(along_target.forward(corner, row), column);
            let shape = [TILE.min(along_target.size - row), TILE.min(along_source.size - column)];
            let strides = [along_target.strides[0], along_source.strides[1]];
            // SAFETY: both layouts are in bounds, and tiles do not overlap.
            unsafe { transpose(source[from..].as_ptr(), target.at(to), shape, strides) };
        }
    });
}
