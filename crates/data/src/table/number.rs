//! Reading one cell as a number.

/// What separates the whole part of a number from its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Why a cell is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Missing,
    Text,
    /// It is a number only with the decimal mark that its column does not use.
    OtherMark,
    /// `1,234`, where nothing shows which mark is the decimal one.
    Ambiguous,
}

/// What stands for a missing number, in any letter case.
const MISSING: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?"];

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// The finite number in `cell`. Without a `mark`, it must be the same number with either.
pub(crate) fn parse(cell: &str, mark: Option<DecimalMark>) -> Result<f64, Fault> {
    if let Some(value) = mark.and_then(|mark| mark.parse(cell)) {
        return Ok(value);
    }
    match (DecimalMark::Point.parse(cell), DecimalMark::Comma.parse(cell)) {
        (None, None) if is_missing(cell) => Err(Fault::Missing),
        (None, None) => Err(Fault::Text),
        _ if mark.is_some() => Err(Fault::OtherMark),
        (Some(point), Some(comma)) if point != comma => Err(Fault::Ambiguous),
        (Some(value), _) | (_, Some(value)) => Ok(value),
    }
}

/// Whether `cell` is a number with either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    DecimalMark::Point.parse(cell).is_some() || DecimalMark::Comma.parse(cell).is_some()
}

/// Whether a person would take `cell` for a number, though we do not: `$5`, `(3)`, `7-`, `2.5 kg`.
pub(crate) fn resembles_number(cell: &str) -> bool {
    let is_decoration = |letter: char| "$€£¥₹%()- ".contains(letter);
    let before_unit = cell.trim_end_matches(|letter: char| letter.is_alphabetic() || letter == '°');
    is_number(cell.trim_matches(is_decoration))
        || (before_unit.contains(['.', ',']) && is_number(before_unit.trim_end()))
}

impl DecimalMark {
    /// The mark that `cell` proves, by being a number with it and not with the other.
    pub(crate) fn shown_by(cell: &str) -> Option<Self> {
        match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    fn parse(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Point { cell.parse().ok() } else { None };
        plain.or_else(|| self.ungrouped(cell)?.parse().ok()).filter(|value: &f64| value.is_finite())
    }

    /// `cell` as Rust writes numbers, if its thousands are grouped properly or not at all.
    fn ungrouped(self, cell: &str) -> Option<String> {
        let (decimal, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, unsigned) = match cell.strip_prefix(['-', '\u{2212}']) {
            Some(unsigned) => ("-", unsigned),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
            return None;
        }
        let (whole, fraction) = match unsigned.split_once(decimal) {
            Some((whole, fraction)) => (whole, Some(fraction)),
            None => (unsigned, None),
        };

        // Outside the lands of the decimal comma, `100 200` is likelier to be two numbers.
        if self == Self::Point && fraction.is_none() && whole.contains(' ') {
            return None;
        }

        let mut groups = whole.split([grouping, ' ', '\'', '\u{2019}']);
        let first = groups.next()?;
        let mut plain = [sign, first].concat();
        for group in groups {
            let is_thousands = group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
            if !is_thousands || first.len() > 3 || first.starts_with('0') {
                return None;
            }
            plain.push_str(group);
        }
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        Some(plain)
    }
}
