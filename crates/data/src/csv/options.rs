//! The settings of the CSV reader.

use crate::DecimalMark;
#[cfg(doc)]
use crate::Table;

/// What to take as given when reading a CSV file, in place of working it out.
///
/// ```
/// use data::{CsvOptions, DecimalMark};
///
/// let options = CsvOptions::new().decimal_mark(DecimalMark::Comma).missing_values(&["-99"]);
/// let table = options.parse("depth;count\n1,250;-99\n")?;
/// assert_eq!(table.numbers("depth")?, [Some(1.25)]);
/// assert_eq!(table.numbers("count")?, [None]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvOptions {
    pub(super) delimiter: Option<char>,
    pub(super) decimal_mark: Option<DecimalMark>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: Option<usize>,
    pub(super) skip_footer: Option<usize>,
    pub(super) quoting: bool,
    pub(super) encoding: Option<String>,
    pub(super) missing_values: Vec<String>,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl CsvOptions {
    /// The options of [`Table::read_csv`].
    pub fn new() -> Self {
        Self {
            delimiter: None,
            decimal_mark: None,
            header: None,
            skip_lines: None,
            skip_footer: None,
            quoting: true,
            encoding: None,
            missing_values: Vec::new(),
        }
    }

    /// The ASCII character between fields. Default: a comma, semicolon, tab or `|`, as fits best.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The decimal mark of every column. Default: what the cells show.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Whether the table starts with the columns' names. Default: unless that row looks like data.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// The number of lines above the table. Default: those that look like titles or comments.
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// The number of rows or notes to leave out at the end. Default: none, and a row of totals is an error.
    pub fn skip_footer(self, rows: usize) -> Self {
        Self { skip_footer: Some(rows), ..self }
    }

    /// Whether `"` encloses a cell, or is a character like any other. Default: `true`.
    pub fn quoting(self, quoting: bool) -> Self {
        Self { quoting, ..self }
    }

    /// The encoding of a file without a byte-order mark, such as `windows-1252`. Default: UTF-8.
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// More cells that mean "missing", in any column, such as `-999`.
    pub fn missing_values(self, markers: &[&str]) -> Self {
        Self { missing_values: markers.iter().map(|&marker| marker.into()).collect(), ..self }
    }
}
