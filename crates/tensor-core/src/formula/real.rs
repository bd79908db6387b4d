//! The arithmetic that formulas are written in.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A test between two numbers. Only `Ne` holds if either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
}

/// A number in a formula: a SIMD vector, or a handle on a recorded value.
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// `value` as the same kind of number as `self`.
    fn constant(self, value: f64) -> Self;
    fn select(test: Test<Self>, if_true: Self, if_false: Self) -> Self;

    fn abs(self) -> Self;
    fn floor(self) -> Self;
    /// Halves go to the even neighbour.
    fn round(self) -> Self;
    fn sqrt(self) -> Self;
    fn exp(self) -> Self;
    fn expm1(self) -> Self;
    fn ln(self) -> Self;
    fn log1p(self) -> Self;
    fn log2(self) -> Self;
    fn log10(self) -> Self;
    fn tanh(self) -> Self;
    fn sigmoid(self) -> Self;
    fn erf(self) -> Self;
    fn erfc(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn atan2(self, x: Self) -> Self;
    fn pow(self, exponent: Self) -> Self;
    fn powf(self, exponent: f64) -> Self;

    /// `self * factor + term`, with one rounding where the device can.
    #[inline(always)]
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        self * factor.like(self) + term.like(self)
    }

    #[inline(always)]
    fn test(self, op: Comparison, right: impl Operand<Self>) -> Test<Self> {
        Test { op, left: self, right: right.like(self) }
    }

    #[inline(always)]
    fn eq(self, right: impl Operand<Self>) -> Test<Self> {
        self.test(Comparison::Eq, right)
    }

    #[inline(always)]
    fn lt(self, right: impl Operand<Self>) -> Test<Self> {
        self.test(Comparison::Lt, right)
    }

    #[inline(always)]
    fn le(self, right: impl Operand<Self>) -> Test<Self> {
        self.test(Comparison::Le, right)
    }

    #[inline(always)]
    fn gt(self, right: impl Operand<Self>) -> Test<Self> {
        self.test(Comparison::Gt, right)
    }

    #[inline(always)]
    fn ge(self, right: impl Operand<Self>) -> Test<Self> {
        self.test(Comparison::Ge, right)
    }

    #[inline(always)]
    fn is_nan(self) -> Test<Self> {
        self.test(Comparison::Ne, self)
    }

    /// The larger of the two, or NaN if `self` is.
    #[inline(always)]
    fn at_least(self, floor: impl Operand<Self>) -> Self {
        self.lt(floor).select(floor, self)
    }

    /// The smaller of the two, or NaN if `self` is.
    #[inline(always)]
    fn at_most(self, ceiling: impl Operand<Self>) -> Self {
        self.gt(ceiling).select(ceiling, self)
    }

    /// -1, 0 or 1. NaN gives 0.
    #[inline(always)]
    fn sign(self) -> Self {
        self.gt(0.0).select(1.0, self.lt(0.0).select(-1.0, 0.0))
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    /// `1 - self`
    #[inline(always)]
    fn complement(self) -> Self {
        self.constant(1.0) - self
    }

    /// `exp(-self²)`
    #[inline(always)]
    fn gaussian(self) -> Self {
        (-(self * self)).exp()
    }

    /// `ln(1 + exp(self))`, without overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.at_least(0.0) + (-self.abs()).exp().log1p()
    }
}

/// A comparison waiting to choose between two numbers.
#[derive(Clone, Copy)]
pub struct Test<R> {
    pub op: Comparison,
    pub left: R,
    pub right: R,
}

impl<R: Real> Test<R> {
    #[inline(always)]
    pub fn select(self, if_true: impl Operand<R>, if_false: impl Operand<R>) -> R {
        R::select(self, if_true.like(self.left), if_false.like(self.left))
    }
}

/// A formula's number, or a literal.
pub trait Operand<R>: Copy {
    fn like(self, example: R) -> R;
}

impl<R: Real> Operand<R> for R {
    #[inline(always)]
    fn like(self, _: R) -> R {
        self
    }
}

impl<R: Real> Operand<R> for f64 {
    #[inline(always)]
    fn like(self, example: R) -> R {
        example.constant(self)
    }
}
