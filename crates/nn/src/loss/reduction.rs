//! From the terms of a loss to its result.

use autograd::Variable;
use tensor_core::Float;

/// How the terms of a loss become its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// The mean of all terms.
    #[default]
    Mean,
    /// The sum of all terms, over the size of their first dim. This is the mean
    /// [KL divergence](super::KlDivLoss) of a batch of distributions.
    BatchMean,
    /// The sum of all terms.
    Sum,
    /// The terms themselves, in the shape of the target.
    None,
}

impl Reduction {
    pub(super) fn apply<T: Float>(self, terms: Variable<T>) -> Variable<T> {
        match self {
            Self::Mean => terms.mean(),
            Self::BatchMean => terms.sum() / batch_size(&terms),
            Self::Sum => terms.sum(),
            Self::None => terms,
        }
    }
}

pub(super) fn batch_size<T: Float>(terms: &Variable<T>) -> f64 {
    terms.shape().first().map_or(1.0, |&size| size as f64)
}
