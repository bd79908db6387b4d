//! Root-mean-square normalisation.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use super::affine::Affine;
use super::check_normalized_shape;
use crate::options::check_non_negative;
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Variable};

/// Divides the last dims of each sample by their root mean square, then scales them.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct RmsNorm<T: Float = f32> {
    #[parameters(flatten)]
    affine: Affine<T>,
    shape: Vec<usize>,
    eps: f64,
}

/// The options of [`RmsNorm`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RmsNormBuilder<T: Float = f32> {
    shape: Vec<usize>,
    eps: f64,
    elementwise_affine: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> RmsNorm<T> {
    /// The layer for inputs whose shape ends in `shape`, with the default options.
    pub fn new(shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::builder(shape).build()
    }

    /// Starts a layer with other options.
    pub fn builder(shape: impl AsRef<[usize]>) -> RmsNormBuilder<T> {
        RmsNormBuilder {
            shape: shape.as_ref().to_vec(),
            eps: T::epsilon().as_f64(),
            elementwise_affine: true,
            device: Device::Cpu,
            element: PhantomData,
        }
    }

    affine_methods!();
}

impl<T: Float> RmsNormBuilder<T> {
    setters! {
        /// What is added to the mean square. The default is the element type's machine epsilon.
        eps: f64,
        /// Whether the layer learns a scale. By default it does.
        elementwise_affine: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<RmsNorm<T>> {
        let Self { shape, eps, elementwise_affine, device, .. } = self;
        check_normalized_shape("RmsNorm", &shape)?;
        check_non_negative("RmsNorm", "eps", eps)?;
        Ok(RmsNorm { affine: Affine::new(&shape, elementwise_affine, false, device)?, shape, eps })
    }
}

impl<T: Float> Module<T> for RmsNorm<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || x.rms_norm(&self.shape, self.weight(), self.eps))
    }
}

impl<T: Float> Display for RmsNorm<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "RmsNorm(shape={:?}, eps={:.1e}, affine={})", self.shape, self.eps, self.weight().is_some())
    }
}
