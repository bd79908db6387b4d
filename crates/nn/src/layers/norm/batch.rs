//! Batch normalisation.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use autograd::{BatchStatistics, is_recomputing};
use tensor_core::formula::Update;
use tensor_core::{ensure, or_panic};

use super::affine::Affine;
use super::{DEFAULT_EPS, check_channels};
use crate::options::{check_fraction, check_non_negative, check_size};
use crate::trace::run;
use crate::{Device, Float, IntBuffer, Mode, Module, Parameters, Result, Tensor, Variable, init};

/// [`BatchNorm`] for `[N, C]` or `[N, C, L]`.
pub type BatchNorm1d<T = f32> = BatchNorm<1, T>;

/// [`BatchNorm`] for `[N, C, H, W]`.
pub type BatchNorm2d<T = f32> = BatchNorm<2, T>;

/// Normalises each channel over the batch and the `DIMS` dims after the channels.
///
/// In training it uses the batch's mean and variance, and moves its running estimates towards them.
/// In evaluation, or when frozen, it uses the estimates and leaves them as they are.
///
/// ```
/// use nn::prelude::*;
///
/// let norm: BatchNorm1d = BatchNorm1d::new(1)?;
/// norm.forward(&Variable::constant(Tensor::from_vec(vec![1.0, 3.0], [2, 1])?))?;
/// assert_eq!(norm.running_mean().unwrap().item()?, 0.2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct BatchNorm<const DIMS: usize, T: Float = f32> {
    #[parameters(flatten)]
    affine: Affine<T>,
    #[parameters(buffer, flatten)]
    running: Option<Running<T>>,
    mode: Mode,
    num_features: usize,
    eps: f64,
    momentum: Option<f64>,
}

#[derive(Debug, Parameters)]
struct Running<T: Float> {
    #[parameters(rename = "running_mean")]
    mean: Variable<T>,
    #[parameters(rename = "running_var")]
    variance: Variable<T>,
    #[parameters(rename = "num_batches_tracked")]
    batches: IntBuffer,
}

/// The options of [`BatchNorm`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BatchNormBuilder<const DIMS: usize, T: Float = f32> {
    num_features: usize,
    eps: f64,
    momentum: Option<f64>,
    affine: bool,
    track_running_stats: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<const DIMS: usize, T: Float> BatchNorm<DIMS, T> {
    /// The layer for `num_features` channels, with the default options.
    pub fn new(num_features: usize) -> Result<Self> {
        Self::builder(num_features).build()
    }

    /// Starts a layer with other options.
    pub fn builder(num_features: usize) -> BatchNormBuilder<DIMS, T> {
        BatchNormBuilder {
            num_features,
            eps: DEFAULT_EPS,
            momentum: Some(0.1),
            affine: true,
            track_running_stats: true,
            device: Device::Cpu,
            element: PhantomData,
        }
    }

    affine_methods!(running);

    /// The estimate of each channel's mean.
    pub fn running_mean(&self) -> Option<&Variable<T>> {
        Some(&self.running.as_ref()?.mean)
    }

    /// The estimate of each channel's variance.
    pub fn running_var(&self) -> Option<&Variable<T>> {
        Some(&self.running.as_ref()?.variance)
    }

    /// Forgets the running estimates. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_running_stats(&self) {
        or_panic(self.running.iter().try_for_each(Running::reset));
    }

    fn check_input(&self, shape: &[usize]) -> Result<()> {
        let fits = shape.len() == DIMS + 2 || (DIMS == 1 && shape.len() == 2);
        ensure!(
            fits,
            Shape,
            "expected {}{} dimensions, got shape {shape:?}",
            if DIMS == 1 { "2 or " } else { "" },
            DIMS + 2
        );
        check_channels(shape, self.num_features)
    }
}

impl<T: Float> Running<T> {
    fn new(channels: usize, device: Device) -> Result<Self> {
        let buffer = |value| Tensor::try_full([channels], value)?.to_device(device).map(Variable::constant);
        Ok(Self {
            mean: buffer(T::zero())?,
            variance: buffer(T::one())?,
            batches: IntBuffer::new(Tensor::scalar(0)),
        })
    }

    fn reset(&self) -> Result<()> {
        init::zeros(&self.mean)?;
        init::ones(&self.variance)?;
        self.batches.set_value(Tensor::scalar(0))
    }

    fn track(&self, batch: &BatchStatistics<T>, momentum: Option<f64>) -> Result<()> {
        let batches = self.batches.increment()?;
        let step = Update::Lerp(momentum.unwrap_or(1.0 / batches as f64));
        self.mean.update(step, &mut [], &[&batch.mean])?;
        self.variance.update(step, &mut [], &[&batch.variance])
    }
}

impl<const DIMS: usize, T: Float> BatchNormBuilder<DIMS, T> {
    setters! {
        /// What is added to the variance. The default is 1e-5.
        eps: f64,
        /// Whether the layer learns a scale and a shift. By default it does.
        affine: bool,
        /// Whether the layer keeps running estimates, as it does by default. If not, it always uses the batch's.
        track_running_stats: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// How far each batch moves the running estimates: 0.1 by default. `None` averages all batches.
    pub fn momentum(mut self, momentum: impl Into<Option<f64>>) -> Self {
        self.momentum = momentum.into();
        self
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<BatchNorm<DIMS, T>> {
        let Self { num_features, eps, momentum, affine, device, .. } = self;
        let name = format!("BatchNorm{DIMS}d");
        check_size(&name, "num_features", num_features)?;
        check_non_negative(&name, "eps", eps)?;
        momentum.map_or(Ok(()), |momentum| check_fraction(&name, "momentum", momentum))?;
        Ok(BatchNorm {
            affine: Affine::new(&[num_features], affine, affine, device)?,
            running: self.track_running_stats.then(|| Running::new(num_features, device)).transpose()?,
            mode: Mode::default(),
            num_features,
            eps,
            momentum,
        })
    }
}

impl<const DIMS: usize, T: Float> Module<T> for BatchNorm<DIMS, T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            self.check_input(x.shape())?;
            let is_learning = self.mode.is_training() && !self.mode.is_frozen();
            if let Some(Running { mean, variance, .. }) = self.running.as_ref().filter(|_| !is_learning) {
                return x.batch_norm_with(
                    &mean.value(),
                    &variance.value(),
                    self.weight(),
                    self.bias(),
                    self.eps,
                );
            }
            let (y, batch) = x.batch_norm(self.weight(), self.bias(), self.eps)?;
            if let Some(running) = self.running.as_ref().filter(|_| !is_recomputing()) {
                running.track(&batch, self.momentum)?;
            }
            Ok(y)
        })
    }
}

impl<const DIMS: usize, T: Float> Display for BatchNorm<DIMS, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "BatchNorm{DIMS}d(features={}, eps={:e}, ", self.num_features, self.eps)?;
        match (&self.running, self.momentum) {
            (None, _) => write!(f, "track_running_stats=false")?,
            (_, None) => write!(f, "momentum=none")?,
            (_, Some(momentum)) => write!(f, "momentum={momentum}")?,
        }
        write!(f, ", affine={})", self.weight().is_some())
    }
}
