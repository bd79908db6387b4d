//! Named tensors and values: what a model, an optimizer or a data loader saves.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::str::FromStr;

use super::{AnyTensor, read, write, write_atomically};
use crate::{Element, Error, ErrorKind, Result, Tensor};

/// Tensors by name, in the order of their names, and small values kept as text beside them.
///
/// It is saved as a safetensors file, with the values as its metadata. Equal contents give equal
/// bytes. [`nest`](Self::nest) lets one file hold the state of several things.
///
/// ```
/// use tensor_core::{StateDict, Tensor};
///
/// let mut model = StateDict::new();
/// model.insert("weight", Tensor::from_vec(vec![1.0f32, 2.0], [1, 2])?);
///
/// let mut checkpoint = StateDict::new();
/// checkpoint.nest("model", model);
/// checkpoint.set_value("rate", 1e-3);
///
/// let restored = StateDict::from_bytes(&checkpoint.to_bytes()?)?;
/// assert_eq!(restored.nested("model").tensor::<f32>("weight")?.to_vec(), [1.0, 2.0]);
/// assert_eq!(restored.value::<f64>("rate")?, 1e-3);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct StateDict {
    pub(super) tensors: BTreeMap<String, AnyTensor>,
    pub(super) metadata: BTreeMap<String, String>,
}

impl StateDict {
    /// No tensors and no values.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of tensors.
    pub fn len(&self) -> usize {
        self.tensors.len()
    }

    /// Whether there is neither a tensor nor a value.
    pub fn is_empty(&self) -> bool {
        self.tensors.is_empty() && self.metadata.is_empty()
    }

    /// Adds a tensor, in place of any that has this name.
    pub fn insert(&mut self, name: impl Into<String>, tensor: impl Into<AnyTensor>) {
        self.insert_owned(name.into(), tensor.into());
    }

    /// The tensor with this name, if there is one.
    pub fn get(&self, name: &str) -> Option<&AnyTensor> {
        self.tensors.get(name)
    }

    /// The tensor with this name: a `Format` error if absent, and a `DType` error unless it is `T`.
    pub fn tensor<T: Element>(&self, name: &str) -> Result<Tensor<T>> {
        let tensor = self.get(name).ok_or_else(|| absent("tensor", name))?;
        tensor.typed().map_err(|error| error.context(format!("tensor `{name}`")))
    }

    /// Takes a tensor out.
    pub fn remove(&mut self, name: &str) -> Option<AnyTensor> {
        self.tensors.remove(name)
    }

    /// The tensors, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &AnyTensor)> {
        self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor))
    }

    /// The tensors' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    /// Stores a number, flag or text. Every integer and float reads back exactly.
    pub fn set_value(&mut self, key: impl Into<String>, value: impl Display) {
        self.set_text(key.into(), &value);
    }

    /// Reads what [`set_value`](Self::set_value) stored: a `Format` error if absent or not a `V`.
    pub fn value<V: FromStr<Err: Display>>(&self, key: &str) -> Result<V> {
        let text = self.text(key)?;
        text.parse().map_err(|cause| unreadable(key, text, &cause))
    }

    /// Every value, as text.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// Adds the tensors and values of `inner`, each under the name `prefix.name`.
    pub fn nest(&mut self, prefix: &str, inner: StateDict) {
        let prefixed = |name| format!("{prefix}.{name}");
        self.tensors.extend(inner.tensors.into_iter().map(|(name, item)| (prefixed(name), item)));
        self.metadata.extend(inner.metadata.into_iter().map(|(name, item)| (prefixed(name), item)));
    }

    /// What was nested under `prefix`, with the prefix taken off. No tensor data is copied.
    pub fn nested(&self, prefix: &str) -> StateDict {
        Self { tensors: under(prefix, &self.tensors), metadata: under(prefix, &self.metadata) }
    }

    /// The contents of a safetensors file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        write::state_dict(self, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads the contents of a safetensors file, at any alignment.
    ///
    /// Integers of 8, 16 and 32 bits that have no tensor type here are widened to `i64`. Other
    /// foreign types are a `DType` error. A pickle from `torch.save` is never run: it is a `Format`
    /// error that says how to convert it.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let length = bytes.len() as u64;
        read::state_dict(&mut bytes, length)
    }

    /// Writes a safetensors file with [`write_atomically`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, |file| write::state_dict(self, file))
    }

    /// Reads a safetensors file, by the rules of [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read_file = || {
            let file = File::open(path)?;
            let length = file.metadata()?.len();
            read::state_dict(&mut BufReader::new(file), length)
        };
        read_file().map_err(|error| error.context(path.display()))
    }
}

/// These are not generic, so that no other crate compiles the maps.
impl StateDict {
    fn insert_owned(&mut self, name: String, tensor: AnyTensor) {
        self.tensors.insert(name, tensor);
    }

    fn set_text(&mut self, key: String, value: &dyn Display) {
        self.metadata.insert(key, value.to_string());
    }

    fn text(&self, key: &str) -> Result<&str> {
        Ok(self.metadata.get(key).ok_or_else(|| absent("value", key))?)
    }
}

impl<Name: Into<String>, Item: Into<AnyTensor>> FromIterator<(Name, Item)> for StateDict {
    fn from_iter<I: IntoIterator<Item = (Name, Item)>>(items: I) -> Self {
        let mut state = Self::new();
        items.into_iter().for_each(|(name, item)| state.insert(name, item));
        state
    }
}

fn under<V: Clone>(prefix: &str, items: &BTreeMap<String, V>) -> BTreeMap<String, V> {
    let prefix = format!("{prefix}.");
    // Unlike `collect`, `extend` compiles no sort.
    let mut inner = BTreeMap::new();
    let from_prefix = items.range(prefix.clone()..);
    inner.extend(
        from_prefix.map_while(|(name, item)| Some((name.strip_prefix(&prefix)?.to_owned(), item.clone()))),
    );
    inner
}

fn unreadable(key: &str, text: &str, cause: &dyn Display) -> Error {
    Error::new(ErrorKind::Format, format!("value `{key}` is {text:?}: {cause}"))
}

fn absent(what: &str, name: &str) -> Error {
    Error::new(ErrorKind::Format, format!("the saved state has no {what} `{name}`"))
}
