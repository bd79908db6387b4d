//! Named numbers from one pass over some data.

use std::fmt::{self, Display, Formatter};
use std::ops::Index;

/// A loss and metrics by name, as in `scores["accuracy"]`. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(pub(crate) Vec<(String, f64)>);

impl Scores {
    /// The score with this name, if there is one.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|&(own, _)| own == name).map(|(_, value)| value)
    }

    /// Each name with its score.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }
}

/// Panics if there is no score of this name.
impl Index<&str> for Scores {
    type Output = f64;

    #[track_caller]
    fn index(&self, name: &str) -> &f64 {
        match self.0.iter().find(|(own, _)| own == name) {
            Some((_, value)) => value,
            None => panic!("there is no score `{name}` among: {self}"),
        }
    }
}

impl Display for Scores {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.iter().map(|(name, value)| format!("{name} {}", readable(value))).collect();
        f.pad(&parts.join("  "))
    }
}

/// Four decimals, unless that would hide a small number or draw out a large one.
pub fn readable(value: f64) -> String {
    if value == 0.0 || (1e-2..1e6).contains(&value.abs()) {
        format!("{value:.4}")
    } else {
        format!("{value:.2e}")
    }
}
