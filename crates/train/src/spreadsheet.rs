//! CSV files that are safe to open in a spreadsheet.

use std::io::{self, Write};

use tensor_core::Result;

/// East Asian spreadsheets take the full-width forms too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// A spreadsheet that expects semicolons or tabs overlooks our quotes, and starts a cell after these.
const OTHER_CELL_ENDS: [char; 4] = [';', '\t', '\n', '\r'];

/// Writes rows of cells as CSV. Text that a spreadsheet could run as a formula gets a `'` before it.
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
        writer.write_record(row.into_iter().map(|cell| inert(&cell.to_string()))).map_err(io::Error::from)?;
    }
    Ok(writer.flush()?)
}

fn inert(cell: &str) -> String {
    let guard = |piece| if is_formula(piece) { "'" } else { "" };
    cell.split_inclusive(OTHER_CELL_ENDS).flat_map(|piece| [guard(piece), piece]).collect()
}

fn is_formula(text: &str) -> bool {
    let may_be_dropped = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\u{feff}');
    text.trim_start_matches(may_be_dropped).starts_with(FORMULA_STARTS) && text.parse::<f64>().is_err()
}
