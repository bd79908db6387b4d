//! The learned scale and shift that end every norm.

use crate::layers::zeros;
use crate::{Device, Field, Float, Outline, Result, Variable, Visitor, init};

#[derive(Debug)]
pub(super) struct Affine<T: Float> {
    pub weight: Option<Variable<T>>,
    pub bias: Option<Variable<T>>,
}

impl<T: Float> Affine<T> {
    pub fn new(shape: &[usize], scales: bool, shifts: bool, device: Device) -> Result<Self> {
        let parameter = |wanted: bool| wanted.then(|| zeros(shape, device)).transpose();
        let affine = Self { weight: parameter(scales)?, bias: parameter(shifts)? };
        affine.initialize()?;
        Ok(affine)
    }

    /// Makes the scale and the shift do nothing.
    pub fn initialize(&self) -> Result<()> {
        self.weight.iter().try_for_each(init::ones)?;
        self.bias.iter().try_for_each(init::zeros)
    }
}

impl<T: Float> Field<Visitor<T>> for Affine<T> {
    fn accept(&self, visitor: &mut Visitor<T>) {
        visitor.field("weight", &self.weight);
        visitor.field("bias", &self.bias);
    }
}

impl<T: Float> Field<Outline> for Affine<T> {
    fn accept(&self, outline: &mut Outline) {
        self.weight.accept(outline);
        self.bias.accept(outline);
    }
}

/// Writes the methods of a layer with a field `affine`. Name its other field that has state, if there is one.
macro_rules! affine_methods {
    ($($state:ident)?) => {
        /// The learned scale, if the layer has one.
        pub fn weight(&self) -> Option<&$crate::Variable<T>> {
            self.affine.weight.as_ref()
        }

        /// The learned shift, if the layer has one.
        pub fn bias(&self) -> Option<&$crate::Variable<T>> {
            self.affine.bias.as_ref()
        }

        /// Puts the layer back as it started. Panics only if memory runs out.
        #[track_caller]
        pub fn reset_parameters(&self) {
            tensor_core::or_panic(self.affine.initialize());
            $(tensor_core::or_panic(self.$state.iter().try_for_each(|state| state.reset()));)?
        }
    };
}
