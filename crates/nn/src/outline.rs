//! A model's tree of layers, without its element type.

use std::collections::HashSet;
use std::fmt::Display;

use crate::members::{Member, Members};
use crate::visitor::{Children, enter};
use crate::{Field, Float, Mode, Parameters, Variable, Visitor};

/// A layer's label, modes and parameter counts, and the outlines of the layers inside it.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) id: LayerId,
    pub(crate) children: Vec<(String, Outline)>,
    modes: Vec<Mode>,
    parameters: Vec<Size>,
    /// The name of the field being visited.
    path: String,
}

/// Tells layers apart. The address alone cannot: a struct shares it with one of its fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerId {
    address: usize,
    pub label: String,
}

#[derive(Clone, Debug)]
struct Size {
    leaf_id: Option<u64>,
    elements: usize,
    is_trainable: bool,
}

impl Outline {
    /// The outline of a layer that implements [`Parameters`] by hand, from its `visit`.
    pub fn of<T: Float>(layer: &impl Parameters<T>, label: impl Display) -> Self {
        Self::new(layer, label).with_members(Visitor::collect(layer, Children::AsOutlines))
    }

    fn with_members<T: Float>(mut self, members: Members<T>) -> Self {
        for (name, member) in members.0 {
            match member {
                Member::Parameter(parameter) => self.add_parameter(&parameter),
                Member::Mode(mode) => self.modes.push(mode),
                Member::Outline(child) => self.children.push((name, child)),
                Member::Buffer(_) | Member::IntBuffer(_) | Member::Child(_) => {}
            }
        }
        self
    }

    /// An outline with nothing in it yet. The derive calls this.
    #[doc(hidden)]
    pub fn new<L>(layer: &L, label: impl Display) -> Self {
        let id = LayerId { address: std::ptr::from_ref(layer).addr(), label: label.to_string() };
        Self { id, children: Vec::new(), modes: Vec::new(), parameters: Vec::new(), path: String::new() }
    }

    /// Adds what a field holds. The derive calls this.
    #[doc(hidden)]
    pub fn field(&mut self, name: impl Display, field: &impl Field<Self>) {
        let outer = enter(&mut self.path, &name);
        field.accept(self);
        self.path = outer;
    }

    pub(crate) fn into_id(self) -> LayerId {
        self.id
    }

    pub(crate) fn add_parameter<T: Float>(&mut self, parameter: &Variable<T>) {
        let (leaf_id, elements) = (parameter.leaf_id(), parameter.numel());
        self.parameters.push(Size { leaf_id, elements, is_trainable: parameter.requires_grad() });
    }

    pub(crate) fn add_mode(&mut self, mode: &Mode) {
        self.modes.push(mode.clone());
    }

    pub(crate) fn add_child(&mut self, child: Self) {
        self.children.push((self.path.clone(), child));
    }

    /// This layer and all inside it, each before its children.
    pub(crate) fn layers(&self) -> Vec<&Self> {
        let inner = self.children.iter().flat_map(|(_, child)| child.layers());
        std::iter::once(self).chain(inner).collect()
    }

    pub(crate) fn modes(&self) -> Vec<Mode> {
        self.layers().into_iter().flat_map(|layer| &layer.modes).cloned().collect()
    }

    /// The number of parameter values in all, and how many are trainable. Tied ones count once.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let mut seen = HashSet::new();
        let (mut total, mut trainable) = (0, 0);
        for size in self.layers().into_iter().flat_map(|layer| &layer.parameters) {
            if size.leaf_id.is_none_or(|id| seen.insert(id)) {
                total += size.elements;
                trainable += if size.is_trainable { size.elements } else { 0 };
            }
        }
        (total, trainable)
    }
}
