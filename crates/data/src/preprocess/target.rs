//! The column that a model predicts.

use std::collections::HashSet;

use tensor_core::{Result, StateDict, bail};

use super::CategoryEncoder;
use super::scaler::Scale;
use crate::table::number::is_missing;
use crate::{ColumnKind, Table};

/// What kind of thing a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A number.
    Regression,
    /// One of several labels.
    Classification,
}

impl Task {
    /// The task that a target column suggests.
    ///
    /// It is classification for text, and for at most 20 different whole numbers that occur twice
    /// each on average. Ratings and small counts look like that too: name the task if it matters.
    pub fn infer(table: &Table, target: &str) -> Result<Self> {
        const MAX_NUMBERED_CLASSES: usize = 20;

        if table.column_kind(target)? == ColumnKind::Text {
            return Ok(Self::Classification);
        }
        let values: Vec<f64> = table.numbers(target)?.into_iter().flatten().collect();
        let distinct = values.iter().map(|&value| value as i64).collect::<HashSet<_>>().len();
        let are_classes = values.iter().all(|value| value.fract() == 0.0)
            && distinct <= MAX_NUMBERED_CLASSES.min(values.len() / 2);
        Ok(if are_classes { Self::Classification } else { Self::Regression })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Target {
    pub column: String,
    pub values: TargetValues,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum TargetValues {
    Numbers(Scale),
    Classes(CategoryEncoder),
}

const MISSING_TARGET: &str = "the target is missing; leave out such rows with `Table::drop_missing`";

/// A target is never made up, so a missing one is an error.
pub(super) fn target_numbers(table: &Table, name: &str) -> Result<Vec<f64>> {
    let column = table.column(name)?;
    let present = |(row, value): (usize, Option<f64>)| {
        value.ok_or_else(|| table.cell_error(column, row, MISSING_TARGET))
    };
    table.numbers(name)?.into_iter().enumerate().map(present).collect()
}

pub(super) fn target_classes(table: &Table, name: &str, classes: &CategoryEncoder) -> Result<Vec<i64>> {
    let column = table.column(name)?;
    let class = |(row, cell)| match classes.index(cell) {
        Some(index) => Ok(index as i64),
        None if is_missing(cell) => Err(table.cell_error(column, row, MISSING_TARGET)),
        None => Err(table.cell_error(column, row, classes.unseen_message(cell))),
    };
    column.cells().enumerate().map(class).collect()
}

impl Target {
    pub fn state_dict(&self) -> StateDict {
        let (mut state, task) = match &self.values {
            TargetValues::Numbers(scale) => (scale.state_dict(), "regression"),
            TargetValues::Classes(classes) => (classes.state_dict(), "classification"),
        };
        state.set_value("task", task);
        state.set_value("column", &self.column);
        state
    }

    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let values = match state.value::<String>("task")?.as_str() {
            "regression" => TargetValues::Numbers(Scale::from_state_dict(state)?),
            "classification" => TargetValues::Classes(CategoryEncoder::from_state_dict(state)?),
            other => bail!(Format, "expected the task regression or classification, got {other:?}"),
        };
        Ok(Self { column: state.value("column")?, values })
    }
}
