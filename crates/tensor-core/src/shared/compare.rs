//! The names of the comparisons, and masking. Built on `compare`, `where_` and `triangle`.

#[doc(hidden)]
#[macro_export]
macro_rules! comparison_methods {
    () => {
        $crate::comparison_methods!(eq Eq "==", ne Ne "!=", lt Lt "<", le Le "<=", gt Gt ">", ge Ge ">=");

        /// `value` where `mask` holds, even over infinities and NaN. The mask broadcasts to this shape.
        pub fn masked_fill(&self, mask: &$crate::Tensor<bool>, value: f64) -> $crate::Result<Self> {
            let mask = mask.expand(self.shape()).map_err(|error| error.context("masked_fill"))?;
            Self::from($crate::Tensor::scalar(T::from_f64(value))).where_(&mask, self)
        }

        /// The values where `mask` holds, as a vector in row-major order. The two shapes broadcast.
        pub fn masked_select(&self, mask: &$crate::Tensor<bool>) -> $crate::Result<Self> {
            let shape = $crate::shape::broadcast("masked_select", self.shape(), mask.shape())?;
            self.expand(&shape)?.flatten(0, -1)?.gather(0, &mask.expand(&shape)?.true_positions()?)
        }

        /// Zeros the last two dims above a diagonal: 0 is the main one, and 1 the one above it.
        pub fn tril(&self, diagonal: isize) -> $crate::Result<Self> {
            self.triangle("tril", diagonal.saturating_add(1), false)
        }

        /// Zeros the last two dims below a diagonal: 0 is the main one, and 1 the one above it.
        pub fn triu(&self, diagonal: isize) -> $crate::Result<Self> {
            self.triangle("triu", diagonal, true)
        }
    };

    ($($method:ident $op:ident $symbol:literal),+) => {$(
        #[doc = concat!("Where `self ", $symbol, " other`. `other` is one value, or broadcasts.")]
        pub fn $method(&self, other: impl $crate::Comparand<T>) -> $crate::Result<$crate::Tensor<bool>> {
            self.compare($crate::formula::Comparison::$op, other)
        }
    )+};
}
