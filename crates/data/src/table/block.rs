//! A stretch of one column's cells, kept as the text that the file had.
//!
//! As text, a column takes no more room than it did in the file, `007` is still `007` if it is
//! wanted as a label, and a message can quote the cell at fault. All columns are cut into blocks
//! at the same rows, and a block of rows is what a thread works on.

use std::hint::select_unpredictable;

use tensor_core::Result;

use super::DecimalMark;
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

    /// Whether every cell is blank or a number such as `7` or `-0.25`.
    pub fn is_plain_numbers(&self, mark: Option<DecimalMark>) -> bool {
        // Having no early exit, this first check is vectorised.
        let is_digits = |so_far, byte: u8| so_far & (byte == END || byte.is_ascii_digit());
        if self.0.bytes().fold(true, is_digits) {
            return true;
        }
        let mut cells = self.cells();
        loop {
            if cells.next_plain_number(mark).is_none() {
                match cells.next() {
                    Some("") => {}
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

    /// Deals the cells of `row` out to `blocks`, one each. `row` is ASCII and has no quotes.
    pub fn deal(blocks: &mut [Self], row: &[u8], delimiter: u8) {
        // A branch for each cell would often be mispredicted, and this loop has none.
        let mut column = 0;
        for &byte in row {
            let ends_cell = byte == delimiter;
            blocks[column].0.push(select_unpredictable(ends_cell, END, byte));
            column += usize::from(ends_cell);
        }
        blocks[column].0.push(END);
    }

    pub fn finish(self) -> Block {
        Block(str::from_utf8(&self.0).expect("each cell is UTF-8").into())
    }
}

#[derive(Clone)]
pub(crate) struct Cells<'a>(&'a str);

impl Cells<'_> {
    /// Takes the next cell only if it is a short number such as `7` or `-0.25`, as most cells of
    /// most large files are. It finds the cell's end and its value in one pass.
    #[inline(always)]
    pub fn next_plain_number(&mut self, mark: Option<DecimalMark>) -> Option<f64> {
        // Up to here an `f64` holds the digits and the divisor, so one division rounds correctly.
        const MAX_DIGITS: usize = 15;

        let bytes = self.0.as_bytes();
        let is_negative = bytes.first() == Some(&b'-');
        let start = usize::from(is_negative);
        let (mut digits, mut end) = append_digits(0, bytes, start);
        let mut decimals = 0;
        if bytes.get(end) != Some(&END) {
            let mark = if mark? == DecimalMark::Point { b'.' } else { b',' };
            let fraction = (bytes.get(end) == Some(&mark)).then_some(end + 1)?;
            (digits, end) = append_digits(digits, bytes, fraction);
            decimals = (bytes.get(end) == Some(&END) && end > fraction).then(|| end - fraction)?;
        }
        if !(1..=MAX_DIGITS).contains(&(end - start)) {
            return None;
        }
        self.0 = &self.0[end + 1..];
        let magnitude = match decimals {
            0 => digits as f64,
            _ => digits as f64 / 10i64.pow(decimals as u32) as f64,
        };
        Some(if is_negative { -magnitude } else { magnitude })
    }
}

/// Goes on with `value` through the digits from `position`, and returns where they end.
#[inline(always)]
fn append_digits(mut value: i64, bytes: &[u8], mut position: usize) -> (i64, usize) {
    while let Some(digit @ b'0'..=b'9') = bytes.get(position) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        position += 1;
    }
    (value, position)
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
