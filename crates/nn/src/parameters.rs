//! What can be done with a model's parameters and buffers.

use std::sync::Arc;

use tensor_core::or_panic;

use crate::checkpoint::{Plan, gather};
use crate::options::check_fraction;
use crate::visitor::Children;
use crate::{
    Child, Device, Float, IntBuffer, Layer, LoadOptions, LoadReport, Result, StateDict, Variable, Visitor,
};

/// Something that holds parameters, buffers and other layers. Derive it.
///
/// Names are those of PyTorch's `state_dict`, such as `0.weight` and `up.bias`. A variable that is
/// held in several places is *tied*: it is listed and counted once, under its first name.
/// [`Persist`](crate::Persist) adds `save` and `load`.
///
/// A layer whose names are known only at run time implements it by hand:
///
/// ```
/// use nn::prelude::*;
/// use nn::{Outline, Visitor};
///
/// struct Gains(Vec<Variable>);
///
/// impl Parameters for Gains {
///     fn visit(&self, visitor: &mut Visitor) {
///         for (level, gain) in self.0.iter().enumerate() {
///             visitor.field(format_args!("gain_l{level}"), gain);
///         }
///     }
/// }
///
/// impl Layer for Gains {
///     fn outline(&self) -> Outline {
///         Outline::of(self, "Gains")
///     }
/// }
///
/// let gains = Gains(vec![Variable::parameter(Tensor::ones([3]))]);
/// assert_eq!(gains.named_parameters()[0].0, "gain_l0");
/// assert_eq!(gains.summary(), "Gains [3 params]");
/// ```
#[diagnostic::on_unimplemented(note = "put `#[derive(Parameters)]` on a struct of layers")]
pub trait Parameters<T: Float = f32>: Layer {
    /// Shows `visitor` each parameter, buffer, mode and child of this layer.
    fn visit(&self, visitor: &mut Visitor<T>);

    /// Every parameter once, frozen ones included: what an optimizer takes.
    fn parameters(&self) -> Vec<Variable<T>> {
        Visitor::deep(self).parameters()
    }

    /// [`parameters`](Self::parameters), with their names.
    fn named_parameters(&self) -> Vec<(String, Variable<T>)> {
        Visitor::deep(self).named_parameters()
    }

    /// The float buffers, such as running means, with their names.
    fn named_buffers(&self) -> Vec<(String, Variable<T>)> {
        Visitor::deep(self).named_buffers()
    }

    /// The integer buffers, such as a batch norm's count of batches, with their names.
    fn named_int_buffers(&self) -> Vec<(String, IntBuffer)> {
        Visitor::deep(self).named_int_buffers()
    }

    /// The layers directly inside this one, with their names.
    fn named_children(&self) -> Vec<(String, Child<T>)> {
        Visitor::collect(self, Children::AsHandles).named_children()
    }

    /// The number of values in all the parameters.
    fn num_parameters(&self) -> usize {
        self.parameters().iter().map(Variable::numel).sum()
    }

    /// Sets every parameter's gradient back to `None`.
    fn zero_grad(&self) {
        self.parameters().iter().for_each(Variable::zero_grad);
    }

    /// Stops training this layer and all inside it, until [`unfreeze`](Self::unfreeze).
    ///
    /// Its parameters lose their gradients and get no new ones, so no optimizer moves them. Batch
    /// norms use and keep their running statistics, even in training mode.
    fn freeze(&self) {
        Visitor::deep(self).set_frozen(true);
    }

    /// Undoes [`freeze`](Self::freeze).
    fn unfreeze(&self) {
        Visitor::deep(self).set_frozen(false);
    }

    /// Freezes the layer or parameter with this name, such as `"encoder.0"` or `"head.bias"`.
    fn freeze_named(&self, name: &str) -> Result<()> {
        Visitor::deep(self).set_frozen_named(name, true).map_err(|error| error.context("freeze_named"))
    }

    /// Undoes [`freeze_named`](Self::freeze_named).
    fn unfreeze_named(&self, name: &str) -> Result<()> {
        Visitor::deep(self).set_frozen_named(name, false).map_err(|error| error.context("unfreeze_named"))
    }

    /// Every parameter and buffer as it is now, a tied one under each of its names.
    ///
    /// It copies no values, and yet later training does not change it.
    ///
    /// # Panics
    /// If `flatten` or a hand-written `visit` gives two tensors one name.
    fn state_dict(&self) -> StateDict {
        or_panic(gather(self))
    }

    /// Takes every parameter and buffer from `state`, or else changes nothing.
    ///
    /// The error lists the missing, unexpected and misshapen names. Floats of any precision are
    /// converted. A tied variable needs one of its names. What is under
    /// [`RESERVED_PREFIX`](crate::RESERVED_PREFIX) is passed over. Each variable stays the same
    /// variable, so an optimizer that holds it goes on working.
    fn load_state_dict(&self, state: &StateDict) -> Result<()> {
        self.load_state_dict_with(state, &LoadOptions::new()).map(drop)
    }

    /// [`load_state_dict`](Self::load_state_dict), for other names or only some of the tensors.
    fn load_state_dict_with(&self, state: &StateDict, options: &LoadOptions) -> Result<LoadReport> {
        Plan::new(Visitor::deep(self), state, options).map_err(|error| error.context("load"))?.store()
    }

    /// The contents of the file that [`save`](crate::Persist::save) writes.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        gather(self)?.to_bytes()
    }

    /// Loads the contents of a safetensors file, such as `include_bytes!` gives.
    fn load_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.load_state_dict(&StateDict::from_bytes(bytes)?)
    }

    /// Takes the values of a model with the same names and shapes, buffers included.
    fn copy_from(&self, other: &dyn Parameters<T>) -> Result<()> {
        let plan = Plan::new(Visitor::deep(self), &gather(other)?, &LoadOptions::new());
        plan.map_err(|error| error.context("copy_from"))?.store().map(drop)
    }

    /// Moves each value the fraction `tau` of the way to `other`'s, as for a target network.
    ///
    /// Float buffers move too. Integer buffers are copied, unless `tau` is 0.
    fn lerp_from(&self, other: &dyn Parameters<T>, tau: f64) -> Result<()> {
        check_fraction("lerp_from", "tau", tau)?;
        let plan = Plan::new(Visitor::deep(self), &gather(other)?, &LoadOptions::new());
        plan.map_err(|error| error.context("lerp_from"))?.move_towards(tau)
    }

    /// Moves the parameters, their gradients and the buffers. Each stays the same variable.
    fn to_device(&self, device: Device) -> Result<()> {
        Visitor::deep(self).move_to(device)
    }
}

macro_rules! through_pointer {
    ($($pointer:ty),+) => {$(
        impl<T: Float, M: Parameters<T> + ?Sized> Parameters<T> for $pointer {
            fn visit(&self, visitor: &mut Visitor<T>) {
                (**self).visit(visitor);
            }
        }
    )+};
}

through_pointer!(&M, Box<M>, Arc<M>);
