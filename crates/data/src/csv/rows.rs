//! Reading the header and the rows into columns.

use std::borrow::Cow;
use std::io::BufRead;

use csv::{ByteRecord, StringRecord};
use tensor_core::{Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::CsvOptions;
use super::layout::Layout;
use super::lines::Records;
use crate::source::{out_of_memory, read_error};
use crate::table::Column;
use crate::text::quoted;

/// The columns, and the line of each row. `text` starts at the layout's first line.
pub(super) fn read(
    text: impl BufRead,
    layout: &Layout,
    options: &CsvOptions,
) -> Result<(Vec<Column>, Vec<u64>)> {
    let mut records = layout.dialect.reader(text, layout.first_line, true);
    let mut record = StringRecord::new();
    if layout.has_header {
        next_record(&mut records, &mut record)?;
    }
    let named = |position: usize| match record.get(position).map(clean) {
        Some(name) if !name.is_empty() => Column::new(name.into_owned(), false),
        _ => Column::new(format!("column_{}", position + 1), layout.has_header),
    };
    let mut columns: Vec<Column> = (0..layout.columns).map(named).collect();

    let mut lines = Vec::new();
    while let Some(line) = next_record(&mut records, &mut record)? {
        // A lone `""` is how a file of one column tells a missing cell from a blank line.
        let is_quoted_blank = columns.len() == 1 && record.len() == 1 && record[0].is_empty();
        if record.iter().all(is_blank) && !is_quoted_blank {
            continue;
        }
        if !fits(&record, layout) {
            if record[0].starts_with('#') {
                continue;
            }
            bail!(
                Format,
                "line {line}, which starts with {}: expected {} fields separated by {:?} as on \
                 line {}, got {}",
                quoted(&record[0]),
                layout.columns,
                char::from(layout.dialect.delimiter),
                layout.first_line,
                record.len()
            );
        }
        for (column, cell) in columns.iter_mut().zip(&record) {
            let cell = clean(cell);
            let is_missing = options.missing_values.iter().any(|marker| *marker == cell);
            column.push(if is_missing { "" } else { &cell })?;
        }
        lines.try_reserve(1).map_err(out_of_memory)?;
        lines.push(line);
    }
    Ok((columns, lines))
}

fn fits(record: &StringRecord, layout: &Layout) -> bool {
    record.len() == layout.columns
        || ((layout.columns..=layout.max_fields).contains(&record.len())
            && record.iter().skip(layout.columns).all(is_blank))
}

fn next_record(records: &mut Records<impl BufRead>, record: &mut StringRecord) -> Result<Option<u64>> {
    let mut bytes: ByteRecord = std::mem::take(record).into_byte_record();
    let Some(line) = records.read(&mut bytes).map_err(read_error)? else { return Ok(None) };
    *record = match StringRecord::from_byte_record(bytes) {
        Ok(record) => record,
        Err(error) => bail!(
            Format,
            "line {line}, column {}: the text is not UTF-8; save the file as UTF-8, or name its \
             encoding with `CsvOptions::encoding`",
            error.utf8_error().field() + 1
        ),
    };
    ensure!(
        !record.as_slice().contains('\0') || !record.iter().any(|cell| trim(cell).contains('\0')),
        Format,
        "line {line} has a NUL character inside a cell"
    );
    Ok(Some(line))
}

fn is_blank(cell: &str) -> bool {
    trim(cell).is_empty()
}

/// Fixed-width exports pad with NULs, and joined files leave byte-order marks.
fn trim(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{feff}'))
}

/// A cell without padding, with plain spaces, and with its accents composed.
#[inline]
fn clean(cell: &str) -> Cow<'_, str> {
    if cell.bytes().all(|byte| byte.is_ascii_graphic()) {
        return cell.into();
    }
    let cell = trim(cell);
    if cell.is_ascii() {
        return cell.into();
    }
    let plain_space = |letter| if matches!(letter, '\u{a0}' | '\u{202f}') { ' ' } else { letter };
    cell.nfc().map(plain_space).collect()
}
