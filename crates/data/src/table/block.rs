//! A stretch of one column's cells, kept as the text that the file had.
//!
//! As text, a column takes no more room than it did in the file, `007` is still `007` if it is
//! wanted as a label, and a message can quote the cell at fault. All columns are cut into blocks
//! at the same rows, and a block of rows is what a thread works on.

use tensor_core::Result;

use super::number::{DecimalMark, is_number};
use super::plain::PlainNumber;
use crate::source::out_of_memory;

/// Ends each cell. The reader lets none through in a cell.
const END: u8 = 0;

#[derive(Clone, Debug)]
pub(crate) struct Block(Box<str>);

impl Block {
    #[inline]
    pub fn cells(&self) -> Cells<'_> {
        Cells(&self.0)
    }

    pub fn last_cell(&self) -> Option<&str> {
        self.0.rsplit(char::from(END)).nth(1)
    }

    pub fn contains(&self, byte: u8) -> bool {
        memchr::memchr(byte, self.0.as_bytes()).is_some()
    }

    /// Whether every cell is blank or a number.
    pub fn is_all_numbers(&self, mark: Option<DecimalMark>) -> bool {
        // Having no early exit, this first check is vectorised.
        let is_digits =
            |text: &[u8]| text.iter().fold(true, |all, &byte| all & (byte == END || byte.is_ascii_digit()));
        if self.0.as_bytes().chunks(256).all(is_digits) {
            return true;
        }
        let mut cells = self.cells();
        loop {
            if cells.next_plain_number(mark).is_none() {
                match cells.next() {
                    Some(cell) if cell.is_empty() || is_number(cell) => {}
                    other => return other.is_none(),
                }
            }
        }
    }
}

pub(crate) struct BlockBuilder(Vec<u8>);

impl BlockBuilder {
    pub fn with_capacity(bytes: usize) -> Result<Self> {
        let mut text = Vec::new();
        text.try_reserve(bytes).map_err(out_of_memory)?;
        Ok(Self(text))
    }

    /// `cell` is UTF-8.
    #[inline]
    pub fn push(&mut self, cell: &[u8]) {
        self.0.extend_from_slice(cell);
        self.0.push(END);
    }

    /// [`push`](Self::push) for the first `length` bytes of `text`.
    #[inline]
    pub fn push_start_of(&mut self, text: &[u8], length: usize) {
        // Copying a fixed number of bytes is one move, and copying `length` of them is a call.
        match text.first_chunk::<16>().filter(|padded| length < padded.len()) {
            Some(padded) => {
                let end = self.0.len() + length;
                self.0.extend_from_slice(padded);
                self.0[end] = END;
                self.0.truncate(end + 1);
            }
            None => self.push(&text[..length]),
        }
    }

    pub fn finish(self) -> Block {
        Block(str::from_utf8(&self.0).expect("each cell is UTF-8").into())
    }
}

#[derive(Clone)]
pub(crate) struct Cells<'a>(&'a str);

impl<'a> Cells<'a> {
    /// Takes the next cell only if it is a plain number.
    #[inline(always)]
    pub fn next_plain_number(&mut self, mark: Option<DecimalMark>) -> Option<PlainNumber<'a>> {
        let (number, rest) = PlainNumber::split_from(self.0, mark)?;
        self.0 = rest.strip_prefix(char::from(END))?;
        Some(number)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    // Most cells are a few bytes long, for which a plain loop beats `str::split`.
    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let length = self.0.bytes().position(|byte| byte == END)?;
        let cell = &self.0[..length];
        self.0 = &self.0[length + 1..];
        Some(cell)
    }
}
