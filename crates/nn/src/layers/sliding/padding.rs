//! How much a convolution pads its input, and with what.

use autograd::Window;
use tensor_core::ensure;

use super::PerDim;
use crate::{Float, Result, Tensor, Variable};

/// How much a convolution pads its input. Numbers and pairs convert into this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding<const DIMS: usize> {
    /// This much on both sides of each dim.
    Sizes([usize; DIMS]),
    /// Enough that the output has the input's size. An odd one goes last. The stride must be 1.
    Same,
}

impl<const DIMS: usize, S: PerDim<DIMS>> From<S> for Padding<DIMS> {
    fn from(sizes: S) -> Self {
        Self::Sizes(sizes.per_dim())
    }
}

impl<const DIMS: usize> Padding<DIMS> {
    /// The amounts before and after each dim.
    pub(super) fn amounts(self, window: Window<DIMS>, kernel: [usize; DIMS]) -> Result<[[usize; 2]; DIMS]> {
        if let Self::Sizes(sizes) = self {
            return Ok(sizes.map(|size| [size; 2]));
        }
        let stride = window.stride;
        ensure!(
            stride == [1; DIMS],
            InvalidParameter,
            "\"same\" padding needs a stride of 1, got {stride:?}"
        );
        Ok(window.reach(kernel).map(|reach| [(reach - 1) / 2, reach / 2]))
    }
}

/// What a convolution pads with. The examples pad `a b c` by two on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PaddingMode {
    /// `0 0 a b c 0 0`
    #[default]
    Zeros,
    /// `c b a b c b a`. The padding must be smaller than the input.
    Reflect,
    /// `a a a b c c c`
    Replicate,
    /// `b c a b c a b`. The padding must be no larger than the input.
    Circular,
}

impl PaddingMode {
    /// Pads the last dims of `x`, and returns it with a window that pads no more. Zeros are left to
    /// the window, which needs no copy for them.
    pub(super) fn apply<const DIMS: usize, T: Float>(
        self,
        x: &Variable<T>,
        window: Window<DIMS>,
    ) -> Result<(Variable<T>, Window<DIMS>)> {
        let source: fn(i64, i64) -> i64 = match self {
            Self::Zeros => return Ok((x.clone(), window)),
            Self::Reflect => |at, len| len - 1 - (len - 1 - at.abs()).abs(),
            Self::Replicate => |at, len| at.clamp(0, len - 1),
            Self::Circular => i64::rem_euclid,
        };
        let mut padded = x.clone();
        for (dim, [before, after]) in (-(DIMS as isize)..).zip(window.padding) {
            let (len, amount) = (x.size(dim)?, before.max(after));
            let limit = match self {
                Self::Reflect => len - 1,
                Self::Circular => len,
                Self::Zeros | Self::Replicate => usize::MAX,
            };
            ensure!(
                amount <= limit,
                Shape,
                "a dim of size {len} can be padded by at most {limit} in this mode, got {amount} for shape {:?}",
                x.shape()
            );
            let sources =
                Tensor::from_fn([before + len + after], |at| source(at as i64 - before as i64, len as i64))?;
            padded = padded.index_select(dim, &sources.to_device(x.device())?)?;
        }
        Ok((padded, Window { padding: [[0; 2]; DIMS], ..window }))
    }
}
