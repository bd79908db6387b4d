//! Layers that slide a window over a sequence or an image.
//!
//! Each is written once for `DIMS` of 1 or 2, and checks its settings and its input in those dims.
//! It then runs the 2-D op, to which a sequence is an image of height 1.

mod adaptive;
mod conv;
mod padding;
mod pool;
mod size;

pub use adaptive::{AdaptiveAvgPool, AdaptiveAvgPool1d, AdaptiveAvgPool2d};
use autograd::Window;
pub use conv::{Conv, Conv1d, Conv2d, ConvBuilder, ConvTranspose1d, ConvTranspose2d};
pub use padding::{Padding, PaddingMode};
pub use pool::{AvgPool1d, AvgPool2d, MaxPool1d, MaxPool2d, Pool, PoolBuilder};
pub use size::PerDim;
use tensor_core::shape::Dims;
use tensor_core::{bail, ensure};

use crate::{Float, Result, Variable};

/// The channels and the size of an input `[N, C, size…]` or `[C, size…]`.
fn channels_and_size<const DIMS: usize>(shape: &[usize]) -> Result<(usize, [usize; DIMS])> {
    let Some((&[channels] | &[_, channels], &size)) = shape.split_last_chunk() else {
        let size = if DIMS == 1 { "length" } else { "height, width" };
        bail!(Shape, "expected shape [batch, channels, {size}] or [channels, {size}], got {shape:?}");
    };
    ensure!(channels > 0 && !size.contains(&0), Shape, "only the batch may be empty, got shape {shape:?}");
    Ok((channels, size))
}

/// Runs `op` on a view of `x` as `[N, C, H, W]`, and takes the added dims off its result again.
fn as_images<const DIMS: usize, T: Float>(
    x: &Variable<T>,
    op: impl FnOnce(&Variable<T>) -> Result<Variable<T>>,
) -> Result<Variable<T>> {
    if x.rank() == 4 {
        return op(x);
    }
    let (channels, size) = channels_and_size::<DIMS>(x.shape())?;
    let (batch, [height, width]) = (&x.shape()[..x.rank() - DIMS - 1], to_2d(size, 1));
    let y = op(&x.reshape([batch.iter().product(), channels, height, width])?)?;
    y.reshape(
        [batch, &y.shape()[1..2], &y.shape()[4 - DIMS..]].into_iter().flatten().copied().collect::<Dims>(),
    )
}

/// A setting for height and width. `neutral` stands for the height that a sequence lacks.
fn to_2d<const DIMS: usize, S: Copy>(setting: [S; DIMS], neutral: S) -> [S; 2] {
    const { assert!(DIMS == 1 || DIMS == 2, "these layers have one or two dims") };
    [if DIMS == 2 { setting[0] } else { neutral }, setting[DIMS - 1]]
}

fn window_to_2d<const DIMS: usize>(window: Window<DIMS>) -> Window {
    Window {
        stride: to_2d(window.stride, 1),
        padding: to_2d(window.padding, [0; 2]),
        dilation: to_2d(window.dilation, 1),
    }
}
