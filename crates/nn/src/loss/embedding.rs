//! Losses that pull similar vectors together and push others apart. The vectors lie along the last dim.

use autograd::Variable;
use tensor_core::{Float, Result, ensure};

use super::check;
use crate::options::{check_non_negative, check_positive};

/// PyTorch adds this to each squared length, so that a zero vector has a cosine of zero.
const SQUARED_LENGTH_FLOOR: f64 = 1e-12;

/// The mean of `1 - cos(a, b)` where the target is 1, and of `max(0, cos(a, b))` where it is -1.
///
/// Vectors `[N, D]` take a target `[N]`, and vectors `[D]` one of rank 0.
pub fn cosine_embedding<T: Float>(
    a: &Variable<T>,
    b: &Variable<T>,
    target: &Variable<T>,
) -> Result<Variable<T>> {
    CosineEmbeddingLoss::new().forward(a, b, target)
}

loss! {
    /// A loss on the angle between pairs of vectors: [`cosine_embedding`] with options.
    CosineEmbeddingLoss {
        /// The cosine below which a dissimilar pair costs nothing. The default is 0.
        margin: f64 = 0.0 => check::cosine,
    }
}

impl CosineEmbeddingLoss {
    /// The loss of pairs of vectors, with a target of 1 for similar pairs and -1 for the others.
    pub fn forward<T: Float>(
        &self,
        a: &Variable<T>,
        b: &Variable<T>,
        target: &Variable<T>,
    ) -> Result<Variable<T>> {
        check_vectors("cosine_embedding", a)?;
        check::shape("cosine_embedding: the second input", b, a.shape())?;
        check::shape("cosine_embedding: the target", target, &a.shape()[..a.rank() - 1])?;
        check::signs("cosine_embedding: the target", target)?;
        let length = |x: &Variable<T>| x.square().sum_dim(-1).map(|sum| (sum + SQUARED_LENGTH_FLOOR).sqrt());
        let cosine = a.try_mul(b)?.sum_dim(-1)? / (length(a)? * length(b)?);
        let if_dissimilar = (&cosine - self.margin).clamp(0.0, f64::INFINITY);
        Ok(self.reduction.apply((-cosine + 1.0).where_(&target.gt(0.0)?, &if_dissimilar)?))
    }
}

/// The mean of `max(0, 1 + |anchor - positive| - |anchor - negative|)`, with Euclidean distances.
pub fn triplet_margin<T: Float>(
    anchor: &Variable<T>,
    positive: &Variable<T>,
    negative: &Variable<T>,
) -> Result<Variable<T>> {
    TripletMarginLoss::new().forward(anchor, positive, negative)
}

loss! {
    /// A loss that wants each anchor nearer to one vector than to another: [`triplet_margin`] with options.
    TripletMarginLoss {
        /// How much farther than the positive the negative should be. The default is 1.
        margin: f64 = 1.0 => check_positive,
        /// The degree of the norm, which may be infinite. The default is 2.
        p: f64 = 2.0 => check::norm_degree,
        /// Added to each difference before the norm. The default is 1e-6.
        eps: f64 = 1e-6 => check_non_negative,
        /// Whether to measure the negative from the positive where that is nearer. The default is `false`.
        swap: bool = false,
    }
}

impl TripletMarginLoss {
    /// The loss of three sets of vectors of the same shape, `[N, D]` or `[D]`.
    pub fn forward<T: Float>(
        &self,
        anchor: &Variable<T>,
        positive: &Variable<T>,
        negative: &Variable<T>,
    ) -> Result<Variable<T>> {
        check_vectors("triplet_margin", anchor)?;
        check::shape("triplet_margin: the positive", positive, anchor.shape())?;
        check::shape("triplet_margin: the negative", negative, anchor.shape())?;
        let mut to_negative = self.distance(anchor, negative)?;
        if self.swap {
            to_negative = to_negative.minimum(&self.distance(positive, negative)?)?;
        }
        let shortfall = self.distance(anchor, positive)? + self.margin - to_negative;
        Ok(self.reduction.apply(shortfall.clamp(0.0, f64::INFINITY)))
    }

    fn distance<T: Float>(&self, a: &Variable<T>, b: &Variable<T>) -> Result<Variable<T>> {
        let difference = a.try_sub(b)? + self.eps;
        match self.p {
            2.0 => difference.norm_dim(-1),
            f64::INFINITY => difference.abs().max_dim(-1),
            p => {
                // The root is infinitely steep at zero, where a norm's gradient is taken to be zero.
                let total = difference.abs().powf(p).sum_dim(-1)?;
                let is_zero = total.eq(0.0)?;
                total.masked_fill(&is_zero, 1.0)?.powf(p.recip()).masked_fill(&is_zero, 0.0)
            }
        }
    }
}

fn check_vectors<T: Float>(loss: &str, vectors: &Variable<T>) -> Result<()> {
    ensure!(vectors.rank() > 0, Shape, "{loss}: expected vectors along the last dim, got shape []");
    Ok(())
}
