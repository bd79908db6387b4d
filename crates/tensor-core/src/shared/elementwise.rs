//! The element-wise methods that are not rows of the formula tables. Built on `unary` and `binary`.

#[doc(hidden)]
#[macro_export]
macro_rules! elementwise_methods {
    () => {
        /// `ln(1 + eˣ)`, which is `x` from 20 up.
        #[track_caller]
        pub fn softplus(&self) -> Self {
            self.softplus_with(1.0, 20.0)
        }

        /// Applies `op` to each element and one number.
        pub fn binary_scalar(&self, op: $crate::formula::Binary, other: f64) -> $crate::Result<Self> {
            self.binary(op, &Self::from($crate::Tensor::scalar(T::from_f64(other))))
        }
    };
}
