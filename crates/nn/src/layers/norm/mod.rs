//! Layers that normalise their input, and then scale and shift it by learned amounts.

#[macro_use]
mod affine;
mod batch;
mod group;
mod layer;
mod rms;

pub use batch::{BatchNorm, BatchNorm1d, BatchNorm2d, BatchNormBuilder};
pub use group::{GroupNorm, GroupNormBuilder};
pub use layer::{LayerNorm, LayerNormBuilder};
pub use rms::{RmsNorm, RmsNormBuilder};
use tensor_core::ensure;

use crate::Result;

const DEFAULT_EPS: f64 = 1e-5;

fn check_normalized_shape(layer: &str, shape: &[usize]) -> Result<()> {
    ensure!(
        !shape.is_empty() && !shape.contains(&0),
        InvalidParameter,
        "{layer}: expected a shape of one or more sizes, each at least 1, got {shape:?}"
    );
    Ok(())
}

fn check_channels(shape: &[usize], channels: usize) -> Result<()> {
    ensure!(
        shape.get(1) == Some(&channels),
        Shape,
        "expected {channels} channels in dimension 1, got shape {shape:?}"
    );
    Ok(())
}
