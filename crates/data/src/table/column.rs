//! One column's cells, kept as the text that the file had.

use std::collections::HashSet;

use tensor_core::Result;

use super::number::{self, DecimalMark};
use crate::source::out_of_memory;

/// What a column of a [`Table`](crate::Table) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Mostly numbers. Any other cell is missing, or an error when it is read as a number.
    Numeric,
    /// Labels or prose.
    Text,
    /// Only missing cells.
    Empty,
}

/// Ends each cell. The reader lets none through in a cell.
const END: char = '\0';

/// As text, a column takes no more room than it did in the file, `007` is still `007` if it is
/// wanted as a label, and a message can quote the cell at fault.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub name: String,
    /// Whether the file has a header, and leaves this column's name blank.
    pub is_unnamed: bool,
    /// `None` if the file does not show which it is.
    pub mark: Option<DecimalMark>,
    text: String,
}

impl Column {
    pub fn new(name: String, is_unnamed: bool) -> Self {
        Self { name, is_unnamed, ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, cell: &str) -> Result<()> {
        self.text.try_reserve(cell.len() + 1).map_err(out_of_memory)?;
        self.text.push_str(cell);
        self.text.push(END);
        Ok(())
    }

    #[inline]
    pub fn cells(&self) -> Cells<'_> {
        Cells(&self.text)
    }

    pub fn last_cell(&self) -> &str {
        self.text.rsplit(END).nth(1).unwrap_or_default()
    }

    /// A column like this one, with other cells.
    pub fn with_cells<'a>(&self, mut cells: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut column = Self { mark: self.mark, ..Self::new(self.name.clone(), self.is_unnamed) };
        cells.try_for_each(|cell| column.push(cell))?;
        Ok(column)
    }

    pub fn contains(&self, letter: char) -> bool {
        self.text.contains(letter)
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    pub fn kind(&self) -> ColumnKind {
        /// Slips are few, or repeat. More different words than this are codes, such as `A/5 2117`.
        const MAX_STRAY_WORDS: usize = 20;

        let (mut numbers, mut texts, mut words) = (0usize, 0usize, HashSet::new());
        for cell in self.cells() {
            if number::is_number(cell) || number::resembles_number(cell) {
                numbers += 1;
            } else if !number::is_missing(cell) {
                texts += 1;
                if words.len() <= MAX_STRAY_WORDS {
                    words.insert(cell);
                }
            }
        }
        let holds_codes = words.len() > MAX_STRAY_WORDS && texts * 10 > numbers;
        match (numbers, texts) {
            (0, 0) => ColumnKind::Empty,
            _ if numbers >= texts && !holds_codes => ColumnKind::Numeric,
            _ => ColumnKind::Text,
        }
    }

    /// Each cell, or `None` where it is missing. Among words, `NA` and `None` are words too.
    pub fn texts(&self) -> impl Iterator<Item = Option<&str>> {
        let is_text = self.kind() == ColumnKind::Text;
        let is_missing = move |cell: &str| cell.is_empty() || (!is_text && number::is_missing(cell));
        self.cells().map(move |cell| (!is_missing(cell)).then_some(cell))
    }
}

pub(crate) struct Cells<'a>(&'a str);

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    // Most cells are a few bytes long, for which a plain loop beats `str::split`.
    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let length = self.0.bytes().position(|byte| byte == END as u8)?;
        let cell = &self.0[..length];
        self.0 = &self.0[length + 1..];
        Some(cell)
    }
}
