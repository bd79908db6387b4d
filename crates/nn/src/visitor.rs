//! Collects what a model holds, under the names that PyTorch would give it.

use std::fmt::Display;

use crate::members::{Member, Members};
use crate::{Child, Field, Float, Parameters, Variable};

/// What [`Parameters::visit`] shows a layer's fields to.
#[derive(Debug)]
pub struct Visitor<T: Float = f32> {
    members: Vec<(String, Member<T>)>,
    /// The full name of the field being visited.
    path: String,
    children: Children,
    in_buffer: bool,
}

/// What a visit does with the layers that it meets.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Children {
    Entered,
    AsHandles,
    AsOutlines,
}

impl<T: Float> Visitor<T> {
    /// Visits a parameter, a layer or any other [`Field`]. An empty name adds nothing to the path.
    pub fn field(&mut self, name: impl Display, field: &impl Field<Self>) {
        let outer = enter(&mut self.path, &name);
        field.accept(self);
        self.path = outer;
    }

    /// Visits a field whose variables are saved, but not trained. Make them constants.
    pub fn buffer(&mut self, name: impl Display, field: &impl Field<Self>) {
        let outer = std::mem::replace(&mut self.in_buffer, true);
        self.field(name, field);
        self.in_buffer = outer;
    }

    /// What `layer` holds, in the order of its fields.
    pub(crate) fn collect(layer: &(impl Parameters<T> + ?Sized), children: Children) -> Members<T> {
        let mut visitor = Self { members: Vec::new(), path: String::new(), children, in_buffer: false };
        layer.visit(&mut visitor);
        Members(visitor.members)
    }

    /// Everything in `layer`, at any depth.
    pub(crate) fn deep(layer: &(impl Parameters<T> + ?Sized)) -> Members<T> {
        Self::collect(layer, Children::Entered)
    }

    pub(crate) fn add(&mut self, member: Member<T>) {
        self.members.push((self.path.clone(), member));
    }

    pub(crate) fn add_variable(&mut self, variable: &Variable<T>) {
        let kind = if self.in_buffer { Member::Buffer } else { Member::Parameter };
        self.add(kind(variable.clone()));
    }

    pub(crate) fn add_child(&mut self, child: &impl Parameters<T>) {
        match self.children {
            Children::Entered => child.visit(self),
            // A handle would forget that its variables are buffers.
            Children::AsHandles if self.in_buffer => child.visit(self),
            Children::AsHandles => self.add(Member::Child(Child::new(child))),
            Children::AsOutlines => self.add(Member::Outline(child.outline())),
        }
    }
}

/// Adds `name` to `path`, and returns the path as it was.
pub(crate) fn enter(path: &mut String, name: &dyn Display) -> String {
    std::mem::replace(path, join(path, &name.to_string()))
}

/// `outer.inner`, where either may be empty.
pub(crate) fn join(outer: &str, inner: &str) -> String {
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    format!("{outer}{dot}{inner}")
}
