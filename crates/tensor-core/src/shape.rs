//! Rules about shapes and dims that all ops share.

use smallvec::SmallVec;

use crate::{Result, bail, ensure};

/// One number for each dim of a tensor. Up to four are stored inline.
pub type Dims = SmallVec<usize, 4>;

/// `Dims::from`, without a call to `memcpy` at the ranks where that would show.
#[inline(always)]
pub fn copy_dims(dims: &[usize]) -> Dims {
    match *dims {
        [] => Dims::new(),
        [a] => Dims::inline_with_length([a, 0, 0, 0], 1),
        [a, b] => Dims::inline_with_length([a, b, 0, 0], 2),
        _ => Dims::from(dims),
    }
}

/// `a == b`, without a call to `memcmp`.
#[inline]
pub fn same_dims(a: &[usize], b: &[usize]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

/// The position of `dim` among `rank` dims, counting from the end if it is negative.
///
/// A rank-0 tensor has no dims. An error starts with `op`.
#[inline]
pub fn resolve_dim(op: &str, dim: isize, rank: usize) -> Result<usize> {
    match resolve_index(dim, rank) {
        Some(position) => Ok(position),
        None if rank == 0 => bail!(Index, "{op}: dim {dim} is out of range: a rank-0 tensor has no dims"),
        None => {
            bail!(Index, "{op}: dim {dim} is out of range for rank {rank}: expected -{rank} to {}", rank - 1)
        }
    }
}

/// [`resolve_dim`] for several dims, none of which may appear twice.
pub fn resolve_dims(op: &str, dims: &[isize], rank: usize) -> Result<Dims> {
    let mut resolved = Dims::new();
    for &dim in dims {
        let position = resolve_dim(op, dim, rank)?;
        ensure!(
            !resolved.contains(&position),
            InvalidParameter,
            "{op}: dim {position} appears twice in {dims:?}"
        );
        resolved.push(position);
    }
    Ok(resolved)
}

/// The position of `index` among `len` things, counting from the end if it is negative.
#[inline]
pub fn resolve_index(index: isize, len: usize) -> Option<usize> {
    let position = if index < 0 { len.checked_add_signed(index)? } else { index as usize };
    (position < len).then_some(position)
}

/// The shape that `a` and `b` broadcast to, by NumPy's rule. An error starts with `op`.
pub fn broadcast(op: &str, a: &[usize], b: &[usize]) -> Result<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = copy_dims(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            bail!(
                Shape,
                "{op}: cannot broadcast shapes {a:?} and {b:?}: sizes {size} and {other} differ and neither is 1"
            );
        }
    }
    element_count(&shape)?;
    Ok(shape)
}

/// The dims of `expanded` along which expanding `shape` to it repeats values. An error starts with `op`.
#[inline]
pub fn repeated_dims(op: &str, shape: &[usize], expanded: &[usize]) -> Result<Dims> {
    let fits = |(&size, &whole): (&usize, &usize)| size == whole || size == 1;
    ensure!(
        shape.len() <= expanded.len() && shape.iter().rev().zip(expanded.iter().rev()).all(fits),
        Shape,
        "{op}: shape {shape:?} does not expand to {expanded:?}"
    );
    let (new_dims, mut repeated) = (expanded.len() - shape.len(), Dims::new());
    for dim in (0..expanded.len()).filter(|&dim| dim < new_dims || shape[dim - new_dims] == 1) {
        repeated.push(dim);
    }
    Ok(repeated)
}

/// `shape` with the size of `dim` replaced.
#[inline]
pub fn with_size(shape: &[usize], dim: usize, size: usize) -> Dims {
    let mut shape = copy_dims(shape);
    shape[dim] = size;
    shape
}

/// `shape` with each of `dims` at size 1.
pub fn with_ones(shape: &[usize], dims: &[usize]) -> Dims {
    let mut shape = copy_dims(shape);
    dims.iter().for_each(|&dim| shape[dim] = 1);
    shape
}

/// The number of elements in `shape`. A shape that passes can be indexed without overflow.
#[inline]
pub fn element_count(shape: &[usize]) -> Result<usize> {
    // A zero must not hide sizes whose strides would overflow.
    let extent = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size.max(1)));
    match extent {
        Some(extent) if extent <= isize::MAX as usize => Ok(shape.iter().product()),
        _ => bail!(OutOfMemory, "shape {shape:?} has more elements than memory can address"),
    }
}

/// The order that undoes the permutation `order`.
pub fn inverse_permutation(order: &[usize]) -> Dims {
    let mut inverse = Dims::from(order);
    for (position, &dim) in order.iter().enumerate() {
        inverse[dim] = position;
    }
    inverse
}
