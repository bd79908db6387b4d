//! One column, and what kind of thing it holds.

use std::collections::HashSet;

use super::Block;
use super::number::{self, DecimalMark};
use crate::parallel;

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

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub name: String,
    /// Whether the file has a header, and leaves this column's name blank.
    pub is_unnamed: bool,
    /// `None` if the file does not show which it is.
    pub mark: Option<DecimalMark>,
    pub blocks: Vec<Block>,
}

impl Column {
    pub fn new(name: String, is_unnamed: bool) -> Self {
        Self { name, is_unnamed, ..Self::default() }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(Block::cells)
    }

    pub fn last_cell(&self) -> &str {
        self.blocks.iter().rev().find_map(Block::last_cell).unwrap_or_default()
    }

    pub fn contains(&self, byte: u8) -> bool {
        self.blocks.iter().any(|block| block.contains(byte))
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    pub fn kind(&self) -> ColumnKind {
        /// Slips are few, or repeat. More different words than this are codes, such as `A/5 2117`.
        const MAX_STRAY_WORDS: usize = 20;

        if parallel::all(&self.blocks, |block| block.is_all_numbers(self.mark)) && !self.is_blank() {
            return ColumnKind::Numeric;
        }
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

    /// Each cell, or `None` where it is missing.
    pub fn texts(&self) -> impl Iterator<Item = Option<&str>> {
        /// As programs spell them. Among words, `None`, `Na` and `Nan` are words too.
        const MISSING_TEXT: [&str; 9] = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"];

        let is_text = self.kind() == ColumnKind::Text;
        // Beside `FR` or `EU`, it is Namibia or North America.
        let is_code = |cell: &str| {
            cell != "NA" && cell.len() == 2 && cell.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        let na_is_code = is_text && self.cells().any(is_code);
        let is_missing = move |cell: &str| match cell {
            "NA" if na_is_code => false,
            _ if is_text => MISSING_TEXT.contains(&cell),
            _ => number::is_missing(cell),
        };
        self.cells().map(move |cell| (!is_missing(cell)).then_some(cell))
    }
}
