//! The geometry of a window that slides over an image, shared by convolution and pooling.

use std::array::from_fn;
use std::ops::Range;

use crate::{Result, bail, ensure};

/// How a kernel moves over an image, whose `DIMS` dims are height and width unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window<const DIMS: usize = 2> {
    /// How far it moves between outputs.
    pub stride: [usize; DIMS],
    /// The padding before and after each dim.
    pub padding: [[usize; 2]; DIMS],
    /// How far apart its taps are.
    pub dilation: [usize; DIMS],
}

/// Stride 1, no padding, no dilation.
impl<const DIMS: usize> Default for Window<DIMS> {
    fn default() -> Self {
        Self { stride: [1; DIMS], padding: [[0; 2]; DIMS], dilation: [1; DIMS] }
    }
}

impl<const DIMS: usize> Window<DIMS> {
    /// Checks what can be checked without an input.
    pub fn check(&self, kernel: [usize; DIMS]) -> Result<()> {
        const LIMIT: usize = 1 << 24;
        for (name, sizes) in [("kernel size", kernel), ("stride", self.stride), ("dilation", self.dilation)] {
            let is_valid = sizes.iter().all(|size| (1..=LIMIT).contains(size));
            ensure!(is_valid, InvalidParameter, "the {name} must be from 1 to {LIMIT}, got {sizes:?}");
        }
        let most = self.padding.as_flattened().iter().fold(0, |most, &size| size.max(most));
        ensure!(most <= LIMIT, InvalidParameter, "the padding must be at most {LIMIT}, got {most}");
        Ok(())
    }

    /// [`check`](Self::check) for a transposed convolution that adds `extra` to the size of its result.
    pub fn check_transposed(&self, kernel: [usize; DIMS], extra: [usize; DIMS]) -> Result<()> {
        self.check(kernel)?;
        let Self { stride, dilation, .. } = self;
        ensure!(
            (0..DIMS).all(|dim| extra[dim] < stride[dim].max(dilation[dim])),
            InvalidParameter,
            "the output padding {extra:?} must be below the stride {stride:?} or the dilation {dilation:?}"
        );
        Ok(())
    }

    /// How many positions lie from a kernel's first tap to its last.
    pub fn reach(&self, kernel: [usize; DIMS]) -> [usize; DIMS] {
        from_fn(|dim| kernel[dim].saturating_sub(1).saturating_mul(self.dilation[dim]).saturating_add(1))
    }

    /// How many positions the kernel takes over an image. `round_up` counts a last one that sticks out.
    pub fn output_size(
        &self,
        image: [usize; DIMS],
        kernel: [usize; DIMS],
        round_up: bool,
    ) -> Result<[usize; DIMS]> {
        self.check(kernel)?;
        let padded: [_; DIMS] = from_fn(|dim| image[dim] + self.padding[dim][0] + self.padding[dim][1]);
        let (reach, mut outputs) = (self.reach(kernel), [0; DIMS]);
        for (dim, stride) in self.stride.into_iter().enumerate() {
            let slack = if round_up { stride - 1 } else { 0 };
            let Some(travel) = (padded[dim] + slack).checked_sub(reach[dim]) else {
                bail!(Shape, "a kernel that spans {reach:?} is larger than the padded input {padded:?}");
            };
            let last = travel / stride;
            // Rounding up never adds a window that starts past the image.
            let is_outside = round_up && last * stride >= image[dim] + self.padding[dim][0];
            outputs[dim] = last + usize::from(!is_outside);
        }
        Ok(outputs)
    }

    /// The size of the smallest image that gives `outputs` positions, plus `extra`.
    pub fn input_size(
        &self,
        outputs: [usize; DIMS],
        kernel: [usize; DIMS],
        extra: [usize; DIMS],
    ) -> Result<[usize; DIMS]> {
        self.check_transposed(kernel, extra)?;
        let (reach, padding) = (self.reach(kernel), self.padding.map(|[before, after]| before + after));
        let image: [_; DIMS] = from_fn(|dim| match outputs[dim].checked_sub(1) {
            Some(last) => last
                .saturating_mul(self.stride[dim])
                .saturating_add(reach[dim] + extra[dim])
                .saturating_sub(padding[dim]),
            None => 0,
        });
        ensure!(
            !image.contains(&0),
            Shape,
            "a kernel that spans {reach:?}, less {padding:?} of padding, leaves nothing of an input of size {outputs:?}"
        );
        Ok(image)
    }

    /// The axes of this window over an image of the given size. An error starts with `op`.
    pub(crate) fn axes(
        &self,
        op: &str,
        image: [usize; DIMS],
        kernel: [usize; DIMS],
        round_up: bool,
    ) -> Result<[Axis; DIMS]> {
        let outputs = self.output_size(image, kernel, round_up).map_err(|error| error.context(op))?;
        Ok(from_fn(|dim| Axis {
            inputs: image[dim],
            outputs: outputs[dim],
            kernel: kernel[dim],
            stride: self.stride[dim],
            dilation: self.dilation[dim],
            before: self.padding[dim][0],
        }))
    }
}

/// One dim of a window over an image.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub inputs: usize,
    pub outputs: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the image.
    pub before: usize,
}

/// The taps of one window position that fall on the image rather than on padding.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// How many taps come before them.
    pub skipped: usize,
    pub taps: usize,
    /// The input that the first of them reads.
    pub first: usize,
}

impl Axis {
    pub fn span(&self, output: usize) -> Span {
        let start = output * self.stride;
        let taps_below = |limit: usize| limit.saturating_sub(start).div_ceil(self.dilation).min(self.kernel);
        let (skipped, end) = (taps_below(self.before), taps_below(self.before + self.inputs));
        let first = if end > skipped { start + skipped * self.dilation - self.before } else { 0 };
        Span { skipped, taps: end - skipped, first }
    }

    /// The outputs at which `tap` falls on the image.
    pub fn reading_image(&self, tap: usize) -> Range<usize> {
        let below =
            |limit: usize| limit.saturating_sub(tap * self.dilation).div_ceil(self.stride).min(self.outputs);
        below(self.before)..below(self.before + self.inputs)
    }

    /// What `tap` reads at one of those outputs.
    #[inline(always)]
    pub fn input(&self, output: usize, tap: usize) -> usize {
        (output * self.stride + tap * self.dilation).wrapping_sub(self.before)
    }

    /// What `tap` reads at any output, unless that is padding.
    #[inline(always)]
    pub fn on_image(&self, output: usize, tap: usize) -> Option<usize> {
        Some(self.input(output, tap)).filter(|&input| input < self.inputs)
    }
}

/// `entry` of each output position, so that kernels need not divide.
pub fn tabulate<E>(outputs: usize, entry: impl FnMut(usize) -> E) -> Result<Vec<E>> {
    let mut table = Vec::new();
    ensure!(
        table.try_reserve_exact(outputs).is_ok(),
        OutOfMemory,
        "cannot allocate {outputs} window positions"
    );
    table.extend((0..outputs).map(entry));
    Ok(table)
}

pub fn image_shape(op: &str, shape: &[usize]) -> Result<[usize; 4]> {
    match shape.try_into() {
        Ok(shape) => Ok(shape),
        Err(_) => bail!(Shape, "{op}: expected shape [batch, channels, height, width], got {shape:?}"),
    }
}

/// The memory order of images `[N, C, H, W]` in kernels: the channels of a pixel make a vector.
pub const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];
