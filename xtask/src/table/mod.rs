//! The op table: one row for each op, loss and layer, and a file of rows for each family.
//!
//! The rows feed the gradient check, the layout tests and the comparison with PyTorch. To cover a
//! new op, add its row and run `cargo xtask fixtures FAMILY`.

mod case;
pub mod input;
mod layout;
#[macro_use]
pub mod row;
mod rows;
#[cfg(test)]
mod tests;
pub mod value;

pub use case::{Array, Case, Outcome};
pub use input::Sizes;
pub use layout::Layout;
pub use row::{Check, Precision, Row};
pub use rows::FAMILIES;
pub use value::Value;

/// Every row of every family.
pub fn rows() -> impl Iterator<Item = Row> {
    FAMILIES.iter().flat_map(|family| (family.rows)())
}
