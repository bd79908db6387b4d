//! The digits that ship with the examples. README.md in this folder has their credit.

use data::{Split, Table, TensorDataset};
use nn::prelude::*;

/// Pixels from 0 to 1, of shape `[rows, 64]`, and labels.
pub type Digits = TensorDataset<Tensor, Tensor<i64>>;

/// Four fifths of the digits to train on, and one fifth to test on.
pub fn digits() -> Result<(Digits, Digits)> {
    let table = Table::from_csv(include_str!("digits.csv"))?;
    let pixels = table.to_tensor::<f32>(&table.column_names()[..64])? / 16.0;
    let all = TensorDataset::new(pixels, table.to_tensor(&["digit"])?.squeeze(1)?)?;
    let split = Split::random(table.num_rows(), 0.2, 0)?;
    Ok((all.select(&split.train)?, all.select(&split.test)?))
}
