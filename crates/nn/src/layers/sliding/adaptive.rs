//! Adaptive average pooling.

use std::fmt::{self, Display, Formatter};

use tensor_core::ensure;

use super::size::Brief;
use super::{PerDim, as_images, channels_and_size, to_2d};
use crate::trace::run;
use crate::{Float, Module, Parameters, Result, Variable};

/// [`AdaptiveAvgPool`] for `[N, C, L]` or `[C, L]`.
pub type AdaptiveAvgPool1d = AdaptiveAvgPool<1>;

/// [`AdaptiveAvgPool`] for `[N, C, H, W]` or `[C, H, W]`.
pub type AdaptiveAvgPool2d = AdaptiveAvgPool<2>;

/// Averages the last `DIMS` dims to a fixed size, whatever size they have. Size 1 is global pooling.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct AdaptiveAvgPool<const DIMS: usize> {
    size: [usize; DIMS],
}

impl<const DIMS: usize> AdaptiveAvgPool<DIMS> {
    /// The layer whose output has this size.
    pub fn new(output_size: impl PerDim<DIMS>) -> Result<Self> {
        let size = output_size.per_dim();
        ensure!(
            !size.contains(&0),
            InvalidParameter,
            "AdaptiveAvgPool{DIMS}d: the output size must be at least 1, got {size:?}"
        );
        Ok(Self { size })
    }
}

impl<const DIMS: usize, T: Float> Module<T> for AdaptiveAvgPool<DIMS> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            channels_and_size::<DIMS>(x.shape())?;
            as_images::<DIMS, T>(x, |x| x.adaptive_avg_pool2d(to_2d(self.size, 1)))
        })
    }
}

impl<const DIMS: usize> Display for AdaptiveAvgPool<DIMS> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "AdaptiveAvgPool{DIMS}d(output={})", Brief(self.size))
    }
}
