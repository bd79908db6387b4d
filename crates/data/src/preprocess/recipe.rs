//! Choosing a table's features, and fitting a [`Preprocessor`] to them.

use std::collections::HashSet;

use tensor_core::{ErrorKind, Result, ensure};

use super::feature::{Encoding, Feature};
use super::scaler::Scale;
use super::target::{Target, TargetValues, target_numbers};
use super::{CategoryEncoder, Imputation, Preprocessor, Scaling, Task};
use crate::table::Column;
use crate::text::{fold, quoted};
use crate::{ColumnKind, Table};

/// Unless it is asked for, a column with more labels than this is not a feature.
const MAX_LABELS: usize = 1000;

/// The options of a [`Preprocessor`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PreprocessorBuilder {
    target: String,
    task: Option<Task>,
    features: Option<Vec<String>>,
    exclude: Vec<String>,
    categorical: Vec<String>,
    scaling: Scaling,
    imputation: Option<Imputation>,
    allow_unseen: bool,
    exact_labels: bool,
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

impl PreprocessorBuilder {
    pub(super) fn new(target: &str) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    /// Regression or classification. Default: [`Task::infer`].
    pub fn task(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
    }

    /// The columns to learn from, in this order. Default: all but the target and those that
    /// [`Preprocessor::skipped_columns`] lists.
    pub fn features(self, names: &[&str]) -> Self {
        Self { features: Some(owned(names)), ..self }
    }

    /// Columns not to learn from.
    pub fn exclude(self, names: &[&str]) -> Self {
        Self { exclude: owned(names), ..self }
    }

    /// Columns that hold labels, even if these look like numbers or hardly repeat.
    pub fn categorical(self, names: &[&str]) -> Self {
        Self { categorical: owned(names), ..self }
    }

    /// How numeric features are scaled. Default: [`Scaling::Standard`].
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Fills in missing numbers this way, and encodes a missing label as all zeros.
    /// Default: a missing cell is an error.
    pub fn impute(self, imputation: Imputation) -> Self {
        Self { imputation: Some(imputation), ..self }
    }

    /// Whether a feature's label that training did not see is encoded as all zeros.
    /// Default: `false`, and it is an error.
    pub fn allow_unseen(self, allow_unseen: bool) -> Self {
        Self { allow_unseen, ..self }
    }

    /// Whether labels are fitted with [`CategoryEncoder::fit_exact`]. Default: `false`.
    pub fn exact_labels(self, exact_labels: bool) -> Self {
        Self { exact_labels, ..self }
    }

    /// Fits to the training rows. Pass no test rows, or they leak into the model.
    pub fn fit(&self, train: &Table) -> Result<Preprocessor> {
        if train.num_rows() == 0 {
            return Err(train.error(ErrorKind::InvalidParameter, "there are no rows to fit on".into()));
        }
        let positions = |names: &[String]| -> Result<Vec<usize>> {
            names.iter().map(|name| train.position(name)).collect()
        };
        let target = train.position(&self.target)?;
        let excluded: HashSet<usize> = positions(&self.exclude)?.into_iter().collect();
        let categorical: HashSet<usize> = positions(&self.categorical)?.into_iter().collect();
        let candidates = match &self.features {
            Some(names) => positions(names)?,
            None => (0..train.columns().len()).filter(|&position| position != target).collect(),
        };
        ensure!(
            !candidates.contains(&target),
            InvalidParameter,
            "the target {} cannot also be a feature",
            quoted(&self.target)
        );

        let (mut features, mut skipped) = (Vec::new(), Vec::new());
        for position in candidates.into_iter().filter(|position| !excluded.contains(position)) {
            let (column, is_categorical) = (&train.columns()[position], categorical.contains(&position));
            let kind = if is_categorical { ColumnKind::Text } else { column.kind() };
            match self.reason_to_skip(column, kind) {
                Some(reason) if self.features.is_none() && !is_categorical => {
                    skipped.push((column.name.clone(), reason.to_owned()));
                }
                _ => features.push(self.fit_feature(train, column, kind)?),
            }
        }
        if features.is_empty() {
            let message = "no column is left to learn from".into();
            return Err(train.error(ErrorKind::InvalidParameter, message));
        }
        let target = self.fit_target(train, &train.columns()[target])?;
        Ok(Preprocessor { features, target, skipped })
    }

    fn reason_to_skip(&self, column: &Column, kind: ColumnKind) -> Option<&'static str> {
        // A row number leaks the target of a file that is sorted by it.
        if column.is_unnamed || ["id", "unnamed: 0"].contains(&fold(&column.name).as_str()) {
            return Some("it looks like a row number or an identifier");
        }
        match kind {
            ColumnKind::Numeric => None,
            ColumnKind::Empty => Some("it has no values"),
            ColumnKind::Text => {
                let labels = self.fit_labels(column).labels().len();
                let hardly_repeat = labels > 2 && labels * 2 > column.texts().flatten().count();
                (hardly_repeat || labels > MAX_LABELS).then_some("it has too many different texts")
            }
        }
    }

    fn fit_labels(&self, column: &Column) -> CategoryEncoder {
        let labels = column.texts().flatten();
        if self.exact_labels { CategoryEncoder::fit_exact(labels) } else { CategoryEncoder::fit(labels) }
    }

    fn fit_feature(&self, train: &Table, column: &Column, kind: ColumnKind) -> Result<Feature> {
        // Later tables give the column by its name, which must therefore be its own.
        train.position(&column.name)?;
        let encoding = if kind == ColumnKind::Text {
            Encoding::OneHot {
                encoder: self.fit_labels(column),
                allow_missing: self.imputation.is_some(),
                allow_unseen: self.allow_unseen,
            }
        } else {
            let cells = train.numbers(&column.name)?;
            self.fit_number(&cells).map_err(|error| error.context(quoted(&column.name)))?
        };
        Ok(Feature { column: column.name.clone(), encoding })
    }

    fn fit_number(&self, cells: &[Option<f64>]) -> Result<Encoding> {
        let present: Vec<f64> = cells.iter().flatten().copied().collect();
        let filler = self.imputation.map(|imputation| imputation.filler(&present)).transpose()?;
        let filled: Vec<f64> = cells.iter().filter_map(|cell| cell.or(filler)).collect();
        Ok(Encoding::Number { filler, scale: Scale::fit(&filled, self.scaling)? })
    }

    fn fit_target(&self, train: &Table, column: &Column) -> Result<Target> {
        let name = &column.name;
        let values = match self.task.map_or_else(|| Task::infer(train, name), Ok)? {
            Task::Regression => {
                let scale = Scale::fit(&target_numbers(train, name)?, Scaling::Standard);
                TargetValues::Numbers(scale.map_err(|error| error.context(quoted(name)))?)
            }
            Task::Classification => {
                let classes = self.fit_labels(column);
                let (count, rows) = (classes.labels().len(), train.num_rows());
                let is_plausible = self.task.is_some() || count <= MAX_LABELS.max(rows / 10);
                ensure!(
                    count >= 2 && is_plausible,
                    InvalidParameter,
                    "the target {} has {count} different values in {rows} rows; a classifier needs \
                     two or more that repeat",
                    quoted(name)
                );
                TargetValues::Classes(classes)
            }
        };
        Ok(Target { column: name.clone(), values })
    }
}
