//! Constructors: constants, ranges and random values.

use crate::kernels::Distribution;
use crate::{Element, Float, Generator, Result, Tensor, ensure, or_panic};

impl<T: Element> Tensor<T> {
    /// All zeros.
    #[track_caller]
    pub fn zeros(shape: impl AsRef<[usize]>) -> Self {
        Self::full(shape, T::default())
    }

    /// [`zeros`](Self::zeros), for sizes that come from outside: too large is an error.
    pub fn try_zeros(shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::try_full(shape, T::default())
    }

    /// All ones.
    #[track_caller]
    pub fn ones(shape: impl AsRef<[usize]>) -> Self {
        Self::full(shape, T::from_f64(1.0))
    }

    /// `value` everywhere.
    #[track_caller]
    pub fn full(shape: impl AsRef<[usize]>, value: T) -> Self {
        or_panic(Self::try_full(shape, value))
    }

    /// [`full`](Self::full), for sizes that come from outside: too large is an error.
    pub fn try_full(shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        let shape = shape.as_ref();
        match shape {
            [] => Self::written_by(shape, |out| out[0] = value),
            _ => Self::scalar(value).expand(shape)?.try_contiguous(),
        }
    }

    /// A tensor of rank 0.
    #[track_caller]
    pub fn scalar(value: T) -> Self {
        Self::full([], value)
    }

    /// The tensor whose value at each row-major position is `value(position)`, called in order.
    pub fn from_fn(shape: impl AsRef<[usize]>, mut value: impl FnMut(usize) -> T) -> Result<Self> {
        Self::written_by(shape.as_ref(), |out| {
            out.iter_mut().enumerate().for_each(|(position, out)| *out = value(position));
        })
    }

    /// The `n` × `n` identity matrix.
    #[track_caller]
    pub fn eye(n: usize) -> Self {
        let mut eye = Self::zeros([n, n]);
        eye.storage_mut().iter_mut().step_by(n + 1).for_each(|one| *one = T::from_f64(1.0));
        eye
    }

    /// `start`, `start + step` and so on, up to but without `end`.
    pub fn arange(start: f64, end: f64, step: f64) -> Result<Self> {
        let steps = (end - start) / step;
        ensure!(
            steps >= 0.0 && steps.is_finite() && step.is_finite(),
            InvalidParameter,
            "arange: steps of {step} do not lead from {start} to {end}"
        );
        Self::from_fn([steps.ceil() as usize], |i| T::from_f64(start + i as f64 * step))
    }
}

impl<T: Float> Tensor<T> {
    /// `count` evenly spaced values from `start` to `end`, both included.
    #[track_caller]
    pub fn linspace(start: f64, end: f64, count: usize) -> Self {
        or_panic(Self::from_fn([count], |i| T::from_f64(evenly_spaced(start, end, count, i))))
    }

    /// `base` to the powers that [`linspace`](Self::linspace) gives.
    #[track_caller]
    pub fn logspace(start: f64, end: f64, count: usize, base: f64) -> Self {
        or_panic(Self::from_fn([count], |i| T::from_f64(base.powf(evenly_spaced(start, end, count, i)))))
    }

    /// Uniform draws from `[0, 1)`, by the calling thread's generator.
    #[track_caller]
    pub fn rand(shape: impl AsRef<[usize]>) -> Self {
        or_panic(Self::try_rand(shape))
    }

    /// [`rand`](Self::rand), for sizes that come from outside: too large is an error.
    pub fn try_rand(shape: impl AsRef<[usize]>) -> Result<Self> {
        T::arithmetic().random(Distribution::Uniform, shape.as_ref())
    }

    /// Standard normal draws, by the calling thread's generator.
    #[track_caller]
    pub fn randn(shape: impl AsRef<[usize]>) -> Self {
        or_panic(Self::try_randn(shape))
    }

    /// [`randn`](Self::randn), for sizes that come from outside: too large is an error.
    pub fn try_randn(shape: impl AsRef<[usize]>) -> Result<Self> {
        T::arithmetic().random(Distribution::Normal, shape.as_ref())
    }

    /// `value` with the given probability and zero otherwise: a dropout mask.
    pub fn bernoulli(shape: impl AsRef<[usize]>, probability: f64, value: f64) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&probability),
            InvalidParameter,
            "bernoulli: the probability must be between 0 and 1, got {probability}"
        );
        T::arithmetic().random(Distribution::Bernoulli { probability, value }, shape.as_ref())
    }
}

impl Tensor<i64> {
    /// Uniform draws from `low` up to but without `high`.
    pub fn randint(low: i64, high: i64, shape: impl AsRef<[usize]>) -> Result<Self> {
        ensure!(low < high, InvalidParameter, "randint: low must be below high, got {low} and {high}");
        Generator::with_current(|generator| Self::from_fn(shape, |_| generator.integer(low..high)))
    }

    /// The numbers below `n` in a random order.
    #[track_caller]
    pub fn randperm(n: usize) -> Self {
        let mut numbers = or_panic(Self::from_fn([n], |i| i as i64));
        Generator::with_current(|generator| generator.shuffle(numbers.storage_mut()));
        numbers
    }

    /// A new last dim of size `classes`, with a one at each label and zeros elsewhere.
    pub fn one_hot<U: Element>(&self, classes: usize) -> Result<Tensor<U>> {
        self.check_indices("one_hot", classes)?;
        let labels = self.try_contiguous()?;
        Tensor::try_filled_by([self.shape(), &[classes]].concat(), |out| {
            for (row, &label) in labels.dense_values().iter().enumerate() {
                out[row * classes + label as usize] = U::from_f64(1.0);
            }
            Ok(())
        })
    }
}

/// Counted from the nearer end, so that both ends are exact.
fn evenly_spaced(start: f64, end: f64, count: usize, i: usize) -> f64 {
    let step = (end - start) / (count - 1).max(1) as f64;
    if i < count.div_ceil(2) { start + i as f64 * step } else { end - (count - 1 - i) as f64 * step }
}
