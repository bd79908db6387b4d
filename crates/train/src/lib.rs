//! The training loop, metrics and checkpoints, for Gradine.
//!
//! Start at [`Trainer`]. [`History`] and [`ConfusionMatrix`] serve hand-written loops too.

#![forbid(unsafe_code)]

mod batch;
mod confusion;
#[cfg(feature = "mpi")]
mod distributed;
mod early_stopping;
mod events;
mod history;
mod metric;
mod objective;
mod progress;
mod ranks;
mod scores;
mod spreadsheet;
mod trainer;

pub use batch::FromBatch;
pub use confusion::ConfusionMatrix;
#[cfg(feature = "mpi")]
pub use distributed::{Replica, World};
pub use early_stopping::EarlyStopping;
pub use events::{Every, Flow, Status};
pub use history::History;
pub use metric::{Better, Metric};
pub use scores::Scores;
pub use spreadsheet::write_csv;
pub use tensor_core::{Error, ErrorKind, Result};
pub use trainer::{Trainer, TrainerBuilder};
