//! How one column of a table becomes inputs of a model.

use tensor_core::{Result, StateDict, bail};

use super::scaler::Scale;
use super::{CategoryEncoder, finite_value};
use crate::Table;
use crate::table::number::is_missing;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Feature {
    pub column: String,
    pub encoding: Encoding,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Encoding {
    Number { filler: Option<f64>, scale: Scale },
    OneHot { encoder: CategoryEncoder, allow_missing: bool, allow_unseen: bool },
}

const MISSING_FEATURE: &str = "the cell is missing; leave out such rows with \
    `Table::drop_missing`, or fit with `PreprocessorBuilder::impute`";

impl Feature {
    /// The name of each input that the column becomes.
    pub fn input_names(&self) -> Vec<String> {
        match &self.encoding {
            Encoding::Number { .. } => vec![self.column.clone()],
            Encoding::OneHot { encoder, .. } => {
                encoder.labels().iter().map(|label| format!("{}={label}", self.column)).collect()
            }
        }
    }

    pub fn width(&self) -> usize {
        match &self.encoding {
            Encoding::Number { .. } => 1,
            Encoding::OneHot { encoder, .. } => encoder.labels().len(),
        }
    }

    /// Calls `set(row, input, value)` for every input that may not be zero.
    pub fn encode(&self, table: &Table, mut set: impl FnMut(usize, usize, f64)) -> Result<()> {
        let column = table.column(&self.column)?;
        let fail = |row, cause: &str| Err(table.cell_error(column, row, cause));
        match &self.encoding {
            Encoding::Number { filler, scale } => {
                for (row, value) in table.numbers(&self.column)?.into_iter().enumerate() {
                    match value.or(*filler).map(|value| scale.apply(value)) {
                        Some(scaled) if (scaled as f32).is_finite() => set(row, 0, scaled),
                        Some(_) => return fail(row, "the number is too large for a model's input"),
                        None => return fail(row, MISSING_FEATURE),
                    }
                }
            }
            Encoding::OneHot { encoder, allow_missing, allow_unseen } => {
                for (row, cell) in column.cells().enumerate() {
                    match (encoder.index(cell), is_missing(cell)) {
                        (Some(index), _) => set(row, index, 1.0),
                        (None, true) if !allow_missing => return fail(row, MISSING_FEATURE),
                        (None, false) if !allow_unseen => {
                            let advice = "; `PreprocessorBuilder::allow_unseen` lets it through";
                            return fail(row, &(encoder.unseen_message(cell) + advice));
                        }
                        (None, _) => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// The cells that are not missing, and hold a label that training did not see.
    pub fn unseen<'a>(&self, table: &'a Table) -> Result<Vec<&'a str>> {
        let Encoding::OneHot { encoder, .. } = &self.encoding else { return Ok(Vec::new()) };
        let cells = table.column(&self.column)?.cells();
        Ok(cells.filter(|cell| !is_missing(cell) && encoder.index(cell).is_none()).collect())
    }

    pub fn state_dict(&self) -> StateDict {
        let mut state;
        match &self.encoding {
            Encoding::Number { filler, scale } => {
                state = scale.state_dict();
                state.set_value("encoding", "number");
                if let Some(filler) = filler {
                    state.set_value("filler", filler);
                }
            }
            Encoding::OneHot { encoder, allow_missing, allow_unseen } => {
                state = encoder.state_dict();
                state.set_value("encoding", "one_hot");
                state.set_value("allow_missing", allow_missing);
                state.set_value("allow_unseen", allow_unseen);
            }
        }
        state.set_value("column", &self.column);
        state
    }

    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let has_filler = state.metadata().contains_key("filler");
        let encoding = match state.value::<String>("encoding")?.as_str() {
            "number" => Encoding::Number {
                filler: has_filler.then(|| finite_value(state, "filler")).transpose()?,
                scale: Scale::from_state_dict(state)?,
            },
            "one_hot" => Encoding::OneHot {
                encoder: CategoryEncoder::from_state_dict(state)?,
                allow_missing: state.value("allow_missing")?,
                allow_unseen: state.value("allow_unseen")?,
            },
            other => bail!(Format, "expected the encoding number or one_hot, got {other:?}"),
        };
        Ok(Self { column: state.value("column")?, encoding })
    }
}
