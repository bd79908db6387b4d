//! Turning a table's cells into numbers.

use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;

use tensor_core::{AnyTensor, DType, Element, Error, Float, Result, Tensor, bf16, f16};

use super::block::Cells;
use super::number::{self, DecimalMark, Fault};
use super::plain::PlainNumber;
use super::{Column, Table};
use crate::parallel;
use crate::text::quoted;

/// From here on, an `f64` no longer holds every integer.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Table {
    /// These columns as a tensor of shape `[rows, columns]`.
    ///
    /// A cell that is missing, is not a finite number or does not fit `T` (1.5 as `i64`, 300 as
    /// `u8`) is a `Format` error that gives its line and column.
    pub fn to_tensor<T: Element>(&self, names: &[&str]) -> Result<Tensor<T>> {
        self.gather_as(T::DTYPE, names, false)?.typed()
    }

    /// [`to_tensor`](Self::to_tensor) with NaN for each missing cell, which an
    /// [`Imputer`](crate::Imputer) can then fill.
    pub fn to_tensor_with_nan<T: Float>(&self, names: &[&str]) -> Result<Tensor<T>> {
        self.gather_as(T::DTYPE, names, true)?.typed()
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

    /// Not being generic, this is compiled here and not in a user's debug build.
    fn gather_as(&self, dtype: DType, names: &[&str], with_nan: bool) -> Result<AnyTensor> {
        let columns = names.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        match dtype {
            DType::F32 => self.gather::<f32>(&columns, with_nan),
            DType::F64 => self.gather::<f64>(&columns, with_nan),
            DType::F16 => self.gather::<f16>(&columns, with_nan),
            DType::Bf16 => self.gather::<bf16>(&columns, with_nan),
            DType::I64 => self.gather::<i64>(&columns, with_nan),
            DType::U8 => self.gather::<u8>(&columns, with_nan),
            DType::Bool => self.gather::<bool>(&columns, with_nan),
        }
    }

    fn gather<T: Element>(&self, columns: &[&Column], with_nan: bool) -> Result<AnyTensor> {
        let tensor = Tensor::try_filled_by([self.num_rows(), columns.len()], |mut rest: &mut [T]| {
            let mut parts = Vec::new();
            for lines in &self.lines {
                let values = rest.split_off_mut(..lines.len() * columns.len());
                parts.push(Mutex::new(values.expect("the blocks add up to the table")));
            }
            self.for_each_block(&|block, rows| {
                let mut values = parallel::lock(&parts[block]);
                for (position, column) in columns.iter().enumerate() {
                    let mut cells = column.blocks[block].cells();
                    for (row, values) in rows.clone().zip(values.chunks_exact_mut(columns.len())) {
                        let before = cells.clone();
                        let plain = cells.next_plain_number(column.mark).and_then(PlainNumber::value);
                        (values[position], cells) = match plain.and_then(narrow) {
                            Some(value) => (value, cells),
                            None => self.next_element(before, column, row, with_nan)?,
                        };
                    }
                }
                Ok(())
            })
        })?;
        Ok(tensor.into())
    }

    /// Calls `visit` with the number and the rows of each block, on several threads.
    fn for_each_block(&self, visit: &(dyn Fn(usize, Range<usize>) -> Result<()> + Sync)) -> Result<()> {
        let mut next_row = 0;
        let blocks = self.lines.iter().map(|lines| {
            next_row += lines.len();
            next_row - lines.len()..next_row
        });
        parallel::try_map(blocks.enumerate(), |(block, rows)| visit(block, rows)).map(drop)
    }

    /// The first of `cells`, whatever it holds, and the cells after it.
    fn next_element<'a, T: Element>(
        &self,
        mut cells: Cells<'a>,
        column: &Column,
        row: usize,
        with_nan: bool,
    ) -> Result<(T, Cells<'a>)> {
        let cell = cells.next().expect("a column has a cell in every row");
        let value = match number::parse(cell, column.mark) {
            Ok(number) => narrow(number).or_else(|| large_integer(cell)).ok_or_else(|| {
                self.cell_error(column, row, format!("{} does not fit {}", quoted(cell), T::DTYPE))
            })?,
            Err(Fault::Missing) if with_nan => T::from_f64(f64::NAN),
            Err(fault) => return Err(self.number_error(column, row, cell, fault)),
        };
        Ok((value, cells))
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
fn narrow<T: Element>(number: f64) -> Option<T> {
    let narrowed = T::from_f64(number);
    let fits = if T::DTYPE.is_float() {
        narrowed.as_f64().is_finite()
    } else {
        narrowed.as_f64() == number && number.abs() < EXACT_INTEGERS
    };
    fits.then_some(narrowed)
}

/// Every digit of `cell`, if `T` is `i64`.
fn large_integer<T: Element>(cell: &str) -> Option<T> {
    (&cell.parse::<i64>().ok()? as &dyn Any).downcast_ref().copied()
}
