//! Max and average pooling.

use super::Planes;
use super::window::{Axis, CHANNELS_LAST, Span, Window, image_shape, tabulate};
use crate::{Float, Result, Tensor, ensure};

/// The settings of a pooling window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolOptions<const DIMS: usize = 2> {
    /// The window's size.
    pub kernel: [usize; DIMS],
    /// How it moves. Max pooling never picks padding.
    pub window: Window<DIMS>,
    /// Whether a last window that sticks out of the padded input counts.
    pub ceil_mode: bool,
    /// Whether an average counts padding as zeros.
    pub count_include_pad: bool,
}

impl<const DIMS: usize> PoolOptions<DIMS> {
    /// PyTorch's defaults: windows side by side, without padding.
    pub fn new(kernel: [usize; DIMS]) -> Self {
        Self {
            kernel,
            window: Window { stride: kernel, ..Window::default() },
            ceil_mode: false,
            count_include_pad: true,
        }
    }

    /// Checks what can be checked without an input.
    pub fn check(&self) -> Result<()> {
        let (kernel, padding) = (self.kernel, self.window.padding.map(|[before, after]| before.max(after)));
        self.window.check(kernel)?;
        // Max pooling numbers a window's taps in floats.
        ensure!(
            kernel.into_iter().fold(1, usize::saturating_mul) <= 1 << 24,
            InvalidParameter,
            "a kernel of {kernel:?} has more than 2²⁴ taps"
        );
        ensure!(
            (0..DIMS).all(|dim| padding[dim] <= kernel[dim] / 2),
            InvalidParameter,
            "the padding {padding:?} must be at most half the kernel size {kernel:?}"
        );
        Ok(())
    }
}

/// A pooling whose shapes have been checked, as a linear map from an input to an output.
///
/// Each output is a weighted sum of its window. For an average the weights are equal, and for a
/// maximum one is 1: that of the largest value in the input that [`Pooling::max`] saw.
#[derive(Clone, Debug)]
pub struct Pooling<T: Float> {
    name: &'static str,
    input_shape: [usize; 4],
    output_shape: [usize; 4],
    /// The memory order of both.
    order: [usize; 4],
    pub(crate) windows: Windows,
    /// For a maximum, the number of the tap that won each output.
    pub(crate) winners: Option<Tensor<T>>,
}

/// Where a pooling's windows lie.
#[derive(Clone, Debug)]
pub enum Windows {
    Tabled(Table),
    /// For few channels. An average divides by the taps that fall on `counted`.
    Planar {
        planes: Planes,
        counted: Planes,
    },
}

/// Windows of any sizes, over images that are `[pixel, channel]` in memory.
#[derive(Clone, Debug)]
pub struct Table {
    pub channels: usize,
    pub image: [usize; 2],
    /// Each window position's taps and averaging weight, down and across.
    pub spans: [Vec<(Span, f64)>; 2],
    pub dilation: [usize; 2],
}

impl<T: Float> Pooling<T> {
    /// The averages of the windows over an input `[N, C, H, W]`. Errors start with `name`.
    pub fn average(name: &'static str, input: &[usize], options: PoolOptions) -> Result<Self> {
        options.check().map_err(|error| error.context(name))?;
        let input_shape @ [batch, channels, image @ ..] = filled_image_shape(name, input)?;
        let axes = options.window.axes(name, image, options.kernel, options.ceil_mode)?;
        let counted = [0, 1].map(|dim| match (axes[dim], options.window.padding[dim]) {
            (axis, [before, after]) if options.count_include_pad => {
                Axis { inputs: before + axis.inputs + after, before: 0, ..axis }
            }
            (axis, _) => axis,
        });
        if let (..8, Some(planes), Some(counted)) = (channels, Planes::of(axes), Planes::of(counted)) {
            let (order, output_shape) =
                (planes.order([0, 1]), [batch, channels, axes[0].outputs, axes[1].outputs]);
            let windows = Windows::Planar { planes, counted };
            return Ok(Self { name, input_shape, output_shape, order, windows, winners: None });
        }
        let [rows, columns] = [0, 1].map(|dim| {
            tabulate(axes[dim].outputs, |output| {
                (axes[dim].span(output), 1.0 / counted[dim].span(output).taps as f64)
            })
        });
        Ok(Self::tabled(name, input_shape, [rows?, columns?], options.window.dilation))
    }

