//! The fully connected layer.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use tensor_core::{ensure, or_panic};

use crate::options::check_size;
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Tensor, Variable, init};

/// `y = x·Wᵀ + b`, from `[*, in]` to `[*, out]`.
///
/// The weight is `[out, in]` and starts as N(0, 2 / in). The bias is `[out]` and starts at zero.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct Linear<T: Float = f32> {
    weight: Variable<T>,
    bias: Option<Variable<T>>,
}

/// The options of [`Linear`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LinearBuilder<T: Float = f32> {
    in_features: usize,
    out_features: usize,
    bias: bool,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Float> Linear<T> {
    /// A layer with a bias, on the CPU.
    pub fn new(in_features: usize, out_features: usize) -> Result<Self> {
        Self::builder(in_features, out_features).build()
    }

    /// Starts a layer with other options.
    pub fn builder(in_features: usize, out_features: usize) -> LinearBuilder<T> {
        LinearBuilder { in_features, out_features, bias: true, device: Device::Cpu, element: PhantomData }
    }

    /// A layer that uses these very variables. Pass a clone of another layer's weight to tie the two.
    pub fn from_parameters(weight: Variable<T>, bias: Option<Variable<T>>) -> Result<Self> {
        let shape = weight.shape();
        ensure!(shape.len() == 2, Shape, "Linear: expected a weight of shape [out, in], got {shape:?}");
        check_sizes(shape[1], shape[0])?;
        if let Some(given) = bias.as_ref().map(Variable::shape) {
            let needed = &shape[..1];
            ensure!(given == needed, Shape, "Linear: expected a bias of shape {needed:?}, got {given:?}");
        }
        ensure!(
            bias.iter().chain([&weight]).all(|variable| variable.leaf_id().is_some()),
            Graph,
            "Linear: expected a parameter or a constant, got the result of an op, which would not follow \
             its inputs as they are trained; call Variable::linear in your own forward instead"
        );
        Ok(Self { weight, bias })
    }

    /// The weight, of shape `[out, in]`.
    pub fn weight(&self) -> &Variable<T> {
        &self.weight
    }

    /// The bias, of shape `[out]`.
    pub fn bias(&self) -> Option<&Variable<T>> {
        self.bias.as_ref()
    }

    /// The size of the input's last dim.
    pub fn in_features(&self) -> usize {
        self.weight.shape()[1]
    }

    /// The size of the output's last dim.
    pub fn out_features(&self) -> usize {
        self.weight.shape()[0]
    }

    /// Draws the weight again and zeroes the bias. Panics only if memory runs out.
    #[track_caller]
    pub fn reset_parameters(&self) {
        or_panic(self.initialize());
    }

    fn initialize(&self) -> Result<()> {
        init::kaiming_normal(&self.weight)?;
        self.bias.iter().try_for_each(init::zeros)
    }
}

impl<T: Float> LinearBuilder<T> {
    setters! {
        /// Whether the layer adds a bias. By default it does.
        bias: bool,
        /// Where the parameters live. The default is the CPU.
        device: Device,
    }

    /// Checks the options and makes the layer.
    pub fn build(self) -> Result<Linear<T>> {
        check_sizes(self.in_features, self.out_features)?;
        let parameter = |shape: &[usize]| -> Result<Variable<T>> {
            Ok(Variable::parameter(Tensor::try_zeros(shape)?.to_device(self.device)?))
        };
        let layer = Linear {
            weight: parameter(&[self.out_features, self.in_features])?,
            bias: self.bias.then(|| parameter(&[self.out_features])).transpose()?,
        };
        layer.initialize()?;
        Ok(layer)
    }
}

fn check_sizes(in_features: usize, out_features: usize) -> Result<()> {
    check_size("Linear", "in_features", in_features)?;
    check_size("Linear", "out_features", out_features)
}

impl<T: Float> Module<T> for Linear<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            let (features, shape) = (self.in_features(), x.shape());
            ensure!(
                shape.last() == Some(&features),
                Shape,
                "expected {features} features in the last dimension, got shape {shape:?}"
            );
            x.linear(&self.weight, self.bias())
        })
    }
}

impl<T: Float> Display for Linear<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Linear(in={}, out={}, bias={})",
            self.in_features(),
            self.out_features(),
            self.bias.is_some()
        )
    }
}
