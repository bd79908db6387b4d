//! Replays a derivative formula one op at a time.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::real::Test;
use super::{Binary, Comparison, Evaluator, Formula, Real, Side, Unary};

/// The position of a value in a [`Recorder`]'s own list.
pub type Slot = usize;

/// Receives the ops of a formula in order. Each method returns the slot of its result.
pub trait Recorder {
    /// A literal.
    fn constant(&self, value: f64) -> Slot;
    /// `op(x)`
    fn unary(&self, op: Unary, x: Slot) -> Slot;
    /// `op(a, b)`
    fn binary(&self, op: Binary, a: Slot, b: Slot) -> Slot;
    /// The first of `choices` where `op` holds between the two `compared`, and else the second.
    fn select(&self, op: Comparison, compared: [Slot; 2], choices: [Slot; 2]) -> Slot;
}

impl Unary {
    /// Traces the gradient formula. Slot 0 holds the upstream gradient and 1 the saved value.
    pub fn trace_gradient(self, recorder: &dyn Recorder) -> Slot {
        self.gradient(recorder)
    }
}

impl Binary {
    /// Traces the gradient formula. Slot 0 holds the upstream gradient, and 1 and 2 the arguments.
    pub fn trace_gradient(self, side: Side, recorder: &dyn Recorder) -> Slot {
        self.gradient(side, recorder)
    }
}

impl Evaluator for &dyn Recorder {
    type Output = Slot;

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) -> Slot {
        let inputs = std::array::from_fn(|slot| Traced { recorder: self, slot });
        formula.apply(inputs).as_ref()[0].slot
    }
}

#[derive(Clone, Copy)]
struct Traced<'a> {
    recorder: &'a dyn Recorder,
    slot: Slot,
}

impl Traced<'_> {
    fn unary(self, op: Unary) -> Self {
        Self { slot: self.recorder.unary(op, self.slot), ..self }
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        Self { slot: self.recorder.binary(op, self.slot, other.slot), ..self }
    }
}

macro_rules! recorded_as_one_op {
    ($($method:ident => $op:ident),+) => {$(
        fn $method(self) -> Self {
            self.unary(Unary::$op)
        }
    )+};
}

impl Real for Traced<'_> {
    recorded_as_one_op! {
        abs => Abs, floor => Floor, round => Round, sqrt => Sqrt, exp => Exp, expm1 => Expm1,
        ln => Ln, log1p => Log1p, tanh => Tanh, sigmoid => Sigmoid, erf => Erf, erfc => Erfc,
        log2 => Log2, log10 => Log10, sin => Sin, cos => Cos
    }

    fn constant(self, value: f64) -> Self {
        Self { slot: self.recorder.constant(value), ..self }
    }

    fn select(Test { op, left, right }: Test<Self>, if_true: Self, if_false: Self) -> Self {
        let slot = left.recorder.select(op, [left.slot, right.slot], [if_true.slot, if_false.slot]);
        Self { slot, ..left }
    }

    fn atan2(self, x: Self) -> Self {
        self.binary(Binary::Atan2, x)
    }

    fn pow(self, exponent: Self) -> Self {
        self.binary(Binary::Pow, exponent)
    }

    fn powf(self, exponent: f64) -> Self {
        self.unary(Unary::Powf(exponent))
    }

    // As one op, because the kinks of its two halves would not cancel at zero.
    fn softplus(self) -> Self {
        self.unary(Unary::Softplus(1.0, f64::INFINITY))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),+) => {$(
        impl $trait for Traced<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$trait, other)
            }
        }

        impl $trait<f64> for Traced<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary(Binary::$trait, self.constant(other))
            }
        }
    )+};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Traced<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}
