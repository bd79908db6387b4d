//! SIMD vectors as the numbers of a formula.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::math;
use super::simd::{MAX_LANES, Scalar, Vector};
use crate::formula::{Comparison, Real, Test};

#[derive(Clone, Copy)]
pub struct Lanes<T: Scalar, S: Simd>(pub Vector<T, S>);

impl<T: Scalar, S: Simd> Lanes<T, S> {
    pub const LEN: usize = Vector::<T, S>::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self(Vector::<T, S>::splat(simd, value))
    }

    /// The first [`LEN`](Self::LEN) of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self(Vector::<T, S>::from_slice(simd, &values[..Self::LEN]))
    }

    /// Overwrites the first [`LEN`](Self::LEN) of `values`.
    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        self.0.store_slice(&mut values[..Self::LEN]);
    }

    /// `self * factor + term`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    #[inline(always)]
    pub fn with_sign_of(self, other: Self) -> Self {
        Self(self.0.copysign(other.0))
    }

    /// For the functions that have no vector form here.
    #[inline(always)]
    fn lane_by_lane(mut self, other: Self, function: fn(T, T) -> T) -> Self {
        #[inline(never)]
        fn apply<T: Copy>(values: &mut [T], others: &[T], function: fn(T, T) -> T) {
            values.iter_mut().zip(others).for_each(|(value, &other)| *value = function(*value, other));
        }
        apply(self.0.as_mut_slice(), other.0.as_slice(), function);
        self
    }
}

/// Replaces each value by `function` of it. The closure must be `#[inline(always)]`.
#[inline(always)]
pub fn transform<T: Scalar, S: Simd>(
    simd: S,
    values: &mut [T],
    function: impl Fn(Lanes<T, S>) -> Lanes<T, S>,
) {
    let mut vectors = values.chunks_exact_mut(Lanes::<T, S>::LEN);
    for vector in &mut vectors {
        function(Lanes::load(simd, vector)).store(vector);
    }
    let tail = vectors.into_remainder();
    if !tail.is_empty() {
        let mut padded = [T::zero(); MAX_LANES];
        padded[..tail.len()].copy_from_slice(tail);
        function(Lanes::load(simd, &padded)).store(&mut padded);
        tail.copy_from_slice(&padded[..tail.len()]);
    }
}

/// Applies `function` to slices of one length. It must be `#[inline(always)]`.
#[inline(always)]
pub fn map_lanes<T: Scalar, S: Simd, const INPUTS: usize, const OUTPUTS: usize>(
    simd: S,
    inputs: [&[T]; INPUTS],
    outputs: [&mut [T]; OUTPUTS],
    function: impl Fn([Lanes<T, S>; INPUTS]) -> [Lanes<T, S>; OUTPUTS],
) {
    let (len, lanes) = (inputs[0].len(), Lanes::<T, S>::LEN);
    let mut padded = [T::zero(); MAX_LANES];
    let mut values = [Lanes::splat(simd, T::zero()); INPUTS];
    for start in (0..len / lanes).map(|vector| vector * lanes) {
        for i in 0..INPUTS {
            values[i] = Lanes::load(simd, &inputs[i][start..]);
        }
        let results = function(values);
        for i in 0..OUTPUTS {
            results[i].store(&mut outputs[i][start..]);
        }
    }
    if let tail @ 1.. = len % lanes {
        for (value, input) in values.iter_mut().zip(inputs) {
            padded[..tail].copy_from_slice(&input[len - tail..]);
            *value = Lanes::load(simd, &padded);
        }
        for (result, output) in function(values).into_iter().zip(outputs) {
            result.store(&mut padded);
            output[len - tail..].copy_from_slice(&padded[..tail]);
        }
    }
}

/// [`map_lanes`] for a formula that is a plain function, perhaps with one setting.
macro_rules! map_slices {
    ($simd:ident, $formula:path, $inputs:tt => $outputs:tt $(, $setting:expr)?) => {
        $crate::cpu::lanes::map_lanes(
            $simd,
            $inputs,
            $outputs,
            #[inline(always)]
            |values| $formula($($setting,)? values),
        )
    };
}

pub(super) use map_slices;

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
        expm1 => |x| math::expm1(x),
        ln => |x| math::ln(x),
        log1p => |x| math::log1p(x),
        tanh => |x| math::tanh(x),
        sigmoid => |x| ((-x).exp() + 1.0).recip(),
        erf => |x| math::erf(x),
        erfc => |x| math::erfc(x),
        sin => |x| x.lane_by_lane(x, |x, _| x.sin()),
        cos => |x| x.lane_by_lane(x, |x, _| x.cos()),
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.0.token(), T::from_f64(value))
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
    fn atan2(self, x: Self) -> Self {
        self.lane_by_lane(x, T::atan2)
    }

    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        self.lane_by_lane(exponent, T::powf)
    }

    #[inline(always)]
    fn powf(self, exponent: f64) -> Self {
        match exponent {
            1.0 => self,
            2.0 => self * self,
            3.0 => self * self * self,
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
