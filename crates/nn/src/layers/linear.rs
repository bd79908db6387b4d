//! The fully connected layer.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use tensor_core::{ensure, or_panic};

use super::zeros;
use crate::options::check_size;
use crate::trace::run;
use crate::{Device, Float, Module, Parameters, Result, Variable, init};

/// `y = x·Wᵀ + b`, from `[*, in]` to `[*, out]`.
///
/// The weight is `[out, in]` and starts as N(0, 2 / in). The bias is `[out]` and starts at zero.
///
/// # Basic use
/// ```
/// use nn::prelude::*;
///
/// let layer: Linear = Linear::new(784, 128)?;
/// let batch = Variable::constant(Tensor::randn([32, 784]));
/// assert_eq!(layer.forward(&batch)?.shape(), [32, 128]);
/// assert_eq!(layer.summary(), "Linear(in=784, out=128, bias=true) [100480 params]");
/// # Ok::<(), Error>(())
/// ```
///
/// # No bias
/// ```
/// # use nn::prelude::*;
/// let layer: Linear = Linear::builder(3, 2).bias(false).build()?;
/// assert!(layer.bias().is_none());
/// assert_eq!(layer.num_parameters(), 6);
/// # Ok::<(), Error>(())
/// ```
///
/// # Any leading dims
/// ```
/// # use nn::prelude::*;
/// let layer: Linear = Linear::new(3, 2)?;
/// let vector = Variable::constant(Tensor::randn([3]));
/// let sequences = Variable::constant(Tensor::randn([8, 20, 3]));
/// assert_eq!(layer.forward(&vector)?.shape(), [2]);
/// assert_eq!(layer.forward(&sequences)?.shape(), [8, 20, 2]);
/// # Ok::<(), Error>(())
/// ```
///
/// # A multilayer perceptron
/// ```
/// # use nn::prelude::*;
/// let mlp: Sequential = Sequential::new()
///     .add_layer(Linear::new(64, 32)?)
///     .add_layer(Relu)
///     .add_layer(Linear::new(32, 10)?);
/// assert_eq!(mlp.forward(&Variable::constant(Tensor::randn([5, 64])))?.shape(), [5, 10]);
/// # Ok::<(), Error>(())
/// ```
///
/// # A training step
/// ```
/// # use nn::prelude::*;
/// let layer: Linear = Linear::new(3, 1)?;
/// let x = Variable::constant(Tensor::randn([16, 3]));
/// let target = Variable::constant(Tensor::ones([16, 1]));
/// let error = || Ok::<_, Error>((layer.forward(&x)? - &target).square().mean());
///
/// let before = error()?;
/// before.backward()?;
/// // The optimizers in the `optim` crate do this part.
/// for parameter in layer.parameters() {
///     parameter.set_value(parameter.value() - parameter.grad().unwrap() * 0.01)?;
/// }
/// layer.zero_grad();
/// assert!(error()?.item()? < before.item()?);
/// # Ok::<(), Error>(())
/// ```
///
/// # A residual connection
/// ```
/// # use nn::prelude::*;
/// let layer: Linear = Linear::new(8, 8)?;
/// let x = Variable::constant(Tensor::randn([4, 8]));
/// let y = &x + layer.forward(&x)?;
/// assert_eq!(Residual::new(layer).forward(&x)?.value(), y.value());
/// # Ok::<(), Error>(())
/// ```
///
/// # Initialising again
/// ```
/// # use nn::prelude::*;
/// let layer: Linear = Linear::new(8, 4)?;
/// let first = layer.weight().value();
/// layer.reset_parameters();
/// assert_ne!(layer.weight().value(), first);
///
/// init::xavier_uniform(layer.weight())?;
/// assert!(layer.weight().abs().max()?.item()? <= 0.5f32.sqrt());
/// # Ok::<(), Error>(())
/// ```
///
/// # Inference on one sample
/// ```
/// # use nn::prelude::*;
/// let weight: Variable = Variable::parameter(Tensor::from_vec(vec![1.0, 2.0, 3.0, 4.0], [2, 2])?);
/// let layer = Linear::from_parameters(weight, None)?;
/// let sample = Variable::constant(Tensor::from_vec(vec![1.0, 1.0], [2])?);
///
/// let scores = no_grad(|| layer.forward(&sample))?;
/// assert_eq!(scores.value().to_vec(), [3.0, 7.0]);
/// assert!(!scores.requires_grad());
/// # Ok::<(), Error>(())
/// ```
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
        let layer = Linear {
            weight: zeros(&[self.out_features, self.in_features], self.device)?,
            bias: self.bias.then(|| zeros(&[self.out_features], self.device)).transpose()?,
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
