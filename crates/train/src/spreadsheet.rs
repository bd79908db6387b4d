//! CSV files that are safe to open in a spreadsheet.

use std::io::{self, Write};

use tensor_core::Result;

/// Writes rows of cells as CSV. Text that a spreadsheet would run as a formula gets a leading `'`.
///
/// ```
/// let mut file = Vec::new();
/// train::write_csv(&mut file, [["label", "change"], ["=1+1", "-0.5"]])?;
/// assert_eq!(file, b"label,change\n'=1+1,-0.5\n");
/// # Ok::<(), train::Error>(())
/// ```
pub fn write_csv(out: impl Write, rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| inert(cell.to_string()))).map_err(io::Error::from)?;
    }
    Ok(writer.flush()?)
}

fn inert(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell }
}
