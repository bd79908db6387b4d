//! Working out from a file's first lines how it is separated, and where its header and data start.

use std::cmp::Reverse;
use std::collections::HashMap;

use tensor_core::{Result, bail, ensure};

use super::CsvOptions;
use super::lines::{Chunker, Dialect};
use crate::table::number::{is_missing, is_number, resembles_number};

const MAX_COLUMNS: usize = 1_000_000;

/// Where two fit equally, the later is likelier to be the delimiter and not a part of the cells.
const DELIMITERS: [u8; 4] = *b"|,;\t";

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The line of the header, or else of the first row.
    pub first_line: u64,
    pub has_header: bool,
    /// Every row has at least this many fields.
    pub columns: usize,
    /// A row may go on to this many with blank ones.
    pub max_fields: usize,
}

impl Layout {
    /// `sample` is the start of the file, from the line numbered `first_line`.
    pub fn infer(sample: &str, first_line: u64, options: &CsvOptions) -> Result<Self> {
        let dialect = |delimiter| Dialect { delimiter, quoting: options.quoting };
        let delimiter = match options.delimiter.or_else(|| declared_delimiter(sample)) {
            Some(delimiter) => delimiter as u8,
            None if is_one_column_of_decimal_commas(sample) => b';',
            None => {
                let mut scores = Vec::new();
                for delimiter in DELIMITERS {
                    let rows = rows(sample, first_line, dialect(delimiter))?;
                    scores.push((delimiter, score(&rows, delimiter)));
                }
                let best = scores.into_iter().filter(|&(_, score)| score > 0);
                best.max_by_key(|&(_, score)| score).map_or(b',', |(delimiter, _)| delimiter)
            }
        };

        let rows = rows(sample, first_line, dialect(delimiter))?;
        let rows = &rows[usize::from(declared_delimiter(sample).is_some()).min(rows.len())..];
        ensure!(!rows.is_empty(), Format, "the file is empty");
        let grid = Grid::new(rows);
        let start = if options.skip_lines.is_some() { 0 } else { grid.start() };
        let has_header = options.header.map_or_else(|| grid.is_header(start), Ok)?;

        let (first, body) = (&rows[start], &rows[start + 1..]);
        let fields = first.fields.len();
        let used = body.iter().map(Row::used).fold(first.used(), usize::max);
        Ok(Self {
            dialect: dialect(delimiter),
            first_line: first.line,
            has_header,
            columns: if fields <= grid.width { fields } else { used.min(fields) },
            max_fields: fields.max(grid.width),
        })
    }
}

/// Excel's `sep=;` on the first line.
fn declared_delimiter(sample: &str) -> Option<char> {
    match sample.lines().next()?.trim_matches('"').strip_prefix("sep=")?.as_bytes() {
        &[delimiter] => Some(delimiter.into()),
        _ => None,
    }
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

/// The value that occurs most, the largest of any that tie, and how often it does.
fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::<usize, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().min_by_key(|&(value, count)| Reverse((count, value))).unwrap_or((0, 0))
}

/// The rows of `sample` that are not blank.
fn rows(sample: &str, first_line: u64, dialect: Dialect) -> Result<Vec<Row>> {
    let chunk = Chunker::new(sample.as_bytes(), dialect, first_line).lenient().read(usize::MAX, 0)?;
    let mut rows = Vec::new();
    chunk.for_each_row(|line, record| {
        ensure!(record.len() <= MAX_COLUMNS, Format, "line {line} has over {MAX_COLUMNS} columns");
        let row = Row { line, fields: csv::StringRecord::from_byte_record_lossy(record.clone()) };
        rows.extend((row.filled() > 0).then_some(row));
        Ok(())
    })?;
    Ok(rows)
}

struct Row {
    line: u64,
    fields: csv::StringRecord,
}

impl Row {
    fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(str::trim)
    }

    fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of fields, without the blank ones at the end.
    fn used(&self) -> usize {
        let blank = self.fields.iter().rev().take_while(|cell| cell.trim().is_empty()).count();
        self.fields.len() - blank
    }

    fn has_word(&self) -> bool {
        self.cells().any(is_word)
    }

    fn is_all_words(&self) -> bool {
        self.cells().all(|cell| cell.is_empty() || is_word(cell))
    }

    /// The row's numbers, if they are all whole.
    fn whole_numbers(&self) -> Option<Vec<i64>> {
        self.cells().filter(|cell| resembles_number(cell)).map(|cell| cell.parse().ok()).collect()
    }

    fn is_comment(&self) -> bool {
        self.fields[0].starts_with("# ") || self.fields[0].starts_with("##")
    }
}

fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !resembles_number(cell) && !cell.eq_ignore_ascii_case("inf")
}

/// The sample, and what most of its rows have in common.
struct Grid<'a> {
    rows: &'a [Row],
    /// The usual number of fields.
    width: usize,
    /// The usual number of them that are not blank.
    filled: usize,
    /// Whether numbers are at least as common as words in each column.
    is_numeric: Vec<bool>,
}

impl<'a> Grid<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let (width, _) = commonest(rows.iter().map(|row| row.fields.len()).filter(|&len| len > 1));
        let width = width.max(1);
        let full_rows = || rows.iter().filter(|row| row.fields.len() == width);
        let (filled, _) = commonest(full_rows().map(Row::filled));

        let mut counts = vec![(0, 0); width];
        for row in full_rows() {
            for ((numbers, words), cell) in counts.iter_mut().zip(row.cells()) {
                *numbers += usize::from(resembles_number(cell));
                *words += usize::from(is_word(cell));
            }
        }
        let is_numeric = counts.iter().map(|&(numbers, words)| numbers >= words.max(1)).collect();
        Self { rows, width, filled, is_numeric }
    }

    fn fits(&self, row: &Row) -> bool {
        row.fields.len() == self.width || (self.filled..=self.width).contains(&row.used())
    }

    fn has_word_over_numbers(&self, row: &Row) -> bool {
        row.cells().zip(&self.is_numeric).any(|(cell, &is_numeric)| is_numeric && is_word(cell))
    }

    /// The index of the first row that belongs to the table.
    fn start(&self) -> usize {
        // Whatever stands above a sure header is a title, unless it looks like data.
        let is_full = |row: &Row| self.fits(row) && row.filled() * 2 > self.filled;
        let is_data = |row: &Row| self.fits(row) && !row.has_word();
        let first_full = self.rows.iter().position(|row| (is_full(row) || is_data(row)) && !row.is_comment());
        if let Some(index) = first_full.map(|index| self.header_below(index).unwrap_or(index))
            && self.has_word_over_numbers(&self.rows[index])
        {
            return index;
        }

        // Otherwise only what cannot be a row is passed over.
        let is_title = |row: &Row| {
            (self.width > 1 && row.used() == 1 && is_word(&row.fields[0]))
                || (row.is_comment() && !self.fits(row))
        };
        self.rows.iter().position(|row| !is_title(row)).unwrap_or(0)
    }

    /// A row of words that is fuller than the few above it, which then hold the names of groups of
    /// columns, or details such as `Samples,100,,`.
    fn header_below(&self, first: usize) -> Option<usize> {
        const MAX_DETAIL_ROWS: usize = 20;

        let rows = &self.rows[first..];
        let is_header = |&index: &usize| {
            let is_detail = |row: &Row| row.filled() < rows[index].filled() && row.has_word();
            rows[index].is_all_words() && rows[..index].iter().all(is_detail)
        };
        (1..rows.len().div_ceil(2).min(MAX_DETAIL_ROWS)).find(is_header).map(|index| first + index)
    }

    fn is_header(&self, index: usize) -> Result<bool> {
        let row = &self.rows[index];
        let is_above_words = !self.is_numeric.contains(&true);
        let has_numbers = row.cells().any(resembles_number);
        if self.has_word_over_numbers(row) || (is_above_words && !has_numbers) {
            return Ok(true);
        }
        if self.could_be_numbered_names(index) {
            bail!(
                Format,
                "line {} could be column names or data; say which with `CsvOptions::header`",
                row.line
            );
        }
        Ok(false)
    }

    /// Whether a row's numbers are `0, 1, 2…`, as pandas names columns, or years above other data.
    fn could_be_numbered_names(&self, index: usize) -> bool {
        let (numbers, body) = (self.rows[index].whole_numbers(), &self.rows[index + 1..]);
        let are_years = |row: &Row| {
            row.whole_numbers().is_some_and(|numbers| {
                !numbers.is_empty() && numbers.iter().all(|year| (1900..=2100).contains(year))
            })
        };
        let is_above_fractions = body.iter().any(|row| row.whole_numbers().is_none());
        let shortest_count = if is_above_fractions { 2 } else { 3 };
        let counts_from_zero = numbers.is_some_and(|numbers| {
            numbers.len() >= shortest_count && numbers.iter().zip(0..).all(|(&a, b)| a == b)
        });
        counts_from_zero || (are_years(&self.rows[index]) && !body.first().is_none_or(are_years))
    }
}
