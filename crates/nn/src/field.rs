//! The types that a model's fields can have.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::marker::PhantomData;

use crate::members::Member;
use crate::{Device, Float, IntBuffer, Layer, Mode, Outline, Parameters, Variable, Visitor};

/// A type that a struct which derives [`Parameters`] can hold. `V` is a [`Visitor`] or an [`Outline`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of this model",
    label = "expected a layer, a `Variable` or a plain setting, of the model's element type",
    note = "if it is a struct of layers, put `#[derive(Parameters)]` on it",
    note = "to save a tensor without training it, hold a `Variable::constant` marked `#[parameters(buffer)]`",
    note = "to leave it out, mark it `#[parameters(skip)]`"
)]
pub trait Field<V> {
    /// Shows `visitor` what this field holds.
    fn accept(&self, visitor: &mut V);
}

// `Layer` is spelled out because it is what tells the compiler that a `Vec` is not an `M`.
#[diagnostic::do_not_recommend]
impl<T: Float, M: Layer + Parameters<T>> Field<Visitor<T>> for M {
    fn accept(&self, visitor: &mut Visitor<T>) {
        visitor.add_child(self);
    }
}

#[diagnostic::do_not_recommend]
impl<M: Layer> Field<Outline> for M {
    fn accept(&self, outline: &mut Outline) {
        outline.add_child(self.outline());
    }
}

impl<T: Float> Field<Visitor<T>> for Variable<T> {
    fn accept(&self, visitor: &mut Visitor<T>) {
        visitor.add_variable(self);
    }
}

impl<T: Float> Field<Outline> for Variable<T> {
    fn accept(&self, outline: &mut Outline) {
        outline.add_parameter(self);
    }
}

impl<T: Float> Field<Visitor<T>> for Mode {
    fn accept(&self, visitor: &mut Visitor<T>) {
        visitor.add(Member::Mode(self.clone()));
    }
}

impl Field<Outline> for Mode {
    fn accept(&self, outline: &mut Outline) {
        outline.add_mode(self);
    }
}

impl<T: Float> Field<Visitor<T>> for IntBuffer {
    fn accept(&self, visitor: &mut Visitor<T>) {
        visitor.add(Member::IntBuffer(self.clone()));
    }
}

impl Field<Outline> for IntBuffer {
    fn accept(&self, _: &mut Outline) {}
}

/// Collections name their items by position or by key, as PyTorch's `ModuleList` and `ModuleDict` do.
macro_rules! collections {
    ($visitor:ty $(, $element:ident)?) => {
        impl<F: Field<$visitor> $(, $element: Float)?> Field<$visitor> for Option<F> {
            fn accept(&self, visitor: &mut $visitor) {
                self.iter().for_each(|item| item.accept(visitor));
            }
        }

        impl<F: Field<$visitor> $(, $element: Float)?> Field<$visitor> for Vec<F> {
            fn accept(&self, visitor: &mut $visitor) {
                self.iter().enumerate().for_each(|(position, item)| visitor.field(position, item));
            }
        }

        impl<F: Field<$visitor>, const N: usize $(, $element: Float)?> Field<$visitor> for [F; N] {
            fn accept(&self, visitor: &mut $visitor) {
                self.iter().enumerate().for_each(|(position, item)| visitor.field(position, item));
            }
        }

        impl<K: Display, F: Field<$visitor> $(, $element: Float)?> Field<$visitor> for BTreeMap<K, F> {
            fn accept(&self, visitor: &mut $visitor) {
                self.iter().for_each(|(key, item)| visitor.field(key, item));
            }
        }

        impl<A: Field<$visitor>, B: Field<$visitor> $(, $element: Float)?> Field<$visitor> for (A, B) {
            fn accept(&self, visitor: &mut $visitor) {
                visitor.field(0, &self.0);
                visitor.field(1, &self.1);
            }
        }
    };
}

collections!(Outline);
collections!(Visitor<T>, T);

/// Settings hold no state, so they need no `#[parameters(skip)]`.
macro_rules! settings {
    ($($type:ty),+) => {$(
        impl<V> Field<V> for $type {
            fn accept(&self, _: &mut V) {}
        }
    )+};
}

settings!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, char, String, &str, Device);

impl<V, P> Field<V> for PhantomData<P> {
    fn accept(&self, _: &mut V) {}
}
