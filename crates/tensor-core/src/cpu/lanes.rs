//! SIMD vectors as the numbers of a formula.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::math;
use super::simd::{Scalar, Vector};
use crate::formula::{Comparison, Operand, Real, Test};

#[derive(Clone, Copy)]
pub struct Lanes<T: Scalar, S: Simd>(pub Vector<T, S>);

/// One truth value for each lane.
pub type Mask<T, S> = <Vector<T, S> as SimdBase<S>>::Mask;

impl<T: Scalar, S: Simd> Lanes<T, S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(Vector::<T, S>::splat(simd, T::from_f64(value)))
    }

    #[inline(always)]
    pub fn with_sign_of(self, other: Self) -> Self {
        Self(self.0.copysign(other.0))
    }

    /// Keeps NaN, and is faster than two selects.
    #[inline(always)]
    pub fn clamp(self, min: f64, max: f64) -> Self {
        Self(self.0.clamp(self.constant(min).0, self.constant(max).0))
    }

    /// This value in the lanes of `mask`, and in the others `function` of the two arguments.
    #[inline(always)]
    pub fn where_else(self, mask: Mask<T, S>, arguments: [Self; 2], function: fn(T, T) -> T) -> Self {
        #[cold]
        #[inline(never)]
        fn replace<T: Copy>(values: &mut [T], kept: u64, [a, b]: [&[T]; 2], function: fn(T, T) -> T) {
            for lane in (0..values.len()).filter(|lane| kept >> lane & 1 == 0) {
                values[lane] = function(a[lane], b[lane]);
            }
        }
        if mask.all_true() {
            return self;
        }
        let (mut values, [a, b]) = (self.0, arguments);
        replace(values.as_mut_slice(), mask.to_bitmask(), [a.0.as_slice(), b.0.as_slice()], function);
        Self(values)
    }
}

macro_rules! functions {
    ($($method:ident => |$x:ident| $value:expr,)+) => {$(
        #[inline(always)]
        fn $method(self) -> Self {
            let $x = self;
            $value
        }
    )+};
}

impl<T: Scalar, S: Simd> Real for Lanes<T, S> {
    functions! {
        abs => |x| Self(x.0.abs()),
        floor => |x| Self(x.0.floor()),
        round => |x| Self(x.0.round_ties_even()),
        sqrt => |x| Self(x.0.sqrt()),
        exp => |x| math::exp(x),
        gaussian => |x| math::gaussian(x),
        expm1 => |x| math::expm1(x),
        ln => |x| math::ln(x),
        log1p => |x| math::log1p(x),
        log2 => |x| math::log2(x),
        log10 => |x| math::log10(x),
        tanh => |x| math::tanh(x),
        sigmoid => |x| ((-x).exp() + 1.0).recip(),
        erf => |x| math::erf(x),
        erfc => |x| math::erfc(x),
        sin => |x| math::sin(x),
        cos => |x| math::cos(x),
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.0.token(), value)
    }

    #[inline(always)]
    fn select(Test { op, left, right }: Test<Self>, if_true: Self, if_false: Self) -> Self {
        let mask = match op {
            Comparison::Eq => left.0.simd_eq(right.0),
            Comparison::Ne => left.0.simd_ne(right.0),
            Comparison::Lt => left.0.simd_lt(right.0),
            Comparison::Le => left.0.simd_le(right.0),
            Comparison::Gt => left.0.simd_gt(right.0),
            Comparison::Ge => left.0.simd_ge(right.0),
        };
        Self(mask.select(if_true.0, if_false.0))
    }

    #[inline(always)]
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        Self(self.0.mul_add(factor.like(self).0, term.like(self).0))
    }

    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        math::atan2(self, x)
    }

    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        math::pow(self, exponent)
    }

    #[inline(always)]
    fn powf(self, exponent: f64) -> Self {
        match exponent {
            0.0 => self.constant(1.0),
            1.0 => self,
            2.0 => self * self,
            3.0 => self * self * self,
            4.0 => (self * self) * (self * self),
            0.5 => self.sqrt(),
            -0.5 => self.sqrt().recip(),
            -1.0 => self.recip(),
            -2.0 => (self * self).recip(),
            _ => self.pow(self.constant(exponent)),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),+) => {$(
        impl<T: Scalar, S: Simd> $trait for Lanes<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<T: Scalar, S: Simd> $trait<f64> for Lanes<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Scalar, S: Simd> Neg for Lanes<T, S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}
