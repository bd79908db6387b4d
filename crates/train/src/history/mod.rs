//! The scores of a run, epoch by epoch.

mod plot;

use std::iter::once;
use std::path::Path;

use tensor_core::{Result, Tensor, ensure, write_atomically};

use crate::{Scores, write_csv};

/// A table with a row for each epoch. [`Trainer`](crate::Trainer) returns one, and a hand-written
/// loop can fill its own.
///
/// ```
/// let mut history = train::History::new(["loss", "val_loss"])?;
/// history.push(&[0.9, 1.0])?;
/// history.push(&[0.5, 0.7])?;
/// assert_eq!(history.column("val_loss"), Some(vec![1.0, 0.7]));
/// assert_eq!(history.last().unwrap()["loss"], 0.5);
/// # Ok::<(), train::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    names: Vec<String>,
    /// Row by row.
    values: Vec<f64>,
    pub(crate) best_epoch: Option<usize>,
}

impl History {
    /// A history with no epochs yet. The columns need different names, each one line of text.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        ensure!(!names.is_empty(), InvalidParameter, "History: expected at least one column");
        for (index, name) in names.iter().enumerate() {
            let is_a_line = !name.is_empty() && !name.contains(char::is_control);
            ensure!(is_a_line, InvalidParameter, "History: a name must be one line of text, got {name:?}");
            ensure!(
                !names[..index].contains(name),
                InvalidParameter,
                "History: two columns are named {name:?}"
            );
        }
        Ok(Self { names, values: Vec::new(), best_epoch: None })
    }

    /// Adds an epoch, with a value for each column.
    pub fn push(&mut self, values: &[f64]) -> Result<()> {
        let (given, names) = (values.len(), &self.names);
        ensure!(given == names.len(), Shape, "History: expected values for {names:?}, got {given}");
        self.values.extend(values);
        Ok(())
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many epochs there are.
    pub fn epochs(&self) -> usize {
        self.rows().len()
    }

    /// The values of one column, if there is one of this name.
    pub fn column(&self, name: &str) -> Option<Vec<f64>> {
        let column = self.names.iter().position(|own| own == name)?;
        Some(self.rows().map(|row| row[column]).collect())
    }

    /// The scores of an epoch, counted from one.
    pub fn epoch(&self, epoch: usize) -> Option<Scores> {
        let row = self.rows().nth(epoch.checked_sub(1)?)?;
        Some(Scores(self.names.iter().cloned().zip(row.iter().copied()).collect()))
    }

    /// The scores of the latest epoch.
    pub fn last(&self) -> Option<Scores> {
        self.epoch(self.epochs())
    }

    /// The epoch, counted from one, whose weights early stopping keeps.
    pub fn best_epoch(&self) -> Option<usize> {
        self.best_epoch
    }

    /// Writes a CSV file with a header and a numbered row for each epoch. Numbers keep every bit.
    pub fn save_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let header: Vec<String> = once("epoch".into()).chain(self.names.iter().cloned()).collect();
        let rows = self.rows().zip(1usize..).map(|(row, epoch)| {
            once(epoch.to_string()).chain(row.iter().map(|value| format!("{value:?}"))).collect()
        });
        write_atomically(path, |file| write_csv(file, once(header).chain(rows)))
    }

    /// Draws an SVG file with a chart for each column. `val_x` shares the chart of `x`.
    pub fn save_svg(&self, path: impl AsRef<Path>) -> Result<()> {
        let svg = plot::draw(self)?;
        write_atomically(path, |file| Ok(file.write_all(svg.as_bytes())?))
    }

    pub(crate) fn to_tensor(&self) -> Result<Tensor<f64>> {
        Tensor::from_slice(&self.values, [self.epochs(), self.names.len()])
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.names.len())
    }
}
