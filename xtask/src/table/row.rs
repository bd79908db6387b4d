//! A row of the table, and the macros that write one.

use autograd::{Float, Result, Variable};

use super::input::Input;
use super::{Sizes, Value};

/// An op, a loss or a layer, with its inputs and its meaning in PyTorch.
pub struct Row {
    pub name: &'static str,
    pub inputs: Vec<(&'static str, Input)>,
    /// A Python expression of the inputs, the size letters, `torch`, `nn`, `F` and `layer`.
    pub torch: &'static str,
    /// The Python expression that makes `layer`.
    pub torch_layer: Option<&'static str>,
    pub check: Check,
    /// Whether an empty input is a `Shape` error on purpose, whatever PyTorch makes of it.
    pub refuses_empty: bool,
    pub build: (Build<f32>, Build<f64>),
}

/// What a row can be held to.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// PyTorch, and central differences to second order.
    Everything,
    /// As above, but asking for the second derivative must be a `Graph` error.
    FirstOrder,
    /// PyTorch alone: the inputs lie on kinks, ties or infinities, where differences mean nothing.
    Edges,
    /// Central differences alone: PyTorch draws other random numbers.
    Random,
}

impl Row {
    pub fn check(self, check: Check) -> Self {
        Self { check, ..self }
    }

    pub fn refuses_empty(self) -> Self {
        Self { refuses_empty: true, ..self }
    }
}

/// A row's function, and the parameters that it reads besides its arguments.
pub struct Function<T: Float> {
    pub parameters: Vec<(String, Variable<T>)>,
    pub call: Box<Call<T>>,
}

type Call<T> = dyn Fn(&[Value<T>]) -> Result<Value<T>>;
type Build<T> = fn(Sizes) -> Result<Function<T>>;

/// A float type that rows run in.
pub trait Precision: Float {
    /// The most that two correct results may differ by, relative to `1 + |expected|`.
    const TOLERANCE: f64;

    fn build(row: &Row) -> Build<Self>;
}

impl Precision for f32 {
    const TOLERANCE: f64 = 1e-5;

    fn build(row: &Row) -> Build<Self> {
        row.build.0
    }
}

impl Precision for f64 {
    const TOLERANCE: f64 = 1e-11;

    fn build(row: &Row) -> Build<Self> {
        row.build.1
    }
}

/// `op!("name", (argument: domain("shape"), …) => our expression, "PyTorch's")`
///
/// The domains are the functions of `input.rs`. Our expression may name the float type `T`.
macro_rules! op {
    ($name:expr, $inputs:tt => $ours:expr, $torch:expr) => {
        row!($name, $inputs, |_| Vec::new(), $ours, None, $torch, {})
    };
}

/// `layer!("name", (x: domain("shape")) => |size letters| new our layer, "PyTorch's")`
///
/// The parameters are inputs too, and reach PyTorch by name. A layer that needs more than
/// `forward(x)` adds `; layer => our expression, "PyTorch's"`.
macro_rules! layer {
    ($name:expr, ($x:ident: $($input:tt)+) => $(|$($size:ident),+|)? new $make:expr, $torch_layer:expr) => {
        layer!($name, ($x: $($input)+) => $(|$($size),+|)? new $make, $torch_layer;
            layer => nn::Module::<T>::forward(&layer, $x), concat!("layer(", stringify!($x), ")"))
    };
    ($name:expr, $inputs:tt => $(|$($size:ident),+|)? new $make:expr, $torch_layer:expr;
        $layer:ident => $ours:expr, $torch:expr) => {
        row!($name, $inputs, |sizes| nn::Parameters::<T>::named_parameters(&$layer),
            $ours, Some($torch_layer), $torch, {
            let $crate::table::Sizes { $($($size,)+)? .. } = sizes;
            let $layer = $make;
        })
    };
}

/// What `op!` and `layer!` share: `setup` runs once for each case, and `ours` on each call.
macro_rules! row {
    (
        $name:expr, ($($argument:ident: $domain:ident $specification:tt),*),
        |$sizes:pat_param| $parameters:expr, $ours:expr, $torch_layer:expr, $torch:expr,
        { $($setup:tt)* }
    ) => {{
        use $crate::table::{Value, row::Function, value::Returned};

        fn build<T: autograd::Float>($sizes: $crate::table::Sizes) -> autograd::Result<Function<T>> {
            $($setup)*
            let parameters = $parameters;
            let call = move |arguments: &[Value<T>]| {
                let [$($argument),*] = arguments else { panic!("wrong number of arguments") };
                $(let $argument = row!(@read $domain $argument);)*
                Returned::into_value($ours)
            };
            Ok(Function { parameters, call: Box::new(call) })
        }

        $crate::table::Row {
            name: $name,
            inputs: vec![$((stringify!($argument), $crate::table::input::$domain $specification)),*],
            torch: $torch,
            torch_layer: $torch_layer,
            check: $crate::table::Check::Everything,
            refuses_empty: false,
            build: (build::<f32>, build::<f64>),
        }
    }};
    (@read indices $argument:ident) => { $argument.indices() };
    (@read mask $argument:ident) => { $argument.mask() };
    (@read $floats:ident $argument:ident) => { $argument.variable() };
}
