//! A look at a table.

use std::fmt::{self, Debug, Display, Formatter};

use super::Table;
use crate::text::listed;

const SHOWN_ROWS: usize = 5;
const SHOWN_COLUMNS: usize = 12;
const CELL_WIDTH: usize = 20;

/// The first rows of the first columns as the file has them, and then the size.
impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = vec![String::new(); 1 + self.num_rows().min(SHOWN_ROWS)];
        for column in self.columns.iter().take(SHOWN_COLUMNS) {
            let cells = std::iter::once(column.name.as_str()).chain(column.cells());
            let cells: Vec<_> = cells.take(lines.len()).map(shortened).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or_default();
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &format!("{cell:width$}  ");
            }
        }
        lines.iter().try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
        write!(f, "[{} rows × {} columns]", self.num_rows(), self.columns.len())
    }
}

impl Debug for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rows, names) = (self.num_rows(), listed(self.column_names().into_iter()));
        write!(f, "Table(rows={rows}, columns=[{names}])")
    }
}

/// Control characters would break the line, or steer the terminal.
fn shortened(cell: &str) -> String {
    let kept = cell.chars().take(CELL_WIDTH).map(|letter| if letter.is_control() { ' ' } else { letter });
    kept.chain(cell.chars().nth(CELL_WIDTH).map(|_| '…')).collect()
}
