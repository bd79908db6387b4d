//! Splitting rows that need no parser, as those of large files of numbers mostly are.

use memchr::memchr_iter;

use crate::table::BlockBuilder;

/// How many bytes are searched for the ends of cells at a time.
const STRETCH: usize = u64::BITS as usize;

/// Whole lines of one number of cells, in ASCII without quotes or spaces.
pub(super) struct BareRows<'a> {
    text: &'a [u8],
    delimiter: u8,
}

impl<'a> BareRows<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, fields: usize) -> Option<Self> {
        let is_bare =
            |byte: u8| (byte.is_ascii_graphic() & (byte != b'"')) | (byte == delimiter) | (byte == b'\n');
        // Having no early exit, this check is vectorised.
        let is_all_bare = |text: &[u8]| text.iter().fold(true, |all, &byte| all & is_bare(byte));
        let mut start = 0;
        let ends_a_full_row = |end: usize| {
            let row = &text[std::mem::replace(&mut start, end + 1)..end];
            // A row of delimiters alone is blank.
            row.len() >= fields && memchr_iter(delimiter, row).count() + 1 == fields
        };
        let are_bare = text.chunks(4096).all(is_all_bare) && memchr_iter(b'\n', text).all(ends_a_full_row);
        are_bare.then_some(Self { text, delimiter })
    }

    /// Deals each row's cells out to `blocks`, one each.
    pub fn deal(&self, blocks: &mut [BlockBuilder]) {
        let (mut start, mut column) = (0, 0);
        for (stretch, bytes) in self.text.chunks(STRETCH).enumerate() {
            let mut ends = self.cell_ends(bytes);
            while ends != 0 {
                let end = stretch * STRETCH + ends.trailing_zeros() as usize;
                ends &= ends - 1;
                blocks[column].push_start_of(&self.text[start..], end - start);
                start = end + 1;
                column = if column + 1 == blocks.len() { 0 } else { column + 1 };
            }
        }
    }

    /// A bit for each byte that ends a cell. Searching cell by cell would mispredict a branch for each.
    fn cell_ends(&self, stretch: &[u8]) -> u64 {
        /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;

        let mut flags = [[0; 8]; STRETCH / 8];
        for (flag, &byte) in flags.as_flattened_mut().iter_mut().zip(stretch) {
            *flag = u8::from((byte == self.delimiter) | (byte == b'\n'));
        }
        u64::from_le_bytes(flags.map(|eight| (u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56) as u8))
    }
}
