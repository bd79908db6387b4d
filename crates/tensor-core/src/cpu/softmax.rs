//! Softmax along rows, its gradient, and its fusion with cross-entropy.
//!
//! The exponential runs over many rows at once, so that short rows fill the vectors too.

use super::fold::sum_row;
use super::short_rows::{ShortRows, are_short};
use super::simd::Scalar;
use super::span::InPlace;
use super::tasks::share;
use crate::kernels::{Fold, SoftmaxForm};
use crate::storage::Scratch;
use crate::{Result, Tensor};

/// A softmax takes about this many cheap passes.
const PASSES: usize = 8;

/// A task's rows stay in the first-level cache between passes.
fn rows_per_task(row_len: usize) -> usize {
    super::tasks::rows_per_task(row_len.saturating_mul(4))
}

fn row_len<T: Scalar>(x: &Tensor<T>) -> usize {
    x.shape()[x.rank() - 1].max(1)
}

pub fn forward<T: Scalar>(form: SoftmaxForm, x: &Tensor<T>) -> Result<Tensor<T>> {
    let (x, row_len) = (x.try_contiguous()?, row_len(x));
    let task_len = rows_per_task(row_len) * row_len;
    let is_short = are_short(x.numel(), row_len);
    Tensor::written_by(x.shape(), |out| {
        share(
            PASSES * out.len(),
            x.dense_values().chunks(task_len).zip(out.chunks_mut(task_len)),
            |(rows, out)| {
                if is_short {
                    return ShortRows::new(rows, row_len).write(form, out);
                }
                let mut maxima = Scratch::new(rows.len() / row_len);
                shifted_exp(rows, row_len, &mut maxima, out);
                vectorized!(|_| for ((row, out), &max) in
                    rows.chunks(row_len).zip(out.chunks_mut(row_len)).zip(maxima.iter())
                {
                    let total = sum_row(out);
                    match form {
                        SoftmaxForm::Plain => scale(out, total.recip()),
                        SoftmaxForm::Log => {
                            let log_total = total.ln();
                            out.iter_mut().zip(row).for_each(|(out, &x)| *out = x - max - log_total);
                        }
                    }
                });
            },
        );
    })
}

pub fn gradient<T: Scalar>(form: SoftmaxForm, y: &Tensor<T>, grad: &Tensor<T>) -> Result<Tensor<T>> {
    let (y, grad, row_len) = (y.try_contiguous()?, grad.try_contiguous()?, row_len(y));
    let task_len = rows_per_task(row_len) * row_len;
    let inputs = y.dense_values().chunks(task_len).zip(grad.dense_values().chunks(task_len));
    Tensor::written_by(y.shape(), |out| {
        share(PASSES * out.len(), inputs.zip(out.chunks_mut(task_len)), |((y, grad), out)| {
            if form == SoftmaxForm::Log {
                out.copy_from_slice(y);
                exp_in_place(out);
            }
            let rows = y.chunks(row_len).zip(grad.chunks(row_len)).zip(out.chunks_mut(row_len));
            vectorized!(|_| for ((y, grad), out) in rows {
                match form {
                    SoftmaxForm::Plain => {
                        out.iter_mut().zip(y.iter().zip(grad)).for_each(|(out, (&y, &g))| *out = y * g);
                        let total = sum_row(out);
                        out.iter_mut()
                            .zip(y.iter().zip(grad))
                            .for_each(|(out, (&y, &g))| *out = y * (g - total));
                    }
                    SoftmaxForm::Log => {
                        let total = sum_row(grad);
                        out.iter_mut().zip(grad).for_each(|(out, &g)| *out = g - *out * total);
                    }
                }
            });
        });
    })
}

pub fn cross_entropy<T: Scalar>(
    logits: &Tensor<T>,
    labels: &Tensor<i64>,
    ignored: i64,
) -> Result<[Tensor<T>; 2]> {
    let (logits, labels, classes) = (logits.try_contiguous()?, labels.try_contiguous()?, row_len(logits));
    if logits.numel() == 0 {
        return Ok([Tensor::try_zeros(labels.shape())?, logits]);
    }
    let (mut losses, mut slopes) = (Tensor::recycled(labels.shape())?, Tensor::recycled(logits.shape())?);
    let (rows, is_short) = (rows_per_task(classes), are_short(logits.numel(), classes));
    let inputs = logits.dense_values().chunks(rows * classes).zip(labels.dense_values().chunks(rows));
    let outputs = losses.storage_mut().chunks_mut(rows).zip(slopes.storage_mut().chunks_mut(rows * classes));
    share(PASSES * logits.numel(), inputs.zip(outputs), |((logits, labels), (losses, slopes))| {
        let class_of = |label: i64| usize::try_from(label).ok().filter(|_| label != ignored);
        if is_short {
            let rows = ShortRows::new(logits, classes);
            rows.write_losses(labels.iter().map(|&label| class_of(label).unwrap_or(0)), losses);
            rows.write(SoftmaxForm::Plain, slopes);
        } else {
            // Each loss starts as its row's maximum.
            shifted_exp(logits, classes, losses, slopes);
            let rows =
                logits.chunks(classes).zip(labels).zip(losses.iter_mut().zip(slopes.chunks_mut(classes)));
            vectorized!(|_| for ((logits, &label), (loss, slopes)) in rows {
                let total = sum_row(slopes);
                *loss = total.ln() - (logits[class_of(label).unwrap_or(0)] - *loss);
                scale(slopes, total.recip());
            });
        }
        for ((&label, loss), slopes) in labels.iter().zip(losses).zip(slopes.chunks_mut(classes)) {
            match class_of(label) {
                Some(class) => slopes[class] -= T::one(),
                None => {
                    *loss = T::zero();
                    slopes.fill(T::zero());
                }
            }
        }
    });
    Ok([losses, slopes])
}

/// `exp(x - max)` for each row, which cannot overflow.
fn shifted_exp<T: Scalar>(rows: &[T], row_len: usize, maxima: &mut [T], out: &mut [T]) {
    vectorized!(|_| for ((row, out), max) in rows.chunks(row_len).zip(out.chunks_mut(row_len)).zip(maxima) {
        *max = Fold::Max.row(row);
        in_blocks!(row_len, [16, 4, 1], |at| at.set(out, at.of(row) - at.splat(*max)));
    });
    exp_in_place(out);
}

pub fn exp_in_place<T: Scalar>(values: &mut [T]) {
    formula!(InPlace(values), (), |x| [x.exp()]);
}

#[inline(always)]
pub fn scale<T: Scalar>(values: &mut [T], factor: T) {
    in_blocks!(values.len(), [16, 4, 1], |at| at.set(values, at.of(values) * at.splat(factor)));
}
