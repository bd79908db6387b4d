//! Reading the header and the rows into columns.

use std::io::BufRead;

use csv::ByteRecord;
use tensor_core::{Error, ErrorKind, Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use super::CsvOptions;
use super::layout::Layout;
use super::lines::{Chunk, Chunker};
use crate::parallel;
use crate::table::{Block, BlockBuilder, Column};
use crate::text::quoted;

/// A block is large enough to be worth a task, and an allocation for each column.
const BLOCK_ROWS: usize = 64;
const BLOCK_BYTES: usize = 512 << 10;

pub(super) struct Body {
    pub columns: Vec<Column>,
    /// The lines of each block's rows.
    pub lines: Vec<Vec<u64>>,
    /// How many of the last rows belong to the footer.
    pub footer_rows: usize,
}

/// What came of one chunk.
#[derive(Default)]
struct Part {
    /// One for each column, or none if there was no row.
    blocks: Vec<Block>,
    lines: Vec<u64>,
    /// The records of the wrong length, which only a footer may have, with their lines.
    misfits: Vec<(u64, Error)>,
}

/// `text` starts at the layout's first line.
pub(super) fn read(text: impl BufRead + Send, layout: &Layout, options: &CsvOptions) -> Result<Body> {
    let mut chunker = Chunker::new(text, layout.dialect, layout.first_line);
    let mut names = Vec::new();
    chunker.read(usize::from(layout.has_header), 0)?.for_each_row(|line, record| {
        names = cleaned(line, record)?.iter().map(lossy).collect();
        Ok(())
    })?;
    names.resize(layout.columns, String::new());
    let named = |(name, number): (String, usize)| match name.as_str() {
        "" => Column::new(format!("column_{number}"), layout.has_header),
        _ => Column::new(name, false),
    };
    let mut columns: Vec<Column> = names.into_iter().zip(1..).map(named).collect();

    let chunks = chunker.into_chunks(BLOCK_ROWS, BLOCK_BYTES);
    let (mut lines, mut misfits) = (Vec::new(), Vec::new());
    for part in parallel::try_map(chunks, |chunk| split(&chunk?, layout, options))? {
        columns.iter_mut().zip(part.blocks).for_each(|(column, block)| column.blocks.push(block));
        lines.extend((!part.lines.is_empty()).then_some(part.lines));
        misfits.extend(part.misfits);
    }

    let (footer, notes) = (options.skip_footer.unwrap_or(0), misfits.len());
    let rows_below = |line: u64| lines.iter().flatten().filter(|&&row| row > line).count();
    match misfits.into_iter().next() {
        Some((line, error)) if notes + rows_below(line) > footer => Err(error),
        _ => Ok(Body { columns, lines, footer_rows: footer - notes }),
    }
}

fn split(chunk: &Chunk, layout: &Layout, options: &CsvOptions) -> Result<Part> {
    // With a little to spare, columns of about one width need not grow.
    let builder = |_| BlockBuilder::with_capacity(chunk.bytes() / layout.columns * 9 / 8);
    let mut blocks = (0..layout.columns).map(builder).collect::<Result<Vec<_>>>()?;
    let mut part = match chunk.bare_rows(layout.columns) {
        Some(rows) if options.missing_values.is_empty() => {
            rows.deal(&mut blocks);
            Part { lines: chunk.lines.clone(), ..Part::default() }
        }
        _ => push_records(&mut blocks, chunk, layout, options)?,
    };
    if !part.lines.is_empty() {
        part.blocks = blocks.into_iter().map(BlockBuilder::finish).collect();
    }
    Ok(part)
}

/// The part that is returned has no blocks yet.
fn push_records(
    blocks: &mut [BlockBuilder],
    chunk: &Chunk,
    layout: &Layout,
    options: &CsvOptions,
) -> Result<Part> {
    let mut part = Part::default();
    chunk.for_each_row(|line, raw| {
        // Without an early exit, this check of the usual case is vectorised.
        let is_plain = raw.as_slice().iter().fold(true, |plain, byte| plain & byte.is_ascii_graphic());
        let record = if is_plain { raw } else { &cleaned(line, raw)? };
        // A lone `""` is how a file of one column tells a missing cell from a blank line.
        let is_quoted_blank = layout.columns == 1 && raw.len() == 1 && raw[0].is_empty();
        if record.as_slice().is_empty() && !is_quoted_blank {
            return Ok(());
        }
        if fits(record, layout) {
            for (block, cell) in blocks.iter_mut().zip(record) {
                let is_missing = options.missing_values.iter().any(|marker| marker.as_bytes() == cell);
                block.push(if is_missing { b"" } else { cell });
            }
            part.lines.push(line);
        } else if !record[0].starts_with(b"#") {
            part.misfits.push((line, wrong_length(line, record, layout)));
            if part.misfits.len() > options.skip_footer.unwrap_or(0) {
                return Err(part.misfits.swap_remove(0).1);
            }
        }
        Ok(())
    })?;
    Ok(part)
}

fn fits(record: &ByteRecord, layout: &Layout) -> bool {
    (layout.columns..=layout.max_fields).contains(&record.len())
        && (layout.columns..record.len()).all(|extra| record[extra].is_empty())
}

fn wrong_length(line: u64, record: &ByteRecord, layout: &Layout) -> Error {
    let advice =
        if record.len() == 1 { "; `CsvOptions::skip_footer` leaves out notes at the end" } else { "" };
    let message = format!(
        "line {line}, which starts with {}: expected {} fields separated by {:?} as on line {}, \
         got {}{advice}",
        quoted(&lossy(&record[0])),
        layout.columns,
        char::from(layout.dialect.delimiter),
        layout.first_line,
        record.len()
    );
    Error::new(ErrorKind::Format, message)
}

fn lossy(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).into_owned()
}

/// The cells as valid text without padding, with plain spaces, and with their accents composed.
fn cleaned(line: u64, record: &ByteRecord) -> Result<ByteRecord> {
    let plain_space = |letter| if matches!(letter, '\u{a0}' | '\u{202f}') { ' ' } else { letter };
    let mut cleaned = ByteRecord::with_capacity(record.as_slice().len(), record.len());
    for (cell, column) in record.iter().zip(1usize..) {
        let Ok(cell) = str::from_utf8(cell) else {
            bail!(
                Format,
                "line {line}, column {column}: the text is not UTF-8; save the file as UTF-8, or \
                 name its encoding with `CsvOptions::encoding`"
            );
        };
        // Fixed-width exports pad with NULs.
        let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
        ensure!(!cell.contains('\0'), Format, "line {line}, column {column}: a NUL is in the text");
        if cell.is_ascii() {
            cleaned.push_field(cell.as_bytes());
        } else {
            cleaned.push_field(cell.nfc().map(plain_space).collect::<String>().as_bytes());
        }
    }
    Ok(cleaned)
}
