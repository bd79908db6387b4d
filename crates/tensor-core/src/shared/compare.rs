//! The names of the comparisons, and masking. Built on `compare` and `where_`.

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

        /// Zeros the last two dims above a diagonal: 0 is the main one, and 1 the one above it.
        pub fn tril(&self, diagonal: isize) -> $crate::Result<Self> {
            self.masked_fill(&self.cut_at_diagonal("tril", diagonal.saturating_add(1), [false, true])?, 0.0)
        }

        /// Zeros the last two dims below a diagonal: 0 is the main one, and 1 the one above it.
        pub fn triu(&self, diagonal: isize) -> $crate::Result<Self> {
            self.masked_fill(&self.cut_at_diagonal("triu", diagonal, [true, false])?, 0.0)
        }

        /// A mask of the last two dims with one value below `diagonal` and another from it on.
        fn cut_at_diagonal(&self, op: &str, diagonal: isize, [below, rest]: [bool; 2]) -> $crate::Result<$crate::Tensor<bool>> {
            let Some(&[rows, columns]) = self.shape().last_chunk() else {
                $crate::bail!(Shape, "{op}: expected at least two dims, got shape {:?}", self.shape());
            };
            $crate::Tensor::try_filled_by([rows, columns], |mask| {
                for (row, mask) in mask.chunks_mut(columns.max(1)).enumerate() {
                    let (left, right) = mask.split_at_mut(row.saturating_add_signed(diagonal).min(columns));
                    left.fill(below);
                    right.fill(rest);
                }
                Ok(())
            })
        }
    };

    ($($method:ident $op:ident $symbol:literal),+) => {$(
        #[doc = concat!("Where `self ", $symbol, " other`. `other` is one value, or broadcasts.")]
        pub fn $method(&self, other: impl $crate::Comparand<T>) -> $crate::Result<$crate::Tensor<bool>> {
            self.compare($crate::formula::Comparison::$op, other)
        }
    )+};
}
