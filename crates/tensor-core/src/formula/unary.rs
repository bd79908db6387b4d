//! Functions of one number, each beside its derivative.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10};

use super::{Evaluator, Real};

/// The value that a derivative is computed from, and so the one that a graph keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// The op's argument.
    Input,
    /// The op's result.
    Output,
    /// Neither: the gradient is zero everywhere.
    Nothing,
}

/// Makes the enum, its formulas, and the methods of `Tensor` and `Variable`, from one table.
///
/// A row is `method = Name(parameters): value, what is saved => gradient given the upstream gradient g;`.
macro_rules! unary_formulas {
    ($(
        $(#[$doc:meta])*
        $method:ident = $name:ident $(($($parameter:ident: $type:ty),+))?:
            |$x:ident| $value:expr, $saved:ident => |$g:ident, $kept:pat_param| $gradient:expr;
    )+) => {
        /// An element-wise function of one tensor.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Unary {
            $($(#[$doc])* $name $(($($type),+))?,)+
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! unary_methods {
            () => {$(
                $(#[$doc])*
                #[track_caller]
                pub fn $method(&self $($(, $parameter: $type)+)?) -> Self {
                    $crate::or_panic(self.unary($crate::formula::Unary::$name $(($($parameter),+))?))
                }
            )+};
        }

        impl Unary {
            /// The name of the op, for messages.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name { .. } => stringify!($method),)+ }
            }

            /// What the derivative is computed from.
            pub fn saved(self) -> Saved {
                match self { $(Self::$name { .. } => Saved::$saved,)+ }
            }

            pub(super) fn value<E: Evaluator>(self, evaluator: E) -> E::Output {
                match self {$(
                    Self::$name $(($($parameter),+))? =>
                        formula!(evaluator, ($($($parameter: $type),+)?), |$x| [$value]),
                )+}
            }

            pub(super) fn gradient<E: Evaluator>(self, evaluator: E) -> E::Output {
                match self {$(
                    Self::$name $(($($parameter),+))? =>
                        formula!(evaluator, ($($($parameter: $type),+)?), |$g, $kept| [$gradient]),
                )+}
            }
        }
    };
}

unary_formulas! {
    /// `|x|`
    abs = Abs: |x| x.abs(), Input => |g, x| g * x.sign();
    /// -1, 0 or 1.
    sign = Sign: |x| x.sign(), Nothing => |g, _| g.constant(0.0);
    /// Rounds down.
    floor = Floor: |x| x.floor(), Nothing => |g, _| g.constant(0.0);
    /// Rounds up.
    ceil = Ceil: |x| -(-x).floor(), Nothing => |g, _| g.constant(0.0);
    /// Rounds to the nearest integer, halves to the even one.
    round = Round: |x| x.round(), Nothing => |g, _| g.constant(0.0);
    /// Limits each value to `[min, max]`. An infinite bound leaves that side open. On a bound
    /// the gradient is zero.
    clamp = Clamp(min: f64, max: f64): |x|
        if min.is_nan() || max.is_nan() { x.constant(f64::NAN) } else { x.at_least(min).at_most(max) },
        Input => |g, x| x.gt(min).select(x.lt(max).select(g, 0.0), 0.0);

    /// `x²`
    square = Square: |x| x * x, Input => |g, x| g * (x + x);
    /// `√x`
    sqrt = Sqrt: |x| x.sqrt(), Output => |g, y| g / (y + y);
    /// `1 / √x`
    rsqrt = Rsqrt: |x| x.sqrt().recip(), Output => |g, y| g * y * y * y * -0.5;
    /// `1 / x`
    reciprocal = Reciprocal: |x| x.recip(), Output => |g, y| -g * y * y;
    /// Raises to a fixed power.
    powf = Powf(p: f64): |x| x.powf(p),
        Input => |g, x| if p == 0.0 { g.constant(0.0) } else { g * x.powf(p - 1.0) * p };

    /// `eˣ`
    exp = Exp: |x| x.exp(), Output => |g, y| g * y;
    /// `eˣ - 1`
    expm1 = Expm1: |x| x.expm1(), Input => |g, x| g * x.exp();
    /// The natural logarithm.
    ln = Ln: |x| x.ln(), Input => |g, x| g / x;
    /// `ln(1 + x)`
    log1p = Log1p: |x| x.log1p(), Input => |g, x| g / (x + 1.0);
    /// The base-2 logarithm.
    log2 = Log2: |x| x.log2(), Input => |g, x| g / (x * LN_2);
    /// The base-10 logarithm.
    log10 = Log10: |x| x.log10(), Input => |g, x| g / (x * LN_10);
    /// The error function.
    erf = Erf: |x| x.erf(), Input => |g, x| g * x.gaussian() * FRAC_2_SQRT_PI;
    /// `1 - erf(x)`
    erfc = Erfc: |x| x.erfc(), Input => |g, x| g * x.gaussian() * -FRAC_2_SQRT_PI;

    /// The sine.
    sin = Sin: |x| x.sin(), Input => |g, x| g * x.cos();
    /// The cosine.
    cos = Cos: |x| x.cos(), Input => |g, x| -g * x.sin();
    /// The tangent.
    tan = Tan: |x| x.sin() / x.cos(), Output => |g, y| g * (y * y + 1.0);
    /// The inverse sine.
    asin = Asin: |x| x.atan2(one_minus_square(x).sqrt()), Input => |g, x| g / one_minus_square(x).sqrt();
    /// The inverse cosine.
    acos = Acos: |x| one_minus_square(x).sqrt().atan2(x), Input => |g, x| -g / one_minus_square(x).sqrt();
    /// The inverse tangent.
    atan = Atan: |x| x.atan2(x.constant(1.0)), Input => |g, x| g / (x * x + 1.0);
    /// The hyperbolic sine.
    sinh = Sinh: |x| sinh(x), Input => |g, x| g * cosh(x);
    /// The hyperbolic cosine.
    cosh = Cosh: |x| cosh(x), Input => |g, x| g * sinh(x);
    /// The hyperbolic tangent.
    tanh = Tanh: |x| x.tanh(), Output => |g, y| g * (y * y).complement();
    /// The inverse hyperbolic sine.
    asinh = Asinh: |x| asinh(x), Input => |g, x| g / (x * x + 1.0).sqrt();
    /// The inverse hyperbolic cosine.
    acosh = Acosh: |x| asinh((x - 1.0).sqrt() * (x + 1.0).sqrt()), Input => |g, x| g / (x * x - 1.0).sqrt();
    /// The inverse hyperbolic tangent.
    atanh = Atanh: |x| (x.log1p() - (-x).log1p()) * 0.5, Input => |g, x| g / one_minus_square(x);

    /// `max(x, 0)`
    relu = Relu: |x| x.at_least(0.0), Output => |g, y| y.le(0.0).select(0.0, g);
    /// ReLU, capped at 6.
    relu6 = Relu6: |x| x.at_least(0.0).at_most(6.0),
        Output => |g, y| y.le(0.0).select(0.0, y.ge(6.0).select(0.0, g));
    /// ReLU with the given slope below zero.
    leaky_relu = LeakyRelu(slope: f64): |x| x.gt(0.0).select(x, x * slope),
        Input => |g, x| x.gt(0.0).select(g, g * slope);
    /// `x` above zero and `alpha (eˣ - 1)` below.
    elu = Elu(alpha: f64): |x| x.gt(0.0).select(x, x.expm1() * alpha),
        Input => |g, x| x.gt(0.0).select(g, g * x.at_most(0.0).exp() * alpha);
    /// ELU with the scale and the `alpha` that keep a layer's mean at 0 and its variance at 1.
    selu = Selu: |x| x.gt(0.0).select(x, x.expm1() * SELU_ALPHA) * SELU_SCALE,
        Output => |g, y| g * y.gt(0.0).select(SELU_SCALE, y + SELU_SCALE * SELU_ALPHA);
    /// `1 / (1 + e⁻ˣ)`
    sigmoid = Sigmoid: |x| x.sigmoid(), Output => |g, y| g * y * y.complement();
    /// `ln(sigmoid(x))`
    log_sigmoid = LogSigmoid: |x| -(-x).softplus(), Input => |g, x| g * (-x).sigmoid();
    /// `x sigmoid(x)`
    silu = Silu: |x| x * x.sigmoid(), Input => |g, x| g * gated_slope(x, x.sigmoid(), x.constant(1.0));
    /// `x Φ(x)`, where Φ is the normal distribution function.
    gelu = Gelu: |x| x * 0.5 * twice_normal_cdf(x), Input => |g, x| g * twice_normal_cdf(x).mul_add(0.5, x * normal_pdf(x));
    /// GELU's tanh approximation.
    gelu_tanh = GeluTanh: |x| x * gelu_gate(x), Input => |g, x| {
        let inner_slope = (x * x * (3.0 * GELU_CUBIC) + 1.0) * GELU_SCALE;
        g * gated_slope(x, gelu_gate(x), inner_slope)
    };
    /// `x tanh(softplus(x))`
    mish = Mish: |x| x * mish_gate(x), Input => |g, x| {
        let gate = mish_gate(x);
        g * (gate + x * x.sigmoid() * (gate * gate).complement())
    };
    /// `ln(1 + exp(beta x)) / beta`, or `x` where `beta x` passes `threshold`.
    softplus_with = Softplus(beta: f64, threshold: f64): |x| (x * beta).gt(threshold).select(x, (x * beta).softplus() / beta),
        Input => |g, x| (x * beta).gt(threshold).select(g, g * (x * beta).sigmoid());
    /// `clamp(x / 6 + 1/2, 0, 1)`
    hard_sigmoid = HardSigmoid: |x| hard_sigmoid(x), Input => |g, x| x.abs().lt(3.0).select(g / 6.0, 0.0);
    /// `x hardsigmoid(x)`
    hard_swish = HardSwish: |x| x * hard_sigmoid(x),
        Input => |g, x| x.le(-3.0).select(0.0, x.lt(3.0).select(g * (x / 3.0 + 0.5), g));
}

const SELU_ALPHA: f64 = 1.6732632423543772;
const SELU_SCALE: f64 = 1.0507009873554805;
const GELU_CUBIC: f64 = 0.044715;
/// `2 √(2/π)`
const GELU_SCALE: f64 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// `(1 + tanh(u)) / 2` is `sigmoid(2u)`, which does not cancel in the left tail.
#[inline(always)]
fn gelu_gate<R: Real>(x: R) -> R {
    (x * (x * x * GELU_CUBIC + 1.0) * GELU_SCALE).sigmoid()
}

/// The slope of `x * gate`, where `gate` is the sigmoid of something with slope `inner_slope`.
#[inline(always)]
fn gated_slope<R: Real>(x: R, gate: R, inner_slope: R) -> R {
    gate + x * gate * gate.complement() * inner_slope
}

/// `tanh(softplus(x))` from one exponential. From 20 up it rounds to 1.
#[inline(always)]
fn mish_gate<R: Real>(x: R) -> R {
    let e = x.at_most(20.0).exp();
    let n = e * (e + 2.0);
    n / (n + 2.0)
}

#[inline(always)]
fn hard_sigmoid<R: Real>(x: R) -> R {
    (x + 3.0).at_least(0.0).at_most(6.0) / 6.0
}

#[inline(always)]
fn twice_normal_cdf<R: Real>(x: R) -> R {
    (x * -FRAC_1_SQRT_2).erfc()
}

/// Spelled so that it shares its exponential with `twice_normal_cdf`.
#[inline(always)]
fn normal_pdf<R: Real>(x: R) -> R {
    (x * -FRAC_1_SQRT_2).gaussian() * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2)
}

/// Factored, so that it keeps its digits near ±1.
#[inline(always)]
fn one_minus_square<R: Real>(x: R) -> R {
    x.complement() * (x + 1.0)
}

/// Built from half the angle, so that it overflows only when the result does.
#[inline(always)]
fn cosh<R: Real>(x: R) -> R {
    let half = (x * 0.5).exp();
    half * 0.5 * half + half.recip() * 0.5 / half
}

#[inline(always)]
fn sinh<R: Real>(x: R) -> R {
    x.tanh() * cosh(x)
}

#[inline(always)]
fn asinh<R: Real>(x: R) -> R {
    let size = x.abs();
    let moderate = (size + x * x / ((x * x + 1.0).sqrt() + 1.0)).log1p();
    size.gt(1e9).select(size.ln() + LN_2, moderate) * x.sign()
}
