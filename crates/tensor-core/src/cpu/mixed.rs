//! Element-wise kernels whose operands and result differ in type: casts, comparisons and selection.

use std::any::Any;
use std::ops::Range;

use half::{bf16, f16};

use super::tasks::{even_rows_per_task, share};
use super::traversal::{BLOCK, Traversal, blocks};
use crate::formula::Comparison;
use crate::storage::Scratch;
use crate::{DType, Element, Result, Tensor};

pub fn cast<T: Element>(x: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>> {
    Ok(match dtype {
        _ if dtype == T::DTYPE => Box::new(x.clone()),
        DType::F32 => Box::new(cast_to::<T, f32>(x)?),
        DType::F64 => Box::new(cast_to::<T, f64>(x)?),
        DType::F16 => Box::new(cast_to::<T, f16>(x)?),
        DType::Bf16 => Box::new(cast_to::<T, bf16>(x)?),
        DType::I64 => Box::new(cast_to::<T, i64>(x)?),
        DType::U8 => Box::new(cast_to::<T, u8>(x)?),
        DType::Bool => Box::new(cast_to::<T, bool>(x)?),
    })
}

fn cast_to<T: Element, U: Element>(x: &Tensor<T>) -> Result<Tensor<U>> {
    let traversal = Traversal::new(x.shape(), [x.layout()]);
    let x = traversal.reader(x)?;
    produce(&traversal, size_of::<f64>(), &|first, out: &mut [U]| {
        let mut scratch = scratch(out);
        for (block, is_first, out) in blocks_of(first, out) {
            let values = x.read(block, &mut scratch, is_first);
            out.iter_mut().zip(values).for_each(|(out, value)| *out = U::from_f64(value.as_f64()));
        }
    })
}

pub fn compare<T: Element>(op: Comparison, [a, b]: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<bool>> {
    #[inline(always)]
    fn test<T>(a: &[T], b: &[T], out: &mut [bool], holds: impl Fn(&T, &T) -> bool) {
        out.iter_mut().zip(a.iter().zip(b)).for_each(|(out, (a, b))| *out = holds(a, b));
    }

    let traversal = Traversal::new(shape, [a.layout(), b.layout()]);
    let (a, b) = (traversal.reader(a)?, traversal.reader(b)?);
    produce(&traversal, 2 * size_of::<T>(), &|first, out| {
        let (a_scratch, b_scratch) = (&mut scratch(out), &mut scratch(out));
        for (block, is_first, out) in blocks_of(first, out) {
            let (a, b) = (a.read(block.clone(), a_scratch, is_first), b.read(block, b_scratch, is_first));
            match op {
                Comparison::Eq => test(a, b, out, T::eq),
                Comparison::Ne => test(a, b, out, T::ne),
                Comparison::Lt => test(a, b, out, T::lt),
                Comparison::Le => test(a, b, out, T::le),
                Comparison::Gt => test(b, a, out, T::lt),
                Comparison::Ge => test(b, a, out, T::le),
            }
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
        for (block, is_first, out) in blocks_of(first, out) {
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
fn produce<U: Element>(
    traversal: &Traversal<'_>,
    bytes_read: usize,
    write: &(dyn Fn(usize, &mut [U]) + Sync),
) -> Result<Tensor<U>> {
    let elements = (traversal.len / size_of::<f32>()).saturating_mul(bytes_read);
    let task_len = even_rows_per_task(traversal.len, 1);
    traversal.result(|values| {
        let tasks = (0..).step_by(task_len).zip(values.chunks_mut(task_len));
        share(elements, tasks, |(first, out)| write(first, out));
        Ok(())
    })
}

/// Room for a reader's copy of one block of `out`.
fn scratch<T: Element, U>(out: &[U]) -> Scratch<T> {
    Scratch::new(out.len().min(BLOCK))
}

fn blocks_of<U>(first: usize, out: &mut [U]) -> impl Iterator<Item = (Range<usize>, bool, &mut [U])> {
    blocks(first..first + out.len())
        .zip(out.chunks_mut(BLOCK))
        .map(|((block, is_first), out)| (block, is_first, out))
}
