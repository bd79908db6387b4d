//! A table of named columns, as read from a file.

mod block;
mod column;
mod convert;
mod display;
pub(crate) mod number;
mod plain;

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

pub(crate) use block::{Block, BlockBuilder};
pub(crate) use column::Column;
pub use column::ColumnKind;
pub use number::DecimalMark;
use tensor_core::{Error, ErrorKind, Result};

use crate::dataset::check_indices;
use crate::parallel;
use crate::text::{fold, listed, quoted};

/// Named columns of numbers or text, in which any cell may be missing.
///
/// Names match in any letter case and with any spaces around them. An error about a cell gives
/// its line in the file, also after rows have been selected.
///
/// ```
/// use data::Table;
///
/// let file = "Sales 2024\n\nCity;Price;Rooms\nLyon;1.250,5;3\nNice;980,0;\n";
/// let table = Table::from_csv(file)?;
/// assert_eq!(table.to_tensor::<f32>(&["price"])?.to_vec(), [1250.5, 980.0]);
/// assert_eq!(table.numbers("rooms")?, [Some(3.0), None]);
/// assert_eq!(table.texts("city")?, [Some("Lyon"), Some("Nice")]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    columns: Vec<Column>,
    /// The columns that have each folded name.
    positions: Arc<HashMap<String, Vec<usize>>>,
    /// For each block, the line of the file on which each of its rows starts.
    lines: Vec<Vec<u64>>,
    /// The file's path, for messages.
    pub(crate) origin: Option<String>,
}

impl Table {
    pub(crate) fn new(columns: Vec<Column>, lines: Vec<Vec<u64>>) -> Self {
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, column) in columns.iter().enumerate() {
            // `numpy.savetxt` writes its header as a comment.
            for name in column.name.strip_prefix("# ").into_iter().chain([column.name.as_str()]) {
                positions.entry(fold(name)).or_default().push(position);
            }
        }
        Self { columns, positions: Arc::new(positions), lines, origin: None }
    }

    /// The number of rows, the header apart.
    pub fn num_rows(&self) -> usize {
        self.lines.iter().map(Vec::len).sum()
    }

    /// The names of the columns, in the file's order. One that has none is `column_1`, `column_2`…
    pub fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// Whether a column holds numbers or text.
    pub fn column_kind(&self, name: &str) -> Result<ColumnKind> {
        Ok(self.column(name)?.kind())
    }

    /// A column as text, with `None` for each missing cell.
    pub fn texts(&self, name: &str) -> Result<Vec<Option<&str>>> {
        Ok(self.column(name)?.texts().collect())
    }

    /// A table of these rows, in this order, such as one side of a [`Split`](crate::Split).
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        const BLOCK_ROWS: usize = 256;

        check_indices(rows, self.num_rows())?;
        let select = |column: &Column| {
            let cells: Vec<&str> = column.cells().collect();
            let block = |rows: &[usize]| {
                let mut block = BlockBuilder::with_capacity(rows.len())?;
                rows.iter().for_each(|&row| block.push(cells[row].as_bytes()));
                Ok(block.finish())
            };
            let blocks = rows.chunks(BLOCK_ROWS).map(block).collect::<Result<_>>()?;
            Ok(Column { name: column.name.clone(), blocks, ..*column })
        };
        let lines = self.lines.concat();
        let lines_of = |rows: &[usize]| rows.iter().map(|&row| lines[row]).collect();
        Ok(Self {
            columns: parallel::try_map(self.columns.iter(), select)?,
            positions: Arc::clone(&self.positions),
            lines: rows.chunks(BLOCK_ROWS).map(lines_of).collect(),
            origin: self.origin.clone(),
        })
    }

    /// The table without the rows in which any of these columns is missing.
    pub fn drop_missing(&self, names: &[&str]) -> Result<Self> {
        let mut is_complete = vec![true; self.num_rows()];
        for name in names {
            for (complete, cell) in is_complete.iter_mut().zip(self.column(name)?.texts()) {
                *complete &= cell.is_some();
            }
        }
        self.select_rows(&(0..self.num_rows()).filter(|&row| is_complete[row]).collect::<Vec<_>>())
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    /// Where names differ only in case, as `x` and `X` do, the exact spelling decides.
    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        let Some(similar) = self.positions.get(&fold(name)) else {
            let names = listed(self.column_names().into_iter());
            let message = format!("no column is named {}; there are {names}", quoted(name));
            return Err(self.error(ErrorKind::Index, message));
        };
        let is_exact = |position: &&usize| self.columns[**position].name == name.trim();
        let exact: Vec<usize> = similar.iter().filter(is_exact).copied().collect();
        match (similar.as_slice(), exact.as_slice()) {
            (&[position], _) | (_, &[position]) => Ok(position),
            _ => {
                let (count, name) = (similar.len(), quoted(name));
                let message = format!("{count} columns are named {name}; give each its own name");
                Err(self.error(ErrorKind::Format, message))
            }
        }
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: String) -> Error {
        let error = Error::new(kind, message);
        match &self.origin {
            Some(path) => error.context(path),
            None => error,
        }
    }

    #[cold]
    pub(crate) fn cell_error(&self, column: &Column, row: usize, cause: impl Display) -> Error {
        let line = self.lines.iter().flatten().nth(row).expect("the row is in the table");
        let name = quoted(&column.name);
        self.error(ErrorKind::Format, format!("line {line}, column {name}: {cause}"))
    }
}
