//! Summing many tensors over the ranks in a few large messages.

use std::cmp::Reverse;

use mpi::traits::Equivalence;
use tensor_core::{AnyTensor, DType, Float, Result, Tensor};

use super::link::Link;

/// Small tensors travel together up to this many values. A larger one travels alone.
const BUCKET_ELEMENTS: usize = 1 << 18;

/// A tensor with its dims in a parameter's memory order, in which it is flat without a copy.
pub struct Term<T> {
    permuted: Tensor<T>,
    /// The permutation that undoes it.
    back: Vec<isize>,
}

impl<T: Float> Term<T> {
    pub fn new(tensor: &Tensor<T>, like: &Tensor<T>) -> Result<Self> {
        let mut order: Vec<isize> = (0..like.rank() as isize).collect();
        let mut back = order.clone();
        order.sort_by_key(|&dim| Reverse(like.strides()[dim as usize]));
        back.sort_by_key(|&place| order[place as usize]);
        Ok(Self { permuted: tensor.permute(order)?, back })
    }

    fn len(&self) -> usize {
        self.permuted.numel()
    }
}

/// For each term, the sum over the ranks of that term times the rank's `weight`.
pub fn weighted_sums<T: Float>(link: &Link, mut terms: &[Term<T>], weight: f64) -> Result<Vec<Tensor<T>>> {
    let mut sums = Vec::with_capacity(terms.len());
    while !terms.is_empty() {
        let mut elements = 0;
        let fitting = terms.iter().take_while(|term| {
            elements += term.len();
            elements <= BUCKET_ELEMENTS
        });
        let (bucket, rest) = terms.split_at(fitting.count().max(1));
        let flat = sum(link, flatten(bucket)? * weight)?;
        let mut start = 0;
        for term in bucket {
            sums.push(
                flat.narrow(0, start, term.len())?.reshape(term.permuted.shape())?.permute(&term.back)?,
            );
            start += term.len();
        }
        terms = rest;
    }
    Ok(sums)
}

fn flatten<T: Float>(bucket: &[Term<T>]) -> Result<Tensor<T>> {
    let parts: Vec<_> =
        bucket.iter().map(|term| term.permuted.reshape([term.len()])).collect::<Result<_>>()?;
    match parts.as_slice() {
        [only] => Ok(only.clone()),
        parts => Tensor::cat(parts, 0),
    }
}

fn sum<T: Float>(link: &Link, flat: Tensor<T>) -> Result<Tensor<T>> {
    let sum_as = if T::DTYPE == DType::F32 { sum_as::<f32> } else { sum_as::<f64> };
    sum_as(link, flat.try_contiguous()?.into())?.typed()
}

/// MPI has no sum in place. The second buffer comes from the tensor pool, so each step reuses it.
fn sum_as<E: Float + Equivalence>(link: &Link, flat: AnyTensor) -> Result<AnyTensor> {
    let flat = flat.typed::<E>()?;
    let sums = Tensor::try_filled_by(flat.shape(), |sums| {
        link.sum_into(flat.as_slice().expect("the bucket is contiguous"), sums);
        Ok(())
    });
    Ok(sums?.into())
}
