//! Layer normalisation.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use super::affine::Affine;
use super::{DEFAULT_EPS, check_normalized_shape};
use crate::options::check_non_negative;
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Variable};

/// Gives the last dims of each sample zero mean and unit variance, then scales and shifts them.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct LayerNorm<T: Float = f32> {
    #[parameters(flatten)]
    affine: Affine<T>,
    shape: Vec<usize>,
    eps: f64,
}

/// The options of [`LayerNorm`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LayerNormBuilder<T: Float = f32> {
    shape: Vec<usize>,
    eps: f64,
    elementwise_affine: bool,
    bias: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> LayerNorm<T> {
    /// The layer for inputs whose shape ends in `shape`, with the default options.
    pub fn new(shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::builder(shape).build()
    }

    /// Starts a layer with other options.
    pub fn builder(shape: impl AsRef<[usize]>) -> LayerNormBuilder<T> {
        LayerNormBuilder {
            shape: shape.as_ref().to_vec(),
            eps: DEFAULT_EPS,
            elementwise_affine: true,
            bias: true,
            device: Device::Cpu,
            element: PhantomData,
        }
    }

    affine_methods!();
}

impl<T: Float> LayerNormBuilder<T> {
    setters! {
        /// What is added to the variance. The default is 1e-5.
        eps: f64,
        /// Whether the layer has parameters at all. By default it does.
        elementwise_affine: bool,
        /// Whether the layer learns a shift beside its scale. By default it does.
        bias: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<LayerNorm<T>> {
        let Self { shape, eps, elementwise_affine, device, .. } = self;
        check_normalized_shape("LayerNorm", &shape)?;
        check_non_negative("LayerNorm", "eps", eps)?;
        Ok(LayerNorm {
            affine: Affine::new(&shape, elementwise_affine, elementwise_affine && self.bias, device)?,
            shape,
            eps,
        })
    }
}

impl<T: Float> Module<T> for LayerNorm<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || x.layer_norm(&self.shape, self.weight(), self.bias(), self.eps))
    }
}

impl<T: Float> Display for LayerNorm<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (affine, bias) = (self.weight().is_some(), self.bias().is_some());
        write!(f, "LayerNorm(shape={:?}, eps={:e}, affine={affine}, bias={bias})", self.shape, self.eps)
    }
}
