//! Layers without state: each is one call of a `Variable` method, and one row of a table.

use std::fmt::{self, Display, Formatter};

use crate::options::{check_finite, check_positive};
use crate::trace::run;
use crate::{Float, Module, Parameters, Result, Variable};

/// A row is `Name: |input| output;`.
macro_rules! unit_layers {
    ($($(#[$doc:meta])* $name:ident: |$x:ident| $output:expr;)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Default, Parameters)]
        pub struct $name;

        impl<T: Float> Module<T> for $name {
            fn forward(&self, $x: &Variable<T>) -> Result<Variable<T>> {
                run(self, || $output)
            }
        }
    )+};
}

unit_layers! {
    /// Gives its input back.
    Identity: |x| Ok(x.clone());
    /// Merges all the dims after the first: `[N, C, H, W]` becomes `[N, C·H·W]`.
    Flatten: |x| x.flatten(1, -1);
    /// `max(x, 0)`
    Relu: |x| Ok(x.relu());
    /// ReLU, capped at 6.
    Relu6: |x| Ok(x.relu6());
    /// ELU with the constants that keep a layer's mean at 0 and its variance at 1.
    Selu: |x| Ok(x.selu());
    /// The hyperbolic tangent.
    Tanh: |x| Ok(x.tanh());
    /// `1 / (1 + e⁻ˣ)`
    Sigmoid: |x| Ok(x.sigmoid());
    /// `ln(sigmoid(x))`
    LogSigmoid: |x| Ok(x.log_sigmoid());
    /// `x Φ(x)`, where Φ is the normal distribution function.
    Gelu: |x| Ok(x.gelu());
    /// GELU's tanh approximation.
    GeluTanh: |x| Ok(x.gelu_tanh());
    /// `x sigmoid(x)`, also called Swish.
    #[doc(alias = "Swish")]
    Silu: |x| Ok(x.silu());
    /// `x tanh(softplus(x))`
    Mish: |x| Ok(x.mish());
    /// `clamp(x / 6 + 1/2, 0, 1)`
    HardSigmoid: |x| Ok(x.hard_sigmoid());
    /// `x hardsigmoid(x)`
    HardSwish: |x| Ok(x.hard_swish());
}

/// A row is `Name, Builder: method(option = default, its check; …);`.
macro_rules! layers_with_options {
    ($(
        $(#[$doc:meta])*
        $name:ident, $builder:ident: $method:ident($($option:ident = $default:literal, $check:ident);+);
    )+) => {$(
        $(#[$doc])*
        #[derive(Debug, Parameters)]
        #[parameters(display)]
        pub struct $name {
            $($option: f64,)+
        }

        #[doc = concat!("The options of [`", stringify!($name), "`].")]
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $builder {
            $($option: f64,)+
        }

        impl $name {
            /// The layer with its default options.
            pub fn new() -> Result<Self> {
                Self::builder().build()
            }

            /// Starts a layer with other options.
            pub fn builder() -> $builder {
                $builder { $($option: $default),+ }
            }
        }

        impl $builder {
            setters!($(#[doc = concat!("The default is ", $default, ".")] $option: f64),+);

            /// Checks the options and makes the layer.
            pub fn build(self) -> Result<$name> {
                $($check(stringify!($name), stringify!($option), self.$option)?;)+
                Ok($name { $($option: self.$option),+ })
            }
        }

        impl<T: Float> Module<T> for $name {
            fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
                run(self, || Ok(x.$method($(self.$option),+)))
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let options = [$(format!("{}={}", stringify!($option), self.$option)),+];
                write!(f, "{}({})", stringify!($name), options.join(", "))
            }
        }
    )+};
}

layers_with_options! {
    /// `x` above zero and `negative_slope · x` below.
    LeakyRelu, LeakyReluBuilder: leaky_relu(negative_slope = 0.01, check_finite);
    /// `x` above zero and `alpha (eˣ - 1)` below.
    Elu, EluBuilder: elu(alpha = 1.0, check_finite);
    /// `ln(1 + exp(beta x)) / beta`, or `x` where `beta x` passes `threshold`.
    Softplus, SoftplusBuilder: softplus_with(beta = 1.0, check_positive; threshold = 20.0, check_finite);
}

/// A row is `Name: method;`.
macro_rules! layers_along_a_dim {
    ($($(#[$doc:meta])* $name:ident: $method:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Parameters)]
        #[parameters(display)]
        pub struct $name {
            dim: isize,
        }

        impl $name {
            /// The layer that works along `dim`, counted from the end if it is negative.
            pub fn new(dim: isize) -> Result<Self> {
                Ok(Self { dim })
            }
        }

        impl<T: Float> Module<T> for $name {
            fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
                run(self, || x.$method(self.dim))
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{}(dim={})", stringify!($name), self.dim)
            }
        }
    )+};
}

layers_along_a_dim! {
    /// Turns scores into probabilities.
    Softmax: softmax;
    /// Turns scores into the logarithms of probabilities.
    LogSoftmax: log_softmax;
}
