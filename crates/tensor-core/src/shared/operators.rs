//! `+ - * /` and negation between references, values and scalars. Built on `binary`.

#[doc(hidden)]
#[macro_export]
macro_rules! arithmetic_operators {
    ($type:ident) => {
        $crate::arithmetic_operators!(@for $type, $type<T>);
        $crate::arithmetic_operators!(@for $type, &$type<T>);
    };

    (@for $type:ident, $operand:ty) => {
        $crate::arithmetic_operators!(@binary $type, $operand: Add add, Sub sub, Mul mul, Div div);

        impl<T: $crate::Float> std::ops::Neg for $operand {
            type Output = $type<T>;

            #[track_caller]
            fn neg(self) -> $type<T> {
                self * -1.0
            }
        }
    };

    (@binary $type:ident, $operand:ty: $($op:ident $method:ident),+) => {$(
        $crate::arithmetic_operators!(@impl $type, $op $method, |a: $operand, b: $type<T>| (a, b));
        $crate::arithmetic_operators!(@impl $type, $op $method, |a: $operand, b: &$type<T>| (a, b));
        $crate::arithmetic_operators!(@impl $type, $op $method,
            |a: $operand, b: f64| (a, $type::from($crate::Tensor::scalar(T::from_f64(b)))));
        $crate::arithmetic_operators!(@impl $type, $op $method,
            |a: f64, b: $operand| ($type::from($crate::Tensor::scalar(T::from_f64(a))), b));
    )+};

    (@impl $type:ident, $op:ident $method:ident, |$a:ident: $left:ty, $b:ident: $right:ty| $operands:expr) => {
        impl<T: $crate::Float> std::ops::$op<$right> for $left {
            type Output = $type<T>;

            #[track_caller]
            fn $method(self, $b: $right) -> $type<T> {
                let $a = self;
                let (left, right) = $operands;
                $crate::or_panic(left.binary($crate::formula::Binary::$op, &right))
            }
        }
    };
}
