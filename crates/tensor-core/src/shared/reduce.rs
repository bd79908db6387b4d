//! The names of the reductions, and those composed from other ops. Built on `reduced`.

#[doc(hidden)]
#[macro_export]
macro_rules! reduction_methods {
    () => {
        $crate::reduction_methods! { @total
            "sum": sum sum_dim sum_keepdim => Sum {};
            "mean": mean mean_dim mean_keepdim => Mean {};
            "product": prod prod_dim prod_keepdim => Prod {};
            "unbiased variance": var var_dim var_keepdim => Var { correction: 1 };
            "unbiased standard deviation": std std_dim std_keepdim => Std { correction: 1 };
            "Euclidean norm": norm norm_dim norm_keepdim => Norm {};
            "log of the sum of exponentials": logsumexp logsumexp_dim logsumexp_keepdim => LogSumExp {};
        }
        $crate::reduction_methods!(@along "largest value": max_dim max_keepdim => Max {});
        $crate::reduction_methods!(@along "smallest value": min_dim min_keepdim => Min {});

        /// The largest value. An empty tensor is an error.
        pub fn max(&self) -> $crate::Result<Self> {
            self.reduce_all($crate::Reduction::Max)
        }

        /// The smallest value. An empty tensor is an error.
        pub fn min(&self) -> $crate::Result<Self> {
            self.reduce_all($crate::Reduction::Min)
        }

        /// The middle of all values, the lower one if there are two, or NaN if there is one.
        pub fn median(&self) -> $crate::Result<Self> {
            self.reduce_all($crate::Reduction::Median)
        }

        /// The [`median`](Self::median) along `dim`, which is dropped, and where it came from.
        pub fn median_dim(&self, dim: isize) -> $crate::Result<(Self, $crate::Tensor<i64>)> {
            let indices = self.ranks("median", dim, $crate::Ranks::Median)?;
            Ok((self.gather(dim, &indices)?.squeeze(dim)?, indices.squeeze(dim)?))
        }

        /// Reduces over `dims` and drops them.
        pub fn reduce(&self, op: $crate::Reduction, dims: &[isize]) -> $crate::Result<Self> {
            let dims = $crate::shape::resolve_dims(op.name(), dims, self.rank())?;
            let kept = (0..self.rank()).filter(|dim| !dims.contains(dim));
            self.reduced(op, &dims, &kept.map(|dim| self.shape()[dim]).collect::<$crate::shape::Dims>())
        }

        /// Reduces each of `dims` to size 1.
        pub fn reduce_keepdim(&self, op: $crate::Reduction, dims: &[isize]) -> $crate::Result<Self> {
            let dims = $crate::shape::resolve_dims(op.name(), dims, self.rank())?;
            self.reduced(op, &dims, &$crate::shape::with_ones(self.shape(), &dims))
        }

        fn reduce_all(&self, op: $crate::Reduction) -> $crate::Result<Self> {
            self.reduced(op, &(0..self.rank()).collect::<$crate::shape::Dims>(), &[])
        }

        /// Undoes broadcasting: sums over the dims that expanding `shape` to this one would repeat.
        pub fn sum_to_shape(&self, shape: &[usize]) -> $crate::Result<Self> {
            let repeated = $crate::shape::repeated_dims("sum_to_shape", shape, self.shape())?;
            self.reduced($crate::Reduction::Sum, &repeated, shape)
        }
    };

    (@total $($what:literal: $all:ident $dim:ident $keepdim:ident => $op:ident $fields:tt;)+) => {$(
        #[doc = concat!("The ", $what, " of all values, at rank 0.")]
        #[track_caller]
        pub fn $all(&self) -> Self {
            $crate::or_panic(self.reduce_all($crate::Reduction::$op $fields))
        }

        $crate::reduction_methods!(@along $what: $dim $keepdim => $op $fields);
    )+};

    (@along $what:literal: $dim:ident $keepdim:ident => $op:ident $fields:tt) => {
        #[doc = concat!("The ", $what, " along `dim`, which is dropped.")]
        pub fn $dim(&self, dim: isize) -> $crate::Result<Self> {
            self.reduce($crate::Reduction::$op $fields, &[dim])
        }

        #[doc = concat!("The ", $what, " along `dim`, which is kept at size 1.")]
        pub fn $keepdim(&self, dim: isize) -> $crate::Result<Self> {
            self.reduce_keepdim($crate::Reduction::$op $fields, &[dim])
        }
    };
}
