//! Group normalisation.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use tensor_core::ensure;

use super::affine::Affine;
use super::{DEFAULT_EPS, check_channels};
use crate::options::{check_non_negative, check_size};
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Variable};

/// Normalises each group of channels in each sample of `[N, C, *]`, then scales and shifts each channel.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct GroupNorm<T: Float = f32> {
    #[parameters(flatten)]
    affine: Affine<T>,
    groups: usize,
    channels: usize,
    eps: f64,
}

/// The options of [`GroupNorm`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GroupNormBuilder<T: Float = f32> {
    groups: usize,
    channels: usize,
    eps: f64,
    affine: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> GroupNorm<T> {
    /// The layer that cuts `channels` into `groups` equal groups, with the default options.
    pub fn new(groups: usize, channels: usize) -> Result<Self> {
        Self::builder(groups, channels).build()
    }

    /// Starts a layer with other options.
    pub fn builder(groups: usize, channels: usize) -> GroupNormBuilder<T> {
        GroupNormBuilder {
            groups,
            channels,
            eps: DEFAULT_EPS,
            affine: true,
            device: Device::Cpu,
            element: PhantomData,
        }
    }

    affine_methods!();
}

impl<T: Float> GroupNormBuilder<T> {
    setters! {
        /// What is added to the variance. The default is 1e-5.
        eps: f64,
        /// Whether the layer learns a scale and a shift. By default it does.
        affine: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<GroupNorm<T>> {
        let Self { groups, channels, eps, affine, device, .. } = self;
        check_size("GroupNorm", "groups", groups)?;
        check_size("GroupNorm", "channels", channels)?;
        check_non_negative("GroupNorm", "eps", eps)?;
        ensure!(
            channels.is_multiple_of(groups),
            InvalidParameter,
            "GroupNorm: {channels} channels do not divide into {groups} groups"
        );
        Ok(GroupNorm { affine: Affine::new(&[channels], affine, affine, device)?, groups, channels, eps })
    }
}

impl<T: Float> Module<T> for GroupNorm<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            check_channels(x.shape(), self.channels)?;
            x.group_norm(self.groups, self.weight(), self.bias(), self.eps)
        })
    }
}

impl<T: Float> Display for GroupNorm<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { groups, channels, eps, .. } = self;
        write!(
            f,
            "GroupNorm(groups={groups}, channels={channels}, eps={eps:e}, affine={})",
            self.weight().is_some()
        )
    }
}
