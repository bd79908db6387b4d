//! The first lines of a file, from which its layout is worked out.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::BufRead;

use tensor_core::{Result, ensure};

use super::lines::{Chunker, Dialect, read_line};
use crate::source::read_error;
use crate::table::number::{is_missing, resembles_number};

/// A sample has this many lines, or fewer if they are very long.
const SAMPLE_LINES: usize = 200;
const MIN_SAMPLE_LINES: usize = 5;
const SAMPLE_BYTES: usize = 256 << 10;
const MAX_COLUMNS: usize = 1_000_000;

pub(super) struct Sample {
    pub bytes: Vec<u8>,
    /// The line of the file on which it starts.
    pub first_line: u64,
}

impl Sample {
    pub fn read(text: &mut impl BufRead, first_line: u64) -> Result<Self> {
        let (mut bytes, mut lines, mut start) = (Vec::new(), 0, 0);
        while lines < SAMPLE_LINES && (lines < MIN_SAMPLE_LINES || bytes.len() < SAMPLE_BYTES) {
            if !read_line(text, &mut bytes).map_err(read_error)? {
                break;
            }
            lines += usize::from(bytes.len() > start + 1 || bytes.len() >= SAMPLE_BYTES);
            start = bytes.len();
        }
        let top_line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        ensure!(
            !top_line.contains(&0) && !bytes.starts_with(b"PK\x03\x04"),
            Format,
            "this is not UTF-8 text. Save a spreadsheet as CSV, unpack an archive, and name UTF-16 \
         that has no byte-order mark with `CsvOptions::encoding`"
        );
        Ok(Self { bytes, first_line })
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// The rows that are not blank.
    pub fn rows(&self, dialect: Dialect) -> Result<Vec<Row>> {
        let chunk =
            Chunker::new(self.bytes.as_slice(), dialect, self.first_line).lenient().read(usize::MAX, 0)?;
        let mut rows = Vec::new();
        chunk.for_each_row(|line, record| {
            ensure!(record.len() <= MAX_COLUMNS, Format, "line {line} has over {MAX_COLUMNS} columns");
            let row = Row { line, fields: csv::StringRecord::from_byte_record_lossy(record.clone()) };
            rows.extend((row.filled() > 0).then_some(row));
            Ok(())
        })?;
        Ok(rows)
    }
}

pub(super) struct Row {
    pub line: u64,
    pub fields: csv::StringRecord,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(str::trim)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of fields, without the blank ones at the end.
    pub fn used(&self) -> usize {
        let blank = self.fields.iter().rev().take_while(|cell| cell.trim().is_empty()).count();
        self.fields.len() - blank
    }

    pub fn has_word(&self) -> bool {
        self.cells().any(is_word)
    }

    pub fn is_all_words(&self) -> bool {
        self.cells().all(|cell| cell.is_empty() || is_word(cell))
    }

    /// The row's numbers, if they are all whole.
    pub fn whole_numbers(&self) -> Option<Vec<i64>> {
        self.cells().filter(|cell| resembles_number(cell)).map(|cell| cell.parse().ok()).collect()
    }

    pub fn is_comment(&self) -> bool {
        self.fields[0].starts_with("# ") || self.fields[0].starts_with("##")
    }
}

pub(super) fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !resembles_number(cell) && !cell.eq_ignore_ascii_case("inf")
}

/// The value that occurs most, the largest of any that tie, and how often it does.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::<usize, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().min_by_key(|&(value, count)| Reverse((count, value))).unwrap_or((0, 0))
}
