//! Element-wise kernels whose operands and result differ in type: casts, comparisons and selection.

use std::any::Any;
use std::ops::Range;

use half::{bf16, f16};

use super::tasks::{even_rows_per_task, share};
use super::traversal::{Reader, Traversal, block_len, blocks};
use crate::formula::Comparison;
use crate::storage::Scratch;
use crate::{DType, Element, Result, Tensor};

pub fn cast<T: Element>(x: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>> {
    if dtype == T::DTYPE {
        return Ok(Box::new(x.clone()));
    }
    let traversal = Traversal::new(x.shape(), [x.layout()]);
    let cast_to = match dtype {
        DType::F32 => cast_to::<T, f32>,
        DType::F64 => cast_to::<T, f64>,
        DType::F16 => cast_to::<T, f16>,
        DType::Bf16 => cast_to::<T, bf16>,
        DType::I64 => cast_to::<T, i64>,
        DType::U8 => cast_to::<T, u8>,
        DType::Bool => cast_to::<T, bool>,
    };
    cast_to(&traversal.reader(x)?, &traversal)
}

fn cast_to<T: Element, U: Element>(x: &Reader<T>, traversal: &Traversal<'_>) -> Result<Box<dyn Any>> {
    let result = produce(traversal, size_of::<f64>(), &|first, out: &mut [U]| {
        x.for_each_block(first..first + out.len(), &mut |start, values| {
            out[start..].iter_mut().zip(values).for_each(|(out, value)| *out = U::from_f64(value.as_f64()));
        });
    });
    Ok(Box::new(result?))
}

pub fn compare<T: Element>(op: Comparison, [a, b]: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<bool>> {
    #[inline(always)]
    fn test<T>(a: &[T], b: &[T], out: &mut [bool], holds: impl Fn(&T, &T) -> bool) {
        out.iter_mut().zip(a.iter().zip(b)).for_each(|(out, (a, b))| *out = holds(a, b));
    }

    let traversal = Traversal::new(shape, [a.layout(), b.layout()]);
    // Three loops serve the six comparisons.
    let [a, b] = if matches!(op, Comparison::Gt | Comparison::Ge) { [b, a] } else { [a, b] };
    let (a, b) = (traversal.reader(a)?, traversal.reader(b)?);
    produce(&traversal, 2 * size_of::<T>(), &|first, out| {
        let (a_scratch, b_scratch) = (&mut scratch(out), &mut scratch(out));
        for (block, is_first, out) in blocks_of::<T, _>(first, out) {
            let (a, b) = (a.read(block.clone(), a_scratch, is_first), b.read(block, b_scratch, is_first));
            vectorized!(|_| match op {
                Comparison::Eq | Comparison::Ne => test(a, b, out, |a, b| (a == b) != (op == Comparison::Ne)),
                Comparison::Lt | Comparison::Gt => test(a, b, out, T::lt),
                Comparison::Le | Comparison::Ge => test(a, b, out, T::le),
            });
        }
    })
}

pub fn select<T: Element>(
    mask: &Tensor<bool>,
    [a, b]: [&Tensor<T>; 2],
    shape: &[usize],
) -> Result<Tensor<T>> {
    let traversal = Traversal::new(shape, [a.layout(), b.layout(), mask.layout()]);
    let (mask, a, b) = (traversal.reader(mask)?, traversal.reader(a)?, traversal.reader(b)?);
    produce(&traversal, 2 * size_of::<T>() + 1, &|first, out: &mut [T]| {
        let (a_scratch, b_scratch, mask_scratch) = (&mut scratch(out), &mut scratch(out), &mut scratch(out));
        for (block, is_first, out) in blocks_of::<T, _>(first, out) {
            let mask = mask.read(block.clone(), mask_scratch, is_first);
            let (a, b) = (a.read(block.clone(), a_scratch, is_first), b.read(block, b_scratch, is_first));
            for ((out, &chosen), (&a, &b)) in out.iter_mut().zip(mask).zip(a.iter().zip(b)) {
                *out = std::hint::select_unpredictable(chosen, a, b);
            }
        }
    })
}

/// Makes a result by calling `write` with the position of each task's part, and that part. An element
/// takes about as long as reading `bytes_read`.
#[inline(never)]
fn produce<U: Element>(
    traversal: &Traversal<'_>,
    bytes_read: usize,
    write: &(dyn Fn(usize, &mut [U]) + Sync),
) -> Result<Tensor<U>> {
    let elements = (traversal.len / size_of::<f32>()).saturating_mul(bytes_read);
    // A task over bytes takes more of them.
    let task_len = even_rows_per_task(traversal.len.div_ceil(4), bytes_read.min(4)) * 4;
    traversal.result(|values| {
        let tasks = (0..).step_by(task_len).zip(values.chunks_mut(task_len));
        share(elements, tasks, |(first, out)| write(first, out));
        Ok(())
    })
}

/// Room for a reader's copy of one block of `out`.
fn scratch<T: Element, U>(out: &[U]) -> Scratch<T> {
    Scratch::new(out.len().min(block_len::<T>()))
}

fn blocks_of<T, U>(first: usize, out: &mut [U]) -> impl Iterator<Item = (Range<usize>, bool, &mut [U])> {
    blocks::<T>(first..first + out.len())
        .zip(out.chunks_mut(block_len::<T>()))
        .map(|((block, is_first), out)| (block, is_first, out))
}
