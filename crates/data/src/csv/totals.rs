//! Noticing the row of totals that spreadsheets have below their data.

use tensor_core::Result;

use crate::Table;
use crate::table::{Column, number};
use crate::text::{fold, quoted};

const LABELS: [&str; 5] = ["total", "totals", "grand total", "sum", "subtotal"];

/// Fails if the last row is labelled as a total, and holds the sum of some column.
pub(super) fn refuse(table: &Table) -> Result<()> {
    let Some(last_row) = table.num_rows().checked_sub(1).filter(|&rows| rows >= 2) else {
        return Ok(());
    };
    let mut last_cells = table.columns().iter().map(|column| (column, column.last_cell()));
    match last_cells.find(|(_, cell)| !cell.is_empty()) {
        Some((column, label))
            if LABELS.contains(&fold(label).trim_end_matches(':'))
                && table.columns().iter().any(|column| ends_in_sum(column, last_row)) =>
        {
            let cause = format!(
                "{} labels a row of totals, which is not a sample; remove it, or set \
                 `CsvOptions::skip_footer` to 1 to leave it out or to 0 to keep it",
                quoted(label)
            );
            Err(table.cell_error(column, last_row, cause))
        }
        _ => Ok(()),
    }
}

fn ends_in_sum(column: &Column, last_row: usize) -> bool {
    /// Totals are often shown rounded.
    const TOLERANCE: f64 = 1e-3;

    let parse = |cell| number::parse(cell, column.mark).ok();
    let sum: f64 = column.cells().take(last_row).filter_map(parse).sum();
    parse(column.last_cell())
        .is_some_and(|total| total != 0.0 && (total - sum).abs() <= TOLERANCE * total.abs())
}
