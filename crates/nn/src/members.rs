//! What a model holds, as a flat list.
//!
//! A `dyn Module` has every method of `Parameters` compiled for its type, in the user's crate. So
//! they only collect this list, and the work on it is compiled once.

use std::collections::HashSet;

use crate::{Child, Device, Float, IntBuffer, Mode, Outline, Result, Variable};

/// A handle to one thing that a model holds.
#[derive(Clone, Debug)]
pub(crate) enum Member<T: Float> {
    Parameter(Variable<T>),
    Buffer(Variable<T>),
    IntBuffer(IntBuffer),
    Mode(Mode),
    Child(Child<T>),
    Outline(Outline),
}

/// Each member with its name, in the order of the fields.
#[derive(Clone, Debug)]
pub(crate) struct Members<T: Float>(pub Vec<(String, Member<T>)>);

impl<T: Float> Members<T> {
    pub fn parameters(&self) -> Vec<Variable<T>> {
        self.named_parameters().iter().map(|(_, parameter)| parameter.clone()).collect()
    }

    pub fn named_parameters(&self) -> Vec<(String, Variable<T>)> {
        self.distinct(|member| if let Member::Parameter(parameter) = member { Some(parameter) } else { None })
    }

    pub fn named_buffers(&self) -> Vec<(String, Variable<T>)> {
        self.distinct(|member| if let Member::Buffer(buffer) = member { Some(buffer) } else { None })
    }

    pub fn named_int_buffers(&self) -> Vec<(String, IntBuffer)> {
        let mut seen = HashSet::new();
        self.picked(|member| match member {
            Member::IntBuffer(buffer) if seen.insert(buffer.address() as u64) => Some(buffer),
            _ => None,
        })
    }

    pub fn named_children(&self) -> Vec<(String, Child<T>)> {
        self.picked(|member| if let Member::Child(child) = member { Some(child) } else { None })
    }

    pub fn move_to(&self, device: Device) -> Result<()> {
        device.synchronize()?;
        for (_, member) in &self.0 {
            match member {
                Member::Parameter(variable) | Member::Buffer(variable) => {
                    variable.set_value(variable.value().to_device(device)?)?;
                    if let Some(grad) = variable.grad() {
                        variable.set_grad(grad.to_device(device)?)?;
                    }
                }
                Member::IntBuffer(buffer) => buffer.set_value(buffer.value().to_device(device)?)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A tied variable comes once, under its first name.
    fn distinct(&self, pick: fn(&Member<T>) -> Option<&Variable<T>>) -> Vec<(String, Variable<T>)> {
        let mut seen = HashSet::new();
        self.picked(|member| {
            pick(member).filter(|variable| variable.leaf_id().is_none_or(|id| seen.insert(id)))
        })
    }

    fn picked<M: Clone>(&self, mut pick: impl FnMut(&Member<T>) -> Option<&M>) -> Vec<(String, M)> {
        let mut picked = Vec::new();
        for (name, member) in &self.0 {
            if let Some(member) = pick(member) {
                picked.push((name.clone(), member.clone()));
            }
        }
        picked
    }
}
