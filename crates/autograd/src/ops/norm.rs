//! Layer, RMS, group and batch normalisation: each is a view of its input, and one kernel.

use tensor_core::formula::{Binary, Unary};
use tensor_core::fused::{Norm, NormKind};
use tensor_core::{Float, Result, Tensor, bail, ensure};

use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

/// What [`Variable::batch_norm`] found in each channel, for a layer's running estimates.
#[derive(Clone, Debug)]
pub struct BatchStatistics<T: Float = f32> {
    /// The mean.
    pub mean: Tensor<T>,
    /// The unbiased variance.
    pub variance: Tensor<T>,
}

/// Planes of fewer values would fill no vectors.
const MIN_PLANE: usize = 32;

type Affine<'a, T> = [Option<&'a Variable<T>>; 2];

impl<T: Float> Variable<T> {
    /// Gives the last dims, which must be `shape`, zero mean and unit variance. Then it applies the
    /// weight and bias, which have that shape too.
    pub fn layer_norm(
        &self,
        shape: &[usize],
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<Self> {
        self.normalize_last_dims(NormKind::Layer, shape, [weight, bias], eps)
    }

    /// Divides the last dims, which must be `shape`, by their root mean square, and applies the weight.
    pub fn rms_norm(&self, shape: &[usize], weight: Option<&Self>, eps: f64) -> Result<Self> {
        self.normalize_last_dims(NormKind::Rms, shape, [weight, None], eps)
    }

    /// Normalises each group of channels in each sample of `[N, C, *]`. The weight and bias are `[C]`.
    pub fn group_norm(
        &self,
        groups: usize,
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<Self> {
        let (channels, shape) = (self.channels("group_norm")?, self.shape());
        ensure!(
            groups > 0 && channels.is_multiple_of(groups),
            InvalidParameter,
            "group_norm: {channels} channels do not divide into {groups} groups"
        );
        check_affine("group_norm", &[channels], [weight, bias])?;
        let rows = self.reshape([shape[0] * groups, shape[1..].iter().product::<usize>() / groups])?;
        rows.normalize("group_norm", NormKind::Group { groups, channels }, None, [weight, bias], eps)?
            .0
            .reshape(shape)
    }

    /// Normalises each channel of `[N, C, *]` over the batch. The weight and bias are `[C]`.
    pub fn batch_norm(
        &self,
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<(Self, BatchStatistics<T>)> {
        let count = self.numel() / self.channels("batch_norm")?.max(1);
        ensure!(
            count > 1,
            Shape,
            "batch_norm: training needs more than one value in each channel, got shape {:?}",
            self.shape()
        );
        let (y, norm) = self.normalize_channels(NormKind::Batch, None, [weight, bias], eps)?;
        let variance = norm.variance().binary_scalar(Binary::Mul, count as f64 / (count - 1) as f64)?;
        Ok((y, BatchStatistics { mean: norm.mean().clone(), variance }))
    }

    /// [`batch_norm`](Self::batch_norm) with a given mean and variance for each channel.
    pub fn batch_norm_with(
        &self,
        mean: &Tensor<T>,
        variance: &Tensor<T>,
        weight: Option<&Self>,
        bias: Option<&Self>,
        eps: f64,
    ) -> Result<Self> {
        self.channels("batch_norm")?;
        Ok(self.normalize_channels(NormKind::Given, Some([mean, variance]), [weight, bias], eps)?.0)
    }

    fn channels(&self, op: &str) -> Result<usize> {
        match self.shape() {
            &[_, channels, ..] => Ok(channels),
            shape => bail!(Shape, "{op}: expected shape [batch, channels, ...], got {shape:?}"),
        }
    }

    fn normalize_last_dims(
        &self,
        kind: NormKind,
        dims: &[usize],
        affine: Affine<'_, T>,
        eps: f64,
    ) -> Result<Self> {
        let (op, shape) = (if kind == NormKind::Rms { "rms_norm" } else { "layer_norm" }, self.shape());
        let Some(leading) = shape.strip_suffix(dims) else {
            bail!(Shape, "{op}: expected a shape that ends in {dims:?}, got {shape:?}");
        };
        check_affine(op, dims, affine)?;
        let columns = dims.iter().product();
        let [weight, bias] = affine.map(|values| values.map(|values| values.reshape([columns])).transpose());
        let rows = self.reshape([leading.iter().product(), columns])?;
        rows.normalize(op, kind, None, [weight?.as_ref(), bias?.as_ref()], eps)?.0.reshape(shape)
    }

    fn normalize_channels(
        &self,
        kind: NormKind,
        given: Option<[&Tensor<T>; 2]>,
        affine: Affine<'_, T>,
        eps: f64,
    ) -> Result<(Self, Norm<T>)> {
        if self.rank() == 2 {
            return self.normalize("batch_norm", kind, given, affine, eps);
        }
        let (shape, plane) = (self.shape(), self.shape()[2..].iter().product());
        if plane >= MIN_PLANE && self.tensor().strides().last() == Some(&1) && self.tensor().strides()[1] > 1
        {
            let (planes, norm) = self.reshape([shape[0], shape[1], plane])?.normalize(
                "batch_norm",
                kind,
                given,
                affine,
                eps,
            )?;
            return Ok((planes.reshape(shape)?, norm));
        }
        // Convolutions leave the channels innermost, so for their results this copies nothing.
        let last = self.rank() as isize - 1;
        let channels_last = self.permute([0].into_iter().chain(2..=last).chain([1]).collect::<Vec<_>>())?;
        let (rows, norm) = channels_last.as_rows()?.normalize("batch_norm", kind, given, affine, eps)?;
        let back: Vec<_> = [0, last].into_iter().chain(1..last).collect();
        Ok((rows.reshape(channels_last.shape())?.permute(back)?, norm))
    }

    fn normalize(
        &self,
        op: &'static str,
        kind: NormKind,
        given: Option<[&Tensor<T>; 2]>,
        [weight, bias]: Affine<'_, T>,
        eps: f64,
    ) -> Result<(Self, Norm<T>)> {
        let (x, weight) = (self.snapshot(), weight.map(Self::snapshot));
        let (weight_value, bias_value) = (weight.as_ref().map(Self::value), bias.map(Self::value));
        let (y, norm) =
            Norm::forward(kind, eps, &x.tensor(), given, [weight_value.as_ref(), bias_value.as_ref()])
                .map_err(|error| error.context(op))?;
        let saved = norm.clone();
        let y = Op::with_optional(op, [Some(&x), weight.as_ref(), bias]).record(y, move |grad, inputs| {
            let gradients = if is_grad_enabled() {
                composed_gradients(kind, eps, &saved, &grad, &x, weight.as_ref())?
            } else {
                saved.gradients(&grad.tensor(), &x.tensor(), weight_value.as_ref())?.map(Self::from)
            };
            (0..).zip(gradients).try_for_each(|(input, gradient)| inputs.set(input, || Ok(gradient)))
        });
        Ok((y, norm))
    }
}

/// What [`Norm::gradients`] computes, in ops that can be differentiated.
fn composed_gradients<T: Float>(
    kind: NormKind,
    eps: f64,
    saved: &Norm<T>,
    grad: &Variable<T>,
    x: &Variable<T>,
    weight: Option<&Variable<T>>,
) -> Result<[Variable<T>; 3]> {
    if let &[samples, channels, plane] = x.shape() {
        let (grad, x) = (grad.t()?.as_rows()?, x.t()?.as_rows()?);
        let [x_grad, weight_grad, bias_grad] = composed_gradients(kind, eps, saved, &grad, &x, weight)?;
        return Ok([x_grad.reshape([samples, plane, channels])?.t()?, weight_grad, bias_grad]);
    }
    let mean = |values: &Variable<T>| values.mean_keepdim(if kind == NormKind::Batch { 0 } else { 1 });
    let centre = |values: &Variable<T>| {
        if kind == NormKind::Rms { Ok(values.clone()) } else { values.try_sub(&mean(values)?) }
    };
    let (centred, variance) = if kind == NormKind::Given {
        (x.try_sub(&saved.mean().clone().into())?, saved.variance().clone().into())
    } else {
        let centred = centre(x)?;
        let variance = mean(&centred.unary(Unary::Square)?)?;
        (centred, variance)
    };
    let inverse_std = variance.binary_scalar(Binary::Add, eps)?.unary(Unary::Rsqrt)?;
    let normalised = centred.try_mul(&inverse_std)?;

    // The weights run along the last dim of this view.
    let by_weight = |values: &Variable<T>| match kind {
        NormKind::Group { groups, channels } => {
            let (samples, plane) =
                (x.shape()[0] / groups, (x.shape()[1] * groups).checked_div(channels).unwrap_or(0));
            values.reshape([samples, channels, plane])?.t()
        }
        _ => Ok(values.clone()),
    };
    let mut inner = match weight {
        Some(weight) if matches!(kind, NormKind::Group { .. }) => {
            by_weight(grad)?.try_mul(weight)?.t()?.reshape(x.shape())?
        }
        Some(weight) => grad.try_mul(weight)?,
        None => grad.clone(),
    };
    if kind != NormKind::Given {
        inner = centre(&inner)?.try_sub(&normalised.try_mul(&mean(&inner.try_mul(&normalised)?)?)?)?;
    }
    Ok([inner.try_mul(&inverse_std)?, by_weight(&grad.try_mul(&normalised)?)?, by_weight(grad)?])
}

fn check_affine<T: Float>(op: &str, shape: &[usize], affine: Affine<'_, T>) -> Result<()> {
    for (name, values) in ["weight", "bias"].into_iter().zip(affine) {
        let given = values.map_or(shape, Variable::shape);
        ensure!(given == shape, Shape, "{op}: expected a {name} of shape {shape:?}, got {given:?}");
    }
    Ok(())
}
