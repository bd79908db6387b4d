//! `+=`, `-=`, `*=` and `/=`. Other handles to the tensor keep the old values.

use std::ops::{AddAssign, DivAssign, MulAssign, SubAssign};

use crate::formula::{Binary, Map};
use crate::{Float, Result, Tensor, or_panic};

impl<T: Float> Tensor<T> {
    fn assign(&mut self, op: Binary, other: &Self) -> Result<()> {
        self.check_broadcast_from(op.name(), other)?;
        T::arithmetic().update(Map::Binary(op), &mut [self], &[other])
    }
}

macro_rules! assignments {
    ($($trait:ident $method:ident: $op:ident),+) => {$(
        assignments!(@impl $trait $method $op, |other: &Tensor<T>| other);
        assignments!(@impl $trait $method $op, |other: Tensor<T>| &other);
        assignments!(@impl $trait $method $op, |other: f64| &Tensor::scalar(T::from_f64(other)));
    )+};

    (@impl $trait:ident $method:ident $op:ident, |$other:ident: $type:ty| $tensor:expr) => {
        /// Panics unless the right side broadcasts to this shape.
        impl<T: Float> $trait<$type> for Tensor<T> {
            #[track_caller]
            fn $method(&mut self, $other: $type) {
                or_panic(self.assign(Binary::$op, $tensor));
            }
        }
    };
}

assignments!(AddAssign add_assign: Add, SubAssign sub_assign: Sub, MulAssign mul_assign: Mul, DivAssign div_assign: Div);
