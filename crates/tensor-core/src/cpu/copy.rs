//! Copies between any two layouts, transposing in tiles where they disagree.

use super::SharedPtr;
use super::tasks::{TASK_ELEMENTS, even_rows_per_task, pieces, share};
use super::transpose::transpose;
use super::walk::{Axis, Walk, read_run};
use crate::layout::Layout;
use crate::{Element, parallel_for};

/// The side of a transposed tile, whose source and target lines fit in the first-level cache.
const TILE: usize = 64;

/// Copies the elements of `source` that `from` names to those of `target` that `to` names.
pub fn copy<T: Element>(source: &[T], from: &Layout, target: &mut [T], to: &Layout) {
    if from.len() == 0 {
        return;
    }
    assert!(from.shape == to.shape && !to.is_expanded(), "a copy's layouts must match");
    assert!(from.last_offset() < source.len() && to.last_offset() < target.len());
    let order = to.memory_order();
    let mut walk = Walk::new([&from.permute(&order), &to.permute(&order)]);
    let target = SharedPtr(target.as_mut_ptr());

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
    let passes = if from_stride <= 1 && to_stride == 1 { size_of::<T>().div_ceil(4) } else { 4 };
    share(len.saturating_mul(passes), pieces(0..len, even_rows_per_task(len, passes)), |part| {
        walk.for_each_run(part, |run, [from, to]| {
            // SAFETY: `copy` checked that both layouts are in bounds, and the target's names each element once.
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
    parallel_for(tiles.div_ceil(per_task), |task| {
        for tile in task * per_task..tiles.min((task + 1) * per_task) {
            let (plane, column, row) =
                (tile / (across * down), tile / across % down * TILE, tile % across * TILE);
            let corner = walk.offsets_at(plane * along_target.size);
            let [from, to] = along_source.forward(along_target.forward(corner, row), column);
            let shape = [TILE.min(along_target.size - row), TILE.min(along_source.size - column)];
            let strides = [along_target.strides[0], along_source.strides[1]];
            // SAFETY: `copy` checked that both layouts are in bounds, and tiles do not overlap.
            unsafe { transpose(source[from..].as_ptr(), target.at(to), shape, strides) };
        }
    });
}
