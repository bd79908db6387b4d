//! A model's tensors by name: gathering them, and putting others in their place.

mod entry;
mod options;
mod persist;
mod plan;

use tensor_core::StateDict;

pub use options::{LoadOptions, LoadReport};
pub use persist::Persist;
pub(crate) use plan::Plan;

use crate::members::Members;
use crate::{Float, Parameters, Result, Visitor};

/// The prefix under which a model's file may hold things that are not the model's.
///
/// Loading passes over tensors named `gradine.…`, and over all text values. So whatever is
/// [nested](StateDict::nest) there, such as an optimizer's state, does not get in the way.
pub const RESERVED_PREFIX: &str = "gradine";

pub(crate) fn gather<T: Float>(model: &(impl Parameters<T> + ?Sized)) -> Result<StateDict> {
    state_of(Visitor::deep(model))
}

fn state_of<T: Float>(members: Members<T>) -> Result<StateDict> {
    Ok(entry::entries(members)?.into_iter().map(|(name, entry)| (name, entry.value())).collect())
}
