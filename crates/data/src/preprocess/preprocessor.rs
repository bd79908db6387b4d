//! Everything between a table and a model's tensors, in one object.

use std::collections::BTreeSet;
use std::path::Path;

use tensor_core::{Float, Result, StateDict, Tensor, bail, ensure};

use super::feature::Feature;
use super::scaler::Scale;
use super::target::{Target, TargetValues, target_classes, target_numbers};
use super::{CategoryEncoder, PreprocessorBuilder, Task, load_list, save_list};
use crate::Table;
use crate::text::quoted;

const FORMAT_VERSION: u32 = 1;

/// Turns a table's rows into a model's inputs and targets, and predictions back into its terms.
///
/// Numeric features are scaled and text features are one-hot encoded. A numeric target is
/// standardised, and classes are numbered. Columns are found by name, so a later file may order
/// them differently, have more of them, and lack the target.
///
/// ```
/// use data::{Imputation, Preprocessor, Table};
///
/// let train = Table::from_csv("area,view,price\n40,sea,300.5\n60,road,100.5\n,sea,200.5\n")?;
/// let fitted = Preprocessor::builder("price").impute(Imputation::Median).fit(&train)?;
/// assert_eq!(fitted.feature_names(), ["area", "view=road", "view=sea"]);
/// let y = fitted.regression_targets::<f64>(&train)?;
///
/// let loaded = Preprocessor::from_bytes(&fitted.to_bytes()?)?;
/// let new_rows = Table::from_csv("View;Area\nSea;50\n")?;
/// assert_eq!(loaded.features::<f32>(&new_rows)?.to_vec(), [0.0, 0.0, 1.0]);
/// assert_eq!(loaded.decode_values(&y)?[2], 200.5);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Preprocessor {
    pub(super) features: Vec<Feature>,
    pub(super) target: Target,
    pub(super) skipped: Vec<(String, String)>,
}

impl Preprocessor {
    /// Fits to the training rows with the default options, under which a missing cell is an error.
    pub fn fit(train: &Table, target: &str) -> Result<Self> {
        Self::builder(target).fit(train)
    }

    /// Starts a preprocessor with other options.
    pub fn builder(target: &str) -> PreprocessorBuilder {
        PreprocessorBuilder::new(target)
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        if self.classes().is_some() { Task::Classification } else { Task::Regression }
    }

    /// The name of the target column, as the training file spelled it.
    pub fn target_name(&self) -> &str {
        &self.target.column
    }

    /// The labels of the classes, each at its index. `None` for a regression.
    pub fn classes(&self) -> Option<&[String]> {
        self.class_encoder().ok().map(CategoryEncoder::labels)
    }

    /// The number of inputs that the model needs.
    pub fn num_features(&self) -> usize {
        self.features.iter().map(Feature::width).sum()
    }

    /// The number of outputs that the model needs: one for each class, or one.
    pub fn num_outputs(&self) -> usize {
        self.classes().map_or(1, <[String]>::len)
    }

    /// The name of each input: a column's name, or `column=label`.
    pub fn feature_names(&self) -> Vec<String> {
        self.features.iter().flat_map(Feature::input_names).collect()
    }

    /// Each column that was not taken as a feature, and why: it is empty, is unnamed or named
    /// `id`, or has over 1,000 different texts or fewer than two rows for each.
    pub fn skipped_columns(&self) -> &[(String, String)] {
        &self.skipped
    }

    /// The model's inputs, of shape `[rows, num_features]`.
    pub fn features<T: Float>(&self, table: &Table) -> Result<Tensor<T>> {
        let width = self.num_features();
        Tensor::try_filled_by([table.num_rows(), width], |inputs: &mut [T]| {
            let mut first = 0;
            for feature in &self.features {
                feature.encode(table, |row, input, value| {
                    inputs[row * width + first + input] = T::from_f64(value);
                })?;
                first += feature.width();
            }
            Ok(())
        })
    }

