//! Working out from a file's first lines how it is separated, and where its header and data start.

use tensor_core::{Result, ensure};

use super::grid::Grid;
use super::lines::Dialect;
use super::sample::{Row, Sample};
use super::{CsvOptions, delimiter};

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The line of the header, or else of the first row.
    pub first_line: u64,
    pub has_header: bool,
    /// Every row has at least this many fields.
    pub columns: usize,
    /// A row may go on to this many with blank ones.
    pub max_fields: usize,
}

impl Layout {
    pub fn infer(sample: &Sample, options: &CsvOptions) -> Result<Self> {
        let declared = delimiter::declared(sample);
        let delimiter = match options.delimiter.or(declared) {
            Some(delimiter) => delimiter as u8,
            None => delimiter::infer(sample, options.quoting)?,
        };
        let dialect = Dialect { delimiter, quoting: options.quoting };

        let rows = sample.rows(dialect)?;
        let rows = &rows[usize::from(declared.is_some()).min(rows.len())..];
        ensure!(!rows.is_empty(), Format, "the file is empty");
        let grid = Grid::new(rows);
        let start = if options.skip_lines.is_some() { 0 } else { grid.start() };
        let has_header = options.header.map_or_else(|| grid.is_header(start), Ok)?;

        let (first, body) = (&rows[start], &rows[start + 1..]);
        let fields = first.fields.len();
        let used = body.iter().map(Row::used).fold(first.used(), usize::max);
        Ok(Self {
            dialect,
            first_line: first.line,
            has_header,
            columns: if fields <= grid.width { fields } else { used.min(fields) },
            max_fields: fields.max(grid.width),
        })
    }
}
