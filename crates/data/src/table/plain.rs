//! The quick way to read a cell such as `7` or `-0.25`, as most cells of most large files are.

use super::number::{self, DecimalMark};

/// Up to here an `f64` holds the digits and the divisor, so one division rounds correctly.
const DIVISORS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Digits, with perhaps a minus sign and a decimal mark.
pub(crate) struct PlainNumber<'a> {
    text: &'a str,
    mark: Option<DecimalMark>,
    is_negative: bool,
    /// All the digits as one integer, if they are few enough.
    digits: i64,
    decimals: usize,
}

impl<'a> PlainNumber<'a> {
    /// The number at the start of `text`, and what follows it. One pass finds its end and its digits.
    #[inline(always)]
    pub fn split_from(text: &'a str, mark: Option<DecimalMark>) -> Option<(Self, &'a str)> {
        let bytes = text.as_bytes();
        let is_negative = bytes.first() == Some(&b'-');
        let start = usize::from(is_negative);
        let (whole, whole_end) = append_digits(0, bytes, start);
        let ((digits, end), fraction_start) = match (bytes.get(whole_end), mark) {
            (Some(b'.'), Some(DecimalMark::Point)) | (Some(b','), Some(DecimalMark::Comma)) => {
                (append_digits(whole, bytes, whole_end + 1), whole_end + 1)
            }
            _ => ((whole, whole_end), whole_end),
        };
        // NumPy writes 18 decimals and an exponent. So long a number goes to `parse`, which reads both.
        let has_exponent = end >= DIVISORS.len()
            && matches!(bytes[end..], [b'e', b'+' | b'-', b'0'..=b'9', b'0'..=b'9', ..]);
        let (text, rest) = text.split_at(if has_exponent { end + 4 } else { end });
        let number = Self { text, mark, is_negative, digits, decimals: end - fraction_start };
        (whole_end > start).then_some((number, rest))
    }

    /// `None` if it is too large for an `f64`.
    #[inline(always)]
    pub fn value(self) -> Option<f64> {
        if self.text.len() >= DIVISORS.len() {
            return number::parse(self.text, self.mark).ok();
        }
        let magnitude = match self.decimals {
            0 => self.digits as f64,
            decimals => self.digits as f64 / DIVISORS[decimals],
        };
        // A branch on the sign would be mispredicted half of the time.
        Some(f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63))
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
