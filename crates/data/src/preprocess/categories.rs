//! Numbering the labels of a column.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use tensor_core::{Error, ErrorKind, Result, StateDict, Tensor, ensure};

use crate::text::{fold, listed, quoted};

/// The labels seen in the training rows, numbered from zero in sorted order.
///
/// `Near Bay` and `NEAR BAY` are one label, shown in its commoner spelling, and so are `1` and
/// `1.0`. Case does matter in labels of one or two characters, such as `a` and `A` (but not `no`).
/// Labels that are all numbers sort by value.
///
/// ```
/// use data::CategoryEncoder;
///
/// let encoder = CategoryEncoder::fit(["dog", "cat", "dog", "Dog"]);
/// assert_eq!(encoder.labels(), ["cat", "dog"]);
/// assert_eq!(encoder.encode(["DOG", "cat"])?.to_vec(), [1, 0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CategoryEncoder {
    labels: Vec<String>,
    is_exact: bool,
    /// Each label's index, under its [`key`].
    indices: HashMap<String, usize>,
}

impl CategoryEncoder {
    /// Collects the different labels.
    pub fn fit<'a>(labels: impl IntoIterator<Item = &'a str>) -> Self {
        Self::collect(labels, false)
    }

    /// [`fit`](Self::fit) for labels in which every difference of spelling matters.
    pub fn fit_exact<'a>(labels: impl IntoIterator<Item = &'a str>) -> Self {
        Self::collect(labels, true)
    }

    fn collect<'a>(labels: impl IntoIterator<Item = &'a str>, is_exact: bool) -> Self {
        let mut counts = HashMap::<&str, usize>::new();
        labels.into_iter().for_each(|label| *counts.entry(label).or_default() += 1);
        let mut spellings: Vec<_> = counts.into_iter().collect();
        spellings.sort_unstable_by_key(|&(spelling, count)| (Reverse(count), spelling));

        let mut commonest = BTreeMap::new();
        for (spelling, _) in spellings {
            commonest.entry(key(spelling, is_exact)).or_insert(spelling);
        }
        let mut labels: Vec<String> = commonest.into_values().map(str::to_owned).collect();
        let value = |label: &String| label.parse::<f64>().unwrap_or(f64::NAN);
        if labels.iter().all(|label| value(label).is_finite()) {
            labels.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        Self::numbered(labels, is_exact)
    }

    fn numbered(labels: Vec<String>, is_exact: bool) -> Self {
        let indices = labels.iter().map(|label| key(label, is_exact)).zip(0..).collect();
        Self { labels, is_exact, indices }
    }

    /// The labels, each at its index.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The index of a label, if it was seen.
    pub fn index(&self, label: &str) -> Option<usize> {
        self.indices.get(&key(label, self.is_exact)).copied()
    }

    /// The labels' indices, of shape `[n]`. One that was not seen is an `Index` error.
    pub fn encode<'a>(&self, labels: impl IntoIterator<Item = &'a str>) -> Result<Tensor<i64>> {
        let encode = |label| match self.index(label) {
            Some(index) => Ok(index as i64),
            None => Err(Error::new(ErrorKind::Index, self.unseen_message(label))),
        };
        let indices = labels.into_iter().map(encode).collect::<Result<Vec<_>>>()?;
        Tensor::from_slice(&indices, [indices.len()])
    }

    /// The labels that have these indices.
    pub fn decode(&self, indices: &Tensor<i64>) -> Result<Vec<&str>> {
        let decode = |index: i64| {
            let label = usize::try_from(index).ok().and_then(|index| self.labels.get(index));
            label.map(String::as_str).ok_or_else(|| {
                let count = self.labels.len();
                Error::new(ErrorKind::Index, format!("{index} is out of range for {count} labels"))
            })
        };
        indices.to_vec().into_iter().map(decode).collect()
    }

    pub(super) fn unseen_message(&self, label: &str) -> String {
        let (label, seen) = (quoted(label), listed(self.labels.iter()));
        format!("{label} is not among the labels seen in training, which are {seen}")
    }

    /// The labels, in their order.
    pub fn state_dict(&self) -> StateDict {
        let mut state = StateDict::new();
        state.set_value("exact", self.is_exact);
        state.set_value("labels.count", self.labels.len());
        for (index, label) in self.labels.iter().enumerate() {
            state.set_value(format!("labels.{index}"), label);
        }
        state
    }

    /// The encoder that [`state_dict`](Self::state_dict) saved.
    pub fn from_state_dict(state: &StateDict) -> Result<Self> {
        let label = |index| state.value(&format!("labels.{index}"));
        let labels = (0..state.value::<usize>("labels.count")?).map(label).collect::<Result<_>>()?;
        let encoder = Self::numbered(labels, state.value("exact")?);
        for (index, label) in encoder.labels.iter().enumerate() {
            ensure!(encoder.index(label) == Some(index), Format, "{} is listed twice", quoted(label));
        }
        Ok(encoder)
    }
}

/// What the spellings of one label have in common.
fn key(label: &str, is_exact: bool) -> String {
    if is_exact {
        return label.to_owned();
    }
    let label = label.trim();
    // A column of integers is written with a fraction as soon as pandas sees a blank in it.
    let whole = [".0", ",0", ".00", ",00"].iter().find_map(|fraction| label.strip_suffix(fraction));
    match whole {
        Some(whole) if whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ if label.chars().count() <= 2 && !label.eq_ignore_ascii_case("no") => label.to_owned(),
        _ => fold(label),
    }
}
