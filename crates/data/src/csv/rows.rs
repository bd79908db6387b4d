//! Reading the header and the rows into columns.

use std::io::BufRead;

use csv::ByteRecord;
use tensor_core::{Result, bail, ensure};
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

/// A block for each column, and the lines of the rows that are in them.
type Part = (Vec<Block>, Vec<u64>);

/// The columns, and the lines of each block's rows. `text` starts at the layout's first line.
pub(super) fn read(
    text: impl BufRead + Send,
    layout: &Layout,
    options: &CsvOptions,
) -> Result<(Vec<Column>, Vec<Vec<u64>>)> {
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
    let parts = parallel::try_map(chunks, |chunk| split(&chunk?, layout, options))?;
    let mut lines = Vec::new();
    for (blocks, block_lines) in parts.into_iter().flatten() {
        columns.iter_mut().zip(blocks).for_each(|(column, block)| column.blocks.push(block));
        lines.push(block_lines);
    }
    Ok((columns, lines))
}

/// `None` if the chunk has only comments and blank rows.
fn split(chunk: &Chunk, layout: &Layout, options: &CsvOptions) -> Result<Option<Part>> {
    // With a little to spare, columns of about one width need not grow.
    let builder = |_| BlockBuilder::with_capacity(chunk.bytes() / layout.columns * 9 / 8);
    let mut blocks = (0..layout.columns).map(builder).collect::<Result<Vec<_>>>()?;
    let lines = match chunk.bare_rows(layout.columns) {
        Some(rows) if options.missing_values.is_empty() => {
            rows.deal(&mut blocks);
            chunk.lines.clone()
        }
        _ => push_records(&mut blocks, chunk, layout, options)?,
    };
    Ok((!lines.is_empty()).then(|| (blocks.into_iter().map(BlockBuilder::finish).collect(), lines)))
}

/// Returns the lines of the records that were rows.
fn push_records(
    blocks: &mut [BlockBuilder],
    chunk: &Chunk,
    layout: &Layout,
    options: &CsvOptions,
) -> Result<Vec<u64>> {
    let mut lines = Vec::with_capacity(chunk.lines.len());
    chunk.for_each_row(|line, raw| {
        // Without an early exit, this check of the usual case is vectorised.
        let is_plain = raw.as_slice().iter().fold(true, |plain, byte| plain & byte.is_ascii_graphic());
        let record = if is_plain { raw } else { &cleaned(line, raw)? };
        // A lone `""` is how a file of one column tells a missing cell from a blank line.
        let is_quoted_blank = layout.columns == 1 && raw.len() == 1 && raw[0].is_empty();
        if (record.as_slice().is_empty() && !is_quoted_blank) || !is_row(line, record, layout)? {
            return Ok(());
        }
        for (block, cell) in blocks.iter_mut().zip(record) {
            let is_missing = options.missing_values.iter().any(|marker| marker.as_bytes() == cell);
            block.push(if is_missing { b"" } else { cell });
        }
        lines.push(line);
        Ok(())
    })?;
    Ok(lines)
}

/// A record of the wrong length is an error, unless it is a comment.
fn is_row(line: u64, record: &ByteRecord, layout: &Layout) -> Result<bool> {
    let fits = (layout.columns..=layout.max_fields).contains(&record.len())
        && (layout.columns..record.len()).all(|extra| record[extra].is_empty());
    ensure!(
        fits || record[0].starts_with(b"#"),
        Format,
        "line {line}, which starts with {}: expected {} fields separated by {:?} as on line {}, \
         got {}",
        quoted(&lossy(&record[0])),
        layout.columns,
        char::from(layout.dialect.delimiter),
        layout.first_line,
        record.len()
    );
    Ok(fits)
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
