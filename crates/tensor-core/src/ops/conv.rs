//! Convolution and its two transposes.

use super::Planes;
use super::window::{Axis, CHANNELS_LAST, Span, Window, image_shape, tabulate};
use crate::shape::element_count;
use crate::{Float, Result, Tensor, bail, ensure};

/// The memory order of filters `[out, in / groups, kh, kw]` in kernels: a matrix of taps by filters.
const TAPS_BY_FILTERS: [usize; 4] = [2, 3, 1, 0];

/// A 2-D convolution whose shapes have been checked.
///
/// It links an input, a weight and an output. Each of its three products gives one of them from the
/// other two, so the derivatives of each product are the other two. Results have the channels
/// innermost in memory, or outermost if a group has few filters. Operands in that order are not copied.
#[derive(Clone, Debug)]
pub struct Convolution {
    name: &'static str,
    pub(crate) batch: usize,
    pub(crate) channels: usize,
    pub(crate) filters: usize,
    pub(crate) groups: usize,
    pub(crate) axes: [Axis; 2],
    /// Set if vectors run along the rows of the images, and not across the filters.
    pub(crate) planes: Option<Planes>,
    /// Otherwise, each output's taps, down and across.
    pub(crate) spans: [Vec<Span>; 2],
}

impl Convolution {
    /// For an input `[N, C, H, W]` and a weight `[filters, C / groups, kh, kw]`. Errors start with `name`.
    pub fn new(
        name: &'static str,
        input: &[usize],
        weight: &[usize],
        window: Window,
        groups: usize,
    ) -> Result<Self> {
        Self::with_outputs(name, input, weight, window, groups, None)
    }

    /// `outputs` may be fewer than the windows that fit.
    fn with_outputs(
        name: &'static str,
        input: &[usize],
        weight: &[usize],
        window: Window,
        groups: usize,
        outputs: Option<[usize; 2]>,
    ) -> Result<Self> {
        let [batch, channels, height, width] = image_shape(name, input)?;
        let [filters, per_group, kernel @ ..] = weight_shape(name, weight, groups)?;
        ensure!(
            per_group.checked_mul(groups) == Some(channels),
            Shape,
            "{name}: expected {} channels, got shape {input:?}",
            per_group.saturating_mul(groups)
        );
        let mut axes = window.axes(name, [height, width], kernel, false)?;
        axes.iter_mut().zip(outputs.into_iter().flatten()).for_each(|(axis, outputs)| axis.outputs = outputs);
        element_count(&[batch, filters, axes[0].outputs, axes[1].outputs])?;
        let is_depthwise = groups == channels && groups == filters;
        let fills_vectors = if is_depthwise { groups >= 8 } else { filters / groups > 4 };
        let planes = Planes::of(axes).filter(|_| !fills_vectors && batch > 0);
        let [rows, columns] = axes.map(|axis| {
            tabulate(if planes.is_some() { 0 } else { axis.outputs }, |output| axis.span(output))
        });
        Ok(Self { name, batch, channels, filters, groups, axes, planes, spans: [rows?, columns?] })
    }

    /// The convolution that gives an output of shape `output`. Several input sizes do, when the
    /// stride is above 1: `extra` is added to the smallest.
    pub fn giving(
        name: &'static str,
        output: &[usize],
        weight: &[usize],
        window: Window,
        groups: usize,
        extra: [usize; 2],
    ) -> Result<Self> {
        let [batch, channels, image @ ..] = image_shape(name, output)?;
        let [filters, per_group, kernel @ ..] = weight_shape(name, weight, groups)?;
        ensure!(channels == filters, Shape, "{name}: expected {filters} channels, got shape {output:?}");
        let [height, width] = window.input_size(image, kernel, extra).map_err(|error| error.context(name))?;
        let input = [batch, per_group.saturating_mul(groups), height, width];
        element_count(&input)?;
        // With `extra` at the stride or above, more windows would fit than there are outputs.
        Self::with_outputs(name, &input, weight, window, groups, Some(image))
    }

