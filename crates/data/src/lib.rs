//! File readers, preprocessing and batching, for Gradine.
//!
//! [`Table::read_csv`] and [`read_idx`] read files, a [`Split`] holds rows out, a [`Preprocessor`]
//! turns a table into tensors, and a [`DataLoader`] serves a [`Dataset`] in batches.

#![forbid(unsafe_code)]

mod csv;
mod dataset;
mod gzip;
mod idx;
mod loader;
#[cfg(feature = "npy")]
mod npy;
mod parallel;
mod preprocess;
mod source;
mod split;
mod table;
mod text;

pub use tensor_core::{Error, ErrorKind, Result};

pub use self::csv::CsvOptions;
pub use self::dataset::{Dataset, Rows, Subset, TensorDataset};
pub use self::idx::read_idx;
pub use self::loader::{DataLoader, DataLoaderBuilder};
#[cfg(feature = "npy")]
pub use self::npy::{read_npy, write_npy};
pub use self::preprocess::{
    CategoryEncoder, Imputation, Imputer, Preprocessor, PreprocessorBuilder, Scaler, Scaling, Task,
};
pub use self::split::Split;
pub use self::table::{ColumnKind, DecimalMark, Table};
