//! The types that a tensor can hold.

use std::any::Any;
use std::fmt::{self, Debug, Display};

use half::{bf16, f16};

use crate::cpu::Cpu;
use crate::kernels::{Arithmetic, Masks, Movement};

/// An element type as a run-time value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// [`f16`](struct@f16)
    F16,
    /// [`bf16`]
    Bf16,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `bool`
    Bool,
}

impl DType {
    /// Whether this is one of the four floating-point types.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::F16 | Self::Bf16)
    }
}

impl Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A type that a tensor can hold: `f32`, `f64`, `f16`, `bf16`, `i64`, `u8` or `bool`.
#[expect(private_bounds, reason = "seals the trait")]
pub trait Element:
    sealed::Element + Copy + Default + PartialOrd + Debug + Display + Send + Sync + 'static
{
    /// This type as a run-time value.
    const DTYPE: DType;

    /// The nearest `f64`. `true` is 1.
    fn as_f64(self) -> f64;

    /// Converts as `as` does: floats round, integers truncate and saturate. Nonzero is `true`.
    fn from_f64(value: f64) -> Self;
}

/// A type that tensors compute in: `f32` or `f64`.
///
/// The kernels trust their arguments, so a bound on this trait does not give access to them:
///
/// ```compile_fail,E0624
/// fn unchecked_product<T: tensor_core::Float>(x: &tensor_core::Tensor<T>) {
///     T::arithmetic().matmul(x, x, None);
/// }
/// ```
#[expect(private_bounds, reason = "seals the trait")]
pub trait Float: sealed::Float + Element + num_traits::Float + num_traits::NumAssign {}

// Generic code is compiled in the crate that names the type, perhaps unoptimised. These
// non-generic functions make the kernels compile here, once, and keep users' builds short.
mod sealed {
    use super::{Arithmetic, Movement};

    pub(crate) trait Element: Sized {
        /// An integer that sorts as the value does, with NaN last.
        fn sort_key(self) -> u64;

        fn movement() -> &'static dyn Movement<Self>
        where
            Self: super::Element;
    }

    pub(crate) trait Float: Sized {
        fn arithmetic() -> &'static dyn Arithmetic<Self>
        where
            Self: super::Float;
    }
}

pub(crate) fn masks() -> &'static dyn Masks {
    &Cpu
}

const SIGN: u64 = 1 << 63;

#[inline(always)]
fn float_sort_key(value: f64) -> u64 {
    // Adding zero makes -0 and 0 one number.
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN) }
}

macro_rules! element {
    ($type:ty, $dtype:ident, $as_f64:expr, $from_f64:expr) => {
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn as_f64(self) -> f64 {
                $as_f64(self)
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                $from_f64(value)
            }
        }

        impl sealed::Element for $type {
            #[inline(always)]
            fn sort_key(self) -> u64 {
                // Not every `i64` is an `f64`.
                match (&self as &dyn Any).downcast_ref::<i64>() {
                    Some(&integer) => (integer as u64) ^ SIGN,
                    None => float_sort_key(self.as_f64()),
                }
            }

            #[inline(never)]
            fn movement() -> &'static dyn Movement<Self> {
                &Cpu
            }
        }
    };
}

element!(f32, F32, f64::from, |value| value as f32);
element!(f64, F64, f64::from, f64::from);
element!(f16, F16, f16::to_f64, f16::from_f64);
element!(bf16, Bf16, bf16::to_f64, bf16::from_f64);
element!(i64, I64, |value| value as f64, |value| value as i64);
element!(u8, U8, f64::from, |value| value as u8);
element!(bool, Bool, f64::from, |value| value != 0.0);

macro_rules! float {
    ($type:ty) => {
        impl Float for $type {}

        impl sealed::Float for $type {
            #[inline(never)]
            fn arithmetic() -> &'static dyn Arithmetic<Self> {
                &Cpu
            }
        }
    };
}

float!(f32);
float!(f64);
