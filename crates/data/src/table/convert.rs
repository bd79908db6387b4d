//! Turning a table's cells into numbers.

use std::any::Any;

use tensor_core::{Element, Error, Float, Result, Tensor};

use super::number::{self, DecimalMark, Fault};
use super::{Column, Table};
use crate::text::quoted;

/// From here on, an `f64` no longer holds every integer.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Table {
    /// These columns as a tensor of shape `[rows, columns]`.
    ///
    /// A cell that is missing, is not a finite number or does not fit `T` (1.5 as `i64`, 300 as
    /// `u8`) is a `Format` error that gives its line and column.
    pub fn to_tensor<T: Element>(&self, names: &[&str]) -> Result<Tensor<T>> {
        self.gather(names, None)
    }

    /// [`to_tensor`](Self::to_tensor) with NaN for each missing cell, which an
    /// [`Imputer`](crate::Imputer) can then fill.
    pub fn to_tensor_with_nan<T: Float>(&self, names: &[&str]) -> Result<Tensor<T>> {
        self.gather(names, Some(T::nan()))
    }

    /// A column as numbers, with `None` for each missing cell. Any other text is a `Format` error.
    pub fn numbers(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let column = self.column(name)?;
        let read = |(row, cell)| match number::parse(cell, column.mark) {
            Ok(value) => Ok(Some(value)),
            Err(Fault::Missing) => Ok(None),
            Err(fault) => Err(self.number_error(column, row, cell, fault)),
        };
        column.cells().enumerate().map(read).collect()
    }

    fn gather<T: Element>(&self, names: &[&str], missing: Option<T>) -> Result<Tensor<T>> {
        let with_cells = |name: &&str| self.column(name).map(|column| (column, column.cells()));
        let mut columns = names.iter().map(with_cells).collect::<Result<Vec<_>>>()?;

        Tensor::try_filled_by([self.num_rows(), names.len()], |values: &mut [T]| {
            for (row, values) in values.chunks_mut(names.len().max(1)).enumerate() {
                for (value, (column, cells)) in values.iter_mut().zip(&mut columns) {
                    let cell = cells.next().expect("a column has a cell in every row");
                    *value = match (number::parse(cell, column.mark), missing) {
                        (Ok(number), _) => narrow(number, cell).ok_or_else(|| {
                            let cause = format!("{} does not fit {}", quoted(cell), T::DTYPE);
                            self.cell_error(column, row, cause)
                        })?,
                        (Err(Fault::Missing), Some(filler)) => filler,
                        (Err(fault), _) => return Err(self.number_error(column, row, cell, fault)),
                    };
                }
            }
            Ok(())
        })
    }

    #[cold]
    fn number_error(&self, column: &Column, row: usize, cell: &str, fault: Fault) -> Error {
        let cell = quoted(cell);
        let cause = match fault {
            Fault::Missing => "the cell is missing; leave out such rows with `drop_missing`, or \
                keep them with `to_tensor_with_nan`"
                .into(),
            Fault::Text => format!("expected a plain, finite number, got {cell}"),
            Fault::OtherMark => {
                let mark = if column.mark == Some(DecimalMark::Comma) { "comma" } else { "point" };
                format!("{cell} is not a number in a column that has a decimal {mark}")
            }
            Fault::Ambiguous => format!(
                "{cell} could have a decimal mark or a thousands mark; say which with \
                 `CsvOptions::decimal_mark`"
            ),
        };
        self.cell_error(column, row, cause)
    }
}

/// Floats may round but not overflow. Other types must hold the number exactly.
#[inline]
fn narrow<T: Element>(number: f64, cell: &str) -> Option<T> {
    let narrowed = T::from_f64(number);
    if T::DTYPE.is_float() {
        narrowed.as_f64().is_finite().then_some(narrowed)
    } else if number.abs() < EXACT_INTEGERS {
        (narrowed.as_f64() == number).then_some(narrowed)
    } else {
        (&cell.parse::<i64>().ok()? as &dyn Any).downcast_ref().copied()
    }
}
