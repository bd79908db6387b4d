//! Element-wise formulas, each written once.
//!
//! A formula is generic over a small arithmetic trait. SIMD vectors implement that trait to run it,
//! and a [`Recorder`] replays it op by op, which is how `autograd` differentiates a derivative.
//! Most programs use the named methods, such as [`Tensor::relu`](crate::Tensor::relu), and never
//! need this module.

/// Hands `$evaluator` a formula of the named inputs, which may also read the captured values.
macro_rules! formula {
    ($evaluator:expr, ($($capture:ident: $type:ty),*), |$($input:pat_param),+| $results:expr) => {{
        #[derive(Clone, Copy)]
        struct Body($($type),*);

        impl $crate::formula::Formula<{ [$(stringify!($input)),+].len() }> for Body {
            #[inline(always)]
            #[allow(unused_variables)]
            fn apply<R: $crate::formula::Real>(
                self,
                [$($input),+]: [R; { [$(stringify!($input)),+].len() }],
            ) -> impl AsRef<[R]> {
                let Self($($capture),*) = self;
                $results
            }
        }

        $crate::formula::Evaluator::evaluate($evaluator, Body($($capture),*))
    }};
}

#[macro_use]
mod binary;
pub(crate) mod cell;
mod descent;
mod real;
mod trace;
#[macro_use]
mod unary;
mod update;

pub use binary::{Binary, Side};
pub use descent::{AdadeltaStep, AdamStep, Descent, MomentumStep, RmsPropStep};
pub use real::Comparison;
pub(crate) use real::{Operand, Real, Test};
pub use trace::{Recorder, Slot};
pub use unary::{Saved, Unary};
pub use update::Update;

pub(crate) use private::Map;

/// A function from `INPUTS` numbers to one or more.
pub(crate) trait Formula<const INPUTS: usize>: Copy + Sync {
    fn apply<R: Real>(self, inputs: [R; INPUTS]) -> impl AsRef<[R]>;
}

/// Something to do with a formula: run it over tensors, or trace it.
pub(crate) trait Evaluator {
    type Output;

    fn evaluate<const INPUTS: usize>(self, formula: impl Formula<INPUTS>) -> Self::Output;
}

mod private {
    use super::{Binary, Side, Unary, Update};

    /// Names any formula, so that one can pass through a non-generic call.
    #[derive(Clone, Copy, Debug)]
    pub enum Map {
        Unary(Unary),
        UnaryGradient(Unary),
        Binary(Binary),
        BinaryGradient(Binary, Side),
        Update(Update),
    }
}

impl Map {
    /// Whether the formula takes no longer than moving its operands does.
    pub(crate) fn is_cheap(&self) -> bool {
        use Binary::{Add, Mul, SquaredError, Sub};
        use Unary::{Abs, Relu, Square};
        match self {
            Self::Unary(op) | Self::UnaryGradient(op) => matches!(op, Abs | Relu | Square),
            Self::Binary(op) | Self::BinaryGradient(op, _) => matches!(op, Add | Sub | Mul | SquaredError),
            Self::Update(op) => matches!(op, Update::Add | Update::AddScaled(_) | Update::Lerp(_)),
        }
    }

    pub(crate) fn evaluate<E: Evaluator>(self, evaluator: E) -> E::Output {
        match self {
            Self::Unary(op) => op.value(evaluator),
            Self::UnaryGradient(op) => op.gradient(evaluator),
            Self::Binary(op) => op.value(evaluator),
            Self::BinaryGradient(op, side) => op.gradient(side, evaluator),
            Self::Update(op) => op.results(evaluator),
        }
    }
}
