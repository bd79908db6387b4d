//! The general product, by `matrixmultiply`: any strides, and kernels of its own for every CPU.

use super::{Addend, Product};
use crate::cpu::simd::Scalar;

pub fn multiply<T: Scalar>(Product { a, b, addend, mut out }: Product<'_, T>) {
    macro_rules! call {
        ($gemm:path) => {
            $gemm(
                a.rows,
                a.columns,
                b.columns,
                1.0,
                a.at(0, 0).cast(),
                a.row_stride as isize,
                a.column_stride as isize,
                b.at(0, 0).cast(),
                b.row_stride as isize,
                b.column_stride as isize,
                if matches!(addend, Addend::Output) { 1.0 } else { 0.0 },
                out.at(0, 0).cast(),
                out.row_stride as isize,
                1,
            )
        };
    }
    // SAFETY: the matrices are in bounds, their shapes agree, and `T` is the type that is called.
    unsafe { if T::IS_SINGLE { call!(matrixmultiply::sgemm) } else { call!(matrixmultiply::dgemm) } }

    if let Addend::Bias(bias) = addend {
        out.add_to_rows(bias);
    }
}
