//! Deciding whether each column has a decimal point or a decimal comma.

use crate::table::number::is_number;
use crate::table::{Column, DecimalMark};

/// How many telling cells of a column are looked at.
const VOTES: usize = 200;

/// A column's own cells decide. Failing that the other columns do, and then the delimiter.
/// What is still open stays `None`, which makes a cell such as `1,234` an error.
pub(super) fn infer(columns: &mut [Column], delimiter: u8) {
    for column in columns.iter_mut() {
        column.mark = shown_by_cells(column);
    }
    let is_used = |mark| columns.iter().any(|column| column.mark == Some(mark));
    let (has_points, has_commas) = (is_used(DecimalMark::Point), is_used(DecimalMark::Comma));

    for column in columns.iter_mut().filter(|column| column.mark.is_none()) {
        column.mark = match (has_points, has_commas) {
            (true, false) => Some(DecimalMark::Point),
            (false, true) if delimiter != b',' || !column.contains(b'.') => Some(DecimalMark::Comma),
            (false, false) if delimiter != b';' && !column.contains(b',') => Some(DecimalMark::Point),
            _ => None,
        };
    }
}

fn shown_by_cells(column: &Column) -> Option<DecimalMark> {
    if !column.contains(b'.') && !column.contains(b',') {
        return None;
    }
    let (mut points, mut commas, mut words) = (0, 0, 0);
    for cell in column.cells().filter(|cell| cell.contains(['.', ','])) {
        match DecimalMark::shown_by(cell) {
            Some(DecimalMark::Point) => points += 1,
            Some(DecimalMark::Comma) => commas += 1,
            None => words += usize::from(!is_number(cell)),
        }
        if points + commas + words == VOTES {
            break;
        }
    }
    // A stray `1.5` among prose says nothing about the file's numbers.
    let mark = if commas > points { DecimalMark::Comma } else { DecimalMark::Point };
    (points + commas >= words.max(1)).then_some(mark)
}
