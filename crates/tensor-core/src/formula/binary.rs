//! Functions of two numbers, each beside its two derivatives.

use super::{Evaluator, Real};

/// One of the two arguments of a [`Binary`] op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first.
    Left,
    /// The second.
    Right,
}

/// Makes the enum, its formulas, and the methods of `Tensor` and `Variable`, from one table.
///
/// A row is `method = Name(parameters): value => the gradients of a and b given the upstream gradient g;`.
macro_rules! binary_formulas {
    ($(
        $(#[$doc:meta])*
        $method:ident = $name:ident $(($($parameter:ident: $type:ty),+))?:
            |$a:ident, $b:ident| $value:expr => |$g:ident| $left:expr, $right:expr;
    )+) => {
        /// An element-wise function of two tensors.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Binary {
            $($(#[$doc])* $name $(($($type),+))?,)+
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! binary_methods {
            () => {$(
                $(#[$doc])*
                ///
                /// The two shapes broadcast.
                pub fn $method(&self, other: &Self $($(, $parameter: $type)+)?) -> $crate::Result<Self> {
                    self.binary($crate::formula::Binary::$name $(($($parameter),+))?, other)
                }
            )+};
        }

        impl Binary {
            /// The name of the op, for messages.
            pub fn name(self) -> &'static str {
                let method = match self { $(Self::$name { .. } => stringify!($method),)+ };
                method.strip_prefix("try_").unwrap_or(method)
            }

            pub(super) fn value<E: Evaluator>(self, evaluator: E) -> E::Output {
                match self {$(
                    Self::$name $(($($parameter),+))? =>
                        formula!(evaluator, ($($($parameter: $type),+)?), |$a, $b| [$value]),
                )+}
            }

            pub(super) fn gradient<E: Evaluator>(self, side: Side, evaluator: E) -> E::Output {
                match (self, side) {$(
                    (Self::$name $(($($parameter),+))?, Side::Left) =>
                        formula!(evaluator, ($($($parameter: $type),+)?), |$g, $a, $b| [$left]),
                    (Self::$name $(($($parameter),+))?, Side::Right) =>
                        formula!(evaluator, ($($($parameter: $type),+)?), |$g, $a, $b| [$right]),
                )+}
            }
        }
    };
}

binary_formulas! {
    /// The sum, with a shape mismatch as an error.
    try_add = Add: |a, b| a + b => |g| g, g;
    /// The difference, with a shape mismatch as an error.
    try_sub = Sub: |a, b| a - b => |g| g, -g;
    /// The product, with a shape mismatch as an error.
    try_mul = Mul: |a, b| a * b => |g| g * b, g * a;
    /// The quotient, with a shape mismatch as an error.
    try_div = Div: |a, b| a / b => |g| g / b, -g * (a / b / b);
    /// The quotient, but zero where the divisor is: the slope that a norm takes at the origin.
    div_or_zero = DivOrZero: |a, b| div_or_zero(a, b) => |g| div_or_zero(g, b), -g * div_or_zero(div_or_zero(a, b), b);
    /// Raises the first to the powers in the second.
    pow = Pow: |a, b| a.pow(b) => |g|
        b.eq(0.0).select(0.0, g * b * a.pow(b - 1.0)),
        g * a.pow(b) * a.eq(0.0).select(b.ge(0.0).select(1.0, a), a).ln();
    /// The larger, or NaN if either is.
    maximum = Maximum: |a, b| b.is_nan().select(b, a.at_least(b)) => |g| share_of_larger(g, a, b), share_of_larger(g, b, a);
    /// The smaller, or NaN if either is.
    minimum = Minimum: |a, b| b.is_nan().select(b, a.at_most(b)) => |g| share_of_larger(g, b, a), share_of_larger(g, a, b);
    /// One where the first equals the second or is NaN: the values that an extreme came from.
    #[doc(hidden)]
    ties = Ties: |a, b| a.eq(b).select(1.0, a.is_nan().select(1.0, 0.0)) => |g| g.constant(0.0), g.constant(0.0);
    /// The angle of the point whose `y` is the first and whose `x` is the second.
    atan2 = Atan2: |a, b| a.atan2(b) => |g| g * div_or_zero(b, a * a + b * b), -g * div_or_zero(a, a * a + b * b);

    /// The square of the difference.
    squared_error = SquaredError: |a, b| (a - b) * (a - b) => |g| g * (a - b) * 2.0, g * (b - a) * 2.0;
    /// Half the squared error up to the distance `delta`, and linear beyond.
    huber = Huber(delta: f64): |a, b| {
        let distance = (a - b).abs();
        distance.lt(delta).select(distance * distance * 0.5, (distance - 0.5 * delta) * delta)
    } => |g| g * (a - b).at_least(-delta).at_most(delta), g * (b - a).at_least(-delta).at_most(delta);
    /// The size of the difference.
    absolute_error = AbsoluteError: |a, b| (a - b).abs() => |g| g * (a - b).sign(), g * (b - a).sign();
    /// The cross-entropy of a probability with a target probability. Each logarithm stops at -100.
    bce = Bce: |p, y| (y - 1.0) * floored_log((-p).log1p()) - y * floored_log(p.ln()) => |g|
        g * (p - y) / (p * p.complement()).at_least(1e-12),
        g * (floored_log((-p).log1p()) - floored_log(p.ln()));
    /// The cross-entropy of a logit's sigmoid with a target probability.
    bce_with_logits = BceWithLogits: |x, y| x.at_least(0.0) - x * y + (-x.abs()).exp().log1p()
        => |g| g * (x.sigmoid() - y), -g * x;
    /// `y (ln y - x)` for a log-probability `x` and a target probability `y`, or zero where `y` is.
    kl_div = KlDiv: |x, y| y * log_ratio(y, x) => |g| -g * y, y.eq(0.0).select(0.0, g * (log_ratio(y, x) + 1.0));
    /// `max(0, 1 - a b)`
    hinge = Hinge: |a, b| (a * b).complement().at_least(0.0)
        => |g| (a * b).ge(1.0).select(0.0, -g * b), (a * b).ge(1.0).select(0.0, -g * a);
}

/// Keeps the loss of a sure and wrong prediction finite, at PyTorch's bound.
#[inline(always)]
fn floored_log<R: Real>(logarithm: R) -> R {
    logarithm.at_least(-100.0)
}

/// `ln y - log_x`, or zero where `y` is. The inner select keeps `ln 0` out of the derivative too.
#[inline(always)]
fn log_ratio<R: Real>(y: R, log_x: R) -> R {
    let is_zero = y.eq(0.0);
    is_zero.select(0.0, is_zero.select(1.0, y).ln() - log_x)
}

/// The inner select keeps a zero divisor out of the derivative of this formula too.
#[inline(always)]
fn div_or_zero<R: Real>(a: R, b: R) -> R {
    let is_zero = b.eq(0.0);
    is_zero.select(0.0, a / is_zero.select(1.0, b))
}

/// All of `g` unless `a` is below `b`, and half of it on a tie.
#[inline(always)]
fn share_of_larger<R: Real>(g: R, a: R, b: R) -> R {
    a.lt(b).select(0.0, a.eq(b).select(g * 0.5, g))
}
