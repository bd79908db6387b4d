//! Finding the character between a file's fields.

use tensor_core::Result;

use super::lines::Dialect;
use super::sample::{Row, Sample, commonest};
use crate::table::number::{is_missing, is_number};

/// Where two fit equally, the later is likelier to be the delimiter and not a part of the cells.
const DELIMITERS: [u8; 4] = *b"|,;\t";

/// Excel's `sep=;` on the first line.
pub(super) fn declared(sample: &Sample) -> Option<char> {
    match sample.text().lines().next()?.trim_matches('"').strip_prefix("sep=")?.as_bytes() {
        &[delimiter] => Some(delimiter.into()),
        _ => None,
    }
}

pub(super) fn infer(sample: &Sample, quoting: bool) -> Result<u8> {
    if is_one_column_of_decimal_commas(&sample.text()) {
        return Ok(b';');
    }
    let mut scores = Vec::new();
    for delimiter in DELIMITERS {
        scores.push((delimiter, score(&sample.rows(Dialect { delimiter, quoting })?, delimiter)));
    }
    let best = scores.into_iter().filter(|&(_, score)| score > 0).max_by_key(|&(_, score)| score);
    Ok(best.map_or(b',', |(delimiter, _)| delimiter))
}

/// A name above `1,5` and `2,25`, which is not a title above two columns.
fn is_one_column_of_decimal_commas(sample: &str) -> bool {
    let mut lines = sample.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.next().is_some_and(|name| !name.contains([',', ';', '\t', '#']))
        && sample.contains(',')
        && lines.all(|line| is_number(line) || is_missing(line))
}

/// How many rows `delimiter` cuts into the same number of fields, if that is a real table.
fn score(rows: &[Row], delimiter: u8) -> usize {
    let (width, count) = commonest(rows.iter().map(|row| row.fields.len()).filter(|&len| len > 1));
    let whole_lines = rows.iter().filter(|row| row.fields.len() == 1 && !row.is_comment()).count();
    let is_stray = delimiter != b',' && count == 1 && whole_lines > 1;
    if width < 2 || is_stray { 0 } else { count }
}
