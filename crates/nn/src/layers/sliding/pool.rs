//! Max and average pooling.

use std::fmt::{self, Display, Formatter};

use autograd::PoolOptions;

use super::size::Brief;
use super::{PerDim, as_images, channels_and_size, to_2d, window_to_2d};
use crate::trace::run;
use crate::{Float, Module, Parameters, Result, Variable};

/// The [`Pool`] that takes maxima over `[N, C, L]` or `[C, L]`.
pub type MaxPool1d = Pool<1, true>;

/// The [`Pool`] that takes maxima over `[N, C, H, W]` or `[C, H, W]`.
pub type MaxPool2d = Pool<2, true>;

/// The [`Pool`] that takes means over `[N, C, L]` or `[C, L]`.
pub type AvgPool1d = Pool<1, false>;

/// The [`Pool`] that takes means over `[N, C, H, W]` or `[C, H, W]`.
pub type AvgPool2d = Pool<2, false>;

/// The maximum or the mean of each window over the last `DIMS` dims, in each channel.
///
/// A maximum is never padding, and the first of equal values gets its gradient.
///
/// ```
/// use nn::prelude::*;
///
/// let x: Variable = Variable::constant(Tensor::from_vec(vec![1.0, 3.0, 8.0, 4.0, 5.0], [1, 5])?);
/// assert_eq!(MaxPool1d::new(2)?.forward(&x)?.value().to_vec(), [3.0, 8.0]);
/// let mean = AvgPool1d::builder(2).ceil_mode(true).build()?;
/// assert_eq!(mean.forward(&x)?.value().to_vec(), [2.0, 6.0, 5.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct Pool<const DIMS: usize, const MAX: bool> {
    #[parameters(skip)]
    options: PoolOptions<DIMS>,
}

/// The options of [`Pool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PoolBuilder<const DIMS: usize, const MAX: bool>(PoolOptions<DIMS>);

impl<const DIMS: usize, const MAX: bool> Pool<DIMS, MAX> {
    const NAME: &str = if MAX { "MaxPool" } else { "AvgPool" };

    /// Windows of this size, side by side.
    pub fn new(kernel_size: impl PerDim<DIMS>) -> Result<Self> {
        Self::builder(kernel_size).build()
    }

    /// Starts a layer with other options.
    pub fn builder(kernel_size: impl PerDim<DIMS>) -> PoolBuilder<DIMS, MAX> {
        PoolBuilder(PoolOptions::new(kernel_size.per_dim()))
    }
}

impl<const DIMS: usize, const MAX: bool> PoolBuilder<DIMS, MAX> {
    /// How far the window moves between outputs. The default is its size.
    pub fn stride(mut self, stride: impl PerDim<DIMS>) -> Self {
        self.0.window.stride = stride.per_dim();
        self
    }

    /// How much is added to both sides of each dim: at most half the window. The default is 0.
    pub fn padding(mut self, padding: impl PerDim<DIMS>) -> Self {
        self.0.window.padding = padding.per_dim().map(|size| [size; 2]);
        self
    }

    /// Whether a last window that sticks out of the padded input counts. By default it does not.
    pub fn ceil_mode(mut self, ceil_mode: bool) -> Self {
        self.0.ceil_mode = ceil_mode;
        self
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<Pool<DIMS, MAX>> {
        self.0.check().map_err(|error| error.context(format_args!("{}{DIMS}d", Pool::<DIMS, MAX>::NAME)))?;
        Ok(Pool { options: self.0 })
    }
}

impl<const DIMS: usize> PoolBuilder<DIMS, true> {
    /// How far apart the window's taps are. The default is 1.
    pub fn dilation(mut self, dilation: impl PerDim<DIMS>) -> Self {
        self.0.window.dilation = dilation.per_dim();
        self
    }
}

impl<const DIMS: usize> PoolBuilder<DIMS, false> {
    /// Whether the mean counts padding as zeros. By default it does.
    pub fn count_include_pad(mut self, count_include_pad: bool) -> Self {
        self.0.count_include_pad = count_include_pad;
        self
    }
}

impl<const DIMS: usize, const MAX: bool, T: Float> Module<T> for Pool<DIMS, MAX> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            let PoolOptions { kernel, window, ceil_mode, count_include_pad } = self.options;
            window.output_size(channels_and_size(x.shape())?.1, kernel, ceil_mode)?;
            let (kernel, window) = (to_2d(kernel, 1), window_to_2d(window));
            let options = PoolOptions { kernel, window, ceil_mode, count_include_pad };
            as_images::<DIMS, T>(x, |x| if MAX { x.max_pool2d(options) } else { x.avg_pool2d(options) })
        })
    }
}

impl<const DIMS: usize, const MAX: bool> Display for Pool<DIMS, MAX> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let PoolOptions { kernel, window, ceil_mode, count_include_pad } = self.options;
        write!(f, "{}{DIMS}d(kernel={}, stride={}", Self::NAME, Brief(kernel), Brief(window.stride))?;
        Brief(window.padding.map(|[before, _]| before)).write_unless(0, "padding", f)?;
        Brief(window.dilation).write_unless(1, "dilation", f)?;
        if ceil_mode {
            write!(f, ", ceil_mode=true")?;
        }
        if !count_include_pad {
            write!(f, ", count_include_pad=false")?;
        }
        write!(f, ")")
    }
}
