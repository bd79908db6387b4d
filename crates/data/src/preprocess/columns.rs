//! A tensor seen as columns of features: its last dim, or all of it if it has only one.

use tensor_core::{Float, Result, Tensor, bail, ensure};

fn column_count<T: Float>(x: &Tensor<T>) -> Result<usize> {
    match x.shape() {
        [_] => Ok(1),
        [_, .., columns] if *columns > 0 => Ok(*columns),
        shape => bail!(Shape, "expected rows of at least one feature, got shape {shape:?}"),
    }
}

/// Calls `fit` with each column's values, the NaNs left out.
pub(super) fn fit_columns<T: Float, Fitted>(
    x: &Tensor<T>,
    fit: impl Fn(&[f64]) -> Result<Fitted>,
) -> Result<Vec<Fitted>> {
    let (count, values) = (column_count(x)?, x.to_vec());
    let fit_column = |index: usize| {
        let column = values.iter().skip(index).step_by(count).map(|value| value.as_f64());
        let present: Vec<f64> = column.filter(|value| !value.is_nan()).collect();
        fit(&present).map_err(|error| error.context(format!("column {index}")))
    };
    (0..count).map(fit_column).collect()
}

/// Applies `map` to each value and what was fitted to its column.
pub(super) fn map_columns<T: Float, Fitted>(
    x: &Tensor<T>,
    fitted: &[Fitted],
    map: impl Fn(&Fitted, f64) -> f64,
) -> Result<Tensor<T>> {
    let (count, shape) = (fitted.len(), x.shape());
    ensure!(column_count(x)? == count, Shape, "fitted on {count} features, got shape {shape:?}");
    let mut values = x.to_vec();
    for (value, fitted) in values.iter_mut().zip(fitted.iter().cycle()) {
        *value = T::from_f64(map(fitted, value.as_f64()));
    }
    Tensor::from_vec(values, shape)
}
