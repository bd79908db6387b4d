//! Bringing features to a common scale.

use tensor_core::{Float, Result, StateDict, Tensor, ensure};

use super::columns::{fit_columns, map_columns};
use super::{finite_value, load_list, save_list};

/// How a column is scaled. One that is constant in the training rows is only shifted, to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// To mean 0 and standard deviation 1, dividing by `n` as scikit-learn does.
    #[default]
    Standard,
    /// To minimum 0 and maximum 1. New values may fall outside.
    MinMax,
    /// Left as it is.
    None,
}

/// The map from `value` to `(value - offset) / spread`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    offset: f64,
    spread: f64,
}

impl Scale {
    pub fn fit(values: &[f64], scaling: Scaling) -> Result<Self> {
        ensure!(!values.is_empty(), InvalidParameter, "there are no values to fit on");
        let min = values.iter().copied().fold(f64::INFINITY, f64::min);
        let max = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (offset, spread) = match scaling {
            Scaling::None => (0.0, 1.0),
            _ if min == max => (min, 1.0),
            Scaling::MinMax => (min, max - min),
            Scaling::Standard => {
                let count = values.len() as f64;
                let mean = values.iter().sum::<f64>() / count;
                // In units of the range, the squares neither overflow nor vanish.
                let squares = values.iter().map(|value| ((value - mean) / (max - min)).powi(2));
                (mean, (squares.sum::<f64>() / count).sqrt() * (max - min))
            }
        };
        ensure!(
            offset.is_finite() && spread.is_normal(),
            InvalidParameter,
            "values from {min:e} to {max:e} cannot be scaled"
        );
        Ok(Self { offset, spread })
    }

    pub fn apply(&self, value: f64) -> f64 {
        (value - self.offset) / self.spread
    }

    pub fn undo(&self, scaled: f64) -> f64 {
        scaled * self.spread + self.offset
    }

    pub fn state_dict(&self) -> StateDict {
        let mut state = StateDict::new();
        state.set_value("offset", self.offset);
        state.set_value("spread", self.spread);
        state
    }

    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let (offset, spread) = (finite_value(state, "offset")?, finite_value(state, "spread")?);
        ensure!(spread > 0.0, Format, "value `spread` must be above 0, got {spread}");
        Ok(Self { offset, spread })
    }
}

/// A shift and a scale for each feature, fitted on the training rows.
///
/// Features lie along the last dim, and a tensor of one dim is a single feature. NaN stands for a
/// missing value: it is ignored in fitting, and stays NaN.
///
/// ```
/// use data::{Scaler, Scaling};
/// use tensor_core::Tensor;
///
/// let train: Tensor = Tensor::from_vec(vec![1.0, 10.0, 3.0, 30.0], [2, 2])?;
/// let scaler = Scaler::fit(&train, Scaling::Standard)?;
/// let test: Tensor = Tensor::from_vec(vec![4.0, 20.0], [1, 2])?;
/// assert_eq!(scaler.transform(&test)?.to_vec(), [2.0, 0.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    columns: Vec<Scale>,
}

impl Scaler {
    /// Works out each feature's shift and scale from the values that are present.
    pub fn fit<T: Float>(train: &Tensor<T>, scaling: Scaling) -> Result<Self> {
        let columns = fit_columns(train, |values| Scale::fit(values, scaling));
        Ok(Self { columns: columns.map_err(|error| error.context("Scaler"))? })
    }

    /// Scales `x` as the training rows were.
    pub fn transform<T: Float>(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        map_columns(x, &self.columns, Scale::apply).map_err(|error| error.context("Scaler"))
    }

    /// Brings scaled values back to their own units.
    pub fn inverse_transform<T: Float>(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        map_columns(x, &self.columns, Scale::undo).map_err(|error| error.context("Scaler"))
    }

    /// What was fitted, exactly.
    pub fn state_dict(&self) -> StateDict {
        let mut state = StateDict::new();
        save_list(&mut state, "columns", self.columns.iter().map(Scale::state_dict));
        state
    }

    /// The scaler that [`state_dict`](Self::state_dict) saved.
    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let columns = load_list(state, "columns", Scale::from_state_dict);
        Ok(Self { columns: columns.map_err(|error| error.context("Scaler"))? })
    }
}
