//! Element-wise functions of one tensor.

use crate::table::{Check, Row};

/// Kinks, ends of domains, and values whose exponential leaves the range of `f32`.
const EDGES: &[f64] = &[-200.0, -12.0, -3.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.5, 3.0, 6.0, 12.0, 21.0, 200.0];

/// Two rows for each function: one inside its domain, and one at the [`EDGES`].
macro_rules! functions {
    ($($name:literal, $x:ident in $domain:expr => $ours:expr, $torch:literal;)+) => {
        vec![$(
            op!($name, ($x: within("mn", $domain)) => $ours, $torch),
            op!(concat!($name, " at edges"), ($x: exactly("", EDGES)) => $ours, $torch).check(Check::Edges),
        )+]
    };
}

pub fn rows() -> Vec<Row> {
    functions! {
        "neg", x in -2.0..2.0 => -x, "-x";
        "abs", x in -2.0..2.0 => x.abs(), "x.abs()";
        "sign", x in -2.0..2.0 => x.sign(), "x.sign()";
        "floor", x in -4.0..4.0 => x.floor(), "x.floor()";
        "ceil", x in -4.0..4.0 => x.ceil(), "x.ceil()";
        "round", x in -4.0..4.0 => x.round(), "x.round()";
        "clamp", x in -2.0..2.0 => x.clamp(-0.5, 1.0), "x.clamp(-0.5, 1)";
        "clamp below", x in -2.0..2.0 => x.clamp(0.5, f64::INFINITY), "x.clamp(min=0.5)";
        "clamp crossed", x in -2.0..2.0 => x.clamp(1.0, -1.0), "x.clamp(1, -1)";

        "square", x in -2.0..2.0 => x.square(), "x.square()";
        "sqrt", x in 0.3..4.0 => x.sqrt(), "x.sqrt()";
        "rsqrt", x in 0.3..4.0 => x.rsqrt(), "x.rsqrt()";
        "reciprocal", x in 0.3..4.0 => x.reciprocal(), "x.reciprocal()";
        "powf 0", x in -2.0..2.0 => x.powf(0.0), "x ** 0";
        "powf 1", x in -2.0..2.0 => x.powf(1.0), "x ** 1";
        "powf 3", x in -2.0..2.0 => x.powf(3.0), "x ** 3";
        "powf 4", x in -2.0..2.0 => x.powf(4.0), "x ** 4";
        "powf -1", x in 0.3..4.0 => x.powf(-1.0), "x ** -1";
        "powf 0.5", x in 0.3..4.0 => x.powf(0.5), "x ** 0.5";
        "powf 1.7", x in 0.3..4.0 => x.powf(1.7), "x ** 1.7";

        "exp", x in -2.0..2.0 => x.exp(), "x.exp()";
        "expm1", x in -2.0..2.0 => x.expm1(), "x.expm1()";
        "ln", x in 0.3..4.0 => x.ln(), "x.log()";
        "log1p", x in -0.7..4.0 => x.log1p(), "x.log1p()";
        "log2", x in 0.3..4.0 => x.log2(), "x.log2()";
        "log10", x in 0.3..4.0 => x.log10(), "x.log10()";
        "erf", x in -2.0..2.0 => x.erf(), "x.erf()";
        "erfc", x in -2.0..2.0 => x.erfc(), "x.erfc()";

        "sin", x in -4.0..4.0 => x.sin(), "x.sin()";
        "cos", x in -4.0..4.0 => x.cos(), "x.cos()";
        "tan", x in -1.2..1.2 => x.tan(), "x.tan()";
        "asin", x in -0.9..0.9 => x.asin(), "x.asin()";
        "acos", x in -0.9..0.9 => x.acos(), "x.acos()";
        "atan", x in -4.0..4.0 => x.atan(), "x.atan()";
        "sinh", x in -2.0..2.0 => x.sinh(), "x.sinh()";
        "cosh", x in -2.0..2.0 => x.cosh(), "x.cosh()";
        "tanh", x in -2.0..2.0 => x.tanh(), "x.tanh()";
        "asinh", x in -4.0..4.0 => x.asinh(), "x.asinh()";
        "acosh", x in 1.2..4.0 => x.acosh(), "x.acosh()";
        "atanh", x in -0.9..0.9 => x.atanh(), "x.atanh()";

        "relu", x in -2.0..2.0 => x.relu(), "x.relu()";
        "relu6", x in -4.0..10.0 => x.relu6(), "F.relu6(x)";
        "leaky_relu", x in -2.0..2.0 => x.leaky_relu(0.2), "F.leaky_relu(x, 0.2)";
        "elu", x in -2.0..2.0 => x.elu(0.7), "F.elu(x, 0.7)";
        "sigmoid", x in -4.0..4.0 => x.sigmoid(), "x.sigmoid()";
        "log_sigmoid", x in -4.0..4.0 => x.log_sigmoid(), "F.logsigmoid(x)";
        "selu", x in -4.0..4.0 => x.selu(), "F.selu(x)";
        "silu", x in -4.0..4.0 => x.silu(), "F.silu(x)";
        "gelu", x in -4.0..4.0 => x.gelu(), "F.gelu(x)";
        "gelu_tanh", x in -4.0..4.0 => x.gelu_tanh(), "F.gelu(x, approximate='tanh')";
        "mish", x in -4.0..4.0 => x.mish(), "F.mish(x)";
        "softplus", x in -4.0..4.0 => x.softplus(), "F.softplus(x)";
        "softplus_with", x in -4.0..4.0 => x.softplus_with(2.0, 5.0), "F.softplus(x, 2, 5)";
        // PyTorch's own slope is 1/6 rounded to `f32`.
        "hard_sigmoid", x in -5.0..5.0 => x.hard_sigmoid(),
            "(x + 3).div(6).where(x.abs() < 3, F.hardsigmoid(x))";
        "hard_swish", x in -5.0..5.0 => x.hard_swish(), "F.hardswish(x)";
    }
}
