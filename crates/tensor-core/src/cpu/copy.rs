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
    let whole = target.layout().clone();
    assert!(whole.is_dense() && whole.len() <= target.storage().len() && whole.offset == 0);
    let target = SharedPtr(target.storage_mut().as_mut_ptr());
    let layouts: Vec<_> = parts.iter().map(|part| part.layout()).collect();
    cut_join(&layouts, dim, &whole, size_of::<T>(), &|number, from, to| {
        // SAFETY: the region is in the target, and no other task has this slice of it.
        unsafe { copy_to(parts[number].storage(), from, target, to) };
    });
}

/// Calls `copy` with the number of a part, a slice of it, and where in `whole` that goes.
fn cut_join(
    parts: &[&Layout],
    dim: usize,
    whole: &Layout,
    element_bytes: usize,
    copy: &(dyn Fn(usize, &Layout, &Layout) + Sync),
) {
    /// The fewest elements that a task takes from a part, on average.
    const PIECE: usize = 2048;
    assert!(parts.iter().map(|part| part.shape[dim]).sum::<usize>() == whole.shape[dim]);
    let copy_parts = |cut: &dyn Fn(&Layout) -> Layout| {
        let mut start = 0;
        for (number, part) in parts.iter().enumerate() {
            copy(number, &cut(part), &cut(&whole.slice(dim, start, part.shape[dim], 1)));
            start += part.shape[dim];
        }
    };
    let len = whole.len();
    match whole.memory_order().into_iter().find(|&outer| whole.shape[outer] > 1) {
        Some(outer) if outer != dim && whole.shape[outer] >= 4 * available_threads() && len > 0 => {
            let size = whole.shape[outer];
            let rows = even_rows_per_task(size, len / size).max((PIECE * parts.len()).div_ceil(len / size));
            share(len * element_bytes.div_ceil(4), pieces(0..size, rows), |rows| {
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
    assert!(from.last_offset() < source.len());
    match plan(from, to) {
        (walk, Some(along_source)) => copy_tiles(source, target, &walk, along_source),
        (walk, None) => copy_runs(source, target, &walk),
    }
}

/// A walk in the target's order. If that transposes, the source's contiguous dim is taken out of it.
fn plan(from: &Layout, to: &Layout) -> (Walk<2>, Option<Axis<2>>) {
    assert!(from.shape == to.shape && !to.is_expanded(), "a copy's layouts must match");
    let order = to.memory_order();
    let mut walk = Walk::new([&from.permute(&order), &to.permute(&order)]);
    let transposes = walk.run.strides[0] > 1 && walk.run.strides[1] == 1;
    let along_source = walk.outer.iter().position(|axis| transposes && axis.strides[0] == 1);
    let along_source = along_source.map(|axis| walk.outer.remove(axis));
    (walk, along_source)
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
