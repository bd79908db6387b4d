//! Reads the numeric columns of a CSV file into a tensor, and says how long that took.
//!
//! `cargo run --release --example read_csv -- FILE [COLUMN...]`

use std::time::Instant;

use data::{ColumnKind, Error, ErrorKind, Result, Table};
use tensor_core::Tensor;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((path, wanted)) = arguments.split_first() else {
        return Err(Error::new(ErrorKind::InvalidParameter, "usage: read_csv FILE [COLUMN...]"));
    };

    let start = Instant::now();
    let table = Table::read_csv(path)?;
    let mut names: Vec<&str> = wanted.iter().map(String::as_str).collect();
    if names.is_empty() {
        names = table.column_names();
        names.retain(|name| !matches!(table.column_kind(name), Ok(ColumnKind::Text)));
    }
    let tensor: Tensor = table.to_tensor_with_nan(&names)?;
    let seconds = start.elapsed().as_secs_f64();

    println!("{table:?}\n{tensor}\nsum: {}\nseconds: {seconds:.3}", tensor.sum().item()?);
    Ok(())
}
