//! A stretch of one column's cells, kept as the text that the file had.
//!
//! As text, a column takes no more room than it did in the file, `007` is still `007` if it is
//! wanted as a label, and a message can quote the cell at fault. All columns are cut into blocks
//! at the same rows, and a block of rows is what a thread works on.

use tensor_core::Result;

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

    /// Whether every cell is blank or a run of digits. Having no early exit, it is vectorised.
    pub fn is_digits(&self) -> bool {
        self.0.bytes().fold(true, |is_digits, byte| is_digits & (byte == END || byte.is_ascii_digit()))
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
        // A copy of a known length needs no call to `memcpy`, which costs more than a short cell.
        match *cell {
            [a] => self.0.extend_from_slice(&[a, END]),
            [a, b] => self.0.extend_from_slice(&[a, b, END]),
            [a, b, c] => self.0.extend_from_slice(&[a, b, c, END]),
            _ => {
                self.0.extend_from_slice(cell);
                self.0.push(END);
            }
        }
    }

    pub fn finish(self) -> Block {
        Block(str::from_utf8(&self.0).expect("each cell is UTF-8").into())
    }
}

#[derive(Clone)]
pub(crate) struct Cells<'a>(&'a str);

impl Cells<'_> {
    /// Takes the next cell if it is a few digits, as most cells of most large files are.
    #[inline]
    pub fn next_small_integer(&mut self) -> Option<u32> {
        const MAX_DIGITS: usize = 9;

        let mut value = 0;
        for (digits, byte) in self.0.bytes().enumerate() {
            match byte {
                b'0'..=b'9' if digits < MAX_DIGITS => value = value * 10 + u32::from(byte - b'0'),
                END if digits > 0 => {
                    self.0 = &self.0[digits + 1..];
                    return Some(value);
                }
                _ => break,
            }
        }
        None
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
