//! What the `csv` crate is too forgiving or too strict about: line ends, line lengths and quotes.
//!
//! Left to itself it reads a stray quote by swallowing the rows that follow, takes `a, "b, c"` for
//! three fields, and counts lines by line feeds alone.

use std::io::{self, BufRead, Read};

use memchr::{memchr, memchr2};

use crate::source::broken;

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

impl Dialect {
    /// A CSV reader of `text`, whose first line has the number `first_line`.
    /// Unless it is `strict`, misplaced quotes are let through.
    pub fn reader<R: BufRead>(self, text: R, first_line: u64, strict: bool) -> Records<R> {
        let lines = TidyLines {
            text,
            dialect: self,
            strict,
            line_number: first_line - 1,
            raw: Vec::new(),
            tidy: io::Cursor::default(),
            open_quote: None,
        };
        let reader = csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .quoting(self.quoting)
            .has_headers(false)
            .flexible(true)
            .from_reader(lines);
        Records { reader, first_line }
    }
}

pub(super) struct Records<R> {
    reader: csv::Reader<TidyLines<R>>,
    first_line: u64,
}

impl<R: BufRead> Records<R> {
    /// Reads the next record, and returns the line on which it starts.
    pub fn read(&mut self, record: &mut csv::ByteRecord) -> io::Result<Option<u64>> {
        let found = self.reader.read_byte_record(record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => broken(format!("{other:?}")),
        })?;
        // A record's own position lies before the blank lines above it, so count back from its end.
        let lines_read = self.reader.position().line() - 1;
        let own_lines = 1 + memchr::memchr_iter(b'\n', record.as_slice()).count() as u64;
        Ok(found.then(|| self.first_line + lines_read.saturating_sub(own_lines)))
    }
}

struct TidyLines<R> {
    text: R,
    dialect: Dialect,
    strict: bool,
    line_number: u64,
    raw: Vec<u8>,
    tidy: io::Cursor<Vec<u8>>,
    /// The line on which the quote that is now open began.
    open_quote: Option<u64>,
}

impl<R: BufRead> TidyLines<R> {
    /// Reads one row: a line, and more of them while a quote is open.
    fn read_row(&mut self, row: &mut Vec<u8>) -> io::Result<()> {
        let mut raw = std::mem::take(&mut self.raw);
        while read_line(&mut self.text, &mut raw)? {
            self.line_number += 1;
            self.copy_line(&raw, row)?;
            raw.clear();
            if self.open_quote.is_none() || row.len() > MAX_ROW_BYTES {
                break;
            }
        }
        self.raw = raw;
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
                        self.open_quote = Some(self.line_number);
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

impl<R: BufRead> Read for TidyLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.tidy.fill_buf()?.is_empty() {
            let mut row = std::mem::take(&mut self.tidy).into_inner();
            row.clear();
            self.read_row(&mut row)?;
            self.tidy = io::Cursor::new(row);
        }
        self.tidy.read(buffer)
    }
}

fn quote_error(line: u64, cause: &str) -> io::Error {
    broken(format!(
        "line {line}: {cause}; double any quote inside a cell, or set `CsvOptions::quoting(false)`"
    ))
}
