//! The products of whole tensors: many matrices, or one whose long sum is cut into parts.

use super::{Addend, Matrix, MatrixMut, TASK_WORK, multiply};
use crate::cpu::reduce::fold_middle;
use crate::cpu::sharing::Load;
use crate::cpu::simd::Scalar;
use crate::cpu::tasks::{ELEMENT_WORK, share_load};
use crate::cpu::walk::Walk;
use crate::kernels::{Fold, ProductForm};
use crate::layout::Layout;
use crate::storage::Buffer;
use crate::threads::available_threads;
use crate::{Result, Tensor};

/// One product for each index of the leading dims, which `a` and `b` share.
pub fn batched<T: Scalar>(
    form: ProductForm,
    [a, b]: [&Tensor<T>; 2],
    bias: Option<&Tensor<T>>,
) -> Result<Tensor<T>> {
    let matrices =
        |[a_offset, b_offset]: [usize; 2]| match (form, matrix_at(a, a_offset), matrix_at(b, b_offset)) {
            (ProductForm::Plain, a, b) => (a, b),
            (ProductForm::LeftTransposed, a, b) => (a.transposed(), b),
            (ProductForm::RightTransposed, a, b) => (a, b.transposed()),
        };
    let leading = a.rank() - 2;
    let side = |x: &Tensor<T>, is_last: bool| x.shape()[leading + usize::from(is_last)];
    let is_left = form == ProductForm::LeftTransposed;
    let (rows, depth, columns) =
        (side(a, is_left), side(a, !is_left), side(b, form != ProductForm::RightTransposed));
    let bias = bias.map(Tensor::try_contiguous).transpose()?;
    let addend = bias.as_ref().map_or(Addend::Nothing, |bias| Addend::Bias(bias.dense_values()));
    let mut result = match leading {
        0 => Tensor::recycled(&[rows, columns])?,
        _ => Tensor::recycled(&[&a.shape()[..leading], &[rows, columns]].concat())?,
    };
    let (out, size) = (result.storage_mut(), rows * columns);
    if out.is_empty() {
        return Ok(result);
    }
    if out.len() == size {
        let (a, b) = matrices([a.layout().offset, b.layout().offset]);
        single(a, b, addend, out)?;
        return Ok(result);
    }

    let corners = |x: &Tensor<T>| Layout {
        shape: x.shape()[..leading].into(),
        strides: x.strides()[..leading].into(),
        offset: x.layout().offset,
    };
    let walk = Walk::new([&corners(a), &corners(b)]);
    for_each_product(out, size, size.saturating_mul(depth), |number, out| {
        let (a, b) = matrices(walk.offsets_at(number));
        multiply(a, b, addend, MatrixMut::row_major(out, [rows, columns]));
    });
    Ok(result)
}

fn single<T: Scalar>(a: Matrix<'_, T>, b: Matrix<'_, T>, addend: Addend<'_, T>, out: &mut [T]) -> Result<()> {
    let (shape @ [rows, columns], depth, parts) = ([a.rows, b.columns], a.columns, parts_of_sum(&a, &b));
    if parts == 1 {
        multiply(a, b, addend, MatrixMut::row_major(out, shape));
        return Ok(());
    }
    let mut partial = Buffer::<T>::recycled(parts * out.len())?;
    for_each_product(
        &mut partial,
        out.len(),
        rows.max(ELEMENT_WORK) * columns.max(ELEMENT_WORK) * (depth / parts),
        |part, sums| {
            let terms = part * depth / parts..(part + 1) * depth / parts;
            multiply(
                a.block(0..rows, terms.clone()),
                b.block(terms, 0..columns),
                Addend::Nothing,
                MatrixMut::row_major(sums, shape),
            );
        },
    );
    fold_middle(Fold::Sum, &partial, parts, out.len(), out)?;
    if let Addend::Bias(bias) = addend {
        MatrixMut::row_major(out, shape).add_to_rows(bias);
    }
    Ok(())
}

/// Into how many parts to cut the sum, by shape alone.
///
/// A small weight's gradient sums over a batch whose rows are spread over the threads' caches. Adding
/// up partial results then moves less than giving each thread all the rows would. Likewise the gradient
/// of a few inputs sums over a weight whose rows are spread over them.
fn parts_of_sum<T: Scalar>(a: &Matrix<'_, T>, b: &Matrix<'_, T>) -> usize {
    const PARTS_BYTES: usize = 1 << 20;
    const LONG: usize = 16 << 10;
    let (size, depth) = (a.rows * b.columns, a.columns);
    let is_over_weight =
        b.column_stride == 1 && (128..LONG).contains(&depth) && (256..=LONG).contains(&b.columns);
    if a.rows <= 8 && is_over_weight {
        return 1 << (depth / 128).clamp(2, 16).ilog2();
    }
    let is_over_batch = a.row_stride == 1 && b.column_stride == 1 && depth >= 128;
    let is_small =
        size <= depth.saturating_mul(a.rows + b.columns) / 2 && depth * (a.rows + b.columns) >= 8192;
    if !(is_small && (is_over_batch || depth >= LONG)) {
        return 1;
    }
    1 << (depth / 256).clamp(2, 16).min(PARTS_BYTES / (size * size_of::<T>())).max(1).ilog2()
}

/// Calls `product` with the number and the place of each result of `size` elements in `out`.
fn for_each_product<T: Scalar>(
    out: &mut [T],
    size: usize,
    work: usize,
    product: impl Fn(usize, &mut [T]) + Sync,
) {
    let (count, threads, work) = (out.len() / size, available_threads(), work.max(TASK_WORK / 16));
    // Large products that would not share out evenly are better cut up one by one.
    if count < 4 * threads && !count.is_multiple_of(threads) && work >= 64 * TASK_WORK {
        return out.chunks_mut(size).enumerate().for_each(|(number, out)| product(number, out));
    }
    let per_task = (4 * TASK_WORK).div_ceil(work).min(count.div_ceil(2));
    let tasks = (0..).step_by(per_task).zip(out.chunks_mut(per_task * size));
    let load = Load::Product(count.saturating_mul(work.max(size * ELEMENT_WORK)));
    share_load(load, tasks, |(first, out)| {
        (first..).zip(out.chunks_mut(size)).for_each(|(number, out)| product(number, out));
    });
}

/// The last two dims of `x`, starting at `offset` in its storage.
#[inline]
pub fn matrix_at<T: Scalar>(x: &Tensor<T>, offset: usize) -> Matrix<'_, T> {
    let last_two = |dims: &[usize]| *dims.last_chunk().expect("a matrix has two dims");
    Matrix::strided(x.storage().get(offset..).unwrap_or_default(), last_two(x.shape()), last_two(x.strides()))
}
