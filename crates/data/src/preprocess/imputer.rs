//! Filling in missing values.

use std::cmp::Reverse;

use tensor_core::{Float, Result, StateDict, Tensor, ensure};

use super::columns::{fit_columns, map_columns};
use super::{finite_value, load_list, save_list};

/// What takes the place of a missing number, worked out from its column's training rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Imputation {
    /// The mean.
    Mean,
    /// The middle value, or the mean of the middle two.
    Median,
    /// The commonest value, and the smallest of any that tie.
    MostFrequent,
    /// This number.
    Constant(f64),
}

impl Imputation {
    pub(super) fn filler(self, values: &[f64]) -> Result<f64> {
        let count = values.len();
        let sorted = || {
            let mut sorted = values.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        };
        ensure!(
            count > 0 || matches!(self, Self::Constant(_)),
            InvalidParameter,
            "there are no values to fit on"
        );
        let filler = match self {
            Self::Constant(value) => value,
            Self::Mean => values.iter().sum::<f64>() / count as f64,
            Self::Median => {
                let sorted = sorted();
                sorted[(count - 1) / 2].midpoint(sorted[count / 2])
            }
            Self::MostFrequent => {
                let sorted = sorted();
                let longest_run = sorted.chunk_by(f64::eq).min_by_key(|run| Reverse(run.len()));
                longest_run.expect("there are values")[0]
            }
        };
        ensure!(filler.is_finite(), InvalidParameter, "cannot fill in with {filler}");
        Ok(filler)
    }
}

/// A number for each feature to put in place of NaN, fitted on the training rows.
///
/// Features lie along the last dim, and a tensor of one dim is a single feature.
///
/// ```
/// use data::{Imputation, Imputer, Table};
///
/// let table = Table::from_csv("id,age\n1,20\n2,\n3,40\n")?;
/// let ages = table.to_tensor_with_nan::<f32>(&["age"])?;
/// let imputer = Imputer::fit(&ages, Imputation::Median)?;
/// assert_eq!(imputer.transform(&ages)?.to_vec(), [20.0, 30.0, 40.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Imputer {
    fillers: Vec<f64>,
}

impl Imputer {
    /// Works out each feature's filler from the values that are present.
    pub fn fit<T: Float>(train: &Tensor<T>, imputation: Imputation) -> Result<Self> {
        let fillers = fit_columns(train, |values| imputation.filler(values));
        Ok(Self { fillers: fillers.map_err(|error| error.context("Imputer"))? })
    }

    /// `x` with each NaN replaced.
    pub fn transform<T: Float>(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        map_columns(x, &self.fillers, |&filler, value| if value.is_nan() { filler } else { value })
            .map_err(|error| error.context("Imputer"))
    }

    /// What was fitted, exactly.
    pub fn state_dict(&self) -> StateDict {
        let column = |filler: &f64| {
            let mut column = StateDict::new();
            column.set_value("filler", filler);
            column
        };
        let mut state = StateDict::new();
        save_list(&mut state, "columns", self.fillers.iter().map(column));
        state
    }

    /// The imputer that [`state_dict`](Self::state_dict) saved.
    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let fillers = load_list(state, "columns", |column| finite_value(column, "filler"));
        Ok(Self { fillers: fillers.map_err(|error| error.context("Imputer"))? })
    }
}
