//! `+ - * /` between a variable and a tensor, which counts as a constant.

use std::ops::{Add, Div, Mul, Sub};

use tensor_core::{Float, Tensor};

use crate::Variable;

macro_rules! mixed_operators {
    ($($op:ident $method:ident),+) => {$(
        mixed_operators!(@both_orders $op $method, Variable<T>, Tensor<T>);
        mixed_operators!(@both_orders $op $method, Variable<T>, &Tensor<T>);
        mixed_operators!(@both_orders $op $method, &Variable<T>, Tensor<T>);
        mixed_operators!(@both_orders $op $method, &Variable<T>, &Tensor<T>);
    )+};

    (@both_orders $op:ident $method:ident, $variable:ty, $tensor:ty) => {
        impl<T: Float> $op<$tensor> for $variable {
            type Output = Variable<T>;

            #[track_caller]
            fn $method(self, tensor: $tensor) -> Variable<T> {
                self.$method(Variable::from(tensor.to_owned()))
            }
        }

        impl<T: Float> $op<$variable> for $tensor {
            type Output = Variable<T>;

            #[track_caller]
            fn $method(self, variable: $variable) -> Variable<T> {
                Variable::from(self.to_owned()).$method(variable)
            }
        }
    };
}

mixed_operators!(Add add, Sub sub, Mul mul, Div div);
