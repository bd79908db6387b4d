//! A handle to a layer inside a model.

use crate::members::{Member, Members};
use crate::visitor::Children;
use crate::{Float, Layer, Outline, Parameters, Visitor};

/// A layer inside a model, whatever its type. See [`named_children`](Parameters::named_children).
///
/// It shares the layer's variables and modes: freezing, loading or switching it acts on the layer.
#[derive(Clone, Debug)]
pub struct Child<T: Float = f32> {
    outline: Outline,
    members: Members<T>,
}

impl<T: Float> Child<T> {
    pub(crate) fn new(layer: &impl Parameters<T>) -> Self {
        Self { outline: layer.outline(), members: Visitor::collect(layer, Children::AsHandles) }
    }
}

impl<T: Float> Layer for Child<T> {
    fn outline(&self) -> Outline {
        self.outline.clone()
    }
}

impl<T: Float> Parameters<T> for Child<T> {
    fn visit(&self, visitor: &mut Visitor<T>) {
        for (name, member) in &self.members.0 {
            match member {
                Member::Parameter(parameter) => visitor.field(name, parameter),
                Member::Buffer(buffer) => visitor.buffer(name, buffer),
                Member::IntBuffer(buffer) => visitor.field(name, buffer),
                Member::Mode(mode) => visitor.field(name, mode),
                Member::Child(child) => visitor.field(name, child),
                Member::Outline(_) => {}
            }
        }
    }
}
