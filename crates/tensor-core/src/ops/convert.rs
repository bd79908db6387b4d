//! Tensors from Rust's own arrays, vectors and iterators.

use crate::{Element, Tensor, or_panic};

#[track_caller]
fn with_shape<T: Element>(values: &[T], shape: &[usize]) -> Tensor<T> {
    or_panic(Tensor::from_slice(values, shape))
}

/// A vector.
impl<T: Element, const N: usize> From<[T; N]> for Tensor<T> {
    #[track_caller]
    fn from(values: [T; N]) -> Self {
        with_shape(&values, &[N])
    }
}

/// A matrix, row by row.
impl<T: Element, const ROWS: usize, const COLUMNS: usize> From<[[T; COLUMNS]; ROWS]> for Tensor<T> {
    #[track_caller]
    fn from(rows: [[T; COLUMNS]; ROWS]) -> Self {
        with_shape(rows.as_flattened(), &[ROWS, COLUMNS])
    }
}

/// A vector.
impl<T: Element> From<Vec<T>> for Tensor<T> {
    #[track_caller]
    fn from(values: Vec<T>) -> Self {
        with_shape(&values, &[values.len()])
    }
}

/// A vector.
impl<T: Element> FromIterator<T> for Tensor<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
