//! Telling a table from the titles above it, and its header from its data.

use tensor_core::{Result, bail};

use super::sample::{Row, commonest, is_word};
use crate::table::number::resembles_number;

/// The sample, and what most of its rows have in common.
pub(super) struct Grid<'a> {
    rows: &'a [Row],
    /// The usual number of fields.
    pub width: usize,
    /// The usual number of them that are not blank.
    filled: usize,
    /// Whether numbers are at least as common as words in each column.
    is_numeric: Vec<bool>,
}

impl<'a> Grid<'a> {
    pub fn new(rows: &'a [Row]) -> Self {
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
    pub fn start(&self) -> usize {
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

    pub fn is_header(&self, index: usize) -> Result<bool> {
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
