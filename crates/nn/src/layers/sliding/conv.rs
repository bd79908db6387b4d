//! Convolution and its transpose.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use autograd::Window;
use tensor_core::fused::Convolution;
use tensor_core::{ensure, or_panic};

use super::size::Brief;
use super::{Padding, PaddingMode, PerDim, as_images, channels_and_size, to_2d, window_to_2d};
use crate::layers::{uniform_by_fan, zeros};
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Tensor, Variable};

/// [`Conv`] for `[N, C, L]` or `[C, L]`.
pub type Conv1d<T = f32> = Conv<1, false, T>;

/// [`Conv`] for `[N, C, H, W]` or `[C, H, W]`.
pub type Conv2d<T = f32> = Conv<2, false, T>;

/// The transposed [`Conv`] for `[N, C, L]` or `[C, L]`.
pub type ConvTranspose1d<T = f32> = Conv<1, true, T>;

/// The transposed [`Conv`] for `[N, C, H, W]` or `[C, H, W]`.
pub type ConvTranspose2d<T = f32> = Conv<2, true, T>;

/// A convolution over the last `DIMS` dims, or its transpose, which enlarges where the other shrinks.
///
/// The weight is `[out, in / groups, kernel…]`, or `[in, out / groups, kernel…]` if transposed, and
/// the bias is `[out]`. Both start uniform within ±1/√n, where n is the size of one `weight[i]`.
///
/// ```
/// use nn::prelude::*;
///
/// let down: Conv2d = Conv2d::builder(3, 8, 3).stride(2).padding(1).build()?;
/// let mix: Conv2d = Conv2d::builder(8, 8, [1, 5]).padding(Padding::Same).groups(4).build()?;
/// let up: ConvTranspose2d = ConvTranspose2d::builder(8, 3, 2).stride(2).build()?;
///
/// let small = mix.forward(&down.forward(&Variable::constant(Tensor::randn([4, 3, 32, 32])))?)?;
/// assert_eq!(small.shape(), [4, 8, 16, 16]);
/// assert_eq!(up.forward(&small)?.shape(), [4, 3, 32, 32]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct Conv<const DIMS: usize, const TRANSPOSED: bool, T: Float = f32> {
    weight: Variable<T>,
    bias: Option<Variable<T>>,
    #[parameters(skip)]
    options: ConvBuilder<DIMS, TRANSPOSED, T>,
}

/// The options of [`Conv`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ConvBuilder<const DIMS: usize, const TRANSPOSED: bool, T: Float = f32> {
    in_channels: usize,
    out_channels: usize,
    kernel: [usize; DIMS],
    /// It gets its padding in `build`, when the stride and the dilation are known.
    window: Window<DIMS>,
    padding: Padding<DIMS>,
    padding_mode: PaddingMode,
    output_padding: [usize; DIMS],
    groups: usize,
    bias: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<const DIMS: usize, const TRANSPOSED: bool, T: Float> Conv<DIMS, TRANSPOSED, T> {
    const NAME: &str = if TRANSPOSED { "ConvTranspose" } else { "Conv" };

    /// A layer with stride 1, no padding and a bias, on the CPU.
    pub fn new(in_channels: usize, out_channels: usize, kernel_size: impl PerDim<DIMS>) -> Result<Self> {
        Self::builder(in_channels, out_channels, kernel_size).build()
    }

    /// Starts a layer with other options.
    pub fn builder(
        in_channels: usize,
        out_channels: usize,
        kernel_size: impl PerDim<DIMS>,
    ) -> ConvBuilder<DIMS, TRANSPOSED, T> {
        ConvBuilder {
            in_channels,
            out_channels,
            kernel: kernel_size.per_dim(),
            window: Window::default(),
            padding: Padding::Sizes([0; DIMS]),
            padding_mode: PaddingMode::Zeros,
            output_padding: [0; DIMS],
            groups: 1,
            bias: true,
            device: Device::Cpu,
            element: PhantomData,
        }
    }

    /// The filters.
    pub fn weight(&self) -> &Variable<T> {
        &self.weight
    }

    /// The bias, of shape `[out]`.
    pub fn bias(&self) -> Option<&Variable<T>> {
        self.bias.as_ref()
    }

    /// The number of channels in the input.
    pub fn in_channels(&self) -> usize {
        self.options.in_channels
    }

    /// The number of channels in the output.
    pub fn out_channels(&self) -> usize {
        self.options.out_channels
    }

    /// Draws the weight and the bias again. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_parameters(&self) {
        or_panic(self.initialize());
    }

    fn initialize(&self) -> Result<()> {
        let fan = self.weight.shape()[1..].iter().product();
        [&self.weight].into_iter().chain(&self.bias).try_for_each(|values| uniform_by_fan(values, fan))
    }
}

