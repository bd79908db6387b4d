//! Softmax of rows that fill few vectors. They are turned into columns, so that a vector holds one
//! value of several rows and no lanes are added up.

use super::simd::Scalar;
use super::softmax::exp_in_place;
use super::span::Slices;
use super::transpose::transpose;
use crate::kernels::{Fold, SoftmaxForm};
use crate::storage::Scratch;

/// Whether this way is the quicker for that many elements, in rows of `len`.
pub fn are_short(elements: usize, len: usize) -> bool {
    len < 40 && elements >= 16 * len
}

/// Some rows, each as a column.
pub struct ShortRows<T> {
    /// The values less the largest of their row, and the exponentials of those.
    shifted: Scratch<T>,
    powers: Scratch<T>,
    /// The sum of each row's exponentials.
    totals: Scratch<T>,
}

impl<T: Scalar> ShortRows<T> {
    pub fn new(rows: &[T], len: usize) -> Self {
        let count = rows.len() / len;
        let [mut shifted, mut powers, mut totals] = [count * len, count * len, count].map(Scratch::new);
        // SAFETY: both have `count × len` values.
        unsafe { transpose(rows.as_ptr(), shifted.as_mut_ptr(), [count, len], [len, count]) };
        Fold::Max.columns(&shifted, None, count, &mut totals);
        by_column(&mut shifted, &totals, T::sub);
        powers.copy_from_slice(&shifted);
        exp_in_place(&mut powers);
        Fold::Sum.columns(&powers, None, count, &mut totals);
        Self { shifted, powers, totals }
    }

    /// The cross-entropy of each row with its class.
    pub fn write_losses(&self, classes: impl Iterator<Item = usize>, losses: &mut [T]) {
        self.write_log_totals(losses);
        for (row, (loss, class)) in losses.iter_mut().zip(classes).enumerate() {
            *loss -= self.shifted[class * self.totals.len() + row];
        }
    }

    /// The softmax, as rows again.
    pub fn write(mut self, form: SoftmaxForm, out: &mut [T]) {
        let (count, len, out) =
            (self.totals.len(), self.powers.len() / self.totals.len(), &mut out[..self.powers.len()]);
        let columns = match form {
            SoftmaxForm::Plain => by_column(&mut self.powers, &self.totals, T::div),
            SoftmaxForm::Log => {
                self.write_log_totals(out);
                by_column(&mut self.shifted, &out[..count], T::sub)
            }
        };
        // SAFETY: both have `count × len` values.
        unsafe { transpose(columns.as_ptr(), out.as_mut_ptr(), [len, count], [count, len]) };
    }

    fn write_log_totals(&self, out: &mut [T]) {
        formula!(Slices { inputs: [&self.totals], outputs: [out] }, (), |total| [total.ln()]);
    }
}

/// Joins each value with the one of its column.
fn by_column<'a, T: Scalar>(values: &'a mut [T], of_columns: &[T], join: impl Fn(T, T) -> T) -> &'a [T] {
    vectorized!(|_| for values in values.chunks_mut(of_columns.len()) {
        in_blocks!(values.len(), [16, 4, 1], |at| at
            .set(values, at.of(values).zip(at.of(of_columns), &join)));
    });
    values
}
