//! A row-major array of `f64` with the plainest possible operations.

use tensor_core::{Element, Float, Tensor};

#[derive(Clone, Debug)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// Where each element of `shape` lies under `strides`, in row-major order.
pub fn offsets(shape: &[usize], strides: &[usize]) -> Vec<usize> {
    let mut offsets = vec![0];
    for (&size, &stride) in shape.iter().zip(strides) {
        let mut longer = Vec::with_capacity(offsets.len() * size);
        for offset in offsets {
            longer.extend((0..size).map(|index| offset + index * stride));
        }
        offsets = longer;
    }
    offsets
}

impl Array {
    pub fn new(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        assert_eq!(values.len(), shape.iter().product::<usize>());
        Self { shape: shape.to_vec(), values }
    }

    pub fn strides(&self) -> Vec<usize> {
        (0..self.shape.len()).map(|dim| self.shape[dim + 1..].iter().product()).collect()
    }

    fn read(&self, shape: &[usize], strides: &[usize]) -> Self {
        Self::new(shape, offsets(shape, strides).into_iter().map(|offset| self.values[offset]))
    }

    pub fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(&self.shape, self.values.iter().map(|&value| function(value)))
    }

    /// `other` broadcasts to this shape.
    pub fn zip(&self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let other = other.expand(&self.shape);
        Self::new(&self.shape, self.values.iter().zip(other.values).map(|(&a, b)| function(a, b)))
    }

    pub fn expand(&self, shape: &[usize]) -> Self {
        if self.shape == shape {
            return self.clone();
        }
        let mut strides = vec![0; shape.len() - self.shape.len()];
        strides.extend(
            self.shape.iter().zip(self.strides()).map(|(&size, stride)| if size == 1 { 0 } else { stride }),
        );
        self.read(shape, &strides)
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        let reordered = |dims: &[usize]| order.iter().map(|&dim| dims[dim]).collect::<Vec<_>>();
        self.read(&reordered(&self.shape), &reordered(&self.strides()))
    }

    /// Replaces each line along `dim` by the `len` values that `function` makes of it and its number.
    pub fn along(&self, dim: usize, len: usize, function: impl Fn(&[f64], usize) -> Vec<f64>) -> Self {
        let last = self.shape.len() - 1;
        let mut order: Vec<_> = (0..=last).collect();
        order.swap(dim, last);
        let Self { mut shape, values } = self.permute(&order);
        let size = std::mem::replace(&mut shape[last], len);
        let lines = 0..shape[..last].iter().product();
        Self::new(&shape, lines.flat_map(|line| function(&values[line * size..][..size], line)))
            .permute(&order)
    }

    /// Reduces `dim` to size 1.
    pub fn fold(&self, dim: usize, function: impl Fn(&[f64]) -> f64) -> Self {
        self.along(dim, 1, |line, _| vec![function(line)])
    }

    /// The sums along `dim`, with the rounding errors added back.
    pub fn sum(&self, dim: usize) -> Self {
        self.fold(dim, |line| {
            let (mut sum, mut lost) = (0.0, 0.0);
            for &term in line {
                let next = sum + term;
                lost += (sum - (next - (next - sum))) + (term - (next - sum));
                sum = next;
            }
            sum + lost
        })
    }

    pub fn mean(&self, dim: usize) -> Self {
        self.sum(dim).map(|sum| sum / self.shape[dim] as f64)
    }

    #[track_caller]
    pub fn assert_equal<T: Element>(&self, actual: &Tensor<T>) {
        self.assert_within(actual, 0.0);
    }

    /// Allows an error of `roundings` epsilons of `1 + |expected|`.
    #[track_caller]
    pub fn assert_near<T: Float>(&self, actual: &Tensor<T>, roundings: f64) {
        self.assert_within(actual, roundings * T::epsilon().as_f64());
    }

    #[track_caller]
    fn assert_within<T: Element>(&self, actual: &Tensor<T>, tolerance: f64) {
        assert_eq!(actual.shape(), self.shape);
        for (position, (actual, &expected)) in actual.to_vec().into_iter().zip(&self.values).enumerate() {
            let actual = actual.as_f64();
            let is_near =
                actual == expected || (actual - expected).abs() / (1.0 + expected.abs()) <= tolerance;
            assert!(
                is_near || (actual.is_nan() && expected.is_nan()),
                "{} element {position} of {:?} is {actual}, expected {expected}",
                T::DTYPE,
                self.shape
            );
        }
    }
}
