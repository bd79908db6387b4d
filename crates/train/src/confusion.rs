//! Which classes a classifier takes for which.

use std::fmt::{self, Display, Formatter};

use tensor_core::{Float, Result, Tensor, ensure};

use crate::metric::outcomes;

/// How often each class, a row, was predicted as each class, a column. It prints as a table.
///
/// ```
/// use tensor_core::Tensor;
/// use train::ConfusionMatrix;
///
/// let scores: Tensor = Tensor::from_vec(vec![2.0, 1.0, 0.0, 3.0, 5.0, 4.0], [3, 2])?;
/// let matrix = ConfusionMatrix::new(&scores, &Tensor::from_vec(vec![0, 1, 1], [3])?)?;
/// assert_eq!(matrix.counts().to_vec(), [1, 0, 1, 1]);
/// assert_eq!(matrix.recall(), [1.0, 0.5]);
/// # Ok::<(), train::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ConfusionMatrix {
    counts: Tensor<i64>,
    names: Vec<String>,
}

impl ConfusionMatrix {
    /// Counts the highest of each row of `scores` against its label. Labels of -100 are passed over.
    pub fn new<T: Float>(scores: &Tensor<T>, labels: &Tensor<i64>) -> Result<Self> {
        let outcomes = outcomes(scores, labels).map_err(|error| error.context("ConfusionMatrix"))?;
        let classes = scores.size(1)?;
        let counts = Tensor::try_filled_by([classes, classes], |counts| {
            outcomes.for_each(|(label, predicted)| counts[label * classes + predicted] += 1);
            Ok(())
        })?;
        Ok(Self { counts, names: (0..classes).map(|class| class.to_string()).collect() })
    }

    /// Prints the classes by these names rather than by their numbers.
    pub fn with_names(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let (given, needed) = (names.len(), self.names.len());
        ensure!(given == needed, Shape, "ConfusionMatrix: expected {needed} class names, got {given}");
        let printable = |name: &str| name.replace(char::is_control, " ");
        Ok(Self { names: names.iter().map(|name| printable(name.as_ref())).collect(), ..self })
    }

    /// The counts, of shape `[actual, predicted]`.
    pub fn counts(&self) -> &Tensor<i64> {
        &self.counts
    }

    /// The share of all predictions that were right.
    pub fn accuracy(&self) -> f64 {
        let right: i64 = self.rows().enumerate().map(|(class, row)| row[class]).sum();
        right as f64 / self.rows().flatten().sum::<i64>() as f64
    }

    /// For each class, the share of its predictions that were right: NaN if it was never predicted.
    pub fn precision(&self) -> Vec<f64> {
        let predictions = |class: usize| self.rows().map(|row| row[class]).sum::<i64>() as f64;
        self.rows().enumerate().map(|(class, row)| row[class] as f64 / predictions(class)).collect()
    }

    /// For each class, the share of its samples that were found: NaN if it has none.
    pub fn recall(&self) -> Vec<f64> {
        self.rows()
            .enumerate()
            .map(|(class, row)| row[class] as f64 / row.iter().sum::<i64>() as f64)
            .collect()
    }

    fn rows(&self) -> impl Iterator<Item = &[i64]> {
        self.counts.as_slice().expect("the counts were made row-major").chunks(self.names.len())
    }
}

impl Display for ConfusionMatrix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "actual \\ predicted";
        let digits = self.rows().flatten().max().map_or(1, |most| most.to_string().len());
        let widths: Vec<_> = self.names.iter().map(|name| name.chars().count().max(digits)).collect();
        let margin = widths.iter().copied().fold(CORNER.len(), usize::max);
        // `{:>width$}` panics at a width over 65,535.
        let padded = |text: &str, width: usize| " ".repeat(width - text.chars().count()) + text;

        f.write_str(&padded(CORNER, margin))?;
        for (name, &width) in self.names.iter().zip(&widths) {
            write!(f, "  {}", padded(name, width))?;
        }
        for (name, row) in self.names.iter().zip(self.rows()) {
            write!(f, "\n{}", padded(name, margin))?;
            for (count, &width) in row.iter().zip(&widths) {
                write!(f, "  {}", padded(&count.to_string(), width))?;
            }
        }
        Ok(())
    }
}