    /// The name that it was given.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A weight in the memory order that the kernels read, so that no call has to copy it.
    pub fn arrange_weight<T: Float>(weight: &Tensor<T>) -> Result<Tensor<T>> {
        weight.arranged("conv2d", &weight_shape("conv2d", weight.shape(), 1)?, &TAPS_BY_FILTERS)
    }

    /// The convolution of `input`, plus one bias for each filter.
    pub fn output<T: Float>(
        &self,
        input: &Tensor<T>,
        weight: &Tensor<T>,
        bias: Option<&Tensor<T>>,
    ) -> Result<Tensor<T>> {
        let bias = bias
            .map(|bias| bias.arranged(format_args!("{}: the bias", self.name), &[self.filters], &[0]))
            .transpose()?;
        let mut output = Tensor::recycled_in_order(&self.output_shape(), &self.image_order())?;
        T::arithmetic().convolve(
            self,
            &self.as_input(input)?,
            &self.as_weight(weight)?,
            bias.as_ref(),
            &mut output,
        );
        Ok(output)
    }

    /// The transposed convolution of `output`: the input's gradient.
    pub fn input<T: Float>(&self, output: &Tensor<T>, weight: &Tensor<T>) -> Result<Tensor<T>> {
        let mut input = Tensor::recycled_in_order(&self.input_shape(), &self.image_order())?;
        T::arithmetic().convolve_transposed(
            self,
            &self.as_output(output)?,
            &self.as_weight(weight)?,
            &mut input,
        );
        Ok(input)
    }

    /// The correlation of `input` with `output`: the weight's gradient.
    pub fn weight<T: Float>(&self, input: &Tensor<T>, output: &Tensor<T>) -> Result<Tensor<T>> {
        let mut weight = Tensor::recycled_in_order(&self.weight_shape(), &TAPS_BY_FILTERS)?;
        T::arithmetic().correlate(self, &self.as_input(input)?, &self.as_output(output)?, &mut weight)?;
        Ok(weight)
    }

    fn image_order(&self) -> [usize; 4] {
        self.planes.map_or(CHANNELS_LAST, |planes| planes.order([1, 0]))
    }

    fn input_shape(&self) -> [usize; 4] {
        [self.batch, self.channels, self.axes[0].inputs, self.axes[1].inputs]
    }

    fn weight_shape(&self) -> [usize; 4] {
        [self.filters, self.channels / self.groups, self.axes[0].kernel, self.axes[1].kernel]
    }

    fn output_shape(&self) -> [usize; 4] {
        [self.batch, self.filters, self.axes[0].outputs, self.axes[1].outputs]
    }

    fn as_input<T: Float>(&self, input: &Tensor<T>) -> Result<Tensor<T>> {
        // Planes are read where they lie, whether the samples or the channels are outermost.
        let order = match self.planes {
            Some(planes) if input.strides().first() > input.strides().get(1) => planes.order([0, 1]),
            _ => self.image_order(),
        };
        input.arranged(self.name, &self.input_shape(), &order)
    }

    fn as_weight<T: Float>(&self, weight: &Tensor<T>) -> Result<Tensor<T>> {
        weight.arranged(self.name, &self.weight_shape(), &TAPS_BY_FILTERS)
    }

    fn as_output<T: Float>(&self, output: &Tensor<T>) -> Result<Tensor<T>> {
        output.arranged(self.name, &self.output_shape(), &self.image_order())
    }
}

fn weight_shape(op: &str, shape: &[usize], groups: usize) -> Result<[usize; 4]> {
    let Ok(weight @ [channels @ (1..), (1..), _, _]) = <[usize; 4]>::try_from(shape) else {
        bail!(Shape, "{op}: expected a weight with four dims and at least one channel, got shape {shape:?}");
    };
    ensure!(
        groups > 0 && channels.is_multiple_of(groups),
        InvalidParameter,
        "{op}: {channels} channels do not divide into {groups} groups"
    );
    Ok(weight)
}