    /// Each `(column, label)` in `table` that training did not see, for a warning to go with
    /// [`allow_unseen`](PreprocessorBuilder::allow_unseen).
    pub fn unseen_labels<'a>(&'a self, table: &'a Table) -> Result<BTreeSet<(&'a str, &'a str)>> {
        let mut unseen = BTreeSet::new();
        for feature in &self.features {
            unseen.extend(feature.unseen(table)?.into_iter().map(|label| (&*feature.column, label)));
        }
        Ok(unseen)
    }

    /// The standardised targets of a regression, of shape `[rows, 1]`.
    pub fn regression_targets<T: Float>(&self, table: &Table) -> Result<Tensor<T>> {
        let scale = self.target_scale()?;
        let values = target_numbers(table, &self.target.column)?;
        let scaled = values.into_iter().map(|value| T::from_f64(scale.apply(value))).collect();
        Tensor::from_vec(scaled, [table.num_rows(), 1])
    }

    /// The class indices of a classification, of shape `[rows]`.
    pub fn class_targets(&self, table: &Table) -> Result<Tensor<i64>> {
        let indices = target_classes(table, &self.target.column, self.class_encoder()?)?;
        Tensor::from_vec(indices, [table.num_rows()])
    }

    /// A regressor's outputs, of shape `[rows, 1]` or `[rows]`, in the target's own units.
    pub fn decode_values<T: Float>(&self, outputs: &Tensor<T>) -> Result<Vec<f64>> {
        let (scale, shape) = (self.target_scale()?, outputs.shape());
        ensure!(
            matches!(shape, [_] | [_, 1]),
            Shape,
            "decode_values: expected one output for each row, got shape {shape:?}"
        );
        Ok(outputs.to_vec().into_iter().map(|output| scale.undo(output.as_f64())).collect())
    }

    /// The labels of class indices, such as a classifier's `argmax(-1)`.
    pub fn decode_classes(&self, indices: &Tensor<i64>) -> Result<Vec<&str>> {
        self.class_encoder()?.decode(indices)
    }

    fn target_scale(&self) -> Result<&Scale> {
        match &self.target.values {
            TargetValues::Numbers(scale) => Ok(scale),
            TargetValues::Classes(_) => {
                bail!(InvalidParameter, "{} was fitted as classes", quoted(self.target_name()))
            }
        }
    }

    fn class_encoder(&self) -> Result<&CategoryEncoder> {
        match &self.target.values {
            TargetValues::Classes(classes) => Ok(classes),
            TargetValues::Numbers(_) => {
                bail!(InvalidParameter, "{} was fitted as numbers", quoted(self.target_name()))
            }
        }
    }
}

/// Saving and loading.
impl Preprocessor {
    /// What was fitted, exactly. It holds values and no tensors, so it can be
    /// [nested](StateDict::nest) in a model's file without getting in the way of the weights.
    pub fn state_dict(&self) -> StateDict {
        let skipped = |(column, reason): &(String, String)| {
            let mut state = StateDict::new();
            state.set_value("column", column);
            state.set_value("reason", reason);
            state
        };
        let mut state = StateDict::new();
        state.set_value("format_version", FORMAT_VERSION);
        state.nest("target", self.target.state_dict());
        save_list(&mut state, "features", self.features.iter().map(Feature::state_dict));
        save_list(&mut state, "skipped", self.skipped.iter().map(skipped));
        state
    }

    /// The preprocessor that [`state_dict`](Self::state_dict) saved.
    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let load = || {
            let version: u32 = state.value("format_version")?;
            ensure!(
                version == FORMAT_VERSION,
                Format,
                "saved in format {version}, and this release reads format {FORMAT_VERSION}"
            );
            let skipped = |state: &StateDict| Ok((state.value("column")?, state.value("reason")?));
            Ok(Self {
                features: load_list(state, "features", Feature::from_state_dict)?,
                target: Target::from_state_dict(&state.nested("target"))?,
                skipped: load_list(state, "skipped", skipped)?,
            })
        };
        load().map_err(|error: tensor_core::Error| error.context("Preprocessor"))
    }

    /// The state as the contents of a safetensors file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.state_dict().to_bytes()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) or [`save`](Self::save) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_state_dict(&StateDict::from_bytes(bytes)?)
    }

    /// Writes the state to a file of its own, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.state_dict().save(path)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_state_dict(&StateDict::load(path)?).map_err(|error| error.context(path.display()))
    }
}
