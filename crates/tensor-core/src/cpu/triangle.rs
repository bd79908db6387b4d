//! Keeps one side of a diagonal.

use super::tasks::{even_rows_per_task, share};
use super::walk::{Walk, read_run};
use crate::{Element, Result, Tensor};

/// Zeros each row of the last two dims before, or from, its place on `diagonal`.
pub fn triangle<T: Element>(x: &Tensor<T>, diagonal: isize, keeps_upper: bool) -> Result<Tensor<T>> {
    let &[rows, columns] = x.shape().last_chunk().expect("the op checked the rank");
    Tensor::written_by(x.shape(), |out| {
        let (starts, stride) =
            (Walk::new([&x.layout().slice(x.rank() - 1, 0, 1, 1)]), x.strides()[x.rank() - 1]);
        let (len, per_task) = (out.len(), even_rows_per_task(out.len() / columns, columns));
        share(2 * len, (0..).step_by(per_task).zip(out.chunks_mut(per_task * columns)), |(first, out)| {
            starts.for_each_run(first..first + out.len() / columns, |run, [start]| {
                for (step, row) in run.enumerate() {
                    let cut = (row % rows).saturating_add_signed(diagonal).min(columns);
                    let (left, right) = out[(row - first) * columns..][..columns].split_at_mut(cut);
                    let (kept, zeroed, skipped) =
                        if keeps_upper { (right, left, cut) } else { (left, right, 0) };
                    let source = x.storage().get(start + step * starts.run.strides[0] + skipped * stride..);
                    read_run(source.unwrap_or_default(), stride, kept);
                    read_run(&[T::default()], 0, zeroed);
                }
            });
        });
    })
}