impl<const DIMS: usize, const TRANSPOSED: bool, T: Float> ConvBuilder<DIMS, TRANSPOSED, T> {
    setters! {
        /// How many groups the channels are cut into, each convolved apart. The default is 1.
        groups: usize,
        /// Whether the layer adds a bias. By default it does.
        bias: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// How far the kernel moves between outputs, or between inputs if transposed. The default is 1.
    pub fn stride(mut self, stride: impl PerDim<DIMS>) -> Self {
        self.window.stride = stride.per_dim();
        self
    }

    /// How far apart the kernel's taps are. The default is 1.
    pub fn dilation(mut self, dilation: impl PerDim<DIMS>) -> Self {
        self.window.dilation = dilation.per_dim();
        self
    }

    /// Checks the options and makes the layer.
    pub fn build(mut self) -> Result<Conv<DIMS, TRANSPOSED, T>> {
        let name = Conv::<DIMS, TRANSPOSED, T>::NAME;
        self.settle().map_err(|error| error.context(format_args!("{name}{DIMS}d")))?;
        let layer = Conv {
            weight: Variable::parameter(self.zero_weight()?.to_device(self.device)?),
            bias: self.bias.then(|| zeros(&[self.out_channels], self.device)).transpose()?,
            options: self,
        };
        layer.initialize()?;
        Ok(layer)
    }

    /// Works out the padding, and checks everything.
    fn settle(&mut self) -> Result<()> {
        let groups = self.groups;
        for (name, channels) in [("in_channels", self.in_channels), ("out_channels", self.out_channels)] {
            ensure!(channels > 0, InvalidParameter, "{name} must be at least 1, got 0");
            ensure!(
                channels.is_multiple_of(groups),
                InvalidParameter,
                "{channels} {name} do not divide into {groups} groups"
            );
        }
        self.window.padding = self.padding.amounts(self.window, self.kernel)?;
        self.window.check_transposed(self.kernel, self.output_padding)
    }

    /// In the memory order that the kernels read, which a parameter keeps, so no call copies it.
    fn zero_weight(&self) -> Result<Tensor<T>> {
        let (all, grouped) = match TRANSPOSED {
            false => (self.out_channels, self.in_channels / self.groups),
            true => (self.in_channels, self.out_channels / self.groups),
        };
        let [height, width] = to_2d(self.kernel, 1);
        Convolution::arrange_weight(&Tensor::try_zeros([all, grouped, height, width])?)?
            .reshape([&[all, grouped], self.kernel.as_slice()].concat())
    }
}

impl<const DIMS: usize, T: Float> ConvBuilder<DIMS, false, T> {
    setters! {
        /// What the input is padded with. The default is zeros.
        padding_mode: PaddingMode,
    }

    /// How much is added to both sides of each dim, or [`Padding::Same`]. The default is 0.
    pub fn padding(mut self, padding: impl Into<Padding<DIMS>>) -> Self {
        self.padding = padding.into();
        self
    }
}

impl<const DIMS: usize, T: Float> ConvBuilder<DIMS, true, T> {
    /// How much is cut from both sides of each dim of the output. The default is 0.
    pub fn padding(mut self, padding: impl PerDim<DIMS>) -> Self {
        self.padding = padding.into();
        self
    }

    /// How much is added to the end of each dim of the output: less than the stride or the dilation.
    pub fn output_padding(mut self, output_padding: impl PerDim<DIMS>) -> Self {
        self.output_padding = output_padding.per_dim();
        self
    }
}

impl<const DIMS: usize, const TRANSPOSED: bool, T: Float> Module<T> for Conv<DIMS, TRANSPOSED, T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            let ConvBuilder { in_channels, kernel, window, output_padding, groups, .. } = self.options;
            let (channels, size) = channels_and_size(x.shape())?;
            ensure!(
                channels == in_channels,
                Shape,
                "expected {in_channels} channels in dimension {}, got shape {:?}",
                x.rank() - DIMS - 1,
                x.shape()
            );
            let weight = if DIMS == 1 { &self.weight.unsqueeze(2)? } else { &self.weight };
            if TRANSPOSED {
                window.input_size(size, kernel, output_padding)?;
                let (window, extra) = (window_to_2d(window), to_2d(output_padding, 0));
                as_images::<DIMS, T>(x, |x| x.conv_transpose2d(weight, self.bias(), window, groups, extra))
            } else {
                window.output_size(size, kernel, false)?;
                let (x, window) = self.options.padding_mode.apply(x, window)?;
                as_images::<DIMS, T>(&x, |x| x.conv2d(weight, self.bias(), window_to_2d(window), groups))
            }
        })
    }
}

impl<const DIMS: usize, const TRANSPOSED: bool, T: Float> Display for Conv<DIMS, TRANSPOSED, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ConvBuilder { in_channels, out_channels, kernel, window, padding_mode, .. } = self.options;
        write!(f, "{}{DIMS}d(in={in_channels}, out={out_channels}, kernel={}", Self::NAME, Brief(kernel))?;
        Brief(window.stride).write_unless(1, "stride", f)?;
        match self.options.padding {
            Padding::Sizes(sizes) => Brief(sizes).write_unless(0, "padding", f)?,
            Padding::Same => write!(f, ", padding=same")?,
        }
        if padding_mode != PaddingMode::Zeros {
            write!(f, ", padding_mode={}", format!("{padding_mode:?}").to_lowercase())?;
        }
        Brief(self.options.output_padding).write_unless(0, "output_padding", f)?;
        Brief(window.dilation).write_unless(1, "dilation", f)?;
        Brief([self.options.groups]).write_unless(1, "groups", f)?;
        write!(f, ", bias={})", self.bias.is_some())
    }
}
