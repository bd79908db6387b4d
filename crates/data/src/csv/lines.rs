//! Cutting text into rows for the `csv` crate, and checking their lengths and quotes.
//!
//! Left to itself, it reads a stray quote by swallowing the rows that follow, takes `a, "b, c"` for
//! three fields, and counts lines by line feeds alone.

use std::io::{self, BufRead};

use csv::ByteRecord;
use memchr::{memchr, memchr2};
use tensor_core::Result;

use super::bare::BareRows;
use crate::source::{broken, read_error};

const MAX_ROW_BYTES: usize = 16 << 20;

/// Appends the next line with `\n` as its end, whichever end it had. `false` if there is none.
pub(super) fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    let start = line.len();
    loop {
        let buffer = text.fill_buf()?;
        let end = memchr2(b'\n', b'\r', buffer);
        let length = end.unwrap_or(buffer.len());
        let (is_exhausted, ends_in_return) = (buffer.is_empty(), buffer.get(length) == Some(&b'\r'));
        line.extend_from_slice(&buffer[..length]);
        text.consume(length + usize::from(end.is_some()));

        if line.len() - start > MAX_ROW_BYTES {
            return Err(broken(format!("a line is over the limit of {} MiB", MAX_ROW_BYTES >> 20)));
        }
        if ends_in_return && text.fill_buf()?.starts_with(b"\n") {
            text.consume(1);
        }
        if is_exhausted && line.len() == start {
            return Ok(false);
        }
        if is_exhausted || end.is_some() {
            line.push(b'\n');
            return Ok(true);
        }
    }
}

/// How fields are separated and quoted.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: bool,
}

/// Whole rows, none of them empty, which the `csv` crate can split on any thread.
pub(super) struct Chunk {
    dialect: Dialect,
    text: Vec<u8>,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// The text, if each row is just `fields` cells with no quotes, spaces or anything else to tidy.
    pub fn bare_rows(&self, fields: usize) -> Option<BareRows<'_>> {
        BareRows::new(&self.text, self.dialect.delimiter, fields)
    }

    /// Calls `visit` with each row's line and fields.
    pub fn for_each_row(&self, mut visit: impl FnMut(u64, &ByteRecord) -> Result<()>) -> Result<()> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.dialect.delimiter)
            .quoting(self.dialect.quoting)
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_slice());
        let mut record = ByteRecord::new();
        self.lines.iter().try_for_each(|&line| {
            reader.read_byte_record(&mut record).map_err(io::Error::from)?;
            visit(line, &record)
        })
    }
}

/// Cuts text into [`Chunk`]s.
pub(super) struct Chunker<R> {
    text: R,
    dialect: Dialect,
    /// Whether a misplaced quote is an error.
    strict: bool,
    next_line: u64,
    /// The line on which the quote that is now open began.
    open_quote: Option<u64>,
}

impl<R: BufRead> Chunker<R> {
    pub fn new(text: R, dialect: Dialect, first_line: u64) -> Self {
        Self { text, dialect, strict: true, next_line: first_line, open_quote: None }
    }

    /// Lets misplaced quotes through, for a look at text whose dialect is not yet known.
    pub fn lenient(self) -> Self {
        Self { strict: false, ..self }
    }

    /// Reads rows until there are enough of them and of their bytes, or the text ends.
    pub fn read(&mut self, min_rows: usize, min_bytes: usize) -> Result<Chunk> {
        let mut chunk = Chunk { dialect: self.dialect, text: Vec::new(), lines: Vec::new() };
        let mut scratch = Vec::new();
        while chunk.lines.len() < min_rows || chunk.bytes() < min_bytes {
            let (line, start) = (self.next_line, chunk.bytes());
            self.read_row(&mut scratch, &mut chunk.text).map_err(read_error)?;
            match &chunk.text[start..] {
                b"" => break,
                b"\n" => chunk.text.truncate(start),
                _ => chunk.lines.push(line),
            }
        }
        Ok(chunk)
    }

    /// [`read`](Self::read) again and again, up to the end or the first error.
    pub fn into_chunks(mut self, min_rows: usize, min_bytes: usize) -> impl Iterator<Item = Result<Chunk>> {
        let mut has_failed = false;
        let next =
            move || (!has_failed).then(|| self.read(min_rows, min_bytes).inspect_err(|_| has_failed = true));
        std::iter::from_fn(next).take_while(|chunk| !chunk.as_ref().is_ok_and(|chunk| chunk.lines.is_empty()))
    }

    /// Appends one row to `rows`: a line, and more of them while a quote is open.
    fn read_row(&mut self, scratch: &mut Vec<u8>, rows: &mut Vec<u8>) -> io::Result<()> {
        let start = rows.len();
        scratch.clear();
        while read_line(&mut self.text, scratch)? {
            // Joined files have byte-order marks in the middle.
            let mut line = scratch.as_slice();
            while let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
                line = rest;
            }
            self.copy_line(line, rows)?;
            self.next_line += 1;
            scratch.clear();
            if self.open_quote.is_none() || rows.len() - start > MAX_ROW_BYTES {
                break;
            }
        }
        match self.open_quote {
            Some(line) if self.strict => Err(quote_error(line, "a quote is never closed")),
            _ => Ok(()),
        }
    }

    /// Drops the spaces before an opening quote, and checks that a closing one ends its field.
    fn copy_line(&mut self, mut line: &[u8], row: &mut Vec<u8>) -> io::Result<()> {
        let delimiter = self.dialect.delimiter;
        let is_boundary = |byte: u8| byte == delimiter || byte == b'\n';
        let is_padding = |byte: u8| matches!(byte, b' ' | b'\t') && byte != delimiter;

        while let Some(quote) = memchr(b'"', line).filter(|_| self.dialect.quoting) {
            row.extend_from_slice(&line[..quote]);
            line = &line[quote + 1..];
            match self.open_quote {
                None => {
                    let previous = row.iter().rposition(|&byte| !is_padding(byte));
                    if previous.is_none_or(|previous| is_boundary(row[previous])) {
                        row.truncate(previous.map_or(0, |previous| previous + 1));
                        self.open_quote = Some(self.next_line);
                    }
                }
                Some(_) if line.starts_with(b"\"") => {
                    row.push(b'"');
                    line = &line[1..];
                }
                Some(opened) => {
                    let next = line.iter().find(|&&byte| !is_padding(byte));
                    if self.strict && !next.is_some_and(|&next| is_boundary(next)) {
                        return Err(quote_error(opened, "a quoted cell goes on after its last quote"));
                    }
                    self.open_quote = None;
                }
            }
            row.push(b'"');
        }
        row.extend_from_slice(line);
        Ok(())
    }
}

fn quote_error(line: u64, cause: &str) -> io::Error {
    broken(format!(
        "line {line}: {cause}; double any quote inside a cell, or set `CsvOptions::quoting(false)`"
    ))
}
