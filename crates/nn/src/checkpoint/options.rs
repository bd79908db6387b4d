//! How to load tensors that do not match a model name for name, and what came of it.

use std::fmt::{self, Debug, Display, Formatter};

/// Keeps an error readable when the wrong file has thousands of tensors.
const MOST_NAMES_SHOWN: usize = 50;

type Renaming<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// The options of [`load_state_dict_with`](crate::Parameters::load_state_dict_with).
///
/// Renaming and ignoring apply to each saved name in the order that you call them.
#[derive(Default)]
#[must_use]
pub struct LoadOptions<'a> {
    pub(super) partial: bool,
    renamings: Vec<Renaming<'a>>,
}

impl<'a> LoadOptions<'a> {
    /// The defaults: names stay as they are, and all must match.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Whether to load what fits, and only report what is missing, unexpected or misshapen.
        /// It is still an error if nothing fits.
        partial: bool,
    }

    /// Turns each saved name into the model's name for that tensor.
    pub fn rename(mut self, rename: impl Fn(&str) -> String + 'a) -> Self {
        self.renamings.push(Box::new(move |name| Some(rename(name))));
        self
    }

    /// Replaces `from` by `to` in the saved names that start with it.
    pub fn rename_prefix(self, from: &'a str, to: &'a str) -> Self {
        self.rename(move |name| name.strip_prefix(from).map_or(name.to_owned(), |rest| format!("{to}{rest}")))
    }

    /// Leaves out the saved tensors whose names `is_ignored` holds for.
    pub fn ignore(mut self, is_ignored: impl Fn(&str) -> bool + 'a) -> Self {
        self.renamings.push(Box::new(move |name| (!is_ignored(name)).then(|| name.to_owned())));
        self
    }

    /// `None` if the tensor is ignored.
    pub(super) fn new_name(&self, saved: &str) -> Option<String> {
        self.renamings.iter().try_fold(saved.to_owned(), |name, renaming| renaming(&name))
    }
}

impl Debug for LoadOptions<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadOptions").field("partial", &self.partial).finish_non_exhaustive()
    }
}

/// What a load skipped. Its `Display` form is one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// The model's names that had no saved tensor.
    pub missing: Vec<String>,
    /// The saved names, after renaming, that the model does not have.
    pub unexpected: Vec<String>,
    /// A name, the model's shape and the saved shape, wherever those differ.
    pub misshapen: Vec<(String, Vec<usize>, Vec<usize>)>,
    /// The saved names that [`LoadOptions::ignore`] left out.
    pub ignored: Vec<String>,
}

impl LoadReport {
    pub(super) fn is_exact_match(&self) -> bool {
        self.missing.is_empty() && self.unexpected.is_empty() && self.misshapen.is_empty()
    }
}

impl Display for LoadReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let quoted = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>();
        let shapes = |(name, needed, given): &_| format!("`{name}` (expected {needed:?}, got {given:?})");
        let lists = [
            ("missing", quoted(&self.missing)),
            ("unexpected", quoted(&self.unexpected)),
            ("misshapen", self.misshapen.iter().map(shapes).collect()),
            ("ignored", quoted(&self.ignored)),
        ];
        let parts: Vec<_> = lists
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(heading, items)| format!("{heading} {}", shortened(items)))
            .collect();
        if parts.is_empty() { f.write_str("nothing skipped") } else { f.write_str(&parts.join("; ")) }
    }
}

fn shortened(items: &[String]) -> String {
    match items.split_at_checked(MOST_NAMES_SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
