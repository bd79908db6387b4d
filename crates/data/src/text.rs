//! Comparing and quoting what people have typed.

use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

/// The form in which two spellings of one name are equal: lower case, with plain letters and
/// punctuation, and one space for each run of spaces and underscores.
pub(crate) fn fold(name: &str) -> String {
    let plain = |letter| match letter {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2010}'..='\u{2014}' => '-',
        '_' => ' ',
        other => other,
    };
    let folded: String = name.nfkc().map(plain).flat_map(char::to_lowercase).collect();
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A user's text for a message: in quotes, with control characters escaped, and not too long.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `items`, for a message.
pub(crate) fn listed(items: impl ExactSizeIterator<Item: Display>) -> String {
    const SHOWN: usize = 12;
    let hidden = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).map(|item| quoted(&item.to_string())).collect::<Vec<_>>();
    let more = if hidden > 0 { format!(" and {hidden} more") } else { String::new() };
    shown.join(", ") + &more
}
