//! The geometry of a window that slides over an image, shared by convolution and pooling.

use crate::{Result, bail, ensure};

/// How a kernel moves over an image. Each pair is height, then width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// How far it moves between outputs.
    pub stride: [usize; 2],
    /// The padding before and after each dim.
    pub padding: [[usize; 2]; 2],
    /// How far apart its taps are.
    pub dilation: [usize; 2],
}

/// Stride 1, no padding, no dilation.
impl Default for Window {
    fn default() -> Self {
        Self { stride: [1; 2], padding: [[0; 2]; 2], dilation: [1; 2] }
    }
}

impl Window {
    /// Checks what can be checked without an input. An error starts with `op`.
    pub fn check(&self, op: &str, kernel: [usize; 2]) -> Result<()> {
        const LIMIT: usize = 1 << 24;
        for (name, sizes) in [("kernel size", kernel), ("stride", self.stride), ("dilation", self.dilation)] {
            let is_valid = sizes.iter().all(|size| (1..=LIMIT).contains(size));
            ensure!(is_valid, InvalidParameter, "{op}: the {name} must be from 1 to {LIMIT}, got {sizes:?}");
        }
        let most = self.padding.as_flattened().iter().fold(0, |most, &size| size.max(most));
        ensure!(most <= LIMIT, InvalidParameter, "{op}: the padding must be at most {LIMIT}, got {most}");
        Ok(())
    }

    /// The two axes of this window over an image of the given size.
    pub(crate) fn axes(
        &self,
        op: &str,
        image: [usize; 2],
        kernel: [usize; 2],
        round_up: bool,
    ) -> Result<[Axis; 2]> {
        self.check(op, kernel)?;
        let padded = [0, 1].map(|dim| image[dim] + self.padding[dim][0] + self.padding[dim][1]);
        let reach = self.reach(kernel);
        let axis = |dim: usize| {
            let (stride, before) = (self.stride[dim], self.padding[dim][0]);
            let slack = if round_up { stride - 1 } else { 0 };
            let Some(travel) = (padded[dim] + slack).checked_sub(reach[dim]) else {
                bail!(
                    Shape,
                    "{op}: a kernel that spans {reach:?} is larger than the padded input {padded:?}"
                );
            };
            let mut outputs = travel / stride + 1;
            // Rounding up never adds a window that starts past the image.
            if round_up && (outputs - 1) * stride >= image[dim] + before {
                outputs -= 1;
            }
            Ok(Axis {
                inputs: image[dim],
                outputs,
                kernel: kernel[dim],
                stride,
                dilation: self.dilation[dim],
                before,
            })
        };
        Ok([axis(0)?, axis(1)?])
    }

    /// How many positions lie from a kernel's first tap to its last.
    pub fn reach(&self, kernel: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|dim| kernel[dim].saturating_sub(1).saturating_mul(self.dilation[dim]).saturating_add(1))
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
