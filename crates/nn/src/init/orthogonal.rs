//! Random orthogonal matrices.

use tensor_core::ensure;

use super::{fill, stretch};
use crate::options::check_non_negative;
use crate::{Float, Result, Tensor, Variable};

/// Draws a matrix with orthonormal rows, or orthonormal columns if there are fewer of those.
///
/// The dims after the first count as one.
pub fn orthogonal<T: Float>(weight: &Variable<T>) -> Result<()> {
    orthogonal_with(weight, 1.0)
}

/// [`orthogonal`], times `gain`.
pub fn orthogonal_with<T: Float>(weight: &Variable<T>, gain: f64) -> Result<()> {
    let shape = weight.shape();
    check_non_negative("orthogonal", "gain", gain)?;
    ensure!(
        shape.len() >= 2,
        Shape,
        "orthogonal: expected a weight with at least 2 dims, got shape {shape:?}"
    );
    if weight.numel() == 0 {
        return Ok(());
    }
    let (rows, columns) = (shape[0], weight.numel() / shape[0]);
    let wide = orthonormal_rows(Tensor::try_randn([rows.min(columns), rows.max(columns)])?)?;
    let matrix = if rows > columns { wide.t()?.try_contiguous()? } else { wide };
    fill(weight, stretch(matrix, gain, 0.0)?.reshape(shape)?.try_cast()?)
}

/// Gram-Schmidt by halves, so that the work is done by matrix products.
fn orthonormal_rows(matrix: Tensor<f64>) -> Result<Tensor<f64>> {
    let rows = matrix.shape()[0];
    if rows == 1 {
        return matrix.try_div(&matrix.square().sum().sqrt());
    }
    let top = orthonormal_rows(matrix.narrow(0, 0, rows / 2)?)?;
    let mut bottom = matrix.narrow(0, rows / 2, rows - rows / 2)?;
    // The second pass removes what rounding left in the first.
    for _ in 0..2 {
        bottom = bottom.try_sub(&bottom.matmul(&top.t()?)?.matmul(&top)?)?;
    }
    Tensor::cat(&[&top, &orthonormal_rows(bottom)?], 0)
}
