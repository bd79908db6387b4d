//! The fused kernels behind layer, RMS, group and batch normalisation.

use crate::{Float, Result, Tensor, ensure};

/// How a matrix is normalised. Its weight and bias have one value for each column, or for each channel.
///
/// `Batch` and `Given` also take `[rows, columns, plane]`, where a plane of values stands for each one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NormKind {
    /// Each row by its mean and variance.
    Layer,
    /// Each row by its mean square. Its mean counts as zero.
    Rms,
    /// As `Layer`, for rows that each hold one group of channels, and come round to the first every `groups`.
    Group {
        /// How many groups there are.
        groups: usize,
        /// How many channels they have in all.
        channels: usize,
    },
    /// Each column by its mean and variance.
    Batch,
    /// Each column by moments that are given, and so constant.
    Given,
}

impl NormKind {
    fn takes_rank(self, rank: usize) -> bool {
        rank == 2 || (rank == 3 && matches!(self, Self::Batch | Self::Given))
    }

    /// How many weights a matrix of this many `columns` takes.
    fn weights(self, columns: usize) -> Result<usize> {
        let Self::Group { groups, channels } = self else { return Ok(columns) };
        ensure!(
            groups > 0 && channels.is_multiple_of(groups) && columns.is_multiple_of(channels / groups),
            Shape,
            "{groups} rows of {columns} do not hold {channels} equal channels"
        );
        Ok(channels)
    }
}

/// A normalisation of one matrix: what its forward pass finds and its backward pass needs.
#[derive(Clone, Debug)]
pub struct Norm<T: Float> {
    pub(crate) kind: NormKind,
    pub(crate) eps: f64,
    pub(crate) mean: Tensor<T>,
    pub(crate) variance: Tensor<T>,
}

impl<T: Float> Norm<T> {
    /// `(x - mean) / √(variance + eps) * weight + bias`, and the moments that were used.
    ///
    /// `given` is the mean and the variance for [`NormKind::Given`], and `None` for the others.
    pub fn forward(
        kind: NormKind,
        eps: f64,
        x: &Tensor<T>,
        given: Option<[&Tensor<T>; 2]>,
        [weight, bias]: [Option<&Tensor<T>>; 2],
    ) -> Result<(Tensor<T>, Self)> {
        ensure!(
            eps >= 0.0 && eps.is_finite(),
            InvalidParameter,
            "eps must be finite and at least 0, got {eps}"
        );
        ensure!(kind.takes_rank(x.rank()), Shape, "expected a matrix, got shape {:?}", x.shape());
        ensure!(given.is_some() == (kind == NormKind::Given), InvalidParameter, "only `Given` takes moments");
        let len = kind.weights(x.shape()[1])?;
        let [mean, variance] = match (given, kind) {
            (Some([mean, variance]), _) => {
                [vector("mean", len, Some(mean), 0.0)?, vector("variance", len, Some(variance), 0.0)?]
            }
            (None, kind) => {
                let shape = [x.shape()[usize::from(kind == NormKind::Batch)]];
                [Tensor::try_zeros(shape)?, Tensor::try_zeros(shape)?]
            }
        };
        let mut norm = Self { kind, eps, mean, variance };
        let (weight, bias) = (vector("weight", len, weight, 1.0)?, vector("bias", len, bias, 0.0)?);
        Ok((T::arithmetic().normalize(&mut norm, x, &weight, &bias)?, norm))
    }

    /// The gradients of `x`, the weight and the bias, from that of the result.
    pub fn gradients(
        &self,
        grad: &Tensor<T>,
        x: &Tensor<T>,
        weight: Option<&Tensor<T>>,
    ) -> Result<[Tensor<T>; 3]> {
        grad.check_same_shape("norm", x)?;
        let moments_dim = usize::from(matches!(self.kind, NormKind::Batch | NormKind::Given));
        ensure!(
            self.kind.takes_rank(x.rank()) && x.shape()[moments_dim] == self.mean.numel(),
            Shape,
            "norm: shape {:?} is not the one that was normalised",
            x.shape()
        );
        T::arithmetic().normalize_gradients(
            self,
            grad,
            x,
            &vector("weight", self.kind.weights(x.shape()[1])?, weight, 1.0)?,
        )
    }

    /// The mean of each row or column.
    pub fn mean(&self) -> &Tensor<T> {
        &self.mean
    }

    /// The variance of each row or column, without Bessel's correction.
    pub fn variance(&self) -> &Tensor<T> {
        &self.variance
    }
}

/// A contiguous vector of `len` values.
fn vector<T: Float>(name: &str, len: usize, values: Option<&Tensor<T>>, default: f64) -> Result<Tensor<T>> {
    let shape = [len];
    let Some(values) = values else {
        return Tensor::try_full(shape, T::from_f64(default));
    };
    ensure!(values.shape() == shape, Shape, "expected a {name} of shape {shape:?}, got {:?}", values.shape());
    values.try_contiguous()
}