    /// The averages that cut an input `[N, C, H, W]` into a grid of the given size.
    pub fn adaptive_average(name: &'static str, input: &[usize], grid: [usize; 2]) -> Result<Self> {
        let input_shape @ [_, _, image @ ..] = filled_image_shape(name, input)?;
        ensure!(
            !grid.contains(&0),
            InvalidParameter,
            "{name}: the output size must be at least 1, got {grid:?}"
        );
        let [rows, columns] = [0, 1].map(|dim| {
            tabulate(grid[dim], |cell| {
                let (first, end) =
                    (cell * image[dim] / grid[dim], ((cell + 1) * image[dim]).div_ceil(grid[dim]));
                (Span { skipped: 0, taps: end - first, first }, 1.0 / (end - first) as f64)
            })
        });
        Ok(Self::tabled(name, input_shape, [rows?, columns?], [1; 2]))
    }

    /// The largest value in each window of `input`, and the map that picks those positions.
    pub fn max(name: &'static str, input: &Tensor<T>, options: PoolOptions) -> Result<(Tensor<T>, Self)> {
        let windows = Self::average(name, input.shape(), options)?;
        let mut winners = windows.new_output()?;
        Ok((windows.largest(input, Some(&mut winners))?, Self { winners: Some(winners), ..windows }))
    }

    /// The values of [`max`](Self::max) alone, which is faster.
    pub fn max_values(name: &'static str, input: &Tensor<T>, options: PoolOptions) -> Result<Tensor<T>> {
        Self::average(name, input.shape(), options)?.largest(input, None)
    }

    /// The name that it was given.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Applies the map.
    pub fn output(&self, input: &Tensor<T>) -> Result<Tensor<T>> {
        let mut output = self.new_output()?;
        T::arithmetic().pool(self, &self.as_input(input)?, &mut output);
        Ok(output)
    }

    /// Applies its transpose: the input's gradient.
    pub fn input(&self, output: &Tensor<T>) -> Result<Tensor<T>> {
        let mut input = Tensor::recycled_in_order(&self.input_shape, &self.order)?;
        T::arithmetic().unpool(
            self,
            &output.arranged(self.name, &self.output_shape, &self.order)?,
            &mut input,
        );
        Ok(input)
    }

    fn tabled(
        name: &'static str,
        input_shape: [usize; 4],
        spans: [Vec<(Span, f64)>; 2],
        dilation: [usize; 2],
    ) -> Self {
        let [batch, channels, image @ ..] = input_shape;
        let output_shape = [batch, channels, spans[0].len(), spans[1].len()];
        // Too few channels for the narrowest block are taken as so many images.
        let (order, channels) = if channels < 4 { ([0, 1, 2, 3], 1) } else { (CHANNELS_LAST, channels) };
        let windows = Windows::Tabled(Table { channels, image, spans, dilation });
        Self { name, input_shape, output_shape, order, windows, winners: None }
    }

    fn largest(&self, input: &Tensor<T>, winners: Option<&mut Tensor<T>>) -> Result<Tensor<T>> {
        let mut output = self.new_output()?;
        T::arithmetic().pool_max(self, &self.as_input(input)?, &mut output, winners);
        Ok(output)
    }

    fn as_input(&self, input: &Tensor<T>) -> Result<Tensor<T>> {
        input.arranged(self.name, &self.input_shape, &self.order)
    }

    fn new_output(&self) -> Result<Tensor<T>> {
        Tensor::recycled_in_order(&self.output_shape, &self.order)
    }
}

fn filled_image_shape(op: &str, shape: &[usize]) -> Result<[usize; 4]> {
    let image = image_shape(op, shape)?;
    ensure!(!image[1..].contains(&0), Shape, "{op}: only the batch may be empty, got shape {shape:?}");
    Ok(image)
}
